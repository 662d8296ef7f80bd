"""An alpha-beta filter, which steadies a warp that is nearly still, and lets go as soon as it moves."""

import math

import numpy as np

from spotter.core.arrays import Doubles
from spotter.geometry.warp import Warp
from spotter.tracking.thresholds import TRACKING


class WarpFilter:
    """It carries a velocity, so a steady pan has no lag."""

    def __init__(self, warp: Warp) -> None:
        self._warp, self._velocity = warp, np.zeros((3, 3))

    def update(self, measured: Warp, points: Doubles, seconds: float) -> Warp:
        """`points` are a few page fractions that are in view."""
        last = self._warp
        if last.grid.shape != measured.grid.shape or seconds <= 0:
            self._warp, self._velocity = measured, np.zeros((3, 3))
            return measured
        expected = last.homography + self._velocity * seconds
        centre = np.array([points[0, 0], points[0, 1], 1])
        seen = measured.homography * (expected[2] @ centre / (measured.homography[2] @ centre))
        surprise = np.abs(
            Warp(expected, last.displacement).to_frame(points) - measured.to_frame(points)
        ).max()
        alpha = 1 - math.exp(-seconds / TRACKING.settle) + (surprise / TRACKING.moving) ** 2
        if not alpha < 1:
            scale = expected[2] @ centre
            self._warp = measured
            before = last.homography / (last.homography[2] @ centre)
            self._velocity = (seen / scale - before) * ((measured.homography[2] @ centre) / seconds)
            return measured
        self._velocity = self._velocity + (seen - expected) * (alpha**2 / (2 - alpha) / seconds)
        displacement = (
            None if measured.displacement is None else last.grid + alpha * (measured.displacement - last.grid)
        )
        self._warp = Warp(expected + alpha * (seen - expected), displacement)
        return self._warp
