"""The text of a spotted page, as one frame shows it."""

import numpy as np

from spotter.documents.words import Link, Word
from spotter.reading.text import PageText, Passage, TextSource, Unit, page_text
from spotter.results import Spot


class Reading:
    """A word is in view if its centre is."""

    def __init__(self, spot: Spot, page: PageText) -> None:
        self._spot, self._page = spot, page
        pixels = spot.to_frame(page.centres)
        inside = ((pixels >= -0.5) & (pixels <= np.subtract(spot.size, 0.5))).all(axis=1)
        seen = page.passage(np.flatnonzero(inside).tolist())
        self.has_text: bool = bool(page.words)
        """False for a page with no words at all, such as a scan that was indexed without OCR."""
        self.text: str = seen.text
        """What is in view, in reading order, with a line for each paragraph."""
        self.words: tuple[Word, ...] = seen.words

    @property
    def page_text(self) -> str:
        """The whole page, in view or not."""
        return self._page.passage(range(len(self._page.words))).text

    def at(self, x: float, y: float, unit: Unit = "word") -> Passage | None:
        """The whole word, line or paragraph at or beside a pixel of the frame."""
        u, v = self._spot.to_page((x, y)).tolist()
        return self._page.at(u, v, unit)

    def link_at(self, x: float, y: float) -> Link | None:
        u, v = self._spot.to_page((x, y)).tolist()
        for link in self._page.links:
            if link.box[0] <= u <= link.box[2] and link.box[1] <= v <= link.box[3]:
                return link
        return None

    def __repr__(self) -> str:
        return f"<Reading: {f'{len(self.words)} words in view' if self.has_text else 'the page has no text'}>"


def read(library: TextSource, spot: Spot) -> Reading:
    return Reading(spot, page_text(library, spot.document, spot.page))
