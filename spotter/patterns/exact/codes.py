"""From patches to binary codes in buckets. tools/training/patterns.py fits the model."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from spotter.core.arrays import Bits, Gray, Records, Singles
from spotter.features.pyramid import Pyramid
from spotter.imaging.resolution import INK_PIXELS
from spotter.patterns.exact.patches import RADIUS, Edges
from spotter.patterns.layers import without_text
from spotter.patterns.pattern import Pattern

MODEL = Path(__file__).with_name("model.npz")
WORDS = 4  # A code has 256 bits.
BUCKETS = 1024

_BARED = 900, 400, 200, 80, 40, 20  # The most patches at each level of an ordinary page, without its text,
_WHOLE = 600, 300, 150, 40  # and of its text, for patterns that are themselves lines of print.
_SIZES = 26 * 2 ** (np.arange(18) / 4)  # Diameters at which a pattern is drawn.
_PLAIN = (
    180  # The largest of them, unless it has finer detail. Nearly three octaves: any copy meets 3 levels.
)
_EACH_SIZE = 500, 1500  # The most patches for a plain pattern, and for one that is full of edges.
_TEXT = 6  # Shades by which a level must change for there to have been text.


class Model(NamedTuple):
    projection: Singles
    """From a patch's samples to the directions that wear and overprinting disturb least."""
    centres: Singles
    """Of the buckets, as unit columns."""
    planes: Singles
    """One column for each bit."""


@cache
def model() -> Model:
    with np.load(MODEL) as arrays:
        return Model(*(arrays[name].astype(np.float32) for name in Model._fields))


def page_patches(ink: Gray) -> Iterator[tuple[int, Records, Singles]]:
    """Levels, each with its anchors and their patches."""
    whole, bared = Pyramid(ink), Pyramid(without_text(ink))
    area = max(ink.size / INK_PIXELS, 1)
    for level, most in enumerate(_BARED):
        if min(ink.shape) >> level < RADIUS:
            break
        edges = Edges(bared.level(level))
        anchors = edges.strongest(int(most * area))
        yield level, anchors, edges.patches(anchors)
        if level < len(_WHOLE):
            text = Edges(whole.level(level))
            anchors = text.strongest(int(_WHOLE[level] * area))
            x, y = anchors["x"].astype(int), anchors["y"].astype(int)
            anchors = anchors[edges.blurred[y, x] - _TEXT > text.blurred[y, x].astype(int)]
            yield level, anchors, text.patches(anchors)


def describe_page(ink: Gray) -> dict[str, np.ndarray]:
    """Columns with one row for each patch. A place is x and y in its level, the level, and the direction."""
    places, patches = [np.empty((0, 4))], [np.empty((0, len(model().projection)), np.float32)]
    for level, anchors, own in page_patches(ink):
        places.append(
            np.column_stack(
                [anchors["x"], anchors["y"], np.full(len(own), level), np.degrees(anchors["direction"]) % 360]
            )
        )
        patches.append(own)
    codes, buckets = _encode(np.concatenate(patches), 1)
    return {
        "codes": codes,
        "buckets": buckets[:, 0],
        "places": np.concatenate(places).round().astype(np.uint16),
    }


class Probes(NamedTuple):
    """A pattern's patches. Were one seen at the origin facing along x, the pattern would have this pose."""

    codes: Bits
    buckets: NDArray[np.uint16]
    centres: NDArray[np.complex64]
    spans: NDArray[np.complex64]


def describe_pattern(pattern: Pattern, buckets: int) -> Probes:
    patches, centres, spans = [], [], []
    for size in _SIZES[: np.searchsorted(_SIZES, max(_PLAIN, 1.2 * pattern.detail))]:
        image, centre = pattern.drawn(size, 6)
        # Hairlines fade as they shrink, while a stamp's or a scanner's copy of them may be bold.
        edges = Edges(np.asarray(cv2.normalize(image, image, 0, 255, cv2.NORM_MINMAX), np.uint8))
        anchors = edges.all(*_EACH_SIZE)
        patches.append(edges.patches(anchors))
        back = np.exp(-1j * anchors["direction"])
        centres.append((centre - anchors["x"] - 1j * anchors["y"]) * back)
        spans.append(size * back)
    poses = (np.concatenate(part).astype(np.complex64) for part in (centres, spans))
    return Probes(*_encode(np.concatenate(patches), buckets), *poses)


def _encode(patches: Singles, count: int) -> tuple[Bits, NDArray[np.uint16]]:
    """Codes, and each one's nearest buckets."""
    vectors = patches @ model().projection
    codes = np.packbits(vectors @ model().planes > 0, axis=1).view(np.uint64)
    buckets = np.empty((len(vectors), count), np.uint16)
    for start in range(0, len(vectors), 128):  # What fits in the processor's cache.
        nearness = vectors[start : start + 128] @ model().centres
        for rank in range(count):
            buckets[start : start + 128, rank] = nearest = nearness.argmax(axis=1)
            nearness[np.arange(len(nearest)), nearest] = -np.inf
    return codes, buckets
