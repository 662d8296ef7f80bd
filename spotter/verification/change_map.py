"""The change map: for each cell of a page, whether the view shows the same, other print, writing, or nothing.

The networks judge only the windows that the residuals leave in doubt. A map lasts as long as its track, so in
a video each part of the page is judged once, and again when it changes.
"""

from collections.abc import Iterator

import cv2
import numpy as np

from spotter.core.arrays import Box, Doubles, Gray, Integers, Singles
from spotter.features.pyramid import Pyramid
from spotter.geometry.warp import Warp
from spotter.verification.decision import CLEAR, DECISION, Change, log_odds, probability
from spotter.verification.evidence import weigh
from spotter.verification.network import CELL
from spotter.verification.rectify import Rectifier
from spotter.verification.reference import Reference
from spotter.verification.residuals import Residuals, residuals
from spotter.verification.skew import skews
from spotter.verification.suspicion import CELLS, SPAN, Suspicion
from spotter.verification.visibility import Visibility
from spotter.verification.windows import Judged, Windows

_FIRST_BATCH = 4  # Windows that are judged before the first decision.


class ChangeMap:
    """On a `template`, print may be added wherever the page is blank."""

    def __init__(self, page: Reference, template: bool) -> None:
        self.page, self.template = page, template
        self.odds = CLEAR
        """The log-odds that the print differs somewhere."""
        self.evidence: Change | None = None
        """Of the last look's windows."""
        self._odds = np.full((-(-page.ink.height // CELL), -(-page.ink.width // CELL)), CLEAR, np.float32)
        self._judged: dict[int, Singles] = {}
        """For each level, how suspicious each block was when it was last judged."""
        self._batches: Iterator[None] = iter(())

    @property
    def same(self) -> float:
        """The probability that the print differs nowhere."""
        return probability(-self.odds)

    @property
    def differs(self) -> bool:
        return self.same < DECISION.named

    def update(self, warp: Warp, view: Visibility, frame: Pyramid, hidden: Gray | None, whole: bool) -> None:
        """Look at another frame. Unless `whole`, the first certain difference is enough."""
        self._batches = self._look(warp, view, frame, hidden)
        for _ in self._batches:
            if not whole and self.odds > DECISION.certain:
                break

    def complete(self) -> None:
        """Finish a look that ended at a certain difference."""
        for _ in self._batches:
            pass

    def _look(self, warp: Warp, view: Visibility, frame: Pyramid, hidden: Gray | None) -> Iterator[None]:
        """Pauses after each batch of windows, with the map up to date."""
        tiles, level = view.tiles, view.tiles.level - 1
        coarse = Rectifier.of(frame, warp, tiles.unit, view.zoom, hidden)
        found = residuals(tiles, coarse)
        suspicion = self._renew(found, level)
        if suspicion is None or not suspicion.need.any():
            return
        askew = skews(found, tiles.image, coarse)
        corners, before = suspicion.windows(askew), self._odds
        windows = Windows(self.page, self.template, frame, hidden, warp, level, view.zoom / 2, found.contrast)
        batches, done = [], 0
        while len(batch := corners[done : 3 * done or _FIRST_BATCH]):
            batches.append(windows.judge(batch, suspicion.amid))
            judged, done = Judged(*map(np.concatenate, zip(*batches, strict=True))), done + len(batch)
            flat = warp.displacement is None
            self.evidence = weigh(judged, corners, suspicion.agreement, askew, flat)
            for row, column in batch.tolist():
                blocks = np.s_[row : row + SPAN[0], column : column + SPAN[1]]
                self._judged[level][blocks] = found.worst[blocks]
            self._record(before, level, corners, judged.changes.sum(axis=-1), log_odds(self.evidence))
            yield

    def _renew(self, found: Residuals, level: int) -> Suspicion | None:
        """Clear what is now plainly the same. What remains to judge is new, or was in doubt before."""
        judged = self._judged.setdefault(level, np.zeros_like(found.worst))
        np.minimum(judged, 2 * np.maximum(found.worst, 0), out=judged, where=found.seen)
        fresh = found.worst > np.maximum(2 * judged, DECISION.suspicious)
        doubted: np.ndarray | np.bool = np.False_
        if self.odds > CLEAR:
            down, across = CELLS[0] << level, CELLS[1] << level
            blocks = self._odds[: len(judged) * down, : judged.shape[1] * across]
            is_same = found.seen & (found.worst < DECISION.suspicious)
            blocks[is_same.repeat(down, 0).repeat(across, 1)] = CLEAR
            doubted = (blocks > -DECISION.certain).reshape(len(judged), down, -1, across).any(axis=(1, 3))
            self.odds = float(self._odds.max())
        if not (fresh | doubted).any():
            return None
        suspicion = Suspicion.of(found)
        return suspicion._replace(need=suspicion.need * np.where(doubted, np.float32(10), fresh))

    def _record(
        self, before: Singles, level: int, corners: Integers, changed: Singles, odds: np.ndarray
    ) -> None:
        """Evidence of a difference adds to that from `before`."""
        self._odds, grow = before.copy(), 1 << level
        strongest = changed >= changed.max(axis=(1, 2), keepdims=True) / 2
        strongest = strongest.repeat(grow, 1).repeat(grow, 2)
        for n in np.argsort(odds):  # Where windows overlap, the strongest comes last.
            top, left = (corners[n] * CELLS * grow).tolist()
            area = np.s_[top : top + strongest.shape[1], left : left + strongest.shape[2]]
            summed = np.minimum(odds[n] + np.maximum(before[area], 0), 20)
            marked = strongest[n, : len(summed), : summed.shape[1]] & (summed > CLEAR)
            self._odds[area] = np.where(marked, summed, CLEAR)
        self.odds = float(self._odds.max())

    def is_in_doubt(self, points: Doubles) -> bool:
        """Whether the print at any of these points of the page is less than certainly the same."""
        near = cv2.dilate(self._odds, np.ones((3, 7), np.uint8))
        columns, rows = (points * self.page.size / CELL).astype(int).clip(0, np.array(near.shape[::-1]) - 1).T
        return bool((near[rows, columns] > -DECISION.certain).any())

    def differing_points(self) -> Doubles:
        return np.asarray((np.argwhere(self._odds > 0)[:, ::-1] + 0.5) * CELL / self.page.size)

    def differences(self) -> tuple[Box, ...]:
        """Boxes round the print that differs, from the top."""
        mask = (self._odds >= min(self.odds, 0)) & (self._odds > CLEAR)
        joined = cv2.morphologyEx(mask.view(np.uint8), cv2.MORPH_CLOSE, np.ones((1, 5), np.uint8))
        corners = cv2.connectedComponentsWithStats(joined)[2][1:, :4].astype(float)
        corners[:, 2:] += corners[:, :2]
        boxes = (corners * CELL / np.tile(self.page.size, 2)).clip(0, 1).round(4)
        return tuple((left, top, right, bottom) for left, top, right, bottom in boxes.tolist())
