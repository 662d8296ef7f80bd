"""Queries as HTTP requests."""

import asyncio

from aiohttp import web

from spotter.live.thin import wire
from spotter.live.thin.answers import Answers
from spotter.live.thin.wire import QueryError

_UPLOAD_SECONDS = 60
_UPLOADS = 8  # Bodies that are still arriving may add up to this many of the largest queries.


def application(answers: Answers) -> web.Application:
    arriving = 0

    async def receive(request: web.Request) -> bytes:
        nonlocal arriving
        answers.limits.check_bytes(request.content_length or 0)
        body = bytearray()
        try:
            async with asyncio.timeout(_UPLOAD_SECONDS):
                async for chunk in request.content.iter_any():
                    body += chunk
                    arriving += len(chunk)
                    answers.limits.check_bytes(len(body))
                    if arriving > _UPLOADS * answers.limits.bytes:
                        raise QueryError("busy", "too many queries are arriving; try again")
        except TimeoutError:
            raise QueryError("timeout", f"the query took over {_UPLOAD_SECONDS} s to arrive") from None
        finally:
            arriving -= len(body)
        return bytes(body)

    async def locate(request: web.Request) -> web.Response:
        try:
            body = await receive(request)
            if request.content_type == "multipart/form-data":
                raise QueryError("malformed", "send the picture as the request's body, not in a form")
            return web.json_response(await answers.ask(body, "http"))
        except QueryError as error:
            return web.json_response(error.record(), status=wire.HTTP_STATUS[error.code])

    async def describe(_: web.Request) -> web.Response:
        limits = answers.limits
        return web.json_response({"post": wire.PATH, "max_bytes": limits.bytes, "max_pixels": limits.pixels})

    app = web.Application(handler_args={"auto_decompress": False})  # Pictures come compressed.
    app.add_routes([web.post(wire.PATH, locate), web.get("/", describe)])
    return app
