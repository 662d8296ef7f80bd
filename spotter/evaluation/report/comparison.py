"""Setting reports side by side. Each is paired, clip by clip, with the first."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from spotter.core.markup import join, table, tag
from spotter.errors import SpotterError
from spotter.evaluation.intervals import paired_interval
from spotter.evaluation.report.figures import RATES, Figure, columns, figures, flat_settings
from spotter.evaluation.report.markup import document, section
from spotter.evaluation.report.plots import gauge
from spotter.evaluation.summary import Summary

_COUNTS = {"video_accuracy": "rotations", "frame_accuracy": "frames"}
_SCORING = "protocol", "frames", "rotations", "alternatives"
_HEADER = "Report", "Rate", "Reading", "Points", "95% interval", "Clips better / worse"
_MAX_ROWS = 500


def read_summary(folder: Path) -> Summary:
    path = folder if folder.is_file() else folder / "summary.json"
    try:
        summary = json.loads(path.read_bytes())
        figures(summary), flat_settings(summary), pair(summary, summary)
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
    for rate, count in _COUNTS.items() if shared else ():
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


def compare(folders: Sequence[Path]) -> Summary:
    summaries = list(map(read_summary, folders))
    reports = [{"report": str(folder), **summary} for folder, summary in zip(folders, summaries, strict=True)]
    pairs = [{"report": other["report"], **pair(reports[0], other)} for other in reports[1:]]
    return {"reports": reports, "baseline": reports[0]["report"], "paired": pairs}


def _side_by_side(reports: Sequence[Summary]) -> dict[str, list[Figure]]:
    each = [
        {"Method": Figure(str(report["method"])), "Clips": Figure(str(report["clips"])), **figures(report)}
        for report in reports
    ]
    titles = dict.fromkeys(title for found in each for title in found)
    return {title: [found.get(title, Figure("-")) for found in each] for title in titles}


def _differences(comparison: Summary) -> list[tuple[list[str], Summary]]:
    rows = []
    for paired in comparison["paired"]:
        for rate in _COUNTS if paired["clips"] else ():
            change = paired[rate]
            low, high = (100 * end for end in change["interval"])
            reading = "better" if low > 0 else "worse" if high < 0 else "not told apart"
            points = f"{100 * change['difference']:+.1f}", f"{low:+.1f} to {high:+.1f}"
            clips = f"{change['better']} / {change['worse']} of {paired['clips']}"
            rows.append(([paired["report"], RATES[rate], reading, *points, clips], change))
    return rows


def _caveats(comparison: Summary) -> list[str]:
    caveats = []
    for paired in comparison["paired"]:
        if paired["unpaired"]:
            caveats.append(
                f"{paired['report']}: {paired['unpaired']} clips are left out of the pairing, "
                "being in one report only or having another truth."
            )
        if paired["unlike"]:
            caveats.append(f"{paired['report']}: scored with other {', '.join(paired['unlike'])}.")
    return caveats


def describe_comparison(comparison: Summary) -> str:
    reports = comparison["reports"]
    rows = [[title, *(figure.value for figure in row)] for title, row in _side_by_side(reports).items()]
    parts = [columns([["", *(report["report"] for report in reports)], *rows])]
    if differences := _differences(comparison):
        parts.append(
            f"Paired with {comparison['baseline']}:\n{columns([_HEADER, *(r for r, _ in differences)])}"
        )
    return "\n\n".join([*parts, *_caveats(comparison)])


def render_comparison(comparison: Summary) -> str:
    reports = comparison["reports"]
    header = ["", *(report["report"] for report in reports)]
    overview = [
        [title, *(join(figure.value, tag("div", tag("small", figure.detail))) for figure in row)]
        for title, row in _side_by_side(reports).items()
    ]
    differences = _differences(comparison)
    reach = max((abs(end) for _, change in differences for end in change["interval"]), default=1)
    paired = [[*row, gauge(c["difference"], c["interval"], (-reach, reach))] for row, c in differences]
    settings = list(map(flat_settings, reports))
    unlike = _unequal({key: [flat.get(key, "-") for flat in settings] for each in settings for key in each})
    counted = [{q: f"{c['right_frames']} of {c['frames']}" for q, c in r["by_clip"].items()} for r in reports]
    clips = _unequal({q: [each[q] for each in counted] for q in counted[0] if all(q in c for c in counted)})
    return document(
        "Comparison",
        " ".join(
            [f"Each report is paired, clip by clip, with {comparison['baseline']}.", *_caveats(comparison)]
        ),
        section("Paired differences", table([*_HEADER, ""], paired, 3)) if paired else "",
        section("Side by side", table(header, overview)),
        section("Settings that differ", table(header, unlike, len(header))) if unlike else "",
        section("Right frames, where they differ", table(header, clips[:_MAX_ROWS])) if clips else "",
    )


def _unequal(rows: Mapping[str, list[str]]) -> list[list[str]]:
    return [[key, *values] for key, values in rows.items() if len(set(values)) > 1]
