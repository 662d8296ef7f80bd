"""Takes voted pages to the frame: confirms one, then every other that might be there instead."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from spotter.core.arrays import Gray
from spotter.features.pyramid import Pyramid
from spotter.geometry.consensus import outside_consensus
from spotter.geometry.masks import coverage, covered
from spotter.geometry.warp import Warp
from spotter.results import PageName
from spotter.verification.confirmation import CONFIRMED, Verification, verify
from spotter.verification.disambiguation import Detection, Hypothesis, disambiguate
from spotter.verification.pages import Pages
from spotter.verification.reference import Reference, reference
from spotter.verification.registration import Candidate, finest_tiles, register, rough_warp


class VerifierThresholds(NamedTuple):
    weak: float = 0.7  # The fewest votes that are ever worth verifying: one good pair of matches.
    rival: float = 0.25  # The share of a verified page's votes with which another is compared with it.
    places: int = 3  # Places on one page that are tried.
    perfect: float = 0.97  # The fit after which no other place is tried.
    failed_rivals: int = 5  # Once this many more have failed than fitted, the rest are no likelier.


VERIFIER = VerifierThresholds()


@dataclass(frozen=True)
class Verifier:
    pages: Pages
    frame: Pyramid
    hidden: Gray | None

    def confirm(self, candidate: Candidate) -> Verification | None:
        """The place where the page fits best, if it is confirmed in any."""
        page, best = self._reference(candidate.page), None
        least = min(max(VERIFIER.rival * candidate.score, VERIFIER.weak), candidate.score)
        place = candidate
        for _ in range(VERIFIER.places):
            if page is None or not len(place.matches) or place.score < least:
                break
            registered = register(place, page, self.frame, self.hidden)
            verified = verify(page, *registered, self.frame, self.hidden) if registered else None
            if verified and verified.confidence >= CONFIRMED and (not best or verified.fit > best.fit):
                best = verified
            if best and best.fit >= VERIFIER.perfect:
                break
            rest, score = outside_consensus(place.matches)
            place = Candidate(place.page, score, rest)
        return best

    def choose(
        self,
        page: int,
        first: Verification,
        rivals: Sequence[Candidate],
        suspects: Sequence[tuple[int, Warp]],
    ) -> Detection | None:
        """Set a confirmed page against the voted `rivals` and placed `suspects` that fit there too."""
        inks: dict[int, Hypothesis | None] = {self.pages.digest(page): Hypothesis(first, {})}
        others = [rival for rival in rivals if rival.page != page]
        place = coverage([first.warp], self.frame.size) if others or suspects else None
        if place is not None:
            for rival in others:
                digest = self.pages.digest(rival.page)
                inside = covered(place, rival.matches["in_frame"], self.frame.size)
                failures = sum(-1 if hypothesis else 1 for hypothesis in inks.values())
                if digest not in inks and failures < VERIFIER.failed_rivals and inside.mean() >= 0.5:
                    verified = self.confirm(
                        Candidate(rival.page, rival.score, rival.matches.compress(inside))
                    )
                    inks[digest] = Hypothesis(verified, {}) if verified else None
            for suspect, warp in suspects:
                digest = self.pages.digest(suspect)
                if not inks.get(digest) and (verified := self._confirm_at(suspect, warp, place)):
                    inks[digest] = Hypothesis(verified, {})
        for other in [page, *(rival.page for rival in others), *(suspect for suspect, _ in suspects)]:
            hypothesis, name = inks.get(self.pages.digest(other)), self.pages.name(other)
            if hypothesis and name:
                hypothesis.pages[PageName(*name)] = other
        hypotheses = [hypothesis for hypothesis in inks.values() if hypothesis and hypothesis.pages]
        return disambiguate(hypotheses, self.frame, self.hidden) if hypotheses else None

    def take_on_trust(self, candidate: Candidate, votes: float) -> Detection | None:
        """With confirmation off, confidence is only the page's share of the leaders' `votes`."""
        page, name = self._reference(candidate.page), self.pages.name(candidate.page)
        warp = rough_warp(candidate, page, self.frame) if page else None
        if warp is None or name is None or len(warp.region(self.frame.size)) < 3:
            return None
        return Detection(
            PageName(*name), warp, min(candidate.score / votes, 1), {PageName(*name): candidate.page}
        )

    def _confirm_at(self, page: int, warp: Warp, place: Gray) -> Verification | None:
        ink, frame, hidden = self._reference(page), self.frame, self.hidden
        verified = ink and verify(ink, warp, finest_tiles(ink, warp, frame, hidden).tiles, frame, hidden)
        if not verified or verified.confidence < CONFIRMED:
            return None
        return verified if np.mean(covered(place, verified.found["in_frame"], frame.size)) >= 0.5 else None

    def _reference(self, page: int) -> Reference | None:
        try:
            return reference(self.pages, page)
        except KeyError:  # Removed from the library since this search began.
            return None
