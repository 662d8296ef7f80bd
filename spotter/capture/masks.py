"""Pictures that are 0 or 255."""

import cv2
import numpy as np

from spotter.core.arrays import Flags, Gray


def square(side: int) -> Gray:
    return np.ones((side, side), np.uint8)


def mask_of(flags: Flags) -> Gray:
    return flags.astype(np.uint8) * np.uint8(255)


def grown(mask: Gray, pixels: int) -> Gray:
    return np.asarray(cv2.dilate(mask, square(2 * pixels + 1)), np.uint8)


def shrunk(mask: Gray, pixels: int) -> Gray:
    """From the picture's border too."""
    return np.asarray(cv2.erode(mask, square(2 * pixels + 1), borderValue=(0,)), np.uint8)


def stretched(mask: Gray, size: tuple[int, ...]) -> Gray:
    return np.asarray(cv2.resize(mask, size, interpolation=cv2.INTER_NEAREST), np.uint8)


def having(mask: Gray, seeds: Gray, least: int = 1) -> Gray:
    """The connected parts of a mask that have at least so many pixels of `seeds`."""
    kept = np.zeros_like(mask)
    if (found := cv2.findNonZero(mask)) is not None:
        count, parts = cv2.connectedComponents(mask)
        places = tuple(found.reshape(-1, 2).T[::-1])
        own = parts[places]
        kept[places] = mask_of(np.bincount(own[seeds[places] > 0], minlength=count) >= least)[own]
    return kept
