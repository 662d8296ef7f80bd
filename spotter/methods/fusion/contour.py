"""The shape of a block of text: affine invariants of runs of curvature extrema along its outline."""

from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from spotter.core.arrays import Gray, Integers, Points, Records
from spotter.core.jit import kernel
from spotter.methods.parts.curvature import curvature_extrema

RUN = 7
"""Points in a run: three are the basis, and the other four give two invariants each."""
_PICKS = np.array([(0, *rest) for rest in combinations(range(1, RUN + 1), RUN - 1)])  # One may be spurious.
_BASES = np.array(list(combinations(range(RUN), 3)))
_SMOOTHING, _SHARPEST, _SHORTEST = 3.0, 0.25, 60  # Pixels along an outline, radians over those, pixels round.
_SMALLEST_BASIS = 60.0  # Twice its area in square pixels; below this, invariants are mostly noise.
_STEPS = 100  # To a unit of an invariant. On the largest triangle, none is beyond 1.


def contour_features(blocks: Gray) -> tuple[Points, NDArray[np.uint16], NDArray[np.int8]]:
    """For each run: its middle, its pattern of tips, notches and basis points, and its invariants."""
    extrema = curvature_extrema(blocks, _SMOOTHING, _SHARPEST, _SHORTEST)
    # Where a block leaves the picture, its outline is the picture's.
    inside = ((extrema["position"] > 2) & (extrema["position"] < np.array(blocks.shape[::-1]) - 3)).all(1)
    return run_invariants(extrema[inside])


def run_invariants(extrema: Records) -> tuple[Points, NDArray[np.uint16], NDArray[np.int8]]:
    starts = np.flatnonzero(np.diff(extrema["outline"], prepend=-1, append=-1))
    most = len(extrema) * len(_PICKS)
    points, patterns = np.empty((most, 2), np.float32), np.empty(most, np.uint16)
    invariants = np.empty((most, 2 * (RUN - 3)), np.int8)
    made = _runs(extrema, starts, _PICKS, _BASES, points, patterns, invariants)
    return points[:made], patterns[:made], invariants[:made]


@kernel
def _runs(
    extrema: Records, starts: Integers, picks: Integers, bases: Integers, points: Points,
    patterns: NDArray[np.uint16], invariants: NDArray[np.int8],
) -> int:  # fmt: skip
    n, x, y = 0, np.empty(RUN), np.empty(RUN)
    for outline in range(len(starts) - 1):
        start, length = starts[outline], starts[outline + 1] - starts[outline]
        for first in range(length if length > RUN else 0):
            for pick in picks:
                tips, middle_x, middle_y = 0, 0.0, 0.0
                for i in range(RUN):
                    at = first + pick[i] + (start if first + pick[i] < length else start - length)
                    (x[i], y[i]), tips = extrema[at].position, 2 * tips + (extrema[at].curvature > 0)
                    middle_x, middle_y = middle_x + x[i] / RUN, middle_y + y[i] / RUN
                best, area = 0, 0.0
                for basis in range(len(bases)):
                    a, b, c = bases[basis, 0], bases[basis, 1], bases[basis, 2]
                    twice = (x[b] - x[a]) * (y[c] - y[a]) - (y[b] - y[a]) * (x[c] - x[a])
                    if abs(twice) > abs(area):
                        best, area = basis, twice
                if abs(area) < _SMALLEST_BASIS:
                    continue
                a, b, c, k = bases[best, 0], bases[best, 1], bases[best, 2], 0
                for i in range(RUN):
                    if i != a and i != b and i != c:
                        dx, dy = (x[i] - x[a]) * _STEPS / area, (y[i] - y[a]) * _STEPS / area
                        invariants[n, k] = round(dx * (y[c] - y[a]) - dy * (x[c] - x[a]))
                        invariants[n, k + 1] = round(dy * (x[b] - x[a]) - dx * (y[b] - y[a]))
                        k += 2
                points[n, 0], points[n, 1] = middle_x, middle_y
                patterns[n] = (2 * best + (area > 0)) << RUN | tips
                n += 1
    return n
