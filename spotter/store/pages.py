"""What a library can tell of one page, and its picture."""

import os
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from spotter.core.arrays import Colour, Gray
from spotter.core.processes import stop_idle_soon
from spotter.documents.discovery import source_at
from spotter.documents.page import Unreadable
from spotter.documents.pictures import as_gray
from spotter.documents.reader import Reader, content_hash
from spotter.documents.words import PageWords, unpack_words
from spotter.errors import Missing, UsageError
from spotter.imaging.resize import resized, sized
from spotter.imaging.tint import coloured
from spotter.store.catalogue import Catalogue, Document
from spotter.store.snapshot import read_ink

MAX_SIDE = 8192
_SHARP_SIDES = 2000, 4096
_A4_LENGTH = 297.0


@dataclass(frozen=True)
class PageInfo:
    id: int
    document: str
    page: int
    size: tuple[int, int]
    """Width and height of its stored ink, in pixels."""
    mm: tuple[float, float] | None
    """Width and height, if the file gave them."""
    label: str | None
    """Its printed number, such as "xii", if the file gave one."""
    bare: bool
    """It has too little on it to be recognised."""
    digest: int
    """Equal for pages with the same ink."""

    @property
    def aspect(self) -> float:
        """Width over height."""
        return self.size[0] / self.size[1]

    @property
    def sharp_side(self) -> int:
        """Pixels on the long side at which what is laid over the page looks as sharp as its print."""
        return min(max(*self.size, _SHARP_SIDES[0]), _SHARP_SIDES[1])


def likely_mm(mm: tuple[float, float] | None, aspect: float) -> tuple[float, float]:
    """A page of unknown size is taken to be as long as A4."""
    return mm or (_A4_LENGTH * min(aspect, 1), _A4_LENGTH / max(aspect, 1))


def page_info(catalogue: Catalogue, document: Document, page: int) -> PageInfo:
    if not 1 <= page <= document.pages:
        raise Missing(f"{document.name} has no page {page}; its last is {document.pages}")
    number = int(document.first + page - 1)
    width, height, width_mm, height_mm, label, bare, digest = catalogue.page_row("pages", number)
    mm = (width_mm, height_mm) if width_mm else None
    return PageInfo(number, document.name, page, (width, height), mm, label, bool(bare), digest)


def page_words(catalogue: Catalogue, document: Document, page: int) -> PageWords:
    info = page_info(catalogue, document, page)
    return unpack_words(catalogue.page_row("extras", info.id)[1], info.aspect)


def picture(catalogue: Catalogue, document: Document, page: int, side: int | None, sharp: bool) -> Colour:
    if side is not None and not 1 <= side <= MAX_SIDE:
        raise UsageError(f"a picture's side must be from 1 to {MAX_SIDE} pixels")
    info = page_info(catalogue, document, page)
    if sharp:
        with suppress(Unreadable, OSError):
            if is_unchanged(document):
                reader = Reader.of(document.source)
                drawn = reader.draw_page(
                    reader.list_pages()[page - 1], side or min(2 * max(info.size), MAX_SIDE)
                )
                stop_idle_soon()
                if reader.is_pdf or _shows_the_same(drawn, read_ink(catalogue, info.id)):
                    return drawn
    ink = read_ink(catalogue, info.id)
    colour = catalogue.page_row("extras", info.id)[0]
    return coloured(resized(ink, sized(info.aspect, side)) if side else ink, colour)


def _shows_the_same(drawn: Colour, ink: Gray) -> bool:
    """A photograph's file does not, if only the sheet in it was indexed."""
    one, other = (resized(each, (32, 32)).ravel().astype(float) for each in (as_gray(drawn), ink))
    one, other = one - one.mean(), other - other.mean()
    return bool(one @ other >= 0.9 * np.linalg.norm(one) * np.linalg.norm(other))


def is_unchanged(document: Document) -> bool:
    source = source_at(os.path.abspath(document.source), document.name)
    if source.error:
        return False
    return source.stamp == document.stamp or content_hash(source.path) == document.sha256
