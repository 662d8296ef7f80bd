"""`spotter serve`: answer queries from thin clients."""

import argparse
import os
from functools import partial

from spotter.cli.flags import add_access_flags, add_broker_flags
from spotter.cli.opening import add_library, open_library
from spotter.errors import UsageError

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
    from spotter.cli.access import access_from
    from spotter.live.thin.answers import Answers
    from spotter.live.thin.decoding import Limits
    from spotter.live.thin.server import serve_library

    library, limits = open_library(args), Limits(args.max_bytes, args.max_pixels)
    answers = Answers(partial(library.locate, settings=args.settings), limits, args.workers, args.queue)
    serve_library(library, answers, access_from(args), args.mqtt, args.mqtt_ca)
    return 0
