"""`spotter demo`."""

import argparse
import tempfile
from contextlib import closing
from pathlib import Path

from spotter.cli.flags import add_output_flags
from spotter.cli.opening import add_overwrite, announce_compiling


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--headless", action="store_true", help="play the clip once, with no viewer, and exit"
    )
    add_output_flags(parser)
    add_overwrite(parser)
    parser.set_defaults(mqtt="embedded")


def run(args: argparse.Namespace) -> int:
    from spotter.cli.running import run_watch
    from spotter.evaluation.demo import demo_source
    from spotter.library import Library
    from spotter.live.sinks.commentary import Commentary
    from spotter.sample import PINS, SAMPLE

    announce_compiling()
    args.view = args.view or not args.headless
    with (
        tempfile.TemporaryDirectory(prefix="spotter-demo-", ignore_cleanup_errors=True) as folder,
        closing(Library(Path(folder, "sample.spotter"))) as library,
    ):
        library.add(SAMPLE, jobs=1)
        library.pin(SAMPLE.name, PINS)
        source = demo_source(Path(folder), pace=args.view, loop=not args.headless)
        return run_watch(library, [source], [], args, [Commentary()])
