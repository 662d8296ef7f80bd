"""Searches one frame: match, vote, confirm the leaders, and go on only while something is unexplained."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import cv2
import numpy as np

from spotter.core.arrays import Gray
from spotter.features.method import Matches, Query
from spotter.features.pyramid import Pyramid
from spotter.geometry.masks import MASK_SIDE, coverage, covered, uncovered_share
from spotter.geometry.warp import Warp
from spotter.recognition.voting import VoteAccumulator
from spotter.results import PageName, Spot, by_area, ids_from
from spotter.settings import Settings
from spotter.verification.confirmation import UNEASY
from spotter.verification.disambiguation import Detection
from spotter.verification.pages import Pages
from spotter.verification.verifier import VERIFIER, Verifier


class SearchThresholds(NamedTuple):
    strong: float = 3.0  # Votes that are worth verifying at once. A few shared words seldom get so many.
    ample: float = 6.0  # With fewer, a look-alike may lead by chance, and another pass is taken.
    room: float = 0.1  # The share of a frame that must be unexplained for another page to be sought.
    most_rivals: int = 64  # Compared with a verified page.
    ranking_passes: int = 5  # Made by `rank`.
    retry: float = 1.4  # A page that failed is tried again once its votes have grown so much.
    still_failures: int = 12  # Failed verifications that a still may cost.
    video_failures: int = 3  # The same for a video's frame.
    sure_passes: int = 2  # Made for further pages in any case.
    paper_passes: int = 2  # Made after each page that is found, while paper is unexplained.


SEARCH = SearchThresholds()


def locate(pages: Pages, image: Gray, settings: Settings | None = None) -> list[Spot]:
    """The pages in a still."""
    frame = Pyramid(image)
    detections = Search(pages, frame, settings or Settings()).run()
    size, ids = frame.size, ids_from(frame.image)
    return by_area(
        [Spot(next(ids), *f.name, "found", f.confidence, f.alternatives, f.warp, size) for f in detections]
    )


def rank(pages: Pages, image: Gray, k: int) -> list[PageName]:
    """The `k` best-voted pages, before any confirmation."""
    votes = VoteAccumulator()
    for matches in islice(pages.index.search(Query(Pyramid(image))), SEARCH.ranking_passes):
        votes.add(matches)
    return [PageName(*name) for candidate in votes.leaders(k) if (name := pages.name(candidate.page))]


class Search:
    """`known` are the warps of pages already explained. `votes` has what earlier frames left,
    and `suspects` are pages to enter in any disambiguate, with where they would be."""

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
        self._passes: Iterator[Matches] = iter(())
        self._taken = self._fruitful = 0

    def run(self) -> list[Detection]:
        self._passes = iter(self._pages.index.search(self._query))
        while self._worth_a_pass() and self._take_pass():
            # The last attempts are kept for when every pass has voted.
            self._settle(SEARCH.strong if self._settings.confirm else SEARCH.ample, self._allowance // 3)
        if self._query.sweep is None and not self._detections:  # Later matches may have placed these better.
            self._votes.failed = {
                page: votes for page, votes in self._votes.failed.items() if votes < SEARCH.strong
            }
        self._settle(SEARCH.strong / 2 if self._known else VERIFIER.weak, 0)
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
        # Other sheets lie at the same distance, so they show in the pass that found this one, or the next.
        return (
            self._taken < self._fruitful + SEARCH.paper_passes
            and _uncovered_paper(mask, self._frame) > SEARCH.room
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
                self._votes.failed.clear()  # The other print on a page may have been this sheet, lying on it.

    def _find(self, least: float, reserve: int) -> Detection | None:
        verifier = Verifier(self._pages, self._frame, self._query.explained)
        for candidate in self._votes.leaders(2 * SEARCH.still_failures, least):
            if self._allowance <= reserve:
                break
            if candidate.score < SEARCH.retry * self._votes.failed.get(candidate.page, 0):
                continue
            if not self._settings.confirm:
                return verifier.take_on_trust(candidate, sum(c.score for c in self._votes.leaders(10)))
            if first := verifier.confirm(candidate):
                floor = max(VERIFIER.rival * candidate.score, VERIFIER.weak)
                rivals = self._votes.leaders(SEARCH.most_rivals + 1, floor)
                unsure = candidate.score < SEARCH.ample or first.conflict > UNEASY or len(rivals) > 2
                if unsure and self._take_pass():
                    rivals = self._votes.leaders(SEARCH.most_rivals + 1, floor)
                return verifier.choose(candidate.page, first, rivals, self._suspects)
            self._votes.failed[candidate.page] = candidate.score
            self._allowance -= 1
        return None


def _uncovered_paper(mask: Gray, frame: Pyramid) -> float:
    """The share of the frame that is not explained, yet about as bright as the pages that are."""
    level = frame.level(max(int(np.log2(min(frame.width, frame.height) / MASK_SIDE)), 0))
    small = cv2.resize(level, (MASK_SIDE, MASK_SIDE), interpolation=cv2.INTER_NEAREST)
    return np.count_nonzero((small > 0.85 * cv2.mean(small, mask)[0]) & (mask == 0)) / mask.size
