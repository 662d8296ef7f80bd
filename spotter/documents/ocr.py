"""Words for scans, from Tesseract."""

import os
import shutil
import subprocess
from collections import Counter
from dataclasses import dataclass
from itertools import compress, groupby, pairwise

import cv2
import numpy as np

from spotter.core.arrays import Doubles, Gray
from spotter.documents.page import RenderedPage, Unreadable
from spotter.documents.words import END_OF_PARAGRAPH, GLUE, UNSPACED, pack_words, unpack_words
from spotter.errors import SpotterError, UsageError
from spotter.imaging.resize import resized

_FEWEST_WORDS = 12  # Fewer may be only a page number, or the stamp of a scanning app.
_LEAST_PIXELS, _MOST_PIXELS = 4e6, 6e7  # Tesseract wants 200 dpi or more, and fails on the largest sheets.
_ANY_WAY_UP = "1"  # The mode in which it first finds the page's orientation.
_WIDEST_SPACE = 4  # In line heights, between two words of a justified line.
_NEAR = 3  # In line heights: the next two lines, above and below.


def languages() -> list[str]:
    """Tesseract's. None without it."""
    if not shutil.which("tesseract"):
        return []
    listing = subprocess.run(["tesseract", "--list-langs"], capture_output=True, text=True, check=False)
    return listing.stdout.splitlines()[1:]


def check_language(language: str) -> None:
    if not shutil.which("tesseract"):
        raise SpotterError("--ocr needs Tesseract, and no `tesseract` is on the PATH")
    known = languages()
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
    return words_of_table(run.stdout.decode(), (width, height))


@dataclass
class _Line:
    paragraph: tuple[str, str]
    """Tesseract's numbers of the block and of the paragraph in it."""
    words: list[str]
    boxes: Doubles

    @property
    def box(self) -> Doubles:
        return np.r_[self.boxes[:, :2].min(axis=0), self.boxes[:, 2:].max(axis=0)]


def words_of_table(table: str, size: tuple[int, int]) -> tuple[str, Doubles]:
    """From Tesseract's TSV for a picture of this size: text and boxes as `pack_words` takes them."""
    rows = [line.split("\t") for line in table.splitlines()[1:]]
    lines = []
    for (block, paragraph, _), group in groupby(rows, lambda row: row[2:5]):
        if own := [row for row in group if len(row) == 12 and row[11].strip()]:
            boxes = np.array([row[6:10] for row in own], float)
            boxes[:, 2:] += boxes[:, :2]
            lines.append(_Line((block, paragraph), ["".join(row[11].split()) for row in own], boxes))
    if not lines:
        return "", np.empty((0, 4))
    _rejoin_strays(lines)
    text = ""
    for line, following in zip(lines, [*lines[1:], None], strict=True):
        for word, after in pairwise(line.words):
            text += word + (GLUE if UNSPACED.match(word[-1]) and UNSPACED.match(after) else " ")
        text += line.words[-1] + (
            "\n" if following and following.paragraph == line.paragraph else END_OF_PARAGRAPH
        )
        # Tesseract's boxes hug the letters. Give each its line's height, as a PDF does.
        low, high = line.box.reshape(2, 2)
        axis = int(np.argmin(high - low))  # Lines run down a page that lies on its side.
        if high[axis] - low[axis] < 1.5 * (line.boxes[:, 2 + axis] - line.boxes[:, axis]).max():
            line.boxes[:, axis], line.boxes[:, 2 + axis] = low[axis], high[axis]
    return text, np.vstack([line.boxes for line in lines]) / (size * 2)


def _rejoin_strays(lines: list[_Line]) -> None:
    """Tesseract can take a wide space for a gutter, and list the rest of that line as a block of its own."""
    boxes = np.array([line.box for line in lines])
    if np.argmax((boxes[:, 2:] - boxes[:, :2]).sum(axis=0)):
        boxes = boxes[:, [1, 0, 3, 2]]
    blocks, kept = Counter(line.paragraph[0] for line in lines), np.ones(len(lines), bool)
    for number in (n for n, line in enumerate(lines) if blocks[line.paragraph[0]] == 1):
        left, top, right, bottom = boxes[number]
        height, levels = bottom - top, (boxes[:, 1] + boxes[:, 3]) / 2
        gaps = np.maximum(boxes[:, 0] - right, left - boxes[:, 2])
        beside = kept & (top < levels) & (levels < bottom) & (gaps >= 0) & (gaps < _WIDEST_SPACE * height)
        near = np.abs(levels - levels[number]) < _NEAR * height
        for host in np.flatnonzero(beside):
            # It is no gutter if a nearby line runs across it, and on beneath both parts.
            begin, end = min(left, boxes[host, 0]), max(right, boxes[host, 2])
            if (near & (boxes[:, 0] < begin + 2 * height) & (boxes[:, 2] > end - 2 * height)).any():
                # Whichever way the page lies, the stray is the line's end if it is nearer the last word.
                ends = np.abs(lines[host].boxes[[0, -1]] - lines[number].box).sum(axis=1)
                first, second = (lines[host], lines[number])[:: 1 if ends[1] <= ends[0] else -1]
                lines[host] = _Line(
                    lines[host].paragraph, first.words + second.words, np.vstack([first.boxes, second.boxes])
                )
                kept[number] = False
                break
    lines[:] = compress(lines, kept)
