"""Learning over HTTP: a still of the paper in view, its pages into a document, and changes to those pages."""

import asyncio
import secrets
from collections.abc import Mapping
from functools import partial
from typing import Any, NamedTuple

import cv2
import numpy as np
from aiohttp import web

from spotter.core.arrays import Colour, Doubles
from spotter.documents.ocr import languages
from spotter.errors import Missing, SpotterError, UsageError
from spotter.indexing.editing import LEARNT
from spotter.learning.combining import combined
from spotter.learning.learner import Learner
from spotter.learning.stillness import STILLNESS, Showings
from spotter.library import Library
from spotter.live.viewer.pictures import jpeg, shrunk
from spotter.live.viewer.requests import Workers, document_in, number_in, own_pages_only, page_in, read_body
from spotter.live.viewer.shots import Shot
from spotter.scanning.perspective import area_of, shape_of
from spotter.scanning.sheets import Sheet, find_pages

_STILLS = 4  # That wait for their corners to be confirmed.
_FRAMES = 6  # That are combined into one.
_LEAST_SIDE, _LONGEST = 32, 8  # A page's pixels across, and its long side over its short one.


class _Still(NamedTuple):
    picture: Colour
    sheets: list[Sheet]


class LearnRoutes:
    def __init__(self, library: Library, newest: Mapping[str, Shot], work: Workers) -> None:
        self._library, self._newest, self._work = library, newest, work
        self._stills: dict[str, _Still] = {}
        self._changing = asyncio.Lock()

    def table(self) -> list[web.RouteDef]:
        return [
            web.post("/api/stills", own_pages_only(self._take)),
            web.get("/api/stills/{id}", self._picture),
            web.get("/api/learnt", self._list),
            web.post("/api/learnt", own_pages_only(self._learn)),
            web.patch("/api/learnt", own_pages_only(self._change)),
            web.delete("/api/learnt", own_pages_only(self._change)),
        ]

    async def _take(self, request: web.Request) -> web.Response:
        source, showings = str((await read_body(request)).get("source")), Showings()
        for _ in range(_FRAMES):
            if source not in self._newest:
                raise Missing("that source has no picture yet")
            frame = self._newest[source].seen.frame
            await self._work(showings.update, partial(getattr, frame, "bgr"), frame.time)
            await asyncio.sleep(STILLNESS.interval)

        def take() -> _Still:
            picture = combined(frames) if (frames := showings.finish()) else frame.bgr.copy()
            return _Still(picture, find_pages(picture).pages)

        still = self._stills[name := secrets.token_hex(8)] = await self._work(take)
        if len(self._stills) > _STILLS:
            del self._stills[next(iter(self._stills))]
        pages = [_rounded(sheet) for sheet in still.sheets]
        return web.json_response(
            {"still": name, "size": still.picture.shape[1::-1], "pages": pages}, status=201
        )

    def _still(self, name: object) -> _Still:
        if not isinstance(name, str) or name not in self._stills:
            raise Missing("that picture is no longer kept; take another")
        return self._stills[name]

    async def _picture(self, request: web.Request) -> web.Response:
        body = await self._work(jpeg, shrunk(self._still(request.match_info["id"]).picture, 1200))
        return web.Response(body=body, content_type="image/jpeg")

    async def _list(self, _: web.Request) -> web.Response:
        def listed() -> dict[str, Any]:
            own = [each for each in self._library.documents() if each.sha256 == LEARNT]
            documents = [{"name": d.name, "pages": d.pages, "version": d.first, "ocr": d.ocr} for d in own]
            return {"documents": documents, "languages": [each for each in languages() if each != "osd"]}

        return web.json_response(await self._work(listed))

    async def _learn(self, request: web.Request) -> web.Response:
        sent = await read_body(request)
        still, name, ocr, pages = (
            self._still(sent.get("still")),
            document_in(sent),
            sent.get("ocr"),
            sent.get("pages"),
        )
        if not isinstance(pages, list) or not 1 <= len(pages) <= 2 or not isinstance(ocr, str | None):
            raise UsageError("pages must be the corners of one or two pages, and ocr a language or null")
        # Corners that were left alone keep the curved edges that were found with them.
        sheets = [
            next((sheet for sheet in still.sheets if _rounded(sheet) == corners), None)
            or Sheet.within(_corners(corners, still.picture), still.picture)
            for corners in pages
        ]

        def learn() -> list[dict[str, Any]]:
            learner = Learner(self._library, name, ocr)
            return [vars(learner.page(sheet.picture(still.picture))) for sheet in sheets]

        async with self._changing:
            return web.json_response({"pages": await self._work(learn)}, status=201)

    async def _change(self, request: web.Request) -> web.Response:
        sent = await read_body(request)
        (name, page), version = page_in(sent), number_in(sent, "version", 0, None, 2**62)
        quarters = number_in(sent, "turn", 1, None, 3) if request.method == "PATCH" else 0

        def change() -> None:
            with self._library.editing(name) as document:
                if self._library.document(name).first != version:  # Or another page may have its number.
                    raise SpotterError(f"{name} has changed meanwhile; look at its pages again")
                if quarters:
                    document.turn(page, quarters)
                else:
                    document.drop(page)

        async with self._changing:
            await self._work(change)
        return web.Response(status=204)


def _rounded(sheet: Sheet) -> list[list[float]]:
    return sheet.corners.round(1).tolist()


def _corners(sent: object, picture: Colour) -> Doubles:
    size = picture.shape[1::-1]
    try:
        corners = np.array(sent, float)
    except (TypeError, ValueError, OverflowError):
        corners = np.empty(0)
    if corners.shape != (4, 2) or not (np.abs(corners / size - 0.5) <= 1).all():
        raise UsageError("a page must have four corners, each [x, y] in pixels of the picture")
    if area_of(corners) < 0:
        corners = corners[[0, 3, 2, 1]]
    if not cv2.isContourConvex(corners.astype(np.float32)) or area_of(corners) < _LEAST_SIDE**2:
        raise UsageError("the corners must enclose a page, and its sides must not cross")
    if not 1 / _LONGEST < shape_of(corners, size)[0] < _LONGEST:
        raise UsageError("the corners enclose too thin a strip")
    return corners
