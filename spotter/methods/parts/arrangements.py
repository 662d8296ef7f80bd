"""SRIF, PSRIF and LLAH: invariants of each choice of m among a keypoint's n nearest neighbours.

Sections 3.2.1, 3.2.2 and 2.2.2.14 of the thesis. Angles are in radians, from 0 to pi.
"""

import math
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from spotter.core.arrays import Doubles, Integers, Points, Singles
from spotter.core.jit import helper, kernel
from spotter.errors import UsageError
from spotter.methods.composed import Features
from spotter.methods.parts.geometry import corner, ratio, spread, triangle
from spotter.methods.parts.keypoints import Keypoints

INVARIANTS = ("distance", "area", "combined", "similarity", "affine", "cross-ratio")
"""SRIF's three, then LLAH's three."""
EXTENSIONS = ("none", "area-rank", "ratio-rank", "polygon")
ORDERS = ("clockwise", "nearest")

_DISTANCE, _AREA, _COMBINED, _SIMILARITY, _AFFINE, _CROSS_RATIO = range(6)
_NONE, _AREA_RANK, _RATIO_RANK, _POLYGON = range(4)
_POINTS_TAKEN = (2, 2, 2, 3, 4, 5)  # By one value of each invariant.
_EXACT_KD_TREE = 4  # FLANN's number for it.
_MOST_CHOICES = 126  # Of m among n. Beyond this a page takes megabytes.


@dataclass(frozen=True)
class Arrangements:
    invariant: str = "distance"
    n: int = 8
    m: int = 6
    order: str = "clockwise"
    extension: str = "none"

    def __post_init__(self) -> None:
        least = max(_POINTS_TAKEN[INVARIANTS.index(self.invariant)], 3)
        if not least <= self.m <= self.n:
            raise UsageError(f"the method option m is {self.m}, but must be from {least} to n ({self.n})")
        if math.comb(self.n, self.m) > _MOST_CHOICES:
            raise UsageError(f"n = {self.n} and m = {self.m} give over {_MOST_CHOICES} descriptors a point")

    def __call__(self, keypoints: Keypoints) -> Features:
        """C(n, m) descriptors at each keypoint."""
        invariant, points = INVARIANTS.index(self.invariant), keypoints.points
        choices = np.array(list(combinations(range(self.n), self.m)))
        terms = np.array(list(combinations(range(self.m), _POINTS_TAKEN[invariant])))
        width = len(terms) * (2 if invariant == _COMBINED else 1) + self.m * (self.extension != "none")
        if len(points) <= self.n:
            return Features(points[:0], np.zeros((0, width), np.float32))
        around = self._neighbours(keypoints)
        offsets = (points[around] - points[:, None]).astype(np.float64)
        rings = np.dstack([offsets, keypoints.areas[around]])
        vectors = np.empty((len(points) * len(choices), width), np.float32)
        extension = EXTENSIONS.index(self.extension)
        _describe(rings, choices, terms, invariant, self.order == "clockwise", extension, vectors)
        return Features(np.repeat(points, len(choices), axis=0), vectors)

    def _neighbours(self, keypoints: Keypoints) -> Integers:
        around, distances = _nearest(keypoints.points, self.n)
        if self.order == "nearest":
            return np.take_along_axis(around, np.lexsort((keypoints.areas[around], distances)), axis=1)
        offsets = keypoints.points[around] - keypoints.points[:, None]
        return np.take_along_axis(around, np.arctan2(offsets[..., 1], offsets[..., 0]).argsort(), axis=1)


def _nearest(points: Points, n: int) -> tuple[Integers, NDArray[Any]]:
    exact: Any = {"algorithm": _EXACT_KD_TREE}
    rows, distances = cv2.flann.Index(points, exact).knnSearch(points, n + 1, params={})
    return np.asarray(rows[:, 1:], np.int64), np.asarray(distances[:, 1:])


@helper
def _llah(ring: Doubles, at: Integers, terms: Integers, t: int, invariant: int) -> float:
    """Equations 2.27 to 2.29."""
    a, b, c = at[terms[t, 0]], at[terms[t, 1]], at[terms[t, 2]]
    if invariant == _SIMILARITY:
        ac = (ring[c, 0] - ring[a, 0]) ** 2 + (ring[c, 1] - ring[a, 1]) ** 2
        return math.sqrt(ratio(ac, (ring[b, 0] - ring[a, 0]) ** 2 + (ring[b, 1] - ring[a, 1]) ** 2))
    d = at[terms[t, 3]]
    if invariant == _AFFINE:
        return ratio(triangle(ring, a, c, d), triangle(ring, a, b, c))
    e = at[terms[t, 4]]
    return ratio(
        triangle(ring, a, b, c) * triangle(ring, a, d, e), triangle(ring, a, b, d) * triangle(ring, a, c, e)
    )


@kernel
def _describe(
    rings: Doubles, choices: Integers, terms: Integers, invariant: int, clockwise: bool, extension: int,
    out: Singles,
) -> None:  # fmt: skip
    """`rings` holds each keypoint's ordered neighbours: their offset from it, and their area."""
    n, m = rings.shape[1], choices.shape[1]
    pairs, corners = np.empty((2, n, n)), np.empty((n, n, n))
    at, values = np.empty(m, np.int64), np.empty(m)
    for k in range(len(rings)):
        ring = rings[k]
        if invariant <= _COMBINED:
            _pair_invariants(ring, invariant, pairs)
        if extension == _POLYGON:
            corners.fill(-1.0)  # Choices share most of their corners.
        for choice in range(len(choices)):
            row, start = k * len(choices) + choice, 0
            # Try each start by its first invariant, then lay the points out from the best.
            for turn in range(m + 1 if clockwise else 1):
                first = turn if turn < m else _greatest_rotation(values)
                for i in range(m):
                    at[i] = choices[choice, first + i - m if first + i >= m else first + i]
                if clockwise and turn < m:
                    by_pair = invariant <= _COMBINED
                    values[turn] = pairs[0, at[0], at[1]] if by_pair else _llah(ring, at, terms, 0, invariant)
            for t in range(len(terms)):
                if invariant > _COMBINED:
                    out[row, t] = _llah(ring, at, terms, t, invariant)
                    continue
                out[row, t] = pairs[0, at[terms[t, 0]], at[terms[t, 1]]]
                if invariant == _COMBINED:
                    out[row, len(terms) + t] = pairs[1, at[terms[t, 0]], at[terms[t, 1]]]
            if extension == _NONE:
                continue
            start = out.shape[1] - m
            for i in range(m):
                a, b, c = at[i], at[i + 1 - m], at[i + 2 - m]
                if extension == _POLYGON:
                    if corners[a, b, c] < 0:
                        corners[a, b, c] = corner(ring, a, b, c)
                    out[row, start + i] = corners[a, b, c]
                values[i] = ring[a, 2] if extension == _AREA_RANK else ratio(ring[a, 2], ring[b, 2])
            for i in range(m if extension != _POLYGON else 0):
                rank = 0
                for j in range(m):
                    rank += values[j] > values[i]
                out[row, start + i] = rank


@helper
def _pair_invariants(ring: Doubles, invariant: int, pairs: Doubles) -> None:
    """Equation 3.1 with the square root of section 5.4: by distances or areas, and then by areas."""
    for i in range(len(ring)):
        x, y = ring[i, 0], ring[i, 1]
        for j in range(i):
            u, v = ring[j, 0], ring[j, 1]
            angle = math.atan2(abs(x * v - y * u), x * u + y * v)
            by_area = angle * math.sqrt(spread(ring[i, 2], ring[j, 2]))
            by_distance = angle * math.sqrt(math.sqrt(spread(x * x + y * y, u * u + v * v)))
            pairs[0, i, j] = pairs[0, j, i] = by_area if invariant == _AREA else by_distance
            pairs[1, i, j] = pairs[1, j, i] = by_area


@helper
def _greatest_rotation(values: Doubles) -> int:
    """Where the greatest value is; among equals, the values that follow decide."""
    best, m = 0, len(values)
    for start in range(1, m):
        for step in range(m):
            ours, theirs = values[start + step - m], values[best + step - m]
            if ours != theirs:
                best = start if ours > theirs else best
                break
    return best
