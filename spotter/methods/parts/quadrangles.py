"""DETRIF and SSKSRIF: two adjacent Delaunay triangles, and one more neighbour X of their corner A.

Sections 3.2.3 and 3.2.4 of the thesis. Angles are in radians.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from spotter.core.arrays import Doubles, Flags, Integers, Points, Singles
from spotter.core.jit import helper, kernel
from spotter.geometry.delaunay import triangulate
from spotter.methods.composed import Features
from spotter.methods.parts.geometry import corner, cross, ratio, triangle, turn
from spotter.methods.parts.keypoints import Keypoints

_MOST_NEIGHBOURS = 16  # A lone point beside a block of text has dozens, and descriptors go by their square.


def detrif(keypoints: Keypoints) -> Features:
    """11 values: X in the projective frame of the quadrangle, its triangles' ratio, and 8 angles."""
    fives = quadrangles(keypoints.points)
    vectors, convex = np.empty((len(fives), 11), np.float32), np.empty(len(fives), np.bool_)
    _detrif(keypoints.points.astype(np.float64), fives, vectors, convex)
    return Features(keypoints.points[fives[convex, 4]], vectors[convex])


def ssksrif(keypoints: Keypoints, beta: float) -> Features:
    """11 values: three points in the frame of the diagonal from A, the triangles' ratio, and 4 corners."""
    fives = quadrangles(keypoints.points)
    vectors = np.empty((len(fives), 11), np.float32)
    _ssksrif(keypoints.points.astype(np.float64), fives, float(beta), vectors)
    return Features(keypoints.points[fives[:, 4]], vectors)


def quadrangles(points: Points) -> Integers:
    """Rows of five points: the corners in order from A, whose triangles share the other diagonal, then X."""
    if len(points) < 5:
        return np.zeros((0, 5), np.int64)
    corners, twins = triangulate(points)
    degrees = np.bincount(corners, minlength=len(points)) + 1
    out = np.empty((int((degrees * np.minimum(degrees, _MOST_NEIGHBOURS)).sum()), 5), np.int64)
    return out[: _enumerate(corners, twins, len(points), out)]


@kernel
def _enumerate(corners: NDArray[Any], twins: NDArray[Any], points: int, out: Integers) -> int:
    neighbours, counts = np.empty((points, _MOST_NEIGHBOURS), np.int64), np.zeros(points, np.int64)
    for edge in range(len(corners)):
        a, b = corners[edge], corners[edge - 2 if edge % 3 == 2 else edge + 1]
        for _ in range(1 if twins[edge] >= 0 else 2):  # An edge of the hull has no twin to go back by.
            neighbours[a, min(counts[a], _MOST_NEIGHBOURS - 1)] = b
            counts[a] += 1
            a, b = b, a
    size = 0
    for edge in range(len(corners)):
        twin = twins[edge]
        a = corners[edge + 2 if edge % 3 == 0 else edge - 1]
        if twin < 0 or counts[a] > _MOST_NEIGHBOURS:
            continue
        left, right, opposite = corners[edge], corners[twin], corners[twin + 2 if twin % 3 == 0 else twin - 1]
        for i in range(counts[a]):
            x = neighbours[a, i]
            if x != left and x != right and x != opposite:
                out[size, 0], out[size, 1], out[size, 2] = a, left, opposite
                out[size, 3], out[size, 4] = right, x
                size += 1
    return size


@helper
def _same_quadrangle(fives: Integers, row: int) -> bool:
    return row > 0 and fives[row, 0] == fives[row - 1, 0] and fives[row, 1] == fives[row - 1, 1]


@helper
def _bearing(x: float, y: float) -> float:
    angle = math.atan2(y, x)
    return angle + 2 * math.pi if angle < 0 else angle


@kernel
def _detrif(p: Doubles, fives: Integers, out: Singles, convex: Flags) -> None:
    for row in range(len(fives)):
        a, b, c, d, x = fives[row, 0], fives[row, 1], fives[row, 2], fives[row, 3], fives[row, 4]
        convex[row] = cross(p, a, b, c) * cross(p, a, c, d) > 0
        if not convex[row]:
            continue
        # X's barycentric coordinates in ABD over C's: the map that takes ABCD to the unit square.
        u = cross(p, a, x, d) / cross(p, a, c, d)
        v = cross(p, a, b, x) / cross(p, a, b, c)
        w = u + v - cross(p, x, b, d) / cross(p, c, b, d)
        out[row, 0] = ratio(math.sqrt(u * u + v * v), abs(w))
        out[row, 1] = _bearing(u * w, v * w)
        out[row, 2] = ratio(triangle(p, b, c, d), triangle(p, a, b, d))
        shared = _same_quadrangle(fives, row)
        for i in range(4):
            first, second = fives[row, i], fives[row, (i + 1) % 4]
            out[row, 3 + i] = (
                out[row - 1, 3 + i] if shared else turn(p, first, second, fives[row, (i + 2) % 4])
            )
            out[row, 7 + i] = turn(p, x, first if i < 3 else a, second if i < 3 else d)


@kernel
def _ssksrif(p: Doubles, fives: Integers, beta: float, out: Singles) -> None:
    for row in range(len(fives)):
        a, d, b, c = fives[row, 0], fives[row, 1], fives[row, 2], fives[row, 3]
        along_x, along_y = p[b, 0] - p[a, 0], p[b, 1] - p[a, 1]
        shared = _same_quadrangle(fives, row)
        for i in range(1 if shared else 3):
            point = fives[row, 4] if i == 0 else c if i == 1 else d
            x, y = p[point, 0] - p[a, 0], p[point, 1] - p[a, 1]
            out[row, 2 * i] = beta * math.sqrt(ratio(x * x + y * y, along_x * along_x + along_y * along_y))
            out[row, 2 * i + 1] = _bearing(x * along_x + y * along_y, y * along_x - x * along_y)
        if shared:
            for i in range(2, 11):
                out[row, i] = out[row - 1, i]
            continue
        out[row, 6] = ratio(triangle(p, d, b, c), triangle(p, a, d, c))
        for i in range(4):
            out[row, 7 + i] = corner(p, fives[row, i], fives[row, (i + 1) % 4], fives[row, (i + 2) % 4])
