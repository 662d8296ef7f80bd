"""Refines a pose from points of the page and where they were seen, some of them wrongly.

Everything is measured on the page, in pixels of its ink. There the change to a pose that is nearly right
is close to the identity, which makes it a small linear problem with a natural prior.
"""

import numpy as np

from spotter.features.kernel import helper, kernel
from spotter.recognition.pose import Floats, Pose, invert, project, shift_at

_SPAN = 500.0  # Ink pixels to one unit of the equations, which keeps them well conditioned.
_AFFINE_DOUBT, _PERSPECTIVE_DOUBT = 0.15, 0.3  # How far a pose is expected to be off, over one span.
_NODES = 17  # Of the bend's grid along the page: one to about five lines of text.
_STIFFNESS = 0.03  # The cost of curving the bend against that of missing a point.
_MEMORY = 2e-4  # Holds the bend where no point is seen.
_BENT_SHARE = 0.12  # Paper is bent when more than this share of the points are off its homography.
_MOST_BEND = 0.2


def refit(pose: Pose, points: Floats, size: Floats, noise: float, *, bend: bool = True) -> Pose:
    """`points` has rows of page fractions (2), frame pixels (2) and certainty (xx, xy, yy), and maybe more.
    `size` is the ink's, and `noise` how many of its pixels a good point may be off."""
    if not len(points):
        return pose
    points, h, misses = np.ascontiguousarray(points), pose.homography.copy(), np.empty((len(points), 2))
    off = _fit_homography(h, pose.shifts, points, size, noise, 5, misses)
    if not np.isfinite(h).all():
        return pose
    enough = max(_BENT_SHARE * len(points), 2.5)
    if not bend or len(points) < 8 or (pose.bend is None and off < enough):
        return Pose(h, pose.bend)
    grid = np.maximum(np.rint(_NODES * size[::-1] / size.max()), 3).astype(int)
    shifts = np.zeros((*grid, 2)) if pose.bend is None else pose.bend.copy()
    _fit_bend(shifts, points, misses, size, noise)
    # Give the homography all that it can express, since many users draw with it alone.
    smooth, whole = points[:, :7].copy(), h.copy()
    smooth[:, 2:4] = Pose(h, shifts).to_frame(points[:, :2])
    _fit_homography(whole, Pose(h).shifts, smooth, size, noise, 1, misses)
    if np.count_nonzero(np.hypot(misses[:, 0], misses[:, 1]) > noise) < enough:
        _fit_homography(whole, Pose(h).shifts, points, size, noise, 5, misses)
        return Pose(whole)
    _rebase(shifts, invert(whole) @ h)
    return Pose(whole, shifts) if np.isfinite(whole).all() and np.isfinite(shifts).all() else pose


@kernel
def _solve(band: Floats, sides: Floats) -> None:
    """Cholesky, in place, for the symmetric matrix with A[i, i + k] = band[i, k]. Each row of `sides` is a
    right-hand side, and becomes a solution."""
    n, width = band.shape
    for i in range(n):
        pivot, reach = band[i], min(width, n - i)
        pivot[0] = 1 / max(pivot[0], 1e-12)
        for k in range(1, reach):
            factor, below, rest = pivot[k] * pivot[0], band[i + k], pivot[k:]
            for j in range(reach - k):
                below[j] -= factor * rest[j]
            for side in range(len(sides)):
                sides[side, i + k] -= factor * sides[side, i]
    for side in range(len(sides)):
        for i in range(n - 1, -1, -1):
            total = sides[side, i]
            for k in range(1, min(width, n - i)):
                total -= band[i, k] * sides[side, i + k]
            sides[side, i] = total * band[i, 0]


@helper
def _trust(miss: float, scale: float) -> float:
    """The Geman-McClure weight of a squared miss."""
    return (scale / (scale + miss)) ** 2


@kernel
def _fit_homography(
    h: Floats, bend: Floats, points: Floats, size: Floats, noise: float, rounds: int, misses: Floats
) -> int:
    """Update `h`, fill `misses` in ink pixels, and count those beyond the noise. One round is not robust."""
    n, across, down = len(points), size[0] / _SPAN, size[1] / _SPAN
    back, pairs = (
        invert(h),
        np.empty((n, 5)),
    )  # Where each point is, where it should be, and its squared miss.
    centre_u = centre_v = 0.0
    for i in range(n):
        centre_u, centre_v = centre_u + points[i, 0] / n, centre_v + points[i, 1] / n
    for i in range(n):
        du, dv = shift_at(bend, points[i, 0], points[i, 1])
        u, v = project(back, points[i, 2], points[i, 3])
        pairs[i, 0], pairs[i, 1] = (
            (points[i, 0] + du - centre_u) * across,
            (points[i, 1] + dv - centre_v) * down,
        )
        pairs[i, 2], pairs[i, 3] = (
            min(max(u - centre_u, -2), 2) * across,
            min(max(v - centre_v, -2), 2) * down,
        )
        pairs[i, 4] = 0
    band, g, slopes = np.empty((8, 8)), np.zeros((1, 8)), np.zeros((2, 8))
    floor, scale, off = (noise / _SPAN) ** 2, 1.0, 0
    for _ in range(rounds):
        for j in range(8):
            g[0, j] = 0
            for k in range(8):
                band[j, k] = 0
            band[j, 0] = floor / (1.0 if j in (2, 5) else _AFFINE_DOUBT if j < 6 else _PERSPECTIVE_DOUBT) ** 2
        for i in range(n):
            x, y, to_x, to_y, trust = (
                pairs[i, 0],
                pairs[i, 1],
                pairs[i, 2],
                pairs[i, 3],
                _trust(pairs[i, 4], scale),
            )
            slopes[0, 0], slopes[0, 1], slopes[0, 2], slopes[0, 6], slopes[0, 7] = (
                x,
                y,
                1,
                -x * to_x,
                -y * to_x,
            )
            slopes[1, 3], slopes[1, 4], slopes[1, 5], slopes[1, 6], slopes[1, 7] = (
                x,
                y,
                1,
                -x * to_y,
                -y * to_y,
            )
            for j in range(8):
                a = trust * (points[i, 4] * slopes[0, j] + points[i, 5] * slopes[1, j])
                b = trust * (points[i, 5] * slopes[0, j] + points[i, 6] * slopes[1, j])
                g[0, j] += a * (to_x - x) + b * (to_y - y)
                for k in range(j, 8):
                    band[j, k - j] += a * slopes[0, k] + b * slopes[1, k]
        _solve(band, g)
        a, b, c, d, e, f, p, q = (
            g[0, 0] + 1,
            g[0, 1],
            g[0, 2],
            g[0, 3],
            g[0, 4] + 1,
            g[0, 5],
            g[0, 6],
            g[0, 7],
        )
        logs, off = 0.0, 0
        for i in range(n):
            x, y = pairs[i, 0], pairs[i, 1]
            w = p * x + q * y + 1
            x, y = pairs[i, 2] - (a * x + b * y + c) / w, pairs[i, 3] - (d * x + e * y + f) / w
            misses[i, 0], misses[i, 1] = x * _SPAN, y * _SPAN
            pairs[i, 4] = (
                2
                * (points[i, 4] * x * x + 2 * points[i, 5] * x * y + points[i, 6] * y * y)
                / (points[i, 4] + points[i, 6] + 1e-9)
            )
            logs, off = logs + np.log(pairs[i, 4] + 0.1 * floor), off + (pairs[i, 4] > floor)
        scale = 8 * np.exp(logs / n) + floor  # The geometric mean stands in for the median.
    for row in range(3):
        # h becomes h . units^-1 . change . units, for the units in which the change was fitted.
        x, y = h[row, 0] / across, h[row, 1] / down
        w = h[row, 0] * centre_u + h[row, 1] * centre_v + h[row, 2]
        x, y, w = x * a + y * d + w * p, x * b + y * e + w * q, x * c + y * f + w
        h[row, 0], h[row, 1], h[row, 2] = (
            x * across,
            y * down,
            w - x * across * centre_u - y * down * centre_v,
        )
    depth = abs(h[2, 0] * centre_u + h[2, 1] * centre_v + h[2, 2])
    for row in range(3):
        for column in range(3):
            h[row, column] /= depth
    return off


@helper
def _penalise(
    band: Floats,
    sides: Floats,
    weight: float,
    nodes: tuple[int, int, int, int],
    shares: tuple[float, float, float, float],
    x: float,
    y: float,
) -> None:
    """Add weight * (shares . nodes - target)**2 to the equations. `nodes` ascend."""
    for j in range(4):
        sides[0, nodes[j]] += weight * shares[j] * x
        sides[1, nodes[j]] += weight * shares[j] * y
        for k in range(j, 4):
            band[nodes[j], nodes[k] - nodes[j]] += weight * shares[j] * shares[k]


@kernel
def _fit_bend(bend: Floats, points: Floats, misses: Floats, size: Floats, noise: float) -> None:
    """A thin plate through the points, fitted twice: the second time without those it could not follow."""
    rows, columns = bend.shape[:2]
    targets = np.empty((len(points), 2))
    for i in range(len(points)):
        du, dv = shift_at(bend, points[i, 0], points[i, 1])
        targets[i, 0], targets[i, 1] = du + misses[i, 0] / size[0], dv + misses[i, 1] / size[1]
    for again in range(2):
        band, sides = np.zeros((rows * columns, 2 * columns + 1)), np.empty((2, rows * columns))
        for n in range(rows * columns):
            band[n, 0], sides[0, n], sides[1, n] = (
                _MEMORY,
                _MEMORY * bend[n // columns, n % columns, 0],
                _MEMORY * bend[n // columns, n % columns, 1],
            )
        for n in range(rows * columns):
            if n % columns < columns - 2:
                _penalise(band, sides, _STIFFNESS, (n, n + 1, n + 2, n + 2), (1.0, -2.0, 1.0, 0.0), 0.0, 0.0)
            if n // columns < rows - 2:
                _penalise(
                    band,
                    sides,
                    _STIFFNESS,
                    (n, n + columns, n + 2 * columns, n + 2 * columns),
                    (1.0, -2.0, 1.0, 0.0),
                    0.0,
                    0.0,
                )
            if n % columns < columns - 1 and n // columns < rows - 1:
                _penalise(
                    band,
                    sides,
                    2 * _STIFFNESS,
                    (n, n + 1, n + columns, n + columns + 1),
                    (1.0, -1.0, -1.0, 1.0),
                    0.0,
                    0.0,
                )
        for i in range(len(points)):
            du, dv = shift_at(bend, points[i, 0], points[i, 1])
            miss = ((targets[i, 0] - du) * size[0]) ** 2 + ((targets[i, 1] - dv) * size[1]) ** 2
            weight = _trust(miss, (3 * noise) ** 2) if again else 1 / np.sqrt(1 + miss / noise**2)
            weight *= 0.05 + np.sqrt(max(points[i, 4] * points[i, 6] - points[i, 5] ** 2, 0))
            x, y = (
                min(max(points[i, 0], 0), 0.9999) * (columns - 1),
                min(max(points[i, 1], 0), 0.9999) * (rows - 1),
            )
            n, x, y = int(y) * columns + int(x), x - int(x), y - int(y)
            shares = (1 - x) * (1 - y), x * (1 - y), (1 - x) * y, x * y
            _penalise(
                band,
                sides,
                weight,
                (n, n + 1, n + columns, n + columns + 1),
                shares,
                targets[i, 0],
                targets[i, 1],
            )
        _solve(band, sides)
        for n in range(rows * columns):
            bend[n // columns, n % columns, 0], bend[n // columns, n % columns, 1] = sides[0, n], sides[1, n]


@kernel
def _rebase(bend: Floats, change: Floats) -> None:
    """Fold into the bend the `change` of page fractions that the homography no longer makes."""
    rows, columns = bend.shape[:2]
    for i in range(rows):
        for j in range(columns):
            u, v = j / (columns - 1), i / (rows - 1)
            to_u, to_v = project(change, u + bend[i, j, 0], v + bend[i, j, 1])
            bend[i, j, 0], bend[i, j, 1] = (
                min(max(to_u - u, -_MOST_BEND), _MOST_BEND),
                min(max(to_v - v, -_MOST_BEND), _MOST_BEND),
            )
