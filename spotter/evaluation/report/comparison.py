"""Setting reports side by side. Each is paired, clip by clip, with the first."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from spotter.errors import SpotterError
from spotter.evaluation.intervals import paired_interval
from spotter.evaluation.report.figures import figures, flat_settings
from spotter.evaluation.summary import Summary

PAIRED = {"video_accuracy": "rotations", "frame_accuracy": "frames"}
"""The rates that are paired, and what each counts."""
_SCORING = "protocol", "frames", "rotations", "alternatives"


def read_summary(folder: Path) -> Summary:
    path = folder if folder.is_file() else folder / "summary.json"
    try:
        summary = json.loads(path.read_bytes())
        figures(summary), flat_settings(summary), pair(summary, summary), summary["groups"].items()
    except (ValueError, LookupError, TypeError, AttributeError, ZeroDivisionError):
        raise SpotterError(f"{path}: not a summary of clips from `spotter eval`") from None
    return summary


def pair(base: Summary, other: Summary) -> Summary:
    """`other` less `base`, on the clips that have the same name and the same truth in both."""
    ours, theirs = base["by_clip"], other["by_clip"]
    shared = [query for query in ours if query in theirs and ours[query]["truth"] == theirs[query]["truth"]]
    unlike = [key for key in _SCORING if base["settings"][key] != other["settings"][key]]
    paired: Summary = {
        "clips": len(shared),
        "unpaired": len({*ours, *theirs}) - len(shared),
        "unlike": unlike,
    }
    for rate, count in PAIRED.items() if shared else ():
        before, after = (np.array([_share(clips[q], count) for q in shared]) for clips in (ours, theirs))
        weights = [ours[query][count] + theirs[query][count] for query in shared]
        paired[rate] = {
            "difference": float(np.average(after - before, weights=weights)),
            "interval": list(paired_interval(after - before, weights)),
            "better": int((after > before).sum()),
            "worse": int((after < before).sum()),
        }
    return paired


def _share(clip: Mapping[str, int], count: str) -> float:
    return clip[f"right_{count}"] / clip[count]


def compare(folders: Sequence[Path], names: Sequence[str] = ()) -> Summary:
    """The reports go by their folders, unless they are given names."""
    named = zip(names or map(str, folders), folders, strict=True)
    reports = [{"report": name, **read_summary(folder)} for name, folder in named]
    pairs = [{"report": other["report"], **pair(reports[0], other)} for other in reports[1:]]
    return {"reports": reports, "baseline": reports[0]["report"], "paired": pairs}
