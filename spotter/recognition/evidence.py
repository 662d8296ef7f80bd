"""What an aligned tile says: is the page's ink there, hidden, or replaced by other print?

Frames differ in sharpness, contrast and light, so each tile is judged against the best tiles of its own
frame, and against the light on those nearest to it.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from spotter.features.kernel import kernel
from spotter.recognition.alignment import DETAIL, GRAIN, IDENTITY, LIGHT, SEEN_DETAIL, SEEN_GRAIN, SHADE
from spotter.recognition.pose import Floats

PLAIN = 0
"""The tile has nothing that could tell one page from another, and the frame no print there."""
PRESENT = 1
REPLACED = 2
"""Other print stands where the page has its own: the mark of a look-alike."""
MISSING = 3
"""Bare paper stands there."""
HIDDEN = 4
"""Something that is neither paper nor print: a hand, glare, a fold."""
ADDED = 5
"""Print or writing stands where the page is blank."""

DISTINCT = 4.0
"""The least levelled deviation of a tile that can tell one page from another."""

_LEAST_CLARITY = 0.7  # The best tiles of a wrong page reach less than this by chance.
_PRESENT, _UNLIKE = 0.72, 0.6  # Shares of the frame's clarity.
_SAME_LIGHT = 0.14  # Paper is this near in brightness to the paper beside it; skin seldom is.
_PRINT_GRAIN, _PRINT_FINENESS = 0.45, 0.72  # Shares of the frame's own print, which fingers stay below.


@dataclass(frozen=True)
class Evidence:
    kinds: NDArray[np.int64]
    """One of the constants above for each tile."""
    counts: list[int]
    """By kind."""
    clarity: float
    """The identity that the frame's best tiles reach."""
    creasing: float
    """How much the light changes from one present tile to the next, as it does on crumpled paper."""


def weigh(found: Floats, trusted: int | None = None) -> Evidence:
    """The frame's standards come from the first `trusted` tiles, by default all."""
    kinds = np.empty(len(found), np.int64)
    clarity, creasing = _weigh(found, len(found) if trusted is None else trusted, kinds)
    return Evidence(kinds, np.bincount(kinds, minlength=ADDED + 1).tolist(), clarity, creasing)


@kernel
def _weigh(found: Floats, trusted: int, kinds: NDArray[np.int64]) -> tuple[float, float]:
    levels, distinct = np.zeros(101, np.int64), 0
    for i in range(trusted):
        if found[i, DETAIL] >= DISTINCT:
            levels[int(100 * min(max(found[i, IDENTITY], 0), 1))] += 1
            distinct += 1
    level, above = 100, levels[100]
    while level > 100 * _LEAST_CLARITY and above * 5 < distinct:
        level -= 1
        above += levels[level]
    clarity, best = level / 100, 1e-9
    detail = seen_detail = seen_grain = shade = 1e-9
    for i in range(trusted):
        if found[i, DETAIL] >= DISTINCT and found[i, IDENTITY] > 0.85 * clarity:
            best, shade, detail = best + 1, shade + found[i, SHADE], detail + found[i, DETAIL]
            seen_detail, seen_grain = seen_detail + found[i, SEEN_DETAIL], seen_grain + found[i, SEEN_GRAIN]
    gain, grain, fineness = seen_detail / detail, seen_grain / best, seen_grain / seen_detail
    lamps, lit = np.empty((3, len(found)), np.float32), 0
    us, vs, lights = lamps[0], lamps[1], lamps[2]
    for i in range(len(found)):
        contrast, identity = found[i, SEEN_DETAIL] / (gain * found[i, DETAIL] + 1e-9), found[i, IDENTITY]
        # Writing over print lowers the correlation, but leaves the print as strong as elsewhere.
        overwritten = identity > 0.3 and contrast * identity > 0.8 and contrast > 1.5 and found[i, GRAIN] > 0
        kinds[i] = (
            PRESENT
            if found[i, DETAIL] >= DISTINCT and (identity > _PRESENT * clarity or overwritten)
            else PLAIN
        )
        if kinds[i] == PRESENT:
            us[lit], vs[lit], lights[lit] = found[i, 0], found[i, 1], found[i, LIGHT]
            lit += 1
    creasing, sampled = 0.0, 0
    for i in range(len(found)):
        if kinds[i] == PRESENT and i % 4:
            continue
        u, v, total, weights = (
            np.float32(found[i, 0]),
            np.float32(found[i, 1]),
            np.float32(0),
            np.float32(1e-9),
        )
        for k in range(lit):
            distance = (us[k] - u) ** 2 + (vs[k] - v) ** 2
            weight = np.float32(distance > 0) / (distance * distance * distance + np.float32(1e-12))
            total, weights = total + weight * lights[k], weights + weight
        change = abs(found[i, LIGHT] * weights / (total + 1e-9) - 1)
        if kinds[i] == PRESENT:
            creasing, sampled = creasing + min(change, 0.1), sampled + 1
            continue
        strength, fine = (
            found[i, SEEN_GRAIN] / grain,
            found[i, SEEN_GRAIN] / (fineness * found[i, SEEN_DETAIL] + 1e-9),
        )
        # In other light it takes plainer signs to count as print.
        printed = (
            (strength > _PRINT_GRAIN and fine > _PRINT_FINENESS)
            if change < _SAME_LIGHT
            else (strength > 0.8 and fine > 0.9)
        )
        if found[i, DETAIL] < DISTINCT:
            kinds[i] = ADDED if printed and abs(found[i, SHADE] - shade / best) < 80 else PLAIN
        elif found[i, IDENTITY] > _UNLIKE * clarity:
            kinds[i] = PLAIN
        elif printed:
            kinds[i] = REPLACED
        elif change < 2 * _SAME_LIGHT and found[i, SEEN_DETAIL] < 0.35 * gain * found[i, DETAIL]:
            kinds[i] = MISSING
        else:
            kinds[i] = HIDDEN
    return clarity, creasing / max(sampled, 1)
