from dataclasses import replace

import cv2
import numpy as np
import pytest

from spotter.evaluation.camera import VIEWS, Scene, Sheet, Viewpoint, clip, desk, open_book, shoot
from spotter.evaluation.simulation.degradation import smear_kernel
from spotter.evaluation.simulation.geometry import project
from tests import pages


def dotted(dpi):
    """A page of small symmetric dots, and their centres in page fractions."""
    page = np.full((11 * dpi + 1, int(8.5 * dpi)), 255, np.uint8)
    centres = np.mgrid[dpi // 2 : 8 * dpi : dpi // 2, dpi // 2 : 10 * dpi + 2 : dpi // 2].reshape(2, -1).T
    for centre in centres.tolist():
        cv2.circle(page, centre, dpi // 70, 0, -1)
    return page, (centres + 0.5) / page.shape[::-1]


@pytest.mark.parametrize("dpi", [200, 450])
@pytest.mark.parametrize("name", VIEWS)
def test_ink_lands_where_the_truth_says(name, dpi):
    view = replace(VIEWS[name], noise=(0, 0), shadow=(0, 0), quality=None, hand=False)
    page, centres = dotted(dpi)
    misses = []
    for seed in range(3):
        shot = shoot(page, view, np.random.default_rng(seed))
        for x, y in shot.to_frame(centres):
            if 20 < x < view.size[0] - 20 and 20 < y < view.size[1] - 20:
                grid = np.mgrid[-14:15, -14:15] + np.array([round(y), round(x)])[:, None, None]
                patch = shot.image[grid[0], grid[1]].astype(float)
                rim = np.r_[patch[0], patch[-1], patch[:, 0], patch[:, -1]]
                if np.ptp(rim) == 0:  # No neighbour, page edge or gutter shade in the window.
                    ink = rim[0] - patch
                    misses.append((grid * ink).sum((1, 2)) / ink.sum() - (y, x))
    assert len(misses) > 20
    assert np.median(np.linalg.norm(misses, axis=1)) < 0.05
    assert np.abs(np.mean(misses, axis=0)).max() < 0.02


def test_smear_is_centred_and_keeps_brightness():
    for smear in np.random.default_rng(0).uniform(-8, 8, (50, 2)):
        kernel = smear_kernel(smear)
        assert kernel.sum() == pytest.approx(1)
        assert np.allclose(kernel, kernel[::-1, ::-1], atol=1e-6)
        assert kernel.shape[0] % 2 == kernel.shape[1] % 2 == 1


def test_fine_stripes_do_not_alias():
    page = np.tile(np.array([0, 0, 255], np.uint8), (3300, 850))
    view = replace(VIEWS["handheld"], defocus=(0, 0), smear=(0, 0), noise=(0, 0), shadow=(0, 0), quality=None)
    shot = Scene([Sheet(page)], view, np.random.default_rng(0)).shot(Viewpoint(dpi=91, roll=3))
    assert shot.image[300:420, 580:700].std() < 8


@pytest.mark.parametrize("seed", range(6))
def test_curl_maps_both_ways_and_leaves_the_homography(seed):
    shot = shoot(pages.render(pages.prose(0)), VIEWS["curled"], np.random.default_rng(seed))
    body = shot.truths[0].body()
    assert np.abs(shot.to_page(shot.to_frame(body)) - body).max() < 1e-5
    assert np.abs(shot.to_frame(body) - project(shot.homography, body)).max() > 5
    assert shot.error(shot.to_frame) == 0
    assert shot.error(lambda points: shot.to_frame(points) + np.array([3, 4])) == pytest.approx(5)


@pytest.mark.parametrize("name", VIEWS)
def test_views_keep_to_their_ranges_and_find_the_ink(name):
    view, page = VIEWS[name], pages.render(pages.prose(0)).copy()
    page[700:] = 255
    for seed in range(4):
        shot = shoot(page, view, np.random.default_rng(seed))
        assert shot.image.shape == view.size[::-1]
        centre = shot.to_page((np.array(view.size) - 1) / 2)
        jacobian = (shot.to_frame(centre + 1e-6 * np.eye(2)) - shot.to_frame(centre)) / 1e-6 / [[8.5], [11]]
        across, along = np.linalg.svd(jacobian, compute_uv=False)
        if name != "curled":
            assert view.dpi[0] <= across <= view.dpi[1]
            assert view.tilt[0] <= np.degrees(np.arccos(along / across)) <= view.tilt[1]
        assert np.linalg.det(shot.homography) > 0
        if view.whole:
            assert cv2.contourArea(np.float32(shot.truths[0].region)) == pytest.approx(1)
        else:
            assert centre[1] < 0.35


def test_clips_move_smoothly_and_repeat_with_their_seed():
    page = pages.render(pages.prose(0))
    first, again = (list(clip(page, VIEWS["handheld"], np.random.default_rng(1), 12)) for _ in range(2))
    assert all(np.array_equal(a.image, b.image) for a, b in zip(first, again, strict=True))
    assert all(0 < first[i].error(first[i + 1].to_frame) < 15 for i in range(11))


def test_a_document_camera_stands_still_with_fresh_noise():
    a, b = clip(pages.render(pages.prose(0)), VIEWS["doccam"], np.random.default_rng(1), 2)
    assert np.array_equal(a.homography, b.homography)
    assert 0.5 < cv2.absdiff(a.image, b.image).mean() < 6


def test_an_open_book_meets_at_its_spine_in_colour():
    red = np.full((110, 85, 3), (0, 0, 255), np.uint8)
    scene = Scene(open_book(red, pages.render(pages.blank())), VIEWS["handheld"], np.random.default_rng(0))
    shot = scene.shot(Viewpoint(dpi=60, tilt=15, roll=10))
    left, right = shot.truths
    assert np.allclose(left.to_frame([1, 0.3]), right.to_frame([0, 0.3]))
    (x, y), (u, v) = (truth.to_frame([0.5, 0.5]).astype(int) for truth in shot.truths)
    assert shot.image[y, x, 2] > 100 > shot.image[y, x, 0]
    assert shot.image[v, u].min() > 100


def test_a_desk_has_texture():
    image = desk((640, 480), np.random.default_rng(0))
    assert image.shape == (480, 640)
    assert image.std() > 5
