"""The tables of a comparison, the same in every format."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import PureWindowsPath
from typing import NamedTuple

from spotter.core.wording import counted, did_you_mean
from spotter.errors import UsageError
from spotter.evaluation.report.comparison import PAIRED
from spotter.evaluation.report.figures import MEASURES, RATES, Figure, figures, flat_settings, group_figure
from spotter.evaluation.report.formats import Table
from spotter.evaluation.summary import Summary

_MANY_VALUES = 30  # A column with more, such as free text, is broken down only on request.


class Breakdown(NamedTuple):
    """Which of the manifest's columns to group by, and what to give for each group."""

    by: Sequence[str] = ()
    measures: Sequence[str] = ("frame_accuracy",)

    def check(self) -> None:
        for measure in self.measures:
            if measure not in MEASURES:
                raise UsageError(f"unknown measure {measure!r}{did_you_mean(measure, MEASURES)}")


def header(reports: Sequence[Summary], first: str = "") -> list[str]:
    return [first, *(report["report"] for report in reports)]


def side_by_side(reports: Sequence[Summary]) -> dict[str, list[Figure]]:
    each = [
        {"Method": Figure(str(report["method"])), "Clips": Figure(str(report["clips"])), **figures(report)}
        for report in reports
    ]
    titles = dict.fromkeys(title for found in sorted(each, key=len, reverse=True) for title in found)
    return {title: [found.get(title, Figure("-")) for found in each] for title in titles}


def overview(reports: Sequence[Summary]) -> Table:
    rows = [[title, *(figure.value for figure in row)] for title, row in side_by_side(reports).items()]
    return Table("Results", header(reports), rows)


def changes(comparison: Summary) -> list[tuple[Summary, str]]:
    """Each pairing and rate, in the order of the rows of `differences`."""
    return [(paired, rate) for paired in comparison["paired"] if paired["clips"] for rate in PAIRED]


def differences(comparison: Summary) -> Table:
    rows = []
    for paired, rate in changes(comparison):
        change = paired[rate]
        low, high = (100 * end for end in change["interval"])
        result = "better" if low > 0 else "worse" if high < 0 else "not significant"
        points = f"{100 * change['difference']:+.1f}", f"{low:+.1f} to {high:+.1f}"
        clips = f"{change['better']} / {change['worse']} of {paired['clips']}"
        rows.append([paired["report"], RATES[rate], result, *points, clips])
    titles = "Report", "Rate", "Result", "Points", "95% interval", "Better / worse"
    return Table(f"Differences from {comparison['baseline']}, paired by clip", titles, rows, 3)


def by_group(reports: Sequence[Summary], breakdown: Breakdown) -> list[Table]:
    groups: dict[str, dict[str, None]] = defaultdict(dict)
    for report in reports:
        for column, values in report["groups"].items():
            groups[column] |= dict.fromkeys(values)
    tables = []
    for column in breakdown.by or [c for c, values in groups.items() if 1 < len(values) <= _MANY_VALUES]:
        if column not in groups:
            raise UsageError(f"there is no group {column!r}: the reports have {', '.join(groups) or 'none'}")
        for measure in breakdown.measures:
            rows = []
            for value in groups[column]:
                found = [report["groups"].get(column, {}).get(value, {}) for report in reports]
                clips = " / ".join(dict.fromkeys(str(some.get("clips", 0)) for some in found))
                rows.append([value or "(empty)", clips, *(group_figure(some, measure) for some in found)])
            tables.append(
                Table(f"{MEASURES[measure]}, by {column}", [column, *header(reports, "Clips")], rows)
            )
    return tables


def unequal(rows: Mapping[str, list[str]]) -> list[list[str]]:
    return [[key, *values] for key, values in rows.items() if len(set(values)) > 1]


def differing_settings(reports: Sequence[Summary]) -> Table:
    """Different methods always differ in library and options, so those count only within one method."""
    settings = list(map(flat_settings, reports))
    rows = {key: [flat.get(key, "-") for flat in settings] for each in settings for key in each}
    methods = rows.pop("method")
    names = [PureWindowsPath(path).name for path in rows["library"]]
    if len(set(names)) == len(set(rows["library"])):  # Whole paths only where names would not do.
        rows["library"] = names
    shown = {
        key: values
        for key, values in rows.items()
        if not (key == "library" or key.startswith("method_options."))
        or len(set(zip(methods, values, strict=True))) > len(set(methods))
    }
    return Table("Settings that differ", header(reports), unequal(shown), len(reports) + 1)


def caveats(comparison: Summary) -> list[str]:
    notes = []
    for paired in comparison["paired"]:
        if paired["unpaired"]:
            notes.append(
                f"The pairing of {paired['report']} leaves out {counted(paired['unpaired'], 'clip')} "
                "that only one report has, or whose ground truth differs."
            )
        if paired["unlike"]:
            notes.append(f"The scoring of {paired['report']} differs in {', '.join(paired['unlike'])}.")
    return notes


def all_tables(comparison: Summary, breakdown: Breakdown) -> list[Table]:
    reports = comparison["reports"]
    tables = overview(reports), differing_settings(reports), differences(comparison)
    return [table for table in (*tables, *by_group(reports, breakdown)) if table.rows]
