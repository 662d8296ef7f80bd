"""Steadies a pose that is nearly still, and lets go as soon as it moves."""

import math

import numpy as np

from spotter.recognition.pose import Floats, Pose

_SETTLE = 0.25  # Seconds over which a still pose is averaged.
_MOVING = 0.5  # Pixels of surprise at which the measured pose is taken as it is.


class Smoother:
    """An alpha-beta filter on the homography. It carries a velocity, so a steady pan has no lag."""

    def __init__(self, pose: Pose) -> None:
        self._pose, self._velocity = pose, np.zeros((3, 3))

    def update(self, measured: Pose, points: Floats, seconds: float) -> Pose:
        """`points` are a few page fractions that are in view."""
        last = self._pose
        if last.shifts.shape != measured.shifts.shape or seconds <= 0:
            self._pose, self._velocity = measured, np.zeros((3, 3))
            return measured
        expected = last.homography + self._velocity * seconds
        centre = np.array([points[0, 0], points[0, 1], 1])
        seen = measured.homography * (expected[2] @ centre / (measured.homography[2] @ centre))
        surprise = np.abs(Pose(expected, last.bend).to_frame(points) - measured.to_frame(points)).max()
        alpha = 1 - math.exp(-seconds / _SETTLE) + (surprise / _MOVING) ** 2
        if not alpha < 1:
            scale = expected[2] @ centre
            self._pose = measured
            before = last.homography / (last.homography[2] @ centre)
            self._velocity = (seen / scale - before) * ((measured.homography[2] @ centre) / seconds)
            return measured
        self._velocity = self._velocity + (seen - expected) * (alpha**2 / (2 - alpha) / seconds)
        bend = None if measured.bend is None else last.shifts + alpha * (measured.bend - last.shifts)
        self._pose = Pose(expected + alpha * (seen - expected), bend)
        return self._pose
