"""`spotter check`."""

import argparse
import logging

from spotter.cli.opening import add_library
from spotter.cli.terminal import printable
from spotter.core.wording import counted

log = logging.getLogger(__name__)


def configure(parser: argparse.ArgumentParser) -> None:
    add_library(parser)


def run(args: argparse.Namespace) -> int:
    from spotter.library import Library

    with Library(args.library, create=False) as library:
        faults = library.check()
        for fault in faults:
            log.error("%s", fault)
        if not faults:
            pages = counted(len(library.snapshot()), "page")
            print(f"{printable(args.library)}: {pages}, all checksums right")
    return 1 if faults else 0
