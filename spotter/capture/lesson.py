"""The copies of pages that have been shown. Those that are out of view lie in a temporary file."""

import json
import os
import tempfile
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import BinaryIO, NamedTuple

import cv2
import numpy as np

from spotter.capture.chapters import GLIMPSE, shown, title_of
from spotter.capture.comparing import CleanPage
from spotter.capture.pdf import Page, image_object, picture_of, write_pdf
from spotter.capture.writing import Marks, Writing, kept_share
from spotter.core.arrays import Colour
from spotter.documents.words import Word
from spotter.errors import Missing
from spotter.imaging.resize import resized, sized
from spotter.library import Library
from spotter.results import PageName, Spot

_SIDES = 1280, 2000  # The least and the most pixels on the long side of a page's writing.
_FINER = 1.75  # The clean page's pixels to one of those: about 200 dpi.
_USUAL_MM = 297  # The long side of a page whose size is not known.
_COMPARED = 64  # The latest copies of a page that one in view may be.
_PREPARED = 4  # Pages that stay ready, since a hand can make one be lost and found again and again.
_TOGETHER = 1.0  # Seconds within which pages come into view as a spread, and so keep their own order.


class _Stored(NamedTuple):
    offset: int
    size: int


class _Print(NamedTuple):
    name: PageName
    points: tuple[float, float]
    picture: _Stored
    words: _Stored


@dataclass(frozen=True)
class _Copy:
    print: _Print
    order: tuple[int, float]
    """The source, and the time at which it was first shown."""
    writing: _Stored | None
    marks: _Stored
    """The masks of its settled writing, and of the paper that was seen."""


@dataclass
class _Showing:
    print: _Print
    page: CleanPage
    order: tuple[int, float]
    start: float
    end: float
    is_photograph: bool
    writing: Writing = field(init=False)

    def __post_init__(self) -> None:
        self.writing = Writing(self.page.size)


class Lesson:
    """For one thread. Give it a few frames a second of each source, and every photograph."""

    def __init__(self, library: Library) -> None:
        self._library = library
        self._spool = tempfile.TemporaryFile()  # noqa: SIM115 - the system deletes it, even after a kill.
        self._prints: dict[tuple[PageName, int], _Print] = {}
        self._prepared = lru_cache(_PREPARED)(self._prepare)
        self._copies: list[_Copy] = []
        self._showings: dict[tuple[int, str, PageName], _Showing] = {}

    def update(
        self, frame: Colour, spots: Sequence[Spot], time: float, source: int = 0, is_photograph: bool = False
    ) -> None:
        """The spots should come from a `Spotter` with `pointer=True`, so that they say where hands are."""
        present = {(source, spot.id, PageName(spot.document, spot.page)) for spot in spots}
        for key in [key for key in self._showings if key[0] == source and key not in present]:
            self._file(self._copies, self._showings.pop(key), was_lost=True)
        for spot in shown(spots):
            key = source, spot.id, PageName(spot.document, spot.page)
            if key not in self._showings:
                try:
                    self._showings[key] = self._begin(key[2], source, time, is_photograph)
                except Missing:  # It has just been removed from the library.
                    continue
            showing = self._showings[key]
            showing.end = time
            if not (look := showing.page.look(frame, spot)) or not (
                is_photograph or showing.writing.is_steady(look)
            ):
                continue
            if showing.writing.is_other_copy(look):
                self._file(self._copies, showing, was_lost=True)
                showing = self._showings[key] = replace(showing, order=(source, time), start=time)
            showing.writing.add(look, is_photograph)

    def end(self, source: int = 0) -> None:
        """Its last frame has been given."""
        for key in [key for key in self._showings if key[0] == source]:
            self._file(self._copies, self._showings.pop(key), was_lost=False)

    def write(self, file: BinaryIO) -> int:
        """The PDF as things stand. Gives its number of pages, and writes nothing if there are none."""
        copies = self._copies.copy()
        for showing in self._showings.values():
            self._file(copies, showing, was_lost=False)
        if copies:
            write_pdf(file, self._pages(copies))
        return len(copies)

    def close(self) -> None:
        self._spool.close()

    def _store(self, data: bytes) -> _Stored:
        offset = self._spool.seek(0, os.SEEK_END)
        return _Stored(offset, self._spool.write(data))

    def _load(self, stored: _Stored) -> bytes:
        self._spool.seek(stored.offset)
        return self._spool.read(stored.size)

    def _begin(self, name: PageName, source: int, time: float, is_photograph: bool) -> _Showing:
        printed, page = self._prepared(name, self._library.page(*name).digest)
        others = (each for each in self._showings.values() if each.order[0] == source)
        order = min([(source, time), *(each.order for each in others if time - each.start < _TOGETHER)])
        return _Showing(printed, page, order, time, time, is_photograph)

    def _prepare(self, name: PageName, digest: int) -> tuple[_Print, CleanPage]:
        """All that the PDF needs is stored now, since the library may change during the lesson."""
        info = self._library.page(*name)
        side = int(np.clip(max(info.size), *_SIDES))
        picture = self._library.picture(*name, round(_FINER * side), sharp=True)
        if (name, digest) not in self._prints:
            width, height = info.mm or np.divide(info.size, max(info.size)) * _USUAL_MM
            words = [[word.text, word.box, 0, 0, word.glued] for word in self._library.words(*name).words]
            stored = self._store(image_object(picture)), self._store(json.dumps(words).encode())
            self._prints[name, digest] = _Print(name, (width * 72 / 25.4, height * 72 / 25.4), *stored)
        return self._prints[name, digest], CleanPage(resized(picture, sized(info.aspect, side)))

    def _file(self, copies: list[_Copy], showing: _Showing, was_lost: bool) -> None:
        """Put a showing among the copies: into the one whose writing it has, or else as a new one."""
        if was_lost and not showing.is_photograph and showing.end - showing.start < GLIMPSE / 2:
            return
        history, picture = showing.writing.history, showing.writing.picture(was_lost)
        best: tuple[float, int, Marks] | None = None
        for place in [n for n, copy in enumerate(copies) if copy.print == showing.print][-_COMPARED:]:
            masks = np.frombuffer(zlib.decompress(self._load(copies[place].marks)), np.uint8)
            old = Marks(*masks.reshape(2, *history.known.shape))
            if (share := kept_share(old, history)) is not None and (not best or share >= best[0]):
                best = share, place, old
        order, marks = showing.order, Marks(showing.writing.settled, history.known)
        if best:
            earlier, old = copies.pop(best[1]), best[2]
            if earlier.writing:
                cv2.copyTo(picture_of(self._load(earlier.writing)), ~marks.known, picture)
            still_there = old.marked & (~marks.known | showing.writing.present)
            order, marks = (
                min(order, earlier.order),
                Marks(marks.marked | still_there, marks.known | old.known),
            )
        writing = self._store(image_object(picture, lossless=True)) if picture.min() < 255 else None
        copies.append(
            _Copy(showing.print, order, writing, self._store(zlib.compress(np.array(marks).tobytes(), 1)))
        )

    def _pages(self, copies: list[_Copy]) -> Iterator[Page]:
        for copy in sorted(copies, key=lambda each: (each.order, each.print.name)):
            name, points, picture, words = copy.print
            writing = self._load(copy.writing) if copy.writing else None
            text = [Word(*each) for each in json.loads(self._load(words))]
            yield Page(title_of([name]), points, self._load(picture), text, writing)
