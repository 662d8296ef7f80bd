"""`async for result in spotter.watch(library, source)`."""

import asyncio
import os
import threading
from collections.abc import AsyncGenerator
from functools import partial

from spotter.errors import SpotterError
from spotter.library import Library
from spotter.live.sink import Seen, Sink
from spotter.live.watcher import Watcher
from spotter.results import Result
from spotter.session import Spotter, warm_up
from spotter.settings import Settings
from spotter.stills import STILLS
from streams.errors import StreamError
from streams.opening import open_source
from streams.source import Source

_AHEAD = 8  # Results that a file may be ahead of the caller.


async def watch(
    library: Library | str | os.PathLike[str],
    source: str | int | os.PathLike[str] | Source,
    settings: Settings | None = None,
    pointer: bool = False,
) -> AsyncGenerator[Result, None]:
    """The results of a camera, a URL, a video file or a folder of frames. Recognition runs off the loop.

    A file yields every frame. A live source yields its newest frame each time that you ask, and is opened
    again when it drops. Raises `SpotterError` if the source is of no use. `pointer` is as for `Spotter`.
    """
    if not isinstance(library, Library):
        library = Library(library, create=False)
    if not isinstance(source, Source):
        source = open_source(source, STILLS)
    await asyncio.to_thread(warm_up, library)
    hand = _Hand(ahead=0 if source.live else _AHEAD)
    watcher = Watcher(partial(Spotter, library, settings), [hand], quiet=True)
    feed = watcher.add(source)
    if pointer:
        feed.pointer_askers.add(hand)
    running = asyncio.create_task(watcher.run())
    running.add_done_callback(lambda _: hand.results.put_nowait(None))
    try:
        while (result := await hand.results.get()) is not None:
            yield result
            hand.wanted.release()
    finally:
        source.close()
        hand.wanted.release()
        await running
    for error in watcher.errors:
        raise SpotterError(str(error)) if isinstance(error, StreamError) else error


class _Hand(Sink):
    """Holds the source's thread until the caller comes back, so that no result waits and grows old."""

    def __init__(self, ahead: int) -> None:
        self.results: asyncio.Queue[Result | None] = asyncio.Queue()
        self.wanted = threading.Semaphore(ahead)

    def show(self, seen: Seen) -> None:
        self.results.put_nowait(seen.result)

    def process(self, seen: Seen) -> None:
        self.wanted.acquire()
