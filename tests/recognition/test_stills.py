import json
from dataclasses import replace

import cv2
import numpy as np
import pytest

from spotter import Library, Settings
from spotter.evaluation.camera import VIEWS, Sheet, Viewpoint, desk, open_book, shoot
from spotter.recognition.stills import rank
from tests import pages
from tests.recognition.scenes import contents, names, page, scene

WHOLE = Viewpoint(dpi=90, tilt=8, roll=4)


@pytest.mark.parametrize("view", VIEWS)
def test_finds_the_page_and_its_place(shelf, view):
    rng = np.random.default_rng(11)
    for number in (2, 7, 13, 21):
        shot = shoot(page("book.pdf", number, 300), VIEWS[view], rng)
        (spot,) = shelf.locate(shot.image)
        assert (spot.document, spot.page, spot.state) == ("book.pdf", number, "found")
        assert shot.error(spot.to_frame) < (2 if view == "curled" else 1)
        assert not spot.mirrored and not spot.alternatives and 0.9 <= spot.confidence < 1


def test_names_nothing_that_is_not_in_the_library(shelf):
    rng = np.random.default_rng(12)
    strangers = [
        pages.prose(900),
        pages.prose(901),
        pages.form(5),
        pages.drawing(5),
        contents(5),
        pages.blank(),
    ]
    frames = [shoot(pages.render(p, 250), view, rng).image for p in strangers for view in VIEWS.values()]
    frames += [desk((1280, 720), rng) for _ in range(6)] + [rng.integers(0, 256, (720, 1280), np.uint8)]
    assert [names(spots) for spots in map(shelf.locate, frames) if spots] == []


def test_dot_leaders_do_not_name_a_page(shelf):
    stranger = scene(pages.render(contents(9), 300))
    for seed, x in enumerate(np.linspace(-0.5, 2.5, 12)):
        assert shelf.locate(stranger.shot(Viewpoint((x, seed / 4), dpi=300, roll=30 * seed)).image) == []


@pytest.mark.parametrize("shape", [(1, 1), (1, 900), (900, 2), (17, 23), (40, 3000), (64, 64)])
def test_odd_frames_show_nothing(shelf, shape):
    assert shelf.locate(np.random.default_rng(0).integers(0, 256, shape, np.uint8)) == []


def test_a_letter_seen_whole_is_told_from_its_siblings(shelf):
    for number in (1, 6, 12):
        (spot,) = shelf.locate(scene(page("letters.pdf", number), "fullpage").shot(WHOLE).image)
        assert (spot.document, spot.page, spot.alternatives) == ("letters.pdf", number, ())


@pytest.mark.parametrize("view", ["fullpage", replace(VIEWS["hard"], size=(1920, 1080))])
def test_a_sibling_that_is_not_indexed_gets_no_answer(shelf, tmp_path, view):
    alone = Library(tmp_path / "one.spotter")
    alone.add(pages.write_pdf(tmp_path / "one.pdf", [pages.letter(0, 0.4)]))
    for seed in range(50, 56):
        image = scene(pages.render(pages.letter(seed, 0.4)), view, seed).shot(WHOLE).image
        assert shelf.locate(image) == alone.locate(image) == []


def test_the_shared_part_alone_lists_every_sibling(shelf):
    sheet = Sheet(page("letters.pdf", 5))
    (spot,) = shelf.locate(scene([sheet]).shot(Viewpoint(sheet.at(0.5, 0.2), dpi=200)).image)
    assert sorted([*names([spot]), *spot.alternatives]) == [("letters.pdf", n) for n in range(1, 13)]


def test_a_page_indexed_twenty_times_is_found_with_its_copies(shelf):
    (spot,) = shelf.locate(shoot(page("copies.pdf", 1), VIEWS["handheld"], np.random.default_rng(3)).image)
    assert [*names([spot]), *spot.alternatives] == [("copies.pdf", n) for n in range(1, 21)]


@pytest.mark.parametrize("number", [1, 2])
def test_versions_are_told_apart_by_one_line(shelf, number):
    (spot,) = shelf.locate(scene(page("versions.pdf", number), "fullpage").shot(WHOLE).image)
    assert (spot.document, spot.page, spot.alternatives) == ("versions.pdf", number, ())


@pytest.mark.parametrize("hand", [False, True])
def test_a_form_is_found_after_it_is_filled_in(shelf, hand):
    for seed in range(4):
        filled = scene(pages.render(pages.form(0, filled=seed)), replace(VIEWS["fullpage"], hand=hand), seed)
        assert names(shelf.locate(filled.shot(WHOLE).image)) == [("sheets.pdf", 1)]


def test_a_page_half_covered_by_blank_paper_is_found(shelf):
    covered = page("book.pdf", 4).copy()
    covered[len(covered) // 2 :] = 255
    assert names(shelf.locate(scene(covered, "fullpage").shot(WHOLE).image)) == [("book.pdf", 4)]


def test_a_line_drawing_is_found(shelf):
    shot = scene(page("sheets.pdf", 2)).shot(Viewpoint(dpi=110, tilt=20, roll=70))
    assert names(shelf.locate(shot.image)) == [("sheets.pdf", 2)]


def test_a_mirrored_camera_is_flagged_and_keeps_its_own_coordinates(shelf):
    shot = shoot(page("book.pdf", 9), VIEWS["handheld"], np.random.default_rng(4))
    (spot,) = shelf.locate(shot.image[:, ::-1])
    assert (spot.page, spot.mirrored) == (9, True)
    assert shot.error(lambda points: spot.to_frame(points) * (-1, 1) + (1279, 0)) < 1


def test_both_pages_of_an_open_book(shelf):
    shot = scene(open_book(page("book.pdf", 10), page("book.pdf", 11)), "fullpage").shot(
        Viewpoint((1, 0), 110)
    )
    spots = shelf.locate(shot.image)
    assert names(spots) == [("book.pdf", 11), ("book.pdf", 10)]  # Largest in view first.
    for truth, spot in zip(shot.truths, spots[::-1], strict=True):
        assert truth.error(spot.to_frame) < 2
        assert np.abs(spot.to_page(spot.to_frame(truth.body())) - truth.body()).max() < 1e-4


def test_four_sheets_on_a_desk(shelf):
    places = [(-4.6, -5.6, 3), (4.6, -5.7, -4), (-4.5, 5.7, 178), (4.4, 5.6, 6)]
    sheets = [Sheet(page("book.pdf", n + 1), centre=(x, y), angle=a) for n, (x, y, a) in enumerate(places)]
    image = scene(sheets, "fullpage").shot(Viewpoint(dpi=60, roll=90)).image
    spots = shelf.locate(image)
    assert sorted(spot.page for spot in spots) == [1, 2, 3, 4] and len({spot.id for spot in spots}) == 4
    assert len(shelf.locate(image, Settings(max_pages=2))) == 2


def test_a_sheet_lying_over_another(shelf):
    sheets = [
        Sheet(page("book.pdf", 5), centre=(-2.5, 0)),
        Sheet(page("book.pdf", 6), centre=(3, 0), angle=8),
    ]
    assert sorted(s.page for s in shelf.locate(scene(sheets, "fullpage").shot(WHOLE).image)) == [5, 6]


def test_a_page_that_passes_behind_the_camera_has_a_finite_record(shelf):
    sheet = Sheet(page("book.pdf", 3, 300))
    shot = scene([sheet]).shot(Viewpoint(sheet.at(0.5, 0.2), dpi=260, tilt=-48))
    (spot,) = shelf.locate(shot.image)
    record = json.loads(json.dumps(spot.record(), allow_nan=False))
    depths = np.column_stack([record["region"], np.ones(len(record["region"]))]) @ record["homography"][2]
    assert (depths > 0).all() and np.abs(spot.region - shot.truths[0].region).max() < 0.01


@pytest.mark.parametrize("scale", [0.4, 3])
def test_small_and_large_frames(shelf, scale):
    shot = scene(page("book.pdf", 8)).shot(Viewpoint(dpi=130, roll=20))
    (spot,) = shelf.locate(cv2.resize(shot.image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA))
    assert spot.page == 8 and shot.error(lambda points: (spot.to_frame(points) + 0.5) / scale - 0.5) < 1


def test_without_confirmation_the_best_vote_is_named(shelf):
    image = scene(pages.render(pages.letter(50, 0.4)), "fullpage").shot(WHOLE).image
    (spot,) = shelf.locate(image, Settings(confirm=False))
    assert spot.document == "letters.pdf" == rank(shelf.snapshot(), image, 3)[0].document
