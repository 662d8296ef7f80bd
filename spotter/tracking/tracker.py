"""Follows a page by aligning a few of its tiles with each frame. Nothing is measured from frame to frame, so
nothing drifts; and the same tiles keep asking whether this is still the page."""

from dataclasses import dataclass

import numpy as np

from spotter.core.arrays import Gray, Records
from spotter.core.linalg import invert
from spotter.features.pyramid import Pyramid
from spotter.geometry.fitting import refit
from spotter.geometry.warp import Warp
from spotter.tracking.thresholds import TRACKING
from spotter.verification.confirmation import CONFIRMED, UNEASY, Verification, verify
from spotter.verification.evidence import MISSING, PRESENT, REPLACED, Evidence, weigh
from spotter.verification.lucas_kanade import REACH, align
from spotter.verification.reference import Tiles
from spotter.verification.registration import REGISTRATION, aligned
from spotter.verification.visibility import Visibility, visibility

_STILL = np.zeros((3, 3))


@dataclass(frozen=True)
class _Look:
    warp: Warp
    view: Visibility
    found: Records
    evidence: Evidence

    @property
    def holds(self) -> bool:
        return self.evidence.counts[PRESENT] >= max(
            TRACKING.fewest_tiles, TRACKING.least_share * np.count_nonzero(self.evidence.kinds)
        )


class Tracker:
    def __init__(self, first: Verification, time: float) -> None:
        self.page, self.warp, self.confidence = first.page, first.warp, first.confidence
        self.found = first.found
        """The latest alignment."""
        self._level = first.view.tiles.level
        self._soft = first.view.tiles is not first.page.tiles(first.view.tiles.level)
        self._time = self._sharpened = time
        self.uneasy = False
        """Whether the last frame brought conflict that another page might explain."""
        self._motion = _STILL  # Of the page under its homography, in a second.
        self._conflicts = (first.evidence.counts[REPLACED] + first.evidence.counts[MISSING]) / len(
            first.found
        )

    def follow(self, frame: Pyramid, time: float, hidden: Gray | None, *, doubt: bool = False) -> bool:
        """Whether the page is still there. With `doubt` it must be confirmed afresh."""
        seconds, self.uneasy = time - self._time, False
        step = np.eye(3) + (0 if doubt else seconds) * self._motion
        expected = Warp(self.warp.homography @ step, self.warp.displacement)
        look = self._look(self._tiles(self._level, self._soft), expected, frame, hidden)
        if not look.holds or np.count_nonzero(aligned(look.found)) < 0.5 * len(look.found):
            look = max(
                look,
                *self._recover(expected, frame, hidden),
                key=lambda other: (other.holds, other.evidence.counts[PRESENT] / (len(other.found) + 1)),
            )
        if not look.holds:
            return False
        warp, counts = look.warp, look.evidence.counts
        conflicts = (counts[REPLACED] + counts[MISSING]) / len(look.found)
        if doubt or conflicts > self._conflicts + TRACKING.surprise:
            verified = verify(self.page, warp, look.view.tiles, frame, hidden)
            if (
                not verified
                or verified.conflict > (1 if doubt else TRACKING.lenience)
                or verified.support < (1 if doubt else 0.5)
            ):
                return False
            warp, self._conflicts, self.uneasy = verified.warp, conflicts, verified.conflict > UNEASY
            self.confidence = min(self.confidence, max(verified.confidence, CONFIRMED))
        self._conflicts = min(self._conflicts, conflicts + TRACKING.surprise / 2)
        step = invert(self.warp.homography) @ warp.homography
        self._motion = (
            (step / step[2, 2] - np.eye(3)) / seconds if seconds > 0 and step[2, 2] > 0.5 else _STILL
        )
        self.warp, self.found, self._time = warp, look.found, time
        self._adapt(look, time)
        return True

    def _tiles(self, level: int, soft: bool) -> Tiles:
        return self.page.tiles(level).softened if soft else self.page.tiles(level)

    def _look(self, tiles: Tiles, warp: Warp, frame: Pyramid, hidden: Gray | None) -> _Look:
        view = visibility(tiles, warp, frame, hidden)
        chosen = view.spread(TRACKING.flat_tiles if warp.displacement is None else TRACKING.bent_tiles)
        found = align(view, chosen, warp, frame, reach=REACH, within=0.08)
        warp = refit(
            warp, found.compress(aligned(found)), self.page.size, REGISTRATION.tile_noise * 2**tiles.level
        )
        return _Look(warp, view, found, weigh(found))

    def _recover(self, expected: Warp, frame: Pyramid, hidden: Gray | None) -> list[_Look]:
        """After a jolt: search far with coarse tiles, then look again with soft ones, as jolts blur."""
        view = visibility(self.page.tiles(self._level + 1), expected, frame, hidden)
        found = align(view, view.spread(TRACKING.coarse_tiles), expected, frame, reach=4 * REACH)
        good = found.compress(aligned(found))
        if len(good) >= 3:
            expected = refit(
                expected, good, self.page.size, 2 * REGISTRATION.tile_noise * 2**view.tiles.level, bend=False
            )
        looks = [self._look(self._tiles(self._level, True), expected, frame, hidden)]
        if not looks[0].holds and len(good) >= 3:
            looks.append(self._look(view.tiles.softened, expected, frame, hidden))
        return looks

    def _adapt(self, look: _Look, time: float) -> None:
        """Choose the next frame's tiles by how finely this one showed the page."""
        tiles, zoom, clarity = look.view.tiles, look.view.zoom, look.evidence.clarity
        self._level, self._soft = tiles.level, tiles is not self.page.tiles(tiles.level)
        if zoom < REGISTRATION.least_zoom:
            self._level += 1
        elif clarity < TRACKING.blurred:
            self._level += self._soft and len(look.view.inked) > 4 * TRACKING.flat_tiles
            self._soft, self._sharpened = True, time
        elif time - self._sharpened > TRACKING.sharpen or len(look.view.inked) < TRACKING.flat_tiles / 2:
            if self._level > 1 and zoom > TRACKING.most_zoom and not self._soft:
                self._level, self._soft, self._sharpened = self._level - 1, True, time
            elif self._soft and clarity > TRACKING.crisp:
                self._soft, self._sharpened = False, time
