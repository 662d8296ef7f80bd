"""Answer keys, translations and comments."""

import numpy as np
import pytest

from spotter import Library, SpotterError
from spotter.live.pins.sheet import Sheet, lay
from tests import pages

ANSWERS = [
    "forty two",
    "a long answer that runs to the end of its line and then goes on in the next",
    *("Paris", "x = 7", "blue", "9"),
]


def worksheet(filled=False, down=0, marked=False):
    def draw(canvas):
        canvas.translate(0, -down)
        questions = [(72, 700), (72, 670), (72, 600), (72, 585), (340, 600), (340, 585)]
        for number, ((x, y), answer) in enumerate(zip(questions, ANSWERS, strict=True)):
            canvas.setFillColorRGB(0, 0, 0)
            canvas.setFont("Helvetica", 12)
            canvas.drawString(x, y, f"{number + 1}. Question {'uvwxyz'[number] * 4} ______________")
            canvas.setFillColorRGB(0.8, 0, 0)
            if filled:
                canvas.drawString(x + 125, y + 1, answer[:56])
                canvas.drawString(x + 125, y - 14, answer[56:])
        if marked:
            canvas.textAnnotation("Mind the gäp", (500, 690, 520, 710))
            quads = [86, 712, 134, 712, 86, 697, 134, 697]
            canvas.highlightAnnotation("", (86, 697, 134, 712), quads)
        canvas.setFillColorRGB(0, 0, 0)
        canvas.translate(0, -220)
        pages.prose(7)(canvas)

    return draw


@pytest.fixture
def school(tmp_path):
    with Library(tmp_path / "school") as library:
        library.add(pages.write_pdf(tmp_path / "sheet.pdf", [worksheet(), pages.prose(8)]), jobs=1)
        yield library


def with_pins(library, page):
    sheet = Sheet(library, "sheet.pdf", page, library.pins("sheet.pdf", page)).pixels
    lay(paper := library.picture("sheet.pdf", page, len(sheet), sharp=True).copy(), sheet)
    return paper.astype(int)


def indexed(path):
    with Library(path.with_suffix(".spotter")) as library:
        library.add(path, jobs=1)
        return library.picture(path.name, 1, library.page(path.name, 1).sharp_side, sharp=True)


@pytest.mark.parametrize("original", ["kept", "gone"])
def test_a_key_gives_a_pin_for_each_answer_in_reading_order(school, tmp_path, original):
    key = pages.write_pdf(tmp_path / "key.pdf", [worksheet(filled=True), pages.prose(8)])
    if original == "gone":
        (tmp_path / "sheet.pdf").unlink()
    pins = school.pin("sheet.pdf", key, "solved")
    assert [(pin.page, pin.layer, pin.text) for pin in pins] == [(1, "solved", text) for text in ANSWERS]
    if original == "kept":
        assert (np.abs(with_pins(school, 1) - indexed(key)) > 48).mean() < 1e-5


def test_answers_follow_their_questions_and_a_new_key_replaces_them(school, tmp_path):
    before = school.pin("sheet.pdf", pages.write_pdf(tmp_path / "key.pdf", [worksheet(True), pages.prose(8)]))
    school.add(pages.write_pdf(tmp_path / "sheet.pdf", [pages.prose(8), worksheet(down=30)]), jobs=1)
    for old, new in zip(before, school.pins(), strict=True):
        assert (new.id, new.page, new.image) == (old.id, 2, old.image)
        assert new.box == pytest.approx(np.add(old.box, [0, 30 / pages.HEIGHT] * 2), abs=1e-3)
    key = pages.write_pdf(tmp_path / "key.pdf", [pages.prose(8), worksheet(True, 30)])
    assert school.pin("sheet.pdf", key) == school.pins()


def test_another_document_is_refused_unless_it_is_to_replace_the_print(school, tmp_path):
    with pytest.raises(SpotterError, match=r"it has 1 page, but sheet\.pdf has 2"):
        school.pin("sheet.pdf", pages.write_pdf(tmp_path / "short.pdf", [worksheet()]))
    other = pages.write_pdf(tmp_path / "french.pdf", [pages.prose(9), pages.prose(8)])
    with pytest.raises(SpotterError, match=r"page 1 lacks most.*--replace"):
        school.pin("sheet.pdf", other)
    assert school.pins() == []
    school.pin("sheet.pdf", other, "french", replace=True)
    assert (np.abs(with_pins(school, 1) - indexed(other)) > 64).mean() < 1e-4


@pytest.mark.parametrize("own_file", [False, True])
def test_comments_and_highlights_become_notes(school, tmp_path, own_file):
    name = "sheet.pdf" if own_file else "marked.pdf"
    marked = pages.write_pdf(tmp_path / name, [worksheet(marked=True), pages.prose(8)])
    if own_file:
        school.add(marked, jobs=1)
    for _ in range(2):
        school.pin("sheet.pdf", marked)
    assert [(pin.kind, pin.text) for pin in school.pins()] == [
        ("note", "Mind the gäp"),
        ("highlight", "Question"),
    ]
    assert school.notes("sheet.pdf", 1)[1].box == pytest.approx(
        (86 / 612, 80 / 792, 134 / 612, 95 / 792), abs=1e-3
    )
