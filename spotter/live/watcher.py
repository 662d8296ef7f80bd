"""Runs sources side by side, each with its own thread and its own `Spotter`, and feeds the sinks."""

import asyncio
import logging
import threading
from collections.abc import Callable, Sequence
from contextlib import nullcontext, suppress
from time import perf_counter
from typing import TYPE_CHECKING, Any, Protocol

from spotter.core.arrays import LazyColour
from spotter.errors import SpotterError
from spotter.live.feed import Feed, Status, name_for, unique_name
from spotter.live.sink import Enricher, Seen, Sink
from spotter.results import Result, Spots
from streams.frame import Frame, Pixels
from streams.source import Gap, Source
from streams.threads import in_daemon

if TYPE_CHECKING:
    from streams.broker import Connection

log = logging.getLogger(__name__)

_OPEN_FILES = 4  # Recordings read at once. Each has decoder threads of its own, so more gain nothing.
_BACKLOG = 8  # Results that a source may be ahead of the event loop; each holds a frame.
_GRACE = 0.25  # Seconds that a stopped source's thread gets. One stuck on a full pipe is left behind.


class Recogniser(Protocol):
    pointer: bool

    def update(self, frame: Pixels, time: float, colour: LazyColour, /) -> Spots: ...

    def accept(self, document: str, page: int) -> None: ...

    def reset(self) -> None: ...


class Watcher:
    """`recogniser` makes one for each source. With `quiet`, failures are kept but not logged."""

    def __init__(
        self,
        recogniser: Callable[[], Recogniser],
        sinks: Sequence[Sink],
        enrich: Enricher | None = None,
        quiet: bool = False,
    ) -> None:
        self.feeds: list[Feed] = []
        """In the order given."""
        self.broker: Connection | None = None
        """Set by the sink that publishes."""
        self.errors: list[Exception] = []
        """What `fail` was told."""
        self.stopping = asyncio.Event()
        self._recogniser, self._sinks, self._enrich, self._quiet = recogniser, sinks, enrich, quiet
        self._slots = asyncio.Semaphore(_OPEN_FILES)

    def add(self, source: Source, name: str | None = None) -> Feed:
        """Before `run`."""
        feed = Feed(source, unique_name(name or name_for(source.label), [each.name for each in self.feeds]))
        if "://" in source.label and any(each.source.label == source.label for each in self.feeds):
            source.label += f"#{len(self.feeds) + 1}"  # They differ only in what is kept secret.
        self.feeds.append(feed)
        return feed

    def stats(self) -> dict[str, Any]:
        broker = self.broker and {
            "url": str(self.broker.address),
            "connected": self.broker.connected.is_set(),
        }
        return {"sources": {feed.name: feed.stats() for feed in self.feeds}, "broker": broker}

    def fail(self, error: Exception) -> None:
        """Say that a source or an output has failed. The rest goes on. For any thread."""
        self.errors.append(error)
        if not self._quiet:
            log.error("%s", error, exc_info=None if isinstance(error, SpotterError | OSError) else error)

    def stop(self) -> None:
        self.stopping.set()

    async def run(self) -> None:
        """Until every added source has ended, or `stop`."""
        opened: list[Sink] = []
        tasks: list[asyncio.Task[None]] = []
        stopped = asyncio.ensure_future(self.stopping.wait())
        try:
            for sink in self._sinks:
                await sink.open(self)
                opened.append(sink)
            tasks = [asyncio.create_task(self._watch(feed)) for feed in self.feeds]
            either: list[asyncio.Future[Any]] = [asyncio.gather(*tasks, return_exceptions=True), stopped]
            await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        finally:
            stopped.cancel()
            for feed in self.feeds:
                feed.source.close()
            if tasks:
                for late in (await asyncio.wait(tasks, timeout=_GRACE))[1]:
                    late.cancel()
                await asyncio.wait(tasks)
            await asyncio.gather(*(sink.close() for sink in opened))

    async def _watch(self, feed: Feed) -> None:
        reason = ""
        try:
            if not feed.source.live:
                await asyncio.gather(*(sink.ready() for sink in self._sinks))
            async with self._slots if feed.source.queues else nullcontext():
                await _Worker(feed, self._sinks, self._recogniser, self._enrich).run()
        except Exception as error:
            reason = str(error)
            self.fail(error)
        finally:
            _announce(feed, self._sinks, "ended", reason)


def _announce(feed: Feed, sinks: Sequence[Sink], status: Status, reason: str = "") -> None:
    if feed.status != "ended":
        feed.status, feed.reason = status, reason
        for sink in sinks:
            sink.status(feed)


class _Worker:
    """One source's loop. It never waits for the event loop unless that is `_BACKLOG` results behind."""

    def __init__(
        self, feed: Feed, sinks: Sequence[Sink], recogniser: Callable[[], Recogniser], enrich: Enricher | None
    ) -> None:
        self._feed, self._sinks, self._recogniser, self._enrich = feed, sinks, recogniser, enrich
        self._showing = [sink for sink in sinks if type(sink).show is not Sink.show]
        self._room = threading.Semaphore(_BACKLOG)
        self._loop = asyncio.get_running_loop()

    async def run(self) -> None:
        await asyncio.wrap_future(in_daemon(self._work))

    def _work(self) -> None:
        status: Status = "waiting"
        label = self._feed.source.label
        try:
            spotter = self._recogniser()
            for item in self._feed.source:
                if not isinstance(item, Gap):
                    if status == "lost":
                        log.info("%s: frames are arriving", label)
                    if status != "running":
                        self._post(_announce, self._feed, self._sinks, status := "running")
                    self._deliver(self._see(spotter, item))
                elif status != "lost":
                    log.warning("%s: %s; waiting for it", label, item.reason)
                    spotter.reset()
                    self._post(_announce, self._feed, self._sinks, status := "lost", item.reason)
        finally:
            self._feed.source.close()
            for sink in self._sinks:
                sink.finish(self._feed)

    def _see(self, spotter: Recogniser, frame: Frame) -> Seen:
        while self._feed.accepted:
            spotter.accept(*self._feed.accepted.popleft())
        spotter.pointer = bool(self._feed.pointer_askers)
        began = perf_counter()
        spots = spotter.update(frame.luma, frame.time, frame.colour and (lambda: frame.bgr))
        now = perf_counter()
        ms, age = 1000 * (now - began), None if frame.arrived is None else 1000 * (now - frame.arrived)
        result = Result(
            self._feed.source.label, frame.index, frame.time, frame.size, ms, tuple(spots), age, spots.similar
        )
        record = (self._enrich or Result.record)(result)
        if age is not None:
            record["dropped"] = self._feed.source.dropped
        self._feed.count(ms, age)
        return Seen(self._feed, frame, result, record)

    def _deliver(self, seen: Seen) -> None:
        if self._showing:
            self._room.acquire()
            self._post(self._show, seen)
        for sink in self._sinks:
            sink.process(seen)

    def _show(self, seen: Seen) -> None:
        self._room.release()
        if self._feed.status != "ended":
            for sink in self._showing:
                sink.show(seen)

    def _post(self, call: Callable[..., None], *arguments: Any) -> None:
        with suppress(RuntimeError):  # The loop has closed, and this thread was left behind.
            self._loop.call_soon_threadsafe(call, *arguments)
