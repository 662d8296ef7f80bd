"""The flags that `watch` and `demo` share. Only the standard library, so that `--help` is quick."""

import argparse
import re

from spotter.live.brokers import add_broker_flags
from spotter.live.viewer.flags import add_flags as add_viewer_flags

_FASTEST = 1000  # Frames a second.


def add_output_flags(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("outputs")
    group.add_argument("--jsonl", metavar="FILE", help="write one result a line; - is standard output")
    group.add_argument(
        "--record", metavar="FILE", help="save the video with the overlay; several sources go to FILE-NAME"
    )
    add_broker_flags(group)
    group.add_argument("--mqtt-json", action="store_true", help="publish results as JSON, not msgpack")
    group.add_argument("--home-assistant", action="store_true", help="publish its MQTT discovery messages")
    add_viewer_flags(parser)


def add_source_flags(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("sources")
    group.add_argument(
        "--name", action="append", default=[], help="a source's name in topics; give one for each, in order"
    )
    group.add_argument("--size", type=_size, metavar="WxH", help="ask cameras for this (default: 1280x720)")
    group.add_argument("--fps", type=_rate, help="the rate of cameras and of folders of frames (default: 30)")
    group.add_argument("--format", help="ask cameras for this, such as mjpeg or yuyv422 (default: mjpeg)")
    group.add_argument("--loop", action="store_true", help="play files over and over, at their own pace")


def _size(text: str) -> tuple[int, int]:
    if not (found := re.fullmatch(r"\s*([1-9]\d*)\s*[xX×]\s*([1-9]\d*)\s*", text)):
        raise argparse.ArgumentTypeError(f"{text!r} is not a size such as 1920x1080")
    return int(found[1]), int(found[2])


def _rate(text: str) -> float:
    if not re.fullmatch(r"\d*\.?\d+", text) or not 0 < float(text) <= _FASTEST:
        raise argparse.ArgumentTypeError(f"{text!r} is not a rate above 0 and up to {_FASTEST}")
    return float(text)
