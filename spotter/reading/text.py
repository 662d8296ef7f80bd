"""A page's words as running text: passages, and the one nearest a point."""

import re
import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby, pairwise
from operator import itemgetter
from typing import Literal, Protocol, get_args
from weakref import WeakKeyDictionary

import numpy as np

from spotter.core.arrays import Box
from spotter.documents.words import Link, PageWords, Word, around
from spotter.errors import Missing
from spotter.reading.joining import is_cut, pieces_of, without_leaders
from spotter.store.pages import PageInfo

Unit = Literal["word", "line", "paragraph"]

_REACH = 1.5  # Line heights from a word within which pointing still means it.
_KEPT = 32  # Pages of text: more than several cameras have in view at once.
_NAME = re.compile(r"[^\W\d_ivxlc]")  # Any letter that cannot be part of a page number.
_NO_LETTER = re.compile(r"[\s\-\u00ad\u2010]")
_ENTRY_LINES = 3  # The most that an entry of a table of contents takes.


@dataclass(frozen=True)
class Passage:
    """Words in reading order. `text` has a line for each paragraph, and words split by a line's end whole."""

    text: str
    words: tuple[Word, ...] = field(repr=False)

    @property
    def box(self) -> Box:
        """Round all the words, in page fractions."""
        return around([word.box for word in self.words])


class TextSource(Protocol):
    """What reading needs of a library."""

    def snapshot(self) -> object: ...

    def page(self, document: str, page: int) -> PageInfo: ...

    def words(self, document: str, page: int) -> PageWords: ...


class PageText:
    def __init__(self, content: PageWords, aspect: float, mm: tuple[float, float] | None = None) -> None:
        self.words, self.aspect, self.mm = without_leaders(content.words), aspect, mm
        self.links: tuple[Link, ...] = content.links
        self.boxes = np.array([word.box for word in self.words]).reshape(-1, 4)
        self.centres = (self.boxes[:, :2] + self.boxes[:, 2:]) / 2
        self.pieces = pieces_of(self.words)
        """Each word's text as it runs on into the next."""

    def passage(self, numbers: Sequence[int]) -> Passage:
        words, parts = self.words, []
        for number, after in pairwise((*numbers, -1)):
            if after == number + 1 and not self.pieces[number].endswith(" "):
                parts.append(self.pieces[number])
            else:
                parts += (
                    words[number].text,
                    " " if words[after].paragraph == words[number].paragraph else "\n",
                )
        return Passage("".join(parts).rstrip(), tuple(words[number] for number in numbers))

    def at(self, u: float, v: float, unit: Unit = "word") -> Passage | None:
        if unit not in get_args(Unit):
            raise ValueError(f"unit must be word, line or paragraph, not {unit!r}")
        scale = np.array([self.aspect, 1.0])
        low, high, point = self.boxes[:, :2] * scale, self.boxes[:, 2:] * scale, (u, v) * scale
        distances = np.hypot(*np.maximum(low - point, point - high).clip(0).T)
        near = np.flatnonzero(distances <= _REACH * (high - low).min(axis=1))
        if not len(near):
            return None
        nearest = int(near[distances[near].argmin()])
        if unit == "word":
            return self.passage(self.whole_word(nearest))
        return self.passage(self._sharing(nearest, unit))

    def is_cut(self, number: int) -> bool:
        """Whether a word is only a part, which the next one goes on with."""
        return 0 <= number < len(self.words) - 1 and is_cut(
            self.pieces[number], *self.words[number : number + 2]
        )

    def title(self, link: Link) -> str:
        """The words under a link. For a bare number, as in a table of contents, the entry that it ends."""
        low, high = np.maximum(self.boxes[:, :2], link.box[:2]), np.minimum(self.boxes[:, 2:], link.box[2:])
        smaller = np.minimum(self.boxes[:, 2:] - self.boxes[:, :2], np.subtract(link.box[2:], link.box[:2]))
        under = np.flatnonzero((high - low > smaller / 2).all(axis=1)).tolist()
        if under and not _NAME.search(self.passage(under).text):
            entry = self._sharing(under[-1], "paragraph")
            lines = self.words[entry[-1]].line - self.words[entry[0]].line + 1
            ends_entry = entry[-1] == under[-1] and lines <= _ENTRY_LINES
            under = entry if ends_entry else self._sharing(under[-1], "line")
        return " ".join(self.passage(under).text.split())

    def boxes_of(self, phrase: str, box: Box) -> list[Box]:
        """A box for each line of the phrase that best fills a box, or that box if the phrase is not in it."""
        if not (wanted := _NO_LETTER.sub("", phrase)):
            return [box]
        inside = np.flatnonzero(((self.boxes[:, 2:] > box[:2]) & (self.boxes[:, :2] < box[2:])).all(axis=1))
        letters, places = "", []  # A phrase may end within a Chinese word, so each letter gets its share.
        for word in (self.words[number] for number in inside):
            letters += (own := _NO_LETTER.sub("", word.text))
            edges = np.linspace(word.box[0], word.box[2], len(own) + 1).tolist()
            places += [(word.line, (a, word.box[1], b, word.box[3])) for a, b in pairwise(edges)]
        found = [
            [around([place for _, place in line]) for _, line in groupby(places[start:end], itemgetter(0))]
            for start, end in (match.span() for match in re.finditer(re.escape(wanted), letters))
        ]
        return min(found, key=lambda lines: np.abs(np.subtract(around(lines), box)).sum(), default=[box])

    def whole_word(self, number: int) -> range:
        first = last = number
        while self.is_cut(first - 1):
            first -= 1
        while self.is_cut(last):
            last += 1
        return range(first, last + 1)

    def _sharing(self, number: int, unit: Unit) -> list[int]:
        wanted = getattr(self.words[number], unit)
        return [n for n, word in enumerate(self.words) if getattr(word, unit) == wanted]


_NO_TEXT = PageText(PageWords(), 1.0)
_kept: WeakKeyDictionary[object, dict[tuple[str, int], PageText]] = WeakKeyDictionary()
_lock = threading.Lock()


def page_text(library: TextSource, document: str, page: int) -> PageText:
    """Kept for as long as the library does not change. A page that has just been removed has no text."""
    snapshot = library.snapshot()
    with _lock:
        kept = _kept.setdefault(snapshot, {})
        text = kept.pop((document, page), None)
    if text is None:
        try:
            info = library.page(document, page)
            text = PageText(library.words(document, page), info.aspect, info.mm)
        except Missing:
            return _NO_TEXT
    with _lock:
        kept[document, page] = text
        if len(kept) > _KEPT:
            del kept[next(iter(kept))]
    return text
