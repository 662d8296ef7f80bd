"""A library's folder: making one, and the lock that admits one writer at a time."""

import logging
import os
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from spotter.core.paths import CATALOGUE
from spotter.errors import SpotterError
from spotter.store.catalogue import Catalogue

_LOCK, _DRAFT = "spotter.lock", "spotter.new"
# What a killed first run, or a file manager, leaves in a folder that is still empty to its owner.
_NOTHING = {_LOCK, ".DS_Store", "Thumbs.db", "desktop.ini", "lost+found"}

log = logging.getLogger(__name__)


def open_catalogue(folder: Path, new_facts: Callable[[], dict[str, object]] | None) -> Catalogue:
    """With `new_facts`, a missing or empty folder becomes a library."""
    if not (folder / CATALOGUE).exists():
        if folder.exists() and not folder.is_dir():
            raise SpotterError(f"{folder}: not a library (a library is a folder, and this is a file)")
        if new_facts is None:
            cause = f"not a library (it has no {CATALOGUE})" if folder.exists() else "no such library"
            raise SpotterError(f"{folder}: {cause}")
        _create(folder, new_facts)
    catalogue = Catalogue(folder)
    catalogue.check_header()
    return catalogue


def _create(folder: Path, new_facts: Callable[[], dict[str, object]]) -> None:
    names = os.listdir(folder) if folder.exists() else []
    if CATALOGUE not in names and any(name not in _NOTHING and not name.startswith(_DRAFT) for name in names):
        raise SpotterError(f"{folder}: not a library, and not empty; name a new or empty folder")
    facts = new_facts() | {"generation": 0, "segments": 0, "next_page": 0, "next_segment": 0}
    folder.mkdir(parents=True, exist_ok=True)
    with writing(folder):
        if (folder / CATALOGUE).exists():  # Another writer was quicker.
            return
        for leftover in folder.glob(f"{_DRAFT}*"):
            leftover.unlink()
        Catalogue.create(folder / _DRAFT, facts)
        os.replace(folder / _DRAFT, folder / CATALOGUE)
        sync_folder(folder)
        sync_folder(folder.absolute().parent)


def discard_if_empty(folder: Path, keep_folder: bool) -> None:
    """Undo the making of a library to which nothing has been added."""
    with writing(folder):
        with closing(Catalogue(folder)) as catalogue:
            if catalogue.documents():
                return
        for path in folder.glob(f"{CATALOGUE}*"):
            path.unlink()
    (folder / _LOCK).unlink(missing_ok=True)
    if not keep_folder:
        with suppress(OSError):
            folder.rmdir()


@contextmanager
def writing(folder: Path) -> Iterator[None]:
    """The system holds the lock, and so frees it however the process ends."""
    from filelock import FileLock, Timeout

    lock = FileLock(folder / _LOCK)
    try:
        lock.acquire(timeout=0.5)
    except Timeout:
        log.info("%s: waiting for another writer to finish", folder)
        lock.acquire()
    except OSError as error:
        raise SpotterError(f"{folder}: cannot be changed ({error.strerror})") from None
    try:
        yield
    finally:
        lock.release()


def sync_folder(folder: Path) -> None:
    """Make the names of new files as durable as their contents."""
    if os.name == "posix" and os.access(folder, os.R_OK):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
