"""The sink that saves each source as a video with the overlay on it."""

import asyncio
import logging
import threading
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from queue import SimpleQueue

from spotter.core.outputs import Kind
from spotter.live.feed import Feed
from spotter.live.sink import Seen, Sink, Watch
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


def recording_paths(path: str, feeds: Sequence[Feed]) -> dict[Feed, Path]:
    """With several sources, `out.mp4` becomes `out-NAME.mp4` for each."""
    whole = Path(path)
    return {feed: whole.with_stem(f"{whole.stem}-{feed.name}") if len(feeds) > 1 else whole for feed in feeds}


class Recorder(Sink):
    """Draws and encodes on a thread for each source. A failure ends that recording and nothing else.

    `painter` makes what lays a source's pins on its frames, beneath the overlay.
    """

    def __init__(self, path: str, draw: Draw, painter: Callable[[], Paint] | None = None) -> None:
        self._path, self._draw, self._painter = path, draw, painter
        self._tapes: dict[Feed, _Tape] = {}

    async def open(self, watcher: Watch) -> None:
        self._paths, self._fail = recording_paths(self._path, watcher.feeds), watcher.fail

    def process(self, seen: Seen) -> None:
        if seen.feed not in self._tapes:
            writer = VideoWriter(self._paths[seen.feed], seen.frame.rate, comment=_COMMENT)
            paint = self._painter() if self._painter else lambda frame, _: frame
            self._tapes[seen.feed] = _Tape(
                writer, lambda frame, result: self._draw(paint(frame, result), result.spots), self._fail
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
    def __init__(self, writer: VideoWriter, draw: Paint, fail: Callable[[Exception], None]) -> None:
        self._writer, self._draw, self._fail = writer, draw, fail
        self._waiting: SimpleQueue[Seen | None] = SimpleQueue()
        self._room = threading.Semaphore(_BEHIND)
        self._missed = 0
        self.written = in_daemon(self._write)

    def add(self, seen: Seen) -> None:
        """A file waits for the encoder. A live source does not: its results matter more."""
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
