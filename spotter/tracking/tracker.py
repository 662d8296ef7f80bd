"""Follows a page by aligning a few of its tiles with each frame. Nothing is measured from frame to frame, so
nothing drifts. The whole view is verified again at intervals, and at once when those tiles show a change."""

import math
from dataclasses import dataclass

import numpy as np

from spotter.core.arrays import Flags, Gray, Records
from spotter.core.linalg import invert
from spotter.features.pyramid import Pyramid
from spotter.geometry.fitting import refit
from spotter.geometry.warp import Warp
from spotter.tracking.thresholds import TRACKING
from spotter.verification.decision import DECISION, calibrated, probability
from spotter.verification.lucas_kanade import REACH, align
from spotter.verification.reference import DISTINCT, Tiles
from spotter.verification.registration import REGISTRATION, aligned
from spotter.verification.verify import Verification, clarity, present_tiles, verify
from spotter.verification.visibility import Visibility, visibility

_STILL = np.zeros((3, 3))


@dataclass(frozen=True)
class _Look:
    warp: Warp
    view: Visibility
    found: Records
    clarity: float
    present: int

    @property
    def share(self) -> float:
        return self.present / max(int(np.count_nonzero(self.found["detail"] >= DISTINCT)), 1)

    @property
    def holds(self) -> bool:
        return self.present >= TRACKING.fewest_tiles and self.share >= TRACKING.least_share


class Tracker:
    """Follows a page that passed verification, or with `differs` one that was only similar."""

    def __init__(self, first: Verification, time: float, differs: bool) -> None:
        self.page, self.warp, self.changes, self._differs = first.page, first.warp, first.changes, differs
        self.found = first.found
        """The latest alignment."""
        self._level = first.view.tiles.level
        self._soft = first.view.tiles is not first.page.tiles(first.view.tiles.level)
        self._time = self._sharpened = time
        self._motion = _STILL  # Of the page under its homography, in a second.
        self._presence = 0.0
        self._covered: tuple[int, Flags] | None = None
        """A level, and those of its tiles that something lay on."""
        self._usual = np.zeros(2)
        """The shares of the tiles that have lately been present, and still blank."""
        self._note(first, time)

    @property
    def confidence(self) -> float:
        same = 1 if self._differs else self.changes.same
        return calibrated(max(probability(self._presence) * same, DECISION.named))

    @property
    def refuted(self) -> bool:
        """Whether the print has turned out to differ, or for a similar page to be the same."""
        return not self.changes.differs if self._differs else self.changes.odds > DECISION.certain

    def follow(self, frame: Pyramid, time: float, hidden: Gray | None, *, doubt: bool = False) -> bool:
        """Whether the page is still there. With `doubt` it must be confirmed afresh."""
        seconds = time - self._time
        step = np.eye(3) + (0 if doubt else seconds) * self._motion
        expected = Warp(self.warp.homography @ step, self.warp.displacement)
        look = self._look(self._tiles(self._level, self._soft), expected, frame, hidden)
        if not look.holds or np.count_nonzero(aligned(look.found)) < 0.5 * len(look.found):
            look = max(
                look, *self._recover(expected, frame, hidden), key=lambda other: (other.holds, other.share)
            )
        if not look.holds:
            self._covered = None
            return False
        warp, usual = look.warp, np.array([look.share, self._still_blank(look, frame)])
        surprised = bool((usual < self._usual - TRACKING.surprise).any())
        self._usual = np.maximum(self._usual, usual - TRACKING.surprise / 2)
        if doubt or surprised or time >= self._due:
            if not (verified := self._verify(look, frame, time, hidden, doubt)):
                return False
            warp = verified.warp if doubt or surprised else warp
        step = invert(self.warp.homography) @ warp.homography
        self._motion = (
            (step / step[2, 2] - np.eye(3)) / seconds if seconds > 0 and step[2, 2] > 0.5 else _STILL
        )
        self.warp, self.found, self._time = warp, look.found, time
        self._adapt(look, time)
        return True

    def _verify(
        self, look: _Look, frame: Pyramid, time: float, hidden: Gray | None, doubt: bool
    ) -> Verification | None:
        verified = verify(self.changes, look.warp, look.view.tiles, frame, hidden, whole=self._differs)
        if doubt:
            self._presence = 0.0
        if not verified:
            return None
        self._note(verified, time)
        trusted = self._presence > 0 and not self.refuted
        return verified if trusted and (not doubt or self._differs or verified.passes) else None

    def _note(self, verified: Verification, time: float) -> None:
        """What was seen before outweighs one blurred frame, but no more than that."""
        self._presence = min(self._presence, DECISION.certain / 2) + verified.presence_odds
        unsettled = not verified.is_there or (self.changes.odds > 0 and not self._differs)
        self._due = time if unsettled else time + TRACKING.verify
        self._usual.fill(-math.inf)
        covered = np.zeros(len(verified.view.tiles.detail), bool)
        covered[verified.view.inked] = ~verified.present & ~aligned(verified.found)
        self._covered = (
            (verified.view.tiles.level, covered) if verified.is_there and verified.fit < 0.75 else None
        )

    def _still_blank(self, look: _Look, frame: Pyramid) -> float:
        """Print that is added, as on a slide, leaves every inked tile as it was."""
        some = look.view.spread(TRACKING.blank_tiles, look.view.blank)
        seen = align(look.view, some, look.warp, frame, steps=1)["seen_detail"]
        return 1 - np.count_nonzero(seen > DISTINCT) / TRACKING.blank_tiles

    def _tiles(self, level: int, soft: bool) -> Tiles:
        return self.page.tiles(level).softened if soft else self.page.tiles(level)

    def _look(self, tiles: Tiles, warp: Warp, frame: Pyramid, hidden: Gray | None) -> _Look:
        view = visibility(tiles, warp, frame, hidden)
        among = view.inked
        if self._covered and self._covered[0] == tiles.level:
            among = among.compress(~self._covered[1][among])
        chosen = view.spread(TRACKING.flat_tiles if warp.displacement is None else TRACKING.bent_tiles, among)
        found = align(view, chosen, warp, frame, reach=REACH, within=0.08)
        warp = refit(
            warp, found.compress(aligned(found)), self.page.size, REGISTRATION.tile_noise * 2**tiles.level
        )
        standard = clarity(found)
        return _Look(warp, view, found, standard, int(np.count_nonzero(present_tiles(found, standard))))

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
        tiles, zoom = look.view.tiles, look.view.zoom
        self._level, self._soft = tiles.level, tiles is not self.page.tiles(tiles.level)
        if zoom < REGISTRATION.least_zoom:
            self._level += 1
        elif look.clarity < TRACKING.blurred:
            self._level += self._soft and len(look.view.inked) > 4 * TRACKING.flat_tiles
            self._soft, self._sharpened = True, time
        elif time - self._sharpened > TRACKING.sharpen or len(look.view.inked) < TRACKING.flat_tiles / 2:
            if self._level > 1 and zoom > TRACKING.most_zoom and not self._soft:
                self._level, self._soft, self._sharpened = self._level - 1, True, time
            elif self._soft and look.clarity > TRACKING.crisp:
                self._soft, self._sharpened = False, time
