"""The change map's coarse branch: where something opaque hides a page, by brightness and colour.

A network compares the whole view with the ink, at about a pixel to the millimetre. A shadow or a highlighter
still shows the print, and is not hidden. No colour is assumed for skin.
"""

import math
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from spotter.core.arrays import Colour, Doubles, Gray, Singles
from spotter.core.jit import kernel
from spotter.features.pyramid import Pyramid
from spotter.geometry.warp import Warp
from spotter.verification.convolution import Layer, Network
from spotter.verification.lucas_kanade import level_for
from spotter.verification.reference import Reference

OCCLUSION_NETWORK = Network(
    (Layer(16, 4, 2), Layer(32, 4, 2), Layer(32, 4, 2), Layer(32, 3), Layer(32, 3, 1, (2, 2)), Layer(32, 3)),
    Path(__file__).with_name("occlusion.npz"),
)
"""For each cell it gives 4 by 4 logits of being hidden, and as many of being the tip of a finger or a pen."""
LEVEL = 2
"""Of the ink, for a page of ordinary size."""
_CELL, _ROW = 8, 64  # The input's height and width are multiples of these.
_MARGIN = 16  # Of an occlusion's pixels: more than a hand moves between frames.
_SPARSE = np.s_[::7, ::7]
_MOST_PIXELS = 130_000  # Of the page in view. More of a large sheet are taken at a coarser level.


class Occlusion(NamedTuple):
    """Pictures of the part of a page that is in view, with pixels of about two millimetres."""

    seen: Gray
    """1 where the frame shows the page, or what hides it."""
    hidden: Singles
    tips: Singles
    """Both are probabilities."""
    corner: tuple[int, int]
    """Where the pictures begin on the page, in their pixels."""
    page_size: Doubles
    """In the same pixels."""
    level: int
    white: Singles
    """The frame's colour of bare paper."""


def occlusion(
    page: Reference, warp: Warp, frame: Pyramid, colour: Colour | None, last: Occlusion | None = None
) -> Occlusion | None:
    """`colour` is the frame in BGR. None if the page is not in view.

    With the `last` one, only the part is looked at in which that found something, and a margin.
    """
    if len(region := warp.region(frame.size)) < 3:
        return None
    if last:
        left, top, width, height = cv2.boundingRect((last.hidden > 0.5).view(np.uint8))
        low = np.add(last.corner, (left, top))
        low, high = (
            (low - _MARGIN) / last.page_size,
            (low + _MARGIN + np.array([width, height])) / last.page_size,
        )
        low, high = np.maximum(low, region.min(axis=0)), np.minimum(high, region.max(axis=0))
        return _label(page, warp, frame, colour, last.level, low, high, last.white)
    pixels = np.ptp(region, axis=0) @ np.diag(page.size) / 2**LEVEL
    level = LEVEL + max(math.ceil(math.log(pixels.prod() / _MOST_PIXELS + 1e-9, 4)), 0)
    return _label(page, warp, frame, colour, level, region.min(axis=0), region.max(axis=0), None)


def closer(
    page: Reference, warp: Warp, frame: Pyramid, colour: Colour | None, whole: Occlusion, centre: Doubles
) -> Occlusion | None:
    """Around one point of the page, twice as finely."""
    half = ((_ROW - _CELL) / 2 - 1) / (4 * whole.page_size)
    return _label(
        page, warp, frame, colour, whole.level - 1, (centre - half).clip(0), centre + half, whole.white
    )


def _label(
    page: Reference, warp: Warp, frame: Pyramid, colour: Colour | None, level: int,
    low: Doubles, high: Doubles, white: Singles | None,
) -> Occlusion | None:  # fmt: skip
    size = page.size / 2**level
    # Cells keep their places on the page, or a tip that is still would seem to shake as the view moves.
    (left, top), (right, bottom) = (low * size).astype(int) // _CELL * _CELL, high * size
    ink = page.ink.level(level)[top : math.ceil(bottom), left : math.ceil(right)]
    if min(ink.shape) < _CELL:
        return None
    places = _places(warp, (left, top), ink.shape, size)
    grey, bgr, seen = _sample(frame, colour, places)
    if not seen[_SPARSE].any():
        return None
    white = _white(ink, bgr, seen) if white is None else white
    channels = np.zeros((-(-len(ink) // _CELL) * _CELL, -(-ink.shape[1] // _ROW) * _ROW, 4), np.float32)
    prepare(np.ascontiguousarray(ink), grey, bgr, seen, white, channels)
    seen = np.ascontiguousarray(seen[::2, ::2])
    logits = _unfold(OCCLUSION_NETWORK.scores(channels))[:, : len(seen), : seen.shape[1]]
    hidden, tips = seen / (1 + np.exp(-logits.clip(-20, 20)))
    return Occlusion(seen, hidden, tips, (left // 2, top // 2), size / 2, level, white)


def _sample(frame: Pyramid, colour: Colour | None, places: Singles) -> tuple[Gray, Colour, Gray]:
    """Brightness, colour, and 1 where the places are in the frame. Only brightness needs a filtered level."""
    row, column = len(places) // 2, places.shape[1] // 2
    steps = places[row : row + 2, column : column + 2] - places[row, column]
    level = level_for(math.sqrt(abs(np.linalg.det([steps[0, 1], steps[1, 0]]))))
    shrunk = 2**level
    grey = cv2.remap(frame.level(level), (places + 0.5) / shrunk - 0.5, None, cv2.INTER_LINEAR)
    bgr = cv2.merge([grey] * 3) if colour is None else cv2.remap(colour, places, None, cv2.INTER_NEAREST)
    inside = cv2.inRange(places, (shrunk, shrunk), (frame.width - 1 - shrunk, frame.height - 1 - shrunk))
    return np.asarray(grey), np.asarray(bgr), np.asarray(inside // 255, np.uint8)


def _unfold(cells: Singles) -> Singles:
    """From the network's outputs to its two pictures."""
    rows, columns, _ = cells.shape
    return cells.reshape(rows, columns, 2, 4, 4).transpose(2, 0, 3, 1, 4).reshape(2, 4 * rows, 4 * columns)


def _places(warp: Warp, corner: tuple[int, int], shape: tuple[int, ...], size: Doubles) -> Singles:
    """Where each pixel lies in the frame. The warp is straight enough between cells."""
    # One more cell all round, because `resize` repeats the outermost ones.
    xs, ys = (corner[k] + (np.arange(-1, shape[1 - k] // _CELL + 2) + 0.5) * _CELL for k in (0, 1))
    coarse = warp.to_frame(np.stack(np.meshgrid(xs, ys), -1) / size).clip(-1e4, 2e4).astype(np.float32)
    fine = cv2.resize(coarse, None, fx=_CELL, fy=_CELL)
    return np.ascontiguousarray(fine[_CELL : _CELL + shape[0], _CELL : _CELL + shape[1]], np.float32)


def _white(ink: Gray, bgr: Colour, seen: Gray) -> Singles:
    """How the frame would show white paper, from the brighter half of what should be lightest."""
    where = seen[_SPARSE] > 0
    shades, colours = ink[_SPARSE][where], bgr[_SPARSE][where]
    light = shades >= np.sort(shades)[len(shades) // 2]
    whites = colours[light] * (np.float32(275) / (shades[light, None] + np.float32(20)))
    brighter = whites[np.argsort(whites[:, 1])[len(whites) // 2 :]]
    return np.asarray(np.sort(brighter, axis=0)[len(brighter) // 2] + 1, np.float32)


@kernel
def prepare(ink: Gray, grey: Gray, bgr: Colour, seen: Gray, white: Singles, out: Singles) -> None:
    """The ink, the frame's brightness, and two opponent colours. All are 0 where nothing is seen."""
    blue, green, red = np.float32(4) / white[0], np.float32(4) / white[1], np.float32(4) / white[2]
    light = np.float32(2 / (0.114 * white[0] + 0.587 * white[1] + 0.299 * white[2]))
    for y in range(len(ink)):
        for x in range(ink.shape[1]):
            if seen[y, x]:
                pixel, level = out[y, x], bgr[y, x, 1] * green
                pixel[0], pixel[1] = (
                    ink[y, x] * np.float32(2 / 255) + np.float32(0.5),
                    min(grey[y, x] * light, 3.5),
                )
                pixel[2] = min(max(bgr[y, x, 2] * red - level, -2), 2)
                pixel[3] = min(max(bgr[y, x, 0] * blue - level, -2), 2)
