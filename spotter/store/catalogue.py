"""The catalogue: one SQLite file that says what a library holds. docs/format.md describes it."""

import os
import sqlite3
import threading
import weakref
import zlib
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from spotter.errors import SpotterError

CATALOGUE = "spotter.sqlite"
FORMAT = 1
_APPLICATION = int.from_bytes(b"Spot")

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


class Missing(SpotterError, KeyError):
    """The library has no such document, page or note."""

    __str__ = SpotterError.__str__


@dataclass(frozen=True)
class Document:
    first: int
    """The id of its first page. The others follow."""
    name: str
    pages: int
    source: str
    """The file that it was read from."""
    stamp: str = field(repr=False)
    sha256: str = field(repr=False)
    ocr: str | None = field(repr=False)

    @classmethod
    def from_row(cls, row: Sequence[Any]) -> "Document":
        return cls(row[0], row[1], row[2], os.fsdecode(row[3]), *row[4:])

    def row(self) -> tuple[Any, ...]:
        return self.first, self.name, self.pages, os.fsencode(self.source), self.stamp, self.sha256, self.ocr


def checksum(row: Sequence[object]) -> int:
    crc = 0
    for value in row:
        crc = zlib.crc32(b"\0", zlib.crc32(value if isinstance(value, bytes) else str(value).encode(), crc))
    return crc


class Database:
    """A connection to a file of checksummed rows. Threads may share it, and its errors name the file."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = threading.RLock()
        self._connection: sqlite3.Connection | None = None
        self._process = os.getpid()

    def _connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect(
            self._address(), timeout=60, isolation_level=None, check_same_thread=False, uri=True
        )
        weakref.finalize(self, _close, connection, os.getpid())
        connection.execute("PRAGMA cell_size_check = ON")
        return connection

    def _address(self) -> str:
        return f"{self.path.absolute().as_uri()}?mode=rw"

    @contextmanager
    def connected(self) -> Iterator[sqlite3.Connection]:
        with self._lock:
            try:
                if self._connection is None or self._process != os.getpid():  # None survives a fork.
                    self._connection, self._process = self._connect(), os.getpid()
                yield self._connection
            except (sqlite3.Error, UnicodeDecodeError) as error:
                kind = getattr(error, "sqlite_errorname", "")
                if kind.startswith(("SQLITE_FULL", "SQLITE_IOERR")):
                    raise SpotterError(f"{self.path}: {error}; is there space left on the disk?") from None
                if kind.startswith(("SQLITE_BUSY", "SQLITE_READONLY", "SQLITE_CANTOPEN")):
                    raise SpotterError(f"{self.path}: {error}") from None
                raise self.damaged(ascii(str(error))[1:-1]) from None

    def damaged(self, cause: str) -> SpotterError:
        return SpotterError(f"{self.path}: damaged or truncated ({cause})")

    def execute(self, statement: str, *values: object) -> list[Any]:
        with self.connected() as connection:
            return connection.execute(statement, values).fetchall()

    def select(self, table: str, condition: str = "", *values: object) -> list[Any]:
        """Whole rows less their checksums, which are verified."""
        rows = self.execute(f"SELECT * FROM {table} {condition}", *values)
        if any(checksum(row[:-1]) != row[-1] for row in rows):
            raise self.damaged(f"wrong checksum in {table}")
        return [row[:-1] for row in rows]

    def put(self, table: str, *row: object) -> None:
        self.execute(f"INSERT OR REPLACE INTO {table} VALUES ({'?, ' * len(row)}?)", *row, checksum(row))

    @contextmanager
    def transaction(self, kind: str = "DEFERRED") -> Iterator[None]:
        with self.connected() as connection, connection:
            connection.execute(f"BEGIN {kind}")
            yield

    def close(self) -> None:
        with self._lock:
            if self._connection:
                _close(self._connection, self._process)
            self._connection = None


def _close(connection: sqlite3.Connection, process: int) -> None:
    if process == os.getpid():
        with suppress(sqlite3.Error):
            connection.close()


class Catalogue(Database):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder / CATALOGUE)
        self.frozen = False
        """Opened as a file that cannot change, so that changes show only after `close`."""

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
        # SQLite cannot make its log in a read-only folder, but can follow one that a writer has made.
        self.frozen = not os.access(self.path.parent, os.W_OK) and not os.path.exists(f"{self.path}-wal")
        return super()._address() + ("&immutable=1" if self.frozen else "")

    def check_header(self) -> None:
        if self.execute("PRAGMA application_id") != [(_APPLICATION,)]:
            raise self.damaged("no spotter header")
        [(version,)] = self.execute("PRAGMA user_version")
        if version > FORMAT:
            raise SpotterError(
                f"{self.path.parent}: the library has format version {version}, which is newer than this "
                f"spotter's {FORMAT}; upgrade spotter"
            )
        if self.path.stat().st_size % self.execute("PRAGMA page_size")[0][0]:
            raise self.damaged("its last block is incomplete")

    def fact(self, key: str) -> Any:
        for _, value in self.select("facts", "WHERE key = ?", key):
            return value
        raise self.damaged(f"no {key}")

    def documents(self, condition: str = "ORDER BY name", *values: object) -> list[Document]:
        return [Document.from_row(row) for row in self.select("documents", condition, *values)]

    def document(self, name: str) -> Document | None:
        plain = name.encode(errors="backslashreplace").decode()
        return next(iter(self.documents("WHERE name = ?", plain)), None)

    def document_of(self, page: int) -> Document | None:
        found = self.documents("WHERE first <= ? ORDER BY first DESC LIMIT 1", page)
        return found[0] if found and page < found[0].first + found[0].pages else None

    def page_row(self, table: str, page: int) -> Any:
        for row in self.select(table, "WHERE id = ?", page):
            return row[1:]
        if self.document_of(page):
            raise self.damaged(f"page {page} is not in {table}")
        raise Missing(f"{self.path.parent}: the page has been removed")
