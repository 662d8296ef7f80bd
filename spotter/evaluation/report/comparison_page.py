"""A comparison as a web page."""

from spotter.core.markup import Markup, join, table
from spotter.evaluation.report import comparison_tables as tables
from spotter.evaluation.report.formats import Table
from spotter.evaluation.report.markup import details, document, section
from spotter.evaluation.report.plots import gauge
from spotter.evaluation.summary import Summary

_MAX_ROWS = 500


def render_comparison(comparison: Summary, breakdown: tables.Breakdown) -> str:
    reports = comparison["reports"]
    overview = [
        [title, *(join(figure.value, details(figure.detail)) for figure in row)]
        for title, row in tables.side_by_side(reports).items()
    ]
    counted = [{q: f"{c['right_frames']} of {c['frames']}" for q, c in r["by_clip"].items()} for r in reports]
    clips = tables.unequal({q: [c[q] for c in counted] for q in counted[0] if all(q in c for c in counted)})
    return document(
        "Comparison",
        " ".join(["The ranges under rates are 95% intervals.", *tables.caveats(comparison)]),
        section("Results", table(tables.header(reports), overview)),
        _section(tables.differing_settings(reports)),
        _section(_with_plots(comparison)),
        *map(_section, tables.by_group(reports, breakdown)),
        _section(Table("Right frames, where they differ", tables.header(reports), clips)),
    )


def _with_plots(comparison: Summary) -> Table:
    plain = tables.differences(comparison)
    changes = [paired[rate] for paired, rate in tables.changes(comparison)]
    reach = max((abs(end) for change in changes for end in change["interval"]), default=1)
    plots = (gauge(change["difference"], change["interval"], (-reach, reach)) for change in changes)
    rows = [[*row, plot] for row, plot in zip(plain.rows, plots, strict=True)]
    return plain._replace(header=[*plain.header, ""], rows=rows)


def _section(shown: Table) -> Markup:
    if not shown.rows:
        return Markup()
    return section(shown.title, table(shown.header, shown.rows[:_MAX_ROWS], shown.numbers_from))
