"""How a hand's tip moves. Places are inches on the desk, and times are seconds."""

import numpy as np
from numpy.typing import ArrayLike

from spotter.core.arrays import Doubles

_TREMOR = 0.008  # Inches.


def along(stops: ArrayLike, time: float) -> Doubles:
    """From rows of a time and some values, those values at this time. It starts and stops smoothly."""
    rows = np.asarray(stops, float)
    row, share = divmod(float(np.interp(time, rows[:, 0], range(len(rows)))), 1)
    eased = row + share * share * (3 - 2 * share)
    return np.array([np.interp(eased, range(len(rows)), column) for column in rows.T[1:]])


def tremor(time: float) -> Doubles:
    return _TREMOR * np.sin(np.array([53, 61]) * time + (0, 1)) + _TREMOR * np.sin(np.array([7, 5]) * time)


def writing(time: float, size: float = 0.14) -> Doubles:
    """From where it began: words of letters that are `size` high, with a pause after each."""
    words, part = divmod(time, 1.7)
    moved = 1.2 * words + min(part, 1.2)
    return size * np.array(
        [2.5 * moved + 0.3 * np.sin(25 * moved + 1), 0.5 * np.sin(25 * moved) + 0.2 * np.sin(9 * moved)]
    )
