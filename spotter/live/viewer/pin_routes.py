"""Pins over HTTP: listing and changing them, their media and their sheet, and the layers."""

import asyncio
import base64
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from aiohttp import web

from spotter.core.wording import typed
from spotter.errors import Missing, UsageError
from spotter.library import Library
from spotter.live.pins.layers import Layers
from spotter.live.pins.sheet import Sheet
from spotter.live.viewer.requests import Workers, document_in, page_in, read_body, read_bytes
from spotter.pin import PagePins, Pin
from spotter.pinning.entries import MAX_FILE, checked_layer
from spotter.pinning.media import TYPES
from spotter.reading.text import page_text

_SHEETS = 16
_REVEALED_PAGES = 16  # More than lie open at once.


class PinRoutes:
    def __init__(self, library: Library, layers: Layers, work: Workers, changed: Callable[[], None]) -> None:
        self._library, self._layers, self._work, self._changed = library, layers, work, changed
        self._png = lru_cache(_SHEETS)(self._draw)
        self._receiving = asyncio.Lock()  # One large body in memory at a time.

    def table(self) -> list[web.RouteDef]:
        return [
            web.get("/api/pins", self._list),
            web.post("/api/pins", self._pin),
            web.delete("/api/pins", self._unpin),
            web.get("/api/pins/export", self._export),
            web.get("/api/pins/sheet", self._sheet),
            web.get("/api/media/{name}", self._media),
            web.get("/api/layers", self._list_layers),
            web.patch("/api/layers", self._switch),
            web.post("/api/reveal", self._reveal),
        ]

    async def _document(self, request: web.Request) -> str:
        """By its name alone: a client has no business with the paths of this machine."""
        return (await self._work(self._library.document, document_in(request.query))).name

    def _shown(self, request: web.Request, pinned: PagePins) -> tuple[str, ...]:
        hidden = request.query.getall("hide", ())
        return tuple(pin.id for pin in pinned if self._layers.shows(pin) and pin.layer not in hidden)

    async def _list(self, request: web.Request) -> web.Response:
        document, page = page_in(request.query)

        def listed() -> web.Response:
            pins = self._library.pins(self._library.document(document).name, page)
            placed, text = (
                PagePins([pin for pin in pins if not pin.lost]),
                page_text(self._library, document, page),
            )
            shown = self._shown(request, placed)
            states = {
                pin.id: {
                    "number": pin.number,
                    "shown": pin.id in shown,
                    "boxes": text.boxes_of(pin.phrase, pin.box),
                }
                for pin in pins
            }
            sheet = (
                f"{self._library.page(document, page).id}-{placed.version}-{hash(shown)}" if shown else None
            )
            return web.json_response({"pins": list(map(_record, pins)), "states": states, "sheet": sheet})

        return await self._work(listed)

    async def _pin(self, request: web.Request) -> web.Response:
        document, layer = await self._document(request), request.query.get("layer")
        async with self._receiving:
            content = await read_bytes(request, MAX_FILE)
            pins = await self._work(
                lambda: self._library.pin(
                    document, content, layer, replace="replace" in request.query, trusted=False
                )
            )
        self._changed()
        return web.json_response({"pins": list(map(_record, pins))}, status=201)

    async def _unpin(self, request: web.Request) -> web.Response:
        ids, layer = request.query.getall("id", ()), request.query.get("layer")
        if not ids and layer is None:
            raise UsageError("name the pins with id, or a layer")
        document = await self._document(request)
        await self._work(lambda: self._library.unpin(document, *ids, layer=layer))
        self._changed()
        return web.Response(status=204)

    async def _export(self, request: web.Request) -> web.Response:
        def whole(pin: Pin) -> dict[str, Any]:
            return pin.record() | {
                key: f"data:{TYPES[path.suffix]};base64,{base64.b64encode(path.read_bytes()).decode()}"
                for key, path in pin.files.items()
            }

        document = await self._document(request)
        return await self._work(lambda: web.json_response(list(map(whole, self._library.pins(document)))))

    def _draw(self, document: str, page: int, pinned: PagePins, shown: tuple[str, ...]) -> bytes:
        return Sheet(self._library, document, page, [pinned[pin] for pin in shown]).png()

    async def _sheet(self, request: web.Request) -> web.Response:
        name = page_in(request.query)

        def draw() -> bytes:
            pinned = self._library.pinned.on(*name, fresh=True)
            return self._png(*name, pinned, self._shown(request, pinned))

        return web.Response(body=await self._work(draw), content_type="image/png")

    async def _media(self, request: web.Request) -> web.FileResponse:
        path = self._library.pinned.media.file(request.match_info["name"])
        if not path or path.suffix not in TYPES or path.is_symlink() or not path.is_file():
            raise Missing("no pin has that file")
        headers = {
            "Content-Type": TYPES[path.suffix],
            "Content-Security-Policy": "default-src 'none'; sandbox",
        }
        return web.FileResponse(path, headers=headers)

    async def _list_layers(self, _: web.Request) -> web.Response:
        names = await self._work(self._library.layers)
        return web.json_response(
            {"layers": [{"name": n, "shown": n not in self._layers.hidden} for n in names]}
        )

    async def _switch(self, request: web.Request) -> web.Response:
        sent = await read_body(request)
        layer, shown = checked_layer(sent.get("layer")), typed("shown", sent.get("shown"), bool)
        if layer not in await self._work(self._library.layers):
            raise Missing(f"there is no layer {layer!r}")
        self._layers.switch(layer, shown)
        self._changed()
        return web.Response(status=204)

    async def _reveal(self, request: web.Request) -> web.Response:
        sent = await read_body(request)
        pages = sent.get("pages")
        if not (
            isinstance(pages, list) and len(pages) <= _REVEALED_PAGES and all(type(p) is dict for p in pages)
        ):
            raise UsageError(
                f"pages must be a list of up to {_REVEALED_PAGES}, each with a document and a page"
            )
        pins = await self._work(lambda: [pin for p in pages for pin in self._library.pinned.on(*page_in(p))])
        pin = self._layers.reveal(pins, typed("back", sent.get("back", False), bool))
        self._changed()
        left = sum(not self._layers.shows(each) for each in pins)
        return web.json_response({"pin": pin and _record(pin), "hidden": left})


def _record(pin: Pin) -> dict[str, Any]:
    return pin.record() | {key: f"/api/media/{path.name}" for key, path in pin.files.items()}
