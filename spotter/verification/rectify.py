"""Warps parts of a frame onto a page. Where the frame shows nothing of the page, the result is negative."""

from typing import NamedTuple

import numpy as np

from spotter.core.arrays import Doubles, Gray, Singles
from spotter.core.jit import helper, kernel
from spotter.features.pyramid import Pyramid
from spotter.geometry.warp import Warp, affine_at
from spotter.imaging.sampling import grid_of, sample
from spotter.verification.lucas_kanade import level_for
from spotter.verification.reference import TILE
from spotter.verification.visibility import NOTHING

_EDGE = 1.0  # Pixels at the frame's border, which the pyramid and the codec leave unreliable.


class Rectifier(NamedTuple):
    """All that a kernel needs to sample a frame at one level of a page's ink."""

    image: Gray
    shrunk: float
    homography: Doubles
    displacement: Doubles
    unit: Doubles
    hidden: Gray
    grid: Singles

    @classmethod
    def of(cls, frame: Pyramid, warp: Warp, unit: Doubles, zoom: float, hidden: Gray | None) -> "Rectifier":
        level, mask = level_for(zoom), NOTHING if hidden is None else hidden
        return cls(frame.level(level), 2.0**level, warp.homography, warp.grid, unit, mask, grid_of(TILE))

    def cut(self, left: float, top: float, rows: int, columns: int) -> Singles:
        """A rectangle of the level's pixels, with sides that are multiples of a tile's."""
        out = np.empty((rows, columns), np.float32)
        _rectify(*self, float(left), float(top), out)
        return out


@helper
def sample_tile(
    image: Gray, shrunk: float, h: Doubles, displacement: Doubles, unit: Doubles, hidden: Gray, grid: Singles,
    left: float, top: float, at: Singles, places: np.ndarray, pairs: np.ndarray, out: Singles,
) -> bool:  # fmt: skip
    """Whether any of the tile is in view. If not, `out` is left as it is."""
    height, width = image.shape
    x, y = affine_at(
        h, displacement, (left + TILE / 2) * unit[0], (top + TILE / 2) * unit[1], unit, TILE, shrunk, at
    )
    across, down = TILE / 2 * (abs(at[2]) + abs(at[4])), TILE / 2 * (abs(at[3]) + abs(at[5]))
    if not (
        -across < x < width + across and -down < y < height + down and across + down < width + height > 4
    ):
        return False
    row, column = (
        min(max(y / height, 0), 0.999) * hidden.shape[0],
        min(max(x / width, 0), 0.999) * hidden.shape[1],
    )
    if hidden[int(row), int(column)] or min(height, width) < 2:
        return False
    sample(image, at, grid, places, pairs, out)
    if min(x, width - 1 - x) < across + _EDGE or min(y, height - 1 - y) < down + _EDGE:
        for k in range(TILE * TILE):
            at_x, at_y = (
                x + grid[0, k] * at[2] + grid[1, k] * at[4],
                y + grid[0, k] * at[3] + grid[1, k] * at[5],
            )
            if min(min(at_x, width - 1 - at_x), min(at_y, height - 1 - at_y)) < _EDGE:
                out[k] = -1
    return True


@kernel
def _rectify(
    image: Gray, shrunk: float, h: Doubles, displacement: Doubles, unit: Doubles, hidden: Gray, grid: Singles,
    left: float, top: float, out: Singles,
) -> None:  # fmt: skip
    at, tile = np.empty(6, np.float32), np.empty(TILE * TILE, np.float32)
    places, pairs = np.empty(grid.shape, np.int32), np.empty(grid.shape, np.uint16)
    for y in range(0, out.shape[0], TILE):
        for x in range(0, out.shape[1], TILE):
            seen = sample_tile(
                image, shrunk, h, displacement, unit, hidden, grid, left + x, top + y, at, places, pairs, tile
            )
            for i in range(TILE):
                row = out[y + i, x:]
                for j in range(TILE):
                    row[j] = tile[i * TILE + j] if seen else -1
