"""The kernels of voting, alignment and fitting, against plain references."""

import cv2
import numpy as np
import pytest
from scipy import ndimage

from spotter.core.linalg import invert
from spotter.features.method import Matches
from spotter.features.pyramid import Pyramid
from spotter.geometry.consensus import consensus, outside_consensus
from spotter.geometry.fitting import correspondences, refit
from spotter.geometry.warp import Warp
from spotter.recognition.voting import VoteAccumulator
from spotter.verification import lucas_kanade as alignment
from spotter.verification.reference import TILE, Reference
from spotter.verification.visibility import visibility
from tests import pages

SIZE = np.array([900.0, 1200.0])
SEEDS = range(5)


def homography(rng):
    corners = np.float32([[0, 0], [1, 0], [1, 1], [0, 1]])
    return cv2.getPerspectiveTransform(corners, np.float32(corners * SIZE + rng.uniform(-80, 80, (4, 2))))


def mapped(h, points):
    return cv2.perspectiveTransform(points[None], h)[0]


@pytest.mark.parametrize("seed", SEEDS)
def test_points_map_both_ways(seed):
    rng = np.random.default_rng(seed)
    h, points, displacement = homography(rng), rng.random((50, 2)), rng.normal(0, 0.004, (9, 7, 2))
    grid = np.stack(
        [ndimage.map_coordinates(displacement[..., k], (points * (6, 8)).T[::-1], order=1) for k in (0, 1)], 1
    )
    assert np.allclose(invert(h), np.linalg.inv(h))
    assert np.allclose(Warp(h, displacement).to_frame(points), mapped(h, points + grid))
    assert np.allclose(Warp(h, displacement).to_page(mapped(h, points + grid)), points, atol=1e-6)


@pytest.mark.parametrize("seed", SEEDS)
def test_the_region_is_what_the_frame_shows(seed):
    rng = np.random.default_rng(seed)
    h = homography(rng) @ [[1, 0, 0], [0, 1, 0], [0, rng.uniform(-1.6, 0), 1]]  # Some pass behind the camera.
    warp, points = Warp(h), rng.random((400, 2))
    shown = ((mapped(h, points) > -0.5) & (mapped(h, points) < (639.5, 479.5))).all(1) & (
        points @ h[2, :2] + h[2, 2] > 0
    )
    region = np.float32(warp.region((640, 480)))
    assert [cv2.pointPolygonTest(region, point, False) > 0 for point in points] == shown.tolist()
    assert np.isfinite(warp.outline()).all()


@pytest.mark.parametrize("seed", SEEDS)
def test_a_flat_page_is_fitted_despite_outliers(seed):
    rng = np.random.default_rng(seed)
    h, points = homography(rng), rng.random((80, 2))
    seen = mapped(h, points) + rng.normal(0, 0.15, (80, 2))
    seen[:8] += rng.uniform(-12, 12, (8, 2))
    warp = refit(
        Warp(h @ [[1.02, 0.01, 0.004], [0, 0.99, 0], [0.02, 0, 1]]), correspondences(points, seen), SIZE, 0.8
    )
    assert warp.displacement is None and np.abs(warp.to_frame(points) - mapped(h, points)).max() < 0.3


@pytest.mark.parametrize("seed", SEEDS)
def test_a_bent_page_is_followed(seed):
    rng = np.random.default_rng(seed)
    h, points = homography(rng), rng.random((400, 2))
    seen = mapped(h, points + 0.01 * np.sin(5 * points[:, ::-1] + seed))
    warp = refit(Warp(h), correspondences(points[:200], seen[:200]), SIZE, 0.8)
    assert np.median(np.linalg.norm(warp.to_frame(points[200:]) - seen[200:], axis=1)) < 0.3


@pytest.mark.parametrize("seed", SEEDS)
def test_agreeing_matches_outvote_many_that_do_not(seed):
    rng, votes = np.random.default_rng(seed), VoteAccumulator()
    on_page, axes = rng.random((70, 2), np.float32), np.tile(np.diag(np.float32(SIZE)), (70, 1, 1))
    in_frame = on_page * np.float32(SIZE)
    in_frame[6:10] += (3000, 0)
    axes[10:] = rng.normal(0, 900, (60, 2, 2))
    votes.add(Matches(np.repeat([3, 8], [10, 60]), on_page, in_frame, np.ones(70, np.float32), axes))
    best, other = votes.leaders(2)
    assert (best.page, best.score) == (3, 10) and other.score < 6
    assert (
        sorted(consensus(best.matches)[0]["on_page"][:, 0]) == sorted(on_page[:6, 0])
        and outside_consensus(best.matches)[1] == 4
    )
    votes.age((5, 0), 0.5)
    assert votes.leaders(1)[0].score == 5 and np.allclose(
        votes.in_frame[:10], in_frame[:10] + np.array([5, 0])
    )


@pytest.mark.parametrize("seed", SEEDS)
def test_tiles_are_measured_and_found(seed):
    ink = pages.render(pages.prose(1), 105)
    page, shift = Reference(ink), np.random.default_rng(seed).uniform(-7, 7, 2)
    frame = Pyramid((20 + 0.6 * ndimage.shift(ink.astype(float), shift[::-1], cval=255)).astype(np.uint8))
    warp, tiles = Warp(np.array([[ink.shape[1], 0, -0.5], [0, ink.shape[0], -0.5], [0, 0, 1]])), page.tiles(1)
    view = visibility(tiles, warp, frame)
    chosen = view.spread(30)
    assert view.zoom == pytest.approx(2) and 15 < len(chosen) < 45
    found = alignment.align(view, chosen, warp, frame, reach=alignment.REACH, within=0.02)
    assert np.median(np.abs(found["in_frame"] - warp.to_frame(found["on_page"]) - shift)) < 0.12
    assert np.median(found["residual_zncc"]) > 0.9
    for tile, row in zip(chosen, found, strict=True):
        top, left = np.multiply(divmod(tile, tiles.columns), TILE)
        grey = tiles.image[top : top + TILE, left : left + TILE].astype(float)
        levelled = grey - grey.mean(axis=0) - grey.mean(axis=1, keepdims=True)
        assert [tiles.contrast[tile], tiles.detail[tile]] == pytest.approx(
            [grey.std(), levelled.std()], rel=1e-3
        )
        assert row["detail"] == pytest.approx(levelled.std(), rel=1e-3)
