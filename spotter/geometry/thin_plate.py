"""Fits a thin-plate spline, on a grid, to what a homography leaves of the points' grid."""

import numpy as np

from spotter.core.arrays import Doubles, Records
from spotter.core.jit import helper, kernel
from spotter.core.linalg import solve_banded
from spotter.geometry.homography import robust_weight
from spotter.geometry.thresholds import FIT
from spotter.geometry.warp import displacement_at, project


@helper
def _penalise(band: Doubles, weight: float, nodes: tuple[int, ...], shares: tuple[float, ...]) -> None:
    """Add weight * (shares . nodes)**2 to the equations. `nodes` ascend."""
    for j in range(len(nodes)):
        for k in range(j, len(nodes)):
            band[nodes[j], nodes[k] - nodes[j]] += weight * shares[j] * shares[k]


@kernel
def fit_thin_plate(grid: Doubles, points: Records, misses: Doubles, size: Doubles, noise: float) -> None:
    """A thin plate through the points, fitted twice: the second time without those it could not follow."""
    rows, columns = grid.shape[:2]
    targets = np.empty((len(points), 2))
    for i in range(len(points)):
        du, dv = displacement_at(grid, points[i].on_page[0], points[i].on_page[1])
        targets[i, 0], targets[i, 1] = du + misses[i, 0] / size[0], dv + misses[i, 1] / size[1]
    for again in range(2):
        band, sides = np.zeros((rows * columns, 2 * columns + 1)), np.empty((2, rows * columns))
        for n in range(rows * columns):
            band[n, 0], sides[0, n] = FIT.memory, FIT.memory * grid[n // columns, n % columns, 0]
            sides[1, n] = FIT.memory * grid[n // columns, n % columns, 1]
        for n in range(rows * columns):
            below = n + columns
            if n % columns < columns - 2:
                _penalise(band, FIT.stiffness, (n, n + 1, n + 2), (1.0, -2.0, 1.0))
            if n // columns < rows - 2:
                _penalise(band, FIT.stiffness, (n, below, below + columns), (1.0, -2.0, 1.0))
            if n % columns < columns - 1 and n // columns < rows - 1:
                _penalise(band, 2 * FIT.stiffness, (n, n + 1, below, below + 1), (1.0, -1.0, -1.0, 1.0))
        for i in range(len(points)):
            du, dv = displacement_at(grid, points[i].on_page[0], points[i].on_page[1])
            miss = ((targets[i, 0] - du) * size[0]) ** 2 + ((targets[i, 1] - dv) * size[1]) ** 2
            weight = robust_weight(miss, (3 * noise) ** 2) if again else 1 / np.sqrt(1 + miss / noise**2)
            weight *= 0.05 + np.sqrt(max(points[i].xx * points[i].yy - points[i].xy ** 2, 0))
            x = min(max(points[i].on_page[0], 0), 0.9999) * (columns - 1)
            y = min(max(points[i].on_page[1], 0), 0.9999) * (rows - 1)
            n, x, y = int(y) * columns + int(x), x - int(x), y - int(y)
            shares = (1 - x) * (1 - y), x * (1 - y), (1 - x) * y, x * y
            nodes = n, n + 1, n + columns, n + columns + 1
            _penalise(band, weight, nodes, shares)
            for j in range(4):
                sides[0, nodes[j]] += weight * shares[j] * targets[i, 0]
                sides[1, nodes[j]] += weight * shares[j] * targets[i, 1]
        solve_banded(band, sides)
        for n in range(rows * columns):
            grid[n // columns, n % columns, 0], grid[n // columns, n % columns, 1] = sides[0, n], sides[1, n]


@kernel
def rebase(grid: Doubles, change: Doubles) -> None:
    """Fold into the grid the `change` of page fractions that the homography no longer makes."""
    rows, columns = grid.shape[:2]
    for i in range(rows):
        for j in range(columns):
            u, v = j / (columns - 1), i / (rows - 1)
            to_u, to_v = project(change, u + grid[i, j, 0], v + grid[i, j, 1])
            grid[i, j, 0] = min(max(to_u - u, -FIT.most_displaced), FIT.most_displaced)
            grid[i, j, 1] = min(max(to_v - v, -FIT.most_displaced), FIT.most_displaced)
