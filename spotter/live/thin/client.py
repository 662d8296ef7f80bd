"""A client of `spotter serve`, over HTTP or MQTT."""

import http.client
import itertools
import json
import os
import queue
import secrets
import socket
import ssl
import threading
from contextlib import suppress
from pathlib import Path
from time import monotonic
from typing import Any, Literal, Self
from urllib.parse import parse_qs, urlsplit

import cv2
import numpy as np

from spotter.documents.pictures import Picture, as_gray
from spotter.live.server import TOKEN_VARIABLE
from spotter.live.thin import wire
from spotter.live.thin.compact import BUDGET, Coding, compact_query
from spotter.live.thin.wire import QueryError
from streams.tls import client_context

_JPEG_QUALITY = 85


class Client:
    """Asks the server at `http[s]://host:port`, or behind `mqtt[s]://[user:password@]host[:port][/prefix]`.

    `token` is for HTTP, and may be in the address instead. `ca` is a PEM certificate to trust in place of
    the system's. Threads may share a client, and take turns.
    """

    def __init__(
        self, url: str, *, token: str | None = None, ca: str | Path | None = None, timeout: float = 30
    ) -> None:
        scheme = url.partition("://")[0].lower()
        if scheme not in ("http", "https", "mqtt", "mqtts"):
            raise ValueError("the address must start with http://, https://, mqtt:// or mqtts://")
        tls = client_context(ca) if scheme.endswith("s") else None
        self._link = _Http(url, token, tls, timeout) if scheme[0] == "h" else _Mqtt(url, tls, timeout)
        self._turn = threading.Lock()

    def locate(
        self, image: Picture, form: Coding | Literal["image"] = "jbig2", budget: int = BUDGET
    ) -> dict[str, Any]:
        """The result for a grey or BGR array or a picture file, in its own pixels. Raises `QueryError`.

        The form "image" sends a file as it is, and an array as JPEG. The others send at most `budget` bytes.
        """
        if form != "image":
            return self.send(compact_query(image, form, budget))
        if isinstance(image, np.ndarray):
            _, jpeg = cv2.imencode(".jpg", as_gray(image), [cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY])
            return self.send(jpeg.tobytes())
        return self.send(image if isinstance(image, bytes) else Path(image).read_bytes())

    def send(self, query: bytes) -> dict[str, Any]:
        """The result for a query that is already in the wire format."""
        with self._turn:
            try:
                reply = self._link.ask(query)
            except (OSError, http.client.HTTPException) as error:
                self._link.close()
                code = "timeout" if isinstance(error, TimeoutError) else "unreachable"
                raise QueryError(code, f"no reply from {self._link.place}: {error}") from error
        if "error" in reply:
            raise QueryError(reply["error"], reply["message"])
        return reply

    def close(self) -> None:
        self._link.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class _Http:
    def __init__(self, url: str, token: str | None, tls: ssl.SSLContext | None, timeout: float) -> None:
        parts = urlsplit(url)
        self.place = parts.netloc.rpartition("@")[2]
        self._path = parts.path.rstrip("/").removesuffix(wire.PATH) + wire.PATH
        token = token or parse_qs(parts.query).get("token", [os.environ.get(TOKEN_VARIABLE, "")])[0]
        self._headers = {"Authorization": f"Bearer {token}"} if token else {}
        self._connection = (
            http.client.HTTPSConnection(self.place, timeout=timeout, context=tls)
            if tls
            else http.client.HTTPConnection(self.place, timeout=timeout)
        )

    def ask(self, query: bytes) -> dict[str, Any]:
        if self._connection.sock:
            with suppress(ConnectionError, ssl.SSLEOFError):  # The server may have closed an idle connection.
                return self._post(query)
            self.close()
        return self._post(query)

    def _post(self, query: bytes) -> dict[str, Any]:
        self._connection.request("POST", self._path, query, self._headers)
        response = self._connection.getresponse()
        body = response.read()
        if response.headers.get_content_type() != "application/json":
            raise QueryError(
                "refused", f"{self.place}: {response.status} {body.decode(errors='replace')[:200]}"
            )
        return json.loads(body)

    def close(self) -> None:
        self._connection.close()


class _Mqtt:
    """Connects on the first query, and again on the one after a failure."""

    def __init__(self, url: str, tls: ssl.SSLContext | None, timeout: float) -> None:
        from streams.broker import BrokerAddress

        self._address = BrokerAddress.parse(url, "spotter", "SPOTTER_MQTT")
        self.place = str(self._address)
        self._tls, self._timeout = tls, timeout
        self._name, self._numbers = secrets.token_hex(8), itertools.count()
        self._client: Any = None
        self._heard: queue.SimpleQueue[tuple[str, Any]] = queue.SimpleQueue()

    def ask(self, query: bytes) -> dict[str, Any]:
        deadline, number = monotonic() + self._timeout, str(next(self._numbers))
        if self._client is None or not self._client.is_connected():
            self._connect(deadline)
        self._client.publish(wire.query_topic(self._address.prefix, self._name, number), query, qos=1)
        return json.loads(self._wait(wire.reply_topic(self._address.prefix, self._name, number), deadline))

    def _connect(self, deadline: float) -> None:
        from paho.mqtt.client import Client as Paho
        from paho.mqtt.enums import CallbackAPIVersion

        self.close()
        heard = self._heard = queue.SimpleQueue()
        client = self._client = Paho(CallbackAPIVersion.VERSION2, self._name, reconnect_on_failure=False)
        client.on_connect = lambda _client, _data, _flags, reason, _more: heard.put(("connected", reason))
        client.on_subscribe = lambda _client, _data, _id, reasons, _more: heard.put(
            ("subscribed", reasons[0])
        )
        client.on_message = lambda _client, _data, message: heard.put((message.topic, message.payload))
        client.on_disconnect = lambda *_: heard.put(("lost", None))
        client.username_pw_set(self._address.user, self._address.password)
        if self._tls:
            client.tls_set_context(self._tls)
        client.connect_timeout = self._timeout
        client.connect(self._address.host, self._address.port)
        self._client.socket().setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        client.loop_start()
        if not (reason := self._wait("connected", deadline)).is_failure:
            client.subscribe(wire.reply_topic(self._address.prefix, self._name, "+"))
            reason = self._wait("subscribed", deadline)
        if reason.is_failure:
            self.close()
            raise QueryError("refused", f"{self.place}: {reason}")

    def _wait(self, wanted: str, deadline: float) -> Any:
        while True:
            try:
                what, content = self._heard.get(timeout=max(deadline - monotonic(), 0))
            except queue.Empty:
                raise TimeoutError("timed out") from None
            if what == wanted:
                return content
            if what == "lost":
                raise ConnectionError("the broker hung up")

    def close(self) -> None:
        if self._client:
            self._client.disconnect()
            self._client.loop_stop()
        self._client = None
