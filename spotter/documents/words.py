"""A page's words and links: how they are packed, and the lines and paragraphs that they form."""

import json
import re
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from spotter.core.arrays import Box, Doubles, Integers

GLUE = "\t"
"""Parts words of a script that leaves no space between them."""

END_OF_PARAGRAPH = "\n\n"
"""Where the paragraphs are known. On a page without it, they are told from the positions of the lines."""

_STEPS = 65535
_WORD = re.compile(r"([^ \t\n]+)(\n\n|[ \t\n]?)")
_ADDRESS = re.compile(r"(?:https?://|www\.)[^\s<>\"]*[\w/]")
_PARAGRAPH_STEP = 1.2  # A step this many times the page's usual one, from line to line, parts paragraphs.
_WIDEST_STEP = 2.6  # In line heights: double spacing is still one paragraph.
_INDENT = 0.7  # In line heights.


@dataclass(frozen=True)
class Word:
    text: str
    box: Box
    line: int
    paragraph: int
    glued: bool = False
    """No space follows it."""


@dataclass(frozen=True)
class Link:
    box: Box
    url: str | None = None
    """As the document gives it, of any scheme."""
    page: int | None = None
    """The target of a link within the document."""


@dataclass(frozen=True)
class PageWords:
    words: tuple[Word, ...] = ()
    """In reading order. Lines and paragraphs count from 0 through the page."""
    links: tuple[Link, ...] = ()


def join(words: Iterable[Word]) -> str:
    return "".join(word.text + ("" if word.glued else " ") for word in words).rstrip()


def pack_words(text: str, boxes: NDArray[np.floating], links: Sequence[Link] = ()) -> bytes:
    """`text` has a word for each box, each followed by a space, a line feed, `GLUE` or `END_OF_PARAGRAPH`."""
    targets = [[[round(edge, 5) for edge in link.box], link.url, link.page] for link in links]
    head = json.dumps([text, targets], ensure_ascii=False, separators=(",", ":")).encode(errors="replace")
    edges = np.rint(np.nan_to_num(boxes).clip(0, 1).T * _STEPS).astype("<u2")
    return zlib.compress(head + b"\0" + edges.tobytes(), 1)


def unpack_words(packed: bytes, aspect: float) -> PageWords:
    if not packed:
        return PageWords()
    head, _, edges = zlib.decompress(packed).partition(b"\0")
    text, targets = json.loads(head)
    boxes = np.frombuffer(edges, "<u2").reshape(4, -1).T / _STEPS
    found = _WORD.findall(text)
    lines = np.cumsum([0, *("\n" in after for _, after in found)])[:-1]
    if END_OF_PARAGRAPH in text:
        paragraphs = [0, *accumulate(int(after == END_OF_PARAGRAPH) for _, after in found if "\n" in after)]
    else:
        paragraphs = _paragraphs(boxes * (aspect, 1, aspect, 1), lines)
    words = tuple(
        Word(word, tuple(box), line, paragraphs[line], after == GLUE)
        for (word, after), box, line in zip(found, boxes.round(5).tolist(), lines.tolist(), strict=True)
    )
    links = [Link(tuple(box), url, page) for box, url, page in targets]
    return PageWords(words, (*links, *_printed_links(words, links)))


def _printed_links(words: Sequence[Word], links: Sequence[Link]) -> Iterable[Link]:
    """Web addresses that are only printed, as on any scan."""
    for word in words:
        if address := _ADDRESS.search(word.text):
            x, y = (word.box[0] + word.box[2]) / 2, (word.box[1] + word.box[3]) / 2
            if not any(a <= x <= c and b <= y <= d for a, b, c, d in (link.box for link in links)):
                yield Link(word.box, address[0] if "://" in address[0] else f"https://{address[0]}")


def _paragraphs(boxes: Doubles, lines: Integers) -> list[int]:
    """Each line's paragraph. One begins after a gap, a jump, a change of size, or at an indent."""
    starts = np.flatnonzero(np.diff(lines, prepend=-1))
    if len(starts) < 2:
        return [0]
    low, high = np.minimum.reduceat(boxes[:, :2], starts), np.maximum.reduceat(boxes[:, 2:], starts)
    along = int(np.argmax((high - low).sum(axis=0)))  # Lines run down a page that is shown on its side.
    sizes = boxes[:, 3 - along] - boxes[:, 1 - along]
    heights = np.array([np.median(line) for line in np.split(sizes, starts[1:])]).clip(1e-6)
    height = np.minimum(heights[1:], heights[:-1])
    steps = np.diff((low + high)[:, 1 - along] / 2) / height
    steps *= np.sign(np.median(steps)) or 1
    forward = steps[steps > 0.5]
    usual = np.percentile(forward, 30) if len(forward) else 1.0
    begin, end = low[:, along], high[:, along]
    indented = (np.diff(begin) > _INDENT * height) & (np.diff(end) > 2 * height)
    breaks = (
        (steps > min(_PARAGRAPH_STEP * usual, _WIDEST_STEP))
        | (steps < -0.5)
        | (np.maximum(heights[1:], heights[:-1]) > 1.35 * height)
        | (indented & (steps > 0.5))
    )
    return [0, *np.cumsum(breaks).tolist()]
