"""Bilinear sampling of a picture on a grid of points, under an affine map."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from spotter.core.arrays import Gray, Int32s, Singles
from spotter.core.jit import helper, lean, load_pair


@cache
def grid_of(side: int) -> Singles:
    """The (2, n) offsets of a patch's pixels from its centre."""
    steps = np.arange(side, dtype=np.float32) - np.float32((side - 1) / 2)
    return np.stack([np.tile(steps, side), np.repeat(steps, side)])


@lean
def sample(
    image: Gray, at: Singles, grid: Singles, places: Int32s, pairs: NDArray[np.uint16], out: Singles,
) -> None:  # fmt: skip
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
def last_place(pixels: int) -> np.float32:
    """The largest coordinate that has a pixel on both sides, with room for rounding."""
    return np.float32((pixels - 1) * 0.999999 - 0.01)
