"""Searches one frame: match, vote, confirm the leaders, and go on only while something is unexplained."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from spotter.features.method import Index, Matches, Query
from spotter.features.pyramid import Pyramid
from spotter.geometry.masks import coverage, covered, overlap, uncovered_share
from spotter.geometry.warp import Warp
from spotter.recognition.paper import printed, small_sheet, uncovered_paper
from spotter.recognition.voting import VoteAccumulator
from spotter.settings import Settings
from spotter.verification.decision import DECISION
from spotter.verification.disambiguation import Detection
from spotter.verification.pages import Pages
from spotter.verification.registration import Candidate
from spotter.verification.verifier import VERIFIER, Verifier
from spotter.verification.verify import Verification


class SearchThresholds(NamedTuple):
    strong: float = 3.0  # Votes that are worth verifying at once. A few shared words seldom get so many.
    ample: float = 6.0  # With fewer, a look-alike may lead by chance, and another pass is taken.
    sure: float = 0.95  # So it is with less confidence than this.
    settled: float = 0.85  # The fit at which a similar page ends the search of its place.
    similar_lead: float = 0.6  # The share of a similar page's fit that another needs, to be named there.
    same_place: float = 0.5  # The overlap from which two pages are in one place.
    near_copies: int = 3  # Rivals of a similar page that are verified. The rest are compared in part.
    most_copies: int = 1024  # Compared in that way.
    room: float = 0.1  # The share of a frame that must be unexplained for another page to be sought.
    most_rivals: int = 64  # Compared with a verified page.
    ranking_passes: int = 5  # Made by `rank`.
    first_passes: int = 4  # Made before a restoration is tried.
    sheet_passes: int = 7  # Made after those, on a sheet that is small in the frame.
    retry: float = 1.4  # A page that failed is tried again once its votes have grown so much.
    still_failures: int = 12  # Failed verifications that a still may cost.
    video_failures: int = 3  # The same for a video's frame.
    sure_passes: int = 2  # Made for further pages in any case.
    paper_passes: int = 2  # Made after each page that is found, while paper is unexplained.
    print_passes: int = 7  # The same in a still, while that paper has print on it.


SEARCH = SearchThresholds()


class Search:
    """`known` are the warps of pages already explained. `votes` has what earlier frames left,
    and `suspects` are pages to compare with any page that is found, with where they would be."""

    def __init__(
        self,
        pages: Pages,
        frame: Pyramid,
        settings: Settings,
        *,
        sweep: int | None = None,
        known: Sequence[Warp] = (),
        votes: VoteAccumulator | None = None,
        suspects: Sequence[tuple[int, Warp]] = (),
    ) -> None:
        self._pages, self._frame, self._settings = pages, frame, settings
        self._known, self._suspects = list(known), suspects
        self._query = Query(frame, sweep, coverage(known, frame.size))
        self._votes = votes or VoteAccumulator()
        self._allowance = SEARCH.still_failures if sweep is None else SEARCH.video_failures
        self._detections: list[Detection] = []
        self._similar: tuple[int, Verification] | None = None
        self._passes = _passes(pages.index, self._query)
        self._taken = self._fruitful = 0
        self._rejected: dict[int, Verification] = {}
        """Pages that were there, at least in part, and did not pass."""

    def run(self, pause: float = math.inf) -> list[Detection]:
        """A search that has found nothing after `pause` passes returns, and may be run again."""
        while self._worth_a_pass() and self._take_pass():
            # The last attempts are kept for when every pass has voted.
            self._settle(SEARCH.strong if self._settings.confirm else SEARCH.ample, self._allowance // 3)
            if self._taken >= pause and not self._detections:
                return []
        if self._query.sweep is None and not self._detections:  # Later matches may have placed these better.
            self._votes.failed = {
                page: votes for page, votes in self._votes.failed.items() if votes < SEARCH.strong
            }
        self._settle(SEARCH.strong / 2 if self._known else VERIFIER.weak, 0)
        if self._similar and not self._detections:
            verifier = Verifier(self._pages, self._frame, self._query.explained)
            return list(filter(None, [verifier.as_similar(*self._similar)]))
        return self._detections

    def _has_room(self) -> bool:
        most = self._settings.max_pages if self._settings.confirm else 1
        return len(self._known) < most and uncovered_share(self._query.explained) > SEARCH.room

    def _worth_a_pass(self) -> bool:
        mask = self._query.explained
        if mask is None or not self._has_room():
            return mask is None
        if not self._detections and self._taken < SEARCH.sure_passes:
            return True
        since = self._taken - self._fruitful
        if since >= (SEARCH.paper_passes if self._query.sweep is not None else SEARCH.print_passes):
            return False
        # Other sheets lie at the same distance, so most show in the pass that found this one, or the next.
        paper = uncovered_paper(mask, self._frame)
        if since < SEARCH.paper_passes and paper.mean() > SEARCH.room:
            return True
        return bool(
            paper.mean() > SEARCH.room / 2 and (paper & printed(self._frame)).mean() > SEARCH.room / 5
        )

    def _take_pass(self) -> bool:
        matches = next(self._passes, None)
        if matches is not None:
            self._taken += 1
            self._votes.add(matches)
            self._discard_explained()
        return matches is not None

    def _discard_explained(self) -> None:
        if self._query.explained is not None:
            self._votes.discard(covered(self._query.explained, self._votes.in_frame, self._frame.size))

    def _settle(self, least: float, reserve: int) -> None:
        while self._has_room() and (detection := self._find(least, reserve)):
            self._detections.append(detection)
            self._fruitful = self._taken
            self._known.append(detection.warp)
            self._query.explained = coverage(self._known, self._frame.size)
            if self._has_room():
                self._discard_explained()
                # The other print on a page may have been this sheet, lying on it.
                self._rejected.clear()
                self._votes.failed.clear()

    def _find(self, least: float, reserve: int) -> Detection | None:
        verifier = Verifier(self._pages, self._frame, self._query.explained)
        for candidate in self._votes.leaders(2 * SEARCH.still_failures, least):
            if self._allowance <= reserve:
                break
            if candidate.score < SEARCH.retry * self._votes.failed.get(candidate.page, 0):
                continue
            if not self._settings.confirm:
                return verifier.take_on_trust(candidate, sum(c.score for c in self._votes.leaders(10)))
            if (first := self._verify(verifier, candidate)) and (first.passes or first.is_similar):
                floor = max(VERIFIER.rival * candidate.score, VERIFIER.weak)
                rivals = self._votes.leaders(SEARCH.most_rivals + 1, floor)
                unsure = candidate.score < SEARCH.ample or first.confidence < SEARCH.sure or len(rivals) > 2
                if unsure and self._take_pass():
                    rivals = self._votes.leaders(SEARCH.most_rivals + 1, floor)
                if detection := self._name(verifier, candidate.page, first, rivals):
                    return detection
                if first.is_similar and (detection := self._beside(verifier, candidate.page, first, rivals)):
                    return detection
            self._votes.failed[candidate.page] = candidate.score
            self._allowance -= 1
        return None

    def _verify(self, verifier: Verifier, candidate: Candidate) -> Verification | None:
        verified = verifier.verify(candidate)
        if verified and not verified.passes:
            self._rejected[candidate.page] = verified
        return verified

    def _name(
        self, verifier: Verifier, page: int, verified: Verification, rivals: Sequence[Candidate]
    ) -> Detection | None:
        if not verified.passes or any(
            _outdoes(each, verified, self._frame) for each in self._rejected.values()
        ):
            return None
        return verifier.choose(page, verified, rivals, self._suspects, self._rejected)

    def _beside(
        self, verifier: Verifier, page: int, similar: Verification, rivals: Sequence[Candidate]
    ) -> Detection | None:
        """The page in view may be a near copy of one that differs. Failing that, the most similar is kept."""
        others = [rival for rival in rivals if rival.page != page]
        for rival in others[: SEARCH.near_copies]:
            verified = self._verify(verifier, rival)
            if verified and (detection := self._name(verifier, rival.page, verified, rivals)):
                return detection
            if verified and verified.is_similar and verified.fit > similar.fit:
                page, similar = rival.page, verified
        if len(others) > SEARCH.near_copies:
            family = [
                rival.page
                for rival in (self._every_copy() if 2 * len(others) > SEARCH.most_rivals else others)
            ]
            if sibling := verifier.sibling_of(similar, family):
                return self._name(verifier, *sibling, rivals)
        # With less than nearly all of the view explained, the page itself may yet turn up in a later pass.
        if similar.fit >= SEARCH.settled:
            return verifier.as_similar(page, similar)
        if not self._similar or similar.fit > self._similar[1].fit:
            self._similar = page, similar
        return None

    def _every_copy(self) -> Sequence[Candidate]:
        """An ordinary look-up stops at the first few dozen pages that have a cell."""
        votes = VoteAccumulator()
        for matches in islice(self._pages.index.search(replace(self._query, every_copy=True)), self._taken):
            votes.add(matches)
        leaders = votes.leaders(SEARCH.most_copies)
        return [
            leader
            for leader in leaders
            if leader.score >= VERIFIER.rival * leaders[min(1, len(leaders) - 1)].score
        ]


def _passes(index: Index, query: Query) -> Iterator[Matches]:
    for n, matches in enumerate(index.search(query), 1):
        yield matches
        if n == SEARCH.first_passes and query.explained is None and (area := small_sheet(query.frame)):
            # Alone, it is described finely enough, and no desk takes its share of the probes.
            corner = np.array([area[1].start, area[0].start], np.float32)
            for each in islice(index.search(Query(Pyramid(query.frame.image[area]))), SEARCH.sheet_passes):
                yield replace(each, in_frame=each.in_frame + corner)


def _outdoes(rejected: Verification, passed: Verification, frame: Pyramid) -> bool:
    """Of many pages that share a part of the view, one would pass by chance. So a page that fits little of it
    must fit clearly more than one that was rejected there, and any other not far less."""
    needed = max(min(DECISION.similar, SEARCH.retry * rejected.fit), SEARCH.similar_lead * rejected.fit)
    return passed.fit < needed and overlap(rejected.warp, passed.warp, frame.size) > SEARCH.same_place
