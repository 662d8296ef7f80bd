"""The WebSockets that are open, so that there are never too many and all close at the end."""

import asyncio
import json
from collections.abc import AsyncIterator, Coroutine
from contextlib import asynccontextmanager, suppress
from typing import Any

from aiohttp import WSCloseCode, web

from spotter.errors import UsageError

_HEARTBEAT = 20.0  # Seconds between pings, which find the phone that has left the network.
_PARTING = 0.15  # Seconds for clients to answer the close.
_MAX_TEXT = 4096


class Sockets:
    def __init__(self, most: int, max_bytes: int = _MAX_TEXT) -> None:
        self.open: set[web.WebSocketResponse] = set()
        self._most, self._max_bytes = most, max_bytes

    @asynccontextmanager
    async def accept(self, request: web.Request) -> AsyncIterator[web.WebSocketResponse]:
        if len(self.open) >= self._most:
            raise web.HTTPServiceUnavailable(text=f"At most {self._most} clients can be connected here.")
        # Deflating JPEGs would gain nothing, and take the event loop's time.
        socket = web.WebSocketResponse(heartbeat=_HEARTBEAT, max_msg_size=self._max_bytes, compress=False)
        self.open.add(socket)
        try:
            await socket.prepare(request)
            with suppress(ConnectionError):
                yield socket
        finally:
            self.open.discard(socket)

    async def close(self) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(_PARTING):
                await asyncio.gather(*(socket.close(code=WSCloseCode.GOING_AWAY) for socket in self.open))


async def together(*jobs: Coroutine[Any, Any, None]) -> None:
    """Run a socket's reader and writer until either ends."""
    tasks = [asyncio.create_task(job) for job in jobs]
    try:
        await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in tasks:
            task.cancel()
        outcomes = await asyncio.gather(*tasks, return_exceptions=True)
    for outcome in outcomes:
        if isinstance(outcome, Exception):
            raise outcome


def json_object(text: str | bytes, limit: int = _MAX_TEXT) -> dict[str, Any]:
    def refuse(constant: str) -> None:
        raise ValueError(constant)

    with suppress(ValueError, RecursionError):
        if len(text) <= limit and isinstance(parsed := json.loads(text, parse_constant=refuse), dict):
            return parsed
    raise UsageError(f"expected a JSON object of at most {limit:,} bytes")
