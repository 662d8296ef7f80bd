"""Inverse compositional Lucas-Kanade: moves a pattern's sample points on a view of the page until they fit.

Points are two rows, x and y. A pose here is two complex numbers, shift and turn:
the point p falls on the view's pixel shift + turn * p.
"""

import cmath

import numpy as np
from numpy.typing import NDArray

from spotter.core.arrays import Gray, Singles
from spotter.core.jit import kernel
from spotter.core.linalg import dot, solve_banded
from spotter.patterns.exact.patches import sample_turned, sample_unit

_ANGLES, _TRIED_ANGLES = 90, 3
_NEARLY = 0.85  # An angle that fits this well, against the best, may yet be the right one.
_STEPS = 12
_SETTLED = 0.04  # Pixels of movement.
_OVERPRINT = 0.3  # Ink darker than expected by this share of the contrast has half the say,
_WORN = 0.5  # and so has ink that is lighter by this share.


@kernel
def likely_turns(
    view: Gray, points: Singles, shades: Singles, shift: complex, turn: complex, least: float
) -> NDArray[np.complex128]:
    """The few angles, all the way round, at which the points' shades correlate best, if by at least so much.

    Rings and stars vote well for a centre and badly for an angle. `shades` has no mean and unit length.
    """
    seen, fits = np.empty_like(shades), np.empty(_ANGLES)
    top = 0.0
    for n in range(_ANGLES):
        sample_unit(view, points, shift, turn * cmath.exp(2j * np.pi * n / _ANGLES), seen)
        fits[n] = dot(seen, shades)
        top = max(top, fits[n])
    turns = np.empty(_TRIED_ANGLES, np.complex128)
    for count in range(_TRIED_ANGLES):
        best = 0
        for n in range(_ANGLES):
            best = n if fits[n] > fits[best] else best
        if fits[best] < max(least, _NEARLY * top):
            return turns[:count]
        turns[count] = turn * cmath.exp(2j * np.pi * best / _ANGLES)
        for n in range(best - 3, best + 4):  # Aligning reaches these from the peak.
            fits[n % _ANGLES] = -1
    return turns


@kernel
def align(
    view: Gray, points: Singles, basis: Singles, shift: complex, turn: complex
) -> tuple[complex, complex]:
    """Inverse compositional Gauss-Newton, with gain and bias, that gives little weight to extra ink.

    The rows of `basis` are: ones, the points' shades from 0 to 1, and their derivatives by the real and
    imaginary parts of a shift and of a turn.
    """
    count, band, sides = points.shape[1], np.zeros((6, 6)), np.empty((1, 6))
    seen, weights = np.empty(count, np.float32), np.empty(count, np.float32)
    weighted = np.empty(count, np.float32)
    gain, bias = 0.0, 0.0
    reach = 1.5 * np.sqrt((dot(points[0], points[0]) + dot(points[1], points[1])) / count)
    for _ in range(_STEPS):
        sample_turned(view, points, shift, turn, seen)
        unit = 1 / gain if gain > 0 else 0.0
        for k in range(count):
            error = (seen[k] - bias) * unit - basis[1, k] * (gain > 0)
            # Dark points are never too dark: else a low guess of the gain would feed on itself.
            weights[k] = 1 / (
                1 + (min(error, 0) * basis[1, k] / _OVERPRINT) ** 2 + (max(error, 0) / _WORN) ** 2
            )
        for i in range(6):
            for k in range(count):
                weighted[k] = weights[k] * basis[i, k]
            for j in range(i, 6):
                band[i, j - i] = dot(weighted, basis[j]) + 1e-3 * (i == j)
            sides[0, i] = dot(weighted, seen)
        solve_banded(band, sides)
        bias, gain, move_x, move_y, stretch, spin = sides[0]
        if not gain > 1:
            break
        move, twist = complex(move_x, move_y) * (1 / gain), complex(stretch, spin) * (1 / gain)
        length = abs(move) + abs(twist) * reach
        if not _SETTLED < length < 1e6:
            break
        damping = min(1.0, 3 / length)  # The derivatives say nothing beyond a few pixels.
        turn *= 1 - damping * twist
        shift -= damping * turn * move
    return shift, turn
