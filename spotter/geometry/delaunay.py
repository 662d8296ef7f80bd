"""Delaunay triangulation by insertion, on flat arrays."""

import numpy as np

from spotter.core.arrays import Doubles, Int32s, Integers, Singles
from spotter.core.jit import helper, int64, kernel

_GRID = 1 << 16  # Points snap to this many steps across, which makes the orientation test exact.
_FAR = 1 << 24  # The corners of the enclosing triangle; still exact in a double.


def triangulate(points: Singles) -> tuple[Int32s, Int32s]:
    """Return `corners` and `twins`, three entries a triangle.

    Edge e runs from point corners[e] to the next corner of triangle e // 3, and twins[e] is the same edge
    in the neighbouring triangle, or -1. Repeated points are left out, as are extreme slivers on the hull.
    """
    if len(points) < 3:
        return np.empty(0, np.int32), np.empty(0, np.int32)
    snapped, keys = np.empty((len(points) + 3, 2)), np.empty(len(points), np.int64)
    _prepare(np.ascontiguousarray(points, np.float32), snapped, keys)
    keys.sort()
    corners, twins, stack = np.empty((3, 6 * len(points) + 3), np.int32)
    _insert(snapped, keys, corners, twins, stack)
    edges = _drop_enclosure(len(points), corners, twins, stack)
    return corners[:edges], twins[:edges]


@helper
def following(edge: int) -> int:
    """The next edge of the same triangle."""
    return edge - 2 if np.uint32(edge) % np.uint32(3) == 2 else edge + 1


@kernel
def _prepare(points: Singles, snapped: Doubles, keys: Integers) -> None:
    """Order the points in rounds of growing density, each a snake, to keep walks and flips few."""
    n = len(points)
    left, top, right, bottom = np.inf, np.inf, -np.inf, -np.inf
    for i in range(n):
        left, right = min(left, points[i, 0]), max(right, points[i, 0])
        top, bottom = min(top, points[i, 1]), max(bottom, points[i, 1])
    scale = (_GRID - 1) / max(max(right - left, bottom - top), 1e-9)
    strips = 0.7 * np.sqrt(n) / _GRID
    for i in range(n):
        x, y = int((points[i, 0] - left) * scale + 0.5), int((points[i, 1] - top) * scale + 0.5)
        snapped[i, 0], snapped[i, 1] = x, y
        stage = 0 if i % 25 == 0 else 1 if i % 5 == 0 else 2
        strip = int(y * strips * (0.2 if stage == 0 else 0.45 if stage == 1 else 1.0))
        keys[i] = stage << 60 | strip << 44 | (_GRID - 1 - x if strip & 1 else x) << 28 | i
    snapped[n, 0], snapped[n, 1] = -_FAR, -_FAR
    snapped[n + 1, 0], snapped[n + 1, 1] = _FAR, -_FAR
    snapped[n + 2, 0], snapped[n + 2, 1] = 0, _FAR


@helper
def _link(twins: Int32s, a: int, b: int) -> None:
    twins[a] = b
    if b >= 0:
        twins[b] = a


@helper
def _relative(xy: Doubles, a: int, b: int, c: int, x: float, y: float) -> tuple[float, ...]:
    """Three points as seen from (x, y)."""
    return xy[a, 0] - x, xy[a, 1] - y, xy[b, 0] - x, xy[b, 1] - y, xy[c, 0] - x, xy[c, 1] - y


@kernel
def _insert(xy: Doubles, keys: Integers, corners: Int32s, twins: Int32s, stack: Int32s) -> None:
    n = len(keys)
    for k in range(3):
        corners[k], twins[k] = n + k, -1
    used, t = 3, 0
    for key in keys:
        p = key & (1 << 28) - 1
        x, y = xy[p, 0], xy[p, 1]
        a = b = c = 0
        touching = 3
        for _ in range(used):  # Walk towards the point until its triangle is reached.
            a, b, c = corners[t], corners[t + 1], corners[t + 2]
            ax, ay, bx, by, cx, cy = _relative(xy, a, b, c, x, y)
            ab, bc, ca = ax * by - ay * bx, bx * cy - by * cx, cx * ay - cy * ax
            if ab >= 0 and bc >= 0 and ca >= 0:
                touching = int(ab == 0) + int(bc == 0) + int(ca == 0)
                break
            t = twins[t if ab < 0 else t + 1 if bc < 0 else t + 2] // 3 * 3
        if touching > 1:
            continue
        # Split it in three. Around the new point, each triangle's first edge is the one that faces it.
        u, v = used, used + 3
        used += 6
        corners[t + 2] = p
        corners[u], corners[u + 1], corners[u + 2] = b, c, p
        corners[v], corners[v + 1], corners[v + 2] = c, a, p
        _link(twins, u, twins[t + 1])
        _link(twins, v, twins[t + 2])
        _link(twins, t + 1, u + 2)
        _link(twins, u + 1, v + 2)
        _link(twins, v + 1, t + 2)
        stack[0], stack[1], stack[2] = t, u, v
        depth = 3
        while depth:
            depth -= 1
            e = int64(stack[depth])
            f = int64(twins[e])
            if f < 0:
                continue
            f1 = following(f)
            f2 = following(f1)
            a, b, c = corners[e], corners[e + 1], corners[f2]
            ax, ay, bx, by, cx, cy = _relative(xy, a, b, c, x, y)
            inside = (
                (ax * ax + ay * ay) * (cx * by - cy * bx)
                + (cx * cx + cy * cy) * (bx * ay - by * ax)
                + (bx * bx + by * by) * (ax * cy - ay * cx)
            )
            if inside <= 0:
                continue
            g, beyond_a, beyond_b, beside = f // 3 * 3, twins[f1], twins[f2], twins[e + 1]
            corners[e + 1] = c
            corners[g], corners[g + 1], corners[g + 2] = c, b, p
            _link(twins, e, beyond_a)
            _link(twins, g, beyond_b)
            _link(twins, g + 1, beside)
            _link(twins, e + 1, g + 2)
            stack[depth], stack[depth + 1] = e, g
            depth += 2
    for e in range(used, len(corners)):
        corners[e] = n


@kernel
def _drop_enclosure(n: int, corners: Int32s, twins: Int32s, moved: Int32s) -> int:
    edges = 0
    for t in range(0, len(corners), 3):
        inner = corners[t] < n and corners[t + 1] < n and corners[t + 2] < n
        for k in range(3):
            moved[t + k] = edges + k if inner else -1
        edges += 3 * inner
    for e in range(len(corners)):
        if moved[e] >= 0:
            corners[moved[e]], twins[moved[e]] = corners[e], moved[twins[e]]
    return edges
