"""From a page's matches to its warp: a rough fit, then tiles aligned ever farther from the matches."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import cv2
import numpy as np

from spotter.core.arrays import Doubles, Flags, Gray, Records, joined
from spotter.features.pyramid import Pyramid
from spotter.geometry.consensus import consensus
from spotter.geometry.fitting import correspondences, refit
from spotter.geometry.warp import Warp
from spotter.verification.lucas_kanade import REACH, align
from spotter.verification.reference import DISTINCT, Reference, Tiles
from spotter.verification.visibility import Visibility, visibility


class RegistrationThresholds(NamedTuple):
    tile_noise: float = 0.4  # Pixels of its level by which a well aligned tile may be off.
    match_noise: float = 3.0  # The same for a match, in pixels of the ink.
    ransac_share: float = 0.005  # Of the frame's long side: how far an inlier may be off.
    least_zoom: float = 0.8  # Frame pixels to a tile's pixel; with fewer, the frame cannot show the tile.
    most_tiles: int = 1500  # Beyond this many in view, a coarser level says as much.
    fewest_tiles: int = 30  # That a coarser level must leave in view.
    rings: tuple[float, ...] = (1.2, 3, 7, math.inf)  # Tiles beyond those aligned that each round reaches.
    ring_tiles: int = 24  # Aligned in each round.
    blank: float = 0.12  # With less of a tile's contrast than this, the frame says nothing there.
    few_anchors: int = 3  # Matches that make a warp of their own, around the best one.
    near_seed: float = 0.15  # Page fractions within which they lie.
    insistent: float = 10.0  # With these votes a page is verified in full, even if its first tiles fail.
    sharp: float = 0.85  # Below this correlation, the frame may be more blurred than the tiles.
    worth_blurring: float = 0.05  # What blurred tiles must gain, since they tell pages apart less well.
    fold_rounds: int = 4  # Of searching for tiles that a fold has displaced.
    fold_tiles: int = 48  # Searched for in each.
    few_lost: float = 0.04  # The share of tiles that may be lost without such a search.
    fold_gain: float = 0.1  # The share of them that a round must find for another to follow.
    hopeless: float = 0.2  # Chance aligns about this share of the tiles of any page of the same layout.


REGISTRATION = RegistrationThresholds()


@dataclass(frozen=True)
class Candidate:
    page: int
    score: float
    matches: Records


def register(
    candidate: Candidate, page: Reference, frame: Pyramid, hidden: Gray | None
) -> tuple[Warp, Tiles] | None:
    """The warp over the whole view and the tiles that suit it, or None if the page is plainly not there."""
    warps, anchors = _rough_warps(candidate, page, frame)
    starts = [_start(finest_tiles(page, warp, frame, hidden), warp, anchors, frame) for warp in warps]
    if not starts:
        return None
    best = max(starts, key=_Start.merit)
    insist = candidate.score >= REGISTRATION.insistent and _has_axes(candidate)
    if (
        best.merit() < REGISTRATION.hopeless
        and len(anchors) >= REGISTRATION.few_anchors
        and _has_axes(candidate)
    ):
        # On crumpled paper no smooth warp fits matches that lie far apart, but each holds near itself.
        warp, near = _by_seed(candidate)
        best = max(best, _start(finest_tiles(page, warp, frame, hidden), warp, near, frame), key=_Start.merit)
    if best.clarity() < REGISTRATION.sharp and (insist or best.merit() >= REGISTRATION.hopeless):
        best = _blurred(best, page, frame, hidden)
    return _grow(best, page, frame, hidden, insist) if best.merit() >= REGISTRATION.hopeless else None


def finest_tiles(
    page: Reference, warp: Warp, frame: Pyramid, hidden: Gray | None, level: int = 1
) -> Visibility:
    """The view at the first level, from `level` up, that the frame can show."""
    view = visibility(page.tiles(level), warp, frame, hidden)
    while len(view.inked) and (
        view.zoom < REGISTRATION.least_zoom or len(view.inked) > REGISTRATION.most_tiles
    ):
        view = visibility(page.tiles(view.tiles.level + 1), warp, frame, hidden)
    return view


def aligned(found: Records) -> Flags:
    """Which tiles were found well enough to fit a warp to."""
    return (found["zncc"] > 0.55) & ((found["residual_zncc"] > 0.55) | (found["zncc"] > 0.9))


def _success(found: Records) -> tuple[int, int]:
    """How many tiles that could tell were aligned, and out of how many."""
    distinct = (found["detail"] >= DISTINCT) & (found["seen_detail"] > REGISTRATION.blank * found["detail"])
    return int(np.count_nonzero(aligned(found) & distinct)), int(np.count_nonzero(distinct))


def _has_axes(candidate: Candidate) -> bool:
    return bool(candidate.matches["affine"][0].any())


def _rough_warps(candidate: Candidate, page: Reference, frame: Pyramid) -> tuple[list[Warp], Doubles]:
    """Poses that hold near the matches that agree, and where on the page those are."""
    return _by_consensus(candidate, page) if _has_axes(candidate) else _by_ransac(candidate, frame)


def _by_consensus(candidate: Candidate, page: Reference) -> tuple[list[Warp], Doubles]:
    matches, direct = consensus(candidate.matches)
    points = correspondences(matches["on_page"], matches["in_frame"], matches["weight"])
    flat = refit(_affine(matches[:direct]), points[:direct], page.size, REGISTRATION.match_noise, bend=False)
    flat = refit(flat, points, page.size, REGISTRATION.match_noise, bend=False)
    # Matches off the homography may be a fold, or matches of a table mistaken for each other. Try both.
    bent = refit(flat, points, page.size, REGISTRATION.match_noise)
    return [flat] if bent.displacement is None else [flat, bent], points["on_page"]


def _by_seed(candidate: Candidate) -> tuple[Warp, Doubles]:
    matches, direct = consensus(candidate.matches)
    near = matches[:direct][
        np.abs(matches["on_page"][:direct] - matches["on_page"][0]).sum(axis=1) < REGISTRATION.near_seed
    ]
    return _affine(near), near["on_page"].astype(float)


def _affine(matches: Records) -> Warp:
    on_page, in_frame, affine = (
        matches[name].sum(axis=0, dtype=float) / len(matches) for name in ("on_page", "in_frame", "affine")
    )
    h = np.eye(3)
    h[:2, :2], h[:2, 2] = affine, in_frame - affine @ on_page
    return Warp(h)


def _by_ransac(candidate: Candidate, frame: Pyramid) -> tuple[list[Warp], Doubles]:
    on_page, in_frame = (candidate.matches[name].astype(float) for name in ("on_page", "in_frame"))
    if len(on_page) < 5:
        return [], on_page
    within = max(REGISTRATION.ransac_share * max(frame.width, frame.height), 3)
    h, inliers = cv2.findHomography(on_page * 1000, in_frame, cv2.USAC_DEFAULT, within, maxIters=1000)
    if h is None or not inliers.any() or not np.isfinite(h).all():
        return [], on_page
    h, anchors = np.asarray(h * [1000, 1000, 1], float), on_page[inliers.ravel() > 0]
    return [Warp(h * np.sign(h[2, :2] @ anchors.mean(axis=0) + h[2, 2]))], anchors[:: len(anchors) // 100 + 1]


def rough_warp(candidate: Candidate, page: Reference, frame: Pyramid) -> Warp | None:
    """The warp from the matches alone, with no look at the ink."""
    warps, _ = _rough_warps(candidate, page, frame)
    return warps[0] if warps else None


@dataclass(frozen=True)
class _Start:
    """The tiles at the matches, aligned under one warp."""

    view: Visibility
    warp: Warp
    anchors: Doubles
    found: Records

    def merit(self) -> float:
        gained, tried = _success(self.found)
        return gained / max(tried, 3)

    def clarity(self) -> float:
        return (
            float(np.sort(self.found["residual_zncc"])[len(self.found) * 2 // 3]) if len(self.found) else 0.0
        )


def _start(view: Visibility, warp: Warp, anchors: Doubles, frame: Pyramid) -> _Start:
    tiles = view.spread(REGISTRATION.ring_tiles, view.inked[view.distances(anchors) < REGISTRATION.rings[0]])
    return _Start(view, warp, anchors, align(view, tiles, warp, frame, reach=REACH))


def _blurred(start: _Start, page: Reference, frame: Pyramid, hidden: Gray | None) -> _Start:
    """The same start with softer tiles, or coarser ones, if the frame shows those more clearly."""
    tiles = start.view.tiles
    softer = _start(replace(start.view, tiles=tiles.softened), start.warp, start.anchors, frame)
    best = softer if softer.clarity() > start.clarity() + REGISTRATION.worth_blurring else start
    if best.clarity() < REGISTRATION.sharp:
        view = visibility(page.tiles(tiles.level + 1), start.warp, frame, hidden)
        coarser = (
            _start(view, start.warp, start.anchors, frame)
            if len(view.inked) >= REGISTRATION.fewest_tiles
            else best
        )
        best = coarser if coarser.clarity() > best.clarity() + REGISTRATION.worth_blurring else best
    return best


def _grow(
    start: _Start, page: Reference, frame: Pyramid, hidden: Gray | None, insist: bool
) -> tuple[Warp, Tiles] | None:
    tiles, points = start.view.tiles, start.found.compress(aligned(start.found))
    noise, tried, gained = REGISTRATION.tile_noise * 2**tiles.level, 0, 0
    warp = refit(start.warp, points, page.size, noise, bend=start.warp.displacement is not None)
    for radius in REGISTRATION.rings[1:]:
        view = visibility(tiles, warp, frame, hidden)
        distances = view.distances(points["on_page"])
        if not len(distances) or distances.max() < REGISTRATION.rings[1]:
            break
        inner = radius / 2.5 if radius < math.inf else REGISTRATION.rings[1]
        ring = view.spread(REGISTRATION.ring_tiles, view.inked[(distances < radius) & (distances > inner)])
        found = align(view, ring, warp, frame, reach=REACH)
        good = aligned(found)
        gained, tried = np.add((gained, tried), _success(found))
        if tried >= REGISTRATION.ring_tiles and gained < REGISTRATION.hopeless * tried and not insist:
            return None
        if good.any():
            points = joined(points, found.compress(good))
            warp = refit(warp, points, page.size, noise)
    return warp, tiles
