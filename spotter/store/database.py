"""An SQLite file whose every row has a checksum."""

import atexit
import os
import sqlite3
import threading
import weakref
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from spotter.core.paths import sqlite_uri
from spotter.errors import SpotterError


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
