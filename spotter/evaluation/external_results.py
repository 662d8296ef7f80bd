"""Reading another system's results, which have the form that `spotter watch --jsonl` writes."""

import json
import logging
import math
import os
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from spotter.core.arrays import Doubles
from spotter.errors import SpotterError
from spotter.evaluation.manifest import Clip, read_homography
from spotter.evaluation.names import Names
from spotter.evaluation.regions import in_view
from spotter.evaluation.scoring import Answer, Claim, all_tracked
from spotter.evaluation.simulation.geometry import project
from spotter.results import PageName

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Record:
    answer: Answer
    time: float | None
    size: tuple[int, int] | None


Recorded = dict[int, dict[int, Record]]
"""One clip's, by rotation and then by frame."""


def read_results(path: Path, clips: Sequence[Clip], documents: Iterable[str]) -> dict[str, Recorded]:
    """By query. Raises `SpotterError`, which names the line."""
    by_path = {os.path.realpath(clip.path): clip.query for clip in clips}
    placed = {
        c.query for c in clips if any(x.region is not None or x.homography is not None for x in c.labels)
    }
    queries, names = Names(by_path.values()), Names(documents)

    @cache
    def query_of(source: str) -> str | None:
        if query := by_path.get(os.path.realpath(source)):
            return query
        found = queries.matches(source)
        if len(found) > 1:
            raise ValueError(f"the source {source} could be {found[0]} or {found[1]}")
        return found[0] if found else None

    results: dict[str, Recorded] = defaultdict(dict)
    unknown = set()
    with path.open("rb") as file:
        for number, line in enumerate(file, 1):
            if not line.strip():
                continue
            try:
                fields = json.loads(line)
                if (query := query_of(str(fields["source"]))) is None:
                    unknown.add(fields["source"])
                    continue
                frames = results[query].setdefault(int(fields.get("rotation", 0)), {})
                if (frame := int(fields.get("frame", 0))) in frames:
                    raise ValueError(f"a second result for frame {frame} of {query}")
                frames[frame] = _record(fields, names, query in placed)
            except (KeyError, ValueError, TypeError, AttributeError, OverflowError) as error:
                cause = (
                    f"the field {error} is missing"
                    if isinstance(error, KeyError)
                    else f"not a result: {error}"
                )
                raise SpotterError(f"{path}, line {number}: {cause}") from None
    if not results:
        raise SpotterError(f"{path}: no result has a source that is a query of the manifest")
    if unknown:
        log.warning(
            "%s: %d sources are not in the manifest, such as %s", path, len(unknown), min(map(str, unknown))
        )
    if absent := [clip.query for clip in clips if clip.query not in results]:
        log.warning(
            "%s: %d clips have no results, such as %s; they count as no page", path, len(absent), absent[0]
        )
    return dict(results)


def _record(fields: Mapping[str, Any], names: Names, placed: bool) -> Record:
    def name(spot: Mapping[str, Any]) -> PageName:
        found = names.matches(spot["document"])
        return PageName(found[0] if len(found) == 1 else spot["document"], int(spot["page"]))

    size = None
    if fields.get("size"):
        width, height = map(int, fields["size"])
        size = width, height
    claims = []
    for spot in fields["spots"]:
        homography = read_homography(spot["homography"]) if spot.get("homography") else None
        region = _polygon(spot["region"]) if spot.get("region") is not None else None
        if region is None and homography is not None and size:
            region = in_view(homography, size)
        if region is None and placed:
            raise ValueError("to be held to a true region, a spot needs its region, or a homography and size")
        to_frame = None if homography is None else partial(project, homography)
        others = [name(other) for other in spot.get("alternatives") or ()]
        claims.append(Claim(name(spot), others, spot.get("state") == "held", region, to_frame, homography))
    ranking = None if fields.get("ranking") is None else list(map(name, fields["ranking"]))
    ms, tracked = _number(fields.get("ms")), all_tracked(spot.get("state") for spot in fields["spots"])
    return Record(
        Answer(claims, ms, ranking, None if tracked else ms, tracked), _number(fields.get("time")), size
    )


def _polygon(corners: object) -> Doubles:
    polygon = np.array(corners, float).reshape(-1, 2)
    if not np.isfinite(polygon).all():
        raise ValueError("a region has a corner that is no number")
    return polygon


def _number(value: Any) -> float | None:
    if value is not None and not 0 <= float(value) < math.inf:
        raise ValueError(f"a time of {value}")
    return None if value is None else float(value)
