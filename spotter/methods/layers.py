"""Text and graphics described apart (section 4.4): PSRIF on the letters, and hashed SIFT on the rest."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from spotter.core.arrays import Gray, Integers
from spotter.features.method import Arrays
from spotter.imaging.resize import rescaled, scaled
from spotter.methods.base import column
from spotter.methods.baselines import SiftHash
from spotter.methods.composed import Features, Lookup, Search
from spotter.methods.options import option
from spotter.methods.parts import appearance, components
from spotter.methods.parts.arrangements import Arrangements
from spotter.methods.parts.hashing import HashTable

_GRAPHICS_SCALE = 0.5
_REACH = np.ones((13, 13), np.uint8)  # Blobs lie beside a drawing's lines as often as on them.
_MARGIN = 32  # Pixels of context around the graphics, for the descriptors at their edge.


class Layers(SiftHash):
    dpi, page_blur, frame_scale = 200, 1.0, 1.0
    n = option(6, 3, 12)
    m = option(4, 3, 10)

    def __init__(self, model: Arrays | None = None, /, **options: Any) -> None:
        super().__init__(model, **options)
        self._psrif = Arrangements("distance", self.n, self.m, "clockwise", "polygon")

    def features(self, image: Gray) -> Features:
        """Text rows, then graphics rows: each vector has a field for its own layer and a flag."""
        ink = components.ink(image)
        text, graphics = self._psrif(ink.letters), self._graphics(image, ink)
        fields = [("graphic", "?"), ("text", "f4", text.vectors.shape[1:]), ("graphics", "u1", (128,))]
        vectors, split = np.zeros(len(text.points) + len(graphics.points), fields), len(text.points)
        vectors["text"][:split], vectors["graphics"][split:] = text.vectors, graphics.vectors
        vectors["graphic"][split:] = True
        return Features(np.concatenate([text.points, graphics.points]), vectors)

    frame_features = features

    def _graphics(self, image: Gray, ink: components.Components) -> Features:
        if not ink.graphic.any():
            return appearance.sift_at(image, [])
        small = scaled(image, _GRAPHICS_SCALE)
        mask = np.asarray(cv2.dilate(scaled(ink.mask(ink.graphic), _GRAPHICS_SCALE), _REACH), np.uint8)
        x, y, width, height = cv2.boundingRect(mask)
        left, top = max(x - _MARGIN, 0), max(y - _MARGIN, 0)
        box = np.s_[top : y + height + _MARGIN, left : x + width + _MARGIN]
        found = appearance.sift(small[box], self.page_features * self.page_areas(image), mask[box])
        return Features(
            rescaled(found.points + np.array([left, top], np.float32), small, image), found.vectors
        )

    def lookup(self) -> Lookup:
        return _Layered(HashTable(), super().lookup())


@dataclass(frozen=True)
class _Layered:
    """One table, in which a feature votes only for features of its own layer."""

    text: Lookup
    graphics: Lookup

    def encode(self, vectors: NDArray[Any]) -> Arrays:
        graphic = vectors["graphic"]
        columns = {"graphic": graphic.astype(np.uint8)}
        for field, lookup, rows in (("text", self.text, ~graphic), ("graphics", self.graphics, graphic)):
            for name, values in lookup.encode(vectors[field][rows]).items():
                empty = np.zeros((len(vectors), *values.shape[1:]), values.dtype)
                columns.setdefault(name, empty)[rows] = values
        return columns

    def build(self, table: Arrays) -> Search:
        layers = []
        for graphic, (field, lookup) in enumerate((("text", self.text), ("graphics", self.graphics))):
            if len(rows := np.flatnonzero(column(table, "graphic", np.uint8) == graphic)):
                own = {name: values[rows] for name, values in table.items()}
                layers.append((graphic, field, rows, lookup.build(own)))

        def search(vectors: NDArray[Any]) -> tuple[Integers, Integers]:
            pairs = [np.zeros((2, 0), np.int64)]
            for graphic, field, rows, find in layers:
                if len(own := np.flatnonzero(vectors["graphic"] == graphic)):
                    asked, found = find(vectors[field][own])
                    pairs.append(np.stack([own[asked], rows[found]]))
            asked, found = np.concatenate(pairs, axis=1)
            return asked, found

        return search
