"""Finding, flattening and lighting the pages in a photograph."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from spotter.evaluation.camera import Sheet, desk, open_book
from spotter.evaluation.simulation.lessons import white_desk
from spotter.geometry.warp import Warp
from spotter.scanning import sheets
from spotter.scanning.lighting import evenly_lit
from spotter.scanning.perspective import UNIT, homography_to
from spotter.scanning.sheets import find_pages
from tests import pages
from tests.desks import STAND, colour, shot


def worst_corner(sheet, truth):
    corners = truth.to_frame(UNIT)
    return np.linalg.norm(sheet.corners - corners, axis=1).max() / np.linalg.norm(corners[0] - corners[3])


@pytest.mark.parametrize("seed", range(8))
def test_corners_are_within_a_hundredth_on_any_desk_and_any_way_up(seed):
    page = Sheet(colour(pages.prose(seed)), angle=np.random.default_rng(seed).uniform(-12, 12))
    taken = shot([white_desk(232 + 2 * seed)] * (seed % 2) + [page], seed, 15, roll=90 * (seed // 2))
    (found,) = find_pages(taken.image).pages
    assert worst_corner(found, taken.truths[-1]) < 0.01
    assert found.aspect == pytest.approx(8.5 / 11, rel=0.02)


@pytest.mark.parametrize(("curl", "roll"), [(0, 3), (30, 183)])
def test_an_open_book_gives_its_left_page_and_then_its_right(curl, roll):
    book = open_book(colour(pages.prose(0)), colour(pages.prose(1)), curl=curl)
    taken = shot(book, 1, 14, roll, replace(STAND, size=(1280, 800)))
    found = find_pages(taken.image).pages
    assert [worst_corner(*pair) < 0.01 for pair in zip(found, taken.truths, strict=True)] == [True, True]


def test_a_blank_page_and_a_comb_are_left_out():
    left, right = colour(pages.blank()), colour(pages.prose(2))
    for top in range(20, 1080, 50):
        left[top : top + 28, -25:] = right[top : top + 28, :25] = 20
    taken = shot(open_book(left, right, curl=0), 2, 17)
    scan = find_pages(taken.image)
    assert (len(scan.pages), scan.blank) == (1, 1)
    assert scan.pages[0].picture(taken.image)[:, :40].min() > 200


@pytest.mark.parametrize("seed", range(4))
def test_a_bare_desk_has_no_page(seed):
    assert not find_pages(
        cv2.cvtColor(desk((960, 540), np.random.default_rng(seed)), cv2.COLOR_GRAY2BGR)
    ).pages


def test_a_scan_is_one_page_from_edge_to_edge():
    (found,) = find_pages(page := colour(pages.form(0))).pages
    assert np.abs(found.corners - UNIT * page.shape[1::-1]).max() < 2


def test_light_is_evened_out_while_a_tinted_box_stays_and_a_thumb_goes():
    page = colour(pages.prose(0))
    page[400:700, 200:650] = 170, 230, 190
    cv2.ellipse(page, (850, 900), (70, 40), 0, 0, 360, (125, 150, 200), -1)
    light = np.linspace(0.45, 0.9, len(page))[:, None, None] * (0.85, 0.95, 1)
    even = evenly_lit((page * light).astype(np.uint8))
    assert even[:, :60].min() > 245 and even[870:930, 800:].min() > 245
    assert np.abs(even[550, 420] * 0.95 - page[550, 420]).max() < 10


@pytest.mark.parametrize("seed", range(3))
def test_a_turned_sheet_maps_the_same_paper(seed):
    rng = np.random.default_rng(seed)
    warp = Warp(homography_to(UNIT * 500 + rng.uniform(0, 90, (4, 2))), rng.normal(0, 0.01, (5, 7, 2)))
    sheet, (u, v) = sheets.Sheet(warp, 0.7), rng.random((2, 20))
    assert np.allclose(sheet.turned(1).warp.to_frame(np.c_[v, 1 - u]), warp.to_frame(np.c_[u, v]))
