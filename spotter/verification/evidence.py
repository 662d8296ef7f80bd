"""Sums up each window that the network has judged, in the terms that the decision weighs."""

import numpy as np

from spotter.core.arrays import Doubles, Integers, Singles
from spotter.core.jit import helper, kernel
from spotter.verification.decision import Change
from spotter.verification.network import CELL, WINDOW, Label
from spotter.verification.reference import TILE
from spotter.verification.residuals import Residuals
from spotter.verification.windows import Judged

BLOCK = TILE, 2 * TILE
"""A block of the residuals, in the map's pixels, which are half the size of theirs."""
SPAN = WINDOW[0] // BLOCK[0], WINDOW[1] // BLOCK[1]
"""Blocks in a window."""
CELLS = BLOCK[0] // CELL, BLOCK[1] // CELL
"""Cells in a block."""
AMID = 0.6
"""The agreement at which a gap is amid the page's print. A hand or a blank sheet hides much print at once."""
_SAME, _REPLACED, _ADDED, _MISSING, _WRITTEN, _HIDDEN = map(int, Label)


def weigh(judged: Judged, corners: Integers, found: Residuals, agreement: Singles, askew: Singles) -> Change:
    """The windows `judged` are those of the first `corners`. The rest may yet prove to be false alarms."""
    cells, suspected = judged.cells, np.count_nonzero(judged.suspected)
    sums = np.zeros((14, len(cells)))
    _sum_up(cells, corners, found.unexplained, agreement, askew, sums)
    letter, run, patch, replaced, missing, written, hidden, changed, same = sums[:9]
    lying, printed, around, turned, residual = sums[9:]
    doubts = (1 - turned) * around / (1 + np.exp(-letter))
    return Change(
        letter=letter,
        run=run,
        patch=patch,
        replaced=replaced,
        missing=np.maximum(missing, 0) * around,
        written=written,
        residual=np.log(residual + 0.02),
        unlike=judged.unlike,
        others=np.log1p(doubts.sum() - doubts),
        amount=np.log1p(changed @ (1 - turned) / len(cells)),
        hidden=hidden,
        foreign=lying.sum() / (lying.sum() + printed.sum() + 4),
        askew=turned,
        agreement=around,
        false_alarms=np.log1p(len(corners) - len(cells) + np.count_nonzero(same > 0.5)),
        displaced=np.count_nonzero(judged.suspected & (letter < 0)) / (suspected + 1),
        misfit=np.log(found.misfit + 0.01),
    )


@helper
def _strongest(cells: Singles, rows: int, columns: int) -> float:
    """The log-odds of the highest mean in a rectangle of cells."""
    best = 0.0
    for top in range(cells.shape[0] - rows + 1):
        for left in range(cells.shape[1] - columns + 1):
            total = 0.0
            for y in range(top, top + rows):
                for x in range(left, left + columns):
                    total += cells[y, x]
            best = max(best, total / (rows * columns))
    return float(np.log((best + 1e-3) / (1.001 - best)))


@kernel
def _sum_up(
    cells: Singles, corners: Integers, unexplained: Singles, agreement: Singles, askew: Singles, sums: Doubles
) -> None:
    _, rows, columns, _ = cells.shape
    other, replaced, missing = np.empty((3, rows, columns), np.float32)
    for n in range(len(cells)):
        out, least_same = sums[:, n], 1.0
        for y in range(rows):
            row = min(corners[n, 0] + y // CELLS[0], len(askew) - 1)
            for x in range(columns):
                cell, column = cells[n, y, x], min(corners[n, 1] + x // CELLS[1], askew.shape[1] - 1)
                replaced[y, x], missing[y, x] = cell[_REPLACED], cell[_MISSING]
                other[y, x] = (
                    cell[_REPLACED] + cell[_ADDED] + cell[_MISSING] * (agreement[row, column] > AMID)
                )
                weight = min(max(unexplained[row, column], 0), 1)
                out[5] += cell[_WRITTEN]
                out[6] += cell[_HIDDEN] / (rows * columns)
                out[7] += other[y, x] > 0.7
                out[9] += weight * cell[_HIDDEN]
                out[10] += weight * other[y, x]
                out[13] = max(out[13], weight * other[y, x])
                out[11] += agreement[row, column] / (rows * columns)
                out[12], least_same = max(out[12], askew[row, column]), min(least_same, cell[_SAME])
        out[0], out[1], out[2] = _strongest(other, 1, 1), _strongest(other, 1, 3), _strongest(other, 2, 4)
        out[3], out[4] = _strongest(replaced, 1, 2), _strongest(missing, 1, 3)
        out[5], out[8] = np.log1p(out[5]), least_same
