"""Adds the pages in pictures to one document, unless it has them already."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from spotter.core.arrays import Colour, Gray
from spotter.documents.ocr import check_language
from spotter.documents.page import Unreadable
from spotter.documents.pictures import as_gray
from spotter.features.method import Index
from spotter.indexing.editing import check_name
from spotter.library import Library
from spotter.recognition.stills import locate
from spotter.scanning.sheets import find_pages
from spotter.store.snapshot import Snapshot

_SAME_AREA = 0.6  # The share of a learnt page that another picture of it shows.


class NoPage(Unreadable):
    """A picture shows none."""


@dataclass(frozen=True)
class Learnt:
    """What became of a page that was shown. One that is `added` would survive a crash."""

    status: Literal["added", "known"]
    page: int
    bare: bool = False
    """It has too little on it to be recognised."""


class Learner:
    """With `replace`, a document of that name goes once there is a page to take its place."""

    def __init__(self, library: Library, name: str, ocr: str | None = None, replace: bool = False) -> None:
        check_name(name)
        if ocr:
            check_language(ocr)
        self._library, self._name, self._ocr, self._replacing = library, name, ocr, replace
        self._turns = 0
        if not replace:
            with library.editing(name) as document:  # Refuses one that came from a file.
                document.append([], ocr)

    def photograph(self, picture: Colour, same_camera: bool = False) -> list[Learnt]:
        """Raises NoPage. Under the `same_camera`, pages likely lie as before."""
        scan = find_pages(picture, self._turns if same_camera else 0)
        if not scan.pages:
            raise NoPage("the sheet in it is blank" if scan.blank else "no sheet of paper was found in it")
        self._turns = scan.turns
        return [self.page(sheet.picture(picture)) for sheet in scan.pages]

    def page(self, flat: Colour) -> Learnt:
        if not self._replacing:
            for spot in locate(_OneDocument(self._library.snapshot(), self._name), as_gray(flat)):
                if math.prod(np.ptp(spot.region, axis=0)) > _SAME_AREA:
                    return Learnt("known", spot.page)
        with self._library.editing(self._name, self._replacing) as document:
            number = document.append([flat], self._ocr)
        self._replacing = False
        return Learnt("added", number, self._library.page(self._name, number).bare)


class _OneDocument:
    """A library in which no other document has pages."""

    def __init__(self, snapshot: Snapshot, document: str) -> None:
        self._snapshot, self._document = snapshot, document

    @property
    def index(self) -> Index:
        return self._snapshot.index

    def name(self, page: int) -> tuple[str, int] | None:
        name = self._snapshot.name(page)
        return name if name and name[0] == self._document else None

    def ink(self, page: int) -> Gray:
        return self._snapshot.ink(page)

    def is_template(self, page: int) -> bool:
        return False

    def digest(self, page: int) -> int:
        return self._snapshot.digest(page)
