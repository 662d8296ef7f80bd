"""Descriptors of the pixels around a keypoint: OpenCV's SIFT and ORB."""

import math
from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np

from spotter.core.arrays import Gray
from spotter.methods.composed import Features
from spotter.methods.parts.detectors import orb_detector

_SIFT_BASE_SIZE = 3.2  # A keypoint's size at the bottom of octave 0.
_ORB_BASE_SIZE = 7.0  # The size of a region that ORB's 31-pixel patch suits, with its surroundings.
_ORB_LEVELS = 8
_LEAST_SIDE = 16  # Of an octave that is worth describing from.


def sift(image: Gray, most: int, mask: Gray | None = None) -> Features:
    """The `most` largest keypoints, or all for 0. The strongest would be specks that no camera resolves."""
    keypoints, vectors = _sift().detectAndCompute(image, mask)
    found = _features(keypoints, vectors, 128)
    kept = np.argsort([-point.size for point in keypoints], kind="stable")[: most or None]
    return Features(found.points[kept], found.vectors[kept])


def sift_at(image: Gray, keypoints: Sequence[cv2.KeyPoint]) -> Features:
    """SIFT at another detector's keypoints, each taken from the level of the pyramid that suits its size."""
    top = 3 * max(int(math.log2(min(image.shape) / _LEAST_SIDE)), 0) + 2
    for point in keypoints:
        octave, layer = divmod(min(max(round(3 * math.log2(point.size / _SIFT_BASE_SIZE)), 0), top), 3)
        point.octave = octave | layer << 8
    return _features(*_sift().compute(image, keypoints), 128) if keypoints else _features((), None, 128)


def orb(image: Gray, most: int) -> Features:
    return _features(*orb_detector(image, most, _ORB_LEVELS).detectAndCompute(image, None), 32)


def orb_at(image: Gray, keypoints: Sequence[cv2.KeyPoint]) -> Features:
    describer = orb_detector(image, 0, _ORB_LEVELS)
    for point in keypoints:
        level = round(math.log(point.size / _ORB_BASE_SIZE, describer.getScaleFactor()))
        point.octave = min(max(level, 0), describer.getNLevels() - 1)
    return _features(*describer.compute(image, keypoints), 32) if keypoints else _features((), None, 32)


def _sift() -> cv2.SIFT:
    """OpenCV's defaults, with vectors as bytes, and without its usual quarter-pixel shift."""
    return cv2.SIFT.create(0, 3, 0.04, 10, 1.6, cv2.CV_8U, True)


def _features(keypoints: Sequence[cv2.KeyPoint], vectors: Any, width: int) -> Features:
    if not keypoints:
        return Features(np.zeros((0, 2), np.float32), np.zeros((0, width), np.uint8))
    return Features(np.asarray(cv2.KeyPoint.convert(keypoints), np.float32), vectors)
