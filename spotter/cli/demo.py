"""`spotter demo`."""

import argparse
import tempfile
from contextlib import closing
from pathlib import Path

from spotter.cli.opening import add_overwrite, announce_compiling
from spotter.live.flags import add_output_flags


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--headless", action="store_true", help="play the clip once, with no viewer, and exit"
    )
    add_output_flags(parser)
    add_overwrite(parser)
    parser.set_defaults(mqtt="embedded")


def run(args: argparse.Namespace) -> int:
    from spotter.library import Library
    from spotter.live.demo import Commentary, demo_source
    from spotter.live.running import run_watch
    from spotter.sample import SAMPLE

    announce_compiling()
    args.view = args.view or not args.headless
    with (
        tempfile.TemporaryDirectory(prefix="spotter-demo-", ignore_cleanup_errors=True) as folder,
        closing(Library(Path(folder, "sample.spotter"))) as library,
    ):
        library.add(SAMPLE, jobs=1)
        source = demo_source(Path(folder), pace=args.view, loop=not args.headless)
        return run_watch(library, [source], [], args, [Commentary()])
