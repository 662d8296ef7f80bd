"""Where a frame may show a further page."""

import cv2
import numpy as np

from spotter.core.arrays import Flags, Gray
from spotter.features.pyramid import Pyramid
from spotter.geometry.masks import MASK_SIDE


def uncovered_paper(mask: Gray, frame: Pyramid) -> Flags:
    """The part of the frame that is not explained, yet about as bright as the pages that are."""
    level = frame.level(max(int(np.log2(min(frame.width, frame.height) / MASK_SIDE)), 0))
    small = cv2.resize(level, (MASK_SIDE, MASK_SIDE), interpolation=cv2.INTER_NEAREST)
    return np.asarray((small > 0.85 * cv2.mean(small, mask)[0]) & (mask == 0))


def printed(frame: Pyramid) -> Flags:
    """Where the frame has fine detail throughout, and not only along an edge."""
    level = frame.level(max(int(np.log2(min(frame.size) / 256)), 0))
    detail = cv2.resize(
        cv2.absdiff(level, cv2.blur(level, (3, 3))), (MASK_SIDE, MASK_SIDE), interpolation=cv2.INTER_AREA
    )
    return np.asarray(cv2.medianBlur(detail, 5) >= 2)
