import json
import shutil
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest

from spotter import Library
from spotter.documents.words import Link, PageWords, Word
from spotter.errors import UsageError
from spotter.geometry.warp import Warp
from spotter.reading.extras import enricher
from spotter.reading.space import Intrinsics, mesh, pose
from spotter.reading.text import PageText
from spotter.results import Result, Spot
from tests import pages
from tests.viewer import rig

LETTER = (215.9, 279.4)
CAMERA = Intrinsics(1000, 1010, 640, 360)


@pytest.fixture(scope="module")
def guide(tmp_path_factory):
    return rig.make_library(tmp_path_factory.mktemp("guide"))


def spot_at(homography, page=1, bend=None, size=rig.SIZE):
    return Spot("a", rig.NAME, page, "found", 1.0, (), Warp(homography, bend), size)


def typeset(*lines):
    words = [
        Word(text.rstrip("|"), (i / 10, n / 10, (i + 0.9) / 10, (n + 0.2) / 10), n, 0, text.endswith("|"))
        for n, line in enumerate(lines)
        for i, text in enumerate(line.split())
    ]
    return PageText(PageWords(tuple(words)), 1.0)


@pytest.mark.parametrize(
    ("lines", "text"),
    [
        (["an exam-", "ple"], "an example"),
        (["anti-", "Roman"], "anti-Roman"),
        (["well-known, well-", "known"], "well-known, well-known"),
        (["this -", "that"], "this - that"),
        (["pre- and post-"], "pre- and post-"),
        (["off-the-", "shelf"], "off-the-shelf"),
        (["图书馆学", "习中文，", "然后"], "图书馆学习中文，然后"),
        (["Birds . . . . . . 12"], "Birds 12"),
        (["Birds......12", "Fish ······ 3"], "Birds 12 Fish 3"),
        (["目次| ..........3"], "目次 3"),
        (["wait . . . what...."], "wait . . . what...."),
        (["日本| 語を| 読む"], "日本語を読む"),
    ],
)
def test_words_run_on_as_they_are_read(lines, text):
    page = typeset(*lines)
    assert page.passage(range(len(page.words))).text == text


@pytest.mark.parametrize(
    ("lines", "word"),
    [
        (["an exam-", "ple here"], "example"),
        (["好，| 我们今天去图书馆", "学习。| 再见"], "我们今天去图书馆学习。"),
    ],
)
def test_either_half_of_a_split_word_gives_all_of_it(lines, word):
    page = typeset(*lines)
    assert [page.at(*page.centres[half]).text for half in (1, 2)] == [word, word]


def test_a_link_on_a_page_number_has_its_entry_as_its_title():
    page = typeset("Sea birds . . . . . 12")
    titles = [page.title(Link(page.words[n].box, page=2)) for n in (1, 2)]
    assert titles == ["birds", "Sea birds 12"] and page.title(Link((0.9, 0.9, 1, 1), page=2)) == ""


def test_half_a_split_word_keeps_its_hyphen():
    assert typeset("an exam-", "ple here").passage([0, 1, 3]).text == "an exam- here"


def test_a_located_page_is_read_and_pointed_at(guide):
    (spot,) = guide.locate(rig.view())
    reading = guide.read(spot)
    paragraph = f"Puffins nest on the cliffs of the archipelago, café {rig.MARKUP} too."
    assert reading.has_text and reading.text.startswith(paragraph + "\n")
    assert len(reading.text) < 0.6 * len(reading.page_text)
    texts = [reading.at(*rig.pixel(rig.PUFFIN), unit).text for unit in ("word", "line", "paragraph")]
    assert texts == ["Puffins", "Puffins nest on the cliffs of the archi-", paragraph]
    assert reading.at(*rig.pixel((0.3, 0.03))) is None and reading.at(float("nan"), 0) is None
    assert reading.link_at(*rig.pixel(rig.ONWARD)).page == 2
    assert reading.link_at(*rig.pixel(rig.PUFFIN)) is None
    with pytest.raises(ValueError, match="sentence"):
        reading.at(0, 0, "sentence")


@pytest.mark.parametrize("seed", range(5))
def test_on_bent_and_turned_paper_each_word_in_view_is_at_its_own_place(guide, seed):
    rng = np.random.default_rng(seed)
    turn = np.vstack([cv2.getRotationMatrix2D((480, 270), rng.uniform(0, 360), 1.5), (0, 0, 1)])
    spot = spot_at(turn @ rig.homography(), 2, rng.normal(0, 0.01, (4, 4, 2)))
    reading, everything = guide.read(spot), guide.words(rig.NAME, 2).words
    pixels = spot.to_frame([np.reshape(word.box, (2, 2)).mean(axis=0) for word in everything])
    seen = [
        (word, at)
        for word, at in zip(everything, pixels, strict=True)
        if (abs(at + 0.5 - (480, 270)) <= (480, 270)).all()
    ]
    assert len(seen) > 20 and list(reading.words) == [word for word, _ in seen]
    assert all(reading.at(*at).words == (word,) for word, at in seen)


def test_a_page_with_no_text_says_so(guide):
    reading = guide.read(spot := spot_at(rig.homography(), 3))
    assert (reading.has_text, reading.text, reading.at(400, 200)) == (False, "", None)
    (entry,) = enricher(guide, ["text, words"])(Result("a", 0, 0, rig.SIZE, 1, (spot,)))["spots"]
    assert (entry["has_text"], entry["text"], entry["words"]) == (False, "", [])


def test_the_text_follows_a_document_that_is_changed_or_removed(guide, tmp_path):
    library, spot = Library(shutil.copytree(guide.path, tmp_path / "copy")), spot_at(rig.homography())
    assert "Puffins" in library.read(spot).text
    library.remove(rig.NAME)
    assert not library.read(spot).has_text
    library.add(pages.write_pdf(tmp_path / rig.NAME, [pages.letter(0)]), jobs=1)
    assert library.read(spot).text.startswith("Office of Paper")


@pytest.mark.parametrize("seed", range(10))
def test_the_pose_is_the_cameras_own(seed):
    rng = np.random.default_rng(seed)
    rotation = (
        cv2.Rodrigues(rng.uniform(-0.6, 0.6, 3) * (1, 1, 0))[0]
        @ cv2.Rodrigues(np.array([0, 0, seed], float))[0]
    )
    translation = (0, 0, rng.uniform(120, 700)) - rotation @ (*(rng.uniform(0.2, 0.8, 2) * LETTER), 0)
    homography = CAMERA.matrix @ np.column_stack([rotation[:, :2] * LETTER, translation])
    found = pose(spot_at(homography, size=(1280, 720)), LETTER, CAMERA)
    assert np.allclose(found["rotation"], rotation, atol=1e-4) and found["error"] < 0.05
    assert found["translation"] == pytest.approx(translation, abs=0.05)


def test_the_mesh_follows_the_bend_and_leaves_out_what_is_behind_the_camera():
    spot = spot_at(np.array([[900, 0, 10], [0, 900, 10], [0, -1.5, 1]]), bend=np.full((2, 2, 2), 0.01))
    grid = mesh(spot)
    assert len(grid["points"]) == grid["rows"] * grid["columns"] and grid["points"][-1] is None
    assert grid["points"][grid["columns"] - 1] == pytest.approx(spot.to_frame((1, 0)), abs=0.01)


@pytest.mark.parametrize(
    ("include", "intrinsics"), [("colour", None), ((), "1,2,3"), ((), "0,0,1,1"), ((), "9,9,nan,1")]
)
def test_wrong_extras_are_usage_errors(guide, include, intrinsics):
    with pytest.raises(UsageError):
        enricher(guide, include, intrinsics)


@pytest.fixture
def frames(tmp_path):
    for number, page in enumerate((1, 1, 3)):
        cv2.imwrite(tmp_path / f"{number}.png", rig.view(page)[140:])
    return tmp_path


def python(*words):
    return subprocess.run(
        [sys.executable, *words], capture_output=True, check=True, text=True, timeout=300
    ).stdout


def test_watch_includes_what_is_asked(guide, frames):
    lines = python(
        "-m",
        "spotter",
        "watch",
        guide.path,
        frames,
        "--include",
        "text,mm",
        "--intrinsics",
        "900,900,480,270",
    )
    spot = json.loads(lines.splitlines()[0])["spots"][0]
    assert spot["text"].startswith("Puffins") and spot["millimetres"] == list(LETTER)
    assert spot["pose"]["translation"][2] == pytest.approx(230, abs=30)


def test_the_reading_aid_says_each_page_and_the_line_in_the_middle(guide, frames):
    said = python(Path(__file__).parents[2] / "examples" / "reading_aid.py", guide.path, frames).splitlines()
    middle = guide.read(spot_at(rig.homography())).at(480, 340, "line").text
    assert said == [f"{rig.NAME}, page 1.", middle, f"{rig.NAME}, page 3.", "This page has no text."]
