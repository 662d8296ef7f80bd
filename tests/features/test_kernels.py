"""Each kernel against a plain reference, on seeded random inputs."""

import numpy as np
import pytest
from scipy import ndimage
from scipy.spatial import Delaunay

from spotter.features import cells, codes, keypoints
from spotter.features.pyramid import Pyramid
from spotter.geometry.delaunay import following, triangulate
from spotter.imaging.codec import pack_ink, unpack_ink
from spotter.imaging.resolution import INK_PIXELS, fit_ink
from tests import pages

SEEDS = range(5)


def blots(seed):
    rng = np.random.default_rng(seed)
    smooth = ndimage.gaussian_filter(rng.normal(size=rng.integers(60, 160, 2)), 1.5)
    return (128 + 45 * smooth / smooth.std()).clip(0, 255).astype(np.uint8)


@pytest.mark.parametrize("seed", SEEDS)
def test_halving(seed):
    image = blots(seed)
    expected = image.astype(int)
    for axis in (0, 1):
        expected = ndimage.correlate1d(expected, [1, 3, 3, 1], axis, mode="nearest", origin=-1)
    height, width = np.array(image.shape) // 2 * 2
    assert np.array_equal(Pyramid(image).level(1), (expected[:height:2, :width:2] + 32) // 64)


def test_quartering_a_large_frame():
    image = np.random.default_rng(0).integers(0, 256, (2161, 3843), np.uint8)
    middles = image[:2160, :3840].reshape(540, 4, 960, 4)[:, 1:3]
    assert np.array_equal(Pyramid(image).level(2), (middles.sum(axis=(1, 3)) + 4) // 8)


@pytest.mark.parametrize("seed", SEEDS)
def test_response(seed):
    image = blots(seed)
    narrow = ndimage.gaussian_filter(
        image.astype(float), keypoints.KEYPOINTS.narrow_sigma, mode="nearest", radius=4
    )
    wide = ndimage.gaussian_filter(narrow, keypoints.KEYPOINTS.wide_sigma, mode="nearest", radius=5)
    assert np.allclose(
        keypoints.blob_response(image), (wide - narrow) / (wide + keypoints.KEYPOINTS.dark), atol=1e-5
    )


@pytest.mark.parametrize("seed", SEEDS)
def test_keypoints_are_the_maxima_and_sampling_keeps_the_strongest(seed):
    response = keypoints.blob_response(blots(seed))
    peaks = (response == ndimage.maximum_filter(response, 3)) & (
        response > keypoints.KEYPOINTS.least_response
    )
    expected = set(response[2:-2, 2:-2][peaks[2:-2, 2:-2]].tolist())
    strengths = keypoints.find_keypoints(response, 10_000)["strength"].tolist()
    assert set(strengths) <= expected and len(strengths) > 0.9 * len(expected)
    assert sorted(keypoints.find_keypoints(response, 9)["strength"]) == sorted(strengths)[-9:]


@pytest.mark.parametrize("seed", SEEDS)
def test_a_blob_is_placed_to_a_twentieth_of_a_pixel(seed):
    centre, (y, x) = np.random.default_rng(seed).uniform(18, 22, 2), np.mgrid[:40, :40]
    image = 250 - 200 * np.exp(-((x - centre[0]) ** 2 + (y - centre[1]) ** 2) / 8)
    (found,) = keypoints.find_keypoints(keypoints.blob_response(image.round().astype(np.uint8)), 1)
    assert np.abs(found["position"] - centre).max() < 0.05


@pytest.mark.parametrize("seed", SEEDS)
def test_triangulation(seed):
    rng = np.random.default_rng(seed)
    points = (rng.random((rng.integers(3, 600), 2)) * 500).astype(np.float32)
    corners, twins = triangulate(points)
    ours = {frozenset(triangle) for triangle in corners.reshape(-1, 3).tolist()}
    theirs = {frozenset(triangle) for triangle in Delaunay(points).simplices.tolist()}
    assert len(ours ^ theirs) <= 0.01 * len(theirs)  # Slivers on the hull, and near ties.
    inner = np.flatnonzero(twins >= 0)
    assert np.array_equal(twins[twins[inner]], inner)
    assert np.array_equal(corners[twins[inner]], corners[[following.py_func(edge) for edge in inner]])


@pytest.mark.parametrize(
    ("points", "triangles"),
    [
        (np.mgrid[:9, :7].reshape(2, -1).T, 96),
        (np.tile(np.mgrid[:3, :3].reshape(2, -1).T, (3, 1)), 8),
        ([[0, 0], [5, 10], [0, 0]], 0),
        ([[4, n] for n in range(30)], 0),
        (np.ones((5, 2)), 0),
        (np.empty((0, 2)), 0),
    ],
)
def test_triangulation_of_grids_repeats_and_lines(points, triangles):
    assert len(triangulate(np.array(points, np.float32))[0]) == 3 * triangles


@pytest.mark.parametrize("seed", SEEDS)
def test_cells_are_the_quadrangles_of_inner_edges(seed):
    mesh = cells.find_cells(blots(seed))
    points = keypoints.find_keypoints(mesh.response, 10_000)["position"]
    plain, centres = Delaunay(points), []
    for triangle, neighbours in zip(plain.simplices, plain.neighbors, strict=True):
        centres += [points[list({*triangle, *plain.simplices[n]})].mean(axis=0) for n in neighbours if n >= 0]
    assert np.abs(mesh.frames["centre"][:, None] - centres).sum(axis=2).min(axis=1).max() < 1e-3
    assert len(mesh.frames) > 0.7 * len(centres) / 2
    assert np.hypot(*mesh.frames["u"].T).max() <= cells.CELLS.longest_edge


@pytest.mark.parametrize("seed", SEEDS)
def test_description(seed):
    mesh = cells.find_cells(blots(seed))
    centre, u, v = (mesh.frames[name][..., None] for name in ("centre", "u", "v"))
    x, y = (centre + u * cells.DISC[0] + v * cells.DISC[1]).transpose(1, 0, 2)
    samples = ndimage.map_coordinates(mesh.response, [y, x], order=1, mode="nearest")
    samples /= np.linalg.norm(samples, axis=1, keepdims=True)
    signs = np.array([[1, 1, 1, 1], [1, -1, 1, -1], [1, 1, -1, -1], [1, -1, -1, 1]]) / 2
    expected = np.einsum("fq,nqk->fnk", signs, samples.reshape(-1, 4, cells.QUARTER))
    described = cells.describe_cells(mesh.response, mesh.frames)
    assert np.allclose(described[:, :, : cells.QUARTER], expected, atol=3e-3)


@pytest.mark.parametrize("seed", SEEDS)
def test_codes_are_the_signs_of_the_oriented_projection(seed):
    mesh, projection = cells.find_cells(blots(seed)), codes.Projection()
    values = cells.describe_cells(mesh.response, mesh.frames)
    probes = projection.encode(values, 16)
    parts = np.hstack(list(values @ projection.weights))[:, projection.chosen]
    families = projection.chosen // codes.COMPONENTS
    for i, part in enumerate(parts[:40]):
        doubts = np.argsort(np.abs(part[: 2 + codes.KEY_BITS]))
        for probe, reversed_ in enumerate([[], doubts[:1], doubts[1:2], doubts[2:3], doubts[:2]]):
            signs = np.sign(part) * np.where(np.isin(np.arange(len(part)), reversed_), -1, 1)
            bits = (signs * signs[0] ** (families & 1) * signs[1] ** (families >> 1) > 0)[2:]
            code = int(probes.keys[i, probe]) << codes.SIGNATURE_BITS | int(probes.signatures[i, probe])
            assert code == int("".join("01"[int(bit)] for bit in bits), 2)


@pytest.mark.parametrize("turn", [np.fliplr, np.flipud, np.rot90, np.transpose])
def test_codes_do_not_change_when_the_picture_is_turned_or_mirrored(turn):
    def keys(image):
        mesh = cells.find_cells(image)
        return set(codes.Projection().encode(cells.describe_cells(mesh.response, mesh.frames)).keys.flat)

    upright, turned = keys(blots(1)), keys(turn(blots(1)))
    assert len(upright & turned) > 0.9 * len(upright)


@pytest.mark.parametrize("seed", SEEDS)
def test_ink_keeps_four_shades_of_each_block(seed):
    image = blots(seed)
    image[:20] = 255
    error = np.abs(unpack_ink(pack_ink(image)).astype(int) - image)
    ranges = ndimage.maximum_filter(image, 15).astype(int) - ndimage.minimum_filter(image, 15)
    assert (error <= ranges / 6 + 5).all() and not error[:16].any()


def test_damaged_ink_is_an_error_or_a_picture():
    rng, packed = np.random.default_rng(0), pack_ink(blots(0))
    for cut in (0, 7, 9, len(packed) - 1):
        with pytest.raises(ValueError, match="damaged"):
            unpack_ink(packed[:cut])
    refused = 0
    for _ in range(200):
        damaged = bytearray(packed)
        damaged[rng.integers(60)] = rng.integers(256)
        try:
            assert unpack_ink(bytes(damaged)).ndim == 2
        except ValueError:
            refused += 1
    assert refused > 100


@pytest.mark.parametrize("dpi", [50, 100, 150, 200, 300, 600])
def test_an_ordinary_page_gets_the_same_ink_at_any_resolution(dpi):
    assert fit_ink(pages.render(pages.prose(0), dpi)).size == pytest.approx(INK_PIXELS, rel=0.15)


def test_fine_print_gets_more_ink():
    assert fit_ink(np.tile(pages.render(pages.prose(0), 150), (3, 3))).size > 3.9 * INK_PIXELS
