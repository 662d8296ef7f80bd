"""Two pages that both fit a view are compared where they differ, and nowhere else."""

from dataclasses import dataclass

import numpy as np

from spotter.features.pyramid import Gray, Pyramid
from spotter.recognition.alignment import IDENTITY, ON_PAGE, REACH, align
from spotter.recognition.confirmation import Survey
from spotter.recognition.evidence import DISTINCT, HIDDEN, weigh
from spotter.recognition.fitting import refit
from spotter.recognition.pose import Floats, Pose, invert
from spotter.recognition.reference import TILE, Reference, Tiles
from spotter.recognition.registration import TILE_NOISE, aligned
from spotter.recognition.view import view_of

DECISIVE = 0.25
"""The lead that settles a rivalry: half of what one tile gives that is plainly on one page alone."""

_SAME = 0.86  # The identity of two scans of one tile, as a share of what is usual between the two pages.
_ONLY_HERE = 0.6  # A smaller difference may be only one of resolution, so its presence proves nothing.
_MOST_MARKS = 64


@dataclass(frozen=True)
class Marks:
    """How far each tile of a page differs from the other page, from 0 to 1."""

    tiles: Tiles
    difference: Floats

    @classmethod
    def of(cls, own: Survey, other: Survey) -> "Marks":
        tiles, ink = own.page.tiles(own.view.tiles.level), other.page.ink
        points = own.found[aligned(own.found)][:, :7]
        points[:, 2:4] = other.pose.to_page(points[:, 2:4]) * other.page.size - 0.5
        to_pixels = np.array([[ink.width, 0, -0.5], [0, ink.height, -0.5], [0, 0, 1]])
        across = Pose(to_pixels @ invert(other.pose.homography) @ own.pose.homography)
        across = refit(across, points, own.page.size, TILE_NOISE * 2**tiles.level)
        shared = view_of(tiles, across, ink)
        distinct = tiles.texture[:, 1] >= DISTINCT
        compared = shared.inked[distinct[shared.inked]]
        identity = align(shared, compared, across, ink, reach=2)[:, IDENTITY].clip(0)
        usual = max(float(np.median(identity)), _SAME) if len(identity) else 1.0
        difference = np.zeros(len(distinct))
        difference[compared] = np.where(identity < _SAME * usual, 1 - identity / usual, 0)
        # Beyond the other page's edge, all is different. On the edge, nothing can be said.
        rows, columns = np.divmod(np.arange(len(distinct)), tiles.columns)
        there = across.to_frame((np.column_stack([columns, rows]) + 0.5) * (TILE * tiles.unit))
        beyond = np.maximum(-there, there - other.page.size).max(axis=1, initial=0) > TILE * shared.zoom
        difference[beyond & distinct] = 1
        return cls(own.view.tiles, difference)

    def seen(self, pose: Pose, frame: Pyramid, hidden: Gray | None) -> tuple[Floats, Floats]:
        """The alignment of the most different tiles in view, and their differences."""
        view = view_of(self.tiles, pose, frame, hidden)
        marked = view.inked[self.difference[view.inked] > 0]
        marked = marked[np.argsort(-self.difference[marked], kind="stable")[:_MOST_MARKS]]
        return align(view, marked, pose, frame, reach=REACH // 2), self.difference[marked]


@dataclass(frozen=True)
class Rivalry:
    """A page and its rival, which lies at a fixed place on it."""

    rival: Reference
    to_own: Floats
    """Maps the rival's fractions to the page's."""
    own_marks: Marks
    rival_marks: Marks

    @classmethod
    def between(cls, own: Survey, rival: Survey) -> "Rivalry":
        to_own = invert(own.pose.homography) @ rival.pose.homography
        return cls(rival.page, to_own, Marks.of(own, rival), Marks.of(rival, own))

    def rival_pose(self, pose: Pose) -> Pose:
        return Pose(pose.homography @ self.to_own, pose.bend)

    def lead(
        self,
        pose: Pose,
        standard: Floats,
        frame: Pyramid,
        hidden: Gray | None,
        rival_pose: Pose | None = None,
    ) -> float:
        """Positive if the frame shows the page rather than its rival. `standard` aligns the page."""
        own, own_difference = self.own_marks.seen(pose, frame, hidden)
        other, other_difference = self.rival_marks.seen(rival_pose or self.rival_pose(pose), frame, hidden)
        if not len(own) + len(other):
            return 0.0
        other[:, ON_PAGE] = Pose(self.to_own).to_frame(other[:, ON_PAGE])
        found = np.concatenate([standard, own, other])
        evidence, difference = weigh(found, len(standard)), np.concatenate([own_difference, other_difference])
        # A mark scores 1 if it is there and 1 - difference if the other page's tile is: split that evenly.
        likeness = (found[len(standard) :, IDENTITY] / evidence.clarity).clip(1 - difference, 1)
        votes = (likeness - 1 + difference / 2) * difference * (evidence.kinds[len(standard) :] != HIDDEN)
        votes = np.where(difference < _ONLY_HERE, np.minimum(votes, 0), votes)
        return float(votes[: len(own)].sum() - votes[len(own) :].sum())
