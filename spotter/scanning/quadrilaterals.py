"""Sets of four lines that enclose something, ranked by how much of their length is an edge."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from spotter.core.arrays import Doubles, Flags
from spotter.scanning.lines import Edges


class QuadrilateralThresholds(NamedTuple):
    shortest: float = 45  # Of a side, in small pixels.
    sharpest: float = 0.6  # The sine of a corner.
    overhang: float = 0.15  # Of the picture's long side, by which a corner may lie outside it.
    least_support: float = 0.3  # Of any side.
    gap: float = 0.35  # What a length with no edge costs, where one with an edge gains 1.
    overrun: float = 24  # An edge that goes on past a corner counts against it, for this far.
    tried: int = 400


QUADRILATERALS = QuadrilateralThresholds()
_STEP = 3  # Pixels between the places at which a line is sampled.


class Quadrilateral(NamedTuple):
    corners: Doubles
    """Clockwise. Side k runs from corner k to the next."""
    score: float
    support: Doubles
    """From 0 to 1, for each side."""
    cut: Flags
    """The sides that are the picture's own border."""


def quadrilaterals(edges: Edges) -> Iterator[Quadrilateral]:
    """Best first."""
    limits, size = QUADRILATERALS, edges.size
    points, ways = edges.lines()
    if not len(points):
        return
    points = points + ((size / 2 - points) * ways).sum(axis=1, keepdims=True) * ways
    steps = np.arange(-(reach := int(np.hypot(*size) / 2 / _STEP) + 1), reach + 1) * _STEP
    places = points[:, None] + steps[:, None] * ways[:, None]
    right, left = edges.support(places, ways[:, ::-1] * (-1, 1))
    seen = ((places >= 0) & (places <= size - 1)).all(axis=-1)

    # Each line is taken in both directions, with the inside on its right. Then come the picture's borders.
    borders = np.array([(0.5, 0), (1, 0.5), (0.5, 1), (0, 0.5)]) * size - 0.5
    points = np.vstack([points, points, borders])
    ways = np.vstack([ways, -ways, [(1, 0), (0, 1), (-1, 0), (0, -1)]])
    none = np.zeros((4, len(steps)))
    edge = _STEP * np.vstack([right, left[:, ::-1], none]).cumsum(axis=1)
    visible = _STEP * np.vstack([seen, seen[:, ::-1], none]).cumsum(axis=1)
    cut, lines = np.arange(len(points)) >= len(points) - 4, np.arange(len(points))[:, None]

    # [a, b] is where line a meets line b, measured along a.
    normals = ways[:, ::-1] * (-1, 1)
    sine = normals @ ways.T
    meets = ((points[None] - points[:, None]) * normals[None]).sum(-1) / np.where(abs(sine) < 1e-6, 1, -sine)
    corners = points[:, None] + meets[..., None] * ways[:, None]
    inside = (np.abs(corners - size / 2) < size / 2 + limits.overhang * size.max()).all(axis=-1)
    turns = (sine > limits.sharpest) & inside

    def total(sums: Doubles, beyond: float = 0) -> Doubles:
        return sums[lines, (np.rint((meets + beyond) / _STEP) + reach).clip(0, 2 * reach).astype(int)]

    edge_at, visible_at = total(edge), total(visible)
    after, before = (
        total(edge, limits.overrun) - total(edge, 6),
        total(edge, -6) - total(edge, -limits.overrun),
    )

    # A side is three lines: the one before it, its own, and the one after.
    a, b, c = np.nonzero(turns[:, :, None] & turns[None])
    held, length = edge_at[b, c] - edge_at[b, a], visible_at[b, c] - visible_at[b, a]
    support = held / np.maximum(length, limits.shortest)
    good = np.where(cut[b], meets[b, c] > meets[b, a], support >= limits.least_support)
    scores, supports = (
        np.full((len(points),) * 3, -np.inf, np.float32),
        np.zeros((len(points),) * 3, np.float32),
    )
    scores[a[good], b[good], c[good]] = (held - limits.gap * (length - held) - after[b, c] - before[b, a])[
        good
    ]
    supports[a, b, c] = support
    first = good & (a < b) & (a < c)
    a, b, c = a[first], b[first], c[first]
    sums = scores[a, b, c][:, None] + scores[b, c] + scores[c, :, a] + scores[:, a, b].T
    rows, d = np.nonzero((sums > 0) & (a[:, None] < lines.T))
    for best in np.argsort(-sums[rows, d])[: limits.tried]:
        own = np.array([a[rows[best]], b[rows[best]], c[rows[best]], d[best]])
        last, following = np.roll(own, 1), np.roll(own, -1)
        score = float(sums[rows[best], d[best]])
        yield Quadrilateral(corners[last, own], score, supports[last, own, following].astype(float), cut[own])
