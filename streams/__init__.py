"""Frames in, messages and video out, on asyncio."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from streams.broker import BrokerAddress, Connection
    from streams.embedded import embedded_broker
    from streams.errors import StreamError
    from streams.files import Stills, read_frames
    from streams.frame import Frame
    from streams.opening import open_source
    from streams.source import Gap, PushSource, Source
    from streams.urls import redact
    from streams.writer import VideoWriter

__all__ = [
    "BrokerAddress",
    "Connection",
    "Frame",
    "Gap",
    "PushSource",
    "Source",
    "Stills",
    "StreamError",
    "VideoWriter",
    "embedded_broker",
    "open_source",
    "read_frames",
    "redact",
]

# Imported on first use, so that reading a file does not wait for the MQTT libraries.
_HOMES = {
    "BrokerAddress": "broker",
    "Connection": "broker",
    "Frame": "frame",
    "Gap": "source",
    "PushSource": "source",
    "Source": "source",
    "Stills": "files",
    "StreamError": "errors",
    "VideoWriter": "writer",
    "embedded_broker": "embedded",
    "open_source": "opening",
    "read_frames": "files",
    "redact": "urls",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'streams' has no attribute {name!r}")
    return getattr(import_module(f"streams.{_HOMES[name]}"), name)
