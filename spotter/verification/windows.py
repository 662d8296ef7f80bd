"""Has the networks judge windows of a page: every cell at first, then patches where print seems to differ."""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from spotter.core.arrays import Gray, Integers, Singles
from spotter.features.pyramid import Pyramid
from spotter.geometry.warp import Warp
from spotter.verification.decision import CLEAR, DECISION, logit
from spotter.verification.network import CELL, WINDOW, Label, label_patch, label_window, prepare
from spotter.verification.patches import BENT, FLAT, aligned_patch
from spotter.verification.rectify import Rectifier
from spotter.verification.reference import Reference
from spotter.verification.suspicion import CELLS

SHAPE = WINDOW[0] // CELL, WINDOW[1] // CELL
"""Cells in a window."""
_CHANGES = np.s_[Label.REPLACED : Label.MISSING + 1]
_PATCHES = 3  # In one window.
_CLEARED = 0.2  # The probability of a difference below which a doubt was a false alarm.
_RISE, _MOST_DOUBT = 2, 0.85  # For `Windows.doubt`.
_UPRIGHTS = 0.16  # The mean step between neighbouring inputs, across a cell of sparse text.
_LEAST_ZOOM = 0.45  # Frame pixels to one of a patch's, below which a finer patch shows no more.


def cut(image: Gray, top: int, left: int, rows: int, columns: int) -> Singles:
    """White beyond the image."""
    part = image[max(top, 0) : max(top + rows, 0), max(left, 0) : max(left + columns, 0)]
    out = np.full((rows, columns), 255, np.float32)
    out[max(-top, 0) :, max(-left, 0) :][: part.shape[0], : part.shape[1]] = part
    return out


def at_cells(blocks: np.ndarray, corners: Integers) -> np.ndarray:
    """The value of the block that each cell of some windows lies in."""
    rows = np.minimum(corners[:, :1] + np.arange(SHAPE[0]) // CELLS[0], len(blocks) - 1)
    columns = np.minimum(corners[:, 1:] + np.arange(SHAPE[1]) // CELLS[1], blocks.shape[1] - 1)
    return np.asarray(blocks[rows[:, :, None], columns[:, None]])


class Judged(NamedTuple):
    """Arrays with a row for each window."""

    cells: Singles
    """Each cell's probability of each label."""
    changes: Singles
    """The same for replaced, added and missing print that counts as a difference, after the closer look."""
    patch: Singles
    """The log-odds of a difference in its likeliest patch."""
    correlation: Singles
    """Of that patch with the frame."""
    cleared: Singles
    """The number of patches that only seemed to differ."""


@dataclass
class Windows:
    page: Reference
    template: bool
    frame: Pyramid
    hidden: Gray | None
    warp: Warp
    level: int
    zoom: float
    """Frame pixels to one of that level's."""
    contrast: float
    doubt: float = DECISION.doubt
    """From which a patch is looked at. Each that was the same raises it, since creases make many such."""

    def judge(self, corners: Integers, amid: np.ndarray) -> Judged:
        """Of the windows with these first blocks. `amid` are the blocks in which print can be missed."""
        inputs, rectifier = np.empty((len(corners), *WINDOW, 2), np.float32), self._rectifier(self.level)
        for out, (top, left) in zip(inputs, (corners * CELLS * CELL).tolist(), strict=True):
            ink = cut(self.page.ink.level(self.level), top, left, *WINDOW)
            prepare(ink, rectifier.cut(left, top, *WINDOW), self.contrast, out)
        cells = np.array([label_window(each) for each in inputs])
        counts = self._counts(inputs[..., 0], corners * CELLS, at_cells(amid, corners))
        changes = cells[..., _CHANGES] * counts
        looks = np.tile(np.array([CLEAR, 1, 0], np.float32), (len(corners), 1))
        doubts = changes.sum(axis=-1).max(axis=(1, 2))
        for n in np.argsort(-doubts):
            if doubts[n] > self.doubt:
                looks[n] = self._look_closer(corners[n] * CELLS, changes[n], counts[n])
        return Judged(cells, changes, *looks.T)

    def _rectifier(self, level: int) -> Rectifier:
        zoom = self.zoom * 2.0 ** (level - self.level)
        return Rectifier.of(self.frame, self.warp, 2**level / self.page.size, zoom, self.hidden)

    def _counts(self, inks: Singles, firsts: Integers, amid: np.ndarray) -> Singles:
        """How far replaced, added and missing print in each cell is a difference."""
        height, width = self.page.size[::-1] / CELL / 2**self.level
        down = 0.5 - np.abs((firsts[:, :1] + np.arange(SHAPE[0]) + 0.5) / height - 0.5)[:, :, None]
        across = 0.5 - np.abs((firsts[:, 1:] + np.arange(SHAPE[1]) + 0.5) / width - 0.5)[:, None]
        # Rules and pen strokes on the stored page lack the uprights of letters. They are not print
        # that can be missed or replaced.
        steps = np.abs(inks[..., 1::2] - inks[..., ::2]).reshape(-1, WINDOW[1] // 2)
        uprights = cv2.resize(steps, (SHAPE[1], len(inks) * SHAPE[0]), interpolation=cv2.INTER_AREA)
        uprights = np.minimum(uprights / _UPRIGHTS, 1)
        counts = np.empty((*amid.shape, 3), np.float32)
        counts[..., 1] = (down > DECISION.margin) & (not self.template)
        counts[..., 0] = np.maximum(cv2.dilate(uprights, np.ones((3, 3))).reshape(amid.shape), counts[..., 1])
        counts[..., 2] = uprights.reshape(amid.shape) * amid
        return np.asarray(counts * (np.minimum(down, across) > DECISION.border)[..., None])

    def _look_closer(self, first: Integers, changes: Singles, counts: Singles) -> tuple[float, float, int]:
        """Lowers `changes` where a patch shows less, until one shows a difference."""
        level = self.level - int(self.level > 0 and self.zoom > 2 * _LEAST_ZOOM)
        reach, rectifier = FLAT if self.warp.displacement is None else BENT, self._rectifier(level)
        doubt, best, cleared = changes.sum(axis=-1), (CLEAR, 1.0), 0
        for _ in range(_PATCHES):
            row, column = divmod(int((doubt + cv2.blur(doubt, (3, 1))).argmax()), SHAPE[1])
            around = np.s_[max(row - 1, 0) : row + 2, max(column - 2, 0) : column + 3]
            if (seemed := float(doubt[around].max())) < self.doubt:
                break
            centre = (first + np.array([row, column]) + 0.5) * CELL * 2 ** (self.level - level)
            top, left = (centre - np.divide(reach.area, 2)).astype(int).tolist()
            ink = cut(self.page.ink.level(level), top, left, *reach.area)
            patch = aligned_patch(ink, rectifier.cut(left, top, *reach.area), self.contrast, reach)
            differs = float(label_patch(patch.channels)[_CHANGES] @ counts[row, column])
            best, doubt[around] = max(best, (logit(differs), patch.correlation)), 0
            changes[around] *= min(2 * differs / seemed, 1)  # A patch that is unsure takes nothing away.
            cleared += differs < _CLEARED and seemed > 0.5
            self.doubt = self.doubt if differs > 0.5 else min(_RISE * self.doubt, _MOST_DOUBT)
            if best[0] > DECISION.certain:
                break
        return *best, cleared
