"""The fields that `--include` adds to each spot of a result."""

from collections.abc import Callable
from typing import Any

from spotter.errors import UsageError
from spotter.reading.poses import PoseEstimator
from spotter.reading.space import Intrinsics, mesh
from spotter.reading.text import TextSource, page_text
from spotter.reading.view import Reading
from spotter.results import Result, Spot

EXTRAS = ("text", "words", "millimetres", "mesh", "pose", "pointer")
_SPELLINGS = {"mm": "millimetres", "millimeters": "millimetres"}


def _chosen(include: object) -> set[str]:
    given = include if isinstance(include, list | tuple) else [include]
    names = " ".join(map(str, given)).replace(",", " ").lower().split()
    chosen = {_SPELLINGS.get(name, name) for name in names}
    if unknown := chosen.difference(EXTRAS):
        raise UsageError(f"cannot include {min(unknown)[:40]!r}: choose from {', '.join(EXTRAS)}")
    return chosen


def includes_pointer(include: object) -> bool:
    return "pointer" in _chosen(include)


def enricher(
    library: TextSource,
    include: object = (),
    intrinsics: object = None,
    estimators: dict[str, PoseEstimator] | None = None,
) -> Callable[[Result], dict[str, Any]]:
    """What stands in for `Result.record`. Giving intrinsics asks for the pose.

    `estimators` holds each source's, for a caller that changes its extras and wants to keep them.
    """
    chosen = _chosen(include)
    camera = None if intrinsics is None else Intrinsics.parse(intrinsics)
    by_source = {} if estimators is None else estimators
    if not chosen and camera is None:
        return Result.record

    def extras(spot: Spot) -> dict[str, Any]:
        page = page_text(library, spot.document, spot.page)
        more: dict[str, Any] = {}
        if chosen & {"text", "words"}:
            reading = Reading(spot, page)
            more["has_text"] = reading.has_text
            if "text" in chosen:
                more["text"] = reading.text
            if "words" in chosen:
                more["words"] = [
                    {"text": word.text, "box": list(word.box), "line": word.line, "paragraph": word.paragraph}
                    for word in reading.words
                ]
        if "pointer" in chosen:
            more["pointer"] = spot.pointer and spot.pointer.record()
        if "millimetres" in chosen:
            more["millimetres"] = page.mm and [round(side, 1) for side in page.mm]
        if "mesh" in chosen:
            more["mesh"] = mesh(spot)
        return more

    def record(result: Result) -> dict[str, Any]:
        plain = result.record()
        for entry, spot in zip(plain["spots"], result.spots, strict=True):
            entry.update(extras(spot))
        if camera or "pose" in chosen:
            estimator = by_source.setdefault(result.source, PoseEstimator(library))
            for entry, pose in zip(plain["spots"], estimator.update(result.spots, camera), strict=True):
                entry["pose"] = pose
        return plain

    return record
