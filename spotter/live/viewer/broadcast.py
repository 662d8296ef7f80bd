"""Sends each browser the newest frame of the source that it watches, as fast as it takes them."""

import asyncio
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

from aiohttp import WSCloseCode, WSMsgType, web

from spotter.errors import UsageError
from spotter.live.feed import Feed
from spotter.live.sink import Seen
from spotter.live.viewer.shots import Hints, Shot, Wishes
from spotter.live.viewer.sockets import Sockets, json_object, together

_BROWSERS = 64  # A class, each with the viewer open.
_IN_FLIGHT = 2  # One frame travels while the last is drawn. More would only grow old in a buffer.
_STATUS_SECONDS = 0.5
_LAST_WORDS = 0.05  # Seconds for the final frame and status to leave.


class Broadcast:
    def __init__(self, status: Callable[[], dict[str, Any]]) -> None:
        self.status = status
        self.newest: dict[str, Shot] = {}
        self.joined = asyncio.Event()
        self._hints: dict[str, Hints] = defaultdict(Hints)
        self._browsers: set[_Browser] = set()
        self._sockets = Sockets(_BROWSERS)
        self._ended: str | None = None

    def show(self, seen: Seen) -> None:
        name = seen.feed.name
        self.newest[name] = Shot(seen, self._hints[name])
        for browser in self._browsers:
            if browser.source == name:
                browser.wake.set()
        if any(browser.source == name and browser.wants_pointer for browser in self._browsers):
            seen.feed.pointer_askers.add(self)
        else:
            seen.feed.pointer_askers.discard(self)

    def changed(self, feed: Feed | None = None) -> None:
        """Send the status now."""
        if feed and feed.status == "ended":  # Or a hundred files would leave a hundred frames in memory.
            self.newest.pop(self._ended or "", None)
            self._ended = feed.name
        for browser in self._browsers:
            browser.refresh()

    async def connect(self, request: web.Request) -> web.WebSocketResponse:
        async with self._sockets.accept(request) as socket:
            self._browsers.add(browser := _Browser(socket, self))
            try:
                await together(browser.listen(), browser.send(), browser.tick())
            finally:
                self._browsers.discard(browser)
        return socket

    async def close(self) -> None:
        if self._browsers:
            await asyncio.sleep(_LAST_WORDS)
        await self._sockets.close()


class _Browser:
    """It says what it wishes, in JSON, and answers each frame with "next"."""

    def __init__(self, socket: web.WebSocketResponse, broadcast: Broadcast) -> None:
        self.source: str | None = None
        self.wake = asyncio.Event()
        self._socket, self._broadcast = socket, broadcast
        self._wishes: Wishes | None = None
        self._unanswered = 0
        self._status_is_due = True

    @property
    def wants_pointer(self) -> bool:
        return bool(
            self._wishes and self._wishes.pointer and not (self._wishes.hidden or self._wishes.frozen)
        )

    def refresh(self) -> None:
        self._status_is_due = True
        self.wake.set()

    async def tick(self) -> None:
        while True:
            await asyncio.sleep(_STATUS_SECONDS)
            self.refresh()

    async def listen(self) -> None:
        with suppress(UsageError):
            async for message in self._socket:
                if message.type != WSMsgType.TEXT:
                    break
                if message.data == "next":
                    self._unanswered = max(self._unanswered - 1, 0)
                    self.wake.set()
                elif "accept" in (sent := json_object(message.data)):
                    if shot := self._broadcast.newest.get(self.source or ""):
                        shot.accept(sent["accept"])
                else:
                    self._wishes = Wishes.parse(sent)
                    self._broadcast.joined.set()
                    self.refresh()
        await self._socket.close(code=WSCloseCode.UNSUPPORTED_DATA)

    def _choose(self, sources: list[dict[str, Any]], wishes: Wishes) -> str | None:
        """Unless one is wished for, stay with a source until it ends, then go on to one that runs."""
        states = {source["name"]: source["state"] for source in sources}
        if wishes.source or (self.source in states and wishes.frozen):
            return wishes.source or self.source
        if states.get(self.source) in ("running", "lost"):
            return self.source
        running = [name for name, state in states.items() if state == "running"]
        return next(iter(running), None) or self.source or next(iter(states), None)

    async def send(self) -> None:
        shot: Shot | None = None
        drawn: Wishes | None = None
        while True:
            await self.wake.wait()
            self.wake.clear()
            if (wishes := self._wishes) is None:
                continue
            if self._status_is_due:
                self._status_is_due, status = False, self._broadcast.status()
                self.source = self._choose(status["sources"], wishes)
                await self._socket.send_json({**status, "source": self.source})
            held = shot if shot and shot.seen.feed.name == self.source else None
            newest = held if held and wishes.frozen else self._broadcast.newest.get(self.source or "", held)
            look = replace(wishes, frozen=False, source=None, pointer=False)
            if (
                newest
                and (newest, look) != (shot, drawn)
                and self._unanswered < _IN_FLIGHT
                and not wishes.hidden
            ):
                shot, drawn = newest, look
                self._unanswered += 1
                await self._socket.send_bytes(await asyncio.to_thread(shot.message, wishes))
