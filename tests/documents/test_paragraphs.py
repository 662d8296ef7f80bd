"""Paragraphs from the shapes of lines, and Tesseract's lines in their order."""

import re

import numpy as np
import pytest

from spotter.documents.ocr import words_of_table
from spotter.documents.words import join, pack_words, unpack_words

# As typed on a grid, with ¶ before each line that begins a paragraph.
SHAPES = {
    "an indent after a nearly full line": """
        ¶the first paragraph runs on to the margin
         and its last line ends a little before.
        ¶   The second is indented and it runs on
         to a second line.""",
    "a last paragraph of one line": """
        ¶the first paragraph runs on to the margin
         and its last line is just about as full.
        ¶   The second is short.""",
    "one full line at the top of a page": """
        ¶and so the last page's paragraph ends up.
        ¶   The second is indented and it runs on
         to a second line.""",
    "two short paragraphs after a gap": """
        ¶the first paragraph runs on to the margin
         and to the margin again on its next line
         and ends.

        ¶See the glossary.
        ¶   A rest is a note:""",
    "speech": """
        ¶   “Is it you?”
        ¶   “It is, and it has been for a while.”
        ¶   She said no more about it on that day
         or on the next.""",
    "hanging items": """
        ¶1. The first item has a whole sentence.
            Its second line hangs and goes to the
            margin and its third line nearly does
        ¶2. The second item is as long as that is
            and ends.
        ¶• A bullet
        ¶• Another""",
    "a bibliography": """
        ¶Adams, Ann. A long title that has to wrap
            to a second line. London, 1999.
        ¶Brown, Bob. Another title that must wrap
            as well. Paris, 2001.""",
    "centred lines": """
        ¶a title that is set in the very middle of
               the page and gets shorter and
                  shorter as it goes down""",
    "a drop capital": """
        ¶     nce upon a time there was a page on
              which two lines made room for a big
         letter, and the third went back under it
         as usual.""",
    "a table of contents": """
        ¶Birds . . . . . . . . . . . . . . . . . 1
        ¶An entry that is too long for its line so
            that it wraps . . . . . . . . . . . 12
        ¶Fish . . . . . . . . . . . . . . . . . 30""",
}
WAYS = {
    "upright": lambda box: box,
    "upside down": lambda box: 1 - box[:, [2, 3, 0, 1]],
    "on its side": lambda box: np.c_[1 - box[:, 3], box[:, 0], 1 - box[:, 1], box[:, 2]],
    "right to left": lambda box: np.c_[1 - box[:, 2], box[:, 1], 1 - box[:, 0], box[:, 3]],
}


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("shape", SHAPES)
def test_paragraphs_begin_where_they_are_printed_to(shape, way):
    lines = [line[8:] for line in SHAPES[shape].splitlines()[1:]]
    boxes = [
        (word.start() / 100, row * 0.024, word.end() / 100, row * 0.024 + 0.02)
        for row, line in enumerate(lines)
        for word in re.finditer(r"\S+", line[1:])
    ]
    text = "".join(" ".join(line[1:].split()) + "\n" for line in lines if line)
    words = unpack_words(pack_words(text, WAYS[way](np.array(boxes))), 1.0).words
    expected = np.cumsum([line[0] == "¶" for line in lines if line]) - 1
    assert list({word.line: word.paragraph for word in words}.values()) == expected.tolist()


def recognised(lines, way="upright"):
    """From (block, row, column, text) for each line, in the order of Tesseract's table."""
    rows = ["level"]
    for number, (block, row, column, text) in enumerate(lines):
        for word in re.finditer(r"\S+", text):
            box = np.array([(column + word.start(), 3 * row, column + word.end(), 3 * row + 2)]) / 100
            left, top, right, bottom = np.rint(1000 * WAYS[way](box)[0]).astype(int)
            rows.append(
                "\t".join(
                    map(str, (5, 1, block, 1, number, 1, left, top, right - left, bottom - top, 90, word[0]))
                )
            )
    return join(unpack_words(pack_words(*words_of_table("\n".join(rows), (1000, 1000))), 1.0).words)


@pytest.mark.parametrize("way", WAYS)
def test_the_stray_end_of_a_scanned_line_goes_back_but_a_column_does_not(way):
    left = [(1, 0, 0, "wide   spaces"), (1, 1, 0, "in a line of justified"), (1, 2, 0, "text.")]
    assert recognised([*left, (2, 0, 17, "stray")], way) == "wide spaces stray in a line of justified text."
    assert recognised([*left, (2, 1, 25, "a margin note")], way).endswith("text. a margin note")


def test_scanned_chinese_gets_no_spaces():
    assert recognised([(1, 0, 0, "我们 学习 R 语言")]) == "我们学习 R 语言"
