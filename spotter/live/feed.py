"""A source being watched: its name, its status and its figures."""

import re
from collections import deque
from collections.abc import Collection, Sequence
from pathlib import Path, PurePath
from statistics import median
from time import perf_counter
from typing import Any, Literal

from spotter.results import PageName
from streams.source import Source
from streams.urls import scheme

Status = Literal["waiting", "running", "lost", "ended"]

_WINDOW = 60  # Frames that the figures are taken over: two seconds of a camera.
_NAME_LENGTH = 60  # Leaves room in a file name, even at four bytes a character.
_TAKEN = ("available", "stats")  # Topics beside the sources' own.


class Feed:
    def __init__(self, source: Source, name: str) -> None:
        self.source = source
        self.name = name
        """Unique, and safe as a topic level, a file name or part of a URL."""
        self.status: Status = "waiting"
        self.reason = ""
        """Why it is lost, or ended in failure."""
        self.frames = 0
        self.accepted: deque[PageName] = deque(maxlen=16)
        """Similar pages that a user wants as spots, until the source's thread takes them."""
        self.pointer_askers: set[object] = set()
        """The outputs and browsers that want fingers looked for on every page."""
        self._recent: deque[tuple[float, float, float]] = deque(maxlen=_WINDOW)

    def count(self, ms: float, age: float | None) -> None:
        self.frames += 1
        self._recent.append((perf_counter(), ms, ms if age is None else age))

    def stats(self) -> dict[str, Any]:
        """`ms` is the median time to recognise a frame, and `latency` that from its arrival to its result."""
        recent = self._recent.copy() if self.status == "running" else ()
        times, ms, ages = zip(*recent, strict=True) if recent else ((0.0,),) * 3
        return {
            "source": self.source.label,
            "status": self.status,
            "frames": self.frames,
            "dropped": self.source.dropped,
            "fps": round((len(times) - 1) / (times[-1] - times[0]), 1) if times[-1] > times[0] else 0.0,
            "ms": round(median(ms), 2),
            "latency": round(median(ages), 2),
        }


def paths_for(path: str, feeds: Sequence[Feed]) -> dict[Feed, Path]:
    """With several sources, `out.mp4` becomes `out-NAME.mp4` for each."""
    whole = Path(path)
    return {feed: whole.with_stem(f"{whole.stem}-{feed.name}") if len(feeds) > 1 else whole for feed in feeds}


def name_for(label: str) -> str:
    """What a source is called unless the user says."""
    if label.isdecimal():
        return f"camera{label}"
    if scheme(label):
        return re.split(r"[?&]", label.partition("://")[2].rpartition("@")[2])[0]
    return PurePath(label).stem


def unique_name(wish: str, others: Collection[str]) -> str:
    # Compared without case, as the file systems that recordings go to may be.
    taken = {name.casefold() for name in (*others, *_TAKEN)}
    stem = re.sub(r"[^\w-]+", "-", wish)[:_NAME_LENGTH].strip("-") or "source"
    name, number = stem, 1
    while name.casefold() in taken:
        number += 1
        name = f"{stem}-{number}"
    return name
