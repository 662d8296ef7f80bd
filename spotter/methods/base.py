"""The base of the published methods: features at points of a page, stored as columns beside their places."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from spotter.core.arrays import Doubles, Gray, Integers, Points
from spotter.features.method import Arrays, Index, Matches, Part, Query
from spotter.features.pyramid import Pyramid
from spotter.methods.columns import Columns, join

_PLACE_STEPS = 65535  # A place is two 16-bit page fractions.


class Votes(NamedTuple):
    points: Points
    """In the frame."""
    rows: Integers
    """Of the table: what each point matches."""
    weights: Doubles


Voter = Callable[[Pyramid], Iterator[Votes]]
"""Gives a frame's votes, a pass at a time."""


class LocalFeatures(Columns):
    """Subclasses give `prepare`, `columns` and `voter`."""

    place_form: tuple[type, *tuple[int, ...]] = np.uint16, 2
    """The type and width of the column `places`."""

    def prepare(self, page: Gray) -> Gray:
        raise NotImplementedError

    def columns(self, image: Gray) -> tuple[Points, Arrays]:
        """Where a prepared page's features lie, and what to store of them."""
        raise NotImplementedError

    def voter(self, table: Arrays) -> Voter:
        """`table` has those columns, `pages` and `places`, and at least one row. It may be damaged."""
        raise NotImplementedError

    def describe(self, page: Gray) -> Arrays:
        image, (kind, *width) = self.prepare(page), self.place_form
        points, columns = self.columns(image)
        fractions = (np.reshape(points, (-1, 2)) + 0.5) / image.shape[::-1]
        places = np.rint(fractions.clip(0, 1) * _PLACE_STEPS).astype(np.uint16, order="C")
        return {"places": places.view(kind).reshape(-1, *width), **columns}

    def open(self, parts: Sequence[Part]) -> Index:
        table = join(parts)
        if not len(table["pages"]):
            return _Opened(table["pages"], table["pages"], lambda frame: iter(()))
        places = column(table, "places", *self.place_form).view(np.uint16).reshape(-1, 2)
        return _Opened(table["pages"], places, self.voter(table))


@dataclass(frozen=True)
class _Opened:
    pages: NDArray[Any]
    places: NDArray[np.uint16]
    vote: Voter

    def search(self, query: Query) -> Iterator[Matches]:
        for points, rows, weights in self.vote(query.frame):
            on_page = (self.places[rows] / _PLACE_STEPS).astype(np.float32)
            yield Matches(self.pages[rows].astype(np.int64), on_page, points, weights.astype(np.float32))


def column(table: Arrays, name: str, dtype: Any, *width: int) -> NDArray[Any]:
    """A stored column, once it is known to have the form that kernels rely on."""
    found = table[name]
    if found.dtype != dtype or found.shape[1:] != width:
        raise ValueError(f"the column {name} has the wrong form")
    return found
