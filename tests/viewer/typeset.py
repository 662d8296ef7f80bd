"""A book with the awkward text of real ones, and views of its pages any way up."""

from functools import cache

import cv2
import numpy as np
import pypdfium2
from reportlab.pdfbase import cidfonts, pdfmetrics

from spotter import Library
from spotter.session import warm_up
from tests import pages
from tests.viewer import rig

NAME = "book.pdf"
FIRST = "One step takes an off-the-shelf part to the archipelago, where it is put to work."
CHINESE = "我们今天去图书馆学习中文，然后回家。"
ENTRY = "2 Sea birds 2"

# In page fractions.
SPLIT_WORD, TODAY, STUDY, ENTRY_LINE = (0.13, 0.141), (0.176, 0.21), (0.285, 0.21), (0.16, 0.285)


def _corner(canvas):
    """Tells which way up a page is shown."""
    canvas.setFillGray(0)
    canvas.rect(20, pages.HEIGHT - 60, 40, 40, fill=1)


def _first(canvas):
    canvas.setFont("Helvetica", 12)
    canvas.drawString(72, 690, "One step takes an off-the-shelf part to the archi-")
    canvas.drawString(72, 676, "pelago, where it is put to work.")
    pdfmetrics.registerFont(cidfonts.UnicodeCIDFont("STSong-Light"))
    canvas.setFont("STSong-Light", 12)
    canvas.drawString(72, 622, CHINESE[:9])
    canvas.drawString(72, 608, CHINESE[9:])
    canvas.setFont("Helvetica", 12)
    canvas.drawString(72, 562, "2 Sea birds" + " ." * 30 + " 2")
    canvas.linkAbsolute("", "birds", (333, 558, 345, 574))
    _corner(canvas)
    canvas.translate(0, -200)
    pages.prose(50)(canvas)


def _plain(seed, bookmark):
    def draw(canvas):
        canvas.bookmarkPage(bookmark)
        _corner(canvas)
        pages.prose(seed)(canvas)

    return draw


PAGES = [_first, _plain(51, "birds"), _plain(52, "end")]


def make_library(folder):
    library = Library(folder / "book.spotter")
    library.add(pages.write_pdf(folder / NAME, PAGES), jobs=1)
    warm_up(library)
    return library


@cache
def _paper(*numbers):
    """Pages side by side."""
    with pypdfium2.PdfDocument(pages.pdf_bytes(PAGES)) as document:
        return np.hstack([document[n - 1].render(110 / 72).to_pil().convert("RGB") for n in numbers])


def view(page=1):
    """The rig's usual view."""
    paper = _paper(page)
    to_fractions = np.diag([1 / paper.shape[1], 1 / paper.shape[0], 1])
    return cv2.warpPerspective(paper, rig.homography() @ to_fractions, rig.SIZE, borderValue=(60, 80, 110))


def square_on(*numbers, scale=0.8, at=(0, 0), size=rig.SIZE):
    """Pages side by side, with their top left corner `at` a pixel."""
    paper = cv2.resize(_paper(*numbers), None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    return cv2.warpAffine(paper, np.c_[np.eye(2), at], size, borderValue=(60, 80, 110))
