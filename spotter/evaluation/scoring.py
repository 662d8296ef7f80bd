"""Judging one frame's answer against its truth."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from spotter.core.arrays import Doubles
from spotter.evaluation.manifest import Label
from spotter.evaluation.protocol import clip_is_right, region_is_right
from spotter.evaluation.regions import area, in_view, jaccard, overlap, page_jaccard
from spotter.evaluation.simulation.geometry import Mapping, project
from spotter.results import PageName

Verdict = Literal["right", "missed", "wrong page", "wrong place", "ambiguous", "held over"]
VERDICTS: dict[Verdict, str] = {
    "right": "The true page, in its place; or no page where there is none.",
    "missed": "A page was in view and was not named.",
    "wrong page": "Another page was named.",
    "wrong place": "The true page, but no more than 60% of the spotted region is in the true one.",
    "ambiguous": "The true page was only among the alternatives.",
    "held over": "A page that had gone was still held.",
}


@dataclass(frozen=True, eq=False)
class Claim:
    """A spot, from this system or another."""

    name: PageName
    alternatives: Sequence[PageName] = ()
    held: bool = False
    region: Doubles | None = None
    to_frame: Mapping | None = None
    homography: Doubles | None = None


@dataclass(frozen=True)
class Answer:
    claims: Sequence[Claim] = ()
    ms: float | None = None
    ranking: Sequence[PageName] | None = None
    """The best-voted pages, before confirmation."""
    search_ms: float | None = None
    """The time to find this frame's pages with nothing known from earlier frames."""
    tracked: bool = False
    """There are spots, and all were followed from the frame before."""


@dataclass(frozen=True, eq=False)
class Expected:
    """A page that a frame shows."""

    name: PageName
    region: Doubles | None
    homography: Doubles | None
    shown: Doubles | None = None
    """The region that the homography gives, which is exact where `region` may be a whole quarter."""


class Score(NamedTuple):
    """One frame's row in the results. Measures that the truth does not allow are None."""

    frame: int
    time: float
    expected: str
    answer: str
    verdict: Verdict
    false_accept: bool
    ms: float | None
    rank: int | None
    """Of the true page among the best-voted, from 1; 0 if it is not among them."""
    overlap: float | None
    jaccard: float | None
    corner_error: float | None
    page_jaccard: float | None
    search_ms: float | None
    tracking_ms: float | None


@dataclass(frozen=True)
class Trial:
    """A clip at one rotation."""

    query: str
    rotation: int
    scores: list[Score]

    @property
    def right_frames(self) -> int:
        return sum(score.verdict == "right" for score in self.scores)

    @property
    def right(self) -> bool:
        return clip_is_right(self.right_frames, len(self.scores))


def expectations(labels: Sequence[Label], size: tuple[int, int] | None) -> list[Expected]:
    """The pages of a frame's rows, less those whose homography puts them out of view."""
    pages = {}
    for label in labels:
        shown = in_view(label.homography, size) if label.homography is not None and size else None
        region = shown if label.region is None else label.region
        if label.name and (region is None or area(region) > 0):
            pages[label.name] = Expected(label.name, region, label.homography, shown)
    return [pages[name] for name in sorted(pages)]


def judge(
    frame: int,
    time: float,
    pages: Sequence[Expected],
    answer: Answer,
    alternatives: bool,
    outlined: bool = False,
) -> Score:
    """With n pages in view, the first n spots are the answer, so that naming many pages gains nothing.

    `outlined` says that the clip has true homographies, so that a frame with no page counts as in SmartDoc.
    """
    names = {page.name for page in pages}
    leading = answer.claims[: len(pages) or None]
    strays = [claim for claim in answer.claims if names.isdisjoint([claim.name, *claim.alternatives])]
    verdicts: set[Verdict] = {"held over" if c.held else "wrong page" for c in strays if c in leading}
    overlaps, jaccards, errors = [], [], []
    outlines = [float(not answer.claims)] if outlined and not pages else []
    for page in pages:
        fitting = [claim for claim in leading if page.name in (claim.name, *claim.alternatives)]
        claim = min(fitting, key=lambda claim: claim.name != page.name, default=None)
        if page.homography is not None and claim is None:
            outlines.append(0)
        elif page.homography is not None and claim and claim.homography is not None:
            outlines.append(page_jaccard(claim.homography, page.homography))
        if claim is None or (claim.name != page.name and not alternatives):
            verdicts.add("missed" if claim is None else "ambiguous")
        elif page.region is not None:
            spotted = np.empty((0, 2)) if claim.region is None else claim.region
            if not region_is_right(spotted, page.region):
                verdicts.add("wrong place")
            overlaps.append(overlap(spotted, page.region))
            exact = page.shown if page.shown is not None and len(page.shown) else page.region
            jaccards.append(jaccard(spotted, exact))
            if page.homography is not None and claim.to_frame:
                misses = np.asarray(claim.to_frame(exact)) - project(page.homography, exact)
                errors.append(float(np.linalg.norm(misses, axis=1).mean()))
    rank = None
    if answer.ranking is not None and pages:
        rank = next((place for place, name in enumerate(answer.ranking, 1) if name in names), 0)
    worst: tuple[Verdict, ...] = "wrong page", "held over", "missed", "wrong place", "ambiguous"
    return Score(
        frame,
        round(time, 6),
        _listed([page.name for page in pages]),
        _listed([claim.name for claim in answer.claims]),
        next((verdict for verdict in worst if verdict in verdicts), "right"),
        any(not claim.held for claim in strays),
        _milliseconds(answer.ms),
        rank,
        _mean(overlaps),
        _mean(jaccards),
        _mean(errors),
        _mean(outlines),
        _milliseconds(answer.search_ms),
        _milliseconds(answer.ms if answer.tracked else None),
    )


def all_tracked(states: Iterable[str | None]) -> bool:
    return set(states) == {"tracked"}


def _milliseconds(ms: float | None) -> float | None:
    return None if ms is None else round(ms, 3)


def _listed(names: Sequence[PageName]) -> str:
    return ", ".join(f"{document} p. {page}" for document, page in names)


def _mean(values: Sequence[float]) -> float | None:
    return round(float(np.mean(values)), 4) if values and np.isfinite(values).all() else None
