"""Arithmetic on patches of the size of a tile, flattened by rows so that every loop runs on vectors."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from spotter.features.kernel import helper, lean, load_pair
from spotter.features.keypoints import Singles, last_place
from spotter.features.pyramid import Gray
from spotter.recognition.reference import TILE


@cache
def grid_of(side: int) -> Singles:
    """The (2, n) offsets of a patch's pixels from its centre."""
    steps = np.arange(side, dtype=np.float32) - np.float32((side - 1) / 2)
    return np.stack([np.tile(steps, side), np.repeat(steps, side)])


@lean
def sample(
    image: Gray,
    at: Singles,
    grid: Singles,
    places: NDArray[np.int32],
    pairs: NDArray[np.uint16],
    out: Singles,
) -> None:
    """Bilinear samples on a grid under the affine map `at`. Only the loop of loads is not on vectors."""
    height, width = image.shape
    xs, ys, upper, lower = grid[0], grid[1], pairs[0], pairs[1]
    x, y, ux, uy, vx, vy = at[0], at[1], at[2], at[3], at[4], at[5]
    zero, right, bottom = np.float32(0), last_place(width), last_place(height)
    whole, parts, steps = places[0], places[1], np.float32(256)
    for k in range(len(xs)):
        column = np.int32(steps * min(max(x + xs[k] * ux + ys[k] * vx, zero), right))
        row = np.int32(steps * min(max(y + xs[k] * uy + ys[k] * vy, zero), bottom))
        whole[k], parts[k] = (row >> 8) * width + (column >> 8), (row & 255) << 8 | column & 255
    for k in range(len(xs)):
        upper[k], lower[k] = load_pair(image, whole[k]), load_pair(image, whole[k] + width)
    for k in range(len(xs)):
        across, down = np.float32(np.uint8(parts[k])) / steps, np.float32(np.uint8(parts[k] >> 8)) / steps
        a, b = np.float32(np.uint8(upper[k])), np.float32(np.uint8(upper[k] >> 8))
        c, d = np.float32(np.uint8(lower[k])), np.float32(np.uint8(lower[k] >> 8))
        above, below = a + across * (b - a), c + across * (d - c)
        out[k] = above + down * (below - above)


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
def centre(values: Singles) -> float:
    total = np.float32(0)
    for k in range(len(values)):
        total += values[k]
    mean = total / np.float32(len(values))
    for k in range(len(values)):
        values[k] -= mean
    return float(mean)


@helper
def dot(a: Singles, b: Singles) -> float:
    total = np.float32(0)
    for k in range(len(a)):
        total += a[k] * b[k]
    return float(total)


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
def grain(values: Singles) -> float:
    """The root of the smaller eigenvalue of the structure tensor, on a slight blur that quiets the noise."""
    xx = xy = yy = np.float32(0)
    for k in range(len(values) - 2 * TILE - 2):
        diagonal, other = values[k + 2 * TILE + 2] - values[k], values[k + 2] - values[k + 2 * TILE]
        inside = np.float32(k % TILE < TILE - 2)
        across = inside * (diagonal + other + values[k + TILE + 2] - values[k + TILE])
        down = inside * (diagonal - other + values[k + 2 * TILE + 1] - values[k + 1])
        xx, xy, yy = xx + across * across, xy + across * down, yy + down * down
    return np.sqrt(max(0.5 * (xx + yy) - np.sqrt(0.25 * (xx - yy) ** 2 + xy * xy), 0)) / (6 * (TILE - 2))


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
