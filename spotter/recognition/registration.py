"""From a page's matches to its pose: a rough fit, then tiles aligned ever farther from the matches."""

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.typing import NDArray

from spotter.features.keypoints import Singles
from spotter.features.pyramid import Gray, Pyramid
from spotter.recognition.alignment import DETAIL, IDENTITY, LIKENESS, ON_PAGE, REACH, SEEN_DETAIL, align
from spotter.recognition.evidence import DISTINCT
from spotter.recognition.fitting import refit
from spotter.recognition.pose import Floats, Pose
from spotter.recognition.reference import Reference, Tiles
from spotter.recognition.view import View, view_of
from spotter.recognition.voting import Candidate, consensus

TILE_NOISE = 0.4
"""Pixels of its level by which a well aligned tile may be off."""

_MATCH_NOISE = 3.0  # The same for a match, in pixels of the ink.
_RANSAC_PIXELS = 0.005  # Of the frame's long side.
LEAST_ZOOM = 0.8  # Frame pixels to a tile's pixel; with fewer, the frame cannot show what the tile holds.
_MOST_TILES = 1500  # Beyond this many in view, a coarser level says as much.
_RINGS = (1.2, 3, 7, math.inf)  # Tiles beyond those already aligned to which each round reaches.
_BLANK = 0.12  # With less of a tile's contrast than this, the frame is blank there and says nothing.
_RING_TILES = 24
_FEW_ANCHORS, _NEAR_SEED = 3, 0.15  # Matches, and page fractions, that make a pose of their own.
_INSISTENT = 10.0  # With these votes a page is surveyed in full, even if its first tiles fail.
_SHARP = 0.85  # Below this identity, the frame may be more blurred than the tiles.
_WORTH_BLURRING = 0.05  # What blurred tiles must gain in identity, since they tell pages apart less well.
_FEWEST_TILES = 30  # That a coarser level must leave in view.
_HOPELESS = 0.2  # Chance aligns about this share of the tiles of any page of the same layout.


def register(
    candidate: Candidate, page: Reference, frame: Pyramid, hidden: Gray | None
) -> tuple[Pose, Tiles] | None:
    """The pose over the whole view and the tiles that suit it, or None if the page is plainly not there."""
    poses, anchors = _rough_poses(candidate, page, frame)
    starts = [_start(finest_tiles(page, pose, frame, hidden), pose, anchors, frame) for pose in poses]
    if not starts:
        return None
    best, insist = max(starts, key=_Start.merit), candidate.score >= _INSISTENT and _has_axes(candidate)
    if best.merit() < _HOPELESS and len(anchors) >= _FEW_ANCHORS and _has_axes(candidate):
        # On crumpled paper no smooth pose fits matches that lie far apart, but each holds near itself.
        pose, near = _by_seed(candidate)
        best = max(best, _start(finest_tiles(page, pose, frame, hidden), pose, near, frame), key=_Start.merit)
    if best.clarity() < _SHARP and (insist or best.merit() >= _HOPELESS):
        best = _blurred(best, page, frame, hidden)
    return _grow(best, page, frame, hidden, insist) if best.merit() >= _HOPELESS else None


def finest_tiles(page: Reference, pose: Pose, frame: Pyramid, hidden: Gray | None, level: int = 1) -> View:
    """The view at the first level, from `level` up, that the frame can show."""
    view = view_of(page.tiles(level), pose, frame, hidden)
    while len(view.inked) and (view.zoom < LEAST_ZOOM or len(view.inked) > _MOST_TILES):
        view = view_of(page.tiles(view.tiles.level + 1), pose, frame, hidden)
    return view


def aligned(found: Floats) -> NDArray[np.bool_]:
    """Which tiles were found well enough to fit a pose to."""
    return (found[:, LIKENESS] > 0.55) & ((found[:, IDENTITY] > 0.55) | (found[:, LIKENESS] > 0.9))


def _success(found: Floats) -> tuple[int, int]:
    """How many tiles that could tell were aligned, and out of how many."""
    distinct = (found[:, DETAIL] >= DISTINCT) & (found[:, SEEN_DETAIL] > _BLANK * found[:, DETAIL])
    return int(np.count_nonzero(aligned(found) & distinct)), int(np.count_nonzero(distinct))


def _has_axes(candidate: Candidate) -> bool:
    return bool(candidate.rows[0, 5:].any())


def _rough_poses(candidate: Candidate, page: Reference, frame: Pyramid) -> tuple[list[Pose], Floats]:
    """Poses that hold near the matches that agree, and where on the page those are."""
    return _by_consensus(candidate, page) if _has_axes(candidate) else _by_ransac(candidate, frame)


def _by_consensus(candidate: Candidate, page: Reference) -> tuple[list[Pose], Floats]:
    rows, direct = consensus(candidate)
    points = np.zeros((len(rows), 7))
    points[:, :4], points[:, 4], points[:, 6] = rows[:, :4], rows[:, 4], rows[:, 4]
    flat = refit(_affine(rows[:direct]), points[:direct], page.size, _MATCH_NOISE, bend=False)
    flat = refit(flat, points, page.size, _MATCH_NOISE, bend=False)
    # Matches off the homography may be a fold, or rows of a table mistaken for each other. Try both.
    bent = refit(flat, points, page.size, _MATCH_NOISE)
    return [flat] if bent.bend is None else [flat, bent], points[:, :2]


def _by_seed(candidate: Candidate) -> tuple[Pose, Floats]:
    rows, direct = consensus(candidate)
    near = rows[:direct][np.abs(rows[:direct, :2] - rows[0, :2]).sum(axis=1) < _NEAR_SEED]
    return _affine(near), near[:, :2].astype(float)


def _affine(rows: Singles) -> Pose:
    mean, h = rows.sum(axis=0, dtype=float) / len(rows), np.eye(3)
    h[:2, :2] = mean[5:].reshape(2, 2)
    h[:2, 2] = mean[2:4] - h[:2, :2] @ mean[:2]
    return Pose(h)


def _by_ransac(candidate: Candidate, frame: Pyramid) -> tuple[list[Pose], Floats]:
    on_page, in_frame = candidate.rows[:, :2].astype(float), candidate.rows[:, 2:4].astype(float)
    if len(on_page) < 5:
        return [], on_page
    within = max(_RANSAC_PIXELS * max(frame.width, frame.height), 3)
    h, inliers = cv2.findHomography(on_page * 1000, in_frame, cv2.USAC_DEFAULT, within, maxIters=1000)
    if h is None or not inliers.any() or not np.isfinite(h).all():
        return [], on_page
    h, anchors = np.asarray(h * [1000, 1000, 1], float), on_page[inliers.ravel() > 0]
    return [Pose(h * np.sign(h[2, :2] @ anchors.mean(axis=0) + h[2, 2]))], anchors[:: len(anchors) // 100 + 1]


def rough_pose(candidate: Candidate, page: Reference, frame: Pyramid) -> Pose | None:
    """The pose from the matches alone, with no look at the ink."""
    poses, _ = _rough_poses(candidate, page, frame)
    return poses[0] if poses else None


@dataclass(frozen=True)
class _Start:
    """The tiles at the matches, aligned under one pose."""

    view: View
    pose: Pose
    anchors: Floats
    found: Floats

    def merit(self) -> float:
        gained, tried = _success(self.found)
        return gained / max(tried, 3)

    def clarity(self) -> float:
        return float(np.sort(self.found[:, IDENTITY])[len(self.found) * 2 // 3]) if len(self.found) else 0.0


def _start(view: View, pose: Pose, anchors: Floats, frame: Pyramid) -> _Start:
    tiles = view.spread(_RING_TILES, view.inked[view.distances(anchors) < _RINGS[0]])
    return _Start(view, pose, anchors, align(view, tiles, pose, frame, reach=REACH))


def _blurred(start: _Start, page: Reference, frame: Pyramid, hidden: Gray | None) -> _Start:
    """The same start with softer tiles, or coarser ones, if the frame shows those more clearly."""
    tiles = start.view.tiles
    softer = _start(replace(start.view, tiles=tiles.softened), start.pose, start.anchors, frame)
    best = softer if softer.clarity() > start.clarity() + _WORTH_BLURRING else start
    if best.clarity() < _SHARP:
        view = view_of(page.tiles(tiles.level + 1), start.pose, frame, hidden)
        coarser = _start(view, start.pose, start.anchors, frame) if len(view.inked) >= _FEWEST_TILES else best
        best = coarser if coarser.clarity() > best.clarity() + _WORTH_BLURRING else best
    return best


def _grow(
    start: _Start, page: Reference, frame: Pyramid, hidden: Gray | None, insist: bool
) -> tuple[Pose, Tiles] | None:
    tiles, points = start.view.tiles, start.found[aligned(start.found)]
    noise, tried, gained = TILE_NOISE * 2**tiles.level, 0, 0
    pose = refit(start.pose, points, page.size, noise, bend=start.pose.bend is not None)
    for radius in _RINGS[1:]:
        view = view_of(tiles, pose, frame, hidden)
        distances = view.distances(points[:, ON_PAGE])
        if not len(distances) or distances.max() < _RINGS[1]:
            break
        ring = view.spread(
            _RING_TILES,
            view.inked[
                (distances < radius) & (distances > radius / 2.5)
                if radius < math.inf
                else distances > _RINGS[1]
            ],
        )
        found = align(view, ring, pose, frame, reach=REACH)
        good = aligned(found)
        gained, tried = np.add((gained, tried), _success(found))
        if tried >= _RING_TILES and gained < _HOPELESS * tried and not insist:
            return None
        if good.any():
            points = np.concatenate([points, found[good]])
            pose = refit(pose, points, page.size, noise)
    return pose, tiles
