"""A rectangle seen by a camera. Corners run clockwise in the picture, from the page's top left."""

import cv2
import numpy as np

from spotter.core.arrays import Doubles

UNIT = np.array([(0, 0), (1, 0), (1, 1), (0, 1)], float)
_USUAL_FOCAL = 0.85  # Of the picture's long side: between a phone's and a webcam's.
_FOCALS = _USUAL_FOCAL * np.geomspace(0.5, 3, 40)


def homography_to(corners: Doubles) -> Doubles:
    """From page fractions."""
    return np.asarray(cv2.getPerspectiveTransform(UNIT.astype(np.float32), corners.astype(np.float32)), float)


def shape_of(corners: Doubles, size: tuple[int, ...]) -> tuple[float, float]:
    """The rectangle's width over its height, and the cosine of its corners, which is 0 if it is one.

    The focal length is the one that makes the corners square, as far as that stays near the usual.
    """
    sides = homography_to((corners - np.divide(size, 2)) / max(size))[:, :2]
    rays = sides * np.stack([np.ones_like(_FOCALS), np.ones_like(_FOCALS), _FOCALS], 1)[..., None]
    width, height = np.linalg.norm(rays, axis=1).T + 1e-12
    cosines = np.abs((rays[..., 0] * rays[..., 1]).sum(axis=1)) / (width * height)
    best = np.argmin((cosines / 0.02) ** 2 + (np.log(_FOCALS / _USUAL_FOCAL) / 0.25) ** 2)
    return float(width[best] / height[best]), float(cosines[best])


def area_of(corners: Doubles) -> float:
    """Negative if they run anticlockwise."""
    return float(cv2.contourArea(corners.astype(np.float32), oriented=True))


def shared_area(one: Doubles, other: Doubles) -> float:
    return float(cv2.intersectConvexConvex(one.astype(np.float32), other.astype(np.float32))[0])
