"""Takes the frames of a browser's own camera into the source `browser`."""

import asyncio
import time

from aiohttp import WSMsgType, web

from spotter.documents.images import read_colour
from spotter.errors import SpotterError
from spotter.live.viewer.pictures import MAX_BYTES, MAX_PIXELS
from spotter.live.viewer.sockets import Sockets
from streams.source import PushSource

_REPLACED = 4000  # The close code that tells a sender not to reconnect.
_SENDERS = 4  # One, and those that it has replaced but that have yet to close.


class Camera:
    """The newest sender wins: a phone that comes back must not wait for its dead connection to time out."""

    def __init__(self, source: PushSource | None) -> None:
        self._source = source
        self._sender: web.WebSocketResponse | None = None
        self.sockets = Sockets(_SENDERS, MAX_BYTES)

    async def connect(self, request: web.Request) -> web.WebSocketResponse:
        if self._source is None:
            raise web.HTTPNotFound(text="No source is `browser`. Run: spotter watch LIBRARY browser")
        async with self.sockets.accept(request) as socket:
            earlier, self._sender = self._sender, socket
            parting = None if earlier is None else asyncio.create_task(earlier.close(code=_REPLACED))
            try:
                await self._receive(socket, self._source)
            finally:
                if self._sender is socket:
                    self._sender = None
                    self._source.interrupt("the browser's camera has stopped")
                if parting:
                    parting.cancel()
        return socket

    async def _receive(self, socket: web.WebSocketResponse, source: PushSource) -> None:
        def push(picture: bytes, arrived: float) -> None:
            source.push(read_colour(picture, MAX_PIXELS), arrived)

        async for message in socket:
            if self._sender is not socket or message.type == WSMsgType.ERROR:
                return
            try:
                if message.type != WSMsgType.BINARY:
                    raise SpotterError("send each picture as a binary message")
                await asyncio.to_thread(push, bytes(message.data), time.perf_counter())
            except SpotterError as error:
                await socket.send_json({"error": str(error)})
            else:
                await socket.send_json({})
