"""Finds the pages of a document's earlier version in a later one, by their letters or by their picture."""

import math
import unicodedata
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate

import numpy as np

from spotter.core.arrays import Gray
from spotter.documents.words import Word
from spotter.features.default import Cells
from spotter.features.method import MAX_TABLE_PAGES, Index, Part
from spotter.recognition.stills import locate
from spotter.results import Spot
from spotter.settings import Settings
from spotter.store.catalogue import Catalogue, Document
from spotter.store.pages import page_info, page_words
from spotter.store.snapshot import read_ink

FEWEST_LETTERS = 32
"""Fewer in a row may be any page's: a running head, or a common phrase."""

_SHINGLE, _SHINGLES = 16, 60  # Letters in each sample of a page's text, and the samples taken.
_FRONT_MATTER = 50  # Pages by which a printed number may differ from the page's place in its file.
_SAME_TEXT = 0.6  # The share of its samples that an edited page still has.
_SAME_AREA = 0.7  # The share of a page that another scan of it still shows.


class Text:
    """A page's letters and digits in a row, which no change of line breaks, hyphens or spacing alters."""

    def __init__(self, words: Sequence[Word], page: int) -> None:
        parts = [
            "".join(filter(str.isalnum, unicodedata.normalize("NFKC", w.text).casefold())) for w in words
        ]
        # The printed page number is left out: it changes when a page is inserted, and passes to another.
        for line in {words[0].line, words[-1].line} if words else ():
            own = [n for n, word in enumerate(words) if word.line == line]
            for n in (own[0], own[-1]):
                if parts[n].isdecimal() and len(parts[n]) < 6 and abs(int(parts[n]) - page) < _FRONT_MATTER:
                    parts[n] = ""
        self.words, self.letters = words, "".join(parts)
        self.starts = [0, *accumulate(map(len, parts))]
        """Where each word begins among the letters, and where the last ends."""


class Version:
    """One version of a document. It is searched like a library whose page ids are its page numbers."""

    def __init__(self, catalogue: Catalogue, document: Document) -> None:
        self.catalogue, self.document = catalogue, document
        self.numbers = range(1, document.pages + 1)

    @cached_property
    def texts(self) -> dict[int, Text]:
        return {
            page: Text(page_words(self.catalogue, self.document, page).words, page) for page in self.numbers
        }

    @cached_property
    def index(self) -> Index:
        cells, parts = Cells(), []
        for start in range(0, len(self.numbers), MAX_TABLE_PAGES):
            pages = self.numbers[start : start + MAX_TABLE_PAGES]
            parts.append(
                Part(cells.pack([cells.describe(self.ink(page)) for page in pages]), np.array(pages))
            )
        return cells.open(parts)

    def name(self, page: int) -> tuple[str, int]:
        return self.document.name, page

    def ink(self, page: int) -> Gray:
        return read_ink(self.catalogue, self.document.ids[page - 1])

    def is_template(self, page: int) -> bool:
        return False

    def digest(self, page: int) -> int:
        return page_info(self.catalogue, self.document, page).digest

    def recognise(self, ink: Gray) -> Spot | None:
        """The page that another picture shows, if it shows most of it."""
        spots = locate(self, ink, Settings(max_pages=1))
        return next((spot for spot in spots if math.prod(np.ptp(spot.region, axis=0)) > _SAME_AREA), None)


def shares_a_page(old: Version, new: Version, scanned: bool) -> bool:
    """Whether `new` is a revision of `old`, rather than another document under the same name.

    Blank pages prove nothing, and nor do the words of `scanned` pages: two filled forms share most of theirs.
    """
    pages = [page for page in old.numbers if not page_info(old.catalogue, old.document, page).bare]
    digests = {new.digest(page) for page in new.numbers}
    if any(old.digest(page) in digests for page in pages or old.numbers):
        return True
    letters = "" if scanned else "".join(text.letters for text in new.texts.values())
    for page in pages or old.numbers:
        own = old.texts[page].letters if letters else ""
        if len(own) < FEWEST_LETTERS:
            if new.recognise(old.ink(page)):
                return True
            continue
        starts = range(0, len(own) - _SHINGLE + 1, len(own) // _SHINGLES + 1)
        if np.mean([own[start : start + _SHINGLE] in letters for start in starts]) >= _SAME_TEXT:
            return True
    return False
