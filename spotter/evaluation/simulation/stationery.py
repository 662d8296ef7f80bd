"""Other paper on the desk, and other ways for a page to look."""

import string
from functools import cache

import cv2
import numpy as np
from numpy.random import Generator
from PIL import Image as Picture
from PIL import ImageDraw, ImageFont

from spotter.core.arrays import Gray, Image
from spotter.evaluation.simulation.geometry import Sheet
from spotter.evaluation.simulation.views import Cover

_LETTERS = (
    "eeeeeeeeeeeetttttttttaaaaaaaaoooooooiiiiiiinnnnnnnsssssshhhhhhrrrrrrddddllllcccuuummwwffggyyppbvkjxqz"
)
_DPI = 200
_KINDS = 4  # Different sheets of print, each typeset once.


def word(rng: Generator, digits: float = 0.1) -> str:
    if rng.random() < digits:
        number = "".join(rng.choice(list(string.digits), rng.integers(1, 7)))
        return number + (f".{rng.integers(100):02}" if rng.random() < 0.4 else "")
    letters = "".join(_LETTERS[n] for n in rng.integers(len(_LETTERS), size=rng.integers(2, 10)))
    return letters.capitalize() if rng.random() < 0.2 else letters.upper() if rng.random() < 0.05 else letters


@cache
def _printed(number: int) -> Gray:
    rng = np.random.default_rng(number)
    size = round(_DPI / 72 * rng.uniform(9, 12))
    pen = ImageDraw.Draw(image := Picture.new("L", (round(8.5 * _DPI), 11 * _DPI), 255))
    for y in np.arange(0.7 * _DPI, 10.2 * _DPI, 1.35 * size):
        line = " ".join(word(rng) for _ in range(20))[: round(14 * _DPI / size * min(rng.uniform(0, 6), 1))]
        pen.text((0.7 * _DPI, y), line, 20, ImageFont.load_default(size))
    return np.array(image)


def cover(kind: Cover, under: Sheet, rng: Generator) -> Sheet:
    """A sheet over half of another or beside it, or a receipt anywhere on it."""
    paper = _printed(int(rng.integers(_KINDS)))
    paper = np.full_like(paper, 255) if kind == "blank" else paper
    paper = np.asarray(cv2.convertScaleAbs(paper, alpha=rng.uniform(0.9, 1)))
    if kind == "beside":  # The other page of a handout.
        return Sheet(paper, 11, under.at(0.5 + rng.choice([-1, 1]) * (0.5 + 4.25 / under.extent[0]), 0.5))
    angle = under.angle + rng.uniform(-12, 12)
    if kind == "receipt":
        slip = cv2.copyMakeBorder(
            paper[100 : 5 * _DPI, 120 : 3 * _DPI], 0, 40, 0, 20, 0, value=(int(paper.max()),)
        )
        return Sheet(np.asarray(slip), 4.8, under.at(*rng.uniform(0.3, 0.7, 2)), 2 * angle)
    way = np.array([(1, 0), (0, 1), (-1, 0), (0, -1)][rng.integers(4)])
    reach = way * np.array([8.5, 11]) / 2 / under.extent
    return Sheet(paper, 11, under.at(*0.5 + reach), angle)


def from_behind(page: Image, rng: Generator) -> Image:
    """The blank back of a page, with its print showing through."""
    spread = cv2.GaussianBlur(page[:, ::-1], (0, 0), max(page.shape) / 2200 * rng.uniform(0.5, 2))
    depth = rng.uniform(0.06, 0.22)
    return np.asarray(cv2.convertScaleAbs(spread, alpha=depth, beta=255 * (1 - depth)))


def in_dark_mode(page: Image, rng: Generator) -> Image:
    ground, print_ = rng.uniform(10, 50), rng.uniform(190, 255)
    return np.asarray(cv2.convertScaleAbs(page, alpha=(ground - print_) / 255, beta=print_))
