"""Fits a homography by iteratively reweighted least squares, with Geman-McClure weights and a prior."""

import numpy as np

from spotter.core.arrays import Doubles, Records
from spotter.core.jit import helper, kernel
from spotter.core.linalg import invert, solve_banded
from spotter.geometry.thresholds import FIT
from spotter.geometry.warp import displacement_at, project

_SPAN = 500.0  # Ink pixels to one unit of the equations, which keeps them well conditioned.


@helper
def robust_weight(miss: float, scale: float) -> float:
    """The Geman-McClure weight of a squared miss."""
    return (scale / (scale + miss)) ** 2


@kernel
def fit_homography(
    h: Doubles, grid: Doubles, points: Records, size: Doubles, noise: float, rounds: int, misses: Doubles
) -> int:
    """Update `h`, fill `misses` in ink pixels, and count those beyond the noise. One round is not robust."""
    n, across, down = len(points), size[0] / _SPAN, size[1] / _SPAN
    back, pairs = (
        invert(h),
        np.empty((n, 5)),
    )  # Where each point is, where it should be, and its squared miss.
    centre_u = centre_v = 0.0
    for i in range(n):
        centre_u, centre_v = centre_u + points[i].on_page[0] / n, centre_v + points[i].on_page[1] / n
    for i in range(n):
        du, dv = displacement_at(grid, points[i].on_page[0], points[i].on_page[1])
        u, v = project(back, points[i].in_frame[0], points[i].in_frame[1])
        pairs[i, 0] = (points[i].on_page[0] + du - centre_u) * across
        pairs[i, 1] = (points[i].on_page[1] + dv - centre_v) * down
        pairs[i, 2] = min(max(u - centre_u, -2), 2) * across
        pairs[i, 3] = min(max(v - centre_v, -2), 2) * down
        pairs[i, 4] = 0
    band, g, slopes = np.empty((8, 8)), np.zeros((1, 8)), np.zeros((2, 8))
    floor, scale, off = (noise / _SPAN) ** 2, 1.0, 0
    for _ in range(rounds):
        for j in range(8):
            g[0, j] = 0
            for k in range(8):
                band[j, k] = 0
            band[j, 0] = (
                floor / (1.0 if j in (2, 5) else FIT.affine_doubt if j < 6 else FIT.perspective_doubt) ** 2
            )
        for i in range(n):
            x, y, to_x, to_y = pairs[i, 0], pairs[i, 1], pairs[i, 2], pairs[i, 3]
            trust = robust_weight(pairs[i, 4], scale)
            slopes[0, 0], slopes[0, 1], slopes[0, 2], slopes[0, 6] = x, y, 1, -x * to_x
            slopes[0, 7] = -y * to_x
            slopes[1, 3], slopes[1, 4], slopes[1, 5], slopes[1, 6] = x, y, 1, -x * to_y
            slopes[1, 7] = -y * to_y
            for j in range(8):
                a = trust * (points[i].xx * slopes[0, j] + points[i].xy * slopes[1, j])
                b = trust * (points[i].xy * slopes[0, j] + points[i].yy * slopes[1, j])
                g[0, j] += a * (to_x - x) + b * (to_y - y)
                for k in range(j, 8):
                    band[j, k - j] += a * slopes[0, k] + b * slopes[1, k]
        solve_banded(band, g)
        a, b, c, d, e, f, p = g[0, 0] + 1, g[0, 1], g[0, 2], g[0, 3], g[0, 4] + 1, g[0, 5], g[0, 6]
        q = g[0, 7]
        logs, off = 0.0, 0
        for i in range(n):
            x, y = pairs[i, 0], pairs[i, 1]
            w = p * x + q * y + 1
            x, y = pairs[i, 2] - (a * x + b * y + c) / w, pairs[i, 3] - (d * x + e * y + f) / w
            misses[i, 0], misses[i, 1] = x * _SPAN, y * _SPAN
            pairs[i, 4] = (
                2
                * (points[i].xx * x * x + 2 * points[i].xy * x * y + points[i].yy * y * y)
                / (points[i].xx + points[i].yy + 1e-9)
            )
            logs, off = logs + np.log(pairs[i, 4] + 0.1 * floor), off + (pairs[i, 4] > floor)
        scale = 8 * np.exp(logs / n) + floor  # The geometric mean stands in for the median.
    for row in range(3):
        # h becomes h . units^-1 . change . units, for the units in which the change was fitted.
        x, y = h[row, 0] / across, h[row, 1] / down
        w = h[row, 0] * centre_u + h[row, 1] * centre_v + h[row, 2]
        x, y, w = x * a + y * d + w * p, x * b + y * e + w * q, x * c + y * f + w
        h[row, 0], h[row, 1] = x * across, y * down
        h[row, 2] = w - x * across * centre_u - y * down * centre_v
    depth = abs(h[2, 0] * centre_u + h[2, 1] * centre_v + h[2, 2])
    for row in range(3):
        for column in range(3):
            h[row, column] /= depth
    return off
