"""Changes a document that has no file, page by page: one that was learnt from a camera or photographs."""

import time
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from spotter.core.arrays import Colour
from spotter.documents.page import RenderedPage, page_of_picture
from spotter.documents.words import turned_words
from spotter.errors import Missing, SpotterError, UsageError
from spotter.features.method import Method
from spotter.imaging.tint import coloured, pack_colour
from spotter.indexing.pipeline import follow_document, remove_document
from spotter.indexing.preparing import prepare_page
from spotter.store.catalogue import Document
from spotter.store.pages import page_info
from spotter.store.pins import Pins
from spotter.store.snapshot import read_ink
from spotter.store.writer import PreparedPage, Writer

LEARNT = "learnt"
"""Stands where another document has its file's SHA-256."""
_LONGEST_NAME = 200


def check_name(name: str) -> None:
    if (
        not name.strip()
        or len(name) > _LONGEST_NAME
        or any(unicodedata.category(c) in ("Cc", "Cs") for c in name)
    ):
        raise UsageError(f"a document's name must be one line of 1 to {_LONGEST_NAME} characters")


class Editor:
    """Each change is committed whole. With `anew`, the first page that is added replaces the document."""

    def __init__(self, writer: Writer, pins: Pins, method: Method, name: str, anew: bool) -> None:
        self._writer, self._pins, self._method, self._name, self._anew = writer, pins, method, name, anew
        if (old := writer.catalogue.document(name)) and old.sha256 != LEARNT and not anew:
            raise SpotterError(
                f"{name}: the library has this document from a file; give another name, or replace it"
            )

    def append(self, pictures: Sequence[Colour], ocr: str | None = None) -> int:
        """Gives the number of pages. With `ocr`, the earlier ones get words too if they have none."""
        old = None if self._anew else self._writer.catalogue.document(self._name)
        count, language = old.pages if old else 0, ocr or (old.ocr if old else None)
        if not pictures and (not old or language == old.ocr):
            return count
        new = [prepare_page(page_of_picture(each), self._method, language) for each in pictures]
        if old and old.ids.stop == self._writer.next_page and language == old.ocr:
            for page in new:  # It is the library's last document, so its ids can simply go on.
                self._writer.add_page(page)
            self._writer.put_document(replace(old, pages=count + len(new)))
            self._commit()
        else:
            read = language if old and language != old.ocr else None
            self._rewrite(chain((self._kept(n + 1, ocr=read) for n in range(count)), new), language)
        self._anew = False
        return count + len(new)

    def drop(self, page: int) -> None:
        """The later pages move up. A document goes with its last page."""
        old = self._document(page)
        self._rewrite((self._kept(n) for n in range(1, old.pages + 1) if n != page), old.ocr)

    def turn(self, page: int, quarters: int = 1) -> None:
        """Clockwise."""
        old = self._document(page)
        self._rewrite((self._kept(n, quarters * (n == page)) for n in range(1, old.pages + 1)), old.ocr)

    def _document(self, page: int) -> Document:
        if not (document := self._writer.catalogue.document(self._name)):
            raise Missing(f"{self._name}: no such document")
        page_info(self._writer.catalogue, document, page)
        return document

    def _kept(self, page: int, quarters: int = 0, ocr: str | None = None) -> PreparedPage:
        catalogue = self._writer.catalogue
        info = page_info(catalogue, self._document(page), page)
        ink, (colour, words) = read_ink(catalogue, info.id), catalogue.page_row("extras", info.id)
        if quarters % 4:
            picture = np.ascontiguousarray(np.rot90(coloured(ink, colour), -quarters))
            colour = pack_colour(picture, picture.shape[1] / len(picture))
            turned = np.ascontiguousarray(np.rot90(ink, -quarters))
            return prepare_page(
                RenderedPage(turned, colour, turned_words(words, quarters)), self._method, ocr
            )
        # The ink keeps its bytes, by which notes and pins find their page.
        prepared = prepare_page(RenderedPage(ink, colour, words), self._method, ocr)
        return replace(
            prepared, ink=catalogue.page_row("inks", info.id)[0], size=info.size, digest=info.digest
        )

    def _rewrite(self, pages: Iterable[PreparedPage], ocr: str | None) -> None:
        writer, first = self._writer, self._writer.next_page
        for page in pages:
            writer.add_page(page)
        if old := writer.catalogue.document(self._name):
            remove_document(writer, self._pins, old)
            if self._anew:
                writer.mark_template(self._name, False)
        if count := writer.next_page - first:
            writer.put_document(Document(first, self._name, count, "", f"0:{time.time_ns()}:0", LEARNT, ocr))
        self._commit()
        follow_document(writer, self._pins, self._name)

    def _commit(self) -> None:
        self._writer.commit()
        self._writer.merge(final=True)
