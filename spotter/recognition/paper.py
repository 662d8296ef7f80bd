"""Where a frame may show a further page."""

import cv2
import numpy as np

from spotter.core.arrays import Flags, Gray
from spotter.features.pyramid import Pyramid
from spotter.geometry.masks import MASK_SIDE

_SHEET = 0.1, 0.45  # A far sheet's extent, as a share of the frame's short side.


def uncovered_paper(mask: Gray, frame: Pyramid) -> Flags:
    """The part of the frame that is not explained, yet about as bright as the pages that are."""
    small = cv2.resize(frame.at_least(MASK_SIDE), (MASK_SIDE, MASK_SIDE), interpolation=cv2.INTER_NEAREST)
    return np.asarray((small > 0.85 * cv2.mean(small, mask)[0]) & (mask == 0))


def small_sheet(frame: Pyramid) -> tuple[slice, slice] | None:
    """The rows and columns around the largest bright patch, if that is a sheet far from the camera."""
    small = frame.at_least(MASK_SIDE)
    paper = cv2.dilate(small, np.ones((2, 2), np.uint8))
    bright = paper > (int(paper.max()) + int(np.median(paper))) / 2
    boxes = cv2.connectedComponentsWithStats(bright.view(np.uint8))[2][1:]
    sides = boxes[:, 2:4].max(axis=1) / min(small.shape)
    boxes = boxes[(sides > _SHEET[0]) & (sides < _SHEET[1]) & (boxes[:, 4] > 0.4 * boxes[:, 2] * boxes[:, 3])]
    if not len(boxes):
        return None
    left, top, width, height = (boxes[boxes[:, 4].argmax(), :4] * round(frame.height / len(small))).tolist()
    return np.s_[top : top + height, left : left + width]


def printed(frame: Pyramid) -> Flags:
    """Where the frame has fine detail throughout, and not only along an edge."""
    level = frame.at_least(256)
    detail = cv2.resize(
        cv2.absdiff(level, cv2.blur(level, (3, 3))), (MASK_SIDE, MASK_SIDE), interpolation=cv2.INTER_AREA
    )
    return np.asarray(cv2.medianBlur(detail, 5) >= 2)
