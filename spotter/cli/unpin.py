"""`spotter unpin`."""

import argparse

from spotter.cli.opening import add_document, add_library, open_library
from spotter.core.wording import counted
from spotter.errors import UsageError


def configure(parser: argparse.ArgumentParser) -> None:
    add_library(parser)
    add_document(parser)
    parser.add_argument("ids", nargs="*", metavar="ID", help="a pin, as `spotter pins` lists it")
    parser.add_argument("--layer", metavar="NAME", help="all of the document's pins in this layer")


def run(args: argparse.Namespace) -> int:
    if not args.ids and args.layer is None:
        raise UsageError("name the pins by their ids, or a layer with --layer")
    with open_library(args, mapped=True) as library:
        print(f"removed {counted(len(library.unpin(args.document, *args.ids, layer=args.layer)), 'pin')}")
    return 0
