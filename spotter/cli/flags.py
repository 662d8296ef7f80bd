"""The flags of `watch`, `demo` and `serve`. Only the standard library, so that `--help` is quick."""

import argparse
import re
from typing import Any

from spotter.live.brokers import MQTT_VARIABLES
from spotter.live.server import TOKEN_VARIABLE

_VIEWER_PORT = 8470
_FASTEST = 1000  # Frames a second.


def add_output_flags(parser: argparse.ArgumentParser) -> None:
    group: Any = parser.add_argument_group("outputs")
    group.add_argument("--jsonl", metavar="FILE", help="write one result a line; - is standard output")
    group.add_argument(
        "--record", metavar="FILE", help="save the video with the overlay; several sources go to FILE-NAME"
    )
    group.add_argument(
        "--capture", metavar="FILE.pdf", help="keep each page shown, with what was written on it"
    )
    group.add_argument("--chapters", metavar="FILE.vtt", help="write which page was shown when, as WebVTT")
    group.add_argument(
        "--hide-layer",
        action="append",
        default=[],
        metavar="NAME",
        help="start with this layer of pins switched off; may be repeated",
    )
    add_broker_flags(group)
    group.add_argument("--mqtt-json", action="store_true", help="publish results as JSON, not msgpack")
    group.add_argument("--home-assistant", action="store_true", help="publish its MQTT discovery messages")
    _add_viewer_flags(parser)


def add_source_flags(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("sources")
    group.add_argument(
        "--name", action="append", default=[], help="a source's name in topics; give one for each, in order"
    )
    add_camera_flags(group)
    group.add_argument("--loop", action="store_true", help="play files over and over, at their own pace")


def add_camera_flags(group: Any) -> None:
    group.add_argument("--size", type=_size, metavar="WxH", help="ask cameras for this (default: 1280x720)")
    group.add_argument("--fps", type=_rate, help="the rate of cameras and of folders of frames (default: 30)")
    group.add_argument("--format", help="ask cameras for this, such as mjpeg or yuyv422 (default: mjpeg)")


def _size(text: str) -> tuple[int, int]:
    if not (found := re.fullmatch(r"\s*([1-9]\d*)\s*[xX×]\s*([1-9]\d*)\s*", text)):
        raise argparse.ArgumentTypeError(f"{text!r} is not a size such as 1920x1080")
    return int(found[1]), int(found[2])


def _rate(text: str) -> float:
    if not re.fullmatch(r"\d*\.?\d+", text) or not 0 < float(text) <= _FASTEST:
        raise argparse.ArgumentTypeError(f"{text!r} is not a rate above 0 and up to {_FASTEST}")
    return float(text)


def add_access_flags(parser: argparse.ArgumentParser, port: int) -> None:
    group = parser.add_argument_group("who may connect")
    group.add_argument(
        "--host",
        default="127.0.0.1",
        metavar="ADDRESS",
        help="listen here; any address but loopback, such as 0.0.0.0, brings HTTPS and a token",
    )
    group.add_argument("--port", type=int, help=f"listen on this port (default: {port}; 0: any free one)")
    group.add_argument("--token", help=f"what clients must show (default: ${TOKEN_VARIABLE}, or a new one)")
    group.add_argument("--cert", metavar="FILE", help="a PEM certificate, in place of spotter's own")
    group.add_argument("--key", metavar="FILE", help="the certificate's private key")
    group.add_argument(
        "--allow-origin",
        action="append",
        default=[],
        metavar="ORIGIN",
        help="let pages from this site, such as https://ar.example.org, connect; may be repeated",
    )
    parser.set_defaults(usual_port=port)


def _add_viewer_flags(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("viewer and reading")
    group.add_argument("--view", action="store_true", help="show the live view in a web browser")
    group.add_argument("--no-open", action="store_true", help="serve the view, but start no browser")
    group.add_argument(
        "--include",
        action="append",
        default=[],
        metavar="EXTRAS",
        help="add to each spot, with commas between: text, words, millimetres, mesh, pose, pointer",
    )
    group.add_argument(
        "--intrinsics",
        metavar="FX,FY,CX,CY",
        help="the camera's focal lengths and centre in pixels, for pose (default: estimated)",
    )
    add_access_flags(parser, _VIEWER_PORT)


def add_broker_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--mqtt",
        metavar="URL",
        help="mqtt[s]://[user:password@]host[:port][/prefix], or embedded[:PORT]; "
        f"also reads ${MQTT_VARIABLES}_USER and ${MQTT_VARIABLES}_PASSWORD",
    )
    parser.add_argument("--mqtt-ca", metavar="FILE", help="trust this PEM certificate authority for mqtts")
