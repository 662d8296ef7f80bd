"""Keypoints, and the sampling of stable ones (section 3.3.1)."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from spotter.core.arrays import Integers, Points, Singles
from spotter.core.jit import kernel

SAMPLINGS = ("global", "quadtree", "none")

_LEAF = 64  # A quadtree's square is divided while it holds more keypoints than this,
_DEPTH = 12  # and no more often than this.


@dataclass(frozen=True)
class Keypoints:
    """The keypoints of one scale level."""

    points: Points
    areas: Singles
    """Pixels of ink in a connected component; for other keypoints, their strength."""

    def __getitem__(self, rows: Any) -> "Keypoints":
        return Keypoints(self.points[rows], self.areas[rows])


NO_KEYPOINTS = Keypoints(np.zeros((0, 2), np.float32), np.zeros(0, np.float32))


def sample(keypoints: Keypoints, how: str, share: float, spacing: float) -> Keypoints:
    """The strongest `share` that lie `spacing` pixels apart: of the whole image, or of each leaf."""
    if how == "none" or not len(keypoints.points):
        return keypoints
    ranked = keypoints[np.argsort(-keypoints.areas, kind="stable")]
    everything = np.arange(len(ranked.points))
    leaves = _leaves(ranked.points, everything, _DEPTH) if how == "quadtree" else [everything]
    owners = np.empty_like(everything)
    for number, leaf in enumerate(leaves):
        owners[leaf] = number
    quotas = np.array([math.ceil(share * len(leaf)) for leaf in leaves])
    return ranked[_spaced(ranked.points, owners, quotas, float(spacing))]


def _leaves(points: Points, rows: Integers, depth: int) -> list[Integers]:
    if len(rows) <= _LEAF or not depth:
        return [rows]
    inside = points[rows]
    quarters = (inside > (inside.min(axis=0) + inside.max(axis=0)) / 2) @ [1, 2]
    return [leaf for quarter in range(4) for leaf in _leaves(points, rows[quarters == quarter], depth - 1)]


@kernel
def _spaced(points: Points, owners: Integers, quotas: Integers, spacing: float) -> Integers:
    kept, count = np.empty(len(points), np.int64), 0
    xs, ys = np.empty(len(points), np.float32), np.empty(len(points), np.float32)
    limit = np.float32(spacing * spacing)
    for row in range(len(points)):
        if quotas[owners[row]] <= 0:
            continue
        x, y, near = points[row, 0], points[row, 1], 0
        for other in range(count):
            near += (xs[other] - x) * (xs[other] - x) + (ys[other] - y) * (ys[other] - y) <= limit
        if not near:
            kept[count], xs[count], ys[count] = row, x, y
            quotas[owners[row]] -= 1
            count += 1
    return kept[:count]
