"""Cuts windows from a page and the rectified frame, and has the network label their cells."""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from spotter.core.arrays import Doubles, Flags, Gray, Singles
from spotter.verification.decision import DECISION
from spotter.verification.network import CELL, WINDOW, Label, classify, prepare
from spotter.verification.rectify import Rectifier
from spotter.verification.reference import INKED, TILE

_PATCH = 24, 48  # Pixels that are looked for nearby: about a word.
_CHANCES = 3  # Places in a window that are looked for.
_UPRIGHTS = 0.16  # The mean step between neighbouring inputs, across a cell of sparse text.
_DOUBT = 0.5  # The probability of other print from which they are.


def cut(image: Gray, top: int, left: int, rows: int, columns: int) -> Singles:
    """White beyond the image."""
    part = image[max(top, 0) : max(top + rows, 0), max(left, 0) : max(left + columns, 0)]
    out = np.full((rows, columns), 255, np.float32)
    out[max(-top, 0) :, max(-left, 0) :][: part.shape[0], : part.shape[1]] = part
    return out


def other_print(cells: Singles) -> Singles:
    return cells[..., Label.REPLACED] + cells[..., Label.ADDED]


class Judged(NamedTuple):
    """Arrays with a row for each window."""

    cells: Singles
    """Each cell's probability of each label."""
    suspected: Flags
    """Whether it seemed at first to have other print."""
    unlike: Doubles
    """One minus the best correlation that such print has with the page's, nearby."""


@dataclass(frozen=True)
class Windows:
    ink: Gray
    rectifier: Rectifier
    contrast: float
    reach: int

    def label(self, corners: list[tuple[int, int]]) -> Judged:
        """Judge the windows with these top left corners, and again where print may only be displaced."""
        cells = self._classify([(top, left, 0, 0) for top, left in corners])
        suspected = other_print(cells).max(axis=(1, 2)) > _DOUBT
        waiting, tried = np.flatnonzero(suspected).tolist(), np.zeros(cells.shape[:3], bool)
        unlike = np.zeros(len(cells))
        for _ in range(_CHANCES):
            shifts = {}
            for n in waiting:
                doubt = cv2.blur(other_print(cells[n]) * ~tried[n], (3, 1))
                row, column = divmod(int(doubt.argmax()), doubt.shape[1])
                tried[n, max(row - 1, 0) : row + 2, max(column - 2, 0) : column + 3] = True
                if doubt[row, column] > _DOUBT / 2:
                    correlation, shift = self._shift(*corners[n], row, column)
                    unlike[n] = max(unlike[n], 1 - correlation)
                    if correlation > DECISION.displaced and any(shift):
                        shifts[n] = shift
            if not (waiting := list(shifts)):
                break
            same = self._classify([(*corners[n], *shifts[n]) for n in waiting])[..., Label.SAME, None]
            cells[waiting] *= 1 - same
            cells[waiting, ..., Label.SAME] += same[..., 0]
        return Judged(cells, suspected, unlike)

    def _classify(self, places: list[tuple[int, int, int, int]]) -> Singles:
        inputs = np.empty((len(places), *WINDOW, 2), np.float32)
        for out, (top, left, down, across) in zip(inputs, places, strict=True):
            seen = self.rectifier.cut(left + across, top + down, *WINDOW)
            prepare(cut(self.ink, top, left, *WINDOW), seen, self.contrast, out)
        cells = classify(inputs)
        # A faint rule that the printer dropped, or a pen stroke on the stored page, has no uprights.
        uprights = np.abs(inputs[:, :, 1::2, 0] - inputs[:, :, ::2, 0]).reshape(-1, WINDOW[1] // 2)
        uprights = cv2.resize(uprights, (cells.shape[2], len(cells) * cells.shape[1]), interpolation=cv2.INTER_AREA)
        excused = cells[..., Label.MISSING] * (1 - uprights.reshape(cells.shape[:3]) / _UPRIGHTS).clip(0)
        cells[..., Label.MISSING] -= excused
        cells[..., Label.WRITTEN] += excused
        return cells

    def _shift(self, top: int, left: int, row: int, column: int) -> tuple[float, tuple[int, int]]:
        """How well the frame has the print around a cell nearby, and how far from where the page has it."""
        top, left = top + CELL * row + (CELL - _PATCH[0]) // 2, left + CELL * column + (CELL - _PATCH[1]) // 2
        reach = self.reach
        size = _PATCH[0] + 2 * reach, _PATCH[1] + 2 * reach
        ink = cut(self.ink, top - reach, left - reach, *size)
        seen = self.rectifier.cut(left - reach, top - reach, *(-(-side // TILE) * TILE for side in size))[
            : size[0], : size[1]
        ]
        if (outside := seen < 0).any():
            seen = np.where(outside, seen.mean(where=~outside) if not outside.all() else 0, seen).astype(
                np.float32
            )
        seen = seen - cv2.blur(seen, (13, 13))
        inner = np.s_[reach:-reach, reach:-reach]
        # Where the page is blank, it is the frame's print that is looked for.
        way, ink = 1 if ink[inner].std() > 3 * INKED else -1, ink - cv2.blur(ink, (13, 13))
        wide, sought = (seen, ink[inner]) if way > 0 else (ink, seen[inner])
        _, best, _, (x, y) = cv2.minMaxLoc(cv2.matchTemplate(wide, sought, cv2.TM_CCOEFF_NORMED))
        return best, (way * (y - reach), way * (x - reach))
