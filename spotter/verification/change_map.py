"""The change map: for each cell of a page, whether the view shows the same, other print, writing, or nothing.

The network judges only the windows that the residuals leave in doubt. A map lasts as long as its track, so in
a video each part of the page is judged once, and again when it changes.
"""

import cv2
import numpy as np

from spotter.core.arrays import Box, Flags, Gray, Integers, Singles
from spotter.core.jit import kernel
from spotter.features.pyramid import Pyramid
from spotter.geometry.warp import Warp
from spotter.verification.decision import DECISION, Change, log_odds
from spotter.verification.evidence import BLOCK, CELLS, SPAN, weigh
from spotter.verification.network import CELL, Label
from spotter.verification.rectify import Rectifier
from spotter.verification.reference import Reference
from spotter.verification.residuals import Residuals, residuals
from spotter.verification.skew import skews
from spotter.verification.visibility import Visibility
from spotter.verification.windows import Judged, Windows, other_print

_FIRST_BATCH = 4  # Windows that are judged before the first decision.
_CLEAR = -9.0  # The log-odds of a difference where there is no sign of one.


class ChangeMap:
    """On a `template`, print may be added wherever the page is blank."""

    def __init__(self, page: Reference, template: bool) -> None:
        self.page, self.template = page, template
        shape = -(-page.ink.height // CELL), -(-page.ink.width // CELL)
        self.labels = np.zeros(shape, np.uint8)
        """A `Label` for each cell of the ink. What has not been in doubt is `SAME`."""
        self._odds = np.full(shape, _CLEAR, np.float32)
        self.odds = _CLEAR
        """The log-odds that the print differs somewhere."""
        self.evidence: Change | None = None
        """Of the last look's windows."""
        self._cut_short = False
        self._judged: dict[int, Singles] = {}
        """For each level, how suspicious each block was when it was last judged."""

    def update(self, warp: Warp, view: Visibility, frame: Pyramid, hidden: Gray | None, whole: bool) -> None:
        """Look at another frame. Unless `whole`, the first certain difference is enough."""
        tiles, level = view.tiles, view.tiles.level - 1
        coarse = Rectifier.of(frame, warp, tiles.unit, view.zoom, hidden)
        found = residuals(tiles, coarse)
        rectifier = Rectifier.of(frame, warp, tiles.unit / 2, view.zoom / 2, hidden)
        windows = Windows(
            self.page.ink.level(level), rectifier, found.contrast, warp.displacement is not None
        )
        agreement, amid, suspicion = self._suspicion(found, level)
        askew = (
            skews(found.unexplained > 4 * DECISION.suspicious, tiles.image, coarse)
            if suspicion.any()
            else suspicion
        )
        places = np.empty((DECISION.most_windows, 2), np.int64)
        corners = places[: _cover(suspicion * (1.01 - askew), places)].tolist()
        batches: list[Judged] = []
        cells, odds = np.empty((0, 0, 0, len(Label)), np.float32), np.empty(0)
        while batch := corners[len(cells) : 3 * len(cells) or _FIRST_BATCH]:
            batches.append(windows.label([(row * BLOCK[0], column * BLOCK[1]) for row, column in batch]))
            self._excuse(batches[-1].cells, batch, level)
            judged = Judged(*map(np.concatenate, zip(*batches, strict=True)))
            cells, self.evidence = (
                judged.cells,
                weigh(judged, places[: len(corners)], found, agreement, amid, askew, not windows.bent),
            )
            odds = log_odds(self.evidence)
            if not whole and odds.max() > DECISION.certain:
                break
        self._cut_short = len(cells) < len(corners)
        self._record(found, level, corners[: len(cells)], cells, odds)

    def complete(self, warp: Warp, view: Visibility, frame: Pyramid, hidden: Gray | None) -> None:
        """Finish a first look that ended at a certain difference."""
        if self._cut_short:
            self._judged.clear()
            self._odds.fill(_CLEAR)
            self.update(warp, view, frame, hidden, whole=True)

    def _suspicion(self, found: Residuals, level: int) -> tuple[Singles, Flags, Singles]:
        """For each block: the share of the print around it that is explained, whether a gap there may be a
        deletion, and how much it needs judging."""
        agrees = found.inked & (np.maximum(found.unexplained, found.absent) < 4 * DECISION.suspicious)
        near, print_, light = (
            cv2.boxFilter(each.astype(np.float32), -1, (7, 13), normalize=False)
            for each in (agrees, found.inked, found.light * agrees)
        )
        agreement = np.asarray(near / (print_ + 1), np.float32)
        # A hand or a blank sheet hides much print at once. Only a small gap amid print may be a deletion.
        gone = np.count_nonzero(found.inked & (found.absent > DECISION.suspicious))
        amid = agreement > (0.6 if gone < 0.1 * np.count_nonzero(found.inked) else 0.85)
        suspicion = np.maximum(found.unexplained, found.absent * amid)
        # What is much darker than the paper nearby is a hand or the desk, and not worth a window.
        usual = np.where(
            near > 0, light / np.maximum(near, 1), found.light.min(where=agrees, initial=9) * agrees.any()
        )
        dark = found.seen & (found.light < DECISION.dark * usual)
        dark |= (cv2.dilate(dark.view(np.uint8), np.ones((3, 3), np.uint8)) > 0) & ~found.inked
        suspicion *= (suspicion > DECISION.suspicious) & ~dark
        if level in self._judged:
            doubted = self._in_blocks(self._odds, level, suspicion.shape) > 0
            suspicion = np.where(doubted, 10 * suspicion, suspicion * (suspicion > 2 * self._judged[level]))
        # What differs amid the page's own print is the surest sign, and far from it the warp is a guess.
        crowded = cv2.blur((suspicion > 0).astype(np.float32), (3, 7))
        return (
            agreement,
            amid,
            np.asarray(np.minimum(suspicion, 0.3) * (0.1 + agreement) * (1.1 - crowded), np.float32),
        )

    def _in_blocks(self, cells: Singles, level: int, shape: tuple[int, ...]) -> Singles:
        down, across = CELLS[0] << level, CELLS[1] << level
        largest = cv2.dilate(cells, np.ones((down, across), np.uint8), anchor=(0, 0))
        return np.asarray(largest[::down, ::across][: shape[0], : shape[1]])

    def _excuse(self, cells: Singles, corners: list[tuple[int, int]], level: int) -> None:
        """Print that may be added counts as writing."""
        height, width = (side / CELL / 2**level for side in (self.page.ink.height, self.page.ink.width))
        tops, lefts = np.transpose(np.multiply(corners, CELLS))[:, :, None]
        down = 0.5 - np.abs((tops + np.arange(cells.shape[1]) + 0.5) / height - 0.5)[:, :, None]
        across = 0.5 - np.abs((lefts + np.arange(cells.shape[2]) + 0.5) / width - 0.5)[:, None, :]
        allowed = cells[..., Label.ADDED] * ((down < DECISION.margin) | self.template)
        cells[..., Label.ADDED] -= allowed
        cells[..., Label.WRITTEN] += allowed
        cells[np.minimum(down, across) < DECISION.border] = np.eye(len(Label))[Label.SAME]

    def _record(
        self, found: Residuals, level: int, corners: list[tuple[int, int]], cells: Singles, odds: np.ndarray
    ) -> None:
        judged = self._judged.setdefault(level, np.zeros_like(found.unexplained))
        suspicion, grow = np.maximum(found.unexplained, found.absent), 1 << level
        np.minimum(judged, np.maximum(suspicion, 0) * 2, out=judged, where=found.seen)
        before = self._odds.copy() if corners else self._odds
        if self.odds > _CLEAR or self.labels.any():  # What is in view and plainly the same needs no network.
            clear = (
                (found.seen & (suspicion < DECISION.suspicious))
                .repeat(CELLS[0] * grow, 0)
                .repeat(CELLS[1] * grow, 1)
            )
            area = np.s_[: len(clear), : clear.shape[1]]
            self._odds[area][clear], self.labels[area][clear] = _CLEAR, Label.SAME
        for n in np.argsort(odds):  # Where windows overlap, the strongest comes last.
            (row, column), own = corners[n], cells[n].repeat(grow, 0).repeat(grow, 1) if level else cells[n]
            blocks = np.s_[row : row + SPAN[0], column : column + SPAN[1]]
            judged[blocks] = suspicion[blocks]
            top, left = row * CELLS[0] * grow, column * CELLS[1] * grow
            area = np.s_[top : top + len(own), left : left + own.shape[1]]
            own = own[: self.labels[area].shape[0], : self.labels[area].shape[1]]
            changed = other_print(own) + own[..., Label.MISSING]
            self.labels[area] = own.argmax(axis=-1)
            summed = odds[n] + np.maximum(before[area], 0)
            self._odds[area] = np.where(changed >= changed.max() / 2, np.clip(summed, _CLEAR, 20), _CLEAR)
        self.odds = float(self._odds.max()) if corners or self.odds > _CLEAR else _CLEAR

    def differences(self) -> tuple[Box, ...]:
        """Boxes round the print that differs, from the top."""
        mask = (self._odds >= min(self.odds, 0)) & (self._odds > _CLEAR)
        joined = cv2.morphologyEx(mask.view(np.uint8), cv2.MORPH_CLOSE, np.ones((1, 5), np.uint8))
        corners = cv2.connectedComponentsWithStats(joined)[2][1:, :4].astype(float)
        corners[:, 2:] += corners[:, :2]
        boxes = (corners * CELL / np.tile(self.page.size, 2)).clip(0, 1).round(4)
        return tuple((left, top, right, bottom) for left, top, right, bottom in boxes.tolist())


@kernel
def _cover(suspicion: Singles, corners: Integers) -> int:
    """The first blocks of windows that have the most suspicious ones in their middle. Gives their number."""
    rows, columns = suspicion.shape
    for n in range(len(corners) if suspicion.size else 0):
        row, column = divmod(suspicion.argmax(), columns)
        if suspicion[row, column] <= 0:
            return n
        down, across = suspicion[:, column], suspicion[row]
        top = row - 1 - int(down[max(row - 2, 0) : row].sum() > down[row + 1 : row + 3].sum())
        left = (
            column
            - 1
            - int(across[max(column - 2, 0) : column].sum() > across[column + 1 : column + 3].sum())
        )
        top, left = max(min(top, rows - SPAN[0]), 0), max(min(left, columns - SPAN[1]), 0)
        corners[n, 0], corners[n, 1] = top, left
        suspicion[top : top + SPAN[0], left : left + SPAN[1]] = 0
    return len(corners) if suspicion.size else 0
