"""Notes and highlights. They have a file of their own, so that no indexing delays or disturbs them."""

import json
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from spotter.errors import UsageError
from spotter.store.catalogue import Database, Missing
from spotter.store.words import Box

NOTES = "notes.sqlite"
KINDS = ("note", "highlight")
MAX_NOTE_LENGTH = 10_000

_SCHEMA = (
    "CREATE TABLE IF NOT EXISTS notes "
    "(id INTEGER PRIMARY KEY AUTOINCREMENT, document, page, digest, box, text, kind, created, crc)",
    "CREATE INDEX IF NOT EXISTS by_document ON notes (document)",
)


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


class Notes(Database):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder / NOTES)

    def _address(self) -> str:
        return f"{super()._address()}c"

    def exist(self) -> bool:
        return self.path.exists() and bool(self.execute("SELECT 1 FROM sqlite_master"))

    def of(self, document: str) -> list[tuple[Note, int]]:
        """Each with the digest of the ink that it was written on."""
        rows = self.select("notes", "WHERE document = ? ORDER BY id", document) if self.exist() else []
        return [
            (Note(number, document, page, tuple(json.loads(box)), *rest), digest)
            for number, _, page, digest, box, *rest in rows
        ]

    def add(self, document: str, page: int, digest: int, box: Sequence[float], text: str, kind: str) -> Note:
        if kind not in KINDS:
            raise UsageError(f"a note's kind must be {' or '.join(KINDS)}")
        place, text, now = _checked_box(box), _checked_text(text), round(time.time(), 3)
        with self.transaction("IMMEDIATE"):
            for statement in _SCHEMA:
                self.execute(statement)
            [(number,)] = self.execute("SELECT coalesce(max(seq), 0) + 1 FROM sqlite_sequence")
            self.put("notes", number, document, page, digest, json.dumps(place), text, kind, now)
        return Note(number, document, page, place, text, kind, now)

    def change(self, number: int, text: str | None) -> None:
        """Give a note another text, or with None remove it."""
        if self.exist() and 0 < number < 2**63:
            with self.transaction("IMMEDIATE"):
                for row in self.select("notes", "WHERE id = ?", number):
                    self.execute("DELETE FROM notes WHERE id = ?", number)
                    if text is not None:
                        self.put("notes", *row[:5], _checked_text(text), *row[6:])
                    return
        raise Missing(f"there is no note {number}")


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
