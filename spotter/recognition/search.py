"""Searches one frame: match, vote, confirm the leaders, and go on only while something is unexplained."""

from collections.abc import Iterator, Sequence
from itertools import islice

from spotter.features.method import Matches, Query
from spotter.features.pyramid import Gray, Pyramid
from spotter.recognition.confirmation import UNEASY
from spotter.recognition.contest import Finding
from spotter.recognition.coverage import coverage, covered, uncovered_paper, uncovered_share
from spotter.recognition.examiner import RIVAL, WEAK, Examiner
from spotter.recognition.memory import Memory
from spotter.recognition.pages import Pages
from spotter.recognition.pose import Pose
from spotter.recognition.settings import Settings
from spotter.recognition.spot import PageName, Spot, by_area, ids_from
from spotter.recognition.voting import Ballot

STRONG = 3.0
"""Votes that are worth confirming at once. Pages that only share a few words seldom get so many."""
ROOM = 0.1
"""The share of a frame that must be unexplained for another page to be looked for."""

# With fewer votes, some conflict or several rivals, a look-alike may lead by chance: another pass is taken.
_AMPLE = 6.0
_MOST_RIVALS = 64
_RANKING_PASSES = 5
_RETRY = 1.4  # A page that failed is tried again once its votes have grown so much.
_STILL_FAILURES, _VIDEO_FAILURES = 12, 3  # Failed confirmations that one frame may cost.
_SURE_PASSES, _PAPER_PASSES = 2, 2  # Made for further pages: in any case, and while paper is unexplained.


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
    for matches in islice(pages.index.search(Query(Pyramid(image))), _RANKING_PASSES):
        ballot.add(matches)
    return [PageName(*name) for candidate in ballot.leaders(k) if (name := pages.name(candidate.page))]


class Search:
    """`known` are the poses of pages already explained. `memory` has what earlier frames left,
    and `suspects` are pages to enter in any contest, with where they would be."""

    def __init__(
        self,
        pages: Pages,
        frame: Pyramid,
        settings: Settings,
        *,
        sweep: int | None = None,
        known: Sequence[Pose] = (),
        memory: Memory | None = None,
        suspects: Sequence[tuple[int, Pose]] = (),
    ) -> None:
        self._pages, self._frame, self._settings = pages, frame, settings
        self._known, self._suspects = list(known), suspects
        self._query = Query(frame, sweep, coverage(known, frame))
        self._ballot = memory.ballot if memory else Ballot()
        self._failed = memory.failed if memory else {}
        self._allowance = _STILL_FAILURES if sweep is None else _VIDEO_FAILURES
        self._findings: list[Finding] = []
        self._passes: Iterator[Matches] = iter(())
        self._taken = self._fruitful = 0

    def run(self) -> list[Finding]:
        self._passes = iter(self._pages.index.search(self._query))
        while self._worth_a_pass() and self._take_pass():
            # The last attempts are kept for when every pass has voted.
            self._settle(STRONG if self._settings.confirm else _AMPLE, self._allowance // 3)
        if self._query.sweep is None and not self._findings:  # Later matches may have placed these better.
            self._failed = {page: votes for page, votes in self._failed.items() if votes < STRONG}
        self._settle(STRONG / 2 if self._known else WEAK, 0)
        return self._findings

    def _has_room(self) -> bool:
        most = self._settings.max_pages if self._settings.confirm else 1
        return len(self._known) < most and uncovered_share(self._query.explained) > ROOM

    def _worth_a_pass(self) -> bool:
        mask = self._query.explained
        if mask is None or not self._has_room():
            return mask is None
        if not self._findings and self._taken < _SURE_PASSES:
            return True
        # Other sheets lie at the same distance, so they show in the pass that found this one, or the next.
        return self._taken < self._fruitful + _PAPER_PASSES and uncovered_paper(mask, self._frame) > ROOM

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
            self._fruitful = self._taken
            self._known.append(finding.pose)
            self._query.explained = coverage(self._known, self._frame)
            if self._has_room():
                self._discard_explained()
                self._failed.clear()  # The other print on a page may have been this sheet, lying on it.

    def _find(self, least: float, reserve: int) -> Finding | None:
        examiner = Examiner(self._pages, self._frame, self._query.explained)
        for candidate in self._ballot.leaders(2 * _STILL_FAILURES, least):
            if self._allowance <= reserve:
                break
            if candidate.score < _RETRY * self._failed.get(candidate.page, 0):
                continue
            if not self._settings.confirm:
                return examiner.take_on_trust(candidate, sum(c.score for c in self._ballot.leaders(10)))
            if first := examiner.confirm(candidate):
                floor = max(RIVAL * candidate.score, WEAK)
                rivals = self._ballot.leaders(_MOST_RIVALS + 1, floor)
                unsure = candidate.score < _AMPLE or first.conflict > UNEASY or len(rivals) > 2
                if unsure and self._take_pass():
                    rivals = self._ballot.leaders(_MOST_RIVALS + 1, floor)
                return examiner.choose(candidate.page, first, rivals, self._suspects)
            self._failed[candidate.page] = candidate.score
            self._allowance -= 1
        return None
