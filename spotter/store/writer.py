"""Changes a library. Files are written first, and one transaction of the catalogue then makes them count."""

import json
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from spotter.errors import SpotterError
from spotter.features.method import Arrays, Method
from spotter.store.catalogue import Catalogue, Document
from spotter.store.compaction import next_merge
from spotter.store.folder import sync_folder, writing
from spotter.store.segments import SUFFIX, merge_segments, read_segments, segment_path, write_segment

# Described pages that wait in memory for their table: some hundreds of the default's.
_BATCH_BYTES = 12 << 20
_BATCH_PAGES = 1024


@dataclass(frozen=True)
class PreparedPage:
    """All that is kept of a page."""

    features: Arrays
    ink: bytes
    colour: bytes
    words: bytes
    size: tuple[int, int]
    mm: tuple[float, float] | None
    label: str | None
    bare: bool
    digest: int
    scanned: bool
    """It is a picture, and any words were recognised in it."""


class Writer:
    """Nothing shows, or outlasts a crash, until `commit`."""

    def __init__(self, catalogue: Catalogue, method: Callable[[], Method]) -> None:
        self.catalogue, self._folder, self._method = catalogue, catalogue.path.parent, method
        self.next_page: int = catalogue.fact("next_page")
        self._next_segment: int = catalogue.fact("next_segment")
        self._segments = read_segments(catalogue)
        self._stored = set(self._segments)
        self._batch: list[Arrays] = []
        self._batch_bytes = 0
        self._removed: list[range] = []

    def _begin(self) -> None:
        with self.catalogue.connected() as connection:
            if not connection.in_transaction:
                connection.execute("BEGIN IMMEDIATE")

    def add_page(self, page: PreparedPage) -> None:
        """It takes the id `next_page`, and must belong to a document or be dropped before the next commit."""
        self._begin()
        mm = page.mm or (None, None)
        self.catalogue.put("pages", self.next_page, *page.size, *mm, page.label, int(page.bare), page.digest)
        self.catalogue.put("inks", self.next_page, page.ink)
        self.catalogue.put("extras", self.next_page, page.colour, page.words)
        self.next_page += 1
        self._batch.append(page.features)
        self._batch_bytes += sum(column.nbytes for column in page.features.values())
        if self._batch_bytes >= _BATCH_BYTES or len(self._batch) >= _BATCH_PAGES:
            self._write_batch()

    def put_document(self, document: Document) -> None:
        self._begin()
        self.catalogue.put("documents", *document.row())

    def mark_template(self, name: str, template: bool) -> None:
        if template != (name in (names := self.catalogue.templates())):
            self._begin()
            self.catalogue.put("facts", "templates", json.dumps(sorted(names ^ {name})))

    def remove_document(self, document: Document) -> None:
        self.drop_pages(document.ids)
        self.catalogue.execute("DELETE FROM documents WHERE first = ?", document.first)

    def drop_pages(self, pages: range) -> None:
        self._begin()
        for table in ("pages", "inks", "extras"):
            self.catalogue.execute(f"DELETE FROM {table} WHERE id >= ? AND id < ?", pages.start, pages.stop)
        self._removed.append(pages)

    def _write_batch(self) -> None:
        pages = np.arange(self.next_page - len(self._batch), self.next_page, dtype=np.int64)
        table = self._method().pack(self._batch)
        self._segments.append(write_segment(self._folder, self._next_segment, pages, table))
        self._next_segment += 1
        self._batch, self._batch_bytes = [], 0

    def _mark_removed(self) -> None:
        removed = np.concatenate([np.arange(pages.start, pages.stop) for pages in self._removed])
        for index, segment in enumerate(self._segments):
            if (gone := np.isin(segment.pages, removed)).any():
                self._segments[index] = replace(segment, pages=np.where(gone, -1, segment.pages))
        self._segments = [segment for segment in self._segments if len(segment.live)]
        self._removed = []
        with self.catalogue.connected() as connection:  # Python's sqlite3 frees one block for each call.
            for _ in range(connection.execute("PRAGMA freelist_count").fetchone()[0]):
                connection.execute("PRAGMA incremental_vacuum(1)")

    def commit(self) -> None:
        if self._batch:
            self._write_batch()
        if self._removed:
            self._mark_removed()
        if changed := self._stored != set(self._segments):
            self._begin()
            for segment in self._stored.difference(self._segments):
                self.catalogue.execute("DELETE FROM segments WHERE id = ?", segment.id)
            for segment in set(self._segments) - self._stored:
                self.catalogue.put("segments", *segment.row())
            self.catalogue.put("facts", "generation", self.catalogue.fact("generation") + 1)
            self.catalogue.put("facts", "segments", len(self._segments))
            self.catalogue.put("facts", "next_page", self.next_page)
            self.catalogue.put("facts", "next_segment", self._next_segment)
            sync_folder(self._folder)
        with self.catalogue.connected() as connection:
            connection.commit()
        self._stored = set(self._segments)
        if changed:
            _sweep(self.catalogue)

    def merge(self, final: bool) -> None:
        """After a commit: merge what is due, which is less while more is to come."""
        while run := next_merge(
            [len(segment.live) for segment in self._segments],
            [len(segment.pages) for segment in self._segments],
            final,
        ):
            chosen = slice(run.start, run.stop)
            merged = merge_segments(self._folder, self._next_segment, self._segments[chosen], self._method())
            self._segments[chosen] = [merged]
            self._next_segment += 1
            self.commit()


def _sweep(catalogue: Catalogue) -> None:
    """Delete the tables that the catalogue does not name: merged ones, and those of an unfinished change."""
    folder = catalogue.path.parent
    named = {segment_path(folder, segment.id) for segment in read_segments(catalogue)}
    for path in set(folder.glob(f"{'[0-9]' * 8}{SUFFIX}")) - named:
        with suppress(OSError):  # Windows keeps a file that a reader has mapped. A later sweep gets it.
            path.unlink()


@contextmanager
def open_writer(folder: Path, method: Callable[[], Method]) -> Iterator[Writer]:
    with writing(folder), closing(Catalogue(folder, to_write=True)) as catalogue:
        try:
            yield Writer(catalogue, method)
        finally:
            with suppress(SpotterError), catalogue.connected() as connection:
                connection.rollback()
                _sweep(catalogue)
                connection.execute("PRAGMA busy_timeout = 1000")
                connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
