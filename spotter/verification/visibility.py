"""Which of a page's tiles a frame shows, and how finely."""

import math
from dataclasses import dataclass

import numpy as np

from spotter.core.arrays import Doubles, Gray, Integers, Singles
from spotter.core.jit import kernel
from spotter.core.linalg import determinant
from spotter.features.pyramid import Pyramid
from spotter.geometry.warp import Warp, displacement_at, project
from spotter.verification.reference import INKED, TILE, Tiles

NOTHING: Gray = np.zeros((1, 1), np.uint8)
"""A mask that hides no part of the frame."""


@dataclass(frozen=True)
class Visibility:
    tiles: Tiles
    inked: Integers
    blank: Integers
    zoom: float
    """Frame pixels to one of the tiles' pixels, on average."""

    def spread(self, most: int, among: Integers | None = None) -> Integers:
        """About `most` tiles, each the most detailed of its neighbourhood."""
        among = self.inked if among is None else among
        if len(among) <= most:
            return among
        # A step that changes seldom keeps the choice, and so the outline, steady from frame to frame.
        step = 2 ** (math.ceil(2 * math.log2(len(among) / most)) / 4)
        chosen = np.empty_like(among)
        return chosen[: _best_of_blocks(among, self.tiles.detail, self.tiles.columns, step, chosen)]

    def distances(self, points: Doubles) -> Doubles:
        """From each inked tile to the nearest of some points of the page, in tiles."""
        distances = np.empty(len(self.inked))
        _nearest(
            self.inked,
            self.tiles.columns,
            (points / (TILE * self.tiles.unit) - 0.5).T.astype(np.float32, order="C"),
            distances,
        )
        return distances


def visibility(tiles: Tiles, warp: Warp, frame: Pyramid, hidden: Gray | None = None) -> Visibility:
    """Tiles under `hidden`, a mask stretched over the frame, are not in view."""
    inked, blank = np.empty((2, len(tiles.contrast)), np.int64)
    inks, blanks, zoom = _sort_tiles(
        tiles.contrast, tiles.columns, tiles.unit, warp.homography, warp.grid,
        frame.width, frame.height, NOTHING if hidden is None else hidden, inked, blank,
    )  # fmt: skip
    return Visibility(tiles, inked[:inks], blank[:blanks], zoom)


@kernel
def _sort_tiles(
    contrast: Singles, columns: int, unit: Doubles, h: Doubles, displacement: Doubles,
    width: int, height: int, hidden: Gray, inked: Integers, blank: Integers,
) -> tuple[int, int, float]:  # fmt: skip
    area, inks, blanks, zooms = abs(determinant(h)) * unit[0] * unit[1], 0, 0, 0.0
    for row in range(len(contrast) // columns):
        for column in range(columns):
            u, v = (column + 0.5) * TILE * unit[0], (row + 0.5) * TILE * unit[1]
            if len(displacement) > 2:
                du, dv = displacement_at(displacement, u, v)
                u, v = u + du, v + dv
            x, y = project(h, u, v)
            if not (0 < x < width and 0 < y < height):
                continue
            zoom = np.sqrt(area / max(h[2, 0] * u + h[2, 1] * v + h[2, 2], 1e-9) ** 3)
            margin = 0.6 * TILE * zoom
            if min(min(x, width - x), min(y, height - y)) < margin:
                continue
            if hidden[int(y / height * hidden.shape[0]), int(x / width * hidden.shape[1])]:
                continue
            tile = row * columns + column
            if contrast[tile] < INKED:
                blank[blanks] = tile
                blanks += 1
            else:
                inked[inks] = tile
                inks, zooms = inks + 1, zooms + zoom
    return inks, blanks, zooms / max(inks, 1)


@kernel
def _best_of_blocks(among: Integers, detail: Singles, columns: int, step: float, chosen: Integers) -> int:
    slots = np.zeros(len(detail), np.int32)
    count = 0
    for tile in among:
        block = int(tile // columns / step) * columns + int(tile % columns / step)
        if not slots[block]:
            chosen[count] = tile
            count += 1
            slots[block] = count
        elif detail[tile] > detail[chosen[slots[block] - 1]]:
            chosen[slots[block] - 1] = tile
    return count


@kernel
def _nearest(tiles: Integers, columns: int, points: Singles, distances: Doubles) -> None:
    xs, ys = points[0], points[1]
    for i in range(len(tiles)):
        x, y, least = np.float32(tiles[i] % columns), np.float32(tiles[i] // columns), np.int32(1 << 30)
        for k in range(len(xs)):
            least = min(
                least, np.int32(min(np.float32(16) * ((xs[k] - x) ** 2 + (ys[k] - y) ** 2), np.float32(1e9)))
            )
        distances[i] = np.sqrt(least / 16)
