"""Streams behind a URL: RTSP, HTTP MJPEG and the like."""

import atexit
import errno
import os
import ssl
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import av
from av.container import InputContainer

from streams.decoding import Decoder
from streams.errors import StreamError
from streams.frame import Frame
from streams.https import Refused, Site
from streams.reopening import Attempt, Reopening
from streams.source import STALL
from streams.urls import redact, scheme

_SCHEMES = ("rtsp", "rtsps", "http", "https", "rtmp", "rtmps", "tcp", "udp", "rtp")
_OPENING = 10.0  # Seconds. Opening includes the wait for a key frame.
_PLAYLIST = {"live_start_index": "-2"}  # One segment plays while the next is made; more would only add delay.

_readers: dict[threading.Thread, Reopening] = {}


@atexit.register
def _await_readers() -> None:
    """PyAV's time-out calls into Python while it waits on a socket, and crashes once Python has shut down."""
    for source in _readers.copy().values():
        source.close()
    for thread in _readers.copy():
        thread.join(2 * _OPENING)


def exit_promptly(status: int) -> None:
    """For a program that has closed its outputs: at exit, leave at once if a stream is still timing out."""
    if _readers:
        atexit.register(lambda: _readers and os._exit(status))


class NetworkSource(Reopening):
    def __init__(self, url: str) -> None:
        super().__init__(redact(url))
        self._scheme = scheme(url)
        self._url = self._scheme + url[len(self._scheme) :]
        self._length: int | None = None
        """Of an HTTPS answer, which FFmpeg does not hear of."""

    def check(self) -> None:
        if self._scheme not in _SCHEMES:
            raise StreamError(f"{self.label}: a stream's URL must start with one of {', '.join(_SCHEMES)}")

    def _attempt(self, attempt: Attempt) -> str | None:
        _readers[threading.current_thread()] = self
        try:
            return super()._attempt(attempt)
        finally:
            del _readers[threading.current_thread()]

    @contextmanager
    def _open(self) -> Iterator[InputContainer]:
        self.check()
        # Frames read to measure the rate would be stale by the time they came out.
        options = {"fpsprobesize": "0"}
        if self._scheme != "https":
            options |= self._options()
            with av.open(self._url, container_options=options, timeout=(_OPENING, STALL)) as container:
                yield container
            return
        site = Site(self._url, STALL)
        with site.open(site.url) as first:
            waiting, self._length = [first], first.size
            if first.is_playlist():
                options |= _PLAYLIST | {"http_persistent": "0", "http_multiple": "0"}

            def fetch(url: str, _flags: int, asked: dict[str, str]) -> object:
                return waiting.pop() if waiting else site.open(url, int(asked.get("offset", 0)))

            # With no protocol of its own, FFmpeg can reach nothing but through `fetch`.
            options["protocol_whitelist"] = "none"
            with av.open(first.url, container_options=options, io_open=fetch) as container:
                yield container

    def _options(self) -> dict[str, str]:
        """Only those that the scheme knows, since PyAV warns of any other."""
        protocols, options = [*_SCHEMES, "tls", "crypto", "httpproxy"], {}
        if self._scheme.startswith("rtsp"):
            options = {
                "rtsp_flags": "prefer_tcp",  # Over UDP a lost packet smears the picture until a key frame.
                "allowed_media_types": "video",
                "analyzeduration": "1",  # The server has described the stream already.
            }
        elif self._scheme == "http" and self._url.partition("?")[0].lower().endswith(".m3u8"):
            options = dict(_PLAYLIST)
        if self._scheme in ("rtsps", "rtmps"):
            options["tls_verify"] = "1"
            if authorities := ssl.get_default_verify_paths().cafile:
                options["ca_file"] = authorities
                protocols.append("file")  # macOS reads `ca_file` by it. Elsewhere a playlist could use it.
        return options | {"protocol_whitelist": ",".join(protocols)}

    def _hopeless(self, error: Exception) -> bool:
        if isinstance(error, av.HTTPUnauthorizedError | av.HTTPForbiddenError | av.ProtocolNotFoundError):
            return True
        if isinstance(error, Refused):
            return error.errno in (401, 403, 404)
        # An RTSP server also says "not found" until its camera starts to publish.
        return self._scheme.startswith("http") and isinstance(
            error, av.HTTPNotFoundError | av.InvalidDataError
        )

    def _explain(self, error: Exception) -> str:
        own_tls = self._scheme in ("rtsps", "rtmps") and getattr(error, "errno", None) == errno.EIO
        if own_tls or isinstance(error, ssl.SSLError):
            windows = own_tls and sys.platform == "win32"
            how = "add it to Windows' trusted roots" if windows else "name it in SSL_CERT_FILE"
            return f"the TLS connection failed (to trust its certificate, {how})"
        return super()._explain(error)

    def _recorded(self, container: InputContainer) -> Iterator[Frame] | None:
        if not self._scheme.startswith("http") or container.format.name == "mpjpeg":
            return None
        sized = (
            container.format.name != "hls" and (self._length or container.size or 0) > 0
        )  # Not a playlist's size.
        return self._download(container) if sized or container.duration else None

    def _download(self, container: InputContainer) -> Iterator[Frame]:
        try:
            yield from Decoder(container, self.label).frames()
        except StreamError:
            # An MP4's index is often at its end, and a simple server cannot go back from there.
            raise StreamError(
                f"{self.label}: cut off, or its server cannot seek; download it first"
            ) from None
