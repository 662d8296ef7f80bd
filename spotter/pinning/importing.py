"""Brings pins into a library, all of them or none."""

import os
import tempfile
from collections.abc import Sequence
from pathlib import Path

from spotter.errors import SpotterError, UsageError
from spotter.pin import NOTE_KINDS, Pin, usual_layer
from spotter.pinning.entries import (
    MAX_FILE,
    Entry,
    checked_box,
    checked_layer,
    checked_text,
    parse,
    pins_from,
)
from spotter.pinning.media import Admission
from spotter.store.catalogue import Catalogue, Document
from spotter.store.pages import PageInfo, page_info
from spotter.store.pins import Pins

Source = str | os.PathLike[str] | bytes | Sequence[Entry]


def pin(
    catalogue: Catalogue,
    store: Pins,
    document: Document,
    source: Source,
    layer: str | None,
    replacing: bool,
    trusted: bool,
) -> list[Pin]:
    def keep(entries: Sequence[Entry], folder: Path, answers: str | None = None) -> list[Pin]:
        """A PDF's answers take the place of all that were in their layer, since it may now have fewer."""
        media = Admission(store.media, folder if trusted else None)
        pins = pins_from(entries, document, layer, media)
        digests = {page: page_info(catalogue, document, page).digest for page in {pin.page for pin in pins}}
        placed = [(pin, digests[pin.page]) for pin in pins]
        answers = answers if any(pin.kind == "answer" for pin in pins) else None
        return store.change(
            document.name, placed, media.files, lambda p: (p.kind, p.layer) == ("answer", answers)
        )

    def read(content: bytes, folder: Path) -> list[Pin]:
        if not content.lstrip().startswith(b"%PDF-"):
            return keep(parse(content), folder)
        from spotter.pinning.pdf import entries_in

        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            (copy := Path(scratch, "pins.pdf")).write_bytes(content)
            answers = layer or usual_layer("answer")
            return keep(entries_in(copy, catalogue, document, answers, replacing), folder, answers)

    if layer is not None:
        layer = checked_layer(layer)
    if isinstance(source, bytes):
        return read(source, Path())
    if not isinstance(source, str | os.PathLike):
        return keep(source, Path())
    try:
        with open(source, "rb") as file:
            if len(content := file.read(MAX_FILE + 1)) > MAX_FILE:
                raise UsageError(f"larger than the limit of {MAX_FILE // 10**6} MB")
        return read(content, Path(source).parent)
    except (UsageError, OSError) as error:  # The fault is the file's, and not the caller's.
        raise SpotterError(f"{os.fspath(source)}: {getattr(error, 'strerror', None) or error}") from None


def add_note(store: Pins, page: PageInfo, box: Sequence[float], text: str, kind: str, phrase: str) -> Pin:
    if kind not in NOTE_KINDS:
        raise UsageError(f"a note's kind must be {' or '.join(NOTE_KINDS)}")
    text, phrase = checked_text("text", text), checked_text("phrase", phrase)
    note = Pin("", page.document, page.page, checked_box(box), usual_layer(kind), kind, text, phrase=phrase)
    return store.change(page.document, [(note, page.digest)])[0]
