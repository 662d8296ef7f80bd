"""The catalogue: one SQLite file that says what a library holds. docs/format.md describes it."""

import atexit
import os
import re
import shutil
import sqlite3
import threading
import weakref
import zlib
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from spotter.errors import SpotterError
from spotter.paths import sqlite_uri, writable

CATALOGUE = "spotter.sqlite"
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


def as_text(name: str) -> str:
    """Spell out the bytes of a file name that are not UTF-8: they would break every JSON line."""
    return re.sub("[\ud800-\udfff]", lambda odd: f"\\x{ord(odd[0]) & 0xFF:02x}", name)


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
        _databases.add(self)

    def _connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect(
            self._address(), timeout=60, isolation_level=None, check_same_thread=False, uri=True
        )
        connection.execute("PRAGMA cell_size_check = ON")
        connection.execute("PRAGMA synchronous = FULL")
        connection.execute("PRAGMA secure_delete = FAST")  # Or removing would write as much as adding.
        return connection

    def _address(self) -> str:
        return f"{sqlite_uri(self.path.absolute())}?mode=rw"

    @contextmanager
    def connected(self) -> Iterator[sqlite3.Connection]:
        with self._lock:
            try:
                if self._connection is None:
                    self._connection = self._connect()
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
                self._connection.close()
            self._connection = None

    __del__ = close

    def rest(self) -> None:
        """Close unless in use. The next call connects again."""
        if self._lock.acquire(timeout=1):
            if self._connection and not self._connection.in_transaction:
                self.close()
            self._lock.release()


_databases: weakref.WeakSet[Database] = weakref.WeakSet()


def _rest_all() -> None:
    for database in list(_databases):
        database.rest()


atexit.register(_rest_all)  # The last to close folds the log into the file.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_rest_all)  # A connection that crosses a fork can damage its file.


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
            "SELECT key, value FROM facts WHERE key = 'generation' "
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
