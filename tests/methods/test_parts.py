"""Keypoints and indexes, each against what it should plainly give."""

import cv2
import numpy as np
import pytest

from spotter.methods.parts import appearance, components
from spotter.methods.parts.flann import KdTrees, Lsh
from spotter.methods.parts.hashing import HashTable, KeyTable, SignTable
from spotter.methods.parts.keypoints import Keypoints, sample
from spotter.methods.parts.regions import regions
from spotter.methods.parts.trees import ClusteringTrees
from tests import pages


def three_words():
    """Words of four square letters, over a rule."""
    image = np.full((200, 400), 230, np.uint8)
    centres = [(60 + 100 * word + 10 * letter, 80) for word in range(3) for letter in range(4)]
    for x, y in centres:
        image[y - 3 : y + 4, x - 3 : x + 4] = 20
    image[150:153, 20:380] = 20
    return image, np.array(centres)


def test_letters_are_centroids_whatever_the_light_and_a_rule_is_none():
    image, centres = three_words()
    for light in (1, np.linspace(0.3, 1, 400)):
        [found] = components.letters(np.uint8(image * light))
        assert np.sort(found.points, axis=0) == pytest.approx(centres, abs=0.3)


def test_words_join_their_letters():
    image, centres = three_words()
    found = components.words(image[:120])[-1]
    assert np.sort(found.points, axis=0) == pytest.approx(centres.reshape(3, 4, 2).mean(axis=1), abs=0.6)


def test_global_sampling_keeps_the_strongest_that_lie_apart():
    found = Keypoints(np.float32([(0, 0), (1, 0), (9, 0), (20, 0), (30, 0)]), np.float32([4, 5, 3, 2, 1]))
    assert sample(found, "global", 0.6, 2).points[:, 0].tolist() == [1, 9, 20]
    assert sample(found, "none", 0.6, 2) is found


def test_quadtree_sampling_does_not_starve_a_faint_region():
    points = np.float32(np.random.default_rng(0).uniform(0, 1000, (2000, 2)))
    found = Keypoints(points, points[:, 0].copy())
    faint = {how: np.mean(sample(found, how, 0.2, 3).points[:, 0] < 500) for how in ("global", "quadtree")}
    assert faint == pytest.approx({"global": 0, "quadtree": 0.5}, abs=0.06)


@pytest.mark.parametrize("degrees", [0, 50, 130, 200, 290])
def test_a_region_points_towards_its_tail_and_can_be_enlarged(degrees):
    image, tip = np.full((120, 120), 255, np.uint8), np.exp(1j * np.radians(degrees))
    corners = 60 + 60j + tip * np.array([40, -20 + 9j, -20 - 9j])
    cv2.fillPoly(image, [np.int32(np.column_stack([corners.real, corners.imag]).round())], 0)
    image = cv2.GaussianBlur(image, (0, 0), 1)
    plain, enlarged = regions(image, 1)[0], regions(image, 2)[0]
    assert abs((plain.angle - degrees + 180) % 360 - 180) < 4
    assert enlarged.size == pytest.approx(2 * plain.size)


def test_sift_keypoints_are_where_they_are_when_the_page_is_upside_down():
    image = pages.render(pages.prose(0), 80)[100:356, 100:356]
    upright, turned = appearance.sift(image, 200), appearance.sift(image[::-1, ::-1].copy(), 200)
    gaps = np.linalg.norm(upright.points[:, None] - (255 - turned.points), axis=2).min(axis=1)
    assert np.median(gaps) < 0.15


def table_of(lookup, vectors, places=None):
    return {
        **lookup.encode(vectors),
        "places": np.uint32(np.arange(len(vectors)) if places is None else places),
    }


def test_key_table_finds_exactly_the_rows_of_uncrowded_keys():
    rng = np.random.default_rng(0)
    values = np.append(rng.integers(0, 2**32, 300, np.uint32), np.uint32([0, 2**32 - 1]))
    stored, asked = rng.choice(values, 1000), np.append(values, np.uint32(7))
    equal = asked[:, None] == stored
    expected = np.argwhere(equal & (equal.sum(axis=1, keepdims=True) <= 4))
    assert sorted(np.column_stack(KeyTable(stored).find(asked, 4)).tolist()) == expected.tolist()


def test_hash_keys_follow_equation_4_7():
    keys = HashTable().keys(np.float32([(1.0, 2.6), (1.49, 2.99), (1.51, 2.6), (2.6, 1.0)]))
    assert keys[0] == keys[1] and len(set(keys)) == 3


SIGNS = SignTable(np.full(64, 128, np.float32), np.eye(64, 36, dtype=np.float32))


@pytest.mark.parametrize(("lookup", "recall"), [(KdTrees(), 0.98), (ClusteringTrees(), 0.8), (SIGNS, 0.95)])
def test_float_indexes_find_noisy_vectors(lookup, recall):
    rng = np.random.default_rng(0)
    stored = np.float32(rng.uniform(0, 255, (3000, 64)))
    asked, rows = lookup.build(table_of(lookup, stored))(np.float32(stored + rng.normal(0, 2, stored.shape)))
    assert np.sum(asked == rows) > recall * len(stored)
    assert np.mean(asked == rows) > 0.9


def test_flipping_doubtful_bits_is_what_finds_them():
    rng = np.random.default_rng(0)
    stored = np.float32(rng.uniform(0, 255, (1000, 64)))
    unflipped = SignTable(SIGNS.mean, SIGNS.axes, flips=0)
    noisy = np.float32(stored + rng.normal(0, 4, stored.shape))
    found = [len(lookup.build(table_of(lookup, stored))(noisy)[0]) for lookup in (unflipped, SIGNS)]
    assert found[0] < 750 and found[1] > 950


def test_lsh_finds_vectors_with_flipped_bits():
    rng = np.random.default_rng(0)
    stored = rng.integers(0, 256, (2000, 32), np.uint8)
    asked, rows = Lsh().build(table_of(Lsh(), stored))(
        stored ^ np.packbits(rng.random((2000, 256)) < 0.04, 1)
    )
    assert np.sum(asked == rows) > 1950


def test_the_ratio_test_rejects_repeats_but_not_copies_of_a_page():
    stored = np.float32([(0, 0), (0, 0), (50, 0), (50, 0), (0, 90)])
    search = KdTrees().build(table_of(KdTrees(), stored, places=[1, 1, 2, 3, 4]))
    asked, rows = search(np.float32([(1, 0), (51, 0)]))
    assert (asked.tolist(), sorted(rows)) == ([0, 0], [0, 1])


@pytest.mark.parametrize("count", [1, 2, 50])
def test_trees_take_identical_vectors(count):
    stored = np.ones((count, 8), np.float32)
    asked, rows = ClusteringTrees().build({"vectors": stored})(stored[:1])
    assert asked.tolist() == [0] and 0 <= rows[0] < count
