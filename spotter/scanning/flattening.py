"""A page in a frame, as a flat picture."""

from collections.abc import Sequence

import cv2
import numpy as np

from spotter.core.arrays import Box, Image, Singles
from spotter.geometry.warp import Warp
from spotter.imaging.resize import scaled
from spotter.scanning.perspective import area_of

_CELL = 8  # Pixels between the points that are mapped exactly.


def frame_places(warp: Warp, size: Sequence[int], box: Box = (0, 0, 1, 1)) -> Singles:
    """For each pixel of a picture of a box of the page, where it lies in the frame."""
    # Resizing takes its samples as the centres of cells, and needs one beyond each edge to go on linearly.
    axes = [
        low + (high - low) * (np.arange(-1, side // _CELL + 2) + 0.5) * _CELL / side
        for low, high, side in zip(box[:2], box[2:], size, strict=True)
    ]
    coarse = warp.to_frame(np.stack(np.meshgrid(*axes), axis=-1)).clip(-3e4, 3e4).astype(np.float32)
    fine = cv2.resize(coarse, None, fx=_CELL, fy=_CELL)
    return np.asarray(fine[_CELL : _CELL + size[1], _CELL : _CELL + size[0]], np.float32)


def flattened(frame: Image, warp: Warp, size: Sequence[int], how: int = cv2.INTER_LINEAR) -> Image:
    """The whole page. Beyond the frame, its border is repeated."""
    places = frame_places(warp, size)
    zoom = (abs(area_of(warp.outline())) / (size[0] * size[1])) ** 0.5
    if zoom > 1.5:  # Sampling would skip pixels.
        small = scaled(frame, 1.2 / zoom)
        shrunk = np.divide(small.shape[1::-1], frame.shape[1::-1]).astype(np.float32)
        frame, places = small, ((places + 0.5) * shrunk - 0.5).astype(np.float32)
    return np.asarray(cv2.remap(frame, places, None, how, borderMode=cv2.BORDER_REPLICATE), np.uint8)
