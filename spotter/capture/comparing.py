"""What one frame shows on a page that is not the page's print.

Darkness is how much of the light of the paper around it a pixel lacks, from 0 to 255, so shadows cancel.
"""

from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from spotter.capture.blobs import blobs_of
from spotter.capture.masks import grown, having, square
from spotter.core.arrays import Colour, Gray, Singles
from spotter.imaging.resize import resized, scaled
from spotter.results import Spot
from spotter.scanning.flattening import flattened, frame_places
from spotter.scanning.lighting import filled
from spotter.scanning.lines import without_print


class MarkThresholds(NamedTuple):
    stroke: int = 15  # Pixels: the widest that a pen draws, about 3 mm.
    darkness: float = 30  # Of the darkest part of a mark...
    noise: float = 7  # ...which is also so many times the noise.
    faint: float = 0.5  # Of that: the rest of the mark.
    least_pixels: int = 6  # At the full darkness.
    missing: float = 0.4  # The share of a cell's print without which the cell shows something else.
    rim: float = 0.012  # Of the page, where its edge and the desk may show.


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
        covered = resized(blobs.covered, self.size) & 128
        clear = cv2.resize(inside & ~blobs.covered & ~blobs.glare, self.size, interpolation=cv2.INTER_NEAREST)
        if np.count_nonzero(clear[::8, ::8]) < 100:
            return None
        level, gain, floor, noise = self._fit(dark, clear)
        if (places := self._bending(dark, level, gain, clear)) is not None:
            view, paper, dark = (
                np.asarray(cv2.remap(each, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE))
                for each in (view, paper, dark)
            )
            level, gain, floor, noise = self._fit(dark, clear)
        dark, printed = (
            np.asarray(cv2.subtract(dark, (floor,))),
            np.asarray(cv2.convertScaleAbs(self._prints[level], alpha=gain)),
        )
        lacking, missing = _missing(dark, printed, clear)
        visible = clear & ~lacking

        # Print may be a pixel off, and bolder than it was drawn.
        allowed = cv2.addWeighted(cv2.dilate(printed, square(3)), 1.15, cv2.blur(printed, (9, 9)), 0.3, 0)
        excess, least = cv2.subtract(dark, allowed), self._least(paper, noise, blobs.covered)
        faint = cv2.compare(excess, cv2.convertScaleAbs(least, alpha=MARKS.faint), cv2.CMP_GT) & visible
        marked = having(faint, cv2.compare(excess, least, cv2.CMP_GT) & faint, MARKS.least_pixels)
        # A stroke that has been found is followed into the print that it crosses.
        marked |= grown(marked, 2) & cv2.compare(cv2.subtract(dark, printed), least, cv2.CMP_GT)
        darkness = cv2.subtract(_darkness(view, paper), cv2.merge([cv2.add(printed, (floor,))] * 3))
        if blobs.marked.any():
            wide = cv2.resize(blobs.marked, self.size) >> 7
            darkness = cv2.add(
                cv2.bitwise_and(darkness, darkness, mask=marked), cv2.resize(blobs.darkness, self.size)
            )
            marked |= 255 * wide
        marked &= visible
        return Look(
            np.asarray(darkness),
            marked,
            faint | marked,
            visible,
            255 * (covered >> 7),
            missing,
            _BLURS[level],
        )

    def _inside(self, spot: Spot) -> Gray:
        """At a quarter of the size: the part of the page that is in the frame."""
        height, width = self._paper.shape[:2]
        inside = cv2.inRange(
            frame_places(spot.warp, (width, height)), (4, 4), (spot.size[0] - 5, spot.size[1] - 5)
        )
        rim = round(MARKS.rim * max(width, height))
        return (
            np.pad(inside[rim:-rim, rim:-rim], min(rim, min(width, height) // 2))[:height, :width]
            if min(width, height) > 2 * rim
            else 0 * np.asarray(inside)
        )

    def _fit(self, dark: Gray, clear: Gray) -> tuple[int, float, float, float]:
        """The camera's blur, the print's contrast, and the darkness and noise of bare paper."""
        where = clear[::5, ::5] > 0
        seen = dark[::5, ::5][where].astype(np.float32)
        prints = np.array([each[::5, ::5][where] for each in self._prints], np.float32)
        bare = prints[3] <= np.quantile(prints[3], 0.3)
        low, floor, high = np.quantile(seen[bare], (0.16, 0.5, 0.84))
        fits = prints @ (seen - floor)
        energies = (prints**2).sum(axis=1) + 1
        level = int(np.argmax(fits / np.sqrt(energies)))
        return (
            level,
            float(np.clip(fits[level] / energies[level], 0.3, 2.5)),
            float(floor),
            float(high - low) / 2,
        )

    def _bending(self, dark: Gray, level: int, gain: float, clear: Gray) -> Singles | None:
        """Where each pixel of the page lies in the view, if the paper is bent more finely than it is tracked."""
        points = self._features[clear[tuple(self._features.astype(int).T[::-1])] > 0]
        if len(points) < 12:
            return None
        printed = cv2.convertScaleAbs(self._prints[level], alpha=gain)
        found, tracked, errors = cv2.calcOpticalFlowPyrLK(
            printed, dark, points, points.copy(), winSize=(25, 25), maxLevel=1
        )
        good = (tracked.ravel() > 0) & (errors.ravel() < 2 * np.median(errors) + 1)
        points, shifts = points[good], (found - points)[good]
        if len(points) < 12:
            return None
        # Each takes the median of its neighbours, since writing pulls at single points.
        nearest = np.linalg.norm(points - points[:, None], axis=-1).argsort(axis=1)[:, :5]
        shifts = np.median(shifts[nearest], axis=1)
        if np.quantile(np.linalg.norm(shifts, axis=1), 0.95) < 0.8:
            return None
        grid = np.zeros((len(dark) // 16 + 1, dark.shape[1] // 16 + 1, 3), np.float32)
        grid[tuple((points // 16).astype(int).T[::-1])] = np.column_stack([shifts, np.ones(len(shifts))])
        field = cv2.resize(cv2.GaussianBlur(filled(grid[..., :2], grid[..., 2] > 0), (0, 0), 1), self.size)
        field[..., 0] += np.arange(self.size[0], dtype=np.float32)
        field[..., 1] += np.arange(self.size[1], dtype=np.float32)[:, None]
        return np.asarray(field, np.float32)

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
    """Where the page's print does not show, as under glare or a turning leaf, and what share of it that is."""
    grid = max(dark.shape[1] // _CELL, 1), max(len(dark) // _CELL, 1)
    expected = cv2.subtract(printed >> 1, (6,)) & clear
    lost = cv2.subtract(expected, cv2.dilate(dark, square(3)))
    expected, lost = (
        cv2.resize(each.astype(np.float32), grid, interpolation=cv2.INTER_AREA) for each in (expected, lost)
    )
    has_print = expected > 0.7
    cells = (has_print & (lost > MARKS.missing * expected)).astype(np.uint8) * np.uint8(255)
    # One cell alone is a detail that was printed differently.
    cells &= cv2.compare(
        cv2.blur(cells, (3, 3), borderType=cv2.BORDER_CONSTANT), np.full_like(cells, 40), cv2.CMP_GT
    )
    share = np.count_nonzero(cells) / max(int(has_print.sum()), 1)
    around = grown(np.asarray(cv2.morphologyEx(cells, cv2.MORPH_CLOSE, square(5))), 1)
    return np.asarray(cv2.resize(around, dark.shape[::-1], interpolation=cv2.INTER_NEAREST), np.uint8), share
