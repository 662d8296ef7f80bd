import cv2
import numpy as np
import pytest

from spotter.methods.fusion.chains import Chains
from spotter.methods.fusion.contour import run_invariants
from spotter.methods.fusion.method import CONTOUR, ZIGZAG, fuse
from spotter.methods.fusion.zigzag import SEGMENTS, line_direction, zigzags
from spotter.methods.multiscale import darkness
from spotter.methods.parts.curvature import EXTREMUM
from tests import pages


@pytest.mark.parametrize("seed", range(5))
def test_contour_features_survive_an_affine_map(seed):
    rng = np.random.default_rng(seed)
    extrema = np.column_stack([rng.uniform(0, 200, (12, 2)), rng.normal(size=12), np.zeros(12)]).astype("f")
    mapped, matrix = extrema.copy(), np.array([[0.3, -1.4], [0.9, 0.5]])
    mapped[:, :2] = extrema[:, :2] @ matrix + 50
    before, after = (
        run_invariants(np.ascontiguousarray(each).view(EXTREMUM).ravel()) for each in (extrema, mapped)
    )
    assert len(before[0]) > 12 and np.allclose(before[0] @ matrix + 50, after[0], atol=0.01)
    assert np.array_equal(before[1], after[1]) and abs(before[2] - after[2]).max() <= 1


def test_a_zigzag_is_the_angles_between_word_ends_whatever_the_size():
    words = np.array([(18 * (line % 2), 50, 12 * line) for line in range(SEGMENTS + 1)], float)
    points, turns, angles = zigzags(words)
    eighth = round(80 * np.pi / 4)
    assert turns.tolist() == [0, 1] and points[0].tolist() == [25, 24]
    assert angles[0].tolist() == [eighth, -eighth, eighth, -eighth, 0, 0, 0, 0]
    assert np.array_equal(zigzags(words * 1.3 + 100)[2], angles)


@pytest.mark.parametrize("degrees", [0, 17, -60, 88])
def test_the_direction_of_the_lines_is_found(degrees):
    ink = darkness(pages.render(pages.prose(0), 70))
    turned = cv2.warpAffine(ink, cv2.getRotationMatrix2D((300, 400), degrees, 1), (600, 800))
    assert abs((np.degrees(line_direction(turned)) + degrees + 90) % 180 - 90) < 1.5


def test_hashing_finds_what_a_full_scan_would_across_cell_borders():
    rng = np.random.default_rng(0)
    stored, patterns = rng.integers(-120, 120, (3000, 8), np.int8), rng.integers(0, 4, 3000, np.uint16)
    noisy = stored + rng.integers(-7, 8, stored.shape, np.int8)
    chains = Chains(patterns, stored)
    assert [rows.tolist() for rows in chains.nearest(patterns, noisy, 20)] == [list(range(3000))] * 2
    assert not len(chains.nearest(patterns + 4, noisy, 20)[0])


def scores(*votes, floor=2.0):
    """Each vote is a page, a block of the frame, a block of the page, a feature and a count."""
    page, seen, stored, kind = np.repeat([vote[:4] for vote in votes], [vote[4] for vote in votes], axis=0).T
    return np.bincount(page, fuse(page, seen, stored, kind, floor)) / floor


def test_the_page_that_both_features_support_beats_the_favourite_of_each():
    contour, zigzag = (
        [(0, 0, 0, CONTOUR, 12), (2, 0, 0, CONTOUR, 5)],
        [(1, 0, 0, ZIGZAG, 12), (2, 0, 0, ZIGZAG, 5)],
    )
    assert (scores(*contour).argmax(), scores(*zigzag).argmax(), scores(*contour, *zigzag).argmax()) == (
        0,
        1,
        2,
    )


def test_evidence_multiplies_over_features_and_seen_blocks_and_adds_over_stored_ones():
    found = scores((0, 0, 0, CONTOUR, 4), (0, 0, 0, ZIGZAG, 2), (0, 0, 1, ZIGZAG, 6), (0, 1, 1, CONTOUR, 8))
    assert np.exp(found[0]) == pytest.approx((1 + (3 * 2 - 1) + (4 - 1)) * 5)
