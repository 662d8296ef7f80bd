"""One picture from several frames of a page, without the hands, shadows and noise of any."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from spotter.core.arrays import Colour, Doubles
from spotter.imaging.resize import scaled
from spotter.scanning.lines import largest, logarithm, without_print

_SIDE = 320  # Of the small pictures in which frames are compared.
_AGREE = 0.07  # In log brightness, between frames that show the same.
_LIGHT = 0.35  # By which paper may be darker than the lightest in the frame.
_BLURRED = 0.7  # A frame with less of the sharpest one's detail only fills in what the others hide.


class Aligned(NamedTuple):
    frame: Colour
    homography: Doubles
    """From the pixels of the combined picture to those of this frame."""


def combined(frames: Sequence[Aligned]) -> Colour:
    size, flags = frames[0].frame.shape[1::-1], cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    pictures = [
        np.asarray(cv2.warpPerspective(frame, homography, size, None, flags, cv2.BORDER_REPLICATE), np.uint8)
        for frame, homography in frames
    ]
    shades = np.array([logarithm(without_print(scaled(each, _SIDE / max(size)), 3)) for each in pictures])
    shades -= np.median((shades - shades[0]).reshape(len(shades), -1, 3), axis=1)[:, None, None]

    # Hands and shadows are darker than paper, so where any frame shows paper, that is believed, however
    # briefly. On a dark picture they may be the lighter, and there the majority decides.
    light = shades.min(axis=-1)
    ranked = np.take_along_axis(shades, light.argsort(axis=0)[..., None], axis=0)
    lightest, usual = ranked[-1], ranked[len(ranked) // 2]
    paper = np.median(lightest[light.max(axis=0) >= np.quantile(light.max(axis=0), 0.9)], axis=0)
    is_paper = (np.ptp(lightest - paper, axis=-1) < 2 * _AGREE) & ((paper - lightest).mean(axis=-1) < _LIGHT)
    is_paper &= (lightest - paper).mean(axis=-1) < 2 * _AGREE  # Or it is glare.
    errors = largest(shades - np.where(is_paper[..., None], lightest, usual))

    sharpness = np.array([cv2.norm(cv2.Laplacian(each[..., 1], cv2.CV_16S)) for each, _ in frames])
    total, sum_of_weights = np.zeros(pictures[0].shape, np.float32), np.zeros(size[::-1], np.float32)
    for picture, error, sharp in zip(pictures, errors, sharpness, strict=True):
        # A hand's rim is kept out too, unless no frame is better there.
        weight = np.exp(-cv2.dilate(error, np.ones((5, 5), np.uint8)).clip(0, 1) / (_AGREE / 3))
        weight = cv2.resize(weight * (1 if sharp >= _BLURRED * sharpness.max() else 0.02), size)
        total += cv2.multiply(picture, cv2.merge([weight] * 3), dtype=cv2.CV_32F)
        sum_of_weights += weight
    return np.asarray(cv2.divide(total, cv2.merge([sum_of_weights] * 3), dtype=cv2.CV_8U), np.uint8)
