"""What LISC, fusion and HC-ESIFT must all do, at the method's own interface."""

import json
import tomllib
from functools import cache
from pathlib import Path

import cv2
import numpy as np
import pytest

from spotter.cli import main
from spotter.features.method import Part, Query
from spotter.features.pyramid import Pyramid
from spotter.methods import load
from spotter.methods.multiscale import above_chance
from tests import pages

NAMES = ["lisc", "fusion", "contour", "zigzag", "hc-esift"]
IDS = np.array([7, 8, 9, 70_000])


@cache
def page(n):
    return pages.render(pages.prose(n) if n < 3 else pages.drawing(n), 105)


@cache
def table(name):
    method = load(name)(None)
    return method.pack([method.describe(page(n)) for n in range(len(IDS))])


def search(name, frame, stored=None, ids=IDS, **options):
    index = load(name)(None, **options).open([Part(stored or table(name), ids)])
    return list(index.search(Query(Pyramid(frame))))


def turned(n, degrees):
    """The page, turned and in a shadow, and the map from page fractions to that frame."""
    height, width = page(n).shape
    matrix = cv2.getRotationMatrix2D((width / 2, height / 2), degrees, 0.95)
    matrix[:, 2] += 700 - width / 2, 700 - height / 2
    frame = cv2.warpAffine(page(n), matrix, (1400, 1400), borderValue=255) * np.linspace(0.4, 0.9, 1400)
    return frame.astype(np.uint8), matrix * [width, height, 1]


def right_places(passes, page_id, matrix):
    """The most matches in their true place, in a pass that ranks the page first."""
    best = 0
    for found in passes:
        if len(found.pages) and np.bincount(found.pages, found.weights).argmax() == page_id:
            misses = np.linalg.norm(found.on_page @ matrix[:, :2].T + matrix[:, 2] - found.in_frame, axis=1)
            best = max(best, np.count_nonzero((found.pages == page_id) & (misses < 6)))
    return best


@pytest.mark.parametrize("degrees", [25, 200])
@pytest.mark.parametrize("name", NAMES)
def test_a_turned_page_in_shadow_is_ranked_first_and_placed(name, degrees):
    frame, matrix = turned(1, degrees)
    assert right_places(search(name, frame), IDS[1], matrix) >= 20


@pytest.mark.parametrize("name", NAMES)
def test_the_configuration_file_indexes_and_locates(name, tmp_path, capsys):
    config = Path(__file__).parents[2] / "configs" / f"{name}.toml"
    assert tomllib.loads(config.read_text())["method"] == load(name)(None).options
    frame, matrix = turned(1, 25)
    for file, picture in {"0.png": page(0), "1.png": page(1), "frame.png": frame}.items():
        cv2.imwrite(tmp_path / file, picture)
    library, *files = (str(tmp_path / file) for file in ("library", "0.png", "1.png", "frame.png"))
    assert main(["index", library, *files[:2], "--config", str(config), "--jobs", "1"]) == 0
    capsys.readouterr()
    assert main(["locate", library, files[2], "--json"]) == 0
    (spot,) = json.loads(capsys.readouterr().out)["spots"]
    assert spot["document"] == "1.png"
    assert np.allclose(spot["outline"], [(0, 0, 1), (1, 0, 1), (1, 1, 1), (0, 1, 1)] @ matrix.T, atol=8)


def test_a_pass_counts_for_as_much_as_its_leader_stands_out():
    def totals(votes):
        voted = np.repeat(np.arange(len(votes)), votes)
        return np.bincount(voted, above_chance(voted, np.ones(len(voted)))).tolist()

    assert totals([40, 36, 30, 30, 20]) == pytest.approx([2, 1.8, 1.5, 1.5, 1])
    assert totals([40, 2, 1, 1]) == [40, 2, 1, 1] and totals([40, 30]) == [40, 30]


def test_shape_contexts_alone_find_a_drawing_and_ignore_text():
    frame, matrix = turned(3, 70)
    assert right_places(search("lisc", frame, text_points=0), IDS[3], matrix) >= 20
    alone = load("lisc")(None, text_points=0)
    assert len(alone.describe(page(0))["places"]) < len(alone.describe(page(3))["places"]) / 10


@pytest.mark.parametrize("name", NAMES)
def test_training_is_seeded_and_removed_pages_get_no_votes(name):
    frame = turned(1, 0)[0][400:900, 400:900]
    first, second = (search(name, frame, ids=np.array([7, -1, 9, 10])) for _ in range(2))
    for one, other in zip(first, second, strict=True):
        assert set(one.pages.tolist()) <= {7, 9, 10}
        assert np.array_equal(one.on_page, other.on_page) and np.array_equal(one.weights, other.weights)


@pytest.mark.parametrize("name", NAMES)
def test_blank_and_tiny_pictures_have_no_matches(name):
    for shape in [(1, 1), (1, 900), (900, 2), (300, 400)]:
        for shade in (0, 255):
            assert not any(len(found.pages) for found in search(name, np.full(shape, shade, np.uint8)))
    method = load(name)(None)
    bare = method.pack([method.describe(np.full((1100, 850), 255, np.uint8))])
    assert search(name, page(0), bare) == []


@pytest.mark.parametrize("name", NAMES)
def test_any_stored_values_are_safe_and_wrong_forms_are_refused(name):
    rng, frame = np.random.default_rng(0), page(1)[:400, :400]
    columns = {key: column for key, column in table(name).items() if key != "counts"}
    for key, column in columns.items():
        noise = np.frombuffer(rng.bytes(column.nbytes), column.dtype).reshape(column.shape)
        for values in (noise, np.zeros_like(column), ~np.zeros_like(column)):
            for found in search(name, frame, table(name) | {key: values}):
                assert np.isin(found.pages, IDS).all() and np.isfinite(found.weights).all()
        for malformed in (column.astype(np.float32), column[..., None], column[1:]):
            with pytest.raises(ValueError):
                search(name, frame, table(name) | {key: malformed})
