"""Chooses the windows of a page that are worth the network's time, from the residuals."""

from typing import NamedTuple

import cv2
import numpy as np

from spotter.core.arrays import Flags, Integers, Singles
from spotter.core.jit import kernel
from spotter.verification.decision import DECISION
from spotter.verification.network import CELL, WINDOW
from spotter.verification.reference import TILE
from spotter.verification.residuals import Residuals

BLOCK = TILE, 2 * TILE
"""A block of the residuals, in the map's pixels, which are half the size of theirs."""
SPAN = WINDOW[0] // BLOCK[0], WINDOW[1] // BLOCK[1]
"""Blocks in a window."""
CELLS = BLOCK[0] // CELL, BLOCK[1] // CELL
"""Cells in a block."""
_FAINT, _FAINT_WINDOWS = 3, 4  # A changed word is among the first few that are only so suspicious.


class Suspicion(NamedTuple):
    """Arrays with an entry for each block."""

    need: Singles
    """How much it needs judging, or 0."""
    agreement: Singles
    """The share of the print around it that is explained."""
    amid: Flags
    """Whether a gap there may be a deletion."""

    @classmethod
    def of(cls, found: Residuals) -> "Suspicion":
        agrees = found.agrees
        near, print_, light = (
            cv2.boxFilter(each.astype(np.float32), -1, (7, 13), normalize=False)
            for each in (agrees, found.inked, found.light * agrees)
        )
        agreement = np.asarray(near / (print_ + 1), np.float32)
        # A hand or a blank sheet hides much print at once. Only a small gap amid print may be a deletion.
        gone = np.count_nonzero(found.inked & (found.absent > DECISION.suspicious))
        amid = agreement > (0.6 if gone < 0.1 * np.count_nonzero(found.inked) else 0.85)
        need = np.maximum(found.unexplained, found.absent * amid)
        # What is much darker than the paper nearby is a hand or the desk, and not worth a window.
        usual = np.where(
            near > 0, light / np.maximum(near, 1), found.light.min(where=agrees, initial=9) * agrees.any()
        )
        dark = found.seen & (found.light < DECISION.dark * usual)
        dark |= (cv2.dilate(dark.view(np.uint8), np.ones((3, 3), np.uint8)) > 0) & ~found.inked
        return cls(need * ((need > DECISION.suspicious) & ~dark), agreement, amid)

    def windows(self, askew: Singles) -> Integers:
        """The first block of each, the most telling first."""
        # What differs amid the page's own print is the surest sign, and far from it the warp is a guess.
        crowded = cv2.blur((self.need > 0).astype(np.float32), (3, 7))
        priority = np.minimum(self.need, 0.3) * (0.1 + self.agreement) * (1.1 - crowded) * (1.01 - askew)
        corners = np.empty((DECISION.most_windows, 2), np.int64)
        return corners[
            : _cover(priority.astype(np.float32), self.need < _FAINT * DECISION.suspicious, corners)
        ]


@kernel
def _cover(priority: Singles, faint: Flags, corners: Integers) -> int:
    """Place windows with the blocks of highest priority in their middle. Gives their number."""
    (rows, columns), faints = priority.shape, 0
    for n in range(len(corners)):
        row, column = divmod(priority.argmax(), columns)
        if priority[row, column] <= 0:
            return n
        down, across = priority[:, column], priority[row]
        above = down[max(row - 2, 0) : row].sum() > down[row + 1 : row + 3].sum()
        before = across[max(column - 2, 0) : column].sum() > across[column + 1 : column + 3].sum()
        top = max(min(row - 1 - int(above), rows - SPAN[0]), 0)
        left = max(min(column - 1 - int(before), columns - SPAN[1]), 0)
        corners[n, 0], corners[n, 1] = top, left
        priority[top : top + SPAN[0], left : left + SPAN[1]] = 0
        faints += faint[row, column]
        if faints == _FAINT_WINDOWS:
            priority *= ~faint
    return len(corners)
