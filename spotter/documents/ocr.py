"""Words for scans, from Tesseract."""

import os
import shutil
import subprocess

import cv2
import numpy as np

from spotter.core.arrays import Doubles, Gray
from spotter.documents.page import RenderedPage, Unreadable
from spotter.documents.words import END_OF_PARAGRAPH, pack_words, unpack_words
from spotter.errors import SpotterError, UsageError
from spotter.imaging.resize import resized

_FEWEST_WORDS = 12  # Fewer may be only a page number, or the stamp of a scanning app.
_LEAST_PIXELS, _MOST_PIXELS = 4e6, 6e7  # Tesseract wants 200 dpi or more, and fails on the largest sheets.
_ANY_WAY_UP = "1"  # The mode in which it first finds the page's orientation.


def check_language(language: str) -> None:
    if not shutil.which("tesseract"):
        raise SpotterError("--ocr needs Tesseract, and no `tesseract` is on the PATH")
    listing = subprocess.run(["tesseract", "--list-langs"], capture_output=True, text=True, check=False)
    known = listing.stdout.splitlines()[1:]
    if not set(language.split("+")) <= set(known):
        raise UsageError(f"--ocr {language}: Tesseract has only these languages: {', '.join(known)}")


def with_recognised_words(rendered: RenderedPage, language: str) -> bytes:
    """The page's own words if it has some, or else Tesseract's, packed."""
    own = unpack_words(rendered.words, 1.0)
    if len(own.words) >= _FEWEST_WORDS:
        return rendered.words
    text, boxes = _recognise(rendered.gray, language)
    return pack_words(text, boxes, own.links) if len(boxes) > len(own.words) else rendered.words


def _recognise(page: Gray, language: str) -> tuple[str, Doubles]:
    scale = (min(max(page.size, _LEAST_PIXELS), _MOST_PIXELS) / page.size) ** 0.5
    width, height = max(round(page.shape[1] * scale), 1), max(round(page.shape[0] * scale), 1)
    run = subprocess.run(
        ["tesseract", "stdin", "stdout", "-l", language, "--psm", _ANY_WAY_UP, "-c", "tessedit_create_tsv=1"],
        input=cv2.imencode(".pgm", resized(page, (width, height)))[1].tobytes(),
        capture_output=True,
        env={**os.environ, "OMP_THREAD_LIMIT": "1"},
        check=False,
    )
    if run.returncode:
        raise Unreadable(f"Tesseract failed ({' '.join(run.stderr.decode(errors='replace').split())})")
    rows = [line.split("\t") for line in run.stdout.decode().splitlines()[1:]]
    rows = [row for row in rows if len(row) == 12 and row[11].strip()]
    if not rows:
        return "", np.empty((0, 4))
    text = "".join(
        "".join(row[11].split())
        + (" " if row[2:5] == following[2:5] else "\n" if row[2:4] == following[2:4] else END_OF_PARAGRAPH)
        for row, following in zip(rows, [*rows[1:], []], strict=True)
    )
    boxes = np.array([row[6:10] for row in rows], float)
    boxes[:, 2:] += boxes[:, :2]
    # Tesseract's boxes hug the letters. Give each its line's height, as a PDF does.
    lines = np.unique([row[2:5] for row in rows], axis=0, return_inverse=True)[1].ravel()
    for line in range(lines.max() + 1):
        own = boxes[lines == line]
        low, high = own[:, :2].min(axis=0), own[:, 2:].max(axis=0)
        axis = int(np.argmin(high - low))  # Lines run down a page that lies on its side.
        if high[axis] - low[axis] < 1.5 * (own[:, 2 + axis] - own[:, axis]).max():
            boxes[lines == line, axis], boxes[lines == line, 2 + axis] = low[axis], high[axis]
    return text, boxes / (width, height, width, height)
