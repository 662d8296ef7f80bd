"""The one rule for every file that a command writes: it replaces only an earlier output of the same kind."""

import errno
import os
import re
import secrets
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from spotter.core.paths import CATALOGUE, MEDIA_FOLDER, same_file, writable
from spotter.errors import SpotterError

_HEAD = 1 << 16  # Bytes that are read to recognise a file.


@dataclass(frozen=True)
class Kind:
    """A kind of output."""

    name: str
    recognises: Callable[[Path], bool]

    @classmethod
    def starting(cls, name: str, pattern: str) -> "Kind":
        """Text whose beginning matches a regular expression."""

        def recognises(path: Path) -> bool:
            with path.open("rb") as file:
                return bool(re.match(pattern.encode(), file.read(_HEAD), re.DOTALL))

        return cls(name, recognises)

    @classmethod
    def report(cls, name: str, titles: str) -> "Kind":
        """A web page from `markup.web_page` that has one of these titles."""
        return cls.starting(name, rf"<!doctype html>.{{0,400}}img-src data:;[^<]*<title>({titles})</title>")


def check_outputs(
    outputs: Iterable[tuple[Path, Kind]],
    inputs: Iterable[str | Path] = (),
    overwrite: bool = False,
    new_folders: bool = False,
) -> None:
    """Raise SpotterError unless all can be written. Even `overwrite` spares inputs and libraries."""
    wanted, read = list(outputs), list(inputs)
    for place, (path, kind) in enumerate(wanted):
        if path.is_dir():
            raise SpotterError(f"{path}: {os.strerror(errno.EISDIR)}")
        if not path.parent.is_dir() and not new_folders:
            raise SpotterError(f"{path}: there is no folder {path.parent}")
        if any(same_file(path, other) for other, _ in wanted[:place]):
            raise SpotterError(f"{path}: two outputs would be written to it")
        if any(same_file(path, each) for each in read):
            raise SpotterError(f"{path}: is an input, and would be overwritten")
        if _is_part_of_a_library(path.resolve()):
            raise SpotterError(f"{path}: is a file of a library, and would be overwritten")
        if path.exists() and not path.is_file():  # A pipe or a device holds nothing to lose.
            continue
        if not writable(next(each for each in (path, *path.absolute().parents) if each.exists())):
            raise SpotterError(f"{path}: {os.strerror(errno.EACCES)}")
        if path.exists() and path.stat().st_size and not overwrite and not kind.recognises(path):
            raise SpotterError(f"{path}: exists, and is not a {kind.name}; name another, or use --overwrite")


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """What is written, if anything, takes the file's place in one step. A crash leaves the old file."""
    path = path.resolve()
    draft = path.with_name(f".spotter-{secrets.token_hex(6)}.part")
    try:
        with draft.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if draft.stat().st_size:
            os.replace(draft, path)
    finally:
        draft.unlink(missing_ok=True)


def _is_part_of_a_library(path: Path) -> bool:
    if path.parent.name == MEDIA_FOLDER and path.parent.with_name(CATALOGUE).exists():
        return True
    own = re.fullmatch(r"(spotter|notes)\.(sqlite.*|lock)|\d+\.table", path.name, re.IGNORECASE)
    return bool(own) and path.with_name(CATALOGUE).exists()
