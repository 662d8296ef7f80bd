"""Aligns tiles of a page's ink with a frame: the evidence for both confirming and tracking."""

import math
from functools import cache

import numpy as np
from numpy.typing import NDArray

from spotter.features.kernel import helper, kernel, load_pair
from spotter.features.pyramid import Gray, Pyramid
from spotter.recognition.pose import Floats, Pose, project, shift_at
from spotter.recognition.reference import TILE
from spotter.recognition.view import Indices, View

Singles = NDArray[np.float32]

# The columns of an alignment, which has one row a tile.
ON_PAGE, IN_FRAME = slice(0, 2), slice(2, 4)
CERTAINTY = slice(4, 7)
"""xx, xy and yy of how well the tile's ink fixes its place: a rule fixes only one direction."""
LIKENESS = 7
"""Correlation of tile and frame."""
IDENTITY = 8
"""The same with rows and columns levelled, which other words on the same lines do not share."""
DETAIL, SEEN_DETAIL = 9, 10
"""Deviation of the levelled tile, and of the levelled frame as if it were as bright as the tile."""
LIGHT = 11
"""Brightness of the frame over that of the tile."""
SEEN_GRAIN = 12
"""The frame's gradient in the direction in which there is least, scaled likewise. Print has some in every
direction; the edge of a finger, a shadow or a crease does not."""
SHADE = 13
"""The tile's mean grey."""
_COLUMNS = 14

REACH = 4
"""Pixels of a tile's level that a search covers each way: half the distance between lines of text."""
_AREA = TILE * TILE
_GOOD_ENOUGH = 0.85  # A tile this like the frame where the pose puts it needs no search.
_DARK = 24.0  # Stray light, which keeps black paper from looking infinitely dim.


@cache
def _offsets(side: int) -> Singles:
    steps = np.arange(side, dtype=np.float32) - np.float32((side - 1) / 2)
    return np.stack([np.tile(steps, side), np.repeat(steps, side)])


def align(
    view: View,
    which: Indices,
    pose: Pose,
    frame: Pyramid,
    *,
    reach: int = 0,
    steps: int = 3,
    within: float = 0.15,
) -> Floats:
    """Move each tile to where it fits best, in at most `steps` steps, until a step is `within` pixels.

    It first searches `reach` pixels each way. With none it still finds a pixel or two, and with one step it is judged where the pose puts it.
    """
    level = max(math.floor(math.log2(max(view.zoom, 1e-3)) + 0.25), 0)
    found, image = np.zeros((len(which), _COLUMNS)), frame.level(level)
    if min(image.shape) > 1:
        tiles = view.tiles
        _align(
            tiles.image, tiles.columns, tiles.unit, which, pose.homography, pose.shifts, image, 2.0**level,
            reach, steps, within, _offsets(TILE), _offsets(TILE + 2 * reach), found,
        )  # fmt: skip
    return found


@kernel
def _sample(
    image: Gray,
    at: Singles,
    grid: Singles,
    places: NDArray[np.int32],
    pairs: NDArray[np.uint16],
    out: Singles,
) -> None:
    """Bilinear samples on a grid under the affine map `at`. Only the middle loop is not on vectors."""
    height, width = image.shape
    xs, ys, upper, lower = grid[0], grid[1], pairs[0], pairs[1]
    x, y, ux, uy, vx, vy = at[0], at[1], at[2], at[3], at[4], at[5]
    zero, right, bottom = np.float32(0), np.float32(width - 1.01), np.float32(height - 1.01)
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
def _cut(ink: Gray, left: int, top: int, padded: Singles, tile: Singles) -> float:
    """Fill `tile` with the ink and its two gradients, each less its mean. Returns the ink's mean."""
    side = TILE + 2
    for y in range(side):
        line = ink[min(max(top + y - 1, 0), ink.shape[0] - 1)]
        inner, row = line[left:], padded[y * side :]
        for x in range(TILE):
            row[x + 1] = inner[x]
        row[0], row[side - 1] = line[max(left - 1, 0)], line[min(left + TILE, ink.shape[1] - 1)]
    grey, rightward, downward, half = tile[0], tile[1], tile[2], np.float32(0.5)
    for y in range(TILE):
        for x in range(TILE):
            at = (y + 1) * side + x + 1
            grey[y * TILE + x] = padded[at]
            rightward[y * TILE + x] = half * (padded[at + 1] - padded[at - 1])
            downward[y * TILE + x] = half * (padded[at + side] - padded[at - side])
    _centre(rightward)
    _centre(downward)
    return _centre(grey)


@helper
def _centre(values: Singles) -> float:
    total = np.float32(0)
    for k in range(len(values)):
        total += values[k]
    mean = total / np.float32(len(values))
    for k in range(len(values)):
        values[k] -= mean
    return float(mean)


@helper
def _dot(a: Singles, b: Singles) -> float:
    total = np.float32(0)
    for k in range(len(a)):
        total += a[k] * b[k]
    return float(total)


@helper
def _margins(values: Singles, sums: Singles) -> None:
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
def _grain(values: Singles) -> float:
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
def _best_shift(grey: Singles, window: Singles, spaced: Singles, reach: int) -> tuple[int, int]:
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
            score = _dot(spaced, window[(dy + reach) * side + dx + reach :]) * (
                1 - 0.06 * (dx * dx + dy * dy) / reach**2
            )
            if score > best:
                best, best_x, best_y = score, dx, dy
    return best_x, best_y


@kernel
def _align(
    ink: Gray, columns: int, unit: Floats, which: Indices, h: Floats, bend: Floats, image: Gray, shrunk: float,
    reach: int, steps: int, within: float, tile_grid: Singles, search_grid: Singles, found: Floats,
) -> None:  # fmt: skip
    side = TILE + 2 * reach
    tile, padded = np.empty((3, _AREA), np.float32), np.empty((TILE + 2) ** 2, np.float32)
    seen, window = np.empty(_AREA, np.float32), np.zeros(side * side + side, np.float32)
    spaced, at, sums = (
        np.zeros(TILE * side, np.float32),
        np.empty(6, np.float32),
        np.empty((2, 2 * TILE), np.float32),
    )
    places, pairs = np.empty((2, side * side), np.int32), np.empty((2, side * side), np.uint16)
    grey, rightward, downward, own_sums, seen_sums = tile[0], tile[1], tile[2], sums[0], sums[1]
    for i in range(len(which)):
        left, top = which[i] % columns * TILE, which[i] // columns * TILE
        u, v = (left + TILE / 2) * unit[0], (top + TILE / 2) * unit[1]
        x = y = 0.0
        for k in range(3):  # The centre, then the slope of the mapping across the tile each way.
            across, down = (k == 1) * TILE / 2 * unit[0], (k == 2) * TILE / 2 * unit[1]
            du, dv = shift_at(bend, u + across, v + down)
            x1, y1 = project(h, u + across + du, v + down + dv)
            du, dv = shift_at(bend, u - across, v - down)
            x0, y0 = project(h, u - across + du, v - down + dv)
            at[2 * k], at[2 * k + 1] = (x1 - x0) / (TILE * shrunk), (y1 - y0) / (TILE * shrunk)
            if k == 0:
                x, y = (x0 + 0.5) / shrunk - 0.5, (y0 + 0.5) / shrunk - 0.5
        row = found[i]
        row[0], row[1] = u, v
        if not abs(x) + abs(y) + abs(at[2]) + abs(at[3]) + abs(at[4]) + abs(at[5]) < 1e6:
            continue
        paper = _cut(ink, left, top, padded, tile)
        tt, tx, ty = _dot(grey, grey) + 1, _dot(grey, rightward), _dot(grey, downward)
        xx, yy = _dot(rightward, rightward) - tx * tx / tt, _dot(downward, downward) - ty * ty / tt
        xy, damping = _dot(rightward, downward) - tx * ty / tt, 0.02 * (xx + yy) + 1
        dx = dy = light = tf = ff = 0.0
        step, searched = 0, reach == 0
        while step < steps:
            at[0], at[1] = x + dx * at[2] + dy * at[4], y + dx * at[3] + dy * at[5]
            _sample(image, at, tile_grid, places, pairs, seen)
            light = _centre(seen)
            tf, ff = _dot(grey, seen), _dot(seen, seen) + 1
            if not searched:
                searched = True
                if tf < _GOOD_ENOUGH * np.sqrt(tt * ff):
                    _sample(image, at, search_grid, places, pairs, window)
                    whole_x, whole_y = _best_shift(grey, window, spaced, reach)
                    if whole_x or whole_y:
                        dx, dy = whole_x, whole_y
                        continue
            step += 1
            if tf <= 0.2 * np.sqrt(tt * ff):
                break
            # Least squares for seen = gain * (ink - shift . gradient).
            gain = tf / tt
            fx, fy = _dot(rightward, seen) / gain - tx, _dot(downward, seen) / gain - ty
            determinant = (xx + damping) * (yy + damping) - xy * xy
            step_x, step_y = (
                (xy * fy - (yy + damping) * fx) / determinant,
                (xy * fx - (xx + damping) * fy) / determinant,
            )
            length = np.sqrt(step_x * step_x + step_y * step_y)
            dx, dy = dx + step_x / max(length, 1), dy + step_y / max(length, 1)
            if length < within:
                break
        row[2] = (x + dx * at[2] + dy * at[4] + 0.5) * shrunk - 0.5
        row[3] = (y + dx * at[3] + dy * at[5] + 0.5) * shrunk - 0.5
        row[4], row[5], row[6] = 2 * xx / (xx + yy + 1), 2 * xy / (xx + yy + 1), 2 * yy / (xx + yy + 1)
        row[LIKENESS] = tf / np.sqrt(tt * ff)
        _margins(grey, own_sums)
        _margins(seen, seen_sums)
        tt, ff = max(tt - _dot(own_sums, own_sums) / TILE, 1), max(ff - _dot(seen_sums, seen_sums) / TILE, 1)
        row[IDENTITY] = (tf - _dot(own_sums, seen_sums) / TILE) / np.sqrt(tt * ff)
        row[LIGHT] = (light + _DARK) / (paper + _DARK)
        row[DETAIL], row[SEEN_DETAIL] = np.sqrt(tt) / TILE, np.sqrt(ff) / TILE / row[LIGHT]
        row[SEEN_GRAIN], row[SHADE] = _grain(seen) / row[LIGHT], paper
