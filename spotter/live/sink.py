"""What an output of `watch` is told, and when."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol

from spotter.live.feed import Feed
from spotter.results import Result
from streams.frame import Frame

if TYPE_CHECKING:
    from streams.broker import Connection

Record = dict[str, Any]
Enricher = Callable[[Result], Record]
"""Stands in for `Result.record`, to add fields. Called on the source's thread."""


@dataclass(frozen=True)
class Seen:
    """A frame and what it showed. Shared by all sinks, so none may change it."""

    feed: Feed
    frame: Frame
    result: Result
    record: Record


class Watch(Protocol):
    """What a sink may ask of the watcher that feeds it."""

    feeds: list[Feed]
    broker: "Connection | None"
    stopping: asyncio.Event

    def stats(self) -> dict[str, Any]: ...

    def fail(self, error: Exception) -> None: ...

    def stop(self) -> None: ...


class Sink:
    """Override what you need. Everything but `process` and `finish` is called on the event loop."""

    async def open(self, watcher: Watch) -> None:
        """Before any source is read. Raising stops the watch."""

    async def ready(self) -> None:
        """Awaited before a recording is read. Live sources wait for nobody."""

    def status(self, feed: Feed) -> None:
        """`feed.status` has changed. In order with `show`; the last is always "ended"."""

    def show(self, seen: Seen) -> None:
        """Each result. Must not block."""

    def process(self, seen: Seen) -> None:
        """Each result, on its source's thread. Blocking slows a file and makes a live source drop frames."""

    def finish(self, feed: Feed) -> None:
        """On the source's thread, after its last `process`."""

    async def close(self) -> None:
        """After all sources have ended. Once `watcher.stopping` is set, take at most 0.4 s."""
