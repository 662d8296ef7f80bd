import cv2
import numpy as np

from spotter.methods.hc_esift.codes import compress, edge_codes, select_bins
from spotter.methods.hc_esift.tree import Vocabulary, k_centres, verify
from spotter.methods.parts.dog_patches import SIDE, find_patches
from tests import pages


def bits(codes):
    return np.unpackbits(codes.view(np.uint8), axis=1, bitorder="little").astype(int)


def words(ones):
    return np.ascontiguousarray(np.packbits(ones, axis=1, bitorder="little")).view(np.uint64)


def alike(a, b):
    return 2 * bits(a) @ bits(b).T / np.maximum(bits(a).sum(1)[:, None] + bits(b).sum(1), 1)


def families(count, each):
    rng = np.random.default_rng(0)
    parents = rng.random((count, 192)) < 0.3
    return words(np.tile(parents, (each, 1)) ^ (rng.random((count * each, 192)) < 0.04))


def test_edges_count_only_at_corners_and_are_widened_in_their_own_map():
    straight, corner = np.zeros((2, SIDE, SIDE), np.uint8)
    straight[:, 8:], corner[8:, 8:] = 255, 255
    none, maps = bits(edge_codes(np.stack([straight, corner]))).reshape(2, 4, SIDE, SIDE)
    assert not none.any() and not maps[:, 13:].any()
    assert maps[0, 9].sum() == 3 and maps[2, :, 9].sum() == 3 and not maps[2, 9:].any()


def test_codes_survive_turning_and_scaling():
    page = pages.render(pages.drawing(0), 60)
    matrix = cv2.getRotationMatrix2D((250, 330), 50, 1.4)
    points, patches = find_patches(page, 300, 4.0, False)
    moved, others = find_patches(cv2.warpAffine(page, matrix, (500, 660), borderValue=255), 300, 4.0, False)
    nearest = alike(edge_codes(others), edge_codes(patches)).argmax(1)
    assert np.sum(np.linalg.norm(points[nearest] @ matrix[:, :2].T + matrix[:, 2] - moved, axis=1) < 3) > 50


def test_selection_passes_over_empty_bins_and_repeats():
    ones = np.zeros((500, 1024), bool)
    ones[:, :128] = np.random.default_rng(0).random((500, 128)) < np.repeat([0.5, 0.3], [32, 96])
    ones[:, 128:224] = ones[:, 32:128]
    bins = select_bins(words(ones), 128)
    assert set(bins[:32]) == set(range(32)) and len(np.unique(ones[:, bins], axis=1).T) == 128
    assert np.array_equal(bits(compress(words(ones), bins)), ones[:, bins])


def test_a_centre_is_the_member_most_like_the_others():
    codes = families(3, 20)
    for family, centre in enumerate(k_centres(codes, 3)):
        members = codes[family::3]
        assert centre == family + 3 * alike(members, members).sum(1).argmax()


def test_a_code_is_quantised_to_the_word_that_holds_it():
    codes = families(100, 10)
    tree = Vocabulary(codes, 30)
    start, end, _ = tree.spans[tree.quantise(codes, 1)[:, 0]].T
    place = np.argsort(tree.order)
    assert ((start <= place) & (place < end)).all() and (end - start).max() <= 30


def test_rare_words_weigh_more():
    tree = Vocabulary(families(2, 20), 25)
    weights = tree.rarity(np.where(np.arange(40) % 2, np.arange(40), 0))[np.argsort(tree.order)]
    # The first family is all on one page; in the second, a word of n entries is on n of the 21 pages.
    start, end, _ = tree.spans[tree.quantise(families(2, 20), 1)[1::2, 0]].T
    assert np.allclose(weights[1::2] / weights[0], np.log(1 + 21 / (end - start)) / np.log(22))
    assert weights[::2].mean() > weights[1::2].mean()


def test_verification_keeps_the_likest_entries_of_a_word_and_refuses_the_rest():
    codes = families(3, 4)
    rows, scores = np.full((3, 2), -1), np.full((3, 2), 0.6)
    stored = codes[[3, 4, 6, 9]]
    verify(np.zeros((3, 1), np.int64), np.array([[0, 4, 0]]), stored, codes[:3], rows, scores)
    expected = alike(codes[:1], stored)[0]
    assert rows.tolist() == [np.argsort(-expected)[:2].tolist(), [1, -1], [-1, -1]]
    assert np.allclose(scores[0], expected[rows[0]])
