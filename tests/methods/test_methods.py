"""Whole methods, through the protocol that a library uses."""

import tomllib
from functools import cache
from pathlib import Path

import numpy as np
import pytest

from examples.own_method import RootSift, SiftBits
from spotter.errors import UsageError
from spotter.evaluation.camera import VIEWS, shoot
from spotter.features.method import Part, Query
from spotter.features.pyramid import Pyramid
from spotter.methods import METHODS, load
from spotter.methods.columns import join
from tests import pages

CONFIGS = Path(__file__).parents[2] / "configs"
NAMES = [
    name
    for name, home in METHODS.items()
    if home.partition(":")[0].endswith(("geometric", "layers", "peers"))
]
VARIANTS = [
    ("srif", {"order": "nearest"}),
    ("psrif", {"keypoints": "words"}),
    ("ssksrif", {"keypoints": "extrema"}),
    ("ssksrif", {"keypoints": "sift", "sampling": "quadtree"}),
    ("ssksrif", {"keypoints": "orb"}),
    ("mser", {"descriptor": "orb", "enlarge": 1.5}),
]
EVERY = pytest.mark.parametrize(("name", "options"), [(name, {}) for name in NAMES] + VARIANTS, ids=str)


@cache
def shot(page):
    return shoot(pages.render(page), VIEWS["doccam"], np.random.default_rng(5))


def table_of(method, *content):
    return method.pack([method.describe(pages.render(page, max(method.dpi, 105))) for page in content])


def search(method, parts, image):
    return list(method.open(parts).search(Query(Pyramid(image))))


def assert_finds(method, page, other):
    table, seen = table_of(method, other, pages.blank(), page), shot(page)
    [found] = search(method, [Part(table, np.array([3, 4, 70_000]))], seen.image)
    right = found.pages == 70_000
    errors = np.linalg.norm(seen.to_frame(found.on_page[right]) - found.in_frame[right], axis=1)
    assert np.sum(errors < 4) >= 15
    assert found.weights[right].sum() > found.weights[~right].sum()


@EVERY
def test_a_method_finds_the_page_and_the_place(name, options):
    assert_finds(load(name)(None, **options), pages.prose(0), pages.prose(1))


@pytest.mark.parametrize("make", [RootSift, SiftBits])
def test_the_examples_do_too(make):
    assert_finds(make(None), pages.prose(0), pages.prose(1))


def test_layers_find_a_drawing_with_no_text():
    assert_finds(load("layers")(None), pages.drawing(0), pages.prose(1))


@EVERY
def test_blank_and_tiny_images_and_empty_libraries_match_nothing(name, options):
    method = load(name)(None, **options, dpi=50)
    noise = np.random.default_rng(0).integers(0, 256, (300, 300), np.uint8)
    full = Part(method.pack([method.describe(noise), method.describe(noise[:1])]), np.array([0, 1]))
    index = method.open([full])
    for sliver in (noise[:2], noise[:, :5]):
        assert all(np.isfinite(found.in_frame).all() for found in index.search(Query(Pyramid(sliver))))
    for image in (noise[:1, :1], np.zeros((90, 90), np.uint8), np.full((90, 90), 255, np.uint8)):
        assert sum(len(found.pages) for found in index.search(Query(Pyramid(image)))) == 0
    for parts in ([], [Part(full.table, np.array([-1, -1]))]):
        assert search(method, parts, noise) == []


def test_merging_renumbers_pages_and_drops_removed_ones():
    method = load("psrif")(None)
    described = [{"keys": np.full(count, count, np.uint32)} for count in (2, 0, 3, 1)]
    parts = [
        Part(method.pack(described[:3]), np.array([-1, 0, 2])),
        Part(method.pack(described[3:]), np.array([1])),
    ]
    merged = {}
    method.merge(parts, lambda name, shape, dtype: merged.setdefault(name, np.zeros(shape, dtype)))
    joined = join([Part(merged, np.array([7, 8, 9]))])
    assert (joined["pages"].tolist(), joined["keys"].tolist()) == ([8, 9, 9, 9], [1, 3, 3, 3])


def test_a_point_votes_once_for_a_page_and_copies_of_a_page_are_all_found():
    method, page = load("psrif")(None), pages.prose(0)
    table = table_of(method, page)
    [found] = search(method, [Part(table, np.array([number])) for number in range(5)], shot(page).image)
    assert np.bincount(found.pages).min() > 50 and set(found.pages) == set(range(5))
    for points in (found.on_page, found.in_frame):
        assert len(np.unique(np.column_stack([found.pages, points]), axis=0)) == len(points)


@pytest.mark.parametrize("name", ["psrif", "layers", "sift", "sift-trees", "sift-hash", "orb"])
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_damaged_table_is_refused_or_harmless(name):
    method, rng = load(name)(None, dpi=50), np.random.default_rng(0)
    table, image = table_of(method, pages.form(0)), shot(pages.prose(0)).image[:300, :300]
    for column, values in table.items():
        scrambled = np.frombuffer(rng.bytes(values.nbytes), values.dtype).reshape(values.shape)
        for damaged in (
            scrambled,
            values[:-1],
            values[..., None],
            np.full(values.shape, np.nan),
            values[..., :3],
        ):
            try:
                index = method.open([Part({**table, column: damaged}, np.array([6]))])
            except (ValueError, KeyError, IndexError):
                continue
            assert all(set(found.pages) <= {6} for found in index.search(Query(Pyramid(image))))


@pytest.mark.parametrize("name", NAMES)
def test_each_config_states_every_default(name):
    config = tomllib.loads((CONFIGS / f"{name}.toml").read_text())
    assert config == {"index": {"method": name}, "method": load(name)(None).options}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"keypoint": "words"}, "did you mean keypoints"),
        ({"keypoints": "Word"}, "did you mean words"),
        ({"invariant": "affine"}, "choose from distance, area, combined"),
        ({"n": "7"}, "must be a whole number"),
        ({"n": True}, "must be a whole number"),
        ({"steps": float("nan")}, "must be from 0.1 to 50"),
        ({"m": 8}, r"from 3 to n \(7\)"),
        ({"n": 12, "m": 6}, "over 126 descriptors"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(UsageError, match=message):
        load("psrif")(None, **options)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("PSRIFF", "did you mean psrif.*sift.*module:Class"),
        ("../x.py:Y", "unknown method"),
        ("absent_module:Class", "No module named 'absent_module'"),
        ("json:Absent", "no attribute 'Absent'"),
        ("json:JSONDecoder", "not a method: it has no describe"),
    ],
)
def test_bad_names_are_explained(name, message):
    with pytest.raises(UsageError, match=message):
        load(name)
