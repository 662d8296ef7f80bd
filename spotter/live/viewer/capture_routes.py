"""The capture over HTTP: starting it, and its PDF so far."""

import asyncio
import tempfile
import time

from aiohttp import web

from spotter.errors import Missing
from spotter.live.sinks.capture import Capture
from spotter.live.viewer.requests import own_pages_only

_CHUNK = 1 << 18


class CaptureRoutes:
    def __init__(self, capture: Capture) -> None:
        self._capture = capture

    def table(self) -> list[web.RouteDef]:
        return [web.post("/api/capture", own_pages_only(self._start)), web.get("/api/capture", self._pdf)]

    async def _start(self, _: web.Request) -> web.Response:
        self._capture.start()
        return web.Response(status=204)

    async def _pdf(self, request: web.Request) -> web.StreamResponse:
        with tempfile.TemporaryFile() as file:
            if not await self._capture.write(file):
                raise Missing("No page has been captured yet.")
            name = time.strftime("lesson %Y-%m-%d %H.%M.%S.pdf")
            headers = {"Content-Disposition": f'attachment; filename="{name}"', "Cache-Control": "no-store"}
            response = web.StreamResponse(headers=headers)
            response.content_type, response.content_length = "application/pdf", file.tell()
            await response.prepare(request)
            file.seek(0)
            while request.method == "GET" and (chunk := await asyncio.to_thread(file.read, _CHUNK)):
                await response.write(chunk)
        return response
