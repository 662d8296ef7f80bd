"""The catalogue: one SQLite file that says what a library holds. docs/format.md describes it."""

import json
import os
import shutil
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from spotter.core.paths import CATALOGUE, as_text, writable
from spotter.errors import Missing, SpotterError
from spotter.store.database import Database

FORMAT = 1
_APPLICATION = int.from_bytes(b"Spot")
_LOG_BYTES = 1 << 16  # The space that an empty log and its index need.

# Every row ends with the checksum of its other columns.
_SCHEMA = f"""
PRAGMA page_size = 8192;
PRAGMA auto_vacuum = INCREMENTAL;
PRAGMA application_id = {_APPLICATION};
PRAGMA user_version = {FORMAT};
BEGIN;
CREATE TABLE facts (key TEXT PRIMARY KEY, value, crc) WITHOUT ROWID;
CREATE TABLE documents (first INTEGER PRIMARY KEY, name TEXT UNIQUE, pages, source, stamp, sha256, ocr, crc);
CREATE TABLE pages (id INTEGER PRIMARY KEY, width, height, width_mm, height_mm, label, bare, digest, crc);
CREATE TABLE inks (id INTEGER PRIMARY KEY, ink, crc);
CREATE TABLE extras (id INTEGER PRIMARY KEY, colour, words, crc);
CREATE TABLE segments (id INTEGER PRIMARY KEY, size, file_crc, layout, pages, crc);
COMMIT;
"""
TABLES = ("facts", "documents", "pages", "inks", "extras", "segments")


@dataclass(frozen=True)
class Document:
    first: int
    """The id of its first page. The others follow."""
    name: str
    pages: int
    source: str
    """The file that it was read from. Empty once that file has become another document."""
    stamp: str = field(repr=False)
    sha256: str = field(repr=False)
    ocr: str | None = field(repr=False)

    @classmethod
    def from_row(cls, row: Sequence[Any]) -> "Document":
        return cls(row[0], row[1], row[2], os.fsdecode(row[3]), *row[4:])

    @property
    def ids(self) -> range:
        return range(self.first, self.first + self.pages)

    def row(self) -> tuple[Any, ...]:
        return self.first, self.name, self.pages, os.fsencode(self.source), self.stamp, self.sha256, self.ocr


class Catalogue(Database):
    def __init__(self, folder: Path, to_write: bool = False) -> None:
        super().__init__(folder / CATALOGUE)
        self._to_write, self._frozen = to_write, False
        self._inode, self._stamp = self.path.stat().st_ino, self.stamp()

    @staticmethod
    def create(path: Path, facts: dict[str, object]) -> None:
        path.write_bytes(b"")
        with closing(Database(path)) as database:
            with database.connected() as connection:
                connection.executescript(_SCHEMA)
            with database.transaction():
                for key, value in facts.items():
                    database.put("facts", key, value)
            database.execute("PRAGMA journal_mode = WAL")  # So that a writer never holds up a camera.

    def _address(self) -> str:
        # Even reading makes SQLite start a log. Where it cannot, it must be told that the file never changes.
        folder = self.path.parent
        stuck = not writable(folder) or shutil.disk_usage(folder).free < _LOG_BYTES
        self._frozen = stuck and not self._to_write and not self._has_log()
        return super()._address() + ("&immutable=1" if self._frozen else "")

    def _has_log(self) -> bool:
        try:
            return os.path.getsize(f"{self.path}-wal") > 0
        except FileNotFoundError:
            return False

    def stamp(self) -> tuple[int, int]:
        """Differs once the file has been written to."""
        status = self.path.stat()
        return status.st_size, status.st_mtime_ns

    def catch_up(self) -> None:
        if self.path.stat().st_ino != self._inode:
            raise self.replaced()
        # SQLite cannot notice a file that is copied over its own, and would mix it with what it has cached.
        if self._stamp != (stamp := self.stamp()) or self._frozen:
            self._stamp = stamp
            self.close()

    def replaced(self) -> SpotterError:
        return SpotterError(f"{self.path.parent}: replaced by another library; restart to use that one")

    def state(self) -> list[Any]:
        """Differs whenever readers need a new snapshot, also between two libraries of one generation."""
        return self.execute(
            "SELECT key, value FROM facts WHERE key IN ('generation', 'templates') "
            "UNION ALL SELECT id, file_crc FROM segments"
        )

    def method_state(self) -> list[Any]:
        return self.execute("SELECT key, crc FROM facts WHERE key IN ('method', 'options', 'model')")

    def check_header(self) -> None:
        if self.execute("PRAGMA application_id") != [(_APPLICATION,)]:
            raise self.damaged("no spotter header")
        [(version,)] = self.execute("PRAGMA user_version")
        if version > FORMAT:
            raise SpotterError(
                f"{self.path.parent}: the library has format version {version}, which is newer than this "
                f"spotter's {FORMAT}; upgrade spotter"
            )
        # A full disk can leave a block half copied from the log, which then still holds all of it.
        if not self._has_log() and self.path.stat().st_size % self.execute("PRAGMA page_size")[0][0]:
            raise self.damaged("its last block is incomplete")

    def fact(self, key: str) -> Any:
        for _, value in self.select("facts", "WHERE key = ?", key):
            return value
        raise self.damaged(f"no {key}")

    def templates(self) -> set[str]:
        """The names of the documents that are blank forms."""
        return {
            name for _, value in self.select("facts", "WHERE key = 'templates'") for name in json.loads(value)
        }

    def documents(self, condition: str = "ORDER BY name", *values: object) -> list[Document]:
        return [Document.from_row(row) for row in self.select("documents", condition, *values)]

    def document(self, name: str) -> Document | None:
        plain = as_text(name)
        return next(iter(self.documents("WHERE name = ?", plain)), None)

    def document_of(self, page: int) -> Document | None:
        found = self.documents("WHERE first <= ? ORDER BY first DESC LIMIT 1", page)
        return found[0] if found and page < found[0].first + found[0].pages else None

    def page_with(self, document: Document, digest: int, near: int) -> int | None:
        """The number of the nearest page that has this ink."""
        same = self.execute(
            "SELECT id FROM pages WHERE id >= ? AND id < ? AND digest = ? ORDER BY abs(id - ?) LIMIT 1",
            *(document.ids.start, document.ids.stop, digest, document.first + near - 1),
        )
        return int(same[0][0]) - document.first + 1 if same else None

    def page_row(self, table: str, page: int) -> Any:
        for row in self.select(table, "WHERE id = ?", page):
            return row[1:]
        if self.document_of(page):
            raise self.damaged(f"page {page} is not in {table}")
        raise Missing(f"{self.path.parent}: the page has been removed")
