"""`spotter pin`."""

import argparse
from collections import Counter

from spotter.cli.opening import add_document, add_library, open_library
from spotter.cli.terminal import printable
from spotter.core.wording import counted


def configure(parser: argparse.ArgumentParser) -> None:
    add_library(parser)
    add_document(parser)
    parser.add_argument("file", metavar="FILE", help="a JSON list of pins, or a PDF with the same pages")
    parser.add_argument("--layer", metavar="NAME", help="the layer of the pins that name none")
    parser.add_argument(
        "--replace", action="store_true", help="the PDF is a translation, whose print covers the document's"
    )


def run(args: argparse.Namespace) -> int:
    with open_library(args, mapped=True) as library:
        pins = library.pin(args.document, args.file, args.layer, replace=args.replace)
    for (document, layer), count in Counter((pin.document, pin.layer) for pin in pins).items():
        print(printable(f"pinned {counted(count, 'pin')} to {document}, in the layer {layer}"))
    if not pins:
        print(printable(f"{args.file} has nothing to pin"))
    return 0
