"""Which document a file is: the one that it has been, a namesake's, or a new one."""

import difflib
import os
import time
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import count
from pathlib import Path, PurePosixPath

from spotter.core.paths import CATALOGUE, same_file
from spotter.documents.discovery import Source
from spotter.errors import Missing, SpotterError
from spotter.store.catalogue import Catalogue, Document


def under_known_names(sources: Iterable[Source], catalogue: Catalogue) -> Iterator[Source]:
    """A folder's name is lengthened when it is given beside a namesake. Its files keep their first name."""
    known: dict[str, list[str]] = {}
    for document in catalogue.documents():
        known.setdefault(document.source, []).append(document.name)
    for source in sources:
        names = known.get(source.path, [])
        nested = [name for name in names if "/" in name and "/" in source.name]
        others = [n for n in nested if source.name.endswith(f"/{n}") or n.endswith(f"/{source.name}")]
        yield replace(source, name=others[0]) if others and source.name not in names else source


def is_same_place(old: Document, path: str, library: Path) -> bool:
    """Whether a file is where the document's was, or has been moved or copied together with the library."""
    if old.source == path or same_file(old.source, path):
        return True
    project = next((folder for folder in library.parents if Path(path).is_relative_to(folder)), None)
    if project is None:
        return False
    inside, was = Path(path).relative_to(project).as_posix(), old.source.replace("\\", "/")
    if not was.endswith(f"/{inside}"):
        return False
    old_project = Path(was.removesuffix(inside))
    return not old_project.exists() or (old_project / library.relative_to(project) / CATALOGUE).exists()


def dated_name(old: Document, catalogue: Catalogue) -> str:
    """A free name such as `scan (2027-01-04).pdf`, by the day on which its file was written."""
    path = PurePosixPath(old.name)
    day = time.strftime("%Y-%m-%d", time.localtime(max(int(old.stamp.split(":")[1]), 0) // 10**9))
    names = (str(path.with_stem(f"{path.stem} ({day}{f' {n}' * (n > 1)})")) for n in count(1))
    return next(name for name in names if not catalogue.document(name))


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
