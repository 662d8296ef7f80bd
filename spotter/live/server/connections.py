"""Accepts a server's connections, and ends those that ask for nothing, so that none can crowd others out."""

import asyncio
import logging
import math
import socket
import ssl
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from time import monotonic

from aiohttp import web
from aiohttp.typedefs import Handler

log = logging.getLogger(__name__)

_MOST = 200  # Within macOS's 256 files for a process, and the 512 sockets that Windows can wait on.
_IDLE = 20.0  # Seconds for a request to begin and its headers to arrive.
_UPLOAD = 75.0  # Seconds for its body to arrive.
_SWEEP = 1.0  # Seconds between looks for both.
_QUIET = 60.0  # Seconds between complaints.


@dataclass
class _Connection:
    link: socket.socket
    since: float
    request: web.Request | None = None

    @property
    def deadline(self) -> float:
        """None for a request that has all arrived, such as a WebSocket's."""
        if self.request is None:
            return self.since + _IDLE
        return math.inf if self.request.content.is_eof() else self.since + _UPLOAD


class Connections:
    def __init__(self) -> None:
        self._open: dict[asyncio.Protocol, _Connection] = {}
        self._starting: set[asyncio.Task[None]] = set()
        self._complained = -math.inf

    @web.middleware
    async def track(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        if not (connection := self._open.get(request.protocol)):
            return await handler(request)
        connection.request, connection.since = request, monotonic()
        try:
            return await handler(request)
        finally:
            connection.request, connection.since = None, monotonic()

    async def accept(
        self, listener: socket.socket, factory: Callable[[], asyncio.Protocol], tls: ssl.SSLContext | None
    ) -> None:
        """Until cancelled."""
        loop, sweeping = asyncio.get_running_loop(), asyncio.create_task(self._sweep())
        listener.setblocking(False)
        try:
            while True:
                try:
                    link, _ = await loop.sock_accept(listener)
                except OSError as error:
                    self._make_room(error.strerror)
                    await asyncio.sleep(0.05)
                    continue
                self._open[protocol := factory()] = _Connection(link, monotonic())
                self._starting.add(task := asyncio.create_task(_start(link, protocol, tls)))
                task.add_done_callback(self._starting.discard)
                await asyncio.sleep(0)  # Or a flood would be accepted faster than it is closed.
                if len(self._open) > _MOST:
                    self._end(lambda connection: False)
                if len(self._open) > _MOST:
                    self._make_room(f"over {_MOST} connections")
        finally:
            for task in (sweeping, *self._starting):
                task.cancel()

    def _make_room(self, cause: str | None) -> None:
        if monotonic() > self._complained + _QUIET:
            self._complained = monotonic()
            log.warning("%s; closing those that have waited longest", cause)
        # If all are busy, that is the newest.
        first = min(self._open.values(), key=lambda connection: connection.deadline, default=None)
        self._end(lambda connection: connection is first)

    def _end(self, chosen: Callable[[_Connection], bool]) -> None:
        """Also forgets those that have closed by themselves."""
        for protocol, connection in list(self._open.items()):
            if chosen(connection) or connection.link.fileno() < 0:
                with suppress(OSError):  # Its transport then sees the end, and closes it.
                    connection.link.shutdown(socket.SHUT_RDWR)
                del self._open[protocol]

    async def _sweep(self) -> None:
        while True:
            await asyncio.sleep(_SWEEP)
            self._end(lambda connection: connection.deadline < monotonic())


async def _start(link: socket.socket, protocol: asyncio.Protocol, tls: ssl.SSLContext | None) -> None:
    with suppress(OSError):  # A failed handshake, as from a browser that has yet to trust the certificate.
        await asyncio.get_running_loop().connect_accepted_socket(lambda: protocol, link, ssl=tls)
