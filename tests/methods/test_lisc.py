import cv2
import numpy as np

from spotter.methods.lisc.contexts import RINGS, SECTORS, contexts_at
from spotter.methods.lisc.tree import LEAF_SIZE, HammingTree
from spotter.methods.parts.curvature import curvature_extrema

CENTRE = np.array([[100, 100]], np.float32)


def drawn(*lines, degrees=0):
    mask = np.zeros((201, 201), np.uint8)
    turn = cv2.getRotationMatrix2D((0, 0), degrees, 1)[:, :2]
    for line in lines:
        cv2.polylines(mask, [np.rint(np.array(line) @ turn.T + 100).astype(np.int32)], False, 255, 2)
    return mask


def histogram(mask):
    return (contexts_at(mask, CENTRE, 60, False)[1][0] / 255.0).reshape(RINGS, SECTORS) ** 2


def test_corners_are_the_extrema_of_curvature():
    mask = np.zeros((100, 100), np.uint8)
    ell = np.array([(10, 10), (50, 10), (50, 50), (90, 50), (90, 90), (10, 90)])
    found = curvature_extrema(cv2.fillPoly(mask, [ell], 255), 2.0, 0.3, 10)
    nearest = np.linalg.norm(found["position"][:, None] - ell, axis=2).argmin(0)
    assert len(found) == 6 and abs(found["position"][nearest] - ell).max() < 2
    assert (found["curvature"][nearest] > 0).tolist() == [True, True, False, True, True, True]


def test_distance_runs_along_the_line_so_bending_it_keeps_the_rings():
    straight = histogram(drawn([(0, 0), (90, 0)]))
    hairpin = histogram(drawn([(0, 0), (25, 0), (25, 10), (-30, 10)]))
    assert abs(straight.sum() - 1) < 0.03
    # In a straight line, no part of the hairpin would be as far away as the last ring.
    assert straight[-1].sum() > 0.15 and abs(straight.sum(1) - hairpin.sum(1)).max() < 0.05


def test_lines_that_do_not_touch_are_not_counted():
    line = [(0, 0), (40, 0), (40, 30)]
    assert np.array_equal(histogram(drawn(line)), histogram(drawn(line, [(-10, 9), (30, 9)])))


def test_turning_a_drawing_changes_less_than_redrawing_it():
    lines = [(0, 0), (55, 0)], [(0, 0), (0, 15), (-12, 15)], [(30, 0), (30, 8)]
    first, other = histogram(drawn(*lines)), histogram(drawn([(0, 0), (55, 0)], [(0, 0), (0, -35)]))
    for degrees in (30, 90, 215):
        assert abs(histogram(drawn(*lines, degrees=degrees)) - first).sum() < abs(other - first).sum() / 2


def clustered(count):
    rng = np.random.default_rng(0)
    vectors = 128 + 8 * rng.standard_normal((count, 12)) @ rng.standard_normal((12, 60))
    return (np.clip(each, 0, 255).astype(np.uint8) for each in (vectors, rng.normal(vectors, 3)))


def test_signatures_are_signs_about_the_mean_of_a_leaf():
    vectors, _ = clustered(1000)
    tree = HammingTree(vectors, 32)
    assert np.allclose(tree.projection.T @ tree.projection, np.eye(32), atol=1e-5)
    assert np.diff(tree.starts).max() <= LEAF_SIZE and sorted(tree.order) == list(range(1000))
    leaf = slice(*tree.starts[3:5])
    projected = vectors[tree.order[leaf]] @ tree.projection
    assert np.array_equal(tree.signatures[leaf], (projected > projected.mean(0)) @ (1 << np.arange(32)))


def test_backtracking_finds_what_the_first_leaf_misses():
    vectors, noisy = clustered(5000)
    tree = HammingTree(vectors, 32)
    once, often = (np.mean(tree.nearest(noisy, visits)[0] == np.arange(5000)) for visits in (1, 10))
    assert often > 0.95 and 1 - often < (1 - once) / 3


def test_visiting_every_leaf_is_a_full_scan_of_the_signatures():
    vectors, noisy = clustered(300)
    tree = HammingTree(vectors, 32)
    leaf_of = np.repeat(np.arange(len(tree.means)), np.diff(tree.starts))
    stored = (vectors[tree.order] @ tree.projection) > tree.means[leaf_of]
    asked = (noisy @ tree.projection)[:, None] > tree.means[leaf_of]
    assert np.array_equal(tree.nearest(noisy, 100)[1], (asked != stored).sum(2).min(1))
