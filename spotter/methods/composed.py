"""A method made of three parts: keypoints, a descriptor and an index."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol

import cv2
import numpy as np
from numpy.typing import NDArray

from spotter.features.ink import INK_PIXELS, fit_ink
from spotter.features.kernel import helper, kernel
from spotter.features.method import Arrays, Index, Matches, Part, Query
from spotter.features.pyramid import Gray
from spotter.methods.columns import Columns, join
from spotter.methods.options import option

Points = NDArray[np.float32]
"""(n, 2) pixels."""
Rows = NDArray[np.int64]

_INK_DPI = 105
_NEAR_ENOUGH = 1.3  # Ratio of areas within which resampling a page would only blur it.
_FRAME_PIXELS = 1920 * 1080  # Larger frames and photographs are first brought down to this.
_SCRAMBLE = 0x2545F4914F6CDD1D  # Odd, with well-mixed bits.
_PLACE_STEPS = 65535  # A place is two 16-bit page fractions.


@dataclass(frozen=True)
class Features:
    """Descriptors, one a row, and where in the image each was taken."""

    points: Points
    vectors: NDArray[Any]
    """(n, d) numbers, bytes of packed bits, or whatever else the method's index takes."""


Search = Callable[[NDArray[Any]], tuple[Rows, Rows]]
"""Takes a frame's vectors, at least one, and gives matching rows: of those vectors, and of the table."""


class Lookup(Protocol):
    """The index of a composed method."""

    def encode(self, vectors: NDArray[Any]) -> Arrays:
        """The columns to store for a page's vectors."""

    def build(self, table: Arrays) -> Search:
        """`table` has those columns, `pages` and `places`, and at least one row. It may be damaged."""


class Composed(Columns):
    """Subclasses give `features` and `lookup`."""

    dpi = option(105, 50, 400)
    """Pages are described at this resolution, or what amounts to it for their size of print."""
    page_blur = option(0.0, 0.0, 8.0)
    """Pages are blurred by this sigma, as a camera would, so that their ink breaks and joins alike."""
    frame_scale = option(1.0, 0.1, 2.0)
    """Frames are resized by this before they are described."""

    def features(self, image: Gray) -> Features:
        """Find keypoints and describe them."""
        raise NotImplementedError

    def frame_features(self, image: Gray) -> Features:
        """The same for a frame, where a method treats it differently from a page."""
        return self.features(image)

    def lookup(self) -> Lookup:
        raise NotImplementedError

    def prepare(self, page: Gray) -> Gray:
        """A page as a camera would see it at `dpi`."""
        image = resized(page, self._page_scale(page))
        return np.asarray(cv2.GaussianBlur(image, (0, 0), self.page_blur)) if self.page_blur else image

    def describe(self, page: Gray) -> Arrays:
        image = self.prepare(page)
        found = self.features(image)
        fractions = (np.reshape(found.points, (-1, 2)) + 0.5) / image.shape[::-1]
        places = np.rint(fractions.clip(0, 1) * _PLACE_STEPS).astype(np.uint16, order="C")
        return {"places": places.view(np.uint32)[:, 0], **self.lookup().encode(found.vectors)}

    def open(self, parts: Sequence[Part]) -> Index:
        table = join(parts)
        if not len(table["pages"]):
            return _Opened(self, table["pages"], np.zeros(0, np.uint32), None)
        places = column(table, "places", np.uint32)
        return _Opened(self, table["pages"], places, self.lookup().build(table))

    def view(self, frame: Gray) -> Features:
        """A frame's features, in pixels of the whole frame."""
        image = resized(frame, self.frame_scale * min(math.sqrt(_FRAME_PIXELS / frame.size), 1))
        found = self.frame_features(image)
        return replace(found, points=rescaled(found.points, image, frame))

    def sheets(self, image: Gray) -> int:
        """How many ordinary pages an image amounts to, so that a large sheet gets more features."""
        return max(round(image.size / self._page_pixels), 1)

    @property
    def _page_pixels(self) -> float:
        return INK_PIXELS * (self.dpi / _INK_DPI) ** 2

    def _page_scale(self, page: Gray) -> float:
        wanted = self._page_pixels
        if page.size > _NEAR_ENOUGH * wanted:  # Either a fine scan or a large sheet: its ink tells which.
            wanted = min(wanted * max(fit_ink(page).size / INK_PIXELS, 1), page.size)
        return 1 if 1 / _NEAR_ENOUGH <= wanted / page.size <= _NEAR_ENOUGH else math.sqrt(wanted / page.size)


@dataclass(frozen=True)
class _Opened:
    method: Composed
    pages: NDArray[Any]
    places: NDArray[np.uint32]
    find: Search | None

    def search(self, query: Query) -> Iterator[Matches]:
        if self.find is None or not len((found := self.method.view(query.frame.image)).points):
            return
        asked, rows = self.find(found.vectors)
        pages, places, points = self.pages[rows].astype(np.int64), self.places[rows], found.points[asked]
        kept = np.flatnonzero(_one_to_one(pages, places, points.view(np.int64).ravel()))
        on_page = (places[kept].view(np.uint16).reshape(-1, 2) / _PLACE_STEPS).astype(np.float32)
        weights = 1 / np.bincount(asked)[asked[kept]]  # A descriptor's matches share its one vote.
        yield Matches(pages[kept], on_page, points[kept], weights.astype(np.float32))


@kernel
def _one_to_one(pages: Rows, places: NDArray[np.uint32], points: Rows) -> NDArray[np.bool_]:
    """On each page, only the first vote of a frame's point and of a page's point counts (section 4.3.2)."""
    bits = 2
    while 1 << bits < 2 * len(pages):
        bits += 1
    by_point, by_place = np.zeros(1 << bits, np.int32), np.zeros(1 << bits, np.int32)
    kept = np.zeros(len(pages), np.bool_)
    for row in range(len(pages)):
        point, place = _slot(by_point, bits, pages, points, row), _slot(by_place, bits, pages, places, row)
        if not by_point[point] and not by_place[place]:
            by_point[point], by_place[place], kept[row] = row + 1, row + 1, True
    return kept


@helper
def _slot(slots: NDArray[np.int32], bits: int, pages: Rows, values: NDArray[Any], row: int) -> int:
    """Where a row's page and value are, or belong, in an open-addressed set of rows counted from 1."""
    slot = (pages[row] * _SCRAMBLE + values[row]) * _SCRAMBLE >> 64 - bits & (1 << bits) - 1
    while slots[slot] and (pages[slots[slot] - 1] != pages[row] or values[slots[slot] - 1] != values[row]):
        slot = slot + 1 & (1 << bits) - 1
    return slot


def column(table: Arrays, name: str, dtype: Any, *width: int) -> NDArray[Any]:
    """A stored column, once it is known to have the form that kernels rely on."""
    found = table[name]
    if found.dtype != dtype or found.shape[1:] != width:
        raise ValueError(f"the column {name} has the wrong form")
    return found


def resized(image: Gray, scale: float) -> Gray:
    size = max(round(image.shape[1] * scale), 1), max(round(image.shape[0] * scale), 1)
    if size == image.shape[::-1]:
        return np.ascontiguousarray(image)
    return np.asarray(cv2.resize(image, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC))


def rescaled(points: Points, source: Gray, target: Gray) -> Points:
    """Pixels of one size of an image as pixels of another."""
    factor = np.divide(target.shape[::-1], source.shape[::-1])
    return ((np.reshape(points, (-1, 2)) + 0.5) * factor - 0.5).astype(np.float32, order="C")
