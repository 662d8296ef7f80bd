"""Aligns a view with its page where the paper is bent more finely than it is tracked, as at a fold."""

import cv2
import numpy as np

from spotter.core.arrays import Gray, Points, Singles
from spotter.scanning.lighting import filled

_FEWEST = 12
_NEIGHBOURS = 5
_FLAT = 0.8  # Pixels by which nearly all points may be off, and the view be left as it is.
_CELL = 16


def bending(printed: Gray, seen: Gray, points: Points) -> Singles | None:
    """Where each pixel of the page lies in the view, from these of its points. None if it is flat."""
    if len(points) < _FEWEST:
        return None
    found, tracked, errors = cv2.calcOpticalFlowPyrLK(
        printed, seen, points, points.copy(), winSize=(25, 25), maxLevel=1
    )
    good = (tracked.ravel() > 0) & (errors.ravel() < 2 * np.median(errors) + 1)
    points, shifts = points[good], (found - points)[good]
    if len(points) < _FEWEST:
        return None
    # Each takes the median of its neighbours, since writing pulls at single points.
    nearest = np.linalg.norm(points - points[:, None], axis=-1).argsort(axis=1)[:, :_NEIGHBOURS]
    shifts = np.median(shifts[nearest], axis=1)
    if np.quantile(np.linalg.norm(shifts, axis=1), 0.95) < _FLAT:
        return None
    height, width = seen.shape
    grid = np.zeros((height // _CELL + 1, width // _CELL + 1, 3), np.float32)
    grid[tuple((points // _CELL).astype(int).T[::-1])] = np.column_stack([shifts, np.ones(len(shifts))])
    smooth = cv2.GaussianBlur(filled(grid[..., :2], grid[..., 2] > 0), (0, 0), 1)
    places = np.asarray(cv2.resize(smooth, (width, height)), np.float32)
    places[..., 0] += np.arange(width, dtype=np.float32)
    places[..., 1] += np.arange(height, dtype=np.float32)[:, None]
    return places
