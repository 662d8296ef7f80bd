"""Each geometric descriptor keeps its value under the transformations that it is published to survive."""

import math
from itertools import combinations

import cv2
import numpy as np
import pytest

from spotter.methods.parts import quadrangles
from spotter.methods.parts.arrangements import EXTENSIONS, INVARIANTS, ORDERS, Arrangements
from spotter.methods.parts.keypoints import Keypoints

SEEDS = range(5)


def keypoints(points, areas=None):
    return Keypoints(np.float32(points), np.float32(np.ones(len(points)) if areas is None else areas))


def scattered(rng, count=60):
    return keypoints(rng.uniform(-100, 100, (count, 2)), rng.uniform(20, 90, count))


def mapped(found, matrix):
    points = cv2.perspectiveTransform(np.float64(found.points)[None], np.float64(matrix))[0]
    return keypoints(points, found.areas * abs(np.linalg.det(matrix)))


def similarity(rng):
    turn = cv2.getRotationMatrix2D(rng.uniform(-50, 50, 2), rng.uniform(0, 360), rng.uniform(0.3, 3))
    return np.vstack([turn, (0, 0, 1)])


def affinity(rng):
    return similarity(rng) @ [[1.4, 0.3, 0], [0, 0.8, 0], [0, 0, 1]] @ similarity(rng)


def perspective(rng):
    return affinity(rng) @ [[1, 0, 0], [0, 1, 0], [*rng.choice([-0.003, 0.003], 2), 1]]


def recurring(before, after):
    """The share of the descriptors that are there afterwards too, in any order."""
    before, after = np.log1p(before), np.log1p(after)
    return np.mean([np.abs(after - vector).max(axis=1).min() < 2e-3 for vector in before])


@pytest.mark.parametrize("extension", EXTENSIONS)
@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("invariant", INVARIANTS)
def test_arrangements_survive_rotation_scale_and_shift(invariant, order, extension):
    describe = Arrangements(invariant, 7, 6, order, extension)
    for seed in SEEDS:
        rng = np.random.default_rng(seed)
        found = scattered(rng, 20)
        before = describe(found).vectors
        assert len(before) == 20 * 7
        assert recurring(before, describe(mapped(found, similarity(rng))).vectors) > 0.97
        assert recurring(before, describe(scattered(rng, 20)).vectors) == 0


@pytest.mark.parametrize(
    ("invariant", "transformation", "survives"),
    [
        ("distance", affinity, False),
        ("similarity", affinity, False),
        ("affine", affinity, True),
        ("affine", perspective, False),
        ("cross-ratio", affinity, True),
        ("cross-ratio", perspective, True),
    ],
)
def test_llah_survives_what_its_invariant_does(invariant, transformation, survives):
    describe = Arrangements(invariant, 8, 6)
    for seed in SEEDS:
        rng = np.random.default_rng(seed)
        found = scattered(rng, 9)  # So few that all are neighbours, however the plane is stretched.
        share = recurring(describe(found).vectors, describe(mapped(found, transformation(rng))).vectors)
        assert share > 0.97 if survives else share < 0.05


def angle(u, v):
    return abs(np.angle(u / v))


def spread(a, b):
    return max(a / b, b / a)


def test_psrif_is_the_published_formula():
    found = scattered(np.random.default_rng(0), 6)
    ring = found.points[1:] @ [1, 1j] - found.points[0] @ [1, 1j]
    ring = ring[np.angle(ring).argsort()]

    def srif(u, v):
        return angle(u, v) * math.sqrt(spread(abs(u), abs(v)))

    ring = np.roll(ring, -np.argmax([srif(u, v) for u, v in zip(ring, np.roll(ring, -1), strict=True)]))
    edges = np.roll(ring, -1) - ring
    expected = [srif(u, v) for u, v in combinations(ring, 2)]
    expected += [angle(e, f) * spread(abs(e), abs(f)) for e, f in zip(edges, np.roll(edges, -1), strict=True)]
    assert Arrangements("distance", 5, 5, "clockwise", "polygon")(found).vectors[0] == pytest.approx(
        expected, rel=1e-4
    )


def test_areas_give_ratios_and_ranks():
    found = keypoints([(0, 0), (1, 0), (0, 2), (-3, 0)], [1, 10, 40, 20])
    vector = Arrangements("area", 3, 3, "nearest", "area-rank")(found).vectors[0]
    assert vector == pytest.approx([math.pi / 2 * 2, math.pi * 2**0.5, math.pi / 2 * 2**0.5, 2, 0, 1])
    assert Arrangements("area", 3, 3, "nearest", "ratio-rank")(found).vectors[0, 3:].tolist() == [2, 0, 0]


def test_a_lost_neighbour_leaves_one_choice_whole():
    found, describe = scattered(np.random.default_rng(1), 9), Arrangements("distance", 7, 6)
    nearest = 1 + np.linalg.norm(found.points[1:] - found.points[0], axis=1).argmin()
    after = describe(found[np.arange(9) != nearest]).vectors[:7]
    assert recurring(describe(found).vectors[:7], after) == pytest.approx(1 / 7)


QUADRANGLES = {"detrif": quadrangles.detrif, "ssksrif": lambda found: quadrangles.ssksrif(found, 15)}


@pytest.mark.parametrize("name", QUADRANGLES)
def test_quadrangles_survive_rotation_scale_and_shift(name):
    describe = QUADRANGLES[name]
    for seed in SEEDS:
        rng = np.random.default_rng(seed)
        found = scattered(rng)
        before = describe(found).vectors
        assert before.shape[1] == 11 and len(before) > 500
        assert recurring(before, describe(mapped(found, similarity(rng))).vectors) > 0.95
        assert recurring(before, describe(scattered(rng)).vectors) == 0


def test_detrif_places_x_by_the_homography_of_its_quadrangle():
    """Which makes those two values projective invariants. Concave quadrangles have none."""
    found = scattered(np.random.default_rng(2), 25)
    square, expected = np.float32([(0, 0), (1, 0), (1, 1), (0, 1)]), []
    fives = found.points[quadrangles.quadrangles(found.points)]
    for five in fives:
        if cv2.isContourConvex(five[:4]):
            to_square = cv2.getPerspectiveTransform(five[:4], square)
            expected.append(cv2.perspectiveTransform(five[None, 4:], to_square)[0, 0] @ [1, 1j])
    radii, bearings = quadrangles.detrif(found).vectors[:, :2].T
    assert 0 < len(expected) < len(fives)
    assert radii * np.exp(1j * bearings) == pytest.approx(np.array(expected), rel=1e-2)


def test_ssksrif_is_the_published_formula():
    found = scattered(np.random.default_rng(3), 25)
    fives = found.points[quadrangles.quadrangles(found.points)] @ [1, 1j]
    for (a, d, b, c, x), vector in zip(fives, quadrangles.ssksrif(found, 15).vectors, strict=True):
        polar = 15 * (np.array([x, c, d]) - a) / (b - a)
        assert vector[0:6:2] * np.exp(1j * vector[1:6:2]) == pytest.approx(polar, rel=1e-3)
        areas = [abs(((d - apex) * (c - apex).conjugate()).imag) for apex in (b, a)]
        edges = np.diff([a, d, b, c, a, d])
        corners = [angle(edges[i], edges[i + 1]) * spread(*abs(edges[i : i + 2])) for i in range(4)]
        assert vector[6:] == pytest.approx([areas[0] / areas[1], *corners], rel=1e-3)


@pytest.mark.parametrize(
    "points",
    [np.zeros((0, 2)), np.zeros((30, 2)), np.arange(60).reshape(30, 2), np.indices((6, 6)).reshape(2, -1).T],
)
def test_degenerate_layouts_give_finite_values(points):
    found = keypoints(np.ascontiguousarray(points))
    for describe in (
        *QUADRANGLES.values(),
        *(Arrangements(name, extension="polygon") for name in INVARIANTS),
    ):
        described = describe(found)
        assert len(described.points) == len(described.vectors)
        assert np.isfinite(described.vectors).all()
