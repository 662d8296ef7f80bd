"""A method whose matches have weights, and which looks at a frame in several sizes, one pass for each."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from spotter.features.ink import fit_ink
from spotter.features.method import Arrays, Index, Matches, Part, Query
from spotter.features.pyramid import Gray, Pyramid
from spotter.methods.columns import Columns, join
from spotter.methods.composed import Points, Rows, column, rescaled, resized
from spotter.methods.options import option

Votes = tuple[Points, Rows, NDArray[np.float64]]
"""Places in an image, the rows of the table that they match, and the weights of those matches."""
Voter = Callable[[Gray], Votes]

_INK_DPI = 105
_PLACE_STEPS = 65535
_USUAL_DPI = 125  # Sizes that put a frame nearest to this are tried first.
_MOST_ENLARGED = 1.5  # Enlarging a frame further finds only its noise.
_ALSO_RAN, _CHANCE_VOTES = 4, 1.5  # The page of that rank gets at most so many votes in a pass.
_PAPER_WINDOW = 5  # In pixels of a quarter-size image: wider than any stroke, narrower than a shadow.


class Passes(Columns):
    """Subclasses give `features` and `voter`."""

    dpi = option(70, 30, 200)
    """Pages are described at this resolution, or what amounts to it for their size of print."""
    frame_inches: tuple[float, ...] = (3.5, 5.0, 7.0, 10.0, 14.0, 20.0)
    """How much paper the long side of a frame may span: one pass for each."""

    def features(self, image: Gray) -> tuple[Points, Arrays]:
        """Where a page's features lie, and the columns to store for them."""
        raise NotImplementedError

    def voter(self, table: Arrays) -> Voter:
        """`table` has those columns and `pages`, and at least one row. It may be damaged."""
        raise NotImplementedError

    def describe(self, page: Gray) -> Arrays:
        image = resized(fit_ink(page), self.dpi / _INK_DPI)
        points, columns = self.features(image)
        fractions = ((points + 0.5) / image.shape[::-1]).clip(0, 1)
        return {"places": np.rint(fractions * _PLACE_STEPS).astype(np.uint16), **columns}

    def open(self, parts: Sequence[Part]) -> Index:
        table = join(parts)
        if not len(table["pages"]):
            return _Opened(table["pages"], np.zeros((0, 2), np.uint16), (), self.dpi, None)
        places = column(table, "places", np.uint16, 2)
        return _Opened(table["pages"], places, self.frame_inches, self.dpi, self.voter(table))


@dataclass(frozen=True)
class _Opened:
    pages: NDArray[Any]
    places: NDArray[np.uint16]
    inches: tuple[float, ...]
    dpi: int
    vote: Voter | None

    def search(self, query: Query) -> Iterator[Matches]:
        if self.vote is None:
            return
        frame = query.frame
        longest = max(frame.width, frame.height)
        likeliest = sorted(self.inches, key=lambda inches: abs(math.log(longest / inches / _USUAL_DPI)))
        sides = [inches * self.dpi for inches in likeliest if inches * self.dpi <= _MOST_ENLARGED * longest]
        for side in sides or [longest]:
            image = _with_side(frame, side)
            points, rows, weights = self.vote(image)
            # A desk's texture finds the same few entries again and again, so an entry has one vote in all.
            _, which, hits = np.unique(rows, return_inverse=True, return_counts=True)
            pages = self.pages[rows].astype(np.int64)
            yield Matches(
                pages,
                (self.places[rows] / _PLACE_STEPS).astype(np.float32),
                rescaled(points, image, frame.image),
                above_chance(pages, weights / hits[which]).astype(np.float32),
            )


def above_chance(pages: Rows, weights: NDArray[np.float64]) -> NDArray[np.float64]:
    """Scale a pass down by what its also-rans got, or one at the wrong size would elect a page by luck."""
    totals = np.sort(np.bincount(np.unique(pages, return_inverse=True)[1], weights))
    chance = totals[-_ALSO_RAN] if len(totals) >= _ALSO_RAN else 0
    return weights * _CHANCE_VOTES / max(chance, _CHANCE_VOTES)


def _with_side(frame: Pyramid, side: float) -> Gray:
    level = frame.level(max(int(max(frame.width, frame.height) / side).bit_length() - 1, 0))
    return resized(level, side / max(level.shape))


def darkness(image: Gray) -> Gray:
    """The share of the light that the ink takes, from 0 to 255, whatever the shadows."""
    paper = cv2.dilate(resized(image, 0.25), np.ones((_PAPER_WINDOW,) * 2, np.uint8))
    light = cv2.resize(cv2.blur(paper, (3, 3)), image.shape[::-1])
    return np.asarray(cv2.divide(cv2.subtract(light, image), light, scale=255), np.uint8)


def stands_out(ink: Gray, share: float, window: int, faintest: int) -> Gray:
    """A mask of what is darker than `faintest`, and than `share` of the darkest in a `window` round it."""
    coarse = cv2.dilate(ink, np.ones((4, 4), np.uint8))[::4, ::4]
    darkest = cv2.blur(cv2.dilate(coarse, np.ones((window // 8 * 2 + 1,) * 2, np.uint8)), (3, 3))
    levels = np.maximum(darkest * np.float32(share), faintest).astype(np.uint8)
    return np.asarray(cv2.compare(ink, cv2.resize(levels, ink.shape[::-1]), cv2.CMP_GT), np.uint8)
