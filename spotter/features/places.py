"""Where a cell lies on its page, in 48 bits, and the matches that follow from it.

From the lowest bit: x and y in 2048ths of the page (11 bits each); ux, uy, vx and vy, each plus 15
(5 bits each); and n (6 bits), which makes their unit 2 ** (-n / 3) page widths.
"""

import numpy as np
from numpy.typing import NDArray

from spotter.core.arrays import Doubles, Integers, Records
from spotter.core.jit import helper, kernel
from spotter.features.codes import Probes
from spotter.features.inverted_file import LOOKUP
from spotter.features.method import Matches
from spotter.geometry.consensus import MATCH

_NEAR_BEST = 3  # A cell's other hits count only if their signatures are nearly as close as its best.
_CROWD = 2
_SLOTS = 1 << 17
_UNITS = 2.0 ** (-np.arange(64) / 3)


def pack_places(
    frames: Records, turns: NDArray[np.uint8], step: tuple[float, float], shape: tuple[int, ...]
) -> NDArray[np.uint16]:
    """`frames` are in pixels that measure `step` on a page of this `shape`."""
    centres = (frames["centre"] + 0.5) * (2048 * np.divide(step, shape[::-1]))
    axes = (
        np.hstack([frames["u"], frames["v"]])
        * np.divide(step * 2, shape[1])
        * (1 - 2 * (turns[:, None].astype(np.int64) >> [0, 0, 1, 1] & 1))
    )
    unit = np.clip(-3 * np.log2(np.abs(axes).max(axis=1, initial=1e-9) / 15.49), 0, 63).astype(np.int64)
    fields = np.column_stack([centres.clip(0, 2047), (axes / _UNITS[unit, None] + 15.5).clip(0, 30), unit])
    words = fields.astype(np.int64) @ (1 << np.array([0, 11, 22, 27, 32, 37, 42]))
    return np.ascontiguousarray(words.astype("<u8").view(np.uint16).reshape(-1, 4)[:, :3])


def match(hits: Records, probes: Probes, frames: Records, step: tuple[float, float]) -> Matches:
    """Turn a look-up's hits into matches. `step` is the size of the searched level's pixels in the frame."""
    pages, rows = np.empty(len(hits), np.int64), np.empty(len(hits), MATCH)
    count = _match(hits, probes.turns, frames, step[0], step[1], _UNITS, pages, rows)
    rows = rows[:count]
    return Matches(pages[:count], rows["on_page"], rows["in_frame"], rows["weight"], rows["affine"])


@helper
def _slot(hits: Records, hit: int) -> int:
    return (hits[hit].place ^ hits[hit].page << 40) * 0x2545F4914F6CDD1D >> 47 & _SLOTS - 1


@kernel
def _match(
    hits: Records, turns: NDArray[np.uint8], frames: Records, step_x: float, step_y: float,
    units: Doubles, pages: Integers, rows: Records,
) -> int:  # fmt: skip
    probes = turns.shape[1]
    tally = np.empty((len(frames), 2), np.int64)  # Each cell's best distance, and its hits near that.
    for cell in range(len(frames)):
        tally[cell, 0], tally[cell, 1] = LOOKUP.most_distant, 0
    for hit in range(len(hits)):
        cell = hits[hit].probe // probes
        tally[cell, 0] = min(tally[cell, 0], hits[hit].distance)
    for hit in range(len(hits)):
        cell = hits[hit].probe // probes
        tally[cell, 1] += hits[hit].distance <= tally[cell, 0] + _NEAR_BEST
    # A stored cell that many of the frame's cells hit is repeated structure: wood grain, rules, a grid.
    crowds = np.zeros(_SLOTS, np.uint8)
    for hit in range(len(hits)):
        crowds[_slot(hits, hit)] = min(crowds[_slot(hits, hit)] + 1, 255)
    count = 0
    for hit in range(len(hits)):
        cell, distance, place = hits[hit].probe // probes, hits[hit].distance, hits[hit].place
        ux, uy, vx = (place >> 22 & 31) - 15, (place >> 27 & 31) - 15, (place >> 32 & 31) - 15
        vy = (place >> 37 & 31) - 15
        if distance > tally[cell, 0] + _NEAR_BEST or ux * vy == uy * vx or crowds[_slot(hits, hit)] > _CROWD:
            continue
        frame, row, turn = frames[cell], rows[count], turns[cell, hits[hit].probe - cell * probes]
        pages[count] = hits[hit].page
        row.on_page[0], row.on_page[1] = ((place & 2047) + 0.5) / 2048, ((place >> 11 & 2047) + 0.5) / 2048
        row.in_frame[0] = (frame.centre[0] + 0.5) * step_x - 0.5
        row.in_frame[1] = (frame.centre[1] + 0.5) * step_y - 0.5
        # Close signatures count for more, and a cell that is found on many pages for less.
        row.weight = min(0.4 + 0.2 * (LOOKUP.most_distant - distance), 1.5) / np.sqrt(tally[cell, 1])
        scale, aspect = 1 / ((ux * vy - uy * vx) * units[place >> 42 & 63]), hits[hit].aspect / 65536
        for axis in range(2):
            u = frame.u[axis] * (1 - 2 * (turn & 1)) * scale * (step_y if axis else step_x)
            v = frame.v[axis] * (1 - (turn & 2)) * scale * (step_y if axis else step_x)
            row.affine[axis, 0], row.affine[axis, 1] = u * vy - v * uy, (v * ux - u * vx) * aspect
        count += 1
    return count
