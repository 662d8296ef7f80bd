"""What routes share: reading a request's parts, and working off the event loop."""

import asyncio
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from aiohttp import web
from aiohttp.typedefs import Handler

from spotter.errors import UsageError
from spotter.live.server.access import origin_of
from spotter.live.viewer.sockets import json_object

T = TypeVar("T")

MAX_BODY = 256 * 2**10
"""Of a request: room for the longest note, however it is escaped."""

_WORKERS = 2  # However many clients ask, the cameras keep their share of the cores.


class Workers:
    def __init__(self) -> None:
        self._room = asyncio.Semaphore(_WORKERS)

    async def __call__(self, job: Callable[..., T], *arguments: Any) -> T:
        async with self._room:
            return await asyncio.to_thread(job, *arguments)


def own_pages_only(handler: Handler) -> Handler:
    """Sites that `--allow-origin` lets in may read the library and add notes, but not do this."""

    async def guarded(request: web.Request) -> web.StreamResponse:
        origin = request.headers.get("Origin")
        if origin is not None and origin_of(origin) != origin_of(f"{request.scheme}://{request.host}"):
            raise web.HTTPForbidden(text="Only the viewer's own pages may do that.")
        return await handler(request)

    return guarded


async def read_bytes(request: web.Request, limit: int) -> bytes:
    if (length := request.content_length or 0) > limit:
        raise web.HTTPRequestEntityTooLarge(limit, length)
    return await request.clone(client_max_size=limit).read()


async def read_body(request: web.Request) -> dict[str, Any]:
    return json_object(await read_bytes(request, MAX_BODY), MAX_BODY)


def number_in(sent: Mapping[str, Any], name: str, least: int, usual: int | None, most: int) -> int:
    text = str(sent.get(name, usual))
    if not (text.isdecimal() and len(text) <= len(str(most)) and least <= int(text) <= most):
        raise UsageError(f"{name} must be a whole number from {least} to {most}")
    return int(text)


def document_in(sent: Mapping[str, Any]) -> str:
    if not isinstance(document := sent.get("document"), str):
        raise UsageError("document must be a document's name")
    return document.encode(errors="replace").decode()


def page_in(sent: Mapping[str, Any]) -> tuple[str, int]:
    return document_in(sent), number_in(sent, "page", 1, None, 2**31)
