"""Which page was shown when, and its form in WebVTT."""

import html
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from spotter.core.outputs import Kind
from spotter.results import PageName, Spot, area_in_frame

GLIMPSE = 0.4
"""Seconds. A page that is in view for less is only passing, as in a page turn."""
_HEADER = "WEBVTT - chapters by spotter"
CHAPTERS = Kind.starting("file of spotter's chapters", _HEADER)
_SCRAP = 0.25  # Of the largest page's area in the frame: less is a neighbour that happens to be in view.
_GAP = 5.0  # Seconds for which a page may be hidden, and its chapter go on.
_TOGETHER = 1.5  # Seconds within which the two pages of a spread are both found.


def shown(spots: Sequence[Spot]) -> list[Spot]:
    """Those that are really in view, and more than a scrap."""
    seen = [spot for spot in spots if spot.state != "held"]
    areas = [area_in_frame(spot) for spot in seen] if len(seen) > 1 else [1.0] * len(seen)
    return [spot for spot, area in zip(seen, areas, strict=True) if area >= _SCRAP * max(areas)]


def title_of(pages: Iterable[PageName]) -> str:
    """One line, such as "atlas.pdf, page 2 and page 3"."""
    documents = groupby(sorted(pages), lambda name: name.document)
    titles = (f"{name}, {' and '.join(f'page {each.page}' for each in own)}" for name, own in documents)
    return " ".join("; ".join(titles).split())


@dataclass
class Chapter:
    start: float
    end: float
    pages: set[PageName] = field(default_factory=set)

    @property
    def title(self) -> str:
        return title_of(self.pages)


class Chapters:
    """Give it every frame. Its chapters never overlap, so pages that are shown together share one."""

    def __init__(self, glimpse: float = GLIMPSE) -> None:
        self.chapters: list[Chapter] = []
        self._glimpse = glimpse
        self._next: Chapter | None = None
        """Other pages, until they have stayed for long enough."""

    def update(self, spots: Sequence[Spot], start: float, end: float) -> None:
        """For a frame that lasts from `start` to `end`."""
        names = {PageName(spot.document, spot.page) for spot in shown(spots)}
        last = self.chapters[-1] if self.chapters and start - self.chapters[-1].end <= _GAP else None
        if last and names and names <= last.pages:
            last.end, self._next = end, None
            return
        if not names:
            return
        # In a page turn, one of the old pages is still in view beside the first of the new.
        new, coming = names - last.pages if last else names, self._next
        if not coming or not new & coming.pages or start - coming.end > 2 * GLIMPSE:
            coming = self._next = Chapter(start, end)
        coming.end, coming.pages = end, names
        if end - coming.start < self._glimpse:
            return
        self._next = None
        if last and last.pages < names and coming.start - last.start < _TOGETHER:
            last.end, last.pages = end, names
            return
        before = self.chapters[-2].pages if len(self.chapters) > 1 else set()
        if (
            last
            and last.pages & before
            and last.pages - before <= names
            and last.end - last.start < _TOGETHER
        ):
            coming.start = self.chapters.pop().start  # That was the middle of a slow turn.
        elif last:
            last.end = min(last.end, coming.start)
        self.chapters.append(coming)


def webvtt(chapters: Iterable[Chapter]) -> bytes:
    cues = (
        f"{number}\n{_stamp(each.start)} --> {_stamp(each.end)}\n{html.escape(each.title, quote=False)}\n"
        for number, each in enumerate(chapters, 1)
    )
    return "\n".join([f"{_HEADER}\n", *cues]).encode(errors="replace")


def _stamp(seconds: float) -> str:
    minutes, milliseconds = divmod(round(1000 * seconds), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"
