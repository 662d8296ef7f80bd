"""Estimating a camera's focal length from views of pages whose shape is known.

A page's two axes are at right angles and have the same scale, so a homography gives two equations in the
focal length (Zhang, 2000). Pixels are taken to be square, and the principal point to be the frame's centre.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from spotter.core.arrays import Doubles
from spotter.geometry.warp import Warp
from spotter.reading.space import Intrinsics
from spotter.results import Spot


class Thresholds(NamedTuple):
    usual: float = 0.8
    """The prior focal length, over the frame's long side: 64 degrees, between a webcam and a phone."""
    spread: float = 0.3
    """The prior's standard deviation, in the logarithm."""
    stretch: float = 0.002
    """The share by which a printer may stretch a page one way."""
    noise: float = 0.5
    """Pixels by which a homography of flat paper may be wrong."""
    bend: float = 4.0
    """Pixels of further error for each pixel by which the paper departs from the homography."""
    outlier: float = 3.0
    """Standard deviations beyond which a view's pull weakens."""
    step: float = 0.05
    """Radians of tilt that make another view. The errors of one view repeat, so it counts only once."""
    rate: float = 0.1
    """The least weight of a new frame among those of its view."""
    views: int = 24
    """How many are kept. The oldest are forgotten, so that the estimate follows a zoom."""


FOCAL = Thresholds()
_LOGS = np.linspace(math.log(0.25), math.log(5), 1200)  # The focal lengths that are tried.
_SQUARES = np.exp(2 * _LOGS)
_PRIOR = ((_LOGS - math.log(FOCAL.usual)) / FOCAL.spread) ** 2 / 2
_Tilt = tuple[int, int]


class Estimate(NamedTuple):
    intrinsics: Intrinsics
    uncertainty: float
    """The focal length's standard deviation, as a share of it."""


class FocalLength:
    """One camera's estimate: the posterior mean, from a prior and the views so far."""

    def __init__(self) -> None:
        self._sides: list[int] = []
        self._views: dict[_Tilt, tuple[int, Doubles]] = {}
        """Each view's count of frames and their mean cost, oldest first."""

    def update(self, spots: Sequence[Spot], sizes: Sequence[tuple[float, float]]) -> Estimate:
        """Take in one frame's spots, at least one, with their pages' sizes in any unit."""
        width, height = spots[0].size
        # Another resolution may be another crop of the sensor, but a phone that is turned keeps its lens.
        sides = sorted((width, height))
        views = dict(self._views) if sides == self._sides else {}
        for spot, size in zip(spots, sizes, strict=True):
            if spot.state != "held" and (evidence := _evidence(spot, size)):
                tilt, cost = evidence
                frames, mean = views.pop(tilt, (0, cost))
                views[tilt] = frames + 1, mean + (cost - mean) * max(1 / (frames + 1), FOCAL.rate)
        self._sides, self._views = sides, dict(list(views.items())[-FOCAL.views :])
        total = sum((cost for _, cost in self._views.values()), _PRIOR)
        weights = np.exp(total.min() - total)
        centre = np.average(_LOGS, weights=weights)
        deviation = math.sqrt(np.average((_LOGS - centre) ** 2, weights=weights))
        focal = round(math.exp(centre) * sides[1], 1)
        return Estimate(Intrinsics(focal, focal, (width - 1) / 2, (height - 1) / 2), deviation)


def _evidence(spot: Spot, size: tuple[float, float]) -> tuple[_Tilt, Doubles] | None:
    """A view's tilt, and its negative log-likelihood at each focal length. That is level if square-on."""
    seen = spot.region
    if len(seen) < 3:
        return None
    seen = np.vstack([seen, (seen + seen.mean(axis=0)) / 2])
    pixels = Warp(spot.homography).to_frame(seen)
    breadth = math.sqrt(max(np.linalg.eigvalsh(np.cov(pixels.T))[0], 0))  # Across its narrowest.
    if not breadth > 1:
        return None
    bend = math.sqrt(np.mean((spot.to_frame(seen) - pixels) ** 2))

    # The page's axes are (across[0], across[1], focal * depth), in units of the frame's long side.
    axes, side = spot.homography[:, :2] / size, max(spot.size)
    across = (axes[:2] - np.outer((np.array(spot.size) - 1) / 2, axes[2])) / side
    scale = np.linalg.norm(across, 2)
    # As complex numbers, the squares of the three rows add up to zero if the axes are true.
    (x, y), depth = across @ (1, 1j) / scale, axes[2] @ (1, 1j) / scale
    misfit = np.abs(x * x + y * y + _SQUARES * depth * depth) / 2

    error = math.hypot(FOCAL.noise, FOCAL.bend * bend) / breadth
    depth_error = error * side / breadth
    variance = FOCAL.stretch**2 + error**2 + (FOCAL.usual**2 * abs(depth) * depth_error) ** 2
    cost = FOCAL.outlier**2 / 2 * np.log1p(misfit**2 / variance / FOCAL.outlier**2)
    tilt = FOCAL.usual * depth / FOCAL.step
    return (round(tilt.real), round(tilt.imag)), cost
