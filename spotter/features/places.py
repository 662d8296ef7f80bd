"""Where a cell lies on its page, in 48 bits, and the matches that follow from it.

From the lowest bit: x and y in 2048ths of the page (11 bits each); ux, uy, vx and vy, each plus 15
(5 bits each); and n (6 bits), which makes their unit 2 ** (-n / 3) page widths.
"""

import numpy as np
from numpy.typing import NDArray

from spotter.features.codes import Probes
from spotter.features.kernel import helper, kernel
from spotter.features.keypoints import Singles
from spotter.features.method import Matches
from spotter.features.table import MOST_DISTANT, Integers

_NEAR_BEST = 3  # A cell's other hits count only if their signatures are nearly as close as its best.
_CROWD = 2
_SLOTS = 1 << 17
_UNITS = 2.0 ** (-np.arange(64) / 3)


def pack_places(
    frames: Singles, turns: NDArray[np.uint8], step: tuple[float, float], shape: tuple[int, ...]
) -> NDArray[np.uint16]:
    """`frames` are in pixels that measure `step` on a page of this `shape`."""
    centres = (frames[:, :2] + 0.5) * (2048 * np.divide(step, shape[::-1]))
    axes = (
        frames[:, 2:6]
        * np.divide(step * 2, shape[1])
        * (1 - 2 * (turns[:, None].astype(np.int64) >> [0, 0, 1, 1] & 1))
    )
    unit = np.clip(-3 * np.log2(np.abs(axes).max(axis=1, initial=1e-9) / 15.49), 0, 63).astype(np.int64)
    fields = np.column_stack([centres.clip(0, 2047), (axes / _UNITS[unit, None] + 15.5).clip(0, 30), unit])
    words = fields.astype(np.int64) @ (1 << np.array([0, 11, 22, 27, 32, 37, 42]))
    return np.ascontiguousarray(words.astype("<u8").view(np.uint16).reshape(-1, 4)[:, :3])


def match(hits: Integers, probes: Probes, frames: Singles, step: tuple[float, float]) -> Matches:
    """Turn a look-up's hits into matches. `step` is the size of the searched level's pixels in the frame."""
    pages, rows = np.empty(len(hits), np.int64), np.empty((len(hits), 9), np.float32)
    count = _match(hits, probes.turns, frames, step[0], step[1], _UNITS, pages, rows)
    rows = rows[:count]
    return Matches(pages[:count], rows[:, 0:2], rows[:, 2:4], rows[:, 4], rows[:, 5:9].reshape(-1, 2, 2))


@helper
def _slot(hits: Integers, hit: int) -> int:
    return (hits[hit, 3] ^ hits[hit, 2] << 40) * 0x2545F4914F6CDD1D >> 47 & _SLOTS - 1


@kernel
def _match(
    hits: Integers, turns: NDArray[np.uint8], frames: Singles, step_x: float, step_y: float,
    units: NDArray[np.float64], pages: Integers, rows: Singles,
) -> int:  # fmt: skip
    probes = turns.shape[1]
    tally = np.empty((len(frames), 2), np.int64)  # Each cell's best distance, and its hits near that.
    for cell in range(len(frames)):
        tally[cell, 0], tally[cell, 1] = MOST_DISTANT, 0
    for hit in range(len(hits)):
        cell = hits[hit, 0] // probes
        tally[cell, 0] = min(tally[cell, 0], hits[hit, 1])
    for hit in range(len(hits)):
        cell = hits[hit, 0] // probes
        tally[cell, 1] += hits[hit, 1] <= tally[cell, 0] + _NEAR_BEST
    # A stored cell that many of the frame's cells hit is repeated structure: wood grain, rules, a grid.
    crowds = np.zeros(_SLOTS, np.uint8)
    for hit in range(len(hits)):
        crowds[_slot(hits, hit)] = min(crowds[_slot(hits, hit)] + 1, 255)
    count = 0
    for hit in range(len(hits)):
        cell, distance, place = hits[hit, 0] // probes, hits[hit, 1], hits[hit, 3]
        ux, uy, vx, vy = (
            (place >> 22 & 31) - 15,
            (place >> 27 & 31) - 15,
            (place >> 32 & 31) - 15,
            (place >> 37 & 31) - 15,
        )
        if distance > tally[cell, 0] + _NEAR_BEST or ux * vy == uy * vx or crowds[_slot(hits, hit)] > _CROWD:
            continue
        frame, row, turn = frames[cell], rows[count], turns[cell, hits[hit, 0] - cell * probes]
        pages[count] = hits[hit, 2]
        row[0], row[1] = ((place & 2047) + 0.5) / 2048, ((place >> 11 & 2047) + 0.5) / 2048
        row[2], row[3] = (frame[0] + 0.5) * step_x - 0.5, (frame[1] + 0.5) * step_y - 0.5
        # Close signatures count for more, and a cell that is found on many pages for less.
        row[4] = min(0.4 + 0.2 * (MOST_DISTANT - distance), 1.5) / np.sqrt(tally[cell, 1])
        scale, aspect = 1 / ((ux * vy - uy * vx) * units[place >> 42 & 63]), hits[hit, 4] / 65536
        for axis in range(2):
            u = frame[2 + axis] * (1 - 2 * (turn & 1)) * scale * (step_y if axis else step_x)
            v = frame[4 + axis] * (1 - (turn & 2)) * scale * (step_y if axis else step_x)
            row[5 + 2 * axis], row[6 + 2 * axis] = u * vy - v * uy, (v * ux - u * vx) * aspect
        count += 1
    return count
