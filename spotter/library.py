"""`Library`: the public face that joins the store to recognition."""

import json
import logging
import os
import threading
import time
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from spotter.core.arrays import Colour, LazyColour
from spotter.core.paths import as_text
from spotter.documents.discovery import walk
from spotter.documents.pictures import Picture, as_gray, colour_of
from spotter.documents.words import PageWords
from spotter.errors import Missing, SpotterError, UsageError
from spotter.features.method import Method
from spotter.indexing.naming import document_meant
from spotter.pin import NOTE_KINDS, Note, Pin
from spotter.pinning import importing
from spotter.pinning.entries import checked_text
from spotter.pinning.lookup import Lookup
from spotter.settings import Settings
from spotter.store import pages
from spotter.store.catalogue import Document
from spotter.store.folder import open_catalogue
from spotter.store.method_spec import MethodSpec, read_model
from spotter.store.pins import Pins
from spotter.store.snapshot import Snapshot
from spotter.store.writer import open_writer

if TYPE_CHECKING:
    from spotter.indexing.editing import Editor
    from spotter.indexing.pipeline import Outcome, Progress
    from spotter.patterns.finder import Finder
    from spotter.patterns.hit import Hit
    from spotter.reading.view import Reading
    from spotter.results import Spot, Spots

DEFAULT_METHOD = "cells"
_ANOTHER = "index into a new library to change that"
_LOOK_SECONDS = 0.25  # Between looks for another process's changes.

log = logging.getLogger(__name__)


class Sizes(NamedTuple):
    total: int
    """Bytes on disk."""
    search: int
    """Those of them that searching keeps in memory."""


class Library:
    """A folder of indexed pages. Threads may share one, and any number of processes may open it.

    `method` is a name, `module:Class` or a class. It is chosen when the library is made, and needs giving
    again only if it is the user's own: opening a library never imports code that the caller did not name.
    `mapped` maps the tables instead of reading them, which suits a process that asks little and ends.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        *,
        create: bool = True,
        method: str | type | None = None,
        method_options: Mapping[str, Any] | None = None,
        mapped: bool = False,
    ) -> None:
        self.path = Path(path).expanduser().absolute()
        self._named, self._mapped = method, mapped
        name = f"{method.__module__}:{method.__qualname__}" if isinstance(method, type) else method
        options = {key.replace("-", "_"): value for key, value in (method_options or {}).items()}

        def new_facts() -> dict[str, object]:
            spec = MethodSpec(_method_class(method or DEFAULT_METHOD), None, options)
            return {"method": name or DEFAULT_METHOD, **spec.facts()}

        self._catalogue = open_catalogue(self.path, new_facts if create else None)
        self.method_name: str = self._catalogue.fact("method")
        self.method_options: dict[str, Any] = json.loads(self._catalogue.fact("options"))
        if name not in (None, self.method_name):
            raise UsageError(f"{path}: made with the method {self.method_name}; {_ANOTHER}")
        for key, value in options.items():
            if (kept := self.method_options).get(key) != value:
                made = f"with {key} = {kept[key]!r}" if key in kept else "without it"
                raise UsageError(f"{path}: {key} is {value!r}, but the library was made {made}; {_ANOTHER}")
        self._pins = Pins(self.path)
        self.pinned = Lookup(self._catalogue, self._pins, self.snapshot)
        """The pins on each page, for code that asks in every frame."""
        self._finders: dict[str, Finder] = {}
        self._looking = threading.Lock()
        self._method_state = self._catalogue.method_state()
        self._snapshot: Snapshot | None = Snapshot(self._catalogue, lambda: self.method, None, mapped)
        self._next_look, self._trouble = time.monotonic() + _LOOK_SECONDS, ""

    @cached_property
    def _spec(self) -> MethodSpec:
        if ":" in self.method_name and self._named is None:
            raise SpotterError(
                f"{self.path}: made with the method {self.method_name!r}, which is not part of spotter; "
                "if you trust that code, name it with --method"
            )
        model = read_model(self._catalogue.fact("model"))
        return MethodSpec(_method_class(self._named or self.method_name), model, self.method_options)

    @cached_property
    def method(self) -> Method:
        return self._spec.build()

    def add(self, *paths: str | os.PathLike[str], **options: Any) -> list[str]:
        """Index PDFs, images and folders, with the options of `adding`. Gives the new and changed documents.

        If some files cannot be used, the rest are added, and then a SpotterError names them.
        """
        from spotter.indexing.pipeline import Outcome

        added, failures = [], []
        for event in self.adding(*paths, **options):
            if isinstance(event, Outcome) and event.status == "failed":
                failures.append(f"{event.path}: {event.cause}")
            elif isinstance(event, Outcome) and event.status != "unchanged":
                added.append(event.document)
        if failures:
            raise SpotterError("; ".join(failures))
        return added

    def adding(
        self,
        *paths: str | os.PathLike[str],
        ocr: str | None = None,
        replace: bool = False,
        template: bool | None = None,
        crop: bool = True,
        jobs: int | None = None,
        scheduler: str | None = None,
    ) -> "Generator[Outcome | Progress]":
        """`add`, step by step. The options are those of `spotter index`."""
        from spotter.core.workers import Pool
        from spotter.documents.ocr import check_language
        from spotter.indexing.pipeline import Indexing

        if ocr:
            check_language(ocr)
        spec = self._spec
        try:
            with Pool(jobs, scheduler) as pool, open_writer(self.path, lambda: self.method) as writer:
                indexing = Indexing(writer, self._pins, spec, ocr, replace, template, crop)
                yield from indexing.run(walk(paths), pool)
                self._look()  # Windows lets the writer delete merged tables only once they are closed here.
        finally:
            self._look()

    @contextmanager
    def editing(self, document: str, anew: bool = False) -> "Generator[Editor]":
        """Add, drop and turn the pages of a learnt document."""
        from spotter.indexing.editing import Editor

        try:
            with open_writer(self.path, lambda: self.method) as writer:
                yield Editor(writer, self._pins, self._spec.for_thread(), document, anew)
        finally:
            self._look()

    def remove(self, *documents: str | os.PathLike[str]) -> list[str]:
        """Take documents out, by name or by their file's path. If one is unknown, none is. Pins are kept."""
        from spotter.indexing.pipeline import remove_document

        with open_writer(self.path, lambda: self.method) as writer:
            found = dict.fromkeys(document_meant(self._catalogue, text) for text in documents)
            for document in found:
                remove_document(writer, self._pins, document)
                writer.mark_template(document.name, False)
            writer.commit()
            self._look()
            try:
                if ":" not in self.method_name or self._named:
                    writer.merge(final=True)
            except (SpotterError, OSError) as error:  # The documents are gone all the same.
                log.warning("removed, but the tables could not be compacted: %s", error)
            self._look()
        return [document.name for document in found]

    def snapshot(self) -> Snapshot:
        """The library's present state: the same object until it changes."""
        snapshot = self._snapshot
        return self._look() if snapshot is None or time.monotonic() >= self._next_look else snapshot

    def _look(self) -> Snapshot:
        with self._looking:
            catalogue, last = self._catalogue, self._snapshot
            try:
                catalogue.catch_up()
                if last is None or catalogue.state() != last.state:
                    if catalogue.method_state() != self._method_state:
                        raise catalogue.replaced()
                    last = self._snapshot = Snapshot(catalogue, lambda: self.method, last, self._mapped)
            except (SpotterError, OSError) as error:  # A camera goes on with what it has.
                if last is None:
                    raise
                if str(error) != self._trouble:
                    log.warning("%s", error)
                self._trouble = str(error)
            self._next_look = time.monotonic() + _LOOK_SECONDS
            return last

    def locate(self, image: Picture, settings: Settings | None = None, colour: LazyColour = None) -> "Spots":
        """The pages in a still: a grey or BGR array, or a picture file. `colour` is as for `Spotter`."""
        from spotter.pinning.spots import with_pins
        from spotter.recognition.stills import locate

        grey, colour = as_gray(image), colour or colour_of(image)
        spots = locate(self.snapshot(), grey, settings, lambda name: bool(self.pinned.on(*name)), colour)
        return with_pins(spots, self.pinned, self)

    def find(
        self,
        pattern: Picture,
        *,
        method: str = "exact",
        limit: int | None = None,
        progress: Callable[[int, int], None] | None = None,
    ) -> "list[Hit]":
        """Every place where a logo, stamp or figure occurs, best first."""
        from spotter.patterns.finder import Finder

        if method not in self._finders:
            self._finders.setdefault(method, Finder(self.cache_folder("patterns"), method))
        return self._finders[method].find(self.snapshot(), as_gray(pattern), limit=limit, progress=progress)

    def read(self, spot: "Spot") -> "Reading":
        """The text that a spot has in view."""
        from spotter.reading.view import read

        return read(self, spot)

    def documents(self) -> list[Document]:
        """In the order of their names."""
        return self._catalogue.documents()

    def document(self, name: str) -> Document:
        if document := self._catalogue.document(name):
            return document
        raise Missing(f"{name}: no such document")

    def page(self, document: str, page: int) -> pages.PageInfo:
        return pages.page_info(self._catalogue, self.document(document), page)

    def bare_pages(self) -> list[tuple[str, int]]:
        """The pages that have too little on them to be recognised."""
        snapshot = self.snapshot()
        names = (snapshot.name(row[0]) for row in self._catalogue.select("pages", "WHERE bare"))
        return sorted(filter(None, names))

    def picture(self, document: str, page: int, side: int | None = None, sharp: bool = False) -> Colour:
        """In BGR, `side` pixels on its long side. `sharp` draws from the original file, if unchanged."""
        return pages.picture(self._catalogue, self.document(document), page, side, sharp)

    def words(self, document: str, page: int) -> PageWords:
        return pages.page_words(self._catalogue, self.document(document), page)

    def pin(
        self,
        document: str,
        source: importing.Source,
        layer: str | None = None,
        *,
        replace: bool = False,
        trusted: bool = True,
    ) -> list[Pin]:
        """Pin a list of entries, or a JSON file or a PDF, by its path or as bytes. If any is wrong, none is.

        `layer` is for those that name none. With `replace`, a PDF may have other print altogether, as a
        translation has. Entries that are not `trusted` cannot name files of this machine.
        """
        found = self._meant(document)
        return importing.pin(self._catalogue, self._pins, found, source, layer, replace, trusted)

    def pins(self, document: str | None = None, page: int | None = None) -> list[Pin]:
        """By document and page. One that is `lost` is listed under the number of the page that it was on."""
        if document is None:
            return [pin for each in self.documents() for pin in self.pinned.of(each)]
        found = self._meant(document)
        if page is not None:
            self.page(found.name, page)
        return [pin for pin in self.pinned.of(found) if page in (None, pin.page)]

    def unpin(self, document: str, *ids: str, layer: str | None = None) -> list[Pin]:
        """Remove pins by their ids, and all of a `layer`. If one is unknown, none is removed."""
        name = as_text(os.fspath(document))
        if not self._pins.of(name):  # A removed document still has its pins.
            name = self._meant(document).name
        chosen = {pin.id: pin for pin, _ in self._pins.of(name) if pin.id in ids or pin.layer == layer}
        if unknown := [each for each in ids if each not in chosen]:
            raise Missing(f"{name} has no pin {unknown[0]!r}")
        if layer is not None and all(pin.layer != layer for pin in chosen.values()):
            raise Missing(f"{name} has no layer {layer!r}")
        if chosen:
            self._pins.change(name, goes=lambda pin: pin.id in chosen)
        return list(chosen.values())

    def _meant(self, document: str) -> Document:
        return self._catalogue.document(os.fspath(document)) or document_meant(self._catalogue, document)

    def layers(self) -> list[str]:
        return self._pins.layers()

    def notes(self, document: str, page: int) -> list[Note]:
        """The page's pins that are notes or highlights."""
        return [
            Note.of(pin) for pin in self.pins(self.document(document).name, page) if pin.kind in NOTE_KINDS
        ]

    def add_note(
        self,
        document: str,
        page: int,
        box: Sequence[float],
        text: str = "",
        kind: str = "note",
        phrase: str = "",
    ) -> Note:
        return Note.of(importing.add_note(self._pins, self.page(document, page), box, text, kind, phrase))

    def edit_note(self, note: int, text: str) -> None:
        self._pins.change_note(note, checked_text("text", text or ""))

    def remove_note(self, note: int) -> None:
        self._pins.change_note(note, None)

    def cache_folder(self, name: str) -> Path:
        """A place for data that can be derived again. It will not exist if the library is read-only."""
        folder = self.path / "cache" / name
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
        return folder

    def size(self) -> Sizes:
        total = 0
        for path in self.path.rglob("*"):
            with suppress(FileNotFoundError):
                total += path.stat().st_size if path.is_file() and not path.name.endswith("-shm") else 0
        return Sizes(total, sum(segment.size for segment in self.snapshot().segments))

    def check(self) -> list[str]:
        """Verify every checksum. Gives a line for each fault."""
        from spotter.store.checking import find_damage

        with closing(open_catalogue(self.path, None)) as catalogue:
            return list(find_damage(catalogue, self._pins))

    def close(self) -> None:
        """Let go of the files. Any later call opens them again."""
        with self._looking:
            self._snapshot, self._finders = None, {}
        self._catalogue.close()
        self._pins.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Library({str(self.path)!r})"


def _method_class(method: str | type) -> Any:
    if isinstance(method, type):
        return method
    if method == DEFAULT_METHOD:
        from spotter.features.default import Cells

        return Cells
    from spotter.methods import load

    return load(method)
