"""An MQTT broker's address, and a connection to it that comes back by itself."""

import asyncio
import logging
import os
import re
import secrets
import socket
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from time import monotonic
from urllib.parse import unquote, urlsplit

import aiomqtt

from streams.backoff import Backoff
from streams.errors import StreamError, cause
from streams.tls import client_context
from streams.urls import redact, scheme

log = logging.getLogger(__name__)

Session = Callable[[aiomqtt.Client], Awaitable[None]]

_PORTS = {"mqtt": 1883, "mqtts": 8883}
_TIMEOUT = 5.0  # Seconds without an answer after which the broker counts as frozen.
_KEEPALIVE = 10  # Seconds. The broker sends the will after one and a half of these in silence.
_PARTING = 0.05  # Seconds for the will to be sent, which a frozen broker must not stretch.
# aiomqtt reports each failure that `Connection` reports too.
_QUIET = logging.Logger("aiomqtt", logging.CRITICAL)


@dataclass(frozen=True)
class BrokerAddress:
    host: str
    port: int = 1883
    prefix: str = ""
    """The first levels of every topic."""
    user: str | None = None
    password: str | None = field(default=None, repr=False)
    tls: bool = False

    @classmethod
    def parse(cls, url: str, prefix: str = "", environment: str = "") -> "BrokerAddress":
        """From `mqtt[s]://[user:password@]host[:port][/prefix]`, or `ValueError`.

        What the URL leaves out comes from `prefix`, and the variables `{environment}_USER` and `_PASSWORD`.
        """
        kind = scheme(url)
        if kind not in _PORTS:
            raise ValueError("a broker's URL must start with mqtt:// or mqtts://")
        credentials, _, place = url.partition("://")[2].rpartition("@")
        user, _, password = (unquote(part) for part in credentials.partition(":"))
        try:
            parts = urlsplit(f"//{place}", allow_fragments=False)
            port = parts.port or _PORTS[kind]
            host = (parts.hostname or "").encode("idna").decode()
        except ValueError:
            host = ""
        if not host or parts.query:
            # Not quoted: with its @ missing, the password would show.
            raise ValueError("a broker's URL has the form mqtt[s]://[user:password@]host[:port][/prefix]")
        prefix = unquote(parts.path).strip("/") or prefix
        if set(prefix) & set("+#") or prefix.startswith("$") or not prefix.isprintable():
            raise ValueError(f"{redact(url)}: a topic prefix cannot hold + or #, or start with $")
        if environment:
            user = user or os.environ.get(f"{environment}_USER", "")
            password = password or os.environ.get(f"{environment}_PASSWORD", "")
        if password and not user:
            raise ValueError(f"{redact(url)}: a password needs a user name")
        return cls(host, port, prefix, user or None, password or None, kind == "mqtts")

    def __str__(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"mqtt{'s' * self.tls}://{host}:{self.port}"


class Connection:
    """`ca` is a PEM file of authorities to trust in place of the system's. `will` is (topic, payload)."""

    def __init__(
        self, address: BrokerAddress, ca: str | None = None, will: tuple[str, str] | None = None
    ) -> None:
        self.address = address
        self.connected = asyncio.Event()
        self._will = aiomqtt.Will(*will, qos=1, retain=True) if will else None
        # The same for every attempt, so that the broker ends the old session, will and all, before the new.
        self._identifier = f"streams{secrets.token_hex(8)}"
        try:
            self._tls = client_context(ca) if address.tls else None
        except OSError as error:
            raise StreamError(f"{ca}: {cause(error)}") from None

    async def run(self, session: Session) -> None:
        """Call `session` on each new connection, until it returns.

        It should read `client.messages`, since that is where a lost connection raises `MqttError`.
        """
        backoff, complaint = Backoff(), None
        while not cancelled():
            began, client = None, self._client()
            try:
                async with client:
                    began = monotonic()
                    if complaint:
                        log.info("%s: connected", self.address)
                    complaint = None
                    await self._use(client, session)
                    return
            except* aiomqtt.MqttError as errors:
                refused = not began and isinstance(errors.exceptions[0], aiomqtt.MqttCodeError)
                reason = "connection lost" if began else re.sub(r"^\[.*?\] ", "", str(errors.exceptions[0]))
                if (complaint is None or (refused and reason != complaint)) and not cancelled():
                    log.warning("%s: %s; trying again", self.address, reason)
                    complaint = reason
            if not cancelled():
                await asyncio.sleep(backoff.after(monotonic() - began if began else 0))
        raise asyncio.CancelledError

    async def _use(self, client: aiomqtt.Client, session: Session) -> None:
        self.connected.set()
        try:
            await session(client)
        except BaseException:
            await self._send_will(client)
            raise
        finally:
            self.connected.clear()

    async def _send_will(self, client: aiomqtt.Client) -> None:
        """aiomqtt always says goodbye, after which a broker discards the will."""
        if self._will:
            with suppress(aiomqtt.MqttError):
                await client.publish(self._will.topic, self._will.payload, 1, True, timeout=_PARTING)

    def _client(self) -> aiomqtt.Client:
        """A client cannot be used again after a failure."""
        return aiomqtt.Client(
            self.address.host,
            self.address.port,
            username=self.address.user,
            password=self.address.password,
            identifier=self._identifier,
            will=self._will,
            tls_context=self._tls,
            timeout=_TIMEOUT,
            keepalive=_KEEPALIVE,
            logger=_QUIET,
            socket_options=[(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)],
        )


def cancelled() -> bool:
    """Whether this task is to end. aiomqtt's waits can swallow the cancellation itself."""
    task = asyncio.current_task()
    return bool(task and task.cancelling())


def _is_news(record: logging.LogRecord) -> bool:
    """asyncio reports a lost connection once more, with a traceback, when it collects aiomqtt's future."""
    return not (record.exc_info and isinstance(record.exc_info[1], aiomqtt.MqttError))


logging.getLogger("asyncio").addFilter(_is_news)
