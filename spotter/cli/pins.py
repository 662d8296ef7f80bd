"""`spotter pins`."""

import argparse
import json
import textwrap
from typing import TYPE_CHECKING

from spotter.cli.opening import add_document, add_library, open_library
from spotter.cli.terminal import printable

if TYPE_CHECKING:
    from spotter.pin import Pin


def configure(parser: argparse.ArgumentParser) -> None:
    add_library(parser)
    add_document(parser, nargs="?")
    parser.add_argument("--json", action="store_true", help="write the list that `spotter pin` reads")


def run(args: argparse.Namespace) -> int:
    with open_library(args, mapped=True) as library:
        pins = library.pins(args.document)
    if args.json:
        print("[" + ",\n ".join(json.dumps(pin.record()) for pin in pins) + "]")
    else:
        print("\n".join(printable(_described(pin)) for pin in pins) or "no pins")
    return 0


def _described(pin: "Pin") -> str:
    parts = [*pin.files, *["payload"] * (pin.payload is not None), *["lost"] * pin.lost]
    text = f'"{textwrap.shorten(pin.text, 60, placeholder="…")}"' if pin.text else ""
    facts = ", ".join([f"layer {pin.layer}", *parts])
    return f"{pin.document} page {pin.page}: {pin.id} ({facts}) {text}".rstrip()
