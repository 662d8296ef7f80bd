import numpy as np
import pytest

from spotter.features import inverted_file
from spotter.features.cells import AFFINE_FRAME
from spotter.features.codes import KEY_BITS, Probes
from spotter.features.inverted_file import HIT
from spotter.features.method import Part
from spotter.features.places import match, pack_places


def described(rng, pages):
    """Keys that share their first bits, and signatures that are near each other."""
    return [
        {
            "keys": (rng.integers(0, 4, n) << 22 | rng.integers(0, 256, n)).astype(np.uint32),
            "signatures": rng.integers(0, 1 << 26, n, dtype=np.uint64),
            "places": rng.integers(0, 1 << 16, (n, 3), dtype=np.uint16),
            "aspects": np.full(n, rng.uniform(0.5, 2), np.float32),
        }
        for n in rng.integers(0, 90, pages)
    ]


def look_up(arrays, pages, probes, key_bits):
    hits = np.empty(len(probes.keys) * inverted_file.LOOKUP.most_hits, HIT)
    used = inverted_file.InvertedFile.of(Part(arrays, pages)).look_up(
        probes, key_bits, hits, 0, np.zeros(len(probes.keys), int)
    )
    return hits[:used]


def probes_like(rng):
    asked = next(page for page in described(rng, 20) if len(page["keys"]) >= 60)
    keys, signatures = asked["keys"][:60].astype(np.int64), asked["signatures"][:60]
    return Probes(keys.reshape(20, 3), signatures.reshape(20, 3), np.zeros((20, 3), np.uint8), np.zeros(20))


@pytest.mark.parametrize("key_bits", [20, 22, 24])
@pytest.mark.parametrize("seed", range(3))
def test_look_up_finds_what_a_scan_of_everything_finds(seed, key_bits):
    rng = np.random.default_rng(seed)
    pages, probes, numbers = described(rng, 8), probes_like(rng), np.array([7, -1, 9, 10, 11, -1, 40, 41])
    expected = {
        (i, distance, number)
        for i, (key, signature) in enumerate(zip(probes.keys.flat, probes.signatures.flat, strict=True))
        for page, number in zip(pages, numbers, strict=True)
        for stored, distance in zip(
            page["keys"], np.bitwise_count(page["signatures"] ^ signature), strict=True
        )
        if number >= 0
        and (key ^ stored) >> KEY_BITS - key_bits == 0
        and distance <= inverted_file.LOOKUP.most_distant
    }
    assert (
        expected
        and {hit[:3] for hit in look_up(inverted_file.pack(pages), numbers, probes, key_bits).tolist()}
        == expected
    )


@pytest.mark.parametrize("seed", range(3))
def test_merging_equals_packing_the_live_pages(seed):
    rng, merged = np.random.default_rng(seed), {}
    pages, live = described(rng, 12), rng.random(12) < 0.7
    numbers = np.where(live, live.cumsum() - 1, -1)
    parts = [Part(inverted_file.pack(pages[a:b]), numbers[a:b]) for a, b in [(0, 5), (5, 6), (6, 12)]]
    inverted_file.merge(parts, lambda name, shape, kind: merged.setdefault(name, np.zeros(shape, kind)))
    expected = inverted_file.pack([page for page, kept in zip(pages, live, strict=True) if kept])
    assert merged.keys() == expected.keys() and all(np.array_equal(merged[k], expected[k]) for k in merged)


@pytest.mark.parametrize("seed", range(5))
def test_random_bytes_in_a_table_give_only_its_own_pages(seed):
    rng = np.random.default_rng(seed)
    arrays, probes = inverted_file.pack(described(rng, 8)), probes_like(rng)
    for array in arrays.values():
        raw = array.reshape(-1).view(np.uint8)
        raw[rng.integers(0, len(raw), len(raw) // 8)] = rng.integers(0, 256, len(raw) // 8)
    hits = look_up(arrays, np.arange(8), probes, 20)
    matches = match(hits, probes, np.ones(160, np.float32).view(AFFINE_FRAME), (1.0, 1.0))
    assert set(matches.pages) <= set(range(8)) and np.isfinite(matches.axes).all()
    with pytest.raises(ValueError, match="wrong type or shape"):
        inverted_file.InvertedFile.of(Part({**arrays, "tails": arrays["tails"][1:]}, np.arange(8)))


@pytest.mark.parametrize("seed", range(5))
def test_a_match_recovers_the_affine_map(seed):
    rng, shape = np.random.default_rng(seed), (1200, 300 + 400 * seed)
    affine = np.array([[0.6, 1.3], [1.2, -0.5]]) * rng.choice([-1, 1], 2)
    on_page = np.float32([[*rng.uniform(20, 140, 2), 9, 3, -4, 10, 0, 0]])
    in_frame = np.float32([[50, 60, *affine @ on_page[0, 2:4], *affine @ on_page[0, 4:6], 0, 0]])
    turn = np.array([[seed % 4]], np.uint8)
    place = pack_places(on_page[0].view(AFFINE_FRAME), turn[0], (2.0, 2.0), shape)[0] @ (
        1 << np.array([0, 16, 32])
    )
    hits = np.array([[0, 0, 7, place, 65536 * shape[0] // shape[1]]])
    found = match(
        hits[0].view(HIT),
        Probes(hits[:, :1], hits[:, :1], turn, np.zeros(1)),
        in_frame[0].view(AFFINE_FRAME),
        (4.0, 4.0),
    )
    assert np.abs(found.on_page[0] - (on_page[0, :2] + 0.5) * 2 / shape[::-1]).max() < 1 / 4000
    assert np.array_equal(found.in_frame, [[201.5, 241.5]])
    assert np.abs(found.axes[0] / shape[::-1] / 2 - affine).max() < 0.08
