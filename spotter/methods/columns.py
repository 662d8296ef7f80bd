"""The simplest table: every page's columns end to end, and `counts`, the number of rows of each page."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from spotter.features.method import Allocate, Arrays, Method, Part
from spotter.methods.options import Configurable


class Columns(Configurable):
    """All of a method but `describe` and `open`, which builds its search structure from `join(parts)`."""

    dpi, wants_ink = Method.dpi, Method.wants_ink

    def __init__(self, model: Arrays | None = None, /, **options: Any) -> None:
        super().__init__(**options)
        self.model = self.fit() if model is None else model

    def fit(self) -> Arrays:
        """The model of a new library."""
        return {}

    def pack(self, pages: Sequence[Arrays]) -> Arrays:
        counts = np.array([len(next(iter(page.values()))) for page in pages], np.int64)
        names = pages[0] if pages else ()
        return {"counts": counts} | {name: np.concatenate([page[name] for page in pages]) for name in names}

    def merge(self, parts: Sequence[Part], allocate: Allocate) -> None:
        runs = sorted(_runs(parts), key=lambda run: run[0])
        counts = allocate("counts", (runs[-1][0] + 1 if runs else 0,), np.int64)
        for page, _, rows in runs:
            counts[page] = rows.stop - rows.start
        for name, like in _columns(parts).items():
            column = allocate(name, (int(counts.sum()), *like.shape[1:]), like.dtype)
            if runs:
                np.concatenate([table[name][rows] for _, table, rows in runs], out=column, casting="no")


def join(parts: Sequence[Part]) -> Arrays:
    """The columns of every page still present, with `pages`: each row's page, as it is called outside.

    Raises ValueError or KeyError for malformed tables. With no page at all, there is only `pages`.
    """
    runs = list(_runs(parts))
    ids = np.array([page for page, _, _ in runs], np.int64)
    counts = np.array([rows.stop - rows.start for _, _, rows in runs], np.int64)
    joined = {"pages": np.repeat(ids.astype(np.min_scalar_type(ids.max(initial=0))), counts)}
    for name in _columns(parts) if runs else ():
        joined[name] = np.concatenate([table[name][rows] for _, table, rows in runs])
    return joined


def _columns(parts: Sequence[Part]) -> Arrays:
    """An example of each column."""
    found: dict[str, Any] = {}
    for part in parts:
        for name, column in part.table.items():
            like = found.setdefault(name, column)
            if (like.dtype, like.shape[1:]) != (column.dtype, column.shape[1:]):
                raise ValueError(f"tables disagree on the form of {name}")
    return {name: column for name, column in found.items() if name != "counts"}


def _runs(parts: Sequence[Part]) -> Iterator[tuple[int, Arrays, slice]]:
    """Each present page's number outside, table and rows."""
    for part in parts:
        counts = part.table["counts"]
        if counts.dtype != np.int64 or counts.ndim != 1 or (counts < 0).any():
            raise ValueError("a table's row counts are damaged")
        total = sum(counts.tolist())
        if any(column.shape[:1] != (total,) for name, column in part.table.items() if name != "counts"):
            raise ValueError("a table's columns are not as long as its row counts say")
        if len(counts) > len(part.pages):
            raise ValueError("a table has more pages than the catalogue")
        start = 0
        for page, count in zip(part.pages.tolist(), counts.tolist(), strict=False):
            if page >= 0:
                yield page, part.table, slice(start, start + count)
            start += count
