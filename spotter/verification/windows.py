"""Cuts windows from a page and the rectified frame, and has the network label their cells."""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from spotter.core.arrays import Flags, Gray, Singles
from spotter.verification.decision import DECISION
from spotter.verification.network import CELL, WINDOW, Label, classify, prepare
from spotter.verification.rectify import Rectifier
from spotter.verification.reference import INKED

_PATCH = 24, 48  # Pixels that are looked for nearby: about a word.
_WIDTHS = 48, 44, 40, 36, 53  # That they may have in the frame, as paper turns away towards a spine.
_ALIGNED = 0.85  # The correlation after which no other width is tried.
_MARGIN = 48  # Pixels around a window that such a search may reach.
_CHANCES = 3  # Places in a window that are looked for.
_UPRIGHTS = 0.16  # The mean step between neighbouring inputs, across a cell of sparse text.
DOUBT = 0.35
"""The probability of other print from which they are."""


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


@dataclass(frozen=True)
class Windows:
    ink: Gray
    rectifier: Rectifier
    contrast: float
    bent: bool

    def label(self, corners: list[tuple[int, int]]) -> Judged:
        """Judge the windows with these top left corners, and again where print may only be displaced."""
        cells = self._classify(corners, [self.rectifier.cut(left, top, *WINDOW) for top, left in corners])
        suspected = other_print(cells).max(axis=(1, 2)) > DOUBT
        waiting, tried = np.flatnonzero(suspected).tolist(), np.zeros(cells.shape[:3], bool)
        for _ in range(_CHANCES):
            moved = {}
            for n in waiting:
                doubt = cv2.blur(other_print(cells[n]) * ~tried[n], (3, 1))
                row, column = divmod(int(doubt.argmax()), doubt.shape[1])
                tried[n, max(row - 1, 0) : row + 2, max(column - 2, 0) : column + 3] = True
                if (
                    doubt[row, column] > DOUBT / 2
                    and (seen := self._realigned(*corners[n], row, column)) is not None
                ):
                    moved[n] = seen
            if not (waiting := list(moved)):
                break
            before, again = (
                cells[waiting],
                self._classify([corners[n] for n in waiting], list(moved.values())),
            )
            cells[waiting] = np.where((again > before)[..., Label.SAME, None], again, before)
        return Judged(cells, suspected)

    def _classify(self, corners: list[tuple[int, int]], seen: list[Singles]) -> Singles:
        inputs = np.empty((len(corners), *WINDOW, 2), np.float32)
        for out, (top, left), frame in zip(inputs, corners, seen, strict=True):
            prepare(cut(self.ink, top, left, *WINDOW), frame, self.contrast, out)
        cells = classify(inputs)
        # Rules and pen strokes on the stored page lack the uprights of letters. They are not print
        # that can be missed or replaced.
        uprights = np.abs(inputs[:, :, 1::2, 0] - inputs[:, :, ::2, 0]).reshape(-1, WINDOW[1] // 2)
        uprights = cv2.resize(
            uprights, (cells.shape[2], len(cells) * cells.shape[1]), interpolation=cv2.INTER_AREA
        )
        uprights = uprights.reshape(cells.shape[:3]) / _UPRIGHTS
        beside = cv2.dilate(uprights.reshape(-1, cells.shape[2]), np.ones((3, 3), np.uint8)).reshape(
            uprights.shape
        )
        for source, target, share in (
            (Label.MISSING, Label.WRITTEN, uprights),
            (Label.REPLACED, Label.ADDED, beside),
        ):
            moved = cells[..., source] * (1 - share).clip(0)
            cells[..., source] -= moved
            cells[..., target] += moved
        return cells

    def _realigned(self, top: int, left: int, row: int, column: int) -> Singles | None:
        """The frame's window, aligned at the print around a cell, if it has that print nearby."""
        reach = DECISION.reach * (1 + self.bent)
        y, x = CELL * row + (CELL - _PATCH[0]) // 2, CELL * column + (CELL - _PATCH[1]) // 2
        size = _PATCH[0] + 2 * reach, _PATCH[1] + 2 * reach
        ink = cut(self.ink, top + y - reach, left + x - reach, *size)
        around = self.rectifier.cut(
            left - _MARGIN, top - _MARGIN, WINDOW[0] + 2 * _MARGIN, WINDOW[1] + 2 * _MARGIN
        )
        seen = around[y - reach + _MARGIN :, x - reach + _MARGIN :][: size[0], : size[1]]
        if (outside := seen < 0).any():
            seen = np.where(outside, np.float32(0 if outside.all() else seen.mean(where=~outside)), seen)
        inner = np.s_[reach:-reach, reach:-reach]
        is_blank = ink[inner].std() < 3 * INKED  # Then it is the frame's print that is looked for.
        ink, seen = (each - cv2.blur(each, (13, 13)) for each in (ink, seen))
        wide, sought = (ink, seen[inner]) if is_blank else (seen, ink[inner])
        best, (dx, dy), stretch = -1.0, (0.0, 0.0), 1.0
        for width in _WIDTHS:
            scores = cv2.matchTemplate(wide, cv2.resize(sought, (width, _PATCH[0])), cv2.TM_CCOEFF_NORMED)
            _, score, _, at = cv2.minMaxLoc(scores)
            if score > best:
                best, dx, dy, stretch = (
                    score,
                    at[0] - reach + (width - _PATCH[1]) / 2,
                    at[1] - reach,
                    width / _PATCH[1],
                )
            if best > _ALIGNED:
                break
        if best < DECISION.displaced or (dx, dy, stretch) == (0, 0, 1):
            return None
        middle = x + (_PATCH[1] - 1) / 2
        matrix = np.array([[stretch, 0, middle * (1 - stretch) + dx], [0, 1, dy]])
        matrix = np.asarray(cv2.invertAffineTransform(matrix)) if is_blank else matrix
        matrix[:, 2] += _MARGIN
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        around[around < 0] = -1e5  # So that it stays negative wherever it is blended in.
        return np.asarray(cv2.warpAffine(around, matrix, WINDOW[::-1], flags=flags, borderValue=(-1,)))
