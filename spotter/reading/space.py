"""A spotted page for drawing in three dimensions: a mesh that follows the paper, and its pose."""

import math
from typing import Any, NamedTuple

import cv2
import numpy as np

from spotter.core.arrays import Doubles
from spotter.errors import UsageError
from spotter.geometry.warp import Warp
from spotter.results import Spot

_MESH_POINTS = 17  # On a side. Cells this small can be drawn as flat triangles.
_FAR = 1e6  # Pixels. A point beyond this is beside or behind the camera.
_MESH = np.stack(np.meshgrid(*[np.linspace(0, 1, _MESH_POINTS)] * 2), axis=-1).reshape(-1, 2)


class Intrinsics(NamedTuple):
    """A pinhole camera's focal lengths and centre, in pixels of the frame."""

    fx: float
    fy: float
    cx: float
    cy: float

    @classmethod
    def parse(cls, given: object) -> "Intrinsics":
        try:
            numbers: Any = given.replace(",", " ").split() if isinstance(given, str) else given
            camera = cls(*map(float, numbers))
            if min(camera.fx, camera.fy) >= 1 and all(abs(number) < _FAR for number in camera):
                return camera
        except (TypeError, ValueError, OverflowError):
            pass
        raise UsageError("intrinsics must be four numbers, fx,fy,cx,cy, in pixels")

    @property
    def matrix(self) -> Doubles:
        return np.array([[self.fx, 0, self.cx], [0, self.fy, self.cy], [0, 0, 1.0]])


def mesh(spot: Spot) -> dict[str, Any]:
    """Frame pixels for an even grid over the page, by rows; None for a point that is behind the camera."""
    pixels = spot.to_frame(_MESH)
    points = pixels.round(2).tolist()
    for lost in np.flatnonzero(~(np.abs(pixels).max(axis=1) < _FAR)):
        points[lost] = None
    return {"columns": _MESH_POINTS, "rows": _MESH_POINTS, "points": points}


def pose(spot: Spot, size: tuple[float, float], camera: Intrinsics) -> dict[str, Any] | None:
    """The rigid motion from a page of `size` to the camera, in OpenCV's axes and the units of `size`."""
    corners = spot.region
    if len(corners) < 3:
        return None
    # The homography was fitted to what is in view, so only there can it be trusted.
    seen = np.vstack([corners, (corners + np.roll(corners, 1, axis=0)) / 2, corners.mean(axis=0)])
    pixels, paper = Warp(spot.homography).to_frame(seen), np.column_stack([seen * size, np.zeros(len(seen))])
    lens = np.zeros(5)
    try:
        _, turn, shift = cv2.solvePnP(paper, pixels, camera.matrix, lens, flags=cv2.SOLVEPNP_SQPNP)
        turn, shift = cv2.solvePnPRefineLM(paper, pixels, camera.matrix, lens, turn, shift)
    except cv2.error:  # A sliver of the page is in view.
        return None
    misses = cv2.projectPoints(paper, turn, shift, camera.matrix, lens)[0].reshape(-1, 2) - pixels
    error = float(np.linalg.norm(misses) / math.sqrt(len(seen)))
    if not math.isfinite(error):
        return None
    return {
        "rotation": np.round(cv2.Rodrigues(turn)[0], 6).tolist(),
        "translation": np.round(shift.ravel(), 4).tolist(),
        "error": round(error, 2),
    }
