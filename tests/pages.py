"""Seeded synthetic pages, typeset as PDFs and rendered to arrays.

A page is a function that draws on a canvas: `prose(3)`, `letter(1)`, `form(2)`, `drawing(5)`, `blank()`.
`write_pdf(path, pages)` makes a document of them, and `render(page, dpi)` the grey picture of one.
"""

import io
import random
from functools import cache
from itertools import accumulate, pairwise

import numpy as np
import pypdfium2
from reportlab.lib.pagesizes import LETTER
from reportlab.lib.utils import simpleSplit
from reportlab.pdfgen.canvas import Canvas

WIDTH, HEIGHT = LETTER
MARGIN = 72
_LETTERS = "eeeeeeeeeeeetttttttttaaaaaaaaoooooooiiiiiiinnnnnnnsssssshhhhhhrrrrrrddddllllcccuuummwwffggyyppbvk"


@cache
def _vocabulary():
    """Words whose lengths and frequencies are like those of prose: the common ones are short."""
    rng = random.Random(0)
    lengths = [rng.randint(1, 4) if rank < 25 else rng.randint(3, 11) for rank in range(4000)]
    weights = list(accumulate(1 / (rank + 3) for rank in range(len(lengths))))
    return ["".join(rng.choices(_LETTERS, k=length)) for length in lengths], weights


def words(rng, count):
    vocabulary, weights = _vocabulary()
    return " ".join(rng.choices(vocabulary, cum_weights=weights, k=count)).capitalize()


def _paragraphs(canvas, rng, top, bottom, font="Times-Roman", size=11):
    y = top
    while y > bottom:
        if y == top or rng.random() < 0.2:
            canvas.setFont("Helvetica-Bold", size + 2)
            canvas.drawString(MARGIN, y, words(rng, rng.randint(2, 5)))
            y -= 1.8 * size
        text = " ".join(words(rng, rng.randint(6, 22)) + "." for _ in range(rng.randint(2, 7)))
        canvas.setFont(font, size)
        for line in simpleSplit(text, font, size, WIDTH - 2 * MARGIN):
            if y > bottom:
                canvas.drawString(MARGIN, y, line)
            y -= 1.25 * size
        y -= 0.8 * size


@cache
def prose(seed):
    """Headings and paragraphs from top to bottom."""

    def draw(canvas):
        font = "Helvetica" if seed % 3 == 2 else "Times-Roman"
        _paragraphs(canvas, random.Random(f"prose {seed}"), HEIGHT - MARGIN, MARGIN, font)

    return draw


@cache
def letter(seed, shared=0.5):
    """Letters are all the same down to `shared` of the page's height, and differ below it."""

    def draw(canvas):
        split = HEIGHT * (1 - shared)
        canvas.circle(MARGIN + 16, HEIGHT - 56, 16, fill=1)
        canvas.setFont("Helvetica-Bold", 22)
        canvas.drawString(MARGIN + 44, HEIGHT - 64, "Office of Paper and Ink")
        canvas.line(MARGIN, HEIGHT - 82, WIDTH - MARGIN, HEIGHT - 82)
        _paragraphs(canvas, random.Random("letter"), HEIGHT - 110, split + 4)
        _paragraphs(canvas, random.Random(f"letter {seed}"), split - 14, MARGIN)

    return draw


@cache
def form(seed, filled=None):
    """Labelled boxes. `filled` seeds the handwriting in them; the form itself depends on `seed` alone."""

    def draw(canvas):
        rng, pen = random.Random(f"form {seed}"), random.Random(f"pen {filled}")
        canvas.setFont("Helvetica-Bold", 18)
        canvas.drawString(MARGIN, HEIGHT - MARGIN, words(rng, 4))
        canvas.setFont("Helvetica", 9)
        for y in range(int(HEIGHT) - 130, MARGIN, -40):
            cuts = [MARGIN, *sorted(rng.sample(range(180, 460, 90), rng.randint(0, 2))), WIDTH - MARGIN]
            for left, right in pairwise(cuts):
                canvas.rect(left, y, right - left, 36)
                label = simpleSplit(words(rng, rng.randint(2, 9)), "Helvetica", 9, right - left - 8)[0]
                canvas.drawString(left + 4, y + 26, label)
                if filled is not None:
                    xs = range(left + 8, int(pen.uniform(left + 40, right - 8)), 3)
                    points = [(x + pen.uniform(-3, 3), y + pen.uniform(5, 18)) for x in xs]
                    canvas.lines([(*points[i], *points[i + 1]) for i in range(len(points) - 1)])

    return draw


@cache
def drawing(seed):
    """A line drawing with no text."""

    def draw(canvas):
        rng = random.Random(f"drawing {seed}")
        for _ in range(170):
            x, y = (
                rng.uniform(MARGIN + 30, WIDTH - MARGIN - 30),
                rng.uniform(MARGIN + 30, HEIGHT - MARGIN - 30),
            )
            across, down = rng.uniform(-60, 60), rng.uniform(-60, 60)
            canvas.setLineWidth(rng.choice([0.6, 1, 1.6]))
            shape = rng.randrange(4)
            if shape == 0:
                canvas.circle(x, y, abs(across) / 2 + 2)
            elif shape == 1:
                canvas.rect(x, y, across, down)
            elif shape == 2:
                canvas.lines([(x, y, x + across, y), (x + across, y, x + across, y + down)])
            else:
                canvas.bezier(x, y, x + across, y, x, y + down, x + across, y + down)

    return draw


@cache
def blank():
    return lambda canvas: None


def pdf_bytes(pages):
    buffer = io.BytesIO()
    canvas = Canvas(buffer, pagesize=LETTER, invariant=True)
    for page in pages:
        page(canvas)
        canvas.showPage()
    canvas.save()
    return buffer.getvalue()


def write_pdf(path, pages):
    path.write_bytes(pdf_bytes(pages))
    return path


@cache
def render(page, dpi=200):
    """The page as a grey array. It is cached, so it is read-only: copy it to draw on it."""
    with pypdfium2.PdfDocument(pdf_bytes([page])) as document:
        picture = np.array(document[0].render(dpi / 72, grayscale=True).to_pil())
    picture.flags.writeable = False
    return picture
