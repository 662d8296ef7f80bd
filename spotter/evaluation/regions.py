"""Polygons on a page, in page fractions, and how much they overlap."""

import cv2
import numpy as np

from spotter.core.arrays import Doubles
from spotter.geometry.warp import Warp


def box(left: float, top: float, right: float, bottom: float) -> Doubles:
    return np.array([(left, top), (right, top), (right, bottom), (left, bottom)], float)


def _parts(rows: tuple[str, ...]) -> dict[str, Doubles]:
    return {
        f"{row} {side}": box(x / 2, y / len(rows), (x + 1) / 2, (y + 1) / len(rows))
        for y, row in enumerate(rows)
        for x, side in enumerate(("left", "right"))
    }


PAGE = box(0, 0, 1, 1)
QUARTERS = _parts(("top", "bottom"))
SIXTHS = _parts(("top", "middle", "bottom"))


def _signed_area(polygon: Doubles) -> float:
    (x, y), (next_x, next_y) = polygon.T, np.roll(polygon, -1, 0).T
    return float(x @ next_y - y @ next_x) / 2


def area(polygon: Doubles) -> float:
    return abs(_signed_area(polygon))


def shared_area(spotted: Doubles, true: Doubles) -> float:
    """The true region may have any shape. A spotted one is a frame's shadow on a page, so it is convex."""
    if len(spotted) < 3:
        return 0
    hull = spotted[cv2.convexHull(spotted.astype(np.float32), returnPoints=False).ravel().astype(int)]
    for start, (dx, dy) in zip(hull, np.roll(hull, -1, 0) - hull, strict=True):
        inside = (true - start) @ (-dy, dx)
        kept = []
        for i in range(len(true)):
            if inside[i - 1] * inside[i] < 0:
                kept.append(true[i] + (true[i - 1] - true[i]) * inside[i] / (inside[i] - inside[i - 1]))
            if inside[i] >= 0:
                kept.append(true[i])
        true = np.array(kept).reshape(-1, 2)
    return area(true)


def overlap(spotted: Doubles, true: Doubles) -> float:
    """The share of the spotted region that lies in the true one."""
    return shared_area(spotted, true) / whole if (whole := area(spotted)) else 0


def jaccard(spotted: Doubles, true: Doubles) -> float:
    shared = shared_area(spotted, true)
    return shared / (area(spotted) + area(true) - shared) if shared else 0


def crosses_itself(polygon: Doubles) -> bool:
    edges, offsets = np.roll(polygon, -1, 0) - polygon, polygon[None] - polygon[:, None]
    sides = edges[:, None, 0] * offsets[..., 1] - edges[:, None, 1] * offsets[..., 0]
    straddles = sides * np.roll(sides, -1, 1) < -1e-18
    return bool((straddles & straddles.T).any())


def is_convex(polygon: Doubles) -> bool:
    turns = np.array([_signed_area(np.roll(polygon, -i, 0)[:3]) for i in range(len(polygon))])
    return bool((turns > 0).all() or (turns < 0).all())


def page_jaccard(found: Doubles, true: Doubles) -> float:
    """SmartDoc's measure for homographies: the Jaccard index of their outlines in the true page's plane."""
    corners = np.column_stack([PAGE, np.ones(4)]) @ np.linalg.solve(true, found).T
    if not ((corners[:, 2] > 0).all() or (corners[:, 2] < 0).all()):  # The outline crosses the horizon.
        return 0
    return jaccard(PAGE, corners[:, :2] / corners[:, 2:])


def in_view(homography: Doubles, size: tuple[int, int]) -> Doubles:
    """The polygon of a page that a frame shows. The homography may have either sign, as other tools' do."""
    return max((Warp(sign * homography).region(size) for sign in (1, -1)), key=area)
