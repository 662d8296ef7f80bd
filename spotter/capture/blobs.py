"""What is wider than a pen's stroke: a highlighter or a filled box, a hand or a thing, and glare.

Pictures here have a pixel to about a millimetre, and no fine print.
"""

from typing import NamedTuple

import cv2
import numpy as np

from spotter.capture.masks import grown, having, mask_of, shrunk
from spotter.core.arrays import Colour, Gray
from spotter.scanning.lines import without_print


class BlobThresholds(NamedTuple):
    tint: float = 0.27  # The share of one channel that a colour takes, against the lightest. Lamps take less.
    solid: float = 0.5  # Of the paper around it: what is darker is no shadow.
    widest: int = 7  # What is as wide, and dark or like skin, is a thing that lies there.
    translucent: float = 0.75  # A highlighter leaves this much of its own colour's light.
    nib: int = 4  # By which a pen reaches beyond what is found of it.
    glare: float = 1.08  # Over the paper's usual brightness, if that is nearly white as well.


BLOBS = BlobThresholds()
_AROUND = 17


class Blobs(NamedTuple):
    marked: Gray
    darkness: Colour
    covered: Gray
    glare: Gray


def blobs_of(view: Colour, page: Colour, inside: Gray, hidden: Gray | None) -> Blobs:
    """`hidden` is a spot's."""
    limits, size = BLOBS, inside.shape[::-1]
    hand = np.zeros_like(inside) if hidden is None else mask_of(cv2.resize(hidden, size) > 80)
    # Only on white paper is it known what a printer has made of the page's colours.
    page_channels = cv2.split(page)
    lightest = np.minimum.reduce(page_channels)
    is_white = lightest >= min(np.quantile(lightest[::3, ::3], 0.9) - 25, 225)
    plain: Gray = inside & ~grown(mask_of(~is_white), 2)
    bare = (plain & ~hand)[::3, ::3] > 0
    if bare.sum() < 20:
        return Blobs(0 * inside, 0 * view, grown(hand, limits.nib), 0 * inside)
    white = np.median(view[::3, ::3][bare], axis=0).astype(np.float32) + 1
    blue, green, red = (channel / level for channel, level in zip(cv2.split(view), white, strict=True))
    high = np.maximum(np.maximum(blue, green), red) + np.float32(0.01)
    around = cv2.blur(without_print(high, _AROUND), (3, 3))
    tinted = mask_of(np.minimum(np.minimum(blue, green), red) < (1 - limits.tint) * high) & plain
    # The blue of a deep shadow is no colour of its own.
    tinted &= mask_of((high > 0.6) | (high < 0.8 * around) | (red > blue))
    solid = mask_of(high < limits.solid * around) & plain
    found: Gray = tinted | solid
    skin = mask_of((red > 1.08 * green) & (green > blue))
    opaque = found & (skin | mask_of(high < limits.translucent * around))
    things = shrunk(opaque, limits.widest // 2)
    edge = inside & ~shrunk(inside, 3)
    covered = hand | having(found, things | grown(hand, 2) | (edge & opaque))
    marked = having(found & ~covered, found, 6)
    # A highlighter takes none of its own colour's light, so a shadow on it is known and left out.
    light = np.where(solid > 0, around, np.maximum(high, limits.translucent * np.minimum(around, 1)))
    darkness = cv2.merge(
        [cv2.convertScaleAbs((1 - each / light).clip(0), alpha=255) for each in (blue, green, red)]
    )
    glare = mask_of((green > limits.glare) & (view[..., 1] > 238))
    darkness = cv2.bitwise_and(darkness, darkness, mask=grown(marked, 1))
    return Blobs(marked, np.asarray(darkness), grown(covered, limits.nib), grown(glare, 2))
