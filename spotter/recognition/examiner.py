"""Takes voted pages to the frame: confirms one, then every other that might be there instead."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from spotter.features.pyramid import Gray, Pyramid
from spotter.recognition.alignment import IN_FRAME
from spotter.recognition.confirmation import CONFIRMED, Survey, survey
from spotter.recognition.contest import Entrant, Finding, contest
from spotter.recognition.coverage import coverage, covered
from spotter.recognition.pages import Pages
from spotter.recognition.pose import Pose
from spotter.recognition.reference import Reference, reference
from spotter.recognition.registration import finest_tiles, register, rough_pose
from spotter.recognition.spot import PageName
from spotter.recognition.voting import Candidate, elsewhere

WEAK = 0.7
"""The fewest votes that are ever worth confirming: one good pair of matches."""
RIVAL = 0.25
"""The share of a confirmed page's votes with which another is compared with it."""

_PLACES, _PERFECT = 3, 0.97  # Places on one page that are tried, until one fits this well.
_FAILED_RIVALS = 5  # Once this many more have failed than fitted, the rest are no likelier.


@dataclass(frozen=True)
class Examiner:
    pages: Pages
    frame: Pyramid
    hidden: Gray | None

    def confirm(self, candidate: Candidate) -> Survey | None:
        """The place where the page fits best, if it is confirmed in any."""
        page, best = self._reference(candidate.page), None
        least = min(max(RIVAL * candidate.score, WEAK), candidate.score)
        place: Candidate | None = candidate
        for _ in range(_PLACES):
            if page is None or place is None or place.score < least:
                break
            registered = register(place, page, self.frame, self.hidden)
            surveyed = survey(page, *registered, self.frame, self.hidden) if registered else None
            if surveyed and surveyed.confidence >= CONFIRMED and (not best or surveyed.fit > best.fit):
                best = surveyed
            place = elsewhere(place) if not best or best.fit < _PERFECT else None
        return best

    def choose(
        self, page: int, first: Survey, rivals: Sequence[Candidate], suspects: Sequence[tuple[int, Pose]]
    ) -> Finding | None:
        """Set a confirmed page against the voted `rivals` and placed `suspects` that fit there too."""
        inks: dict[int, Entrant | None] = {self.pages.digest(page): Entrant(first, {})}
        others = [rival for rival in rivals if rival.page != page]
        place = coverage([first.pose], self.frame) if others or suspects else None
        if place is not None:
            for rival in others:
                digest, inside = self.pages.digest(rival.page), covered(place, rival.rows[:, 2:4], self.frame)
                failures = sum(-1 if entrant else 1 for entrant in inks.values())
                if digest not in inks and failures < _FAILED_RIVALS and inside.mean() >= 0.5:
                    surveyed = self.confirm(Candidate(rival.page, rival.score, rival.rows[inside]))
                    inks[digest] = Entrant(surveyed, {}) if surveyed else None
            for suspect, pose in suspects:
                digest = self.pages.digest(suspect)
                if not inks.get(digest) and (surveyed := self._confirm_at(suspect, pose, place)):
                    inks[digest] = Entrant(surveyed, {})
        for other in [page, *(rival.page for rival in others), *(suspect for suspect, _ in suspects)]:
            entrant, name = inks.get(self.pages.digest(other)), self.pages.name(other)
            if entrant and name:
                entrant.pages[PageName(*name)] = other
        entrants = [entrant for entrant in inks.values() if entrant and entrant.pages]
        return contest(entrants, self.frame, self.hidden) if entrants else None

    def take_on_trust(self, candidate: Candidate, votes: float) -> Finding | None:
        """With confirmation off, confidence is only the page's share of the leaders' `votes`."""
        page, name = self._reference(candidate.page), self.pages.name(candidate.page)
        pose = rough_pose(candidate, page, self.frame) if page else None
        if pose is None or name is None or len(pose.region((self.frame.width, self.frame.height))) < 3:
            return None
        return Finding(
            PageName(*name), pose, min(candidate.score / votes, 1), {PageName(*name): candidate.page}
        )

    def _confirm_at(self, page: int, pose: Pose, place: Gray) -> Survey | None:
        ink, frame, hidden = self._reference(page), self.frame, self.hidden
        surveyed = ink and survey(ink, pose, finest_tiles(ink, pose, frame, hidden).tiles, frame, hidden)
        if not surveyed or surveyed.confidence < CONFIRMED:
            return None
        return surveyed if np.mean(covered(place, surveyed.found[:, IN_FRAME], frame)) >= 0.5 else None

    def _reference(self, page: int) -> Reference | None:
        try:
            return reference(self.pages, page)
        except KeyError:  # Removed from the library since this search began.
            return None
