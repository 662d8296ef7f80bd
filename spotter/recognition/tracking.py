"""Follows a page by aligning a few of its tiles with each frame. Nothing is measured from frame to frame, so
nothing drifts; and the same tiles keep asking whether this is still the page."""

from dataclasses import dataclass

import numpy as np

from spotter.features.pyramid import Gray, Pyramid
from spotter.recognition.alignment import REACH, align
from spotter.recognition.confirmation import CONFIRMED, UNEASY, Survey, survey
from spotter.recognition.evidence import MISSING, PRESENT, REPLACED, Evidence, weigh
from spotter.recognition.fitting import refit
from spotter.recognition.pose import Floats, Pose, invert
from spotter.recognition.reference import Tiles
from spotter.recognition.registration import LEAST_ZOOM, TILE_NOISE, aligned
from spotter.recognition.view import View, view_of

_STILL = np.zeros((3, 3))
_FLAT_TILES, _BENT_TILES, _COARSE_TILES = 40, 72, 16
_FEWEST = 5  # Present tiles that hold a page.
_LEAST_SHARE = 0.3
_LENIENCE = (
    1.6  # A page in hand may have this much more conflict than a new one, so that it does not flicker.
)
_SURPRISE = 0.06  # The growth in the share of conflicting tiles at which the whole view is surveyed again.
_BLURRED, _CRISP = 0.8, 0.96  # Clarities at which softer, or sharper, tiles would do better.
_SHARPEN = 1.0  # Seconds between tries of sharper tiles.
_MOST_ZOOM = 2.6 * LEAST_ZOOM  # Beyond this a finer level fits, with some slack against going to and fro.


@dataclass(frozen=True)
class _Look:
    pose: Pose
    view: View
    found: Floats
    evidence: Evidence

    @property
    def holds(self) -> bool:
        return self.evidence.counts[PRESENT] >= max(
            _FEWEST, _LEAST_SHARE * np.count_nonzero(self.evidence.kinds)
        )


class Tracker:
    def __init__(self, first: Survey, time: float) -> None:
        self.page, self.pose, self.confidence = first.page, first.pose, first.confidence
        self.found = first.found
        """The latest alignment."""
        self._level, self._soft = (
            first.view.tiles.level,
            first.view.tiles is not first.page.tiles(first.view.tiles.level),
        )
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
        expected = Pose(self.pose.homography @ step, self.pose.bend)
        look = self._look(self._tiles(self._level, self._soft), expected, frame, hidden)
        if not look.holds or np.count_nonzero(aligned(look.found)) < 0.5 * len(look.found):
            look = max(
                look,
                *self._recover(expected, frame, hidden),
                key=lambda other: (other.holds, other.evidence.counts[PRESENT] / (len(other.found) + 1)),
            )
        if not look.holds:
            return False
        pose, counts = look.pose, look.evidence.counts
        conflicts = (counts[REPLACED] + counts[MISSING]) / len(look.found)
        if doubt or conflicts > self._conflicts + _SURPRISE:
            surveyed = survey(self.page, pose, look.view.tiles, frame, hidden)
            if (
                not surveyed
                or surveyed.conflict > (1 if doubt else _LENIENCE)
                or surveyed.support < (1 if doubt else 0.5)
            ):
                return False
            pose, self._conflicts, self.uneasy = surveyed.pose, conflicts, surveyed.conflict > UNEASY
            self.confidence = min(self.confidence, max(surveyed.confidence, CONFIRMED))
        self._conflicts = min(self._conflicts, conflicts + _SURPRISE / 2)
        step = invert(self.pose.homography) @ pose.homography
        self._motion = (
            (step / step[2, 2] - np.eye(3)) / seconds if seconds > 0 and step[2, 2] > 0.5 else _STILL
        )
        self.pose, self.found, self._time = pose, look.found, time
        self._adapt(look, time)
        return True

    def _tiles(self, level: int, soft: bool) -> Tiles:
        return self.page.tiles(level).softened if soft else self.page.tiles(level)

    def _look(self, tiles: Tiles, pose: Pose, frame: Pyramid, hidden: Gray | None) -> _Look:
        view = view_of(tiles, pose, frame, hidden)
        chosen = view.spread(_FLAT_TILES if pose.bend is None else _BENT_TILES)
        found = align(view, chosen, pose, frame, reach=REACH, within=0.08)
        pose = refit(pose, found[aligned(found)], self.page.size, TILE_NOISE * 2**tiles.level)
        return _Look(pose, view, found, weigh(found))

    def _recover(self, expected: Pose, frame: Pyramid, hidden: Gray | None) -> list[_Look]:
        """After a jolt: search far with coarse tiles, then look again with soft ones, as jolts blur."""
        view = view_of(self.page.tiles(self._level + 1), expected, frame, hidden)
        found = align(view, view.spread(_COARSE_TILES), expected, frame, reach=4 * REACH)
        good = found[aligned(found)]
        if len(good) >= 3:
            expected = refit(expected, good, self.page.size, 2 * TILE_NOISE * 2**view.tiles.level, bend=False)
        looks = [self._look(self._tiles(self._level, True), expected, frame, hidden)]
        if not looks[0].holds and len(good) >= 3:
            looks.append(self._look(view.tiles.softened, expected, frame, hidden))
        return looks

    def _adapt(self, look: _Look, time: float) -> None:
        """Choose the next frame's tiles by how finely this one showed the page."""
        tiles, zoom, clarity = look.view.tiles, look.view.zoom, look.evidence.clarity
        self._level, self._soft = tiles.level, tiles is not self.page.tiles(tiles.level)
        if zoom < LEAST_ZOOM:
            self._level += 1
        elif clarity < _BLURRED:
            self._level += self._soft and len(look.view.inked) > 4 * _FLAT_TILES
            self._soft, self._sharpened = True, time
        elif time - self._sharpened > _SHARPEN or len(look.view.inked) < _FLAT_TILES / 2:
            if self._level > 1 and zoom > _MOST_ZOOM and not self._soft:
                self._level, self._soft, self._sharpened = self._level - 1, True, time
            elif self._soft and clarity > _CRISP:
                self._soft, self._sharpened = False, time
