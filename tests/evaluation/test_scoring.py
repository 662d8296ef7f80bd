from functools import partial

import cv2
import numpy as np
import pytest

from spotter.evaluation.intervals import paired_interval, rate_interval
from spotter.evaluation.protocol import ROTATIONS, clip_is_right, region_is_right, rotate
from spotter.evaluation.regions import QUARTERS, box, in_view, jaccard, shared_area
from spotter.evaluation.scoring import Answer, Claim, Expected, judge
from spotter.evaluation.simulation.geometry import project
from spotter.results import PageName

A, B, C = (PageName("a.pdf", page) for page in (1, 2, 3))
TOP_LEFT = QUARTERS["top left"]


@pytest.mark.parametrize("seed", range(12))
def test_shared_area_agrees_with_counting_pixels(seed):
    rng = np.random.default_rng(seed)
    angles = np.linspace(0, 2 * np.pi, 9, endpoint=False)
    star = 0.5 + rng.uniform(0.1, 0.5, (9, 1)) * np.c_[np.cos(angles), np.sin(angles)]
    convex = cv2.convexHull(rng.random((6, 2), np.float32), clockwise=bool(seed % 2))[:, 0].astype(float)
    masks = [cv2.fillPoly(np.zeros((1500, 1500), np.uint8), [np.int32(p * 1500)], 1) for p in (star, convex)]
    assert shared_area(convex, star[:: rng.choice([1, -1])]) == pytest.approx(
        (masks[0] & masks[1]).mean(), abs=0.002
    )


def test_the_thresholds_are_strict():
    assert region_is_right(box(0.199, 0, 0.699, 0.5), TOP_LEFT)
    assert not region_is_right(box(0.2, 0, 0.7, 0.5), TOP_LEFT)
    assert region_is_right(box(0.1, 0.1, 0.11, 0.11), TOP_LEFT)
    assert not region_is_right(np.empty((0, 2)), TOP_LEFT)
    assert (clip_is_right(8, 15), clip_is_right(7, 15), clip_is_right(5, 10)) == (True, False, False)
    assert jaccard(box(0.25, 0, 0.75, 0.5), TOP_LEFT) == pytest.approx(1 / 3)


@pytest.mark.parametrize("degrees", ROTATIONS)
def test_rotation_loses_nothing_and_maps_back(degrees):
    frame = np.zeros((61, 80), np.uint8)
    frame[2:5, 75:78] = 255
    turned, back = rotate(frame, degrees)
    moments = cv2.moments(turned)
    assert moments["m00"] == pytest.approx(9 * 255, rel=0.02)
    assert project(back, np.array([moments["m10"], moments["m01"]]) / moments["m00"]) == pytest.approx(
        (76, 3), abs=0.05
    )


@pytest.mark.parametrize(
    ("true", "claims", "verdict", "false_accept"),
    [
        ([A], [Claim(A)], "right", False),
        ([], [], "right", False),
        ([A], [], "missed", False),
        ([A], [Claim(B)], "wrong page", True),
        ([], [Claim(B)], "wrong page", True),
        ([A], [Claim(B), Claim(A)], "wrong page", True),
        ([A], [Claim(A), Claim(B)], "right", True),
        ([A], [Claim(B, [A])], "ambiguous", False),
        ([], [Claim(A, held=True)], "held over", False),
        ([A, B], [Claim(B), Claim(A)], "right", False),
        ([A, B], [Claim(B)], "missed", False),
        ([A, B], [Claim(B), Claim(C)], "wrong page", True),
    ],
)
def test_verdicts(true, claims, verdict, false_accept):
    score = judge(0, 0, [Expected(name, None, None) for name in true], Answer(claims), False)
    assert (score.verdict, score.false_accept) == (verdict, false_accept)


def test_alternatives_count_on_request():
    assert judge(0, 0, [Expected(A, None, None)], Answer([Claim(B, [A])]), True).verdict == "right"


def test_place_corner_error_and_rank():
    true = np.diag([1000.0, 1000, 1])
    region = in_view(-true, (500, 500))
    assert jaccard(region, TOP_LEFT) > 0.99
    claim = Claim(
        A, region=region, to_frame=partial(project, true + np.array([[0, 0, 3], [0, 0, 4], [0, 0, 0]]))
    )
    score = judge(0, 0, [Expected(A, region, true)], Answer([claim], ranking=[B, A]), False)
    assert (score.verdict, score.corner_error, score.jaccard, score.rank) == ("right", 5, 1, 2)
    score = judge(0, 0, [Expected(A, QUARTERS["top right"], None)], Answer([claim], ranking=[B]), False)
    assert (score.verdict, score.corner_error, score.rank) == ("wrong place", None, 0)


def test_independent_clips_get_wilsons_interval():
    assert rate_interval([1] * 8 + [0] * 2, [1] * 10) == pytest.approx((0.4902, 0.9433), abs=1e-4)
    assert rate_interval([30] * 8 + [0] * 2, [30] * 10) == pytest.approx((0.4902, 0.9433), abs=1e-4)
    assert rate_interval([30] * 10, [30] * 10) == pytest.approx((0.7225, 1), abs=1e-4)


def test_two_clips_are_never_many_tries():
    assert rate_interval([5, 3], [5, 5]) == pytest.approx(rate_interval([0.8, 0.8], [1, 1]))


def test_intervals_cover_the_truth_when_frames_go_together():
    rng, rates, pairs = np.random.default_rng(0), [], []
    for _ in range(400):
        ease = rng.beta(0.8, 0.2, 40)
        low, high = rate_interval(rng.binomial(30, ease), np.full(40, 30))
        rates.append(low <= 0.8 <= high)
        low, high = paired_interval(
            (rng.random(40) < 0.9 * ease) * 1.0 - (rng.random(40) < ease), np.ones(40)
        )
        pairs.append(low <= -0.08 <= high)
    assert 0.92 < np.mean(rates) < 0.99
    assert 0.92 < np.mean(pairs) < 0.99
