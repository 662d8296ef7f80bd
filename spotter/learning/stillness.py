"""Cuts a video into showings: stretches in which the same pages lie still, whatever hands do over them."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from spotter.core.arrays import Colour, Doubles, Flags, Gray, Singles
from spotter.geometry.warp import Warp
from spotter.imaging.resize import scaled
from spotter.learning.combining import Aligned
from spotter.scanning.detection import find_candidates
from spotter.scanning.lines import Edges, largest, logarithm
from spotter.scanning.perspective import UNIT


class StillnessThresholds(NamedTuple):
    interval: float = 0.095  # Seconds between the frames that are looked at.
    shortest: float = 0.28  # Seconds of a showing, if nothing moves over the page...
    shortest_busy: float = 1.0  # ...and if a hand does.
    settled: float = 3.0  # Seconds with no movement, after which the page is not waited for any longer.
    drift: float = 0.06  # Of the frame's long side, by which the page may move in one showing...
    speed: float = 0.012  # ...and between two frames, and still be at rest.
    covered: float = 0.1  # The change in a cell's log brightness that a hand or a shadow makes.
    same: float = 0.3  # The share of the print that must still show.
    other: float = 0.03  # The share that may be other print.
    moving: float = 0.04  # The share of the page that may change between two frames at rest.
    frames: int = 8  # The most that are kept.


STILLNESS = StillnessThresholds()
_SIDE, _CELL = 960, 16
_PRINT = 30.0  # The variance of the detail in a cell that has some.


class _Sample:
    """A frame, small and free of shadows."""

    def __init__(self, frame: Colour, time: float) -> None:
        self.frame, self.time = frame, time
        self.zoom = max(max(frame.shape[:2]) / _SIDE, 1)
        small = scaled(frame, 1 / self.zoom)
        self.size = small.shape[1::-1]
        self.paper = np.asarray(cv2.dilate(scaled(small, 1 / 4), np.ones((3, 3), np.uint8)), np.uint8)
        gray = cv2.GaussianBlur(cv2.cvtColor(small, cv2.COLOR_BGR2GRAY), (3, 3), 0.7)
        self.detail: Gray = np.asarray(cv2.divide(gray, cv2.blur(gray, (9, 9)), scale=128), np.uint8)

    @cached_property
    def features(self) -> Singles:
        found = cv2.goodFeaturesToTrack(scaled(self.detail, 0.5), 150, 0.02, 10)
        return np.empty((0, 2), np.float32) if found is None else np.float32(2) * found.reshape(-1, 2)


def _cells(picture: np.ndarray, size: tuple[int, ...]) -> Singles:
    grid = max(size[0] // _CELL, 1), max(size[1] // _CELL, 1)
    return np.asarray(cv2.resize(picture, grid, interpolation=cv2.INTER_AREA), np.float32)


def _scaling(factor: float) -> Doubles:
    return np.array([[factor, 0, factor / 2 - 0.5], [0, factor, factor / 2 - 0.5], [0, 0, 1]])


class _Showing:
    """Every later frame is aligned with the first, and compared with it cell by cell."""

    def __init__(self, first: _Sample) -> None:
        self._first, self._homography = first, np.eye(3)
        self._detail = first.detail - np.float32(128)
        self._energy = _cells(self._detail**2, first.size)
        self._paper = self._last_paper = _cells(logarithm(first.paper), first.size)
        self._sheets: Flags | None = None
        self._kept = [Aligned(first.frame, np.eye(3))]
        self._newest: list[Aligned] = []
        self._count, self._stride, self._calm, self._strange = 0, 1, 0, 0
        self._time = self._moved = first.time
        self.taken = False

    @property
    def is_settled(self) -> bool:
        return self._time - self._moved >= STILLNESS.settled

    def take(self) -> list[Aligned]:
        """Its frames, once, if it has shown a sheet for long enough."""
        shortest = STILLNESS.shortest if self._calm >= 2 else STILLNESS.shortest_busy
        if (
            self.taken
            or self._sheets is None
            or not self._sheets.any()
            or self._time - self._first.time < shortest
        ):
            return []
        frames, self._kept, self._newest, self.taken = self._kept + self._newest, [], [], True
        return frames

    def goes_on(self, sample: _Sample) -> bool:
        limits, size = STILLNESS, self._first.size
        if sample.size != size or (homography := self._aligned(sample)) is None:
            return False
        corners = UNIT * size
        now, before = (Warp(each).to_frame(corners) for each in (homography, self._homography))
        drift, speed = (np.linalg.norm(now - each, axis=1).mean() / max(size) for each in (corners, before))
        if drift > limits.drift:
            return False
        self._homography, flags = homography, cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        detail = cv2.warpPerspective(
            sample.detail, homography, size, None, flags, cv2.BORDER_REPLICATE
        ) - np.float32(128)
        quarter = _scaling(1 / 4) @ homography @ _scaling(4)
        small = cv2.warpPerspective(
            sample.paper, quarter, sample.paper.shape[1::-1], None, flags, cv2.BORDER_REPLICATE
        )
        paper = _cells(logarithm(np.asarray(small)), size)
        paper -= np.median((paper - self._paper).reshape(-1, 3), axis=0)  # The camera's own exposure.
        covered = largest(paper - self._paper) > limits.covered
        moving, self._last_paper = largest(paper - self._last_paper) > limits.covered, paper
        energy = _cells(detail**2, size)
        alike = 4 * _cells(detail * self._detail, size) > energy + self._energy
        other = ~alike & (np.maximum(energy, self._energy) > 2 * _PRINT)
        other &= cv2.dilate(covered.view(np.uint8), np.ones((3, 3), np.uint8)) == 0

        if self._sheets is None:
            if moving.mean() > 0.15 or other.mean() > limits.other:
                return False
            self._sheets = self._find_sheets()
        if not self._sheets.any():
            return bool((covered | other).mean() < limits.other)
        printed = self._sheets & (self._energy > _PRINT)
        if (alike & printed).sum() < limits.same * printed.sum():
            return False
        # One such frame may be blurred. Two are another page.
        self._strange = (
            self._strange + 1 if (other & self._sheets).sum() > limits.other * printed.sum() + 2 else 0
        )
        if self._strange:
            return self._strange < 2
        is_calm = speed < limits.speed and moving[self._sheets].mean() < limits.moving
        self._time, self._calm = sample.time, self._calm + is_calm
        self._moved = self._moved if is_calm else sample.time
        if not self.taken:
            self._keep(Aligned(sample.frame, _scaling(sample.zoom) @ homography @ _scaling(1 / sample.zoom)))
        return True

    def _aligned(self, sample: _Sample) -> Doubles | None:
        points = self._first.features
        if len(points) < 8:  # A bare desk, which has nothing to move.
            return np.eye(3)
        guess = Warp(self._homography).to_frame(points).astype(np.float32)
        found, tracked, _ = cv2.calcOpticalFlowPyrLK(
            self._first.detail,
            sample.detail,
            points,
            guess,
            winSize=(15, 15),
            flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
        )
        if (good := tracked.ravel() > 0).sum() < 8:
            return None
        homography, inliers = cv2.findHomography(points[good], found[good], cv2.RANSAC, 0.8, maxIters=300)
        return None if homography is None or inliers.sum() < 8 else np.asarray(homography, float)

    def _find_sheets(self) -> Flags:
        edges, mask = Edges(self._first.frame), np.zeros(self._energy.shape, np.uint8)
        for sheet in find_candidates(edges):
            cv2.fillConvexPoly(mask, (sheet.corners / edges.size * mask.shape[::-1]).astype(np.int32), (1,))
        return mask > 0

    def _keep(self, frame: Aligned) -> None:
        """Frames stay evenly spread over the showing, since a hand is elsewhere at other times."""
        self._count += 1
        self._newest = [frame] if self._count % self._stride else []
        self._kept += [] if self._newest else [frame]
        if len(self._kept) >= STILLNESS.frames:
            self._kept, self._stride = self._kept[::2], 2 * self._stride


class Showings:
    """Give it every frame. Whenever a showing is over, it gives back some of its frames."""

    def __init__(self) -> None:
        self._showing: _Showing | None = None
        self._looked = -math.inf

    def update(self, frame: Callable[[], Colour], time: float) -> list[Aligned]:
        """`frame` is called only for the few frames a second that are needed."""
        if 0 <= time - self._looked < STILLNESS.interval:
            return []
        sample, self._looked = _Sample(frame(), time), time
        if self._showing and self._showing.goes_on(sample):
            return self._showing.take() if self._showing.is_settled else []
        frames, self._showing = self.finish(), _Showing(sample)
        return frames

    def finish(self) -> list[Aligned]:
        showing, self._showing = self._showing, None
        return showing.take() if showing else []
