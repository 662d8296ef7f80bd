"""A page's ink, unpacked and cut into the tiles that frames are compared with."""

import threading
from collections import OrderedDict
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from spotter.core.arrays import Doubles, Gray, Singles, frozen
from spotter.core.jit import kernel
from spotter.features.pyramid import Pyramid
from spotter.verification.pages import Pages

TILE = 16
"""The side of a tile, in pixels of its level. At level 1 that is two lines of text by about five letters."""
INKED = 5.0
"""The least deviation of grey in a tile that is not blank."""
DISTINCT = 4.0
"""The least detail of a tile that can tell one page from another."""
_CACHED_PIXELS = 48_000_000


@dataclass(frozen=True)
class Tiles:
    """The tiles of one level, by rows."""

    level: int
    image: Gray
    unit: Doubles
    """The level's pixel in page fractions."""
    columns: int
    contrast: Singles
    """The deviation of each tile's grey."""
    detail: Singles
    """The same once rows and columns are levelled. What is left then is particular to this page:
    lines of text and rules look alike on every page of a layout."""

    @cached_property
    def softened(self) -> "Tiles":
        """The same tiles as a blurred camera would show them."""
        return replace(self, image=frozen(cv2.GaussianBlur(self.image, (5, 5), 0)))


class Reference:
    def __init__(self, ink: Gray) -> None:
        self.ink = Pyramid(ink)
        self.size = np.array([self.ink.width, self.ink.height], np.float64)
        self._tiles: dict[int, Tiles] = {}

    def tiles(self, level: int) -> Tiles:
        if level not in self._tiles:
            image = self.ink.level(level)
            rows, columns = image.shape[0] // TILE, image.shape[1] // TILE
            contrast, detail = np.empty((2, rows * columns), np.float32)
            _measure(image, contrast, detail)
            self._tiles[level] = Tiles(
                level, image, 2.0**level / self.size, max(columns, 1), contrast, detail
            )
        return self._tiles[level]


_recent: OrderedDict[int, Reference] = OrderedDict()
_lock = threading.Lock()


def reference(pages: Pages, page: int) -> Reference:
    """Recent pages are kept by their ink's digest, so copies share one and none can go stale."""
    digest = pages.digest(page)
    with _lock:
        if digest in _recent:
            _recent.move_to_end(digest)
            return _recent[digest]
    made = Reference(pages.ink(page))
    with _lock:
        _recent[digest] = made
        while len(_recent) > 1 and sum(kept.ink.image.size for kept in _recent.values()) > _CACHED_PIXELS:
            _recent.popitem(last=False)
    return made


def forget() -> None:
    """Empty the cache, so that a benchmark can time a page's first track."""
    with _lock:
        _recent.clear()


@kernel
def _measure(image: Gray, contrast: Singles, detail: Singles) -> None:
    columns = image.shape[1] // TILE
    width = columns * TILE
    sums, squares, by_rows = np.empty(width, np.int32), np.empty(width, np.int32), np.empty(columns, np.int32)
    for row in range(image.shape[0] // TILE):
        for x in range(width):
            sums[x] = squares[x] = 0
        for column in range(columns):
            by_rows[column] = 0
        for y in range(TILE):
            line = image[row * TILE + y]
            for x in range(width):
                sums[x] += line[x]
                squares[x] += line[x] * line[x]
            for column in range(columns):
                across = np.int32(0)
                for x in range(TILE):
                    across = np.int32(across + line[column * TILE + x])
                by_rows[column] += across * across
        for column in range(columns):
            total = square = by_columns = 0
            for x in range(column * TILE, column * TILE + TILE):
                total, square = total + sums[x], square + squares[x]
                by_columns = by_columns + sums[x] * sums[x]
            level = total * total / TILE**2
            contrast[row * columns + column] = np.sqrt(max(square - level, 0)) / TILE
            detail[row * columns + column] = (
                np.sqrt(max(square - (by_rows[column] + by_columns) / TILE + level, 0)) / TILE
            )
