"""Notes and highlights. They have a file of their own, so that no indexing delays or disturbs them."""

import json
import time
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

from spotter.core.arrays import Box
from spotter.errors import Missing, UsageError
from spotter.store.database import Database

NOTES = "notes.sqlite"
KINDS = ("note", "highlight")
MAX_NOTE_LENGTH = 10_000

_SCHEMA = """
CREATE TABLE notes
    (id INTEGER PRIMARY KEY AUTOINCREMENT, document, page, digest, box, text, kind, created, crc);
CREATE INDEX by_document ON notes (document);
"""
_ANCHORS = "CREATE TABLE IF NOT EXISTS anchors (id INTEGER PRIMARY KEY, quote, words, ink, crc)"
_PHRASES = "CREATE TABLE IF NOT EXISTS phrases (id INTEGER PRIMARY KEY, phrase, crc)"


@dataclass(frozen=True)
class Note:
    id: int
    document: str
    page: int
    box: Box
    text: str
    kind: str
    created: float
    """Seconds since 1970."""
    lost: bool = False
    """What it was written on is no longer in the document. Its box is then empty."""
    quote: str = ""
    """The words that a lost note was written on."""
    phrase: str = ""
    """The words that it marks, where its box holds others too, as it does round a phrase that wraps."""


@dataclass(frozen=True)
class Anchor:
    """What a note was written on, kept from when its page leaves the library until it has a new one."""

    quote: str
    words: str
    """JSON, as `indexing/relocation.py` writes it."""
    ink: bytes


class Notes(Database):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder / NOTES)

    def tables(self) -> tuple[str, ...]:
        """None until the first note is written."""
        if not self.path.exists():
            return ()
        names = {name for (name,) in self.execute("SELECT name FROM sqlite_master")}
        if "notes" not in names:
            raise self.damaged("it has been emptied; restore it from a backup, or delete it")
        return tuple(name for name in ("notes", "anchors", "phrases") if name in names)

    def _create(self) -> None:
        """The file appears whole, so that an empty one always means a loss."""
        from filelock import FileLock

        with FileLock(self.path.with_suffix(".lock")):
            if not self.path.exists():
                draft = self.path.with_suffix(".new")
                draft.write_bytes(b"")
                with closing(Database(draft)) as database, database.connected() as connection:
                    connection.executescript(_SCHEMA)
                draft.replace(self.path)

    def of(self, document: str) -> list[tuple[Note, int]]:
        """Each with the digest of the ink that it lies on."""
        tables, own = self.tables(), "WHERE id IN (SELECT id FROM notes WHERE document = ?)"
        rows = self.select("notes", "WHERE document = ? ORDER BY id", document) if tables else []
        phrases = dict(self.select("phrases", own, document)) if "phrases" in tables else {}
        return [
            (
                replace(
                    Note(number, document, page, tuple(json.loads(box)), *rest),
                    phrase=phrases.get(number, ""),
                ),
                digest,
            )
            for number, _, page, digest, box, *rest in rows
        ]

    def add(
        self,
        document: str,
        page: int,
        digest: int,
        box: Sequence[float],
        text: str,
        kind: str,
        phrase: str = "",
    ) -> Note:
        if kind not in KINDS:
            raise UsageError(f"a note's kind must be {' or '.join(KINDS)}")
        place, text, now = _checked_box(box), _checked_text(text), round(time.time(), 3)
        phrase = _checked_text(phrase)
        if not self.tables():
            self._create()
        with self.transaction("IMMEDIATE"):
            [(number,)] = self.execute("SELECT coalesce(max(seq), 0) + 1 FROM sqlite_sequence")
            self.put("notes", number, document, page, digest, json.dumps(place), text, kind, now)
            if phrase:
                self.execute(_PHRASES)
                self.put("phrases", number, phrase)
        return Note(number, document, page, place, text, kind, now, phrase=phrase)

    def change(self, number: int, text: str | None) -> None:
        """Give a note another text, or with None remove it."""
        if self.tables() and 0 < number < 2**63:
            with self.transaction("IMMEDIATE"):
                for row in self.select("notes", "WHERE id = ?", number):
                    if text is not None:
                        self.put("notes", *row[:5], _checked_text(text), *row[6:])
                        return
                    for table in self.tables():
                        self.execute(f"DELETE FROM {table} WHERE id = ?", number)
                    return
        raise Missing(f"there is no note {number}")

    def anchor(self, number: int) -> Anchor | None:
        rows = self.select("anchors", "WHERE id = ?", number) if "anchors" in self.tables() else []
        return Anchor(*rows[0][1:]) if rows else None

    def keep_anchors(self, anchors: dict[int, Anchor]) -> None:
        with self.transaction("IMMEDIATE"):
            self.execute(_ANCHORS)
            for number, anchor in anchors.items():
                self.put("anchors", number, anchor.quote, anchor.words, anchor.ink)

    def move(self, number: int, document: str, page: int, digest: int, box: Box) -> None:
        with self.transaction("IMMEDIATE"):
            for row in self.select("notes", "WHERE id = ?", number):
                self.put("notes", number, document, page, digest, json.dumps(box), *row[5:])
            self.execute(_ANCHORS)
            self.execute("DELETE FROM anchors WHERE id = ?", number)


def _checked_box(box: Sequence[float]) -> Box:
    try:
        left, top, right, bottom = map(float, box)
        if 0 <= left <= right <= 1 and 0 <= top <= bottom <= 1:
            return left, top, right, bottom
    except (TypeError, ValueError):
        pass
    raise UsageError("a note's box must be left, top, right and bottom, in page fractions from 0 to 1")


def _checked_text(text: str) -> str:
    if not isinstance(text, str) or len(text) > MAX_NOTE_LENGTH:
        raise UsageError(f"a note must be text of at most {MAX_NOTE_LENGTH:,} characters")
    return text.encode(errors="replace").decode()
