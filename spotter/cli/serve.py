"""`spotter serve`: answer queries from thin clients."""

import argparse
import os

from spotter.cli.opening import add_library, open_library
from spotter.errors import UsageError
from spotter.live.brokers import add_broker_flags
from spotter.live.viewer.flags import add_access_flags

_PORT = 8471
_MAX_BYTES = 16 << 20  # With the next, room for a 50-megapixel phone's JPEG.
_MAX_PIXELS = 52_000_000
_QUEUE = 32


def configure(parser: argparse.ArgumentParser) -> None:
    add_library(parser)
    add_broker_flags(parser)
    for flag, default, meaning in (
        ("--max-bytes", _MAX_BYTES, "refuse a longer query"),
        ("--max-pixels", _MAX_PIXELS, "refuse a larger picture"),
        ("--workers", min(os.cpu_count() or 1, 4), "queries answered at once"),
        ("--queue", _QUEUE, "queries that may wait; more are told that the server is busy"),
    ):
        parser.add_argument(
            flag, type=int, default=default, metavar="N", help=f"{meaning} (default: {default})"
        )
    add_access_flags(parser, _PORT)


def run(args: argparse.Namespace) -> int:
    for name, least in (("max_bytes", 1), ("max_pixels", 1), ("workers", 1), ("queue", 0)):
        if getattr(args, name) < least:
            raise UsageError(f"--{name.replace('_', '-')} must be at least {least}")
    from spotter.live.thin.server import serve_library

    serve_library(open_library(args), args)
    return 0
