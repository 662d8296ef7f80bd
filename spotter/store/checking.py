"""Verifies every checksum of a library, and that its parts agree."""

from collections.abc import Callable, Iterator
from contextlib import nullcontext, suppress
from functools import partial

import numpy as np

from spotter.core.paths import writable
from spotter.errors import SpotterError
from spotter.store.catalogue import TABLES, Catalogue
from spotter.store.database import Database, checksum
from spotter.store.folder import writing
from spotter.store.media import fault_of
from spotter.store.pins import Pins
from spotter.store.segments import read_segments

_PAGE_TABLES = ("pages", "inks", "extras")


def find_damage(catalogue: Catalogue, pins: Pins) -> Iterator[str]:
    """One line for each fault."""
    folder = catalogue.path.parent
    with writing(folder) if writable(folder) else nullcontext():  # A merge would look like damage.
        yield from _faults(partial(_check_rows, catalogue, TABLES))
        yield from _faults(partial(_check_segments, catalogue))
    yield from _faults(lambda: _check_rows(pins, pins.tables()))
    yield from _faults(partial(_check_media, pins))


def _faults(check: Callable[[], Iterator[object]]) -> Iterator[str]:
    try:
        yield from map(str, check())
    except SpotterError as error:
        yield str(error)


def _check_rows(database: Database, tables: tuple[str, ...]) -> Iterator[object]:
    for table in tables:
        with database.connected() as connection:
            rows = connection.execute(f"SELECT * FROM {table}")
            wrong = [row[0] for row in rows if checksum(row[:-1]) != row[-1]]
        for key in wrong:
            owner = isinstance(database, Catalogue) and table in _PAGE_TABLES and database.document_of(key)
            what = f"page {key - owner.first + 1} of {owner.name}" if owner else f"row {key!r} of {table}"
            yield database.damaged(f"wrong checksum for {what}")
    if tables and (verdict := database.execute("PRAGMA integrity_check(1)")[0][0]) != "ok":
        yield database.damaged(" ".join(verdict.split()))


def _check_media(pins: Pins) -> Iterator[object]:
    with suppress(SpotterError):  # The damaged rows have been named.
        for name in sorted(pins.files()):
            if fault := fault_of(pins.media.path / name):
                yield f"{pins.media.path / name}: {fault}; pin the file again"


def _check_segments(catalogue: Catalogue) -> Iterator[object]:
    segments = read_segments(catalogue)
    for segment in segments:
        try:
            segment.open(catalogue.path.parent).close()
            segment.verify(catalogue.path.parent)
        except SpotterError as error:
            yield error
        except OSError as error:
            yield f"{error.filename}: {error.strerror}"
    listed = [page for document in catalogue.documents("ORDER BY first") for page in document.ids]
    held = {table: [row[0] for row in catalogue.execute(f"SELECT id FROM {table}")] for table in _PAGE_TABLES}
    held["segments"] = [page for segment in segments for page in segment.live.tolist()]
    for table, pages in held.items():
        if not np.array_equal(np.sort(pages), listed):
            yield catalogue.damaged(f"{table} and documents disagree")
