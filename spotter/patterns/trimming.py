"""From a picture as people crop it to the pattern that they mean."""

from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from spotter.core.arrays import Gray, Singles
from spotter.errors import SpotterError
from spotter.imaging.resize import scaled

_LARGEST = 640  # Pixels across; nothing is compared in more detail.
_SMALLEST = 12
_CONTRAST = 20  # Shades from paper to ink, below which a picture is blank.
_PALEST = 14  # Shades below even paper from which a pixel is ink: a logo's yellow is little more.
_SURELY_INK = 0.25  # The share of the contrast from which it is ink however rough the paper.
_CUT = 0.3  # With more of a side in ink, the crop does not merely touch the pattern there.
_DEPTHS = 0, 0.05, 0.1, 0.15  # It must be so this far in too, or that ink is a frame.
_SCRAP = 0.15  # Ink that reaches further into the crop than this share is no neighbour's.
_DUST = 0.015  # The smallest lone blots are dust, up to this share of all the ink.
_NEAR = 0.03  # Blots closer than this share of the picture's side belong together.


class Trimmed(NamedTuple):
    image: Gray
    """Cut to its ink, and at full contrast."""
    outline: Singles
    cut: tuple[bool, ...]
    """For the top, bottom, left and right: whether the crop went through ink."""


def trim(picture: Gray) -> Trimmed:
    if min(picture.shape) < _SMALLEST // 2 or max(picture.shape) < _SMALLEST:
        raise SpotterError(f"the pattern is too small: it needs {_SMALLEST} pixels across")
    small = shrunk(picture, 2 * _LARGEST)
    smooth = np.asarray(cv2.GaussianBlur(small, (3, 3), 0.7), np.uint8)
    darkest, lightest = cv2.minMaxLoc(smooth)[:2]
    if lightest - darkest < _CONTRAST:
        raise SpotterError("the pattern is blank")
    # Paper is what surrounds the picture or, inside a tightly cropped frame, a lighter and even shade.
    grain, paper = np.quantile(np.concatenate(_sides(smooth)), (0.4, 0.8))
    low, high = np.quantile(smooth, (0.65, 0.9))
    if high - low < _CONTRAST and high > paper + _PALEST / 2:
        grain, paper = low, high
    if lightest - paper > 0.5 * (paper - darkest):  # A piece of a photograph, or of a dark ground.
        image = _stretched(shrunk(small, _LARGEST), darkest, lightest)
        return Trimmed(image, _outline(np.ones_like(image)), (True,) * 4)
    depth = min(max(4 * (paper - grain), _PALEST), _SURELY_INK * (paper - darkest))
    ink = _without_litter((smooth < paper - depth).astype(np.uint8))
    x, y, width, height = cv2.boundingRect(ink)
    ratio = np.divide(picture.shape, small.shape)[::-1]
    (left, top), (right, bottom) = np.rint([(x, y), (x + width, y + height)] * ratio).astype(int)
    if max(right - left, bottom - top) < _SMALLEST:
        raise SpotterError(f"the pattern is too small: its ink needs {_SMALLEST} pixels across")
    image = shrunk(picture[top:bottom, left:right], _LARGEST)
    scale = np.divide(image.shape[::-1], (width, height))
    outline = (_outline(ink[y : y + height, x : x + width]) + 0.5) * scale - 0.5
    inked = [[side.mean() for side in _sides(ink, int(share * min(ink.shape)))] for share in _DEPTHS]
    cut = tuple((np.min(inked, axis=0) > _CUT).tolist())
    return Trimmed(_stretched(image, darkest, paper), outline.astype(np.float32), cut)


def _sides(image: NDArray[Any], within: int = 0) -> list[NDArray[Any]]:
    return [image[within], image[-1 - within], image[:, within], image[:, -1 - within]]


def _stretched(image: Gray, black: float, white: float) -> Gray:
    return np.interp(np.arange(256), (black, white), (0, 255)).astype(np.uint8)[image]


def _without_litter(ink: Gray) -> Gray:
    """Drop dust, and what a loose crop cut off its neighbours."""
    reach = int(_NEAR * max(ink.shape)) | 1
    count, groups = cv2.connectedComponents(cv2.dilate(ink, np.ones((reach, reach), np.uint8)))
    labels = np.where(ink, groups, 0).astype(np.intp)
    shares = np.bincount(labels[ink > 0], minlength=count) / np.count_nonzero(ink)
    cut = np.zeros(count, bool)
    cut[np.concatenate(_sides(labels))] = True
    order, keep = np.argsort(shares), np.ones(count, bool)
    keep[order] = np.cumsum(shares[order]) > _DUST
    keep[0] = False
    sides = sum(bool(side.any()) for side in _sides(ink))
    if sides < 4 and shares[~cut].sum() > 0.6:  # A tight crop touches every side with the pattern itself.
        depth = int(_SCRAP * min(ink.shape)) + 1
        cut[labels[depth:-depth, depth:-depth]] = False
        keep &= ~cut
    return np.asarray(keep[labels], np.uint8)


def _outline(mask: Gray) -> Singles:
    contours, _ = cv2.findContours(np.ascontiguousarray(mask), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    return np.concatenate(contours).astype(np.float32)


def shrunk(image: Gray, side: int) -> Gray:
    return scaled(image, side / max(image.shape)) if side < max(image.shape) else image
