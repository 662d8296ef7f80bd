"""What an aligned tile says: is the page's ink there, hidden, or replaced by other print?

Frames differ in sharpness, contrast and light, so each tile is judged against the best tiles of its own
frame, and against the light on those nearest to it.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from spotter.core.arrays import Integers, Records, Singles
from spotter.core.jit import helper, kernel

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
    kinds: Integers
    """One of the constants above for each tile."""
    counts: list[int]
    """By kind."""
    clarity: float
    """The identity that the frame's best tiles reach."""
    creasing: float
    """How much the light changes from one present tile to the next, as it does on crumpled paper."""


def weigh(found: Records, trusted: int | None = None) -> Evidence:
    """The frame's standards come from the first `trusted` tiles, by default all."""
    kinds = np.empty(len(found), np.int64)
    clarity, creasing = _weigh(found, len(found) if trusted is None else trusted, kinds)
    return Evidence(kinds, np.bincount(kinds, minlength=ADDED + 1).tolist(), clarity, creasing)


@helper
def _clarity(found: Records) -> float:
    """The identity that a fifth of the distinct tiles reach."""
    levels, distinct = np.zeros(101, np.int64), 0
    for i in range(len(found)):
        if found[i].detail >= DISTINCT:
            levels[int(100 * min(max(found[i].residual_zncc, 0), 1))] += 1
            distinct += 1
    level, above = 100, levels[100]
    while level > 100 * _LEAST_CLARITY and above * 5 < distinct:
        level -= 1
        above += levels[level]
    return level / 100


@helper
def _noise(found: Records) -> float:
    """The least gradient of the emptier blank tiles, as the sensor gave it."""
    noise = 1e9
    for _ in range(3):
        total, count = 0.0, 0
        for i in range(len(found)):
            min_eigenvalue = found[i].min_eigenvalue * found[i].gain
            if found[i].detail < 1 and min_eigenvalue <= 1.3 * noise:
                total, count = total + min_eigenvalue, count + 1
        noise = total / count if count >= 4 else 0.0
    return noise


@helper
def _above(noise: float, tile: Any) -> float:
    return np.sqrt(max(tile.min_eigenvalue**2 - (noise / (tile.gain + 1e-9)) ** 2, 0))


@helper
def _change_of_light(tile: Any, us: Singles, vs: Singles, lights: Singles) -> float:
    """From the light on the nearest present tiles."""
    u, v = np.float32(tile.on_page[0]), np.float32(tile.on_page[1])
    total, weights = np.float32(1e-9), np.float32(0)
    for k in range(len(us)):
        distance = (us[k] - u) ** 2 + (vs[k] - v) ** 2
        weight = np.float32(distance > 0) / (distance * distance * distance + np.float32(1e-12))
        total, weights = total + weight * lights[k], weights + weight
    return abs(tile.gain * weights / total - 1)


@kernel
def _weigh(found: Records, trusted: int, kinds: Integers) -> tuple[float, float]:
    clarity, noise = _clarity(found[:trusted]), _noise(found)
    best = detail = seen_detail = seen_grain = shade = 1e-9
    for i in range(trusted):
        tile = found[i]
        if tile.detail >= DISTINCT and tile.residual_zncc > 0.85 * clarity:
            best, shade, detail = best + 1, shade + tile.shade, detail + tile.detail
            seen_detail, seen_grain = seen_detail + tile.seen_detail, seen_grain + _above(noise, tile)
    gain, min_eigenvalue, fineness = seen_detail / detail, seen_grain / best, seen_grain / seen_detail
    lamps, lit = np.empty((3, len(found)), np.float32), 0
    for i in range(len(found)):
        tile, kinds[i] = found[i], PLAIN
        contrast = tile.seen_detail / (gain * tile.detail + 1e-9)
        # Writing over print lowers the correlation, but leaves the print as strong as elsewhere.
        overwritten = contrast > _OVERWRITTEN and tile.residual_zncc > max(0.8 / contrast, 0.3)
        if tile.detail >= DISTINCT and (tile.residual_zncc > _PRESENT * clarity or overwritten):
            kinds[i], lamps[0, lit], lamps[1, lit] = PRESENT, tile.on_page[0], tile.on_page[1]
            lamps[2, lit] = tile.gain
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
        contrast = tile.seen_detail / (gain * tile.detail + 1e-9)
        strength = _above(noise, tile) / min_eigenvalue
        fine = strength * min_eigenvalue / (fineness * tile.seen_detail + 1e-9)
        if change < _SAME_LIGHT:
            printed = strength > _PRINT_GRAIN and fine > _PRINT_FINENESS
        else:
            printed = strength > _PLAINLY and fine > _PLAINLY
        if tile.detail < DISTINCT:
            kinds[i] = ADDED if printed and abs(tile.shade - shade / best) < _SAME_PAPER else PLAIN
        elif tile.residual_zncc > _UNLIKE * clarity:
            kinds[i] = PLAIN
        elif printed:
            kinds[i] = REPLACED if contrast < _DROWNED else ADDED
        else:
            kinds[i] = MISSING if change < 2 * _SAME_LIGHT and contrast < _BARE else HIDDEN
    return clarity, creasing / max(sampled, 1)
