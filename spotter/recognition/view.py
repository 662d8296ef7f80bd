"""Which of a page's tiles a frame shows, and how finely."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from spotter.features.kernel import kernel
from spotter.features.pyramid import Gray, Pyramid
from spotter.recognition.pose import Floats, Pose, determinant, project, shift_at
from spotter.recognition.reference import INKED, TILE, Tiles

Indices = NDArray[np.int64]

NOTHING: Gray = np.zeros((1, 1), np.uint8)
"""A mask that hides no part of the frame."""


@dataclass(frozen=True)
class View:
    tiles: Tiles
    inked: Indices
    blank: Indices
    zoom: float
    """Frame pixels to one of the tiles' pixels, on average."""

    def spread(self, most: int, among: Indices | None = None) -> Indices:
        """About `most` tiles, each the most detailed of its neighbourhood."""
        among = self.inked if among is None else among
        if len(among) <= most:
            return among
        # A step that changes seldom keeps the choice, and so the outline, steady from frame to frame.
        step = 2 ** (math.ceil(2 * math.log2(len(among) / most)) / 4)
        chosen = np.empty_like(among)
        return chosen[: _best_of_blocks(among, self.tiles.texture, self.tiles.columns, step, chosen)]

    def distances(self, points: Floats) -> Floats:
        """From each inked tile to the nearest of some points of the page, in tiles."""
        distances = np.empty(len(self.inked))
        _nearest(
            self.inked,
            self.tiles.columns,
            (points / (TILE * self.tiles.unit) - 0.5).T.astype(np.float32, order="C"),
            distances,
        )
        return distances


def view_of(tiles: Tiles, pose: Pose, frame: Pyramid, hidden: Gray | None = None) -> View:
    """Tiles under `hidden`, a mask stretched over the frame, are not in view."""
    inked, blank = np.empty((2, len(tiles.texture)), np.int64)
    inks, blanks, zoom = _sort_tiles(
        tiles.texture, tiles.columns, tiles.unit, pose.homography, pose.shifts,
        frame.width, frame.height, NOTHING if hidden is None else hidden, inked, blank,
    )  # fmt: skip
    return View(tiles, inked[:inks], blank[:blanks], zoom)


@kernel
def _sort_tiles(
    texture: NDArray[np.float32], columns: int, unit: Floats, h: Floats, bend: Floats,
    width: int, height: int, hidden: Gray, inked: Indices, blank: Indices,
) -> tuple[int, int, float]:  # fmt: skip
    area, inks, blanks, zooms = abs(determinant(h)) * unit[0] * unit[1], 0, 0, 0.0
    for row in range(len(texture) // columns):
        for column in range(columns):
            u, v = (column + 0.5) * TILE * unit[0], (row + 0.5) * TILE * unit[1]
            if len(bend) > 2:
                du, dv = shift_at(bend, u, v)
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
            if texture[tile, 0] < INKED:
                blank[blanks] = tile
                blanks += 1
            else:
                inked[inks] = tile
                inks, zooms = inks + 1, zooms + zoom
    return inks, blanks, zooms / max(inks, 1)


@kernel
def _best_of_blocks(
    among: Indices, texture: NDArray[np.float32], columns: int, step: float, chosen: Indices
) -> int:
    slots = np.zeros(len(texture), np.int32)
    count = 0
    for tile in among:
        block = int(tile // columns / step) * columns + int(tile % columns / step)
        if not slots[block]:
            chosen[count] = tile
            count += 1
            slots[block] = count
        elif texture[tile, 1] > texture[chosen[slots[block] - 1], 1]:
            chosen[slots[block] - 1] = tile
    return count


@kernel
def _nearest(tiles: Indices, columns: int, points: NDArray[np.float32], distances: Floats) -> None:
    xs, ys = points[0], points[1]
    for i in range(len(tiles)):
        x, y, least = np.float32(tiles[i] % columns), np.float32(tiles[i] // columns), np.int32(1 << 30)
        for k in range(len(xs)):
            least = min(
                least, np.int32(min(np.float32(16) * ((xs[k] - x) ** 2 + (ys[k] - y) ** 2), np.float32(1e9)))
            )
        distances[i] = np.sqrt(least / 16)
