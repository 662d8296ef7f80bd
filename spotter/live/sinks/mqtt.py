"""The sink that publishes over MQTT."""

import asyncio
import json
import logging
from contextlib import AsyncExitStack, suppress

import msgpack

from spotter.errors import UsageError
from spotter.live.brokers import broker_address
from spotter.live.feed import Feed
from spotter.live.pins.events import PinEvent, PinEvents
from spotter.live.sink import Record, Seen, Sink, Watch
from spotter.live.sinks.events import Events
from spotter.live.sinks.home_assistant import announcements
from streams.outbox import Outbox, Phase

log = logging.getLogger(__name__)

_PATIENCE = 3.0  # Seconds to wait for the broker before a file is read, and for progress while draining.
_HURRY = 0.4  # Seconds to drain once the user has asked to stop.
_STATS_EVERY = 1.0  # Seconds.
_PHASES: dict[str, Phase] = {"enter": "new", "leave": "end", "point": "whole"}


class Publisher(Sink):
    def __init__(
        self, url: str, ca: str | None = None, as_json: bool = False, discovery: bool = False
    ) -> None:
        self._url, self._ca, self._as_json, self._discovery = url, ca, as_json, discovery
        self._events: dict[Feed, Events] = {}
        self._pin_events: dict[Feed, PinEvents] = {}
        self._packer = msgpack.Packer(unicode_errors="replace")  # A file's name need not be Unicode.

    async def open(self, watcher: Watch) -> None:
        async with AsyncExitStack() as stack:
            address = await stack.enter_async_context(broker_address(self._url))
            if self._ca and not address.tls:
                raise UsageError("--mqtt-ca needs a URL that starts with mqtts://")
            self._outbox = Outbox(address, f"{address.prefix}/available", self._ca)
            self._stack = stack.pop_all()
        self._watcher, self._prefix = watcher, address.prefix
        watcher.broker = self._outbox.connection
        for feed in watcher.feeds:
            self._events[feed], self._pin_events[feed] = Events(feed.source.label), PinEvents()
            self.status(feed)
            for topic, payload in announcements(self._prefix, feed.name).items() if self._discovery else ():
                self._outbox.retain(topic, payload)
        self._sending = asyncio.create_task(self._outbox.run())
        self._reporting = asyncio.create_task(self._report())
        self._first_contact = asyncio.get_running_loop().time() + _PATIENCE

    async def ready(self) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout_at(self._first_contact):
                await self._outbox.connection.connected.wait()

    def status(self, feed: Feed) -> None:
        running = feed.status == "running"
        if not running:
            self._tell_pins(feed, self._pin_events[feed].end())
            self._tell(feed, self._events[feed].end())
        self._outbox.retain(self._topic(feed, "available"), "online" if running else "offline")

    def show(self, seen: Seen) -> None:
        payload = json.dumps(seen.record) if self._as_json else self._packer.pack(seen.record)
        self._outbox.offer(self._topic(seen.feed, "results"), payload)
        if events := self._events[seen.feed].step(seen.record):
            self._tell(seen.feed, events)
        self._tell_pins(seen.feed, self._pin_events[seen.feed].step(seen.result))

    async def close(self) -> None:
        async with self._stack:
            self._reporting.cancel()
            self._stats()
            self._outbox.end()
            await self._drain()
            if self._sending.cancel():
                await asyncio.wait([self._sending], timeout=_HURRY / 4)
            elif error := self._sending.exception():
                raise error
        if self._outbox.waiting or self._outbox.dropped:
            log.warning("%s: some events never reached the broker", self._outbox.connection.address)

    async def _drain(self) -> None:
        stopped = asyncio.ensure_future(self._watcher.stopping.wait())
        before = None
        while self._outbox.waiting != before and not self._sending.done() and not stopped.done():
            before = self._outbox.waiting
            await asyncio.wait(
                [self._sending, stopped], timeout=_PATIENCE, return_when=asyncio.FIRST_COMPLETED
            )
        stopped.cancel()
        if self._outbox.connection.connected.is_set():
            await asyncio.wait([self._sending], timeout=_HURRY)

    def _topic(self, feed: Feed, leaf: str) -> str:
        return f"{self._prefix}/{feed.name}/{leaf}"

    def _tell(self, feed: Feed, events: list[Record]) -> None:
        for event in events:
            self._outbox.tell(
                self._topic(feed, "events"), json.dumps(event), (feed.name, event["id"]), event["type"]
            )
        self._outbox.retain(self._topic(feed, "state"), json.dumps(self._events[feed].state()))

    def _tell_pins(self, feed: Feed, events: list[PinEvent]) -> None:
        for event in events:
            payload = json.dumps(event.record() | {"source": feed.source.label})
            self._outbox.tell(
                self._topic(feed, "pins"), payload, (feed.name, event.serial), _PHASES[event.type]
            )

    async def _report(self) -> None:
        while True:
            await asyncio.sleep(_STATS_EVERY)
            self._stats()

    def _stats(self) -> None:
        self._outbox.offer(f"{self._prefix}/stats", json.dumps({"sources": self._watcher.stats()["sources"]}))
