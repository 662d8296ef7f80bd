"""What a client and the server agree on: a query's header, the errors, the path and the topics."""

import re
import struct
from typing import Any

from spotter.errors import SpotterError

PATH = "/locate"
HTTP_STATUS = {"malformed": 400, "timeout": 408, "too_large": 413, "failed": 500, "busy": 503}
"""The codes of an error reply."""

_MAGIC = b"SPQ1"
_HEADER = struct.Struct(">4sHH")
_CLIENT_AND_ID = re.compile(r"([\w.:-]{1,64})/([\w.:-]{1,64})", re.ASCII)


class QueryError(SpotterError):
    """A query got an error reply, or no reply. `code` says which."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code

    def record(self) -> dict[str, Any]:
        return {"error": self.code, "message": str(self)}


def wrap(picture: bytes, size: tuple[int, int]) -> bytes:
    """A query for a picture that was shrunk from a frame of that width and height."""
    if not all(0 < side < 1 << 16 for side in size):
        raise ValueError(f"a frame's sides must be from 1 to 65535 pixels, not {size[0]} x {size[1]}")
    return _HEADER.pack(_MAGIC, *size) + picture


def unwrap(query: bytes) -> tuple[bytes, tuple[int, int] | None]:
    """The picture, and the size of the client's frame if the query gives it."""
    if not query.startswith(_MAGIC):
        return query, None
    if len(query) <= _HEADER.size:
        raise QueryError("malformed", "the query ends before its picture")
    _, width, height = _HEADER.unpack_from(query)
    if not width or not height:
        raise QueryError("malformed", "the header gives a frame of no size")
    return query[_HEADER.size :], (width, height)


def query_topic(prefix: str, client: str, number: str) -> str:
    return f"{prefix}/query/{client}/{number}"


def reply_topic(prefix: str, client: str, number: str) -> str:
    return f"{prefix}/reply/{client}/{number}"


def status_topic(prefix: str) -> str:
    """Not `available`, which belongs to a `watch` that may share the prefix."""
    return f"{prefix}/serve/status"


def asker(prefix: str, topic: str) -> tuple[str, str] | None:
    """The client and the id in a query's topic, or None for any other topic."""
    head = f"{prefix}/query/"
    found = _CLIENT_AND_ID.fullmatch(topic, len(head)) if topic.startswith(head) else None
    return (found[1], found[2]) if found else None
