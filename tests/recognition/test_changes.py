"""Pages whose print differs, what may be added to a page without that, and what may lie on it."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from spotter import Library, Spotter
from spotter.evaluation.camera import SITUATIONS, VIEWS, Sheet, Viewpoint, clip, shoot
from tests import pages
from tests.recognition.scenes import follow, names, page, scene
from tools import corpus, near_copies

WHOLE = Viewpoint(dpi=95, tilt=6, roll=3)


def overprinted(text, x, y, size=11, grey=0, angle=0, erase=False):
    """The first page of the book, with more print on it."""

    def draw(canvas):
        pages.prose(100)(canvas)
        canvas.translate(x, y)
        canvas.rotate(angle)
        if erase:
            canvas.setFillGray(1)
            canvas.rect(0, -3, canvas.stringWidth(text, "Times-Roman", size), 13, stroke=0, fill=1)
        canvas.setFillGray(grey, alpha=1 if erase or not grey else 0.5)
        canvas.setFont("Times-Roman", size)
        canvas.drawString(0, 0, text)

    return pages.render(draw)


def contains(box, x, y):
    return box[0] - 0.01 <= x <= box[2] + 0.01 and box[1] - 0.01 <= y <= box[3] + 0.01


@pytest.fixture(scope="module")
def merged(tmp_path_factory):
    folder = tmp_path_factory.mktemp("merged")
    library = Library(folder / "library")
    for seed, kind in enumerate(near_copies.KINDS[:3]):
        library.add(
            near_copies.family(folder / f"{kind}.pdf", kind, 70 + seed, range(80 if kind == "line" else 3))
        )
    return library


def member(folder, kind, number):
    path = near_copies.family(
        folder / f"{kind}{number}.pdf", kind, 70 + near_copies.KINDS.index(kind), [number]
    )
    return corpus.render(path, 1, 200)


@pytest.mark.parametrize("kind", near_copies.KINDS[:3])
def test_a_copy_with_other_entries_is_similar_and_no_spot(merged, tmp_path, kind):
    for number in range(200, 204):
        spots = merged.locate(scene(member(tmp_path, kind, number), "fullpage", number).shot(WHOLE).image)
        assert spots == [] and [each.document for each in spots.similar] == [f"{kind}.pdf"]


def test_a_few_digits_of_a_sum_are_enough_where_near_copies_differ(merged, tmp_path):
    for number in range(200, 208):
        sheet = Sheet(member(tmp_path, "invoice", number))
        near = Viewpoint(sheet.at(0.5, 0.62), dpi=190, tilt=15)
        assert merged.locate(scene([sheet], "handheld", number).shot(near).image) == []


def test_a_far_page_on_a_desk_full_of_detail(shelf):
    rng = np.random.default_rng(6)
    for number in (2, 7, 13):
        frame = cv2.resize(
            rng.integers(20, 150, (90, 160), np.uint8), (1280, 720), interpolation=cv2.INTER_CUBIC
        )
        small = cv2.resize(page("book.pdf", number), (136, 176), interpolation=cv2.INTER_AREA)
        frame[300:476, 700:836] = cv2.convertScaleAbs(cv2.GaussianBlur(small, (0, 0), 0.5), alpha=0.85)
        assert names(shelf.locate(frame)) == [("book.pdf", number)]


def test_the_right_one_of_many_letters_that_differ_in_one_line(merged, tmp_path):
    for number in (0, 31, 66, 79):
        (spot,) = merged.locate(scene(member(tmp_path, "line", number), "fullpage", number).shot(WHOLE).image)
        assert (spot.document, spot.page, spot.alternatives) == ("line.pdf", number + 1, ())


def test_a_changed_word_is_marked_and_nothing_else(shelf):
    rng = np.random.default_rng(1)
    for number in (1, 2, 3, 4):
        words = list(shelf.words("book.pdf", number).words)
        changed, word = near_copies.with_word_changed(page("book.pdf", number), words, rng)
        spots = shelf.locate(scene(changed, "fullpage", number).shot(WHOLE).image)
        assert spots == [] and names(spots.similar) == [("book.pdf", number)]
        centre = np.reshape(word.box, (2, 2)).mean(axis=0)
        for box in spots.similar[0].differences:
            assert np.abs(np.reshape(box, (2, 2)) - centre).max() < 0.04


@pytest.mark.parametrize(
    "addition",
    [
        {"text": "DRAFT", "x": 170, "y": 220, "size": 130, "grey": 0.6, "angle": 45},
        {"text": "Printed on 4 January by the second floor, page 1 of 24", "x": 72, "y": 22},
        {"text": "https://example.org/files/book.pdf", "x": 72, "y": 764},
    ],
    ids=["watermark", "footer", "header"],
)
def test_what_a_printer_adds_is_no_difference(shelf, addition):
    assert names(shelf.locate(scene(overprinted(**addition), "fullpage").shot(WHOLE).image)) == [
        ("book.pdf", 1)
    ]


def test_a_template_accepts_typed_entries_and_no_change_to_its_own_print(tmp_path):
    def form(entries=False, heading="Application for a parking permit"):
        def draw(canvas):
            canvas.setFont("Helvetica", 16)
            canvas.drawString(72, 720, heading)
            canvas.setFont("Helvetica", 11)
            rng = np.random.default_rng(3)
            for y in range(670, 100, -28):
                label, entry = (" ".join(near_copies.word(rng) for _ in range(4)) for _ in range(2))
                canvas.drawString(72, y, label)
                canvas.line(290, y - 4, 540, y - 4)
                if entries:
                    canvas.drawString(296, y, entry)

        return draw

    path, library = pages.write_pdf(tmp_path / "form.pdf", [form()]), Library(tmp_path / "library")
    typed, other = (
        scene(pages.render(each), "fullpage").shot(WHOLE).image
        for each in (form(True), form(True, "Cancellation of your travel pass"))
    )
    library.add(path)
    assert library.locate(typed) == []
    library.add(path, template=True)
    assert names(Library(library.path).locate(typed)) == [("form.pdf", 1)] and library.locate(other) == []
    library.add(path, template=False)
    assert library.locate(typed) == []


@pytest.mark.parametrize("situation", SITUATIONS)
def test_situations(shelf, situation):
    rng, view = np.random.default_rng(41), SITUATIONS[situation]
    for number in (3, 11, 19):
        shot = shoot(page("book.pdf", number, 250), view, rng)
        assert names(shelf.locate(shot.image)) == ([] if view.back else [("book.pdf", number)])


@pytest.mark.parametrize("situation", ["wideangle", "rolling", "folded", "crumpled"])
def test_the_simulator_knows_where_distorted_paper_is(shelf, situation):
    shot = shoot(page("book.pdf", 2, 250), SITUATIONS[situation], np.random.default_rng(42))
    body = shot.truths[0].body()
    assert np.abs(shot.to_page(shot.to_frame(body)) - body).max() < 1e-3
    assert shot.error(shelf.locate(shot.image)[0].to_frame) < 1.5


@pytest.mark.parametrize("view", [SITUATIONS["dark"], replace(SITUATIONS["bands"], period=(40, 40))])
def test_a_restored_clip_is_one_sighting(shelf, view):
    results = follow(
        shelf, [s.image for s in clip(page("book.pdf", 5, 250), view, np.random.default_rng(43), 20)]
    )
    assert len({(spot.id, spot.page) for (spot,) in results[1:]}) == 1


def test_both_pages_of_a_handout(shelf):
    both = np.hstack([page("book.pdf", 3), page("book.pdf", 4)])
    spots = shelf.locate(scene(both, "fullpage").shot(WHOLE).image)
    assert sorted(spot.page for spot in spots) == [3, 4]


@pytest.mark.parametrize("printed", [False, True])
def test_a_sheet_slid_over_a_page_does_not_end_its_sighting(shelf, printed):
    under, over = Sheet(page("book.pdf", 8)), pages.render(pages.prose(900) if printed else pages.blank())
    desk = scene([under], "fullpage")
    slid = [
        Sheet(cv2.convertScaleAbs(over, alpha=0.96), centre=(x, 0), angle=3) for x in np.linspace(9, 2.9, 45)
    ]
    results = follow(shelf, [desk.shot(WHOLE, sheets=[under, sheet]).image for sheet in slid])
    assert {(spot.id, spot.state) for (spot,) in results[1:]} == {(results[0][0].id, "tracked")}


def test_a_tracked_page_that_gains_lines_becomes_similar(shelf):
    whole = page("book.pdf", 1)
    library = Library(shelf.path.parent / "short")
    short = whole.copy()
    short[len(short) * 2 // 5 :] = 255
    cv2.imwrite(str(shelf.path.parent / "short.png"), short)
    library.add(shelf.path.parent / "short.png")
    desk = scene(short, "fullpage")
    results = follow(
        library, [desk.shot(WHOLE, sheets=[Sheet(whole)] if n >= 4 else None).image for n in range(8)]
    )
    assert all(results[:4]) and not any(results[4:])
    assert all(names(spots.similar) == [("short.png", 1)] for spots in results[4:])


def test_a_pan_that_reaches_a_difference_ends_the_sighting(shelf):
    sheet = Sheet(overprinted("is hereby cancelled without further notice", 200, 150, erase=True))
    desk, spotter = scene([sheet], replace(VIEWS["handheld"], smear=(0, 1))), Spotter(shelf)
    heights = [*np.linspace(0.25, 0.75, 30), *[0.75] * 16]
    images = [desk.shot(Viewpoint(sheet.at(0.5, y), dpi=170)).image for y in heights]
    results = [spotter.update(image, n / 30) for n, image in enumerate(images)]
    assert names(results[0]) == [("book.pdf", 1)] and results[-1] == []
    assert any(contains(box, 0.45, 0.805) for box in results[-1].similar[0].differences)
    spotter.accept("book.pdf", 1)
    accepted = spotter.update(images[-1], len(images) / 30)
    assert names(accepted) == [("book.pdf", 1)] and not accepted.similar


def test_the_edge_of_blank_paper_is_not_a_picture_with_an_edge_in_it(tmp_path):
    picture = np.full((500, 380), 250, np.uint8)
    cv2.fillPoly(picture, [np.array([(60, 480), (380, 60), (380, 500)])], 70)
    picture[:90] = page("book.pdf", 1, 100)[100:190, 100:480]
    cv2.imwrite(str(tmp_path / "cover.png"), picture)
    library, rng = Library(tmp_path / "library"), np.random.default_rng(44)
    library.add(tmp_path / "cover.png")
    blank = np.full((1100, 850), 255, np.uint8)
    assert not any(library.locate(shoot(blank, VIEWS["handheld"], rng).image) for _ in range(25))
