"""Sums up each window that the network has judged, in the terms that the decision weighs."""

import numpy as np

from spotter.core.arrays import Doubles, Flags, Integers, Singles
from spotter.core.jit import helper, kernel
from spotter.verification.decision import Change
from spotter.verification.network import CELL, WINDOW, Label
from spotter.verification.reference import TILE
from spotter.verification.residuals import Residuals
from spotter.verification.windows import DOUBT, Judged

BLOCK = TILE, 2 * TILE
"""A block of the residuals, in the map's pixels, which are half the size of theirs."""
SPAN = WINDOW[0] // BLOCK[0], WINDOW[1] // BLOCK[1]
"""Blocks in a window."""
CELLS = BLOCK[0] // CELL, BLOCK[1] // CELL
"""Cells in a block."""
_SAME, _REPLACED, _ADDED, _MISSING, _WRITTEN, _HIDDEN = map(int, Label)


def weigh(
    judged: Judged,
    corners: Integers,
    found: Residuals,
    agreement: Singles,
    amid: Flags,
    askew: Singles,
    flat: bool,
) -> Change:
    """The windows `judged` are those of the first `corners`. The rest may yet prove to be false alarms."""
    cells, suspected = judged.cells, np.count_nonzero(judged.suspected)
    sums = np.zeros((9, len(cells)))
    _sum_up(cells, corners, agreement, amid, askew, sums)
    letter, replaced, missing, written, hidden, changed, same, around, turned = sums
    return Change(
        letter=letter,
        replaced=replaced,
        missing=np.maximum(missing, 0) * around,
        written=written,
        amount=np.log1p(changed @ (1 - turned) / len(cells)),
        hidden=hidden,
        askew=turned * flat,
        false_alarms=np.log1p(len(corners) - len(cells) + np.count_nonzero(same > 0.5)),
        displaced=np.count_nonzero(judged.suspected & (letter < np.log(DOUBT / (1 - DOUBT))))
        / (suspected + 1),
        misfit=np.log(found.misfit + 0.01),
    )


@helper
def _strongest(cells: Singles, length: int) -> float:
    """The log-odds of the highest mean in a run of cells."""
    best = 0.0
    for row in cells:
        for left in range(len(row) - length + 1):
            total = 0.0
            for x in range(left, left + length):
                total += row[x]
            best = max(best, total / length)
    return float(np.log((best + 1e-3) / (1.001 - best)))


@kernel
def _sum_up(
    cells: Singles, corners: Integers, agreement: Singles, amid: Flags, askew: Singles, sums: Doubles
) -> None:
    _, rows, columns, _ = cells.shape
    other, replaced, missing = np.empty((3, rows, columns), np.float32)
    for n in range(len(cells)):
        out, least_same = sums[:, n], 1.0
        for y in range(rows):
            row = min(corners[n, 0] + y // CELLS[0], len(askew) - 1)
            for x in range(columns):
                cell, column = cells[n, y, x], min(corners[n, 1] + x // CELLS[1], askew.shape[1] - 1)
                replaced[y, x], missing[y, x] = cell[_REPLACED], cell[_MISSING] * amid[row, column]
                other[y, x] = cell[_REPLACED] + cell[_ADDED] + missing[y, x]
                out[3] += cell[_WRITTEN]
                out[4] += cell[_HIDDEN] / (rows * columns)
                out[5] += other[y, x] > 0.7
                out[7] += agreement[row, column] / (rows * columns)
                out[8], least_same = max(out[8], askew[row, column]), min(least_same, cell[_SAME])
        out[0], out[1], out[2] = _strongest(other, 1), _strongest(replaced, 2), _strongest(missing, 3)
        out[3], out[6] = np.log1p(out[3]), least_same
