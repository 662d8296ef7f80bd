"""HTTPS for FFmpeg, whose own forgets the trusted authorities for a playlist's segments, and on Windows."""

import io
import os
from http.client import HTTPException
from urllib import request
from urllib.error import HTTPError, URLError
from urllib.parse import quote, unquote, urlsplit

from streams.tls import client_context
from streams.urls import scheme


class Refused(OSError):
    """The server has answered with an error, whose HTTP status is `errno`."""


class Site:
    """Opens a URL, and whatever it refers to. Its password goes only to its own host."""

    def __init__(self, url: str, timeout: float) -> None:
        parts, passwords = urlsplit(url), request.HTTPPasswordMgrWithDefaultRealm()
        host = parts.netloc.rpartition("@")[2]
        if parts.username:
            secret = unquote(parts.username), unquote(parts.password or "")
            passwords.add_password(None, f"https://{host}/", *secret)
        self.url, self.timeout = parts._replace(netloc=host).geturl(), timeout
        self.opener = request.build_opener(
            request.HTTPSHandler(context=client_context()),
            request.HTTPDigestAuthHandler(passwords),
            request.HTTPBasicAuthHandler(passwords),
        )

    def open(self, url: str, start: int = 0) -> "Download":
        if scheme(url) not in ("http", "https"):
            raise Refused(403, "its playlist is encrypted, or names something other than a web address")
        return Download(self, quote(url, safe="%/:=&?~#+!$,;'@()*[]"), start)


class Download(io.RawIOBase):
    """A response as a file. It can seek if the server sends ranges."""

    def __init__(self, site: Site, url: str, start: int) -> None:
        self._site, self.url = site, url
        self._request(start)
        length = self._response.length
        self.size: int | None = None if length is None else start + length
        self._seekable = self._response.status == 206 and length is not None

    def _request(self, start: int) -> None:
        asked = request.Request(self.url, headers={"Range": f"bytes={start}-"})
        try:
            self._response = self._site.opener.open(asked, timeout=self._site.timeout)
        except HTTPError as error:
            error.close()
            raise Refused(error.code, f"Server returned {error.code} {error.reason}") from None
        except URLError as error:
            raise error.reason if isinstance(error.reason, OSError) else OSError(error.reason) from None
        except (HTTPException, ValueError) as error:  # Its text may quote the URL.
            raise OSError(f"not an HTTP answer ({type(error).__name__})") from None
        self.url, self._position = self._response.url, start

    def is_playlist(self) -> bool:
        return bool(self._response.peek(7).startswith(b"#EXTM3U"))

    def readable(self) -> bool:
        return True

    def read(self, size: int = -1, /) -> bytes:
        """As soon as any has come, or a live stream would lag. A failure is the stream's end."""
        try:
            data: bytes = self._response.read1(size)
        except (OSError, HTTPException):
            return b""
        self._position += len(data)
        return data

    def seekable(self) -> bool:
        return self._seekable

    def tell(self) -> int:
        return self._position

    def seek(self, offset: int, whence: int = os.SEEK_SET, /) -> int:
        target = offset + (0, self._position, self.size or 0)[whence]
        if target != self._position:
            self._response.close()
            self._position = target
            if target < (self.size or 0):
                self._request(target)
        return target

    def close(self) -> None:
        if hasattr(self, "_response"):
            self._response.close()
        super().close()
