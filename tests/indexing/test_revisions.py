"""What becomes of a document, and of its notes, when its file changes."""

import os
import random

import cv2
import numpy as np
import pytest
from PIL import Image
from reportlab.lib.utils import simpleSplit

from spotter import Library
from spotter.indexing.pipeline import Outcome
from tests import pages
from tests.store.samples import answer, names, scan, write_book, write_scan


@pytest.fixture
def library(tmp_path):
    with Library(tmp_path / "library") as library:
        yield library


def typeset(path, paragraphs, width=468):
    """Paragraphs that flow over numbered pages. None starts a new page."""
    sheets = [[]]
    for paragraph in paragraphs:
        for line in [*simpleSplit(paragraph, "Times-Roman", 11, width), ""] if paragraph else [None]:
            if line is None or len(sheets[-1]) == 44:
                sheets.append([])
            sheets[-1].append(line or "")

    def page(number, lines):
        def draw(canvas):
            canvas.setFont("Times-Roman", 11)
            for row, line in enumerate([*lines, *[""] * (46 - len(lines)), str(number)]):
                canvas.drawString(72, 720 - 14 * row, line)

        return draw

    return pages.write_pdf(path, [page(*each) for each in enumerate(sheets, 1)])


def prose(seed, count):
    rng = random.Random(seed)
    return [pages.words(rng, rng.randint(40, 90)) + "." for _ in range(count)]


def all_notes(library, name):
    return [note for page in range(library.document(name).pages) for note in library.notes(name, page + 1)]


def under(library, note):
    left, top, right, bottom = note.box
    words = library.words(note.document, note.page).words
    centres = [((w.box[0] + w.box[2]) / 2, (w.box[1] + w.box[3]) / 2) for w in words]
    return [w.text for w, (x, y) in zip(words, centres, strict=True) if left < x < right and top < y < bottom]


def test_a_scanner_that_reuses_a_name_loses_nothing(library, tmp_path):
    os.utime(path := write_scan(tmp_path / "scan.png", 0), (0, 1_700_042_000))
    library.add(path)
    note = library.add_note("scan.png", 1, (0.2, 0.2, 0.4, 0.3), "paid")
    [outcome] = [event for event in library.adding(write_scan(path, 1)) if isinstance(event, Outcome)]
    assert outcome.kept in ("scan (2023-11-14).png", "scan (2023-11-15).png") and outcome.status == "added"
    assert (answer(library, 0), answer(library, 1)) == ([(outcome.kept, 1)], [("scan.png", 1)])
    assert [(n.id, n.lost) for n in library.notes(outcome.kept, 1)] == [(note.id, False)]
    assert library.notes("scan.png", 1) == library.add(path) == library.check() == []


def test_blank_pages_do_not_make_two_documents_one(library, tmp_path):
    for seed in range(3):
        library.add(pages.write_pdf(tmp_path / "a.pdf", [pages.prose(seed), pages.blank()]))
    assert len(names(library)) == 3
    library.add(write_book(tmp_path / "a.pdf", [7]), replace=True)
    assert len(names(library)) == 3


def test_an_edited_page_and_a_second_scan_replace_the_first(library, tmp_path):
    text = prose(0, 5)
    library.add(typeset(tmp_path / "a.pdf", text), path := write_scan(tmp_path / "b.png", 0))
    Image.fromarray(scan(0, 150)).rotate(1.5, Image.Resampling.BICUBIC, fillcolor=255).save(path)
    library.add(typeset(tmp_path / "a.pdf", ["A new first line.", *text[:4]], 400), path)
    assert names(library) == ["a.pdf", "b.png"]


@pytest.mark.parametrize("seed", range(4))
def test_notes_follow_their_words_through_any_revision(library, tmp_path, seed):
    rng, text = random.Random(seed), prose(seed, 20)
    library.add(path := typeset(tmp_path / "a.pdf", text))
    for page in (1, 2):
        for word in rng.sample(library.words("a.pdf", page).words[:-1], 8):
            library.add_note("a.pdf", page, word.box, word.text)
    text.insert(rng.randrange(20), prose(99, 1)[0])
    if seed % 2:
        library.remove("a.pdf")
    library.add(typeset(path, [*prose(98, 3), None, *text], rng.choice([380, 468])))
    notes = all_notes(library, "a.pdf")
    assert len(notes) == 16 and library.check() == []
    assert [under(library, note) for note in notes] == [[note.text] for note in notes]


def test_a_note_is_never_put_on_the_same_words_of_another_letter(library, tmp_path):
    letters = {name: [f"Dear {name},", *prose(0, 3), None] for name in ("Ann", "Bob", "Cyd")}
    library.add(path := typeset(tmp_path / "a.pdf", [line for letter in letters.values() for line in letter]))
    for page, name in enumerate(letters, 1):
        word = library.words("a.pdf", page).words[60]
        library.add_note("a.pdf", page, word.box, name)
    library.add(typeset(path, [*letters["Cyd"], *letters["Ann"]]))
    notes = {note.text: note for note in all_notes(library, "a.pdf")}
    assert (notes["Cyd"].page, notes["Ann"].page) == (1, 2) and not notes["Cyd"].lost
    assert (notes["Bob"].lost, notes["Bob"].box, notes["Bob"].quote) == (True, (0, 0, 0, 0), word.text)
    library.add(typeset(path, [*letters["Cyd"], *letters["Ann"], *letters["Bob"]]))
    assert [(note.text, note.lost) for note in library.notes("a.pdf", 3)] == [("Bob", False)]


def test_a_note_in_the_margin_stays_beside_its_line(library, tmp_path):
    library.add(path := typeset(tmp_path / "a.pdf", text := prose(0, 4)))
    note = library.add_note("a.pdf", 1, (0.02, 0.2, 0.1, 0.22), "margin")
    library.add(typeset(path, ["One line more.", *text]))
    [moved] = library.notes("a.pdf", 1)
    assert moved.box == pytest.approx(np.add(note.box, (0, 28 / 792, 0, 28 / 792)), abs=1e-3)


def test_a_note_on_a_scan_follows_the_picture(library, tmp_path):
    def write(*pictures):
        first, *rest = map(Image.fromarray, pictures)
        first.save(tmp_path / "a.tif", save_all=True, append_images=rest)
        library.add(tmp_path / "a.tif")

    write(scan(0), scan(1))
    library.add_note("a.tif", 1, (0.2, 0.2, 0.4, 0.3), "gone")
    library.add_note("a.tif", 2, (0.2, 0.2, 0.4, 0.3), "stays")
    height, width = scan(1).shape
    shift = np.float32([[1, 0, 0.05 * width], [0, 1, 0]])
    write(scan(2), scan(3), cv2.warpAffine(scan(1), shift, (width, height), borderValue=255))
    gone, stays = all_notes(library, "a.tif")
    assert (gone.lost, stays.lost, stays.page) == (True, False, 3)
    assert stays.box == pytest.approx((0.25, 0.2, 0.45, 0.3), abs=2e-3)
