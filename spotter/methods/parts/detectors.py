"""Detectors whose keypoints come in scale levels, each to be sampled and described apart (algorithm 4).

They take images of about 200 dpi and work at half that, where print is blobs rather than strokes.
"""

import math
from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from spotter.core.arrays import Gray
from spotter.features.keypoints import blob_response, find_keypoints
from spotter.imaging.resize import rescaled, scaled
from spotter.methods.parts.keypoints import Keypoints

Level = tuple[float, Keypoints]
"""The spacing that suits the level, and its keypoints, both in pixels of the image."""

_HALF = 0.5
_EXTREMA_SCALES = (2**-1.5, 2**-2, 2**-2.5)  # From blobs that are a few letters to blobs that are words.
_BLUR = 0.9  # Sigma. Without it SIFT and FAST fire on noise and on the stairs of slanted edges.
_ORB_STEP, _ORB_LEVELS = 1.2, 5
_EXTREMA_GAP, _SIFT_GAP, _ORB_GAP = 4, 2, 3  # In a level's pixels.
_SIFT_CONTRAST = 0.02  # Half the usual, to make up for the blur.
_PIXELS_A_KEYPOINT = 100  # Bounds the work on noise and halftones.


def extrema(image: Gray) -> Iterator[Level]:
    """The maxima of a difference of Gaussian blurs, as the default method finds them."""
    half = scaled(image, _HALF)
    for scale in _EXTREMA_SCALES:
        small = scaled(half, scale / _HALF)
        found = find_keypoints(blob_response(small), small.size // _PIXELS_A_KEYPOINT + 1)
        yield _EXTREMA_GAP / scale, Keypoints(rescaled(found["position"], small, image), found["strength"])


def sift(image: Gray) -> Iterator[Level]:
    half = _blurred_half(image)
    found = cv2.SIFT.create(half.size // _PIXELS_A_KEYPOINT + 1, 3, _SIFT_CONTRAST).detect(half)
    octaves = np.array([point.octave & 255 for point in found], np.uint8).view(np.int8)
    return _levels(found, octaves.tolist(), 2, _SIFT_GAP, half, image)


def orb(image: Gray) -> Iterator[Level]:
    half = _blurred_half(image)
    detector = orb_detector(half, 4 * half.size // _PIXELS_A_KEYPOINT + 1, _ORB_LEVELS)
    detector.setScoreType(cv2.ORB_FAST_SCORE)
    found = detector.detect(half)
    return _levels(found, [point.octave for point in found], _ORB_STEP, _ORB_GAP, half, image)


def orb_detector(image: Gray, most: int, levels: int) -> cv2.ORB:
    """OpenCV fails on a level that has shrunk to nothing."""
    fitting = 1 + int(math.log(min(image.shape), _ORB_STEP))
    return cv2.ORB.create(most, _ORB_STEP, min(levels, fitting), edgeThreshold=16)


def _blurred_half(image: Gray) -> Gray:
    return np.asarray(cv2.GaussianBlur(scaled(image, _HALF), (0, 0), _BLUR))


def _levels(
    found: Sequence[cv2.KeyPoint], octaves: list[int], step: float, gap: float, source: Gray, image: Gray
) -> Iterator[Level]:
    points = rescaled(np.array([point.pt for point in found], np.float32), source, image)
    keypoints = Keypoints(points, np.array([point.response for point in found], np.float32))
    for octave in sorted(set(octaves)):
        yield gap * step**octave / _HALF, keypoints[np.equal(octaves, octave)]
