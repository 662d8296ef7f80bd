"""Scores `spotter find` by mean average precision, as in section 3.4 of Wiggers's thesis (2019)."""

import json
import time
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from statistics import fmean, median

from spotter.core.markup import Markup, table, tag
from spotter.core.outputs import check_outputs
from spotter.errors import SpotterError, UsageError
from spotter.evaluation.patterns.manifest import Occurrence, Query, is_pattern_manifest, read_queries
from spotter.evaluation.report.markup import document, section
from spotter.evaluation.run import claim
from spotter.evaluation.summary import Summary
from spotter.library import Library
from spotter.patterns import hit as boxes
from spotter.patterns.hit import Hit

__all__ = ["describe", "evaluate_patterns", "is_pattern_manifest"]

_SWEEP = 0.1, 0.3, 0.5, 0.7, 0.9  # The overlaps of the thesis's tables.


def average_precision(rights: Iterable[bool], relevant: int) -> float:
    """The mean, over everything relevant, of the precision at its rank; 0 for what is never listed."""
    ranks = [rank for rank, right in enumerate(rights, 1) if right]
    return sum(found / rank for found, rank in enumerate(ranks, 1)) / relevant


def retrieval(hits: Sequence[Hit], truth: Sequence[Occurrence]) -> float:
    """Pages are ranked by their best hit, wherever on them it is."""
    relevant = {each.name for each in truth}
    ranked = dict.fromkeys((hit.document, hit.page) for hit in hits)
    return average_precision((name in relevant for name in ranked), len(relevant))


def right_hits(hits: Sequence[Hit], truth: Sequence[Occurrence], iou: float) -> list[bool]:
    """Each occurrence makes only its first hit right."""
    waiting: dict[tuple[str, int], list[boxes.Box]] = defaultdict(list)
    for each in truth:
        waiting[each.name].append(each.box)
    rights = []
    for hit in hits:
        own = waiting[hit.document, hit.page]
        overlap, box = max(((boxes.iou(hit.box, box), box) for box in own), default=(0, hit.box))
        rights.append(overlap >= iou)
        if rights[-1]:
            own.remove(box)
    return rights


def evaluate_patterns(
    library: Library,
    manifest: Path,
    report: Path,
    iou: float = 0.6,
    method: str = "exact",
    overwrite: bool = False,
) -> Summary:
    """Writes summary.json and index.html, and a sheet of hits for each pattern."""
    from spotter.documents.images import read_image
    from spotter.patterns.report import HITS_REPORT, render_hits

    if not 0 < iou <= 1:
        raise UsageError(f"the IoU must be above 0 and at most 1, not {iou}")
    queries = read_queries(manifest, {each.name: each.pages for each in library.documents()})
    sheets = [f"hits/pattern-{number + 1}.html" for number in range(len(queries))]
    check_outputs([(report / sheet, HITS_REPORT) for sheet in sheets], (), overwrite, new_folders=True)
    claim(report, [manifest, *(query.path for query in queries)], overwrite)
    (report / "hits").mkdir(parents=True, exist_ok=True)
    rows: list[Summary] = []
    for query in queries:
        pattern = read_image(query.path)
        try:
            if not rows:  # Features and kernels are made ready outside the timing.
                library.find(pattern, method=method)
            start = time.perf_counter()
            hits = library.find(pattern, method=method)
        except SpotterError as error:
            raise SpotterError(f"{query.path}: {error}") from None
        ms = round((time.perf_counter() - start) * 1000, 1)
        rows.append(_scored(query, hits, iou) | {"ms": ms, "sheet": sheets[len(rows)]})
        sheet = render_hits(library.snapshot(), pattern, hits, query.name)
        (report / rows[-1]["sheet"]).write_text(sheet, "utf-8", "backslashreplace")
    groups: dict[str, dict[str, list[Summary]]] = defaultdict(lambda: defaultdict(list))
    for query, row in zip(queries, rows, strict=True):
        for column, value in query.groups:
            groups[column][value].append(row)
    summary = {
        "task": "patterns",
        "method": method,
        "iou": iou,
        "pages": len(library.snapshot()),
        **_pooled(rows),
    }
    summary["groups"] = {
        column: {value: _pooled(own) for value, own in values.items()} for column, values in groups.items()
    }
    summary["queries"] = rows
    (report / "summary.json").write_text(json.dumps(summary, indent=1))
    (report / "index.html").write_text(_report(summary), "utf-8", "backslashreplace")
    return summary


def _scored(query: Query, hits: Sequence[Hit], iou: float) -> Summary:
    truth = query.occurrences

    def spotting(overlap: float) -> float | None:
        return average_precision(right_hits(hits, truth, overlap), len(truth)) if truth else None

    return {
        "query": query.name,
        "occurrences": len(truth),
        "hits": len(hits),
        "right": sum(right_hits(hits, truth, iou)),
        "retrieval_ap": retrieval(hits, truth) if truth else None,
        "spotting_ap": spotting(iou),
        "spotting_ap_by_iou": {str(overlap): spotting(overlap) for overlap in _SWEEP},
    }


def _pooled(rows: Sequence[Summary]) -> Summary:
    """Patterns that occur nowhere have no precision; their hits are counted instead."""
    present = [row for row in rows if row["occurrences"]]

    def mean(values: Iterable[float]) -> float | None:
        return fmean(values) if present else None

    return {
        "patterns": len(rows),
        **{key: sum(row[key] for row in rows) for key in ("occurrences", "hits", "right")},
        "hits_for_absent": sum(row["hits"] for row in rows if not row["occurrences"]),
        "retrieval_map": mean(row["retrieval_ap"] for row in present),
        "spotting_map": mean(row["spotting_ap"] for row in present),
        "spotting_map_by_iou": {
            key: mean(row["spotting_ap_by_iou"][key] for row in present) for key in map(str, _SWEEP)
        },
        "median_ms": median(row["ms"] for row in rows),
        "slowest_ms": max(row["ms"] for row in rows),
    }


def _figure(value: float | None) -> str:
    return "none" if value is None else f"{value:.3f}"


def _headlines(summary: Summary) -> dict[str, str]:
    return {
        f"Spotting mAP at IoU {summary['iou']:g}": _figure(summary["spotting_map"]),
        "Retrieval mAP": _figure(summary["retrieval_map"]),
        "Occurrences found": f"{summary['right']:,} of {summary['occurrences']:,}",
        "Other hits": f"{summary['hits'] - summary['right']:,}",
        "Median query": f"{summary['median_ms']:.0f} ms",
    }


def describe(summary: Summary) -> str:
    return "\n".join(f"{title}: {value}" for title, value in _headlines(summary).items())


def _table(title: str, rows: Mapping[str, Summary], measure: str) -> Markup:
    header = title, "Occurrences", "Found", "Other hits", f"Retrieval {measure}", f"Spotting {measure}"
    keys = f"retrieval_{measure.lower()}", f"spotting_{measure.lower()}"
    return table(
        header,
        (
            (
                name,
                row["occurrences"],
                row["right"],
                row["hits"] - row["right"],
                *(_figure(row[key]) for key in keys),
            )
            for name, row in rows.items()
        ),
    )


def _report(summary: Summary) -> str:
    cards = (
        tag("div", title, tag("b", value), class_="card") for title, value in _headlines(summary).items()
    )
    sweep = summary["spotting_map_by_iou"]
    linked: dict[str, Summary] = {
        tag("a", row["query"], href=row["sheet"]): row for row in summary["queries"]
    }
    return document(
        "Pattern search",
        f"Patterns: {summary['patterns']:,}. Pages: {summary['pages']:,}. Method: {summary['method']}.",
        tag("div", *cards, class_="cards"),
        section("By overlap", table(("IoU", *sweep), [("Spotting mAP", *map(_figure, sweep.values()))])),
        *(
            section(f"By {column}", _table(column, values, "mAP"))
            for column, values in summary["groups"].items()
        ),
        section("Patterns", _table("Pattern", linked, "AP"), note="Each name leads to its sheet of hits."),
    )
