"""Streams behind a URL: RTSP, HTTP MJPEG and the like."""

import atexit
import errno
import os
import ssl
import threading
from collections.abc import Iterator

import av
from av.container import InputContainer

from streams.decoding import Decoder
from streams.errors import StreamError
from streams.frame import Frame
from streams.reopening import Reopening
from streams.source import STALL
from streams.urls import redact, scheme

_SCHEMES = ("rtsp", "rtsps", "http", "https", "rtmp", "rtmps", "srt", "tcp", "udp", "rtp")
_OPENING = 10.0  # Seconds. Opening includes the wait for a key frame.
_PROTOCOLS = ",".join(
    (*_SCHEMES, "tls", "crypto", "httpproxy")
)  # A remote playlist may not name local files.

_readers: dict[Reopening, threading.Thread] = {}


@atexit.register
def _await_readers() -> None:
    """PyAV's time-out calls into Python while it waits on a socket, and crashes once Python has shut down."""
    for source in _readers.copy():
        source.close()
    for thread in _readers.copy().values():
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

    def check(self) -> None:
        if self._scheme not in _SCHEMES:
            raise StreamError(f"{self.label}: a stream's URL must start with one of {', '.join(_SCHEMES)}")

    def _run(self) -> None:
        _readers[self] = threading.current_thread()
        try:
            super()._run()
        finally:
            del _readers[self]

    def _open(self) -> InputContainer:
        self.check()
        options = {
            "protocol_whitelist": _PROTOCOLS,
            "rtsp_flags": "prefer_tcp",  # Over UDP a lost packet smears the picture until the next key frame.
            "allowed_media_types": "video",
            "fpsprobesize": "0",  # Frames read to measure the rate would be stale by the time they came out.
            "tls_verify": "1",
        }
        if self._scheme.startswith("rtsp"):
            options["analyzeduration"] = "1"  # The server has described the stream already.
        if authorities := ssl.get_default_verify_paths().cafile:
            options["ca_file"] = authorities
        return av.open(
            self._url,
            container_options=options,
            timeout=(_OPENING, STALL),
            metadata_errors="replace",
        )

    def _hopeless(self, error: Exception) -> bool:
        if isinstance(error, av.HTTPUnauthorizedError | av.HTTPForbiddenError | av.ProtocolNotFoundError):
            return True
        # An RTSP server also says "not found" until its camera starts to publish.
        return self._scheme.startswith("http") and isinstance(
            error, av.HTTPNotFoundError | av.InvalidDataError
        )

    def _explain(self, error: Exception) -> str:
        if self._scheme.endswith("s") and getattr(error, "errno", None) == errno.EIO:
            return "the TLS connection failed (to trust its certificate, name it in SSL_CERT_FILE)"
        return super()._explain(error)

    def _recorded(self, container: InputContainer) -> Iterator[Frame] | None:
        if not self._scheme.startswith("http") or container.format.name == "mpjpeg":
            return None
        sized = container.format.name != "hls" and (container.size or 0) > 0  # Not a playlist's size.
        return self._download(container) if sized or container.duration else None

    def _download(self, container: InputContainer) -> Iterator[Frame]:
        try:
            yield from Decoder(container, self.label).frames()
        except StreamError:
            # An MP4's index is often at its end, and a simple server cannot go back from there.
            raise StreamError(
                f"{self.label}: cut off, or its server cannot seek; download it first"
            ) from None
