"""The viewer as an output of `watch`: a web server for as long as the sources run."""

import asyncio
import os
import subprocess
import sys
from collections.abc import Callable
from contextlib import AsyncExitStack, suppress
from importlib.resources import files
from pathlib import PurePath
from typing import Any

from aiohttp import web
from aiohttp.typedefs import Handler

from spotter.errors import Missing, SpotterError, UsageError
from spotter.library import Library
from spotter.live.feed import Feed
from spotter.live.pins.layers import Layers
from spotter.live.server.access import Access, serve
from spotter.live.sink import Seen, Sink, Watch
from spotter.live.sinks.capture import Capture
from spotter.live.viewer.broadcast import Broadcast
from spotter.live.viewer.camera import Camera
from spotter.live.viewer.capture_routes import CaptureRoutes
from spotter.live.viewer.learn_routes import LearnRoutes
from spotter.live.viewer.pin_routes import PinRoutes
from spotter.live.viewer.requests import MAX_BODY, Workers
from spotter.live.viewer.routes import Routes
from spotter.live.viewer.tracking import Tracking
from spotter.settings import Settings
from streams.source import PushSource

_BROWSER_START = 5.0  # Seconds that a recording waits for the browser, so that its beginning is seen.
_PAGES = {"index.html": "/", "present.html": "/present"}
# Stated here because Windows takes them from its registry, where .js is often text/plain.
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}


class Viewer(Sink):
    def __init__(
        self,
        library: Library,
        settings: Settings,
        access: Access,
        launch: bool = False,
        layers: Layers | None = None,
        capture: Capture | None = None,
    ) -> None:
        self.url = ""
        """Once it is open."""
        self._library, self._settings, self._access = library, settings, access
        # Other users of the machine could read a token off the browser's command line.
        self._launch = launch and access.token is None and _has_screen()
        self._broadcast = Broadcast(self._status)
        self._stack = AsyncExitStack()
        self._layers, self._capture = layers or Layers(), capture

    async def open(self, watcher: Watch) -> None:
        self._watcher = watcher
        self._browser = next((f.source for f in watcher.feeds if isinstance(f.source, PushSource)), None)
        camera, tracking = Camera(self._browser), Tracking(self._library, self._settings)

        async def hang_up() -> None:
            await asyncio.gather(self._broadcast.close(), camera.sockets.close(), tracking.sockets.close())

        app = web.Application(client_max_size=MAX_BODY, middlewares=[_explain])
        work, changed = Workers(), self._broadcast.changed
        app.add_routes(_static_routes(self._access) + Routes(self._library, work, changed).table())
        app.add_routes(PinRoutes(self._library, self._layers, work, changed).table())
        app.add_routes(LearnRoutes(self._library, self._broadcast.newest, work).table())
        app.add_routes(CaptureRoutes(self._capture).table() if self._capture else [])
        app.router.add_get("/api/view", self._broadcast.connect)
        app.router.add_get("/api/camera", camera.connect)
        app.router.add_get("/api/track", tracking.connect)
        app.router.add_get("/api/status", self._report)
        self.url = await self._stack.enter_async_context(serve(app, self._access))
        self._stack.push_async_callback(hang_up)
        if self._launch:
            # In a process of its own, or what the browser prints would land among the results.
            nowhere, command = subprocess.DEVNULL, [sys.executable, "-I", "-m", "webbrowser", self.url]
            subprocess.Popen(command, stdin=nowhere, stdout=nowhere, stderr=nowhere, start_new_session=True)

    async def ready(self) -> None:
        if self._launch:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._broadcast.joined.wait(), _BROWSER_START)

    def show(self, seen: Seen) -> None:
        self._broadcast.show(seen)

    def status(self, feed: Feed) -> None:
        self._broadcast.changed(feed)

    async def close(self) -> None:
        await self._stack.aclose()

    def _status(self) -> dict[str, Any]:
        stats = self._watcher.stats()
        sources = []
        for feed in self._watcher.feeds:
            figures = {
                key: stats["sources"][feed.name][key] for key in ("fps", "latency", "frames", "dropped")
            }
            state = {"state": feed.status, "reason": feed.reason, "browser": feed.source is self._browser}
            sources.append({"name": feed.name, **state, **figures})
        broker = stats["broker"] and ("connected" if stats["broker"]["connected"] else "disconnected")
        pins = " ".join(map(str, (*self._library.pinned.state(), self._layers.changes)))
        capture = self._capture and ("on" if self._capture.running else "off")
        return {"sources": sources, "broker": broker or "off", "pins": pins, "capture": capture}

    async def _report(self, _: web.Request) -> web.Response:
        return web.json_response(self._status())


def _has_screen() -> bool:
    """Without one, `webbrowser` would start a text browser."""
    return sys.platform in ("win32", "darwin") or any(
        map(os.getenv, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER"))
    )


@web.middleware
async def _explain(request: web.Request, handler: Handler) -> web.StreamResponse:
    """Errors become one line of plain text. Nothing is cached: the next library may use the same names."""
    try:
        response = await handler(request)
    except (SpotterError, OSError) as error:
        status = 404 if isinstance(error, Missing) else 400 if isinstance(error, UsageError) else 422
        response = web.Response(status=status, text=str(error))
    if not response.prepared:
        response.headers["Cache-Control"] = "no-store"
    return response


def _static_routes(access: Access) -> list[web.RouteDef]:
    framers = " ".join(["'self'", *sorted(access.origins - {"null"})])
    policy = f"default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors {framers}"

    def sender(read: Callable[[], bytes], kind: str) -> Handler:
        async def send(_: web.Request) -> web.Response:
            headers = {"Content-Security-Policy": policy}
            return web.Response(body=read(), content_type=kind, charset="utf-8", headers=headers)

        return send

    return [
        web.get(_PAGES.get(file.name, f"/static/{file.name}"), sender(file.read_bytes, _TYPES[suffix]))
        for file in (files(__package__) / "static").iterdir()
        if (suffix := PurePath(file.name).suffix) in _TYPES
    ]
