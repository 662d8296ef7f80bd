"""Lengths, areas and angles among the rows of an array of points, for the geometric descriptors' kernels."""

import math
from typing import Any

from numpy.typing import NDArray

from spotter.core.jit import helper

_TINY = 1e-9  # Keeps ratios finite where points coincide or line up.


@helper
def ratio(above: float, below: float) -> float:
    return above / max(below, _TINY)


@helper
def spread(one: float, other: float) -> float:
    """The larger over the smaller."""
    return ratio(max(one, other), min(one, other))


@helper
def cross(p: NDArray[Any], a: int, b: int, c: int) -> float:
    """Twice the signed area of ABC."""
    return (p[b, 0] - p[a, 0]) * (p[c, 1] - p[a, 1]) - (p[b, 1] - p[a, 1]) * (p[c, 0] - p[a, 0])


@helper
def triangle(p: NDArray[Any], a: int, b: int, c: int) -> float:
    return abs(cross(p, a, b, c)) / 2


@helper
def turn(p: NDArray[Any], a: int, b: int, c: int) -> float:
    """The angle between AB and BC, from 0 to pi."""
    along = (p[b, 0] - p[a, 0]) * (p[c, 0] - p[b, 0]) + (p[b, 1] - p[a, 1]) * (p[c, 1] - p[b, 1])
    return math.atan2(abs(cross(p, a, b, c)), along)


@helper
def corner(p: NDArray[Any], a: int, b: int, c: int) -> float:
    """A polygon's invariant at B (section 3.2.2): the turn, times the longer edge over the shorter."""
    before = (p[b, 0] - p[a, 0]) ** 2 + (p[b, 1] - p[a, 1]) ** 2
    after = (p[c, 0] - p[b, 0]) ** 2 + (p[c, 1] - p[b, 1]) ** 2
    return turn(p, a, b, c) * math.sqrt(spread(before, after))
