"""A page's words and links: how they are packed."""

import json
import re
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from spotter.core.arrays import Box, Doubles
from spotter.documents.paragraphs import paragraphs_of

GLUE = "\t"
"""Parts words of a script that leaves no space between them."""

HAN, HIRAGANA, KATAKANA = "\u3400-\u9fff\uf900-\ufaff", "\u3041-\u309f", "\u30a0-\u30ff"
UNSPACED = re.compile(f"[{HAN}{HIRAGANA}{KATAKANA}\u3001-\u303f\uff01-\uff65]")
"""A character of Chinese or Japanese, or their punctuation."""

END_OF_PARAGRAPH = "\n\n"
"""Where the paragraphs are known. On a page without it, they are told from the positions of the lines."""

_STEPS = 65535
_WORD = re.compile(r"([^ \t\n]+)(\n\n|[ \t\n]?)")
_ADDRESS = re.compile(r"(?:https?://|www\.)[^\s<>\"]*[\w/]")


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


def around(boxes: Iterable[Sequence[float]]) -> Box:
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    return min(lefts), min(tops), max(rights), max(bottoms)


def holds_centre(outer: Sequence[float], inner: Sequence[float]) -> bool:
    return all(outer[n] <= (inner[n] + inner[n + 2]) / 2 <= outer[n + 2] for n in (0, 1))


def pack_words(text: str, boxes: NDArray[np.floating], links: Sequence[Link] = ()) -> bytes:
    """`text` has a word for each box, each followed by a space, a line feed, `GLUE` or `END_OF_PARAGRAPH`."""
    targets = [[[round(edge, 5) for edge in link.box], link.url, link.page] for link in links]
    head = json.dumps([text, targets], ensure_ascii=False, separators=(",", ":")).encode(errors="replace")
    edges = np.rint(np.nan_to_num(boxes).clip(0, 1).T * _STEPS).astype("<u2")
    return zlib.compress(head + b"\0" + edges.tobytes(), 1)


def turned_words(packed: bytes, quarters: int) -> bytes:
    """For a scan that is turned clockwise, whose only links are printed ones."""
    if not packed:
        return packed
    text, _, boxes = _unpacked(packed)
    for _ in range(quarters % 4):
        boxes = boxes[:, [3, 0, 1, 2]] * (-1, 1, -1, 1) + (1, 0, 1, 0)
    return pack_words(text, boxes)


def _unpacked(packed: bytes) -> tuple[str, list[Any], Doubles]:
    head, _, edges = zlib.decompress(packed).partition(b"\0")
    text, targets = json.loads(head)
    return text, targets, np.frombuffer(edges, "<u2").reshape(4, -1).T / _STEPS


def unpack_words(packed: bytes, aspect: float) -> PageWords:
    if not packed:
        return PageWords()
    text, targets, boxes = _unpacked(packed)
    found = _WORD.findall(text)
    lines = np.cumsum([0, *("\n" in after for _, after in found)])[:-1]
    if END_OF_PARAGRAPH in text:
        paragraphs = [0, *accumulate(int(after == END_OF_PARAGRAPH) for _, after in found if "\n" in after)]
    else:
        paragraphs = paragraphs_of([word for word, _ in found], boxes * (aspect, 1, aspect, 1), lines)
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
