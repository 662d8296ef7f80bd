"""The documents of the `shelf` library, and ways to film them."""

import numpy as np

from spotter import Spotter
from spotter.evaluation.camera import VIEWS, Scene, Sheet
from tests import pages


def contents(seed):
    """Dot leaders, which every table of contents has."""

    def draw(canvas):
        rng = np.random.default_rng(seed)
        canvas.setFont("Times-Roman", 11)
        for y in range(720, 70, -14):
            canvas.drawString(72, y, "".join(rng.choice(list("aeinorstlm"), rng.integers(6, 16))))
            canvas.drawString(170, y, " ." * 62)
            canvas.drawRightString(540, y, str(rng.integers(10, 999)))

    return draw


def amended(seed, line):
    """A page of prose with one more line at its foot."""

    def draw(canvas):
        pages.prose(seed)(canvas)
        canvas.setFont("Times-Roman", 11)
        canvas.drawString(200, 24, line)

    return draw


SHELF = {
    "book.pdf": [pages.prose(seed) for seed in range(100, 124)],
    "letters.pdf": [pages.letter(seed, 0.4) for seed in range(12)],
    "copies.pdf": [pages.prose(200)] * 20,
    "versions.pdf": [amended(300, "Approved by the board in March"), amended(300, "Withdrawn after review")],
    "sheets.pdf": [pages.form(0), pages.drawing(0), contents(0)],
}


def page(document, number, dpi=200):
    return pages.render(SHELF[document][number - 1], dpi)


def scene(picture, view="handheld", seed=0):
    sheets = picture if isinstance(picture, list) else [Sheet(picture)]
    return Scene(sheets, VIEWS.get(view, view), np.random.default_rng(seed))


def follow(library, images, settings=None):
    spotter = Spotter(library, settings)
    return [spotter.update(image, n / 30) for n, image in enumerate(images)]


def names(spots):
    return [(spot.document, spot.page) for spot in spots]
