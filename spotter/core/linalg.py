"""Small linear algebra, for kernels."""

import numpy as np

from spotter.core.arrays import Doubles, Singles
from spotter.core.jit import helper, kernel


@kernel
def determinant(h: Doubles) -> float:
    return (
        h[0, 0] * (h[1, 1] * h[2, 2] - h[1, 2] * h[2, 1])
        - h[0, 1] * (h[1, 0] * h[2, 2] - h[1, 2] * h[2, 0])
        + h[0, 2] * (h[1, 0] * h[2, 1] - h[1, 1] * h[2, 0])
    )


@kernel
def invert(h: Doubles) -> Doubles:
    inverse, scale = np.empty((3, 3)), determinant(h)
    for i in range(3):
        for j in range(3):
            a, b, c, d = (j + 1) % 3, (j + 2) % 3, (i + 1) % 3, (i + 2) % 3
            inverse[i, j] = (h[a, c] * h[b, d] - h[a, d] * h[b, c]) / scale
    return inverse


@helper
def dot(a: Singles, b: Singles) -> float:
    total = np.float32(0)
    for k in range(len(a)):
        total += a[k] * b[k]
    return float(total)


@kernel
def solve_banded(band: Doubles, sides: Doubles) -> None:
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
def centre(values: Singles) -> float:
    total = np.float32(0)
    for k in range(len(values)):
        total += values[k]
    mean = total / np.float32(len(values))
    for k in range(len(values)):
        values[k] -= mean
    return float(mean)
