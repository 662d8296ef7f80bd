"""The WebSocket for other people's clients: frames in, results out, with a tracker for each connection."""

import asyncio
import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from aiohttp import WSMsgType, web

from spotter.documents.images import read_image
from spotter.documents.pictures import colour_of
from spotter.errors import SpotterError, UsageError
from spotter.library import Library
from spotter.live.sink import Enricher
from spotter.live.viewer.pictures import MAX_BYTES, MAX_PIXELS
from spotter.live.viewer.sockets import Sockets, json_object, together
from spotter.reading.extras import enricher, includes_pointer
from spotter.reading.poses import PoseEstimator
from spotter.results import Result
from spotter.session import Spotter
from spotter.settings import Settings

_CLIENTS = 16  # Each may keep a core busy.
_OPTIONS = ("include", "intrinsics")
_KEYS = ("id", "time", *_OPTIONS)
_LATEST = 1e15  # Seconds. Room for any clock's origin.


@dataclass(frozen=True)
class _Upload:
    picture: bytes
    number: int
    id: Any
    time: float
    arrived: float
    describe: Enricher


class Tracking:
    def __init__(self, library: Library, settings: Settings) -> None:
        self._library, self._settings = library, settings
        self.sockets = Sockets(_CLIENTS, MAX_BYTES)

    async def connect(self, request: web.Request) -> web.WebSocketResponse:
        client = _Client(self._library, self._settings)
        client.configure(request.query)
        async with self.sockets.accept(request) as socket:
            await together(client.listen(socket), client.answer(socket))
        return socket


class _Client:
    """Every picture gets one reply: a result, an error, or word that a newer picture took its place."""

    def __init__(self, library: Library, settings: Settings) -> None:
        self._library, self._spotter = library, Spotter(library, settings)
        self._options: dict[str, Any] = {}
        self._describe: Enricher = Result.record
        self._estimators: dict[str, PoseEstimator] = {}
        self._waiting: asyncio.Queue[_Upload] = asyncio.Queue(1)
        self._origin: float | None = None

    def configure(self, sent: Mapping[str, Any]) -> None:
        options = self._options | {name: sent[name] for name in _OPTIONS if name in sent}
        self._describe = enricher(
            self._library, options.get("include") or (), options.get("intrinsics"), self._estimators
        )
        self._options, self._spotter.pointer = options, includes_pointer(options.get("include") or ())

    def _check(self, label: dict[str, Any]) -> None:
        if unknown := label.keys() - _KEYS:
            raise UsageError(f"unknown key {min(unknown)!r}: the keys are {', '.join(_KEYS)}")
        stamp = label.get("time", 0)
        if not (isinstance(stamp, int | float) and abs(stamp) < _LATEST):
            raise UsageError("time must be a number of seconds")
        if not isinstance(label.get("id", 0), int | str) and not _is_finite(label["id"]):
            raise UsageError("id must be a number or a string")

    async def listen(self, socket: web.WebSocketResponse) -> None:
        label: dict[str, Any] = {}
        count = 0
        async for message in socket:
            if message.type == WSMsgType.TEXT:
                label = {}
                try:
                    self._check(sent := json_object(message.data))
                    label = sent
                    self.configure(label)
                except UsageError as error:
                    await socket.send_json({"error": str(error)})
            elif message.type == WSMsgType.BINARY:
                now = time.perf_counter()
                name, stamp = label.get("id", count), label.get("time", now)
                skipped = self._waiting.get_nowait() if self._waiting.full() else None
                self._waiting.put_nowait(
                    _Upload(bytes(message.data), count, name, stamp, now, self._describe)
                )
                label, count = {}, count + 1
                if skipped:
                    await socket.send_json({"id": skipped.id, "skipped": True})
                await asyncio.sleep(0)  # An idle tracker takes this picture before the next is read.

    async def answer(self, socket: web.WebSocketResponse) -> None:
        while True:
            upload = await self._waiting.get()
            try:
                reply = await asyncio.to_thread(self._see, upload)
            except SpotterError as error:
                reply = {"error": str(error)}
            await socket.send_json({"id": upload.id, **reply})

    def _see(self, upload: _Upload) -> dict[str, Any]:
        gray = read_image(upload.picture, MAX_PIXELS)
        if self._origin is None:
            self._origin = upload.time
        seconds, began = upload.time - self._origin, time.perf_counter()
        spots = self._spotter.update(gray, seconds, colour_of(upload.picture))
        now, size = time.perf_counter(), (gray.shape[1], gray.shape[0])
        ms, age = 1000 * (now - began), 1000 * (now - upload.arrived)
        return upload.describe(
            Result("client", upload.number, seconds, size, ms, tuple(spots), age, spots.similar)
        )


def _is_finite(value: object) -> bool:
    return isinstance(value, float) and abs(value) < float("inf")
