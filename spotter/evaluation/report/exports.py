"""Writing a comparison to files: a web page, tables for a paper, and its numbers for a spreadsheet."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from spotter.core.outputs import Kind, check_outputs
from spotter.evaluation.report.comparison import PAIRED
from spotter.evaluation.report.comparison_page import render_comparison
from spotter.evaluation.report.comparison_tables import Breakdown, all_tables, caveats
from spotter.evaluation.report.figures import RATES
from spotter.evaluation.report.formats import as_latex, as_markdown
from spotter.evaluation.summary import SPREADS, STATISTICS, Summary
from spotter.evaluation.tables import write_table

_MARK = "Tables from spotter compare"
_KINDS = {
    "html": Kind.report("comparison", "Comparison"),
    "markdown": Kind.starting("comparison in Markdown", f"<!-- {_MARK}"),
    "csv": Kind.starting("comparison in CSV", '"report","method","group","value",'),
    "latex": Kind.starting("comparison in LaTeX", f"% {_MARK}"),
}


def check_exports(
    paths: Mapping[str, Path], inputs: Iterable[Path], overwrite: bool, new_folders: bool = False
) -> None:
    """`paths` gives a file for each format that is wanted."""
    check_outputs([(path, _KINDS[form]) for form, path in paths.items()], inputs, overwrite, new_folders)


def export(comparison: Summary, breakdown: Breakdown, paths: Mapping[str, Path]) -> None:
    tables, notes = all_tables(comparison, breakdown), caveats(comparison)
    texts = {
        "html": render_comparison(comparison, breakdown),
        "markdown": f"<!-- {_MARK} -->\n\n{as_markdown(tables, notes)}\n",
        "latex": f"% {_MARK}. They need \\usepackage{{booktabs}}.\n\n{as_latex(tables, notes)}\n",
    }
    for form, path in paths.items():
        if form == "csv":
            rows = list(_rows(comparison))
            blank = dict.fromkeys(column for row in rows for column in row)
            write_table(path, (blank | row for row in rows))
        else:
            path.write_text(texts[form], "utf-8", "backslashreplace")


def _rows(comparison: Summary) -> Iterator[dict[str, object]]:
    """One for each report as a whole, and one for each of its groups."""
    pairings: list[Summary] = [{}, *comparison["paired"]]
    for report, paired in zip(comparison["reports"], pairings, strict=True):
        names = {"report": report["report"], "method": report["method"]}
        whole = names | {"group": "", "value": ""} | _numbers(report)
        for k, recall in report["recall_at"].items():
            whole |= _with_interval(f"recall_at_{k}", recall["rate"], recall["interval"])
        whole |= _statistics("first_lock_seconds", report["time_to_first_lock"]["seconds"])
        whole |= {key: report[key] for key in ("bytes_per_page", "search_bytes_per_page")}
        for rate in PAIRED if paired.get("clips") else ():
            whole |= _with_interval(
                f"{rate}_difference", paired[rate]["difference"], paired[rate]["interval"]
            )
        yield whole
        for column, values in report["groups"].items():
            yield from (names | {"group": column, "value": v} | _numbers(some) for v, some in values.items())


def _numbers(some: Summary) -> dict[str, object]:
    row = {"clips": some["clips"], "frames": some["frames"]}
    for rate in RATES:
        row |= _with_interval(rate, some[rate], some["intervals"][rate])
    for measure in SPREADS:
        row |= _statistics(measure, some.get(measure))
    return row


def _with_interval(name: str, value: float, interval: Iterable[float]) -> dict[str, object]:
    columns = name, f"{name}_low", f"{name}_high"
    return {column: round(number, 6) for column, number in zip(columns, (value, *interval), strict=True)}


def _statistics(name: str, spread: Mapping[str, float] | None) -> dict[str, object]:
    return {f"{name}_{statistic}": spread and spread[statistic] for statistic in STATISTICS}
