"""The files that a user's paths stand for, and the names that they get."""

import difflib
import hashlib
import os
import stat
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import Any

from spotter.store.catalogue import CATALOGUE, Catalogue, Document, Missing, as_text
from spotter.store.processes import Crashed, isolated
from spotter.store.sheet import SUFFIXES, Colour, Resolution, Sheet, Unreadable

_LITTER = ("__MACOSX", "$RECYCLE.BIN", "System Volume Information", "lost+found", "@eaDir")


@dataclass(frozen=True)
class Source:
    name: str
    """The document's name in a library."""
    path: str
    """Absolute."""
    size: int = 0
    stamp: str = ""
    """Differs whenever the file may have changed."""
    error: str | None = None


def walk(paths: Iterable[str | os.PathLike[str]]) -> Iterator[Source]:
    """Each file named, and each PDF and image in each folder named, in a fixed order."""
    for given in paths:
        path = os.path.abspath(given)
        name = os.path.basename(path)
        if os.path.isdir(path):
            yield from _folder(path, name, ())
        else:
            yield source_at(path, name)


def _folder(path: str, name: str, above: tuple[str, ...]) -> Iterator[Source]:
    real = os.path.realpath(path)
    if real in above or os.path.exists(os.path.join(path, CATALOGUE)):  # A loop of links, or a library.
        return
    try:
        entries = sorted(os.listdir(path))
    except OSError as error:
        yield Source(as_text(name), path, error=error.strerror)
        return
    for entry in entries:
        if entry.startswith((".", "~$")) or entry in _LITTER:
            continue
        inner, inner_name = os.path.join(path, entry), f"{name}/{entry}" if name else entry
        if os.path.isdir(inner):
            yield from _folder(inner, inner_name, (*above, real))
        elif entry.lower().endswith((".pdf", *SUFFIXES)):
            yield source_at(inner, inner_name)


def source_at(path: str, name: str) -> Source:
    name = as_text(name)
    try:
        status = os.stat(path)
    except OSError as error:
        return Source(name, path, error=error.strerror)
    if not stat.S_ISREG(status.st_mode):
        return Source(name, path, error="not an ordinary file")
    stamp = f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"
    return Source(name, path, status.st_size, stamp, None if status.st_size else "the file is empty")


def document_meant(catalogue: Catalogue, given: str | os.PathLike[str]) -> Document:
    """The document with this name, or read from this path."""
    text = os.fspath(given)
    if exact := catalogue.document(text):
        return exact
    documents, path, name = catalogue.documents(), os.path.abspath(text), _plain(text)
    alike = [document for document in documents if document.source == path or _plain(document.name) == name]
    if len(alike) == 1:
        return alike[0]
    names = [document.name for document in alike or documents]
    close = [n for n in names if f"/{name.strip('/')}/" in f"/{n}/"] or difflib.get_close_matches(
        name, names, 1
    )
    hint = f" (did you mean {' or '.join(close[:3])}?)" if close else ""
    raise Missing(f"{text}: no such document in {catalogue.path.parent}{hint}")


def _plain(name: str) -> str:
    """The same however a keyboard or a file system spells it."""
    return unicodedata.normalize("NFC", name).replace("\\", "/")


def content_hash(path: str) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@dataclass(frozen=True)
class Reader:
    """Reads the pages of a PDF or a picture file. Its methods raise Unreadable."""

    path: str
    is_pdf: bool

    @classmethod
    def of(cls, path: str) -> "Reader":
        with open(path, "rb") as file:
            start = file.read(1024)
        # Scanners and downloads give files the wrong suffix often enough.
        is_picture = start.startswith((b"\xff\xd8", b"\x89PNG", b"II*\0", b"MM\0*"))
        return cls(path, not is_picture and (b"%PDF-" in start or path.lower().endswith(".pdf")))

    def survey(self) -> Sequence[int]:
        """For each page, the number by which to ask for it."""
        return self._call("survey")

    def read_page(self, index: int, resolution: Resolution) -> Sheet:
        return self._call("read_page", index, resolution)

    def draw_page(self, index: int, side: int) -> Colour:
        return self._call("draw_page", index, side)

    def _call(self, function: str, *arguments: object) -> Any:
        if not self.is_pdf:
            return _run("images", function, self.path, *arguments)
        try:
            return isolated(_run, "pdf", function, self.path, *arguments)
        except Crashed:
            raise Unreadable("the PDF renderer crashed or hung") from None


def _run(module: str, function: str, *arguments: object) -> Any:
    """By name, so that only a helper process loads pdfium, and only a picture loads Pillow."""
    read: Callable[..., Any] = getattr(import_module(f"spotter.store.{module}"), function)
    return read(*arguments)
