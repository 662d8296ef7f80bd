"""A method made of three parts: keypoints, a descriptor and an index."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Protocol

import cv2
import numpy as np
from numpy.typing import NDArray

from spotter.core.arrays import Flags, Gray, Int32s, Integers, Points
from spotter.core.jit import helper, kernel
from spotter.features.method import Arrays
from spotter.features.pyramid import Pyramid
from spotter.imaging.resize import rescaled, scaled
from spotter.imaging.resolution import INK_DPI, INK_PIXELS, fit_ink
from spotter.methods.base import LocalFeatures, Voter, Votes, column
from spotter.methods.options import option

_NEAR_ENOUGH = 1.3  # Ratio of areas within which resampling a page would only blur it.
_FRAME_PIXELS = 1920 * 1080  # Larger frames and photographs are first brought down to this.
_SCRAMBLE = 0x2545F4914F6CDD1D  # Odd, with well-mixed bits.


@dataclass(frozen=True)
class Features:
    """Descriptors, one a row, and where in the image each was taken."""

    points: Points
    vectors: NDArray[Any]
    """(n, d) numbers, bytes of packed bits, or whatever else the method's index takes."""


Search = Callable[[NDArray[Any]], tuple[Integers, Integers]]
"""Takes a frame's vectors, at least one, and gives matching rows: of those vectors, and of the table."""


class Lookup(Protocol):
    """The index of a composed method."""

    def encode(self, vectors: NDArray[Any]) -> Arrays:
        """The columns to store for a page's vectors."""

    def build(self, table: Arrays) -> Search:
        """`table` has those columns, `pages` and `places`, and at least one row. It may be damaged."""


class Composed(LocalFeatures):
    """Subclasses give `features` and `lookup`."""

    place_form = (np.uint32,)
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
        image = scaled(page, self._page_scale(page))
        return np.asarray(cv2.GaussianBlur(image, (0, 0), self.page_blur)) if self.page_blur else image

    def columns(self, image: Gray) -> tuple[Points, Arrays]:
        found = self.features(image)
        return found.points, self.lookup().encode(found.vectors)

    def voter(self, table: Arrays) -> Voter:
        find, pages, places = self.lookup().build(table), table["pages"], column(table, "places", np.uint32)

        def vote(frame: Pyramid) -> Iterator[Votes]:
            if len((found := self.view(frame.image)).points):
                asked, rows = find(found.vectors)
                points = found.points[asked]
                kept = _one_to_one(pages[rows].astype(np.int64), places[rows], points.view(np.int64).ravel())
                # A descriptor's matches share its one vote.
                yield Votes(points[kept], rows[kept], 1 / np.bincount(asked)[asked[kept]])

        return vote

    def view(self, frame: Gray) -> Features:
        """A frame's features, in pixels of the whole frame."""
        image = scaled(frame, self.frame_scale * min(math.sqrt(_FRAME_PIXELS / frame.size), 1))
        found = self.frame_features(image)
        return replace(found, points=rescaled(found.points, image, frame))

    def page_areas(self, image: Gray) -> int:
        """How many ordinary pages an image amounts to, so that a large sheet gets more features."""
        return max(round(image.size / self._page_pixels), 1)

    @property
    def _page_pixels(self) -> float:
        return INK_PIXELS * (self.dpi / INK_DPI) ** 2

    def _page_scale(self, page: Gray) -> float:
        wanted = self._page_pixels
        if page.size > _NEAR_ENOUGH * wanted:  # Either a fine scan or a large sheet: its ink tells which.
            wanted = min(wanted * max(fit_ink(page).size / INK_PIXELS, 1), page.size)
        return 1 if 1 / _NEAR_ENOUGH <= wanted / page.size <= _NEAR_ENOUGH else math.sqrt(wanted / page.size)


@kernel
def _one_to_one(pages: Integers, places: NDArray[np.uint32], points: Integers) -> Flags:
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
def _slot(slots: Int32s, bits: int, pages: Integers, values: NDArray[Any], row: int) -> int:
    """Where a row's page and value are, or belong, in an open-addressed set of rows counted from 1."""
    slot = (pages[row] * _SCRAMBLE + values[row]) * _SCRAMBLE >> 64 - bits & (1 << bits) - 1
    while slots[slot] and (pages[slots[slot] - 1] != pages[row] or values[slots[slot] - 1] != values[row]):
        slot = slot + 1 & (1 << bits) - 1
    return slot
