"""A summary's main figures in words, the same in the terminal, the report and a comparison."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

RATES = {
    "video_accuracy": "Video accuracy",
    "frame_accuracy": "Frame accuracy",
    "false_accept_rate": "False accepts",
}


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
        found["Time to first lock"] = Figure(f"{seconds['median']:.2f} s", detail)
    if error := summary["corner_error"]:
        found["Corner error"] = Figure(f"{error['median']:.2f} px", f"p95 {error['p95']:.2f} px")
    if jaccard := summary["jaccard"]:
        found["Jaccard"] = Figure(f"{jaccard['median']:.3f}", f"mean {jaccard['mean']:.3f}")
    if ms := summary["latency_ms"]:
        found["Latency"] = Figure(f"{ms['median']:.1f} ms", f"p95 {ms['p95']:.1f}, p99 {ms['p99']:.1f}")
    if summary["bytes_per_page"]:
        search = f"{summary['search_bytes_per_page'] / 1000:.1f} kB for search"
        found["Size of a page"] = Figure(f"{summary['bytes_per_page'] / 1000:.0f} kB", search)
    return found


def scope(summary: Mapping[str, Any]) -> str:
    counts = (
        ("clip", summary["clips"]),
        ("frame", summary["frames"]),
        ("library page", summary["library"]["pages"]),
    )
    counted = ", ".join(f"{count:,} {noun}{'s' * (count != 1)}" for noun, count in counts)
    return f"{summary['method']}, {summary['settings']['protocol']} protocol: {counted}"


def columns(rows: Sequence[Sequence[str]]) -> str:
    """Rows of equal length, lined up for a terminal."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def describe(summary: Mapping[str, Any]) -> str:
    return f"{scope(summary)}\n{columns([(title, *figure) for title, figure in figures(summary).items()])}"


def flat_settings(summary: Mapping[str, Any]) -> dict[str, str]:
    flat = {"version": summary["version"], "method": summary["method"]}
    flat |= {"library": summary["library"]["path"], "manifest": summary["manifest"]["path"]}
    for key, value in summary["settings"].items():
        flat |= {f"{key}.{k}": v for k, v in value.items()} if isinstance(value, dict) else {key: value}
    return {key: str(value) for key, value in flat.items() if value is not None}
