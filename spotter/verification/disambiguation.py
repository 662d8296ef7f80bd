"""Chooses among the pages that were all confirmed in one place."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from spotter.core.arrays import Gray
from spotter.features.pyramid import Pyramid
from spotter.geometry.warp import Warp
from spotter.results import PageName
from spotter.verification.decision import calibrated
from spotter.verification.difference import DIFFERENCE, PageDifference
from spotter.verification.verify import Verification


@dataclass
class Hypothesis:
    """A verified ink, and every page that has it."""

    verification: Verification
    pages: dict[PageName, int]

    @property
    def name(self) -> PageName:
        return min(self.pages)


@dataclass
class Rival:
    pages: dict[PageName, int]
    verification: Verification
    difference: PageDifference
    beaten: bool


@dataclass
class Detection:
    """A page that explains a part of the frame better than any other."""

    name: PageName
    warp: Warp
    confidence: float
    pages: dict[PageName, int]
    """The page and its exact copies."""
    verification: Verification | None = None
    rivals: list[Rival] = field(default_factory=list)
    differs: bool = False
    """It is only similar to what is in view."""

    @property
    def alternatives(self) -> tuple[PageName, ...]:
        tied = [name for rival in self.rivals if not rival.beaten for name in rival.pages]
        return tuple(sorted(name for name in [*self.pages, *tied] if name != self.name))


def _doubts_too(passed: Verification, rejected: Verification) -> bool:
    """Near copies vary in the same few places, so where one differs, a doubt about another is enough."""
    points = rejected.warp.to_frame(rejected.changes.differing_points())
    return passed.changes.is_in_doubt(passed.warp.to_page(points))


def disambiguate(hypotheses: Sequence[Hypothesis], frame: Pyramid, hidden: Gray | None) -> Detection | None:
    """None if the frame is more like a page that did not pass than like any that did, or like a third."""
    waiting = sorted(hypotheses, key=lambda hypothesis: (not hypothesis.verification.passes, hypothesis.name))
    best, compared = waiting[0], {}

    def compare(other: Hypothesis) -> tuple[PageDifference, float]:
        if (best.name, other.name) not in compared:
            own, difference = best.verification, PageDifference.between(best.verification, other.verification)
            compared[best.name, other.name] = (
                difference,
                difference.lead(own.warp, own.found, frame, hidden, other.verification.warp),
            )
        return compared[best.name, other.name]

    for other in waiting[1:]:
        if other.verification.passes and compare(other)[1] < -DIFFERENCE.leaning:
            best = other
    for other in (each for each in waiting if not each.verification.passes):
        if _doubts_too(best.verification, other.verification) or compare(other)[1] < -DIFFERENCE.decisive:
            return None
    rivals = [
        Rival(
            other.pages,
            other.verification,
            compare(other)[0],
            not other.verification.passes or compare(other)[1] > DIFFERENCE.decisive,
        )
        for other in waiting
        if other is not best
    ]
    own = best.verification
    return Detection(best.name, own.warp, calibrated(own.confidence), best.pages, own, rivals)
