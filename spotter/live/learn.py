"""`spotter.learn`: a document from cameras, videos and photographs."""

import logging
import os
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import nullcontext, suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from spotter.documents.page import Unreadable
from spotter.documents.pictures import as_colour
from spotter.errors import SpotterError
from spotter.learning.combining import Aligned, combined
from spotter.learning.learner import Learner, Learnt, NoPage
from spotter.learning.stillness import Showings
from spotter.library import Library
from spotter.stills import STILLS
from streams.cameras import Mode
from streams.errors import StreamError
from streams.files import pictures_at
from streams.opening import local_path, open_source
from streams.source import Gap, Source
from streams.urls import redact

log = logging.getLogger(__name__)

Shown = str | int | os.PathLike[str] | NDArray[Any] | Source
_WAITING = 4  # Showings that may wait to be learnt. Each holds several frames.


class Event(NamedTuple):
    source: str
    outcome: Learnt | str
    """A page, or why the source is of no use, with its name."""


def learn(
    library: Library | str | os.PathLike[str],
    name: str,
    *sources: Shown,
    ocr: str | None = None,
    replace: bool = False,
) -> list[int]:
    """Add the pages in photographs, folders of them, arrays, videos and cameras to the document `name`.

    Gives the numbers of the new pages. If some sources show none, the rest are learnt, and then a
    SpotterError names them.
    """
    with nullcontext(library) if isinstance(library, Library) else Library(library) as opened:
        outcomes = [event.outcome for event in Learning(Learner(opened, name, ocr, replace)).run(*sources)]
    if failures := [each for each in outcomes if isinstance(each, str)]:
        raise SpotterError("; ".join(failures))
    return [each.page for each in outcomes if isinstance(each, Learnt) and each.status == "added"]


class Learning:
    """Reads sources one after the other, until they end or `stop` is called."""

    def __init__(self, learner: Learner, mode: Mode | None = None) -> None:
        self._learner, self._mode = learner, mode
        self._source: Source | None = None
        self.stopped = False

    def stop(self) -> None:
        """The page in view is still learnt. For any thread."""
        self.stopped = True
        if self._source:
            self._source.close()

    def run(self, *sources: Shown) -> Iterator[Event]:
        for place, given in enumerate(sources, 1):
            if self.stopped:
                return
            if isinstance(given, np.ndarray):
                yield from self._photograph(f"picture {place}", given)
                continue
            path = None if isinstance(given, Source | int) else local_path(str(given))
            try:
                if path is None or (pictures := pictures_at(path, STILLS)) is None:
                    yield from self._video(
                        given if isinstance(given, Source) else open_source(given, mode=self._mode)
                    )
                    continue
            except StreamError as error:
                yield Event(given.label if isinstance(given, Source) else redact(str(given)), str(error))
                continue
            if not pictures:
                yield Event(path, f"{path}: the folder holds no pictures")
            for picture in pictures:
                yield from () if self.stopped else self._photograph(str(picture), picture)

    def _photograph(self, label: str, picture: Path | NDArray[Any]) -> list[Event]:
        try:
            colour = as_colour(picture)
        except SpotterError as error:
            return [Event(label, str(error))]
        try:
            return [Event(label, page) for page in self._learner.photograph(colour)]
        except Unreadable as error:
            return [Event(label, f"{label}: {error}")]

    def _video(self, source: Source) -> Iterator[Event]:
        """Pages are learnt on another thread, so that a camera's next page is not missed meanwhile."""
        self._source, shown = source, False
        if self.stopped:
            return
        waiting: deque[Future[list[Learnt]]] = deque()
        with ThreadPoolExecutor(1) as worker:
            for frames, is_last in _showings(source):
                waiting.extend([worker.submit(self._combined, frames)] if frames else [])
                while waiting and (is_last or waiting[0].done() or len(waiting) > _WAITING):
                    for page in waiting.popleft().result():
                        shown = True
                        yield Event(source.label, page)
        if not shown:
            yield Event(source.label, f"{source.label}: no sheet of paper lay still in it")

    def _combined(self, frames: list[Aligned]) -> list[Learnt]:
        with suppress(NoPage):  # Between the pages of a video there may be anything.
            return self._learner.photograph(combined(frames), same_camera=True)
        return []


def _showings(source: Source) -> Iterator[tuple[list[Aligned], bool]]:
    """For each frame, those of a showing that it ends, and whether the source has ended."""
    showings = Showings()
    try:
        for item in source:
            if isinstance(item, Gap):
                log.warning("%s: %s; waiting for it", source.label, item.reason)
                yield showings.finish(), False
            else:
                if source.live and not item.index:
                    log.info("%s: show each page for a second; Ctrl-C ends", source.label)
                yield showings.update(partial(getattr, item, "bgr"), item.time), False
    except StreamError:
        yield showings.finish(), True
        raise
    yield showings.finish(), True
