"""Lucas-Kanade alignment of a page's tiles with a frame: the evidence for both verifying and tracking."""

import math

import numpy as np
from numpy.typing import NDArray

from spotter.core.arrays import Doubles, Gray, Int32s, Integers, Records, Singles
from spotter.core.jit import lean
from spotter.core.linalg import centre, dot
from spotter.features.pyramid import Pyramid
from spotter.geometry.fitting import CORRESPONDENCE
from spotter.geometry.warp import Warp, affine_at
from spotter.imaging.sampling import grid_of, sample
from spotter.verification.reference import TILE
from spotter.verification.visibility import Visibility
from spotter.verification.zncc import best_shift, cut, margins

ALIGNMENT = np.dtype(
    [
        *CORRESPONDENCE.descr,  # A rule fixes its place in one direction only.
        ("zncc", "f8"),  # Of tile and frame.
        ("residual_zncc", "f8"),  # With rows and columns levelled: other words on the same lines lack it.
        ("detail", "f8"),  # Deviation of the levelled tile.
        ("seen_detail", "f8"),  # The same of the frame, as if it were as bright as the tile.
        ("gain", "f8"),  # Brightness of the frame over that of the tile.
    ]
)

REACH = 4
"""Pixels of a tile's level that a search covers each way: half the distance between lines of text."""
_BUFFERS = 10
_AREA = TILE * TILE
_GOOD_ENOUGH = 0.85  # A tile this like the frame where the warp puts it needs no search.
_DARK = 24.0  # Stray light, which keeps black paper from looking infinitely dim.


def level_for(zoom: float) -> int:
    """The level of a frame's pyramid to sample, when `zoom` of its pixels make one sample."""
    return max(math.floor(math.log2(max(zoom, 1e-3)) + 0.25), 0)


def align(
    view: Visibility,
    which: Integers,
    warp: Warp,
    frame: Pyramid,
    *,
    reach: int = 0,
    steps: int = 3,
    within: float = 0.15,
) -> Records:
    """Move each tile to where it fits best, in at most `steps` steps, until a step is `within` pixels.

    It first searches `reach` pixels each way. With none it still finds a pixel or two, and with one step
    it is judged where the warp puts it.
    """
    level = level_for(view.zoom)
    found, image = np.zeros(len(which), ALIGNMENT), frame.level(level)
    if min(image.shape) > 1:
        tiles, wide = view.tiles, grid_of(TILE + 2 * reach)
        _align(
            tiles.image, tiles.columns, tiles.unit, np.ascontiguousarray(which), warp.homography, warp.grid,
            image, 2.0**level, reach, steps, within, grid_of(TILE), wide,
            np.zeros((_BUFFERS, (TILE + 2 * reach + 2) ** 2), np.float32),
            np.empty(wide.shape, np.int32), np.empty(wide.shape, np.uint16), found,
        )  # fmt: skip
    return found


@lean
def _align(
    ink: Gray, columns: int, unit: Doubles, which: Integers, h: Doubles, displacement: Doubles, image: Gray,
    shrunk: float, reach: int, steps: int, within: float, tile_grid: Singles, search_grid: Singles,
    buffers: Singles, places: Int32s, pairs: NDArray[np.uint16], found: Records,
) -> None:  # fmt: skip
    side = TILE + 2 * reach
    grey, rightward, downward = buffers[0][:_AREA], buffers[1][:_AREA], buffers[2][:_AREA]
    padded, seen, window, spaced = buffers[3], buffers[4][:_AREA], buffers[5], buffers[6][: TILE * side]
    at, own_sums, seen_sums = buffers[7], buffers[8][: 2 * TILE], buffers[9][: 2 * TILE]
    for i in range(len(which)):
        left, top = which[i] % columns * TILE, which[i] // columns * TILE
        u, v = (left + TILE / 2) * unit[0], (top + TILE / 2) * unit[1]
        x, y = affine_at(h, displacement, u, v, unit, TILE, shrunk, at)
        row = found[i]
        row.on_page[0], row.on_page[1] = u, v
        if not abs(x) + abs(y) + abs(at[2]) + abs(at[3]) + abs(at[4]) + abs(at[5]) < 1e6:
            continue
        paper = cut(ink, left, top, padded, grey, rightward, downward)
        tt, tx, ty = dot(grey, grey) + 1, dot(grey, rightward), dot(grey, downward)
        xx, yy = dot(rightward, rightward) - tx * tx / tt, dot(downward, downward) - ty * ty / tt
        xy, damping = dot(rightward, downward) - tx * ty / tt, 0.02 * (xx + yy) + 1
        dx = dy = light = tf = ff = 0.0
        step, searched = 0, reach == 0
        while step < steps:
            at[0], at[1] = x + dx * at[2] + dy * at[4], y + dx * at[3] + dy * at[5]
            sample(image, at, tile_grid, places, pairs, seen)
            light = centre(seen)
            tf, ff = dot(grey, seen), dot(seen, seen) + 1
            if not searched:
                searched = True
                if tf < _GOOD_ENOUGH * np.sqrt(tt * ff):
                    sample(image, at, search_grid, places, pairs, window)
                    whole_x, whole_y = best_shift(grey, window, spaced, reach)
                    if whole_x or whole_y:
                        dx, dy = whole_x, whole_y
                        continue
            step += 1
            if tf <= 0.2 * np.sqrt(tt * ff):
                break
            # Least squares for seen = gain * (ink - shift . gradient).
            gain = tf / tt
            fx, fy = dot(rightward, seen) / gain - tx, dot(downward, seen) / gain - ty
            determinant = (xx + damping) * (yy + damping) - xy * xy
            step_x = (xy * fy - (yy + damping) * fx) / determinant
            step_y = (xy * fx - (xx + damping) * fy) / determinant
            length = np.sqrt(step_x * step_x + step_y * step_y)
            dx, dy = dx + step_x / max(length, 1), dy + step_y / max(length, 1)
            if length < within:
                break
        row.in_frame[0] = (x + dx * at[2] + dy * at[4] + 0.5) * shrunk - 0.5
        row.in_frame[1] = (y + dx * at[3] + dy * at[5] + 0.5) * shrunk - 0.5
        row.xx, row.xy, row.yy = 2 * xx / (xx + yy + 1), 2 * xy / (xx + yy + 1), 2 * yy / (xx + yy + 1)
        row.zncc = tf / np.sqrt(tt * ff)
        margins(grey, own_sums)
        margins(seen, seen_sums)
        tt, ff = max(tt - dot(own_sums, own_sums) / TILE, 1), max(ff - dot(seen_sums, seen_sums) / TILE, 1)
        row.residual_zncc = (tf - dot(own_sums, seen_sums) / TILE) / np.sqrt(tt * ff)
        row.gain = (light + _DARK) / (paper + _DARK)
        row.detail, row.seen_detail = np.sqrt(tt) / TILE, np.sqrt(ff) / TILE / row.gain
