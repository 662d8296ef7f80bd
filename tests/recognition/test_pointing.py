"""Hands over a page: what they hide, where they point, and what is not pointing."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from spotter import Spotter
from spotter.evaluation.camera import Scene, Sheet, View, Viewpoint
from spotter.evaluation.simulation import gestures
from spotter.evaluation.simulation.hands import Hand, PlacedHand, skin
from spotter.pointing.rest import Rest
from tests.recognition.scenes import page

STAND = View(smear=(0, 0), quality=None)
ABOVE = Viewpoint((0, 0), 75, 10, 40, 90)


def desk(seed, colour=True):
    picture = page("book.pdf", 1 + seed, 150)
    sheet = Sheet(cv2.cvtColor(picture, cv2.COLOR_GRAY2BGR) if colour else picture)
    return sheet, Scene([sheet], STAND, np.random.default_rng(seed))


def hand(pose, tone, angle, seed=0, **more):
    return PlacedHand(Hand.draw(pose, skin(tone), np.random.default_rng(seed)), (0, 0), angle, **more)


def spots_of(library, scene, placed, places, pointer=True):
    spotter = Spotter(library, pointer=pointer)
    shots = (scene.shot(ABOVE, hands=[replace(placed, tip=tuple(place))]) for place in places)
    return [spot for n, shot in enumerate(shots) for (spot,) in [spotter.update(shot.image, n / 30)]]


@pytest.mark.parametrize("pose", ["finger", "pen"])
def test_the_tip_is_found_for_every_skin_tone_and_side(shelf, pose):
    rng, errors = np.random.default_rng(2), []
    for n in range(12):
        (sheet, scene), target = desk(n, colour=n % 4 > 0), rng.uniform(0.3, 0.7, 2)
        placed = hand(pose, n % 6 / 5, 30 * n + 10, n, slant=tuple(rng.normal(0, 0.2, 2)))
        (spot,) = spots_of(shelf, scene, placed, [sheet.at(*target)])
        errors.append(25.4 * np.linalg.norm((spot.tip.page - target) * sheet.extent))
        assert np.allclose(spot.to_page(spot.tip.frame), spot.tip.page)
    assert np.median(errors) < 2 and max(errors) < 4


def test_the_hand_is_hidden_and_its_shadow_is_not(shelf):
    (sheet, scene), placed = desk(1), hand("finger", 0.5, 20, shadow=0.5, slant=(0.4, 0))
    (spot,) = spots_of(shelf, scene, placed, [(0, 0)])
    size = spot.hidden.shape[::-1]
    to_mask = np.diag([*size, 1]) @ np.linalg.inv(sheet.placement[np.ix_([0, 1, 3], [0, 1, 3])])
    picture, shadow = placed.layers(to_mask, size)
    truth, found = picture[..., 3] > 127, spot.hidden > 127
    assert (truth & found).sum() / (truth | found).sum() > 0.9
    assert found[(shadow > 127) & ~truth].mean() < 0.1


def test_a_rest_counts_within_four_tenths_of_a_second(shelf):
    path = [gestures.along([(0, 0, 3), (0.3, 0, 0)], n / 30) + gestures.tremor(n / 30) for n in range(22)]
    resting = [
        bool(spot.tip and spot.tip.resting)
        for spot in spots_of(shelf, desk(2)[1], hand("finger", 0.8, 0), path)
    ]
    assert not any(resting[:12]) and resting[-1]


@pytest.mark.parametrize("kind", ["palm", "shadow", "writing"])
def test_what_does_not_point(shelf, kind):
    for seed in range(1 if kind == "writing" else 4):
        pose = {"palm": "palm", "shadow": "finger", "writing": "pen"}[kind]
        placed = hand(pose, seed / 3, 80 * seed, seed, seen=kind != "shadow", shadow=0.5, softness=0.04)
        path = [gestures.writing(n / 30) for n in range(60)] if kind == "writing" else [(0, 0)] * 10
        spots = spots_of(shelf, desk(seed)[1], placed, path)
        assert not any(spot.tip and spot.tip.resting for spot in spots)
        assert all((spot.hidden is None) == (kind == "shadow") for spot in spots)


def test_fingers_whose_palm_is_off_the_page_do_not_point(shelf):
    for seed in range(4):
        (sheet, scene), placed = desk(seed), hand("palm", seed / 3, 0, seed)
        spots = spots_of(shelf, scene, placed, [sheet.at(0.5, 0.84)] * 2)
        assert all(spot.hidden is not None and spot.tip is None for spot in spots)


def test_hands_are_looked_for_only_when_asked(shelf):
    (spot,) = spots_of(shelf, desk(0)[1], hand("finger", 0.5, 0), [(0, 0)], pointer=False)
    assert spot.tip is None and spot.hidden is None


@pytest.mark.parametrize("fps", [10, 30, 60])
def test_a_rest_lasts_along_a_line_and_ends_with_a_jump(fps):
    rest, rng, stops = (
        Rest(),
        np.random.default_rng(fps),
        [(0, 0, 0), (0.5, 0, 0), (3, 80, 1), (3.2, 0, 8), (4, 0, 8)],
    )
    resting = {}
    for time in np.arange(4 * fps) / fps:
        rest.update(gestures.along(stops, time) + rng.normal(0, 0.15, 2), time)
        resting[round(time, 3)] = rest.resting
    assert all(value for time, value in resting.items() if 0.35 < time <= 3 or time > 3.6)
    assert not any(value for time, value in resting.items() if time < 0.2 or 3.1 <= time < 3.3)
