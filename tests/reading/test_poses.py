"""Poses with an estimated focal length: from exact homographies, and from the simulated camera."""

import json
from dataclasses import replace

import cv2
import numpy as np
import pytest

from spotter import PoseEstimator, Spotter
from spotter.cli import main
from spotter.evaluation.camera import VIEWS, Scene, Sheet, Viewpoint, shoot
from spotter.evaluation.simulation import geometry
from spotter.geometry.warp import Warp
from spotter.reading.extras import enricher
from spotter.reading.focal_length import FOCAL
from spotter.results import Result, Spot

SIZE = (1280, 720)
PRIOR = FOCAL.usual * 1280


def seen(focal, tilt, azimuth=0.0, size=SIZE, stretch=1.0):
    """A spot of a letter page, at 5 pixels to the millimetre."""
    rotation = cv2.Rodrigues(np.radians(tilt) * np.array([np.cos(azimuth), np.sin(azimuth), 0]))[0]
    lens = np.array([[focal, 0, (size[0] - 1) / 2], [0, focal, (size[1] - 1) / 2], [0, 0, 1]])
    shift = (0, 0, focal / 5) - rotation @ (108, 140, 0)
    homography = lens @ np.column_stack([rotation[:, :2] * (215.9 * stretch, 279.4), shift])
    return Spot("a", "manual.pdf", 1, "tracked", 1.0, (), Warp(homography), size)


def after(estimator, *spots):
    return [estimator.update([spot]) for spot in spots][-1][0]


def focal_of(pose):
    return pose["intrinsics"][0]


@pytest.mark.parametrize("seed", range(8))
def test_any_lens_is_found_from_one_tilted_view_mirrored_or_not(library, seed):
    rng = np.random.default_rng(seed)
    focal = rng.uniform(600, 2500)
    spot = seen(focal, rng.uniform(30, 45), rng.uniform(0, 7))
    mirror = np.array([[-1, 0, SIZE[0] - 1], [0, 1, 0], [0, 0, 1]])
    for view in spot, replace(spot, warp=Warp(mirror @ spot.homography)):
        pose = after(PoseEstimator(library), view)
        assert pose["intrinsics"] == pytest.approx([focal, focal, 639.5, 359.5], rel=0.02)
        assert pose["estimated"] and pose["focal_uncertainty"] < 0.05 and pose["error"] < 1


@pytest.mark.parametrize("stretch", [1, 1.01])
def test_a_square_on_view_leaves_the_estimate_as_it_was(library, stretch):
    estimator, rng = PoseEstimator(library), np.random.default_rng(0)
    level = [seen(1500, rng.uniform(0, 0.5), rng.uniform(0, 7), stretch=stretch) for _ in range(100)]
    pose = after(estimator, *level)
    assert focal_of(pose) == pytest.approx(PRIOR, rel=0.02) and pose["focal_uncertainty"] > 0.25
    assert focal_of(after(estimator, seen(1500, 35), *level)) == pytest.approx(1500, rel=0.01)


def test_a_view_that_repeats_counts_once(library):
    assert after(PoseEstimator(library), *[seen(1500, 10)] * 50) == after(
        PoseEstimator(library), seen(1500, 10)
    )


def test_a_new_frame_size_starts_afresh_but_a_turned_phone_does_not(library):
    estimator = PoseEstimator(library)
    turned = after(estimator, seen(1500, 35), seen(1500, 0, size=(720, 1280)))
    assert turned["intrinsics"] == pytest.approx([1500, 1500, 359.5, 639.5], rel=0.01)
    assert focal_of(after(estimator, seen(900, 0, size=(640, 480)))) == pytest.approx(PRIOR / 2, rel=0.01)


def test_the_estimate_follows_a_zoom_and_ignores_one_wrong_view(library):
    estimator = PoseEstimator(library)
    after(estimator, *(seen(900, 30, turn) for turn in np.linspace(0, 3, 40)))
    assert focal_of(after(estimator, seen(2000, 45))) == pytest.approx(900, rel=0.01)
    zoomed = after(estimator, *(seen(1800, 30, turn) for turn in np.linspace(0, 6, 40)))
    assert focal_of(zoomed) == pytest.approx(1800, rel=0.01)


def test_held_pages_and_pages_out_of_view_teach_nothing(library):
    estimator, spot = PoseEstimator(library), seen(1500, 35)
    gone = replace(spot, warp=Warp(np.array([[1, 0, 5000], [0, 1, 0], [0, 0, 1]]) @ spot.homography))
    held, none = estimator.update([replace(spot, state="held"), gone])
    assert focal_of(held) == pytest.approx(PRIOR, rel=0.01) and none is None
    assert estimator.update([]) == []


def test_given_intrinsics_are_used_and_said(library):
    (pose,) = PoseEstimator(library).update([seen(1500, 35)], (1400, 1410, 600, 300))
    assert (pose["intrinsics"], pose["estimated"]) == ([1400, 1410, 600, 300], False)
    assert pose["page_size"] == [215.9, 279.4] and "focal_uncertainty" not in pose


def test_each_source_has_its_own_estimate(library):
    describe = enricher(library, "pose")
    for tilt in 35, 0:
        for focal in 800, 1600:
            (spot,) = describe(Result(str(focal), 0, 0, SIZE, 0, (seen(focal, tilt),)))["spots"]
            assert focal_of(spot["pose"]) == pytest.approx(focal, rel=0.01)


@pytest.mark.parametrize("seed", range(3))
def test_a_curled_page_does_not_mislead(library, source_page, seed):
    shot = shoot(source_page("manual.pdf", 1), VIEWS["curled"], np.random.default_rng(seed))
    estimator, (spot,) = PoseEstimator(library), library.locate(shot.image)
    assert focal_of(after(estimator, seen(1152, 30), spot)) == pytest.approx(1152, rel=0.01)
    alone = after(PoseEstimator(library), spot)
    assert abs(np.log(focal_of(alone) / 1152)) < 2 * alone["focal_uncertainty"]


def test_watch_gives_the_pose_of_a_still_without_intrinsics(library_path, source_page, tmp_path):
    shot = shoot(source_page("manual.pdf", 2), VIEWS["steep"], np.random.default_rng(0))
    cv2.imwrite(still := tmp_path / "still.png", shot.image)
    out = tmp_path / "out.jsonl"
    assert main(["watch", str(library_path), str(still), "--include", "pose", "--jsonl", str(out)]) == 0
    pose = json.loads(out.read_text())["spots"][0]["pose"]
    assert pose["estimated"] and focal_of(pose) == pytest.approx(1152, rel=0.02)


def errors(pose, truth):
    """Of the focal length and the camera's position, as shares, and of the rotation, in degrees."""
    focal = geometry._FOCAL * 1280
    axes = np.linalg.solve([[focal, 0, 639.5], [0, focal, 359.5], [0, 0, 1]], truth.homography)
    x, y, shift = (axes / (215.9, 279.4, 1)).T / np.linalg.norm(axes[:, 0] / 215.9)
    rotation, found = np.column_stack([x, y, np.cross(x, y)]), np.array(pose["rotation"])
    moved = np.linalg.norm(found.T @ pose["translation"] - rotation.T @ shift)
    turned = np.degrees(np.linalg.norm(cv2.Rodrigues(found @ rotation.T)[0]))
    return abs(focal_of(pose) / focal - 1), moved / (focal / truth.viewpoint.dpi * 25.4), turned


def test_the_error_falls_as_the_simulated_camera_tilts(library, source_page, monkeypatch):
    """With `-s`, this prints the table in docs/reading.md."""
    found = np.empty((8, 31, 3))
    for seed, lens in enumerate(np.linspace(0.6, 1.3, len(found))):
        monkeypatch.setattr(geometry, "_FOCAL", lens)
        rng = np.random.default_rng(seed)
        scene = Scene([Sheet(source_page("manual.pdf", seed % 6 + 1))], VIEWS["handheld"], rng)
        dpi, azimuth, roll = rng.uniform((90, 0, 0), (160, 360, 360))
        spotter, estimator = Spotter(library), PoseEstimator(library)
        for frame in range(31):
            shot = scene.shot(Viewpoint((0, 0), dpi, frame, azimuth, roll))
            (pose,) = estimator.update(spotter.update(shot.image, frame / 30))
            found[seed, frame] = errors(pose, shot.truths[0])
            assert found[seed, frame, 0] < 3 * pose["focal_uncertainty"]
    median, worst = np.median(found, axis=0), found.max(axis=0)
    for frame in 0, 10, 20, 30:
        print(frame, *(f"{row[0]:.1%} {row[1]:.1%} {row[2]:.2f}°" for row in (median[frame], worst[frame])))
    assert median[0, 0] > median[10, 0] > median[20, 0] > median[30, 0]
    assert (worst[20] < (0.03, 0.03, 0.5)).all() and (worst[30] < (0.01, 0.01, 0.25)).all()
