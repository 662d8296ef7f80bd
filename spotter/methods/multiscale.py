"""A method whose matches have weights, and which looks at a frame in several sizes, one pass for each."""

import math
from collections.abc import Callable, Iterator

import cv2
import numpy as np

from spotter.core.arrays import Doubles, Gray, Integers
from spotter.features.method import Arrays
from spotter.features.pyramid import Pyramid
from spotter.imaging.resize import rescaled, scaled
from spotter.imaging.resolution import INK_DPI, fit_ink
from spotter.methods.base import LocalFeatures, Voter, Votes
from spotter.methods.options import option

_USUAL_DPI = 125  # Sizes that put a frame nearest to this are tried first.
_MOST_ENLARGED = 1.5  # Enlarging a frame further finds only its noise.
_ALSO_RAN, _CHANCE_VOTES = 4, 1.5  # The page of that rank gets at most so many votes in a pass.
_PAPER_WINDOW = 5  # In pixels of a quarter-size image: wider than any stroke, narrower than a shadow.


class Multiscale(LocalFeatures):
    """Subclasses give `columns` and `matcher`."""

    dpi = option(70, 30, 200)
    """Pages are described at this resolution, or what amounts to it for their size of print."""
    frame_inches: tuple[float, ...] = (3.5, 5.0, 7.0, 10.0, 14.0, 20.0)
    """How much paper the long side of a frame may span: one pass for each."""

    def matcher(self, table: Arrays) -> Callable[[Gray], Votes]:
        """Like `voter`, for one size of a frame, and in its pixels."""
        raise NotImplementedError

    def prepare(self, page: Gray) -> Gray:
        return scaled(fit_ink(page), self.dpi / INK_DPI)

    def voter(self, table: Arrays) -> Voter:
        match = self.matcher(table)

        def vote(frame: Pyramid) -> Iterator[Votes]:
            longest = max(frame.size)
            likeliest = sorted(self.frame_inches, key=lambda span: abs(math.log(longest / span / _USUAL_DPI)))
            sides = [span * self.dpi for span in likeliest if span * self.dpi <= _MOST_ENLARGED * longest]
            for side in sides or [longest]:
                points, rows, weights = match(image := _with_side(frame, side))
                # A desk's texture finds the same few entries again and again, so each has one vote in all.
                _, which, hits = np.unique(rows, return_inverse=True, return_counts=True)
                weights = above_chance(table["pages"][rows].astype(np.int64), weights / hits[which])
                yield Votes(rescaled(points, image, frame.image), rows, weights)

        return vote


def above_chance(pages: Integers, weights: Doubles) -> Doubles:
    """Scale a pass down by what its also-rans got, or one at the wrong size would elect a page by luck."""
    totals = np.sort(np.bincount(np.unique(pages, return_inverse=True)[1], weights))
    chance = totals[-_ALSO_RAN] if len(totals) >= _ALSO_RAN else 0
    return weights * _CHANCE_VOTES / max(chance, _CHANCE_VOTES)


def _with_side(frame: Pyramid, side: float) -> Gray:
    level = frame.level(max(int(max(frame.width, frame.height) / side).bit_length() - 1, 0))
    return scaled(level, side / max(level.shape))


def darkness(image: Gray) -> Gray:
    """The share of the light that the ink takes, from 0 to 255, whatever the shadows."""
    paper = cv2.dilate(scaled(image, 0.25), np.ones((_PAPER_WINDOW,) * 2, np.uint8))
    light = cv2.resize(cv2.blur(paper, (3, 3)), image.shape[::-1])
    return np.asarray(cv2.divide(cv2.subtract(light, image), light, scale=255), np.uint8)


def stands_out(ink: Gray, share: float, window: int, faintest: int) -> Gray:
    """A mask of what is darker than `faintest`, and than `share` of the darkest in a `window` round it."""
    coarse = cv2.dilate(ink, np.ones((4, 4), np.uint8))[::4, ::4]
    darkest = cv2.blur(cv2.dilate(coarse, np.ones((window // 8 * 2 + 1,) * 2, np.uint8)), (3, 3))
    levels = np.maximum(darkest * np.float32(share), faintest).astype(np.uint8)
    return np.asarray(cv2.compare(ink, cv2.resize(levels, ink.shape[::-1]), cv2.CMP_GT), np.uint8)
