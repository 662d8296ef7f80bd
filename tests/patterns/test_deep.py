import sys

import cv2
import numpy as np
import pytest

from spotter.errors import SpotterError
from spotter.evaluation.patterns.wear import turned
from spotter.patterns.deep.regions import regions
from spotter.patterns.finder import Finder
from spotter.patterns.layers import without_text
from tests.patterns.scenes import Inks, mark, overlaps, prose, put

KINDS = "round stamp", "signature", "solid logo"


@pytest.fixture(scope="module")
def scene():
    inks, truth = [prose(number) for number in range(3)], {}
    for number, kind in enumerate(KINDS):
        inks[number][300:600, 200:600] = 255
        truth[kind] = [(number + 1, put(inks[number], turned(mark(kind), 0.35, 70), 280, 360))]
    return inks, truth


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("deep")


@pytest.fixture(scope="module")
def finder(folder):
    try:
        return Finder(folder, "deep")
    except SpotterError as error:
        pytest.skip(f"timm/resnet18.a1_in1k is not to be had: {error}")


def test_regions_enclose_each_mark(scene):
    for [(page, box)] in scene[1].values():
        ink = scene[0][page - 1]
        errors = regions(without_text(ink)) - np.multiply(box, ink.shape[::-1] * 2)
        assert np.abs(errors).max(axis=1).min() <= 4


@pytest.mark.parametrize("kind", KINDS)
def test_finds_a_stretched_and_bolder_drawing(finder, scene, kind):
    other = cv2.erode(cv2.resize(mark(kind), None, fx=1.15, fy=1), np.ones((3, 3), np.uint8))
    assert overlaps(finder.find(Inks(scene[0]), other, limit=1), scene[1][kind])[0] > 0.8


def test_finds_another_stamp_of_the_kind_which_exact_does_not(finder, scene):
    snapshot, other = Inks(scene[0]), mark("round stamp", seed=1)
    assert overlaps(finder.find(snapshot, other, limit=1), scene[1]["round stamp"])[0] > 0.8
    assert Finder(None).find(snapshot, other) == []


def test_features_are_kept_with_the_library(finder, folder, scene):
    first, again = finder.find(Inks(scene[0]), mark("signature")), Inks(scene[0])
    assert Finder(folder, "deep").find(again, mark("signature")) == first != []
    assert again.reads == 0


def test_names_the_extra_that_is_missing(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(SpotterError, match=r"pip install .*\[deep\]"):
        Finder(None, "deep")
