"""The library over HTTP: a page's words and picture, its notes, and where else a part of it occurs."""

import asyncio
from collections.abc import Callable, Mapping
from dataclasses import asdict
from typing import Any

from aiohttp import web

from spotter.core.arrays import Box
from spotter.documents.words import Link
from spotter.errors import UsageError
from spotter.library import Library
from spotter.live.viewer.pictures import jpeg
from spotter.live.viewer.requests import Workers, number_in, page_in, read_body
from spotter.patterns.hit import Hit, area
from spotter.pinning.entries import checked_box
from spotter.reading.text import page_text

_SIDES = 16, 1600, 4096  # The least, the usual and the most pixels on a picture's long side.
_PAGE_QUALITY = 90  # Lower leaves rings round small print.
_HITS = 1, 100, 10_000  # The least, the usual and the most that are listed.
_CORNERS = 64
_OVERHANG = 10  # Pages by which an outline may reach beyond its page.
_SCHEMES = ("http://", "https://", "mailto:")


class Routes:
    def __init__(self, library: Library, work: Workers, notes_changed: Callable[[], None]) -> None:
        self._library, self._notes_changed = library, notes_changed
        self._work, self._finding = work, asyncio.Lock()

    def table(self) -> list[web.RouteDef]:
        return [
            web.get("/api/page", self._page),
            web.get("/api/picture", self._picture),
            web.get("/api/notes", self._notes),
            web.post("/api/notes", self._add_note),
            web.patch(r"/api/notes/{id:\d{1,18}}", self._edit_note),
            web.delete(r"/api/notes/{id:\d{1,18}}", self._remove_note),
            web.post("/api/find", self._find),
        ]

    async def _page(self, request: web.Request) -> web.Response:
        return await self._work(lambda name: web.json_response(self._facts(*name)), page_in(request.query))

    def _facts(self, document: str, page: int) -> dict[str, Any]:
        info, text = self._library.page(document, page), page_text(self._library, document, page)
        return {
            "document": document,
            "page": page,
            "pages": self._library.document(document).pages,
            "label": info.label,
            "version": f"{info.id}-{info.digest:x}",
            "aspect": info.aspect,
            "millimetres": info.mm and [round(side, 1) for side in info.mm],
            "has_text": bool(text.words),
            "text": text.passage(range(len(text.words))).text,
            "words": [
                {**vars(word), "number": number, "piece": piece, "cut": text.is_cut(number)}
                for number, (word, piece) in enumerate(zip(text.words, text.pieces, strict=True))
            ],
            "links": [{**vars(link), "title": text.title(link)} for link in text.links if _may_open(link)],
        }

    async def _picture(self, request: web.Request) -> web.Response:
        name, side = page_in(request.query), number_in(request.query, "side", *_SIDES)
        body = await self._work(lambda: jpeg(self._library.picture(*name, side, sharp=True), _PAGE_QUALITY))
        return web.Response(body=body, content_type="image/jpeg")

    async def _notes(self, request: web.Request) -> web.Response:
        notes = await self._work(self._library.notes, *page_in(request.query))
        return web.json_response({"notes": [asdict(note) for note in notes]})

    async def _add_note(self, request: web.Request) -> web.Response:
        sent = await read_body(request)
        given = *page_in(sent), checked_box(sent.get("box")), sent.get("text", ""), sent.get("kind", "note")
        note = await self._work(self._library.add_note, *given, sent.get("phrase", ""))
        self._notes_changed()
        return web.json_response(asdict(note), status=201)

    async def _edit_note(self, request: web.Request) -> web.Response:
        if not isinstance(text := (await read_body(request)).get("text"), str):
            raise UsageError("text must be the note's new text")
        await self._work(self._library.edit_note, int(request.match_info["id"]), text)
        self._notes_changed()
        return web.Response(status=204)

    async def _remove_note(self, request: web.Request) -> web.Response:
        await self._work(self._library.remove_note, int(request.match_info["id"]))
        self._notes_changed()
        return web.Response(status=204)

    async def _find(self, request: web.Request) -> web.Response:
        sent = await read_body(request)
        (document, page), box = page_in(sent), checked_box(sent.get("box"))
        outline, limit = _outline(sent), number_in(sent, "limit", *_HITS)

        def find() -> dict[str, Any]:
            from spotter.patterns.finder import crop

            self._library.page(document, page)
            hits = self._library.find(crop(self._library.snapshot(), document, page, box, outline))
            if sent.get("elsewhere"):
                hits = [hit for hit in hits if not _lies_in(hit, document, page, box)]
            return {"hits": [hit.record() for hit in hits[:limit]], "total": len(hits)}

        async with self._finding:  # Not one of the workers: the first search of a library takes long.
            return web.json_response(await asyncio.to_thread(find))


def _lies_in(hit: Hit, document: str, page: int, box: Box) -> bool:
    (left, top), (right, bottom) = map(max, hit.box[:2], box[:2]), map(min, hit.box[2:], box[2:])
    return (hit.document, hit.page) == (document, page) and 2 * area((left, top, right, bottom)) > area(
        hit.box
    )


def _may_open(link: Link) -> bool:
    return link.page is not None if link.url is None else link.url.lower().startswith(_SCHEMES)


def _outline(sent: Mapping[str, Any]) -> list[list[float]]:
    def is_point(point: object) -> bool:
        match point:
            case [int() | float() as u, int() | float() as v]:
                return max(abs(u), abs(v)) <= _OVERHANG
        return False

    match sent.get("outline"):
        case None:
            return []
        case [*points] if 3 <= len(points) <= _CORNERS and all(map(is_point, points)):
            return points
    raise UsageError(f"outline must be 3 to {_CORNERS} points, each [u, v] in page fractions")
