"""A coarse mask of the part of a frame that confirmed pages explain."""

from collections.abc import Iterable

import cv2
import numpy as np
from numpy.typing import NDArray

from spotter.core.arrays import Flags, Gray
from spotter.geometry.warp import Warp

MASK_SIDE = 64


def coverage(warps: Iterable[Warp], size: tuple[int, int]) -> Gray | None:
    """None if there are no warps."""
    mask = None
    for warp in warps:
        mask = np.zeros((MASK_SIDE, MASK_SIDE), np.uint8) if mask is None else mask
        region = warp.region(size)
        if len(region):
            corners = (
                Warp(warp.homography).to_frame(region) * (MASK_SIDE / size[0], MASK_SIDE / size[1]) - 0.5
            )
            cv2.fillConvexPoly(
                mask, np.rint(16 * corners.clip(-1, MASK_SIDE)).astype(np.int32), (1,), shift=4
            )
    return mask


def covered(mask: Gray, points: NDArray[np.floating], size: tuple[int, int]) -> Flags:
    columns = (points[:, 0] * (MASK_SIDE / size[0])).astype(np.intp).clip(0, MASK_SIDE - 1)
    rows = (points[:, 1] * (MASK_SIDE / size[1])).astype(np.intp).clip(0, MASK_SIDE - 1)
    return np.asarray(mask[rows, columns] > 0)


def uncovered_share(mask: Gray | None) -> float:
    return 1.0 if mask is None else 1 - cv2.countNonZero(mask) / mask.size


def overlap(a: Warp, b: Warp, size: tuple[int, int]) -> float:
    """The share of the smaller of two pages in view that the other covers."""
    first, second = coverage([a], size), coverage([b], size)
    assert first is not None and second is not None
    return cv2.countNonZero(first & second) / max(min(cv2.countNonZero(first), cv2.countNonZero(second)), 1)
