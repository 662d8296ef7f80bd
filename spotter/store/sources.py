"""The files that a user's paths stand for, and the names that they get."""

import difflib
import hashlib
import logging
import os
import stat
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import PurePath
from typing import Any

from spotter.errors import SpotterError
from spotter.paths import same_file
from spotter.store.catalogue import CATALOGUE, Catalogue, Document, Missing, as_text
from spotter.store.processes import Crashed, isolated
from spotter.store.sheet import SUFFIXES, Colour, Resolution, Sheet, Unreadable

_LITTER = ("__MACOSX", "$RECYCLE.BIN", "System Volume Information", "lost+found", "@eaDir")
_OFFICE = (".doc", ".docx", ".odt", ".rtf", ".ppt", ".pptx", ".odp", ".xls", ".xlsx", ".ods", ".odg")
_APPLE, _BOOKS = (".pages", ".key", ".numbers"), (".epub", ".mobi", ".azw3")
_CONVERSIONS = {
    **dict.fromkeys((*_OFFICE, *_APPLE), "`soffice --convert-to pdf FILE` (LibreOffice)"),
    **dict.fromkeys(_BOOKS, "`ebook-convert FILE FILE.pdf` (Calibre)"),
}
_VIDEOS = (".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".ts", ".mts", ".mpg", ".mpeg", ".wmv", ".3gp")

log = logging.getLogger(__name__)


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


def walk(paths: Iterable[str | os.PathLike[str]], quiet: bool = False) -> Iterator[Source]:
    """Each file named, and each PDF and image in each folder named, in a fixed order."""
    given = [os.path.abspath(path) for path in paths]
    names = _folder_names([path for path in dict.fromkeys(given) if os.path.isdir(path)])
    skipped: Counter[str] = Counter()
    for path in given:
        if path in names:
            yield from _folder(path, names[path], (), skipped)
        else:
            yield source_at(path, os.path.basename(path))
    for how in dict.fromkeys(() if quiet else map(_CONVERSIONS.get, skipped)):
        kinds = ", ".join(f"{n:,} {kind}" for kind, n in sorted(skipped.items()) if _CONVERSIONS[kind] == how)
        log.warning("skipped %s; convert such files to PDF first, as with %s", kinds, how)


def _folder_names(folders: Sequence[str]) -> dict[str, str]:
    """Each folder's own name. Namesakes whose files would clash get as many of their parents as differ."""
    names = {folder: os.path.basename(folder) for folder in folders}
    for name, times in Counter(names.values()).items():
        alike = [folder for folder in folders if os.path.basename(folder) == name] if times > 1 else []
        files = Counter(source.name for folder in alike for source in _folder(folder, name, (), Counter()))
        if files and max(files.values()) > 1:
            depth = 2
            while len({PurePath(folder).parts[-depth:] for folder in alike}) < len(alike):
                depth += 1
            for folder in alike:
                names[folder] = "/".join(
                    part.strip("/\\:") for part in PurePath(folder).parts[-depth:]
                ).lstrip("/")
    return names


def _folder(path: str, name: str, above: tuple[str, ...], skipped: Counter[str]) -> Iterator[Source]:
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
            yield from _folder(inner, inner_name, (*above, real), skipped)
        elif entry.lower().endswith((".pdf", *SUFFIXES)):
            yield source_at(inner, inner_name)
        elif (suffix := PurePath(entry).suffix.lower()) in _CONVERSIONS:
            skipped[suffix] += 1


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
    documents, path, name = catalogue.documents(), os.path.abspath(text), _plain(text)
    exact = catalogue.document(text)
    named = [exact] if exact else [document for document in documents if _plain(document.name) == name]
    base = os.path.basename(os.path.realpath(path)).casefold()
    read = [
        document
        for document in documents
        if document.source == path
        or (os.path.basename(document.source).casefold() == base and same_file(document.source, path))
    ]
    meant = [document for document in named if document in read] or [*named, *read]
    if len(meant) == 1:
        return meant[0]
    if meant:
        choices = " or ".join(f"{document.name} (from {document.source})" for document in meant)
        raise SpotterError(f"{text}: could mean {choices}; give a name or a whole path that only one has")
    names = [document.name for document in documents]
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
        suffix = PurePath(path).suffix.lower()
        is_pdf = not is_picture and (b"%PDF-" in start or suffix == ".pdf")
        if suffix in _CONVERSIONS and not (is_picture or is_pdf):
            raise Unreadable(f"not a PDF or an image; convert it first, as with {_CONVERSIONS[suffix]}")
        if suffix in _VIDEOS and not (is_picture or is_pdf):
            raise Unreadable("a video, not a document; to find pages in it, use `spotter watch`")
        return cls(path, is_pdf)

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
