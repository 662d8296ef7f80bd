"""Where a page lies in a frame: a homography, and on bent paper a smooth residual on top of it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from spotter.core.arrays import Doubles, Singles
from spotter.core.jit import helper, kernel
from spotter.core.linalg import determinant, invert

FLAT = np.zeros((2, 2, 2))
"""The displacement of flat paper."""
_NEAR = 0.02  # Paper nearer than this share of its farthest corner's depth counts as behind the camera.


@dataclass(frozen=True, eq=False)
class Warp:
    homography: Doubles
    """Maps page fractions to frame pixels. The third coordinate is positive on what is visible."""
    displacement: Doubles | None = None
    """(rows, columns, 2) grid in page fractions, on a grid from corner to corner of the page. A point
    of the page is shifted before the homography maps it."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "homography", np.ascontiguousarray(self.homography, np.float64))

    @property
    def grid(self) -> Doubles:
        return FLAT if self.displacement is None else self.displacement

    @property
    def normalised(self) -> Doubles:
        """The homography with 1 as its last element, unless the page's origin is behind the camera."""
        h = self.homography
        return h / h[2, 2] if h[2, 2] > 1e-3 else h.copy()

    @property
    def mirrored(self) -> bool:
        return determinant(self.homography) < 0

    def to_frame(self, points: ArrayLike) -> Doubles:
        return self._map(points, inverse=False)

    def to_page(self, points: ArrayLike) -> Doubles:
        return self._map(points, inverse=True)

    def _map(self, points: ArrayLike, inverse: bool) -> Doubles:
        mapped = np.array(points, np.float64, order="C")
        if mapped.shape[-1:] != (2,):
            raise ValueError(f"points must have the shape (..., 2), not {mapped.shape}")
        matrix = invert(self.homography) if inverse else self.homography
        _map_points(matrix, self.grid, inverse, mapped.reshape(-1, 2))
        return mapped

    def outline(self) -> Doubles:
        corners = self._clip([])
        mapped = corners @ self.homography[:, :2].T + self.homography[:, 2]
        return mapped[:, :2] / mapped[:, 2:]

    def region(self, size: tuple[int, int]) -> Doubles:
        x, y, w = self.homography
        edges = [x + 0.5 * w, (size[0] - 0.5) * w - x, y + 0.5 * w, (size[1] - 0.5) * w - y]
        return self._clip([edge.tolist() for edge in edges]).clip(0, 1)

    def _clip(self, limits: list[list[float]]) -> Doubles:
        """The part of the page in front of the camera where a*u + b*v + c >= 0 for each limit."""
        a, b, c = self.homography[2].tolist()
        polygon = [(0.0, 0.0), (1.0, 0.0), (1.0, 1.0), (0.0, 1.0)]
        for a, b, c in [(a, b, c - _NEAR * (max(a, 0) + max(b, 0) + c)), *limits]:  # noqa: B020
            kept = []
            for (u, v), (next_u, next_v) in zip(polygon, polygon[1:] + polygon[:1], strict=True):
                here, there = a * u + b * v + c, a * next_u + b * next_v + c
                if here >= 0:
                    kept.append((u, v))
                if here * there < 0:
                    share = here / (here - there)
                    kept.append((u + share * (next_u - u), v + share * (next_v - v)))
            polygon = kept
        return np.array(polygon).reshape(-1, 2)


@helper
def displacement_at(displacement: Doubles, u: float, v: float) -> tuple[float, float]:
    rows, columns = displacement.shape[0] - 1, displacement.shape[1] - 1
    x, y = (min(u, 1.0) if u > 0 else 0.0) * columns, (min(v, 1.0) if v > 0 else 0.0) * rows
    i, j = min(int(y), rows - 1), min(int(x), columns - 1)
    x, y = x - j, y - i
    a, b, c, d = (1 - x) * (1 - y), x * (1 - y), (1 - x) * y, x * y
    return (
        a * displacement[i, j, 0]
        + b * displacement[i, j + 1, 0]
        + c * displacement[i + 1, j, 0]
        + d * displacement[i + 1, j + 1, 0],
        a * displacement[i, j, 1]
        + b * displacement[i, j + 1, 1]
        + c * displacement[i + 1, j, 1]
        + d * displacement[i + 1, j + 1, 1],
    )


@helper
def project(h: Doubles, u: float, v: float) -> tuple[float, float]:
    """What lies behind the camera goes far outside any frame."""
    w = max(h[2, 0] * u + h[2, 1] * v + h[2, 2], 1e-12)
    return (h[0, 0] * u + h[0, 1] * v + h[0, 2]) / w, (h[1, 0] * u + h[1, 1] * v + h[1, 2]) / w


@helper
def affine_at(
    h: Doubles, grid: Doubles, u: float, v: float, unit: Doubles, side: int, shrunk: float, at: Singles
) -> tuple[float, float]:  # fmt: skip
    """Where a square of `side` pixels, each `unit` page fractions, lies in a frame that is `shrunk` times
    smaller. Fills `at` with the centre and the slope each way, and returns the centre at full precision."""
    x = y = 0.0
    for k in range(3):
        across, down = (k == 1) * side / 2 * unit[0], (k == 2) * side / 2 * unit[1]
        du, dv = displacement_at(grid, u + across, v + down)
        x1, y1 = project(h, u + across + du, v + down + dv)
        du, dv = displacement_at(grid, u - across, v - down)
        x0, y0 = project(h, u - across + du, v - down + dv)
        at[2 * k], at[2 * k + 1] = (x1 - x0) / (side * shrunk), (y1 - y0) / (side * shrunk)
        if k == 0:
            x, y = (x0 + 0.5) / shrunk - 0.5, (y0 + 0.5) / shrunk - 0.5
    at[0], at[1] = x, y
    return x, y


@kernel
def _map_points(h: Doubles, displacement: Doubles, inverse: bool, points: Doubles) -> None:
    for i in range(len(points)):
        if inverse:
            bent_u, bent_v = project(h, points[i, 0], points[i, 1])
            u, v = bent_u, bent_v
            for _ in range(12):
                du, dv = displacement_at(displacement, u, v)
                u, v = bent_u - du, bent_v - dv
            points[i, 0], points[i, 1] = u, v
        else:
            du, dv = displacement_at(displacement, points[i, 0], points[i, 1])
            points[i, 0], points[i, 1] = project(h, points[i, 0] + du, points[i, 1] + dv)
