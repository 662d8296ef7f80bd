"""Zero-mean normalised cross-correlation (ZNCC) of tiles, flattened by rows so that loops run on vectors."""

import numpy as np

from spotter.core.arrays import Gray, Singles
from spotter.core.jit import helper
from spotter.core.linalg import centre, dot
from spotter.verification.reference import TILE


@helper
def cut(
    ink: Gray, left: int, top: int, padded: Singles, grey: Singles, rightward: Singles, downward: Singles
) -> float:
    """Fill in the ink and its two gradients, each less its mean. Returns the ink's mean."""
    side = TILE + 2
    for y in range(side):
        line = ink[min(max(top + y - 1, 0), ink.shape[0] - 1)]
        inner, row = line[left:], padded[y * side :]
        for x in range(TILE):
            row[x + 1] = inner[x]
        row[0], row[side - 1] = line[max(left - 1, 0)], line[min(left + TILE, ink.shape[1] - 1)]
    half = np.float32(0.5)
    for y in range(TILE):
        for x in range(TILE):
            at = (y + 1) * side + x + 1
            grey[y * TILE + x] = padded[at]
            rightward[y * TILE + x] = half * (padded[at + 1] - padded[at - 1])
            downward[y * TILE + x] = half * (padded[at + side] - padded[at - side])
    centre(rightward)
    centre(downward)
    return centre(grey)


@helper
def margins(values: Singles, sums: Singles) -> None:
    """The sums of a tile's rows, then of its columns."""
    for x in range(TILE):
        sums[TILE + x] = 0
    for y in range(TILE):
        total = np.float32(0)
        for x in range(TILE):
            total += values[y * TILE + x]
            sums[TILE + x] += values[y * TILE + x]
        sums[y] = total


@helper
def best_shift(grey: Singles, window: Singles, spaced: Singles, reach: int) -> tuple[int, int]:
    """`spaced` gets the tile at the window's stride, which makes each correlation one long product."""
    side = TILE + 2 * reach
    for y in range(TILE):
        row = spaced[y * side :]
        for x in range(TILE):
            row[x] = grey[y * TILE + x]
    best, best_x, best_y = 0.0, 0, 0
    for dy in range(-reach, reach + 1):
        for dx in range(-reach, reach + 1):
            # Slightly favour staying put, or a rule would slide along itself.
            score = dot(spaced, window[(dy + reach) * side + dx + reach :]) * (
                1 - 0.06 * (dx * dx + dy * dy) / reach**2
            )
            if score > best:
                best, best_x, best_y = score, dx, dy
    return best_x, best_y
