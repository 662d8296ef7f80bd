"""What one frame shows on a page that is not the page's print.

Darkness is how much of the light of the paper around it a pixel lacks, from 0 to 255, so shadows cancel.
"""

from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from spotter.capture.bending import bending
from spotter.capture.blobs import blobs_of
from spotter.capture.masks import grown, having, mask_of, shrunk, square, stretched
from spotter.core.arrays import Colour, Gray, Singles
from spotter.imaging.resize import scaled
from spotter.results import Spot
from spotter.scanning.flattening import flattened, frame_places
from spotter.scanning.lines import without_print


class MarkThresholds(NamedTuple):
    stroke: int = 15  # Pixels: the widest that a pen draws, about 3 mm.
    darkness: float = 30  # Of the darkest part of a mark...
    noise: float = 7  # ...which is also so many times the noise. The rest needs half.
    least_pixels: int = 6  # At the full darkness.
    missing: float = 0.4  # The share of a cell's print without which the cell shows something else.
    rim: float = 0.016  # Of the page, where its edge and the desk may show.


MARKS = MarkThresholds()
_BLURS = (0.8, 1.1, 1.5, 2.0, 2.7, 3.6)
_CELL = 24


class Look(NamedTuple):
    """Masks are 0 or 255."""

    darkness: Colour
    """Of what is not print, in each channel."""
    marked: Gray
    faint: Gray
    """Where there may be a mark. The rest of what is visible is bare."""
    visible: Gray
    covered: Gray
    """By a hand or a thing."""
    missing: float
    """The share of the print that does not show, though nothing is known to cover it."""
    blur: float


def darkest(darkness: Colour) -> Gray:
    blue, green, red = cv2.split(darkness)
    return np.asarray(cv2.max(cv2.max(blue, green), red), np.uint8)


def _darkness(picture: Colour, paper: Colour) -> Colour:
    return np.asarray(cv2.divide(cv2.subtract(paper, picture), paper, scale=255), np.uint8)


def _less(darkness: Gray, amount: int) -> Gray:
    return np.asarray(cv2.subtract(darkness, np.full(4, float(amount))), np.uint8)


class CleanPage:
    """A page as printed, to compare frames with."""

    def __init__(self, picture: Colour) -> None:
        self.size = picture.shape[1::-1]
        blurred = [np.asarray(cv2.GaussianBlur(picture, (0, 0), blur), np.uint8) for blur in _BLURS]
        self._prints = [darkest(_darkness(each, without_print(each, MARKS.stroke))) for each in blurred]
        self._paper = scaled(without_print(blurred[1], MARKS.stroke), 1 / 4)

    @cached_property
    def _features(self) -> Singles:
        found = cv2.goodFeaturesToTrack(scaled(self._prints[1], 0.5), 400, 0.02, 14)
        return np.empty((0, 2), np.float32) if found is None else np.float32(2) * found.reshape(-1, 2)

    def look(self, frame: Colour, spot: Spot) -> Look | None:
        """None if too little of the page shows."""
        view, inside = flattened(frame, spot.warp, self.size), self._inside(spot)
        smooth = np.asarray(cv2.GaussianBlur(view, (3, 3), 0.7), np.uint8)
        paper = without_print(smooth, MARKS.stroke)
        dark = darkest(_darkness(smooth, paper))
        blobs = blobs_of(scaled(paper, 1 / 4), self._paper, inside, spot.hidden)
        clear = stretched(inside & ~blobs.covered & ~blobs.glare, self.size)
        if np.count_nonzero(clear[::8, ::8]) < 100:
            return None
        level, printed, floor, noise = self._fit(dark, clear)
        points = self._features[clear[tuple(self._features.astype(int).T[::-1])] > 0]
        if (places := bending(printed, dark, points)) is not None:
            view, paper, dark = (
                np.asarray(
                    cv2.remap(each, places, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE), np.uint8
                )
                for each in (view, paper, dark)
            )
            level, printed, floor, noise = self._fit(dark, clear)
        dark = _less(dark, floor)
        lacking, missing = _missing(dark, printed, clear)
        visible = clear & ~lacking

        # Print may be a pixel off, and bolder than it was drawn.
        allowed = cv2.addWeighted(grown(printed, 1), 1.15, cv2.blur(printed, (9, 9)), 0.3, 0)
        excess, least = cv2.subtract(dark, allowed), self._least(paper, noise, blobs.covered)
        faint = mask_of(excess > least // 2) & visible
        marked = having(faint, mask_of(excess > least), MARKS.least_pixels)
        # A stroke that has been found is followed into the print that it crosses.
        marked |= grown(marked, 2) & mask_of(cv2.subtract(dark, printed) > least)
        darkness = _less(
            np.asarray(cv2.subtract(_darkness(view, paper), cv2.merge([printed] * 3)), np.uint8), floor
        )
        if blobs.marked.any():
            strokes = cv2.bitwise_and(darkness, darkness, mask=grown(marked, 1))
            darkness = np.asarray(cv2.add(strokes, cv2.resize(blobs.darkness, self.size)), np.uint8)
            marked |= mask_of(cv2.resize(blobs.marked, self.size) > 127)
        marked &= visible
        covered = stretched(blobs.covered, self.size)
        return Look(darkness, marked, faint | marked, visible, covered, missing, _BLURS[level])

    def _inside(self, spot: Spot) -> Gray:
        """At a quarter of the size: the part of the page that is in the frame."""
        places = frame_places(spot.warp, self._paper.shape[1::-1])
        inside = np.asarray(cv2.inRange(places, (4, 4), (spot.size[0] - 5, spot.size[1] - 5)), np.uint8)
        return shrunk(inside, round(MARKS.rim * min(inside.shape)))

    def _fit(self, dark: Gray, clear: Gray) -> tuple[int, Gray, int, float]:
        """The camera's blur, the print as it would show, and the darkness and noise of bare paper."""
        where = clear[::5, ::5] > 0
        seen = dark[::5, ::5][where].astype(np.float32)
        prints = np.array([each[::5, ::5][where] for each in self._prints], np.float32)
        bare = prints[3] <= np.quantile(prints[3], 0.3)
        low, floor, high = np.quantile(seen[bare], (0.16, 0.5, 0.84))
        fits = prints @ (seen - floor)
        energies = (prints**2).sum(axis=1) + 1
        level = int(np.argmax(fits / np.sqrt(energies)))
        printed = cv2.convertScaleAbs(
            self._prints[level], alpha=np.clip(fits[level] / energies[level], 0.3, 2.5)
        )
        return level, np.asarray(printed, np.uint8), round(floor), float(high - low) / 2

    def _least(self, paper: Colour, noise: float, covered: Gray) -> Gray:
        """The darkness that a mark needs: more in the dark, and more among the shadows of fingers."""
        light = cv2.resize(paper, covered.shape[::-1], interpolation=cv2.INTER_NEAREST).min(
            axis=-1
        ) + np.float32(1)
        least = np.maximum(
            MARKS.darkness * np.sqrt(np.maximum(np.median(light[::4, ::4]) / light, 1)), MARKS.noise * noise
        )
        least[grown(covered, 14) > 0] *= 1.6
        return np.asarray(cv2.resize(cv2.convertScaleAbs(least), self.size), np.uint8)


def _missing(dark: Gray, printed: Gray, clear: Gray) -> tuple[Gray, float]:
    """Where the print does not show, as under glare or a turning leaf, and what share of it that is."""
    grid = max(dark.shape[1] // _CELL, 1), max(len(dark) // _CELL, 1)
    least = _less(printed // 2, 6) & clear
    expected, lost = (
        cv2.resize(each.astype(np.float32), grid, interpolation=cv2.INTER_AREA)
        for each in (least, cv2.subtract(least, grown(dark, 1)))
    )
    has_print = expected > 0.7
    cells = mask_of(has_print & (lost > MARKS.missing * expected))
    # One cell alone is a detail that was printed differently.
    cells &= mask_of(cv2.blur(cells, (3, 3), borderType=cv2.BORDER_CONSTANT) > 40)
    around = cv2.erode(grown(cells, 3), square(5))
    share = np.count_nonzero(cells) / max(int(has_print.sum()), 1)
    return stretched(np.asarray(around, np.uint8), dark.shape[::-1]), float(share)
