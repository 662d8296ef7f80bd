"""Folded and crumpled paper: how far each place is displaced, and how its facets catch the light."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from spotter.core.arrays import Doubles, Image

_CELLS = 256


class Relief(NamedTuple):
    """Grids over the page."""

    displacement: Doubles
    """In page fractions."""
    light: Doubles

    def at(self, points: Doubles) -> Doubles:
        place = np.nan_to_num(points * _CELLS - 0.5).clip(0, _CELLS - 1.001)
        (x, y), (dx, dy) = np.moveaxis(place.astype(int), -1, 0), np.moveaxis(place % 1, -1, 0)[..., None]
        top, bottom = (
            self.displacement[row, x] * (1 - dx) + self.displacement[row, x + 1] * dx for row in (y, y + 1)
        )
        return np.asarray(top * (1 - dy) + bottom * dy)

    def shade(self, page: Image) -> Image:
        light = cv2.resize((255 * self.light).astype(np.uint8), page.shape[1::-1])
        light = light if page.ndim == 2 else cv2.cvtColor(light, cv2.COLOR_GRAY2BGR)
        return np.asarray(cv2.multiply(page, light, scale=1 / 255))


def relief(folds: int, creases: int, rng: Generator) -> Relief:
    """`folds` cross the page at even distances. `creases` are short, and lie anywhere."""
    y, x = (np.mgrid[:_CELLS, :_CELLS].astype(np.float32) + 0.5) / _CELLS
    height = np.zeros((_CELLS, _CELLS))
    for fold in range(folds):
        across = y - (fold + 1) / (folds + 1) + rng.normal(0, 0.01) * x
        height += (-1) ** fold * rng.uniform(0.08, 0.22) * np.abs(across)
    for _ in range(creases):
        (dx, dy), angle, reach = (
            (x - rng.random(), y - rng.random()),
            rng.uniform(0, np.pi),
            rng.uniform(0.03, 0.14),
        )
        across, along = dx * np.cos(angle) + dy * np.sin(angle), dy * np.cos(angle) - dx * np.sin(angle)
        height += rng.normal(0, 0.16) * np.maximum(reach - np.abs(across) - 0.4 * np.abs(along), 0)
    # Seen from a little to one side, and lit from another.
    displacement = (height - height.mean())[..., None] * rng.normal(0, 0.22, 2)
    slope = np.stack(np.gradient(height * _CELLS), -1) @ rng.normal(0, 0.3, 2)
    return Relief(displacement, (0.88 + slope).clip(0.55, 1))
