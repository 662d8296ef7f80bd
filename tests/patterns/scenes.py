"""Pages with marks at known places, and a stand-in for a library of them."""

import zlib
from functools import cache

import numpy as np

from spotter.evaluation.patterns.marks import KINDS, draw_mark
from spotter.evaluation.patterns.wear import scanned, stamp, turned
from spotter.patterns.hit import iou
from tests import pages

DPI = 105


class Inks:
    """A snapshot whose page n + 1 of "doc" has the nth ink. It counts its readings."""

    def __init__(self, inks):
        self.inks, self.reads = list(inks), 0

    def ids(self):
        return np.arange(len(self.inks))

    def name(self, page):
        return "doc", page + 1

    def find(self, document, page):
        return page - 1 if 1 <= page <= len(self.inks) else None

    def ink(self, page):
        self.reads += 1
        return self.inks[page]

    def digest(self, page):
        return zlib.crc32(self.inks[page].tobytes())


@cache
def mark(kind, seed=0):
    return draw_mark(kind, np.random.default_rng([seed, list(KINDS).index(kind)]))


@cache
def _prose(seed):
    return pages.render(pages.prose(seed), DPI)


def prose(seed):
    return _prose(seed).copy()


def put(page, picture, x, y):
    """Print without wear, and give the box."""
    height, width = picture.shape
    np.minimum(page[y : y + height, x : x + width], picture, out=page[y : y + height, x : x + width])
    return tuple(np.array([x, y, x + width, y + height]) / (page.shape[::-1] * 2))


@cache
def worn_pages():
    """Three scans of text. Each has every kind printed over it, at half, whole or double size."""
    rng, inks, truth = np.random.default_rng(4), [], {kind: [] for kind in KINDS}
    for number in range(3):
        page = prose(number)
        for at, kind in enumerate(KINDS):
            angle = rng.uniform(-180, 180)
            picture = turned(mark(kind), 0.29 * 2.0 ** ((number + at) % 3 - 1), angle)
            x, y = (
                145 + 290 * (at % 3) - picture.shape[1] // 2,
                220 + 350 * (at // 3) - picture.shape[0] // 2,
            )
            x = min(max(x, 0), page.shape[1] - picture.shape[1])
            truth[kind].append((number + 1, stamp(page, picture, x, y, rng), angle))
        inks.append(scanned(page, rng))
    return inks, truth


def overlaps(hits, truth):
    """The best IoU of each (page, box, ...) with a hit."""
    return [
        max((iou(hit.box, box) for hit in hits if hit.page == page), default=0) for page, box, *_ in truth
    ]
