"""The sizes at which pages and frames are described."""

import math
from collections.abc import Iterator

import cv2
import numpy as np

from spotter.core.arrays import Gray
from spotter.features.pyramid import Pyramid

_SMALLEST_PAGE = 10_000  # Pixels of a page's coarsest level: an ordinary page about 150 px long.

# Frame levels in half-octaves below a reference of 720p, likeliest first. An ordinary page's levels lie an
# octave apart, so the first two between them settle most views; the others reach close-ups, small
# pages in large scenes, and print that is only distinct at the finest level of its page.
_REFERENCE = 1280 * 720
_STILL = (5, 4, 6, 7, 3, 6.5, 5.5, 7.5, 6.25, 5.75, 4.5, 2, 3.5, 2.5, 1.5, 1)
# A video's searches take turns, each with about the same number of pixels.
_SWEEPS = ((5, 4, 6, 7), (6.5, 3), (5.5, 4.5, 6.25, 7.5), (5.75, 3.5), (2.25,), (5.25, 4.25, 6.75), (2.75,))
_SMALLEST_FRAME = 2_000


def page_levels(ink: Gray, between: bool = False) -> Iterator[tuple[Gray, tuple[float, float]]]:
    """Each level, with the size of its pixels in the ink's; or the levels half an octave below those."""
    pyramid = Pyramid(ink)
    for n in range(1, max(int(math.log(ink.size / _SMALLEST_PAGE, 4)), 1) + 1):
        yield shrink(pyramid, n + 0.5 * between)


def frame_levels(frame: Pyramid, sweep: int | None) -> Iterator[tuple[Gray, tuple[float, float]]]:
    """Each level, with the size of its pixels in the frame's."""
    excess = round(math.log2(frame.width * frame.height / _REFERENCE))
    for half_octaves in _STILL if sweep is None else _SWEEPS[sweep % len(_SWEEPS)]:
        octaves = (half_octaves + excess) / 2
        if frame.width * frame.height >= _SMALLEST_FRAME * 4**octaves and octaves >= -0.5:
            yield shrink(frame, octaves)


def shrink(frame: Pyramid, octaves: float) -> tuple[Gray, tuple[float, float]]:
    n = max(math.floor(octaves), 0)
    level = frame.level(n)
    height, width = level.shape
    if octaves != n:
        size = max(round(width * 2 ** (n - octaves)), 1), max(round(height * 2 ** (n - octaves)), 1)
        level = np.asarray(cv2.resize(level, size, interpolation=cv2.INTER_LINEAR), np.uint8)
    return level, (2**n * width / level.shape[1], 2**n * height / level.shape[0])
