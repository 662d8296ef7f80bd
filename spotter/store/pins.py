"""A library's pins. They have a file of their own, so that no indexing delays or disturbs them."""

import json
import time
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from spotter.core.arrays import Box
from spotter.errors import Missing, SpotterError
from spotter.pin import MEDIA, NOTE_KINDS, Pin, usual_layer
from spotter.store.database import Database
from spotter.store.media import MediaFolder, fault_of

_FILE = "notes.sqlite"
_SCHEMA = """
CREATE TABLE notes
    (id INTEGER PRIMARY KEY AUTOINCREMENT, document, page, digest, box, text, kind, created, crc);
CREATE INDEX by_document ON notes (document);
"""
# The first release wrote only `notes`, so each of these may be absent. Their ids are those of its rows.
_LATER = {"anchors": "quote, words, ink", "phrases": "phrase", "details": "name, layer, media, more"}
_MORE = ("payload", "replace", "autoplay", "loop")

Placed = tuple[Pin, int]
"""A pin, and the digest of the ink that it lies on."""


@dataclass(frozen=True)
class Anchor:
    """What a pin lay on, kept from when its page leaves the library until it has a new one."""

    quote: str
    words: str
    """JSON, as `indexing/relocation.py` writes it."""
    ink: bytes


class Pins(Database):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder / _FILE)
        self.media = MediaFolder(folder)
        self.changes = 0
        """Those made through this object."""

    def stamp(self) -> tuple[int, ...]:
        """Differs once any process has changed a pin."""
        with suppress(OSError):
            status = self.path.stat()
            return self.changes, status.st_ino, status.st_size, status.st_mtime_ns
        return (self.changes,)

    def tables(self) -> tuple[str, ...]:
        """None until the first pin is written."""
        if not self.path.exists():
            return ()
        names = {name for (name,) in self.execute("SELECT name FROM sqlite_master")}
        if "notes" not in names:
            raise self.damaged("it has been emptied; restore it from a backup, or delete it")
        return tuple(name for name in ("notes", *_LATER) if name in names)

    def of(self, document: str, digest: int | None = None) -> list[Placed]:
        """In the order in which they were first pinned. With a `digest`, only those on that ink."""
        with self._reading():
            return self._where("document = ? AND digest = coalesce(?, digest)", document, digest)

    @contextmanager
    def _reading(self) -> Iterator[None]:
        """A pin's rows must all come from one state of the file."""
        if self.path.exists():
            with self.transaction():
                yield
        else:
            yield

    def _where(self, condition: str, *values: object) -> list[Placed]:
        tables, own = self.tables(), f"WHERE id IN (SELECT id FROM notes WHERE {condition})"
        rows = self.select("notes", f"WHERE {condition} ORDER BY id", *values) if tables else []
        phrases, details = (
            {row[0]: row[1:] for row in self.select(table, own, *values)} if rows and table in tables else {}
            for table in ("phrases", "details")
        )
        placed = []
        for number, document, page, digest, box, text, kind, created in rows:
            name, layer, media, more = details.get(number) or (_name(number, created), "", "{}", "{}")
            pin = Pin(
                *(name, document, page, tuple(json.loads(box)), layer or usual_layer(kind), kind, text),
                phrase=phrases.get(number, [""])[0],
                number=number,
                created=created,
            )
            given = json.loads(more) | {key: self.media.file(file) for key, file in json.loads(media).items()}
            placed.append((replace(pin, **{k: given[k] for k in (*MEDIA, *_MORE) if k in given}), digest))
        return placed

    def layers(self) -> list[str]:
        if "details" not in (tables := self.tables()):
            return ["notes"] if tables and self.execute("SELECT 1 FROM notes LIMIT 1") else []
        query = "SELECT DISTINCT coalesce(layer, 'notes') FROM notes LEFT JOIN details USING (id) ORDER BY 1"
        return [layer for (layer,) in self.execute(query)]

    def files(self) -> set[str]:
        """The names of the media files that are in use."""
        own = "WHERE media != '{}' AND id IN (SELECT id FROM notes)"
        rows = self.select("details", own) if "details" in self.tables() else []
        return {name for row in rows for name in json.loads(row[3]).values()}

    @contextmanager
    def _changing(self, files: Mapping[str, Callable[[], bytes]] | None = None) -> Iterator[None]:
        """Files come before the rows that name them, and go after them. Only writers wait for the copying."""
        from filelock import FileLock

        try:
            with FileLock(self.path.with_suffix(".lock")):
                if not self.tables():
                    self._create()
                try:
                    for name, read in (files or {}).items():
                        if fault_of(self.media.path / name):
                            self.media.keep(name, read())
                    with self.transaction("IMMEDIATE"):
                        self._extend()
                        yield
                finally:
                    self.changes += 1
                    self.media.sweep(self.files())
        except OSError as error:
            raise SpotterError(f"{self.path.parent}: its pins cannot be changed ({error.strerror})") from None

    def _create(self) -> None:
        """The file appears whole, so that an empty one always means a loss."""
        draft = self.path.with_suffix(".new")
        draft.write_bytes(b"")
        with closing(Database(draft)) as database, database.connected() as connection:
            connection.executescript(_SCHEMA)
        draft.replace(self.path)

    def _extend(self) -> None:
        for table, columns in _LATER.items():
            self.execute(f"CREATE TABLE IF NOT EXISTS {table} (id INTEGER PRIMARY KEY, {columns}, crc)")

    def change(
        self,
        document: str,
        placed: Sequence[Placed] = (),
        files: Mapping[str, Callable[[], bytes]] | None = None,
        goes: Callable[[Pin], bool] = lambda _: False,
    ) -> list[Pin]:
        """In one step, remove each pin that `goes` and store those that are `placed`, which it returns."""
        with self._changing(files):
            known = {}
            for pin, _ in self._where("document = ?", document):
                if goes(pin):
                    self._delete(pin.number)
                else:
                    known[pin.id] = pin
            return [self._write(pin, digest, known.get(pin.id)) for pin, digest in placed]

    def _write(self, pin: Pin, digest: int, old: Pin | None) -> Pin:
        [(last,)] = self.execute("SELECT coalesce(max(seq), 0) FROM sqlite_sequence")
        number, created = (old.number, old.created) if old else (last + 1, round(time.time(), 3))
        pin = replace(pin, id=pin.id or _name(number, created), number=number, created=created)
        self._delete(number)
        place = pin.document, pin.page, digest, json.dumps(pin.box)
        self.put("notes", number, *place, pin.text, pin.kind, created)
        media = {key: path.name for key, path in pin.files.items()}
        more: dict[str, Any] = {key: value for key, value in pin.record().items() if key in _MORE}
        self.put("details", number, pin.id, pin.layer, json.dumps(media), json.dumps(more))
        if pin.phrase:
            self.put("phrases", number, pin.phrase)
        return pin

    def _delete(self, number: int) -> None:
        for table in ("notes", *_LATER):
            self.execute(f"DELETE FROM {table} WHERE id = ?", number)

    def change_note(self, number: int, text: str | None) -> None:
        """Give a note another text, or with None remove it."""
        if self.tables() and 0 < number < 2**63:
            with self._changing():
                for row in self.select("notes", "WHERE id = ? AND kind IN (?, ?)", number, *NOTE_KINDS):
                    if text is None:
                        self._delete(number)
                    else:
                        self.put("notes", *row[:5], text, *row[6:])
                    return
        raise Missing(f"there is no note {number}")

    def anchor(self, number: int) -> Anchor | None:
        rows = self.select("anchors", "WHERE id = ?", number) if "anchors" in self.tables() else []
        return Anchor(*rows[0][1:]) if rows else None

    def keep_anchors(self, anchors: dict[int, Anchor]) -> None:
        with self.transaction("IMMEDIATE"):
            self._extend()
            for number, anchor in anchors.items():
                self.put("anchors", number, anchor.quote, anchor.words, anchor.ink)

    def move(self, number: int, document: str, page: int, digest: int, box: Box) -> None:
        with self.transaction("IMMEDIATE"):
            for row in self.select("notes", "WHERE id = ?", number):
                self.put("notes", number, document, page, digest, json.dumps(box), *row[5:])
            self._extend()
            self.execute("DELETE FROM anchors WHERE id = ?", number)
        self.changes += 1


def _name(number: int, created: float) -> str:
    """A note's id as a pin. The time keeps it apart from a note that is imported from another library."""
    return f"note-{zlib.crc32(f'{number} {created}'.encode()):08x}"
