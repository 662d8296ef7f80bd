"""The manifest of patterns: one row for each place where one occurs."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from spotter.core.arrays import Box
from spotter.errors import SpotterError
from spotter.evaluation.manifest import list_problems, named_page
from spotter.evaluation.names import Names, find_file
from spotter.evaluation.smartdoc import is_smartdoc
from spotter.evaluation.tables import read_table
from spotter.results import PageName

_EDGES = "left", "top", "right", "bottom"
_COLUMNS = "query", "document", "page", *_EDGES


class Occurrence(NamedTuple):
    name: PageName
    box: Box


@dataclass(frozen=True)
class Query:
    name: str
    path: Path
    occurrences: list[Occurrence] = field(default_factory=list)
    groups: dict[tuple[str, str], None] = field(default_factory=dict)
    """The other columns and the values that its rows have in them, as an ordered set."""


def is_pattern_manifest(path: Path) -> bool:
    rows = [] if is_smartdoc(path) else read_table(path, _COLUMNS[:3])
    return bool(rows) and set(_EDGES) <= set(rows[0][1])


def read_queries(path: Path, documents: Mapping[str, int]) -> list[Query]:
    """`documents` gives the library's page counts. Raises SpotterError, which names the bad rows."""
    names, problems = Names(documents), []
    queries: dict[Path, Query] = {}
    for number, row in read_table(path, _COLUMNS):
        try:
            file = find_file(path.parent, row["query"])
            if file is None or not file.is_file():
                raise ValueError(f"there is no picture {row['query']!r} beside the manifest")
            query = queries.setdefault(file.resolve(), Query(row["query"], file))
            query.groups.update(dict.fromkeys(item for item in row.items() if item[0] not in _COLUMNS))
            if name := named_page(row, names, documents):
                if (occurrence := Occurrence(name, _box(row))) in query.occurrences:
                    raise ValueError("it repeats an earlier row")
                query.occurrences.append(occurrence)
            elif any(row[edge] for edge in _EDGES):
                raise ValueError("there is a box but no document")
        except ValueError as error:
            problems.append((number, str(error)))
    if problems:
        raise list_problems(path, problems)
    if not queries:
        raise SpotterError(f"{path}: there are no rows under the header")
    return list(queries.values())


def _box(row: Mapping[str, str]) -> Box:
    given = ", ".join(repr(row[edge]) for edge in _EDGES)
    complaint = f"{', '.join(_EDGES)} must be page fractions from 0 to 1, not {given}"
    try:
        left, top, right, bottom = box = [_fraction(row[edge]) for edge in _EDGES]
    except ValueError:
        raise ValueError(complaint) from None
    if not all(0 <= edge <= 1 for edge in box):
        raise ValueError(complaint)
    if left >= right or top >= bottom:
        raise ValueError("left must be less than right, and top less than bottom")
    return left, top, right, bottom


def _fraction(text: str) -> float:
    """Below 1 a comma can only be a decimal comma."""
    return float(text.replace(",", ".").removesuffix("%")) / (100 if text.endswith("%") else 1)
