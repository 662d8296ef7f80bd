"""Local inner-distance shape contexts: where the lines from a corner lead, and how far it is along them."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from spotter.core.arrays import Doubles, Gray, Integers, Points
from spotter.core.jit import kernel
from spotter.methods.parts.curvature import curvature_extrema
from spotter.methods.parts.dog_patches import peak_angle, turns, two_peaks

RINGS, SECTORS = 5, 12
_SMOOTHING = 2.0  # Pixels along an outline.
_SHARPEST = 0.45  # Radians over that length, at a corner.
_SHORTEST = 16  # Pixels round the smallest hole that is not noise.
_STRAIGHT, _SLANTED = 5, 7  # Steps to a neighbouring pixel: whole numbers close to 1 and the root of 2.
_FIRST_RING = 0.15  # Of the reach. The rings grow geometrically from here to the whole.
_FEWEST = 40  # Pixels that a corner must lead to.
_SURROUNDINGS, _DENSEST = 31, 0.45  # Where lines cover more of such a square, it is texture.
_DIRECTIONS = 24


def shape_contexts(lines: Gray, count: int, reach: int, rivals: bool) -> tuple[Points, NDArray[np.uint8]]:
    """The sharpest corners of a mask, and the square roots of their histograms at a length of 255."""
    corners = curvature_extrema(lines, _SMOOTHING, _SHARPEST, _SHORTEST)
    x, y = corners["position"].T.astype(int)
    corners = corners[cv2.blur(lines, (_SURROUNDINGS,) * 2)[y, x] < 255 * _DENSEST]
    points = corners["position"][np.argsort(-abs(corners["curvature"]), kind="stable")[:count]]
    return contexts_at(lines, points, reach, rivals)


def contexts_at(lines: Gray, points: Points, reach: int, rivals: bool) -> tuple[Points, NDArray[np.uint8]]:
    """With `rivals`, a corner with two main directions has a histogram for each."""
    margin = reach + 3
    radii = np.arange(reach * _STRAIGHT + 1) / (reach * _STRAIGHT)
    rings = (RINGS - 1) * (1 - np.log(radii.clip(_FIRST_RING)) / math.log(_FIRST_RING))
    owners, out = np.empty(2 * len(points), np.int64), np.empty((2 * len(points), RINGS * SECTORS), np.uint8)
    made = _contexts(np.pad(lines, margin), points + np.float32(margin), rings, rivals, owners, out)
    return points[owners[:made]], out[:made]


@kernel
def _contexts(
    lines: Gray, points: Points, rings: Doubles, rivals: bool, owners: Integers, out: Gray,
) -> int:  # fmt: skip
    """`rings` gives the ring of each inner distance. Dijkstra's search, with a bucket for each distance."""
    half = len(rings) // _STRAIGHT + 2
    side = 2 * half + 1
    distances = np.full(side * side, len(rings), np.int32)
    buckets, sizes = np.empty((_SLANTED + 1, side * side), np.int32), np.zeros(_SLANTED + 1, np.int64)
    reached, angles = np.empty(side * side, np.int32), np.empty(side * side, np.float32)
    votes, bins = np.empty(_DIRECTIONS, np.float32), np.empty((RINGS + 1) * SECTORS, np.float32)
    n = 0
    for p in range(len(points)):
        left, top, found = int(points[p, 0] + 0.5) - half, int(points[p, 1] + 0.5) - half, 0
        # Smoothing moves a corner in a notch off the line, so the search starts from all round it.
        for at in range(9):
            y, x = half + at // 3 - 1, half + at % 3 - 1
            if lines[top + y, left + x]:
                distances[y * side + x], buckets[0, sizes[0]] = 0, y << 16 | x
                sizes[0] += 1
        for i in range(_DIRECTIONS):
            votes[i] = 0
        for distance in range(len(rings)):
            now = distance % (_SLANTED + 1)
            for i in range(sizes[now]):
                y, x = buckets[now, i] >> 16, buckets[now, i] & 0xFFFF
                if distances[y * side + x] < distance:
                    continue
                reached[found] = y * side + x
                angles[found] = turns(left + x - points[p, 0], top + y - points[p, 1])
                votes[int(angles[found] * _DIRECTIONS + 0.5) % _DIRECTIONS] += 1
                found += 1
                for v in range(y - 1, y + 2):
                    for u in range(x - 1, x + 2):
                        far = distance + (_STRAIGHT if u == x or v == y else _SLANTED)
                        if far < distances[v * side + u] and lines[top + v, left + u]:
                            later = far % (_SLANTED + 1)
                            distances[v * side + u], buckets[later, sizes[later]] = far, v << 16 | u
                            sizes[later] += 1
            sizes[now] = 0
        best, rival = two_peaks(votes)
        for k in range(0 if found < _FEWEST else 2 if rivals and rival >= 0 else 1):
            main = peak_angle(votes, rival if k else best) / (2 * math.pi)
            for i in range(len(bins)):
                bins[i] = 0
            for i in range(found):
                ring, sector = rings[distances[reached[i]]], (angles[i] - main + 2) * SECTORS
                a, b = ring - int(ring), sector - int(sector)
                row, this, following = int(ring) * SECTORS, int(sector) % SECTORS, (int(sector) + 1) % SECTORS
                bins[row + this] += (1 - a) * (1 - b)
                bins[row + following] += (1 - a) * b
                bins[row + SECTORS + this] += a * (1 - b)
                bins[row + SECTORS + following] += a * b
            for i in range(RINGS * SECTORS):
                out[n, i] = int(255 * math.sqrt(bins[i] / found))
            owners[n] = p
            n += 1
        for i in range(found):
            distances[reached[i]] = len(rings)
    return n
