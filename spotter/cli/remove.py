"""`spotter remove`."""

import argparse

from spotter.cli.opening import add_library, open_library
from spotter.cli.terminal import printable


def configure(parser: argparse.ArgumentParser) -> None:
    add_library(parser)
    parser.add_argument(
        "documents",
        nargs="+",
        metavar="DOCUMENT",
        help="a name as `spotter info` lists it, or its file's path",
    )


def run(args: argparse.Namespace) -> int:
    with open_library(args) as library:
        for name in library.remove(*args.documents):
            print(f"removed {printable(name)}")
    return 0
