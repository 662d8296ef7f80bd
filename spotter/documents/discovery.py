"""The files that a user's paths stand for, and the names that they get."""

import logging
import os
import stat
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePath

from spotter.core.paths import CATALOGUE, as_text
from spotter.documents.page import SUFFIXES

_LITTER = ("__MACOSX", "$RECYCLE.BIN", "System Volume Information", "lost+found", "@eaDir")
_OFFICE = (".doc", ".docx", ".odt", ".rtf", ".ppt", ".pptx", ".odp", ".xls", ".xlsx", ".ods", ".odg")
_APPLE, _BOOKS = (".pages", ".key", ".numbers"), (".epub", ".mobi", ".azw3")
CONVERSIONS = {
    **dict.fromkeys((*_OFFICE, *_APPLE), "`soffice --convert-to pdf FILE` (LibreOffice)"),
    **dict.fromkeys(_BOOKS, "`ebook-convert FILE FILE.pdf` (Calibre)"),
}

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
    for how in dict.fromkeys(() if quiet else map(CONVERSIONS.get, skipped)):
        kinds = ", ".join(f"{n:,} {kind}" for kind, n in sorted(skipped.items()) if CONVERSIONS[kind] == how)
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
        elif (suffix := PurePath(entry).suffix.lower()) in CONVERSIONS:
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
