"""Segments: files that each hold a method's table for some of the pages, and never change."""

import json
import math
import mmap
import os
import threading
import weakref
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import DTypeLike, NDArray

from spotter.core.arrays import Integers
from spotter.errors import SpotterError
from spotter.features.method import Arrays, Method, Part
from spotter.store.catalogue import Catalogue

SUFFIX = ".table"
_ALIGNMENT = 64
_BLOCK = 1 << 20


@dataclass(frozen=True, eq=False)
class Segment:
    id: int
    size: int
    crc: int
    layout: str
    """JSON: the name, type, shape and offset of each array."""
    pages: Integers
    """The id of each of the table's pages, ascending, or -1 once it has been removed."""

    @classmethod
    def from_row(cls, row: Sequence[Any]) -> "Segment":
        return cls(row[0], row[1], row[2], row[3], np.frombuffer(row[4], "<i8").astype(np.int64))

    def row(self) -> tuple[Any, ...]:
        return self.id, self.size, self.crc, self.layout, self.pages.astype("<i8").tobytes()

    @property
    def live(self) -> Integers:
        return self.pages[self.pages >= 0]

    def open(self, folder: Path) -> BinaryIO:
        path = segment_path(folder, self.id)
        file = open(path, "rb")  # noqa: SIM115
        size = os.fstat(file.fileno()).st_size
        if size == self.size and file.read(_ALIGNMENT) == _header(self.id):
            return file
        file.close()
        if size != self.size:
            raise SpotterError(f"{path}: damaged or truncated ({size} bytes instead of {self.size})")
        raise SpotterError(f"{path}: damaged (wrong header)")

    def map(self, folder: Path) -> mmap.mmap:
        with self.open(folder) as file:
            return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)

    def table(self, content: mmap.mmap | memoryview) -> Arrays:
        return {
            name: np.frombuffer(content, _plain(kind), math.prod(shape), offset).reshape(shape)
            for name, kind, shape, offset in json.loads(self.layout)
        }

    def verify(self, folder: Path) -> None:
        path = segment_path(folder, self.id)
        with open(path, "rb") as file:
            if _file_crc(file) != self.crc:
                raise SpotterError(f"{path}: damaged (wrong checksum)")


class OpenSegment:
    """A segment's table, loaded on first use. Until then the open file outlives a merge.

    It is read into memory, since a process is killed if a file that it has mapped is copied over. `mapped`
    is for commands that end at once, and would not repay the reading.
    """

    def __init__(self, segment: Segment, folder: Path, mapped: bool) -> None:
        self._segment, self._mapped, self._file = segment, mapped, segment.open(folder)
        self._close = weakref.finalize(self, self._file.close)
        self._table: Arrays | None = None
        self._lock = threading.Lock()

    def table(self) -> Arrays:
        with self._lock:
            if self._table is None:
                self._table = self._segment.table(self._content())
                self._close()
            return self._table

    def _content(self) -> mmap.mmap | memoryview:
        if self._mapped:
            return mmap.mmap(self._file.fileno(), 0, access=mmap.ACCESS_READ)
        room = np.empty(self._segment.size + _ALIGNMENT, np.uint8)
        content = room[-room.ctypes.data % _ALIGNMENT :][: self._segment.size].data
        self._file.seek(0)
        if self._file.readinto(content) != len(content):  # type: ignore[attr-defined]
            raise SpotterError(f"{self._file.name}: damaged or truncated")
        return content.toreadonly()


def read_segments(catalogue: Catalogue) -> list[Segment]:
    """In the order of their pages."""
    segments = [Segment.from_row(row) for row in catalogue.select("segments")]
    if len(segments) != catalogue.fact("segments"):
        raise catalogue.damaged("a segment is not listed")
    return sorted(segments, key=lambda segment: segment.live[0])


def segment_path(folder: Path, number: int) -> Path:
    return folder / f"{number:08d}{SUFFIX}"


def _header(number: int) -> bytes:
    return f"spotter table {number}\n".encode().ljust(_ALIGNMENT, b"\0")


def _plain(kind: DTypeLike) -> np.dtype[Any]:
    if np.dtype(kind).kind not in "biufc":
        raise SpotterError(f"a method's arrays must hold plain numbers, not {np.dtype(kind)}")
    return np.dtype(kind)


def _file_crc(file: BinaryIO) -> int:
    file.seek(0)
    crc = 0
    while block := file.read(_BLOCK):
        crc = zlib.crc32(block, crc)
    return crc


class _Draft:
    """A segment's file while it is written."""

    def __init__(self, file: BinaryIO) -> None:
        self.file = file
        self.layout: list[tuple[str, str, list[int], int]] = []
        self.maps: list[mmap.mmap] = []

    def _begin(self, name: str, shape: Sequence[int], kind: DTypeLike) -> int:
        self.file.seek(0, os.SEEK_END)  # On Windows, mapping a file moves its position.
        self.file.write(bytes(-self.file.tell() % _ALIGNMENT))
        self.layout.append((name, _plain(kind).str, [int(side) for side in shape], self.file.tell()))
        return self.file.tell()

    def write(self, table: Arrays) -> None:
        for name, array in table.items():
            self._begin(name, array.shape, array.dtype)
            self.file.write(array.tobytes())

    def allocate(self, name: str, shape: tuple[int, ...], kind: DTypeLike) -> NDArray[Any]:
        offset, count = self._begin(name, shape, kind), int(math.prod(shape))
        # Real zeros: on a full disk a write fails cleanly, while a store to a mapped hole kills the process.
        for left in range(count * np.dtype(kind).itemsize, 0, -_BLOCK):
            self.file.write(bytes(min(left, _BLOCK)))
        self.file.flush()
        self.maps.append(mmap.mmap(self.file.fileno(), 0))
        return np.frombuffer(self.maps[-1], kind, count, offset).reshape(shape)


def _write(folder: Path, number: int, pages: Integers, fill: Callable[[_Draft], None]) -> Segment:
    path = segment_path(folder, number)
    try:
        with open(path, "w+b") as file:
            file.write(_header(number))
            fill(draft := _Draft(file))
            for mapped in draft.maps:
                mapped.flush()
            file.flush()
            os.fsync(file.fileno())
            return Segment(
                number, file.seek(0, os.SEEK_END), _file_crc(file), json.dumps(draft.layout), pages
            )
    except OSError as error:
        raise SpotterError(f"{error.filename or path}: {error.strerror}") from None


def write_segment(folder: Path, number: int, pages: Integers, table: Arrays) -> Segment:
    return _write(folder, number, pages, lambda draft: draft.write(table))


def merge_segments(folder: Path, number: int, segments: Sequence[Segment], method: Method) -> Segment:
    """One segment with the live pages of several, which follow each other."""
    for segment in segments:  # Or damage would get a fresh checksum.
        segment.verify(folder)
    pages = np.concatenate([segment.live for segment in segments])
    maps = [segment.map(folder) for segment in segments]
    parts = [
        Part(segment.table(mapped), np.where(segment.pages < 0, -1, np.searchsorted(pages, segment.pages)))
        for segment, mapped in zip(segments, maps, strict=True)
    ]

    def fill(draft: _Draft) -> None:
        with _releasing(maps, draft.maps):
            method.merge(parts, draft.allocate)

    return _write(folder, number, pages, fill)


@contextmanager
def _releasing(read: list[mmap.mmap], written: list[mmap.mmap]) -> Iterator[None]:
    """Keep handing mapped pages back to the system's cache, so that a merge's memory stays small."""
    done = threading.Event()

    def release() -> None:
        while not done.wait(0.02) and hasattr(mmap, "MADV_DONTNEED"):
            for mapped in (*read, *written):
                with suppress(OSError):
                    mapped.madvise(mmap.MADV_DONTNEED)

    thread = threading.Thread(target=release, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
