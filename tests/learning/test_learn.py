"""`learn`, and photographs given to `index`."""

import shutil
from dataclasses import replace

import cv2
import numpy as np
import pytest

import spotter
from spotter import Library, SpotterError
from spotter.cli import main
from spotter.evaluation.camera import Sheet
from spotter.evaluation.simulation.lessons import page_turns
from spotter.learning.combining import Aligned, combined
from spotter.learning.learner import Learner
from spotter.live.learn import Learning
from streams.frame import Frame
from streams.source import Source
from streams.writer import VideoWriter
from tests import pages
from tests.desks import STAND, bare_desk, colour, photograph, shot


def saved(path, picture):
    assert cv2.imwrite(str(path), picture)
    return str(path)


def numbers(library, *shown):
    return [[spot.page for spot in library.locate(pages.render(pages.prose(n), 100))] for n in shown]


@pytest.fixture(scope="module")
def _book(tmp_path_factory):
    folder = tmp_path_factory.mktemp("learnt") / "book.spotter"
    assert spotter.learn(folder, "book", *map(photograph, range(3))) == [1, 2, 3]
    return folder


@pytest.fixture
def book(_book, tmp_path):
    with Library(shutil.copytree(_book, tmp_path / "book.spotter")) as library:
        yield library


def test_learnt_pages_are_found_and_neither_the_desk_nor_other_pages_are(book):
    assert numbers(book, 0, 1, 2) == [[1], [2], [3]]
    assert not book.locate(bare_desk()) and not book.locate(photograph(3))
    assert not book.check()


def test_the_command_adds_new_pages_skips_known_ones_and_names_what_it_refuses(
    book, tmp_path, capsys, caplog
):
    (folder := tmp_path / "photos").mkdir()
    for name, picture in [("2", photograph(1)), ("9", bare_desk()), ("10", photograph(3))]:
        saved(folder / f"{name}.png", picture)
    (folder / "11.jpg").write_text("no picture")
    assert main(["learn", str(book.path), "book", str(folder), str(tmp_path / "absent.mp4")]) == 1
    assert capsys.readouterr().out == f"added book page 4 (from {folder / '10.png'})\n"
    for said in (
        "2.png: shows page 2 again",
        "9.png: no sheet of paper",
        "11.jpg: not an image",
        "absent.mp4: No",
    ):
        assert said in caplog.text


def test_a_first_run_that_finds_nothing_leaves_no_library(tmp_path):
    assert main(["learn", str(tmp_path / "new"), "book", saved(tmp_path / "desk.png", bare_desk())]) == 1
    assert main(["learn", str(tmp_path / "new"), " ", str(tmp_path / "desk.png")]) == 2
    assert not (tmp_path / "new").exists()


def test_nothing_is_replaced_unasked_or_before_there_is_a_page(book, documents):
    book.add(documents / "letters.pdf")
    with pytest.raises(SpotterError, match="from a file"):
        spotter.learn(book, "letters.pdf", photograph(0))
    with pytest.raises(SpotterError, match="picture 1: no sheet"):
        spotter.learn(book, "book", bare_desk(), replace=True)
    assert spotter.learn(book, "book", photograph(3)) == [4]  # Although it is no longer the last document.
    assert numbers(book, 0, 3) == [[1], [4]]
    assert spotter.learn(book, "book", photograph(2), replace=True) == [1]
    assert [(each.name, each.pages) for each in book.documents()] == [("book", 1), ("letters.pdf", 3)]


def test_notes_stay_on_their_paper_when_pages_are_dropped_and_turned(book):
    book.add_note("book", 3, (0.2, 0.1, 0.4, 0.2), "here")
    with book.editing("book") as document:
        document.drop(1)
        document.turn(2)
    assert numbers(book, 0, 1, 2) == [[], [1], [2]] and book.page("book", 2).aspect > 1
    assert book.notes("book", 2)[0].box == pytest.approx((0.8, 0.2, 0.9, 0.4), abs=0.01)


@pytest.mark.skipif(not shutil.which("tesseract"), reason="Tesseract is not installed")
def test_ocr_gives_words_which_turn_with_their_page(tmp_path):
    page = colour(pages.blank())
    for line in range(3):
        cv2.putText(
            page, "Puffins nest on cliffs", (100, 200 + 70 * line), cv2.FONT_HERSHEY_SIMPLEX, 1.4, 0, 2
        )
    with Library(tmp_path / "library") as library:
        spotter.learn(library, "birds", shot([Sheet(page)]).image, ocr="eng")
        word = library.words("birds", 1).words[0]
        with library.editing("birds") as document:
            document.turn(1, 2)
        assert word.text == "Puffins"
        assert library.words("birds", 1).words[0].box == pytest.approx(1 - np.roll(word.box, 2), abs=1e-3)


def test_a_video_gives_each_spread_once_in_order_and_without_the_hand(tmp_path):
    book, view = [colour(pages.prose(n)) for n in (0, 1, 2, 3, 0, 1)], replace(STAND, size=(1280, 800))
    with VideoWriter(tmp_path / "turns.mp4", 10, crf=18) as writer:
        for frame in page_turns(book, view, np.random.default_rng(0), spreads=True, hold=0.9):
            writer.write(frame)
    with Library(tmp_path / "library") as library:
        assert spotter.learn(library, "book", writer.path) == [1, 2, 3, 4]
        assert numbers(library, 0, 1, 2, 3) == [[1], [2], [3], [4]]
        for page in range(1, 5):
            assert np.mean(np.ptp(library.picture("book", page), axis=-1) > 40) < 0.002


def test_a_camera_that_is_stopped_keeps_the_page_in_view(tmp_path):
    class Camera(Source):
        def _produce(self):
            for index in range(12):
                self._put(Frame.of(photograph(0), index, index / 10))
            learning.stop()

    with Library(tmp_path / "library") as library:
        learning = Learning(Learner(library, "book"))
        assert [event.outcome.page for event in learning.run(Camera("camera", False), photograph(1))] == [1]


def test_combining_removes_what_most_frames_have_on_the_paper():
    clean, rng = photograph(0), np.random.default_rng(0)
    frames = [cv2.add(clean, rng.normal(0, 5, clean.shape), dtype=cv2.CV_8U) for _ in range(5)]
    for frame in frames[:3]:
        cv2.circle(frame, (480, 400), 90, (90, 110, 150), -1)
    picture = combined([Aligned(frame, np.eye(3)) for frame in frames])
    assert cv2.absdiff(picture, clean)[320:480, 400:560].mean() < 3.5


def test_index_keeps_only_the_sheet_of_a_photograph(tmp_path, caplog):
    path, folder = saved(tmp_path / "photo.jpg", photograph(0)), str(tmp_path / "library")
    assert main(["index", folder, path]) == 0 and "only the sheet in it" in caplog.text
    with Library(folder) as library:
        assert numbers(library, 0) == [[1]]
        assert not library.locate(bare_desk()) and not library.locate(photograph(1))
        assert library.picture("photo.jpg", 1, 200, sharp=True).shape[1] == pytest.approx(
            200 * 8.5 / 11, abs=3
        )
    assert main(["index", f"{folder}2", path, "--no-crop"]) == 0
    with Library(f"{folder}2") as library:
        assert library.page("photo.jpg", 1).aspect == pytest.approx(960 / 768, rel=0.01)


def test_index_leaves_scans_screenshots_and_pictures_whole(tmp_path):
    page, folder = colour(pages.prose(0), 50), tmp_path / "files"
    folder.mkdir()
    window = bare_desk().copy()
    window[100:650, 260:685] = page
    askew = cv2.getRotationMatrix2D((0, 0), 3, 1) + np.array([(0, 0, 60), (0, 0, 80)])
    files = {"window": window, "askew": cv2.warpAffine(page, askew, (600, 720)), "picture": bare_desk()}
    for name, picture in {**files, "yellowed": (page * (0.7, 0.85, 0.9)).astype(np.uint8)}.items():
        saved(folder / f"{name}.png", picture)
    digests = []
    for crop in (True, False):
        with Library(tmp_path / str(crop)) as library:
            digests.append([library.page(name, 1).digest for name in library.add(folder, crop=crop, jobs=1)])
    assert digests[0] == digests[1] and len(digests[0]) == 4
