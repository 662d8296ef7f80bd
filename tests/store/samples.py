"""Files to index, and ways to ask what a library makes of them."""

import subprocess
import sys
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from tests import pages

ROOT = Path(__file__).parents[2]


def scan(seed, dpi=110):
    return pages.render(pages.prose(100 + seed), dpi)


@cache
def _png(seed):
    return cv2.imencode(".png", scan(seed))[1].tobytes()


def write_scan(path, seed):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(_png(seed))
    return path


def write_book(path, seeds):
    path.parent.mkdir(parents=True, exist_ok=True)
    return pages.write_pdf(path, [pages.prose(100 + seed) for seed in seeds])


def photograph(page, centre=(0.5, 0.42), span=0.8):
    """A turned view of `span` of the page's width, and the matrix from page fractions to its pixels."""
    height, width = page.shape
    page = cv2.GaussianBlur(page, (0, 0), max(0.4 * span * width / 960, 0.3))
    matrix = cv2.getRotationMatrix2D((0, 0), 12, 960 / (span * width))
    matrix[:, 2] = (480, 360) - matrix[:, :2] @ (centre[0] * width - 0.5, centre[1] * height - 0.5)
    view = cv2.warpAffine(page, matrix, (960, 720), borderValue=120)
    return view, matrix @ [[width, 0, -0.5], [0, height, -0.5], [0, 0, 1]]


def assert_found(library, page, name, number=1, **view):
    """A photograph of `page` is placed on that page of the library, to within two pixels."""
    image, truth = photograph(page, **view)
    [spot] = library.locate(image)
    assert (spot.document, spot.page, spot.mirrored) == (name, number, False)
    points = np.array([[300.0, 200], [660, 200], [480, 520]])
    assert np.abs(np.c_[spot.to_page(points), np.ones(3)] @ truth.T - points).max() < 2


def answer(library, seed):
    """Every page that is named for a photograph of a scan."""
    spots = library.locate(photograph(scan(seed))[0])
    return sorted(tuple(name) for spot in spots for name in [(spot.document, spot.page), *spot.alternatives])


def names(library):
    return [document.name for document in library.documents()]


def python(*arguments, **options):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(
        command, capture_output=True, encoding="utf-8", timeout=600, **{"cwd": ROOT} | options
    )
