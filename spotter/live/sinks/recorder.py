"""The sink that saves each source as a video with the overlay on it."""

import asyncio
import logging
import threading
from collections.abc import Callable, Sequence
from functools import partial
from queue import SimpleQueue

from spotter.core.outputs import Kind
from spotter.live.feed import Feed, paths_for
from spotter.live.sink import Seen, Sink, Watch
from spotter.live.sinks.chapters import FeedChapters
from spotter.results import Result, Spot
from streams.frame import Pixels
from streams.threads import in_daemon
from streams.writer import VideoWriter, has_comment

log = logging.getLogger(__name__)

Draw = Callable[[Pixels, Sequence[Spot]], Pixels]
Paint = Callable[[Pixels, Result], Pixels]

_COMMENT = "recorded by spotter"
RECORDING = Kind("recording of spotter's", partial(has_comment, comment=_COMMENT))
_BEHIND = 6  # Frames that may wait for the encoder. Few, since a stop has to write them all.


class Recorder(Sink):
    """Draws and encodes on a thread for each source. A failure ends that recording and nothing else.

    `painter` makes what lays a source's pins on its frames, beneath the overlay.
    """

    def __init__(self, path: str, draw: Draw, painter: Callable[[], Paint] | None = None) -> None:
        self._path, self._draw, self._painter = path, draw, painter
        self._tapes: dict[Feed, _Tape] = {}

    async def open(self, watcher: Watch) -> None:
        self._paths, self._fail = paths_for(self._path, watcher.feeds), watcher.fail

    def process(self, seen: Seen) -> None:
        if seen.feed not in self._tapes:
            writer = VideoWriter(self._paths[seen.feed], seen.frame.rate, comment=_COMMENT)
            paint = self._painter() if self._painter else lambda frame, _: frame
            self._tapes[seen.feed] = _Tape(
                writer,
                FeedChapters(seen.feed),
                lambda frame, result: self._draw(paint(frame, result), result.spots),
                self._fail,
            )
        self._tapes[seen.feed].add(seen)

    def finish(self, feed: Feed) -> None:
        if tape := self._tapes.get(feed):
            tape.end()
            tape.written.result()
            del self._tapes[feed]

    async def close(self) -> None:
        for tape in list(self._tapes.values()):
            tape.end()
            await asyncio.wrap_future(tape.written)


class _Tape:
    def __init__(
        self, writer: VideoWriter, chapters: FeedChapters, draw: Paint, fail: Callable[[Exception], None]
    ) -> None:
        self._writer, self._draw, self._fail = writer, draw, fail
        self._waiting: SimpleQueue[Seen | None] = SimpleQueue()
        self._room = threading.Semaphore(_BEHIND)
        self._missed, self._chapters = 0, chapters
        self.written = in_daemon(self._write)

    def add(self, seen: Seen) -> None:
        """A file waits for the encoder. A live source does not: its results matter more."""
        self._chapters.add(seen)
        if self._room.acquire(blocking=not seen.feed.source.live):
            self._waiting.put(seen)
        else:
            self._missed += 1

    def end(self) -> None:
        self._waiting.put(None)

    def _write(self) -> None:
        frames = iter(self._next, None)
        try:
            with self._writer:
                for seen in frames:
                    self._writer.write(self._draw(seen.frame.bgr, seen.result), seen.frame.time)
                self._writer.set_chapters([(c.start, c.end, c.title) for c in self._chapters.chapters])
        except Exception as error:
            self._fail(error)
            for _ in frames:  # Or the source would wait for room for ever.
                pass
        if self._missed:
            log.warning(
                "%s: lacks %d frames that came faster than it was encoded", self._writer.path, self._missed
            )

    def _next(self) -> Seen | None:
        seen = self._waiting.get()
        self._room.release()
        return seen
