"""Who may reach a server: loopback by default, Host and Origin checked, a token and HTTPS on a network."""

import asyncio
import errno
import hmac
import logging
import socket
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path

from aiohttp import web
from aiohttp.http import HttpProcessingError
from aiohttp.typedefs import Handler
from yarl import URL

from spotter.errors import SpotterError
from spotter.live.server.addresses import as_address, is_loopback, machine_names, reachable_at
from spotter.live.server.connections import Connections
from spotter.live.server.sign_in import ask_for_token

log = logging.getLogger(__name__)

_SHUTDOWN = 0.2  # Seconds that open requests get, so that Ctrl-C still ends within one.
_PREFLIGHT = {
    "Access-Control-Allow-Methods": "GET, POST, PATCH, DELETE",
    "Access-Control-Allow-Headers": "Authorization, Content-Type",
    "Access-Control-Allow-Private-Network": "true",
}
_BACKLOG = 1024  # Connections that may wait to be accepted. One that finds no room waits a second.
_COOKIE_AGE = 365 * 86400  # A paired phone stays paired for as long as the token stays the same.


@dataclass(frozen=True)
class Access:
    host: str = "127.0.0.1"
    port: int = 0
    insist: bool = True
    """Fail if the port is taken, rather than move to a free one."""
    token: str | None = field(default=None, repr=False)
    prints_token: bool = False
    """The printed link carries the token."""
    https: bool = False
    cert: Path | None = None
    key: Path | None = None
    origins: frozenset[str] = frozenset()

    def link(self, url: str) -> str:
        """The address that lets a browser in."""
        return str(URL(url).with_query(token=self.token)) if self.token else url


def origin_of(text: str) -> str | None:
    """An address's origin as browsers write it."""
    try:
        return text if text in ("*", "null") else str(URL(text).origin())
    except ValueError:
        return None


class _Guard:
    def __init__(self, access: Access, names: list[str]) -> None:
        self._access = access
        self._names = {name.lower() for name in names}

    def _knows(self, host: str) -> bool:
        """A stranger's name that resolves to this machine would make the stranger's pages our origin."""
        if is_loopback(self._access.host):
            return is_loopback(host) or host in self._names
        return bool(as_address(host)) or host in self._names or "*." + host.partition(".")[2] in self._names

    def _invited(self, origin: str | None) -> bool:
        return origin is not None and not self._access.origins.isdisjoint(("*", origin_of(origin)))

    def _cookie(self, request: web.Request) -> str:
        return f"spotter-{request.url.port}"  # Browsers share cookies among the ports of a host.

    def _is_token(self, shown: str) -> bool:
        token = self._access.token
        return token is not None and hmac.compare_digest(shown.encode(errors="replace"), token.encode())

    @web.middleware
    async def admit(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        own = origin_of(f"{request.scheme}://{request.host}")
        if own is None or not self._knows(URL(own).raw_host or ""):
            raise web.HTTPForbidden(text="This server does not answer to that host name.")
        origin = request.headers.get("Origin")
        if origin is not None and origin_of(origin) != own and not self._invited(origin):
            raise web.HTTPForbidden(text="Pages from that origin may not connect. See --allow-origin.")
        if request.method == "OPTIONS":  # A browser's preflight never carries the token.
            return web.Response(status=204, headers=_PREFLIGHT)
        if self._access.token is None:
            return await handler(request)
        # A + that is typed into an address arrives as a space, which no token has.
        linked = self._is_token(request.query.get("token", "").replace(" ", "+"))
        bearer = request.headers.get("Authorization", "").partition(" ")[2]
        if not (
            linked or self._is_token(bearer) or self._is_token(request.cookies.get(self._cookie(request), ""))
        ):
            raise ask_for_token(request)
        response = await handler(request)
        if linked and not response.prepared:
            response.set_cookie(
                self._cookie(request),
                self._access.token,
                max_age=_COOKIE_AGE,
                httponly=True,
                secure=request.secure,
                samesite="Lax",
            )
        return response

    async def stamp(self, request: web.Request, response: web.StreamResponse) -> None:
        origin = request.headers.get("Origin")
        if origin and self._invited(origin):
            response.headers["Access-Control-Allow-Origin"] = origin
        # An <img> sends no Origin, so it is this policy that keeps pages of the library off other sites.
        invited = self._invited(origin or request.headers.get("Referer"))
        response.headers["Cross-Origin-Resource-Policy"] = "cross-origin" if invited else "same-origin"
        response.headers["X-Content-Type-Options"] = "nosniff"
        response.headers["Referrer-Policy"] = "same-origin"
        response.headers["Vary"] = "Origin"


def _listen(access: Access) -> socket.socket:
    family = socket.AF_INET6 if ":" in access.host else socket.AF_INET
    try:
        return socket.create_server((access.host, access.port), family=family, backlog=_BACKLOG)
    except OSError as error:
        if error.errno == errno.EADDRINUSE and not access.insist:
            log.warning("port %d is taken, so a free one is used; choose one with --port", access.port)
            return socket.create_server((access.host, 0), family=family, backlog=_BACKLOG)
        cause = str(error.strerror).partition(" (while")[0]
        raise SpotterError(f"cannot listen on {access.host} port {access.port}: {cause}") from None


def _announce(access: Access, urls: list[str]) -> None:
    for url in urls:
        log.info("serving %s", access.link(url) if access.prints_token else url)
    if access.token and not access.prints_token:
        log.info("clients must give the token, and a browser asks for it")
    if not is_loopback(access.host):
        import segno

        log.info("scan this code to pair a phone:")
        blocks = (sys.stderr.encoding or "").lower().startswith("utf")
        segno.make_qr(access.link(urls[0])).terminal(sys.stderr, border=2, compact=blocks)


@asynccontextmanager
async def serve(app: web.Application, access: Access) -> AsyncIterator[str]:
    """Run `app` behind the guard, and give its address."""
    addresses = reachable_at(access.host)
    names, context = ["localhost", *addresses], None
    if not is_loopback(access.host):
        names += machine_names()
    if access.https:
        from spotter.live.server.certificate import own_certificate, secure

        context, certified = secure(access.cert or own_certificate(names), access.key)
        names += certified
    guard = _Guard(access, names)
    connections = Connections()
    app.middlewares[:0] = connections.track, guard.admit
    app.on_response_prepare.append(guard.stamp)
    # aiohttp logs a traceback for each request that is not HTTP, such as https:// typed for http://.
    logging.getLogger("aiohttp.server").addFilter(_is_our_fault)
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=_SHUTDOWN)
    with _listen(access) as listener:
        await runner.setup()
        assert runner.server
        accepting = asyncio.create_task(connections.accept(listener, runner.server, context))
        try:
            scheme, port = "https" if context else "http", listener.getsockname()[1]
            shown = [one for one in addresses if not is_loopback(one)] or addresses
            urls = [str(URL.build(scheme=scheme, host=one, port=port, path="/")) for one in shown]
            _announce(access, urls)
            yield urls[0]
        finally:
            accepting.cancel()
            await asyncio.wait([accepting])
            await runner.cleanup()


def _is_our_fault(record: logging.LogRecord) -> bool:
    return not (record.exc_info and isinstance(record.exc_info[1], HttpProcessingError | ConnectionError))
