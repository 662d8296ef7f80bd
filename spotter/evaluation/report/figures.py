"""A summary's main figures in words, the same in the terminal, the report and a comparison."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from spotter.evaluation.report.formats import columns

RATES = {
    "video_accuracy": "Video accuracy",
    "frame_accuracy": "Frame accuracy",
    "false_accept_rate": "False accepts",
}


class _Spread(NamedTuple):
    title: str
    form: str
    statistic: str
    details: tuple[str, ...]


_SPREADS = {
    "corner_error": _Spread("Corner error", "{:.2f} px", "median", ("mean", "p95")),
    "jaccard": _Spread("Jaccard in view", "{:.3f}", "median", ("mean",)),
    "page_jaccard": _Spread("Whole-page Jaccard", "{:.4f}", "mean", ("median",)),
    "search_ms": _Spread("Search time", "{:.1f} ms", "median", ("mean", "p95")),
    "tracking_ms": _Spread("Tracking time", "{:.1f} ms", "median", ("mean", "p95")),
    "latency_ms": _Spread("Time per frame", "{:.1f} ms", "mean", ("median", "p95")),
}
MEASURES = RATES | {key: f"{shown.title}, {shown.statistic}" for key, shown in _SPREADS.items()}
"""The title of each measure that a group has too."""


class Figure(NamedTuple):
    value: str
    detail: str = ""


def percent(rate: float) -> str:
    """Never rounds a few failures away."""
    return f"{rate:.3%}" if 0 < min(rate, 1 - rate) < 0.001 else f"{rate:.1%}"


def span(interval: Sequence[float]) -> str:
    return f"{interval[0]:.1%} to {interval[1]:.1%}"


def figures(summary: Mapping[str, Any]) -> dict[str, Figure]:
    """Those that the truth allowed."""
    found = {
        title: Figure(percent(summary[key]), span(summary["intervals"][key])) for key, title in RATES.items()
    }
    for k, recall in summary["recall_at"].items():
        found[f"Recall at {k}"] = Figure(percent(recall["rate"]), span(recall["interval"]))
    lock = summary["time_to_first_lock"]
    if seconds := lock["seconds"]:
        detail = f"p90 {seconds['p90']:.2f} s; never in {lock['never']} of {lock['appearances']}"
        found["Time to first lock, median"] = Figure(f"{seconds['median']:.2f} s", detail)
    for key, shown in _SPREADS.items():
        if spread := summary.get(key):  # Reports of earlier versions lack some.
            detail = ", ".join(f"{name} {shown.form.format(spread[name])}" for name in shown.details)
            found[MEASURES[key]] = Figure(group_figure(summary, key), detail)
    if summary["bytes_per_page"]:
        search = f"{summary['search_bytes_per_page'] / 1000:.1f} kB for search"
        found["Size of a page, mean"] = Figure(f"{summary['bytes_per_page'] / 1000:.0f} kB", search)
    return found


def group_figure(some: Mapping[str, Any], measure: str) -> str:
    """One of `MEASURES`, of a whole run or of a group."""
    if some.get(measure) is None:
        return "-"
    if measure in RATES:
        return percent(some[measure])
    return _SPREADS[measure].form.format(some[measure][_SPREADS[measure].statistic])


def scope(summary: Mapping[str, Any]) -> str:
    counts = (
        ("clip", summary["clips"]),
        ("frame", summary["frames"]),
        ("library page", summary["library"]["pages"]),
    )
    counted = ", ".join(f"{count:,} {noun}{'s' * (count != 1)}" for noun, count in counts)
    return f"{summary['method']}, {summary['settings']['protocol']} protocol: {counted}"


def describe(summary: Mapping[str, Any]) -> str:
    rows = [(title, *figure) for title, figure in figures(summary).items()]
    return f"{scope(summary)}. Ranges are 95% intervals.\n{columns(rows)}"


def flat_settings(summary: Mapping[str, Any]) -> dict[str, str]:
    flat = {"version": summary["version"], "method": summary["method"]}
    flat |= {"library": summary["library"]["path"], "library.pages": summary["library"]["pages"]}
    flat["manifest"] = summary["manifest"]["path"]
    for key, value in summary["settings"].items():
        flat |= {f"{key}.{k}": v for k, v in value.items()} if isinstance(value, dict) else {key: value}
    return {key: str(value) for key, value in flat.items() if value is not None}
