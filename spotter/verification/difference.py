"""Two pages that both fit a view are compared where they differ, and nowhere else."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from spotter.core.arrays import Doubles, Gray, Records, joined
from spotter.core.linalg import invert
from spotter.features.pyramid import Pyramid
from spotter.geometry.fitting import refit
from spotter.geometry.warp import Warp
from spotter.verification.decision import DECISION
from spotter.verification.lucas_kanade import REACH, align
from spotter.verification.reference import DISTINCT, TILE, Reference, Tiles
from spotter.verification.registration import REGISTRATION, aligned
from spotter.verification.verify import Verification, clarity, present_tiles
from spotter.verification.visibility import visibility


class DifferenceThresholds(NamedTuple):
    decisive: float = 0.25  # The lead that settles it: half of what one tile gives that only one page has.
    leaning: float = 0.02  # A smaller lead is noise, and the first by name is preferred.
    same: float = 0.86  # The correlation of two scans of one tile, as a share of the pages' usual one.
    only_here: float = 0.6  # A smaller difference may be one of resolution, so it proves nothing.
    same_light: float = 0.2  # A tile whose light differs more from its neighbour's is under a hand.
    most_tiles: int = 64  # Compared in one frame.


DIFFERENCE = DifferenceThresholds()


@dataclass(frozen=True)
class DifferenceMask:
    """How far each tile of a page differs from the other page, from 0 to 1."""

    tiles: Tiles
    difference: Doubles

    @classmethod
    def of(cls, own: Verification, other: Verification) -> "DifferenceMask":
        tiles, ink = own.page.tiles(own.view.tiles.level), other.page.ink
        points = own.found.compress(aligned(own.found))
        points["in_frame"] = other.warp.to_page(points["in_frame"]) * other.page.size - 0.5
        to_pixels = np.array([[ink.width, 0, -0.5], [0, ink.height, -0.5], [0, 0, 1]])
        across = Warp(to_pixels @ invert(other.warp.homography) @ own.warp.homography)
        across = refit(across, points, own.page.size, REGISTRATION.tile_noise * 2**tiles.level)
        shared = visibility(tiles, across, ink)
        distinct = tiles.detail >= DISTINCT
        compared = shared.inked[distinct[shared.inked]]
        identity = align(shared, compared, across, ink, reach=2)["residual_zncc"].clip(0)
        usual = max(float(np.median(identity)), DIFFERENCE.same) if len(identity) else 1.0
        difference = np.zeros(len(distinct))
        difference[compared] = np.where(identity < DIFFERENCE.same * usual, 1 - identity / usual, 0)
        # Beyond the other page's edge, all is different. On the edge, nothing can be said.
        rows, columns = np.divmod(np.arange(len(distinct)), tiles.columns)
        there = across.to_frame((np.column_stack([columns, rows]) + 0.5) * (TILE * tiles.unit))
        beyond = np.maximum(-there, there - other.page.size).max(axis=1, initial=0) > TILE * shared.zoom
        difference[beyond & distinct] = 1
        return cls(own.view.tiles, difference)

    def seen(self, warp: Warp, frame: Pyramid, hidden: Gray | None) -> tuple[Records, Doubles]:
        """The alignment of the most different tiles in view, and their differences."""
        view = visibility(self.tiles, warp, frame, hidden)
        marked = view.inked[self.difference[view.inked] > 0]
        marked = marked[np.argsort(-self.difference[marked], kind="stable")[: DIFFERENCE.most_tiles]]
        return align(view, marked, warp, frame, reach=REACH // 2), self.difference[marked]


@dataclass(frozen=True)
class PageDifference:
    """A page and its rival, which lies at a fixed place on it."""

    rival: Reference
    to_own: Doubles
    """Maps the rival's fractions to the page's."""
    own_mask: DifferenceMask
    rival_mask: DifferenceMask

    @classmethod
    def between(cls, own: Verification, rival: Verification) -> "PageDifference":
        to_own = invert(own.warp.homography) @ rival.warp.homography
        return cls(rival.page, to_own, DifferenceMask.of(own, rival), DifferenceMask.of(rival, own))

    def rival_warp(self, warp: Warp) -> Warp:
        return Warp(warp.homography @ self.to_own, warp.displacement)

    def lead(
        self,
        warp: Warp,
        standard: Records,
        frame: Pyramid,
        hidden: Gray | None,
        rival_warp: Warp | None = None,
    ) -> float:
        """Positive if the frame shows the page rather than its rival. `standard` aligns the page."""
        own, own_difference = self.own_mask.seen(warp, frame, hidden)
        other, other_difference = self.rival_mask.seen(rival_warp or self.rival_warp(warp), frame, hidden)
        if not len(own) + len(other):
            return 0.0
        other["on_page"] = Warp(self.to_own).to_frame(other["on_page"])
        found, difference = joined(own, other), np.concatenate([own_difference, other_difference])
        # A mark scores 1 if it is there and 1 - difference if the other page's tile is: split that evenly.
        likeness = (found["residual_zncc"] / clarity(standard)).clip(1 - difference, 1)
        votes = (likeness - 1 + difference / 2) * difference
        if len(lit := standard.compress(present_tiles(standard))):
            nearest = np.abs(found["on_page"][:, None] - lit["on_page"]).sum(axis=2).argmin(axis=1)
            votes *= (likeness > DECISION.present) | (
                np.abs(found["gain"] / lit["gain"][nearest] - 1) < DIFFERENCE.same_light
            )
        votes = np.where(difference < DIFFERENCE.only_here, np.minimum(votes, 0), votes)
        return float(votes[: len(own)].sum() - votes[len(own) :].sum())
