"""Searches one frame: match, vote, confirm the leaders, and go on only while something is unexplained."""

from collections.abc import Iterator, Sequence

import numpy as np

from spotter.features.method import Matches, Query
from spotter.features.pyramid import Gray, Pyramid
from spotter.recognition.confirmation import CONFIRMED, Survey, survey
from spotter.recognition.contest import Entrant, Finding, contest
from spotter.recognition.coverage import coverage, covered, uncovered_paper, uncovered_share
from spotter.recognition.pages import Pages
from spotter.recognition.pose import Pose
from spotter.recognition.reference import Reference, reference
from spotter.recognition.registration import finest_tiles, register, rough_pose
from spotter.recognition.settings import Settings
from spotter.recognition.spot import PageName, Spot, by_area, ids_from
from spotter.recognition.voting import Ballot, Candidate, elsewhere

STRONG = 3.0
"""Votes that are worth confirming at once. Pages that only share a few words seldom get so many."""
ROOM = 0.1
"""The share of a frame that must be unexplained for another page to be looked for."""

_WEAK = 0.7  # Worth confirming when no pass is left.
_AMPLE = 8.0  # With fewer, a look-alike might lead by chance, so another pass is taken before the contest.
_RIVAL = 0.25  # The share of a confirmed page's votes with which another is compared with it.
_MOST_RIVALS = 64
_PLACES, _PERFECT = 3, 0.97  # Places on one page that are tried, until one fits this well.
_RETRY = 1.4  # A page that failed is tried again once its votes have grown so much.
_STILL_FAILURES, _VIDEO_FAILURES = 12, 3  # Failed confirmations that one frame may cost.
_SURE_PASSES, _PAPER_PASSES = 2, 5  # Made for further pages: in any case, and while paper is unexplained.


def locate(pages: Pages, image: Gray, settings: Settings | None = None) -> list[Spot]:
    """The pages in a still."""
    frame = Pyramid(image)
    findings = Search(pages, frame, settings or Settings()).run()
    size, ids = (frame.width, frame.height), ids_from(frame)
    return by_area(
        [Spot(next(ids), *f.name, "found", f.confidence, f.alternatives, f.pose, size) for f in findings]
    )


def rank(pages: Pages, image: Gray, k: int) -> list[PageName]:
    """The `k` best-voted pages, before any confirmation."""
    ballot = Ballot()
    for matches in pages.index.search(Query(Pyramid(image), sweep=0)):
        ballot.add(matches)
    return [PageName(*name) for candidate in ballot.leaders(k) if (name := pages.name(candidate.page))]


class Search:
    """`known` are the poses of pages already explained. `ballot` and `failed` may come from earlier frames,
    and `suspects` are pages to enter in any contest, with where they would be."""

    def __init__(
        self,
        pages: Pages,
        frame: Pyramid,
        settings: Settings,
        *,
        sweep: int | None = None,
        known: Sequence[Pose] = (),
        ballot: Ballot | None = None,
        failed: dict[int, float] | None = None,
        suspects: Sequence[tuple[int, Pose]] = (),
    ) -> None:
        self._pages, self._frame, self._settings = pages, frame, settings
        self._known, self._suspects = list(known), suspects
        self._query = Query(frame, sweep, coverage(known, frame))
        self._ballot = Ballot() if ballot is None else ballot
        self._failed = {} if failed is None else failed
        self._allowance = _STILL_FAILURES if sweep is None else _VIDEO_FAILURES
        self._findings: list[Finding] = []
        self._passes: Iterator[Matches] = iter(())
        self._taken = 0

    def run(self) -> list[Finding]:
        self._passes = iter(self._pages.index.search(self._query))
        while self._worth_a_pass() and self._take_pass():
            # The last attempts are kept for when every pass has voted.
            self._settle(STRONG if self._settings.confirm else _AMPLE, self._allowance // 3)
        self._settle(STRONG / 2 if self._known else _WEAK, 0)
        return self._findings

    def _has_room(self) -> bool:
        most = self._settings.max_pages if self._settings.confirm else 1
        return len(self._known) < most and uncovered_share(self._query.explained) > ROOM

    def _worth_a_pass(self) -> bool:
        mask = self._query.explained
        if mask is None or not self._has_room():
            return mask is None
        return self._taken < _SURE_PASSES or (
            self._taken < _PAPER_PASSES and uncovered_paper(mask, self._frame) > ROOM
        )

    def _take_pass(self) -> bool:
        matches = next(self._passes, None)
        if matches is not None:
            self._taken += 1
            self._ballot.add(matches)
            self._discard_explained()
        return matches is not None

    def _discard_explained(self) -> None:
        if self._query.explained is not None:
            self._ballot.discard(covered(self._query.explained, self._ballot.in_frame, self._frame))

    def _settle(self, least: float, reserve: int) -> None:
        while self._has_room() and (finding := self._find(least, reserve)):
            self._findings.append(finding)
            self._known.append(finding.pose)
            self._query.explained = coverage(self._known, self._frame)
            if self._has_room():
                self._discard_explained()
                self._failed.clear()  # What seemed to be other print on a page may have been this sheet on top.

    def _find(self, least: float, reserve: int) -> Finding | None:
        for candidate in self._ballot.leaders(2 * _STILL_FAILURES, least):
            if self._allowance <= reserve:
                break
            if candidate.score < _RETRY * self._failed.get(candidate.page, 0):
                continue
            if not self._settings.confirm:
                return self._unconfirmed(candidate)
            if first := self._confirm(candidate):
                return self._contest(candidate, first)
            self._failed[candidate.page] = candidate.score
            self._allowance -= 1
        return None

    def _reference(self, page: int) -> Reference | None:
        try:
            return reference(self._pages, page)
        except KeyError:  # Removed from the library since this search began.
            return None

    def _confirm(self, candidate: Candidate) -> Survey | None:
        page, hidden = self._reference(candidate.page), self._query.explained
        if page is None or not self._pages.name(candidate.page):
            return None
        best, least = None, max(_RIVAL * candidate.score, _WEAK)
        place: Candidate | None = candidate
        for _ in range(_PLACES):
            if place is None or place.score < min(least, candidate.score):
                break
            registered = register(place, page, self._frame, hidden)
            surveyed = survey(page, *registered, self._frame, hidden) if registered else None
            if surveyed and surveyed.confidence >= CONFIRMED and (not best or surveyed.fit > best.fit):
                best = surveyed
            place = elsewhere(place) if not best or best.fit < _PERFECT else None
        return best

    def _unconfirmed(self, candidate: Candidate) -> Finding | None:
        page, name = self._reference(candidate.page), self._pages.name(candidate.page)
        pose = rough_pose(candidate, page, self._frame) if page else None
        if pose is None or name is None or len(pose.region((self._frame.width, self._frame.height))) < 3:
            return None
        votes = sum(leader.score for leader in self._ballot.leaders(10))
        return Finding(
            PageName(*name), pose, min(candidate.score / votes, 1), {PageName(*name): candidate.page}
        )

    def _contest(self, leader: Candidate, first: Survey) -> Finding | None:
        if leader.score < _AMPLE or first.conflict > 0.2:
            self._take_pass()
        pages, frame, hidden = self._pages, self._frame, self._query.explained
        inks: dict[int, Entrant | None] = {pages.digest(leader.page): Entrant(first, {})}

        def enter(page: int) -> None:
            entrant, name = inks[pages.digest(page)], pages.name(page)
            if entrant and name:
                entrant.pages[PageName(*name)] = page

        enter(leader.page)
        rivals = [
            c
            for c in self._ballot.leaders(_MOST_RIVALS + 1, max(_RIVAL * leader.score, _WEAK))
            if c.page != leader.page
        ]
        place, allowance = (
            coverage([first.pose], frame) if rivals or self._suspects else None,
            _STILL_FAILURES // 2,
        )
        for rival in rivals:
            assert place is not None
            inside = covered(place, rival.rows[:, 2:4], frame)
            here = Candidate(rival.page, rival.score, rival.rows[inside])
            if pages.digest(rival.page) not in inks:
                if allowance <= 0 or np.count_nonzero(inside) < 0.5 * len(inside):
                    continue
                surveyed = self._confirm(here)
                inks[pages.digest(rival.page)] = Entrant(surveyed, {}) if surveyed else None
                allowance -= surveyed is None
            enter(rival.page)
        for page, pose in self._suspects:
            if not inks.get(pages.digest(page)) and (ink := self._reference(page)):
                surveyed = survey(ink, pose, finest_tiles(ink, pose, frame, hidden).tiles, frame, hidden)
                if (
                    not surveyed
                    or surveyed.confidence < CONFIRMED
                    or not covered(place, surveyed.found[:, 2:4], frame).mean() > 0.5
                ):  # type: ignore[arg-type]
                    continue
                inks[pages.digest(page)] = Entrant(surveyed, {})
            if pages.digest(page) in inks:
                enter(page)
        entrants = [entrant for entrant in inks.values() if entrant and entrant.pages]
        return contest(entrants, frame, hidden) if entrants else None
