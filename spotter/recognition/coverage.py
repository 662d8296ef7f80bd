"""A coarse mask of the part of a frame that confirmed pages explain."""

from collections.abc import Iterable

import cv2
import numpy as np
from numpy.typing import NDArray

from spotter.features.pyramid import Gray, Pyramid
from spotter.recognition.pose import Pose

_SIDE = 64


def coverage(poses: Iterable[Pose], frame: Pyramid) -> Gray | None:
    """None if there are no poses."""
    mask = None
    for pose in poses:
        mask = np.zeros((_SIDE, _SIDE), np.uint8) if mask is None else mask
        region = pose.region((frame.width, frame.height))
        if len(region):
            corners = (
                Pose(pose.homography).to_frame(region) * (_SIDE / frame.width, _SIDE / frame.height) - 0.5
            )
            cv2.fillConvexPoly(mask, np.rint(16 * corners.clip(-1, _SIDE)).astype(np.int32), (1,), shift=4)
    return mask


def covered(mask: Gray, points: NDArray[np.floating], frame: Pyramid) -> NDArray[np.bool_]:
    columns = (points[:, 0] * (_SIDE / frame.width)).astype(np.intp).clip(0, _SIDE - 1)
    rows = (points[:, 1] * (_SIDE / frame.height)).astype(np.intp).clip(0, _SIDE - 1)
    return np.asarray(mask[rows, columns] > 0)


def uncovered_share(mask: Gray | None) -> float:
    return 1.0 if mask is None else 1 - cv2.countNonZero(mask) / mask.size


def overlap(a: Pose, b: Pose, frame: Pyramid) -> float:
    """The share of the smaller of two pages in view that the other covers."""
    first, second = coverage([a], frame), coverage([b], frame)
    assert first is not None and second is not None
    return cv2.countNonZero(first & second) / max(min(cv2.countNonZero(first), cv2.countNonZero(second)), 1)


def uncovered_paper(mask: Gray, frame: Pyramid) -> float:
    """The share of the frame that is not explained, yet about as bright as the pages that are."""
    level = frame.level(max(int(np.log2(min(frame.width, frame.height) / _SIDE)), 0))
    small = cv2.resize(level, (_SIDE, _SIDE), interpolation=cv2.INTER_NEAREST)
    return np.count_nonzero((small > 0.85 * cv2.mean(small, mask)[0]) & (mask == 0)) / mask.size
