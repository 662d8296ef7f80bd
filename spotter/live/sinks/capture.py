"""The sink that keeps the pages shown, with what was written on them, as a PDF."""

import asyncio
import logging
import math
import secrets
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from spotter.capture.chapters import shown
from spotter.capture.lesson import Lesson
from spotter.core.outputs import replacing
from spotter.core.wording import counted
from spotter.errors import SpotterError
from spotter.library import Library
from spotter.live.feed import Feed
from spotter.live.sink import Seen, Sink, Watch

log = logging.getLogger(__name__)

_INTERVAL = 0.19  # Seconds of a source between the frames that are looked at.
_SAVE_SECONDS = 15.0
_BEHIND = 2  # Frames of a file that may wait.


@dataclass
class _Sampling:
    looked: float = -math.inf
    skipped: Seen | None = None
    """The newest frame, if it was not looked at."""


class Capture(Sink):
    """All sources go into one lesson, on a thread of its own. Without a `path`, it waits to be started."""

    def __init__(self, library: Library, path: str | None = None) -> None:
        self.running = False
        self._library, self._path = library, Path(path) if path else None
        self._lesson = Lesson(library)
        self._worker, self._room = ThreadPoolExecutor(1), threading.Semaphore(_BEHIND)
        self._sampling: dict[Feed, _Sampling] = {}
        self._changed, self._trouble = False, ""
        self._turn = threading.Lock()
        self._closed = False

    async def open(self, watcher: Watch) -> None:
        self._watcher = watcher
        self._sampling = {feed: _Sampling() for feed in watcher.feeds}
        if self._path:
            self.start()

    def start(self) -> None:
        """Without a path, the PDF is a new file beside the library."""
        if self.running:
            return
        if not self._path:
            name = f"lesson {time.strftime('%Y-%m-%d %H.%M')} {secrets.token_hex(2)}.pdf"
            self._path = self._library.path.absolute().with_name(name)
            log.info("capturing to %s", self._path)
        self.running, self._saving = True, asyncio.create_task(self._save_often())
        for feed in self._sampling:
            feed.pointer_askers.add(self)

    async def write(self, file: BinaryIO) -> int:
        """The PDF as things stand. Gives its number of pages."""
        return await asyncio.wrap_future(self._worker.submit(self._lesson.write, file))

    def process(self, seen: Seen) -> None:
        if not self.running:
            return
        sampling, feed = self._sampling[seen.feed], seen.feed
        is_due = feed.source.stills or not 0 <= seen.frame.time - sampling.looked < _INTERVAL
        # A file waits for the comparison. A live source does not: its results matter more.
        if is_due and self._room.acquire(blocking=not feed.source.live):
            sampling.looked, sampling.skipped = seen.frame.time, None
            with self._turn:
                if not self._closed:
                    self._worker.submit(self._look, seen).add_done_callback(self._done)
        else:
            sampling.skipped = seen

    def finish(self, feed: Feed) -> None:
        with self._turn:
            if not self._closed:
                self._worker.submit(self._end, feed).add_done_callback(self._report)

    async def close(self) -> None:
        """This takes longer than a sink should, since the lesson is worth more than a prompt exit."""
        for feed in self._sampling:  # A source's thread may be stuck.
            self.finish(feed)
        with self._turn:
            self._closed = True
        if self.running and self._path:
            self._saving.cancel()
            await asyncio.wrap_future(self._worker.submit(self._save_finally, self._path))
        await asyncio.wrap_future(self._worker.submit(self._lesson.close))
        self._worker.shutdown()

    def _look(self, seen: Seen) -> None:
        spots, feed = seen.result.spots, seen.feed
        if feed.source.stills and not shown(spots):  # A video spreads its search over several frames.
            spots = tuple(self._library.locate(seen.frame.luma))
        frame = seen.frame.bgr if spots else seen.frame.luma
        self._lesson.update(
            frame, spots, seen.frame.time, self._watcher.feeds.index(feed), feed.source.stills
        )
        self._changed |= bool(spots)

    def _end(self, feed: Feed) -> None:
        sampling = self._sampling[feed]
        last, sampling.skipped = sampling.skipped, None
        if last:
            self._look(last)
        self._lesson.end(self._watcher.feeds.index(feed))

    def _done(self, future: "Future[None]") -> None:
        self._room.release()
        self._report(future)

    def _report(self, future: "Future[None]") -> None:
        if isinstance(error := future.exception(), Exception) and str(error) != self._trouble:
            self._trouble = str(error)
            self._watcher.fail(error)

    async def _save_often(self) -> None:
        """A failure is not the end: the disk may be emptied, or the reader that holds the file closed."""
        assert self._path
        warned = False
        while True:
            await asyncio.sleep(_SAVE_SECONDS)
            try:
                if self._changed:
                    await asyncio.wrap_future(self._worker.submit(self._save, self._path))
            except OSError as error:
                if not warned:
                    log.warning("%s: %s; it will be tried again", self._path, error.strerror or error)
                warned = True

    def _save_finally(self, path: Path) -> None:
        try:
            pages = self._save(path)
            log.info("%s: %s", path, counted(pages, "page") if pages else "not written, as no page was shown")
        except OSError as error:
            # Windows does not let a file be replaced while a reader has it open.
            spare, kept = path.with_stem(f"{path.stem}-{secrets.token_hex(4)}"), ""
            with suppress(OSError):
                kept = f"; the capture is in {spare}" if self._save(spare) else ""
            self._watcher.fail(SpotterError(f"{path}: {error.strerror or error}{kept}"))

    def _save(self, path: Path) -> int:
        with replacing(path) as file:
            pages = self._lesson.write(file)
        self._changed = False
        return pages
