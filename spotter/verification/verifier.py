"""Takes voted pages to the frame: verifies one, then every other that might be there instead."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from spotter.core.arrays import Gray
from spotter.features.pyramid import Pyramid
from spotter.geometry.consensus import outside_consensus
from spotter.geometry.masks import coverage, covered
from spotter.geometry.warp import Warp
from spotter.results import PageName
from spotter.verification.change_map import ChangeMap
from spotter.verification.disambiguation import Detection, Hypothesis, disambiguate
from spotter.verification.pages import Pages
from spotter.verification.reference import Reference, reference
from spotter.verification.registration import Candidate, finest_tiles, register, rough_warp
from spotter.verification.siblings import best_siblings
from spotter.verification.verify import Verification, verify, verify_presence


class VerifierThresholds(NamedTuple):
    weak: float = 0.7  # The fewest votes that are ever worth verifying: one good pair of matches.
    rival: float = 0.25  # The share of a verified page's votes with which another is compared with it.
    places: int = 3  # Places on one page that are tried.
    perfect: float = 0.97  # The fit after which no other place is tried.
    siblings: int = 3  # Verified, of those that correlate best where a similar page differs.
    failed_rivals: int = 5  # Once this many more have failed than fitted, the rest are no likelier.


VERIFIER = VerifierThresholds()


@dataclass(frozen=True)
class Verifier:
    pages: Pages
    frame: Pyramid
    hidden: Gray | None

    def verify(self, candidate: Candidate) -> Verification | None:
        """At the place where the page fits best, if it is there at all."""
        if not (page := self._reference(candidate.page)):
            return None
        changes, best = ChangeMap(page, self.pages.is_template(candidate.page)), None
        least = min(max(VERIFIER.rival * candidate.score, VERIFIER.weak), candidate.score)
        place = candidate
        for _ in range(VERIFIER.places):
            if not len(place.matches) or place.score < least:
                break
            registered = register(place, page, self.frame, self.hidden)
            verified = verify_presence(changes, *registered, self.frame, self.hidden) if registered else None
            # By fit alone, or a worse warp that blurs a difference would have a second chance to pass.
            if verified and verified.is_there and (not best or verified.fit > best.fit):
                best = verified
            if best and best.fit >= VERIFIER.perfect:
                break
            rest, score = outside_consensus(place.matches)
            place = Candidate(place.page, score, rest)
        if best:
            changes.update(best.warp, best.view, self.frame, self.hidden, whole=False)
        return best

    def sibling_of(self, similar: Verification, others: Sequence[int]) -> tuple[int, Verification] | None:
        """One of the other pages that passes where a similar one differs."""
        similar.changes.complete()
        ranked = best_siblings(similar, others, self.pages, self.frame, self.hidden)
        for page in ranked[: VERIFIER.siblings]:
            if (verified := self._verify_at(page, similar.warp)) and verified.passes:
                return page, verified
        return None

    def as_similar(self, page: int, verified: Verification) -> Detection | None:
        verified.changes.complete()
        if not (name := self.pages.name(page)):
            return None
        return Detection(
            PageName(*name),
            verified.warp,
            verified.confidence,
            {PageName(*name): page},
            verified,
            differs=True,
        )

    def choose(
        self,
        page: int,
        first: Verification,
        rivals: Sequence[Candidate],
        suspects: Sequence[tuple[int, Warp]],
        known: Mapping[int, Verification],
    ) -> Detection | None:
        """Set a page that has passed against the voted `rivals` and placed `suspects` that fit there too.
        Those that are `known` have been verified already."""
        inks: dict[int, Hypothesis | None] = {self.pages.digest(page): Hypothesis(first, {})}
        others = [rival for rival in rivals if rival.page != page]
        place = coverage([first.warp], self.frame.size) if others or suspects else None
        if place is not None:
            for rival in others:
                digest = self.pages.digest(rival.page)
                inside = covered(place, rival.matches["in_frame"], self.frame.size)
                failures = sum(-1 if each and each.verification.passes else 1 for each in inks.values())
                if digest not in inks and failures < VERIFIER.failed_rivals and inside.mean() >= 0.5:
                    verified = known.get(rival.page) or self.verify(
                        replace(rival, matches=rival.matches.compress(inside))
                    )
                    # A near copy that differs is kept, so that a track notices a swap at once.
                    near = verified and (verified.passes or verified.fit >= VERIFIER.perfect * first.fit)
                    inks[digest] = Hypothesis(verified, {}) if verified and near else None
            for suspect, warp in suspects:
                digest = self.pages.digest(suspect)
                verified = None if inks.get(digest) else self._verify_at(suspect, warp)
                if (
                    verified
                    and verified.passes
                    and covered(place, verified.found["in_frame"], self.frame.size).mean() >= 0.5
                ):
                    inks[digest] = Hypothesis(verified, {})
        for other in [page, *(rival.page for rival in others), *(suspect for suspect, _ in suspects)]:
            hypothesis, name = inks.get(self.pages.digest(other)), self.pages.name(other)
            if hypothesis and name:
                hypothesis.pages[PageName(*name)] = other
        hypotheses = [hypothesis for hypothesis in inks.values() if hypothesis and hypothesis.pages]
        if not any(hypothesis.verification.passes for hypothesis in hypotheses):
            return None
        return disambiguate(hypotheses, self.frame, self.hidden)

    def take_on_trust(self, candidate: Candidate, votes: float) -> Detection | None:
        """With confirmation off, confidence is only the page's share of the leaders' `votes`."""
        page, name = self._reference(candidate.page), self.pages.name(candidate.page)
        warp = rough_warp(candidate, page, self.frame) if page else None
        if warp is None or name is None or len(warp.region(self.frame.size)) < 3:
            return None
        return Detection(
            PageName(*name), warp, min(candidate.score / votes, 1), {PageName(*name): candidate.page}
        )

    def _verify_at(self, page: int, warp: Warp) -> Verification | None:
        if not (ink := self._reference(page)):
            return None
        tiles = finest_tiles(ink, warp, self.frame, self.hidden).tiles
        return verify(ChangeMap(ink, self.pages.is_template(page)), warp, tiles, self.frame, self.hidden)

    def _reference(self, page: int) -> Reference | None:
        try:
            return reference(self.pages, page)
        except KeyError:  # Removed from the library since this search began.
            return None
