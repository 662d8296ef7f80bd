"""What an aligned tile says: is the page's ink there, hidden, or replaced by other print?

Frames differ in sharpness, contrast and light, so each tile is judged against the best tiles of its own
frame, and against the light on those nearest to it.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from spotter.features.kernel import helper, kernel
from spotter.features.keypoints import Singles
from spotter.recognition.alignment import DETAIL, IDENTITY, LIGHT, SEEN_DETAIL, SEEN_GRAIN, SHADE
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
_PLAINLY = 0.85  # The same in other light, where it takes plainer signs to count as print.
_SAME_PAPER = 80  # Grey levels. A blank tile of another shade is a border, which may not have been printed.
# A tile's contrast over what its ink would give: bare paper, ink written over, and ink lost under writing.
_BARE, _OVERWRITTEN, _DROWNED = 0.35, 1.5, 1.8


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


@helper
def _clarity(found: Floats) -> float:
    """The identity that a fifth of the distinct tiles reach."""
    levels, distinct = np.zeros(101, np.int64), 0
    for i in range(len(found)):
        if found[i, DETAIL] >= DISTINCT:
            levels[int(100 * min(max(found[i, IDENTITY], 0), 1))] += 1
            distinct += 1
    level, above = 100, levels[100]
    while level > 100 * _LEAST_CLARITY and above * 5 < distinct:
        level -= 1
        above += levels[level]
    return level / 100


@helper
def _noise(found: Floats) -> float:
    """The grain of the emptier blank tiles, as the sensor gave it."""
    noise = 1e9
    for _ in range(3):
        total, count = 0.0, 0
        for i in range(len(found)):
            grain = found[i, SEEN_GRAIN] * found[i, LIGHT]
            if found[i, DETAIL] < 1 and grain <= 1.3 * noise:
                total, count = total + grain, count + 1
        noise = total / count if count >= 4 else 0.0
    return noise


@helper
def _above(noise: float, tile: Floats) -> float:
    return np.sqrt(max(tile[SEEN_GRAIN] ** 2 - (noise / (tile[LIGHT] + 1e-9)) ** 2, 0))


@helper
def _change_of_light(tile: Floats, us: Singles, vs: Singles, lights: Singles) -> float:
    """From the light on the nearest present tiles."""
    u, v = np.float32(tile[0]), np.float32(tile[1])
    total, weights = np.float32(1e-9), np.float32(0)
    for k in range(len(us)):
        distance = (us[k] - u) ** 2 + (vs[k] - v) ** 2
        weight = np.float32(distance > 0) / (distance * distance * distance + np.float32(1e-12))
        total, weights = total + weight * lights[k], weights + weight
    return abs(tile[LIGHT] * weights / total - 1)


@kernel
def _weigh(found: Floats, trusted: int, kinds: NDArray[np.int64]) -> tuple[float, float]:
    clarity, noise = _clarity(found[:trusted]), _noise(found)
    best = detail = seen_detail = seen_grain = shade = 1e-9
    for i in range(trusted):
        tile = found[i]
        if tile[DETAIL] >= DISTINCT and tile[IDENTITY] > 0.85 * clarity:
            best, shade, detail = best + 1, shade + tile[SHADE], detail + tile[DETAIL]
            seen_detail, seen_grain = seen_detail + tile[SEEN_DETAIL], seen_grain + _above(noise, tile)
    gain, grain, fineness = seen_detail / detail, seen_grain / best, seen_grain / seen_detail
    lamps, lit = np.empty((3, len(found)), np.float32), 0
    for i in range(len(found)):
        tile, kinds[i] = found[i], PLAIN
        contrast = tile[SEEN_DETAIL] / (gain * tile[DETAIL] + 1e-9)
        # Writing over print lowers the correlation, but leaves the print as strong as elsewhere.
        overwritten = contrast > _OVERWRITTEN and tile[IDENTITY] > max(0.8 / contrast, 0.3)
        if tile[DETAIL] >= DISTINCT and (tile[IDENTITY] > _PRESENT * clarity or overwritten):
            kinds[i], lamps[0, lit], lamps[1, lit], lamps[2, lit] = PRESENT, tile[0], tile[1], tile[LIGHT]
            lit += 1
    creasing, sampled = 0.0, 0
    for i in range(len(found)):
        if kinds[i] == PRESENT and i % 4:
            continue
        tile = found[i]
        change = _change_of_light(tile, lamps[0][:lit], lamps[1][:lit], lamps[2][:lit])
        if kinds[i] == PRESENT:
            creasing, sampled = creasing + min(change, 0.1), sampled + 1
            continue
        contrast, strength = tile[SEEN_DETAIL] / (gain * tile[DETAIL] + 1e-9), _above(noise, tile) / grain
        fine = strength * grain / (fineness * tile[SEEN_DETAIL] + 1e-9)
        if change < _SAME_LIGHT:
            printed = strength > _PRINT_GRAIN and fine > _PRINT_FINENESS
        else:
            printed = strength > _PLAINLY and fine > _PLAINLY
        if tile[DETAIL] < DISTINCT:
            kinds[i] = ADDED if printed and abs(tile[SHADE] - shade / best) < _SAME_PAPER else PLAIN
        elif tile[IDENTITY] > _UNLIKE * clarity:
            kinds[i] = PLAIN
        elif printed:
            kinds[i] = REPLACED if contrast < _DROWNED else ADDED
        else:
            kinds[i] = MISSING if change < 2 * _SAME_LIGHT and contrast < _BARE else HIDDEN
    return clarity, creasing / max(sampled, 1)
