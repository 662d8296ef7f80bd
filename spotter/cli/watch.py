"""`spotter watch`."""

import argparse

from spotter.cli.flags import add_output_flags, add_source_flags
from spotter.cli.opening import add_library, add_overwrite, check_sources, open_library, paths_meant
from spotter.errors import UsageError

_BROWSER = "browser"


def configure(parser: argparse.ArgumentParser) -> None:
    add_library(parser)
    parser.add_argument(
        "sources",
        nargs="+",
        metavar="SOURCE",
        help=f"a camera's number or device, a video, a folder of frames, a URL, or {_BROWSER}",
    )
    add_source_flags(parser)
    add_output_flags(parser)
    add_overwrite(parser)
    parser.epilog = "With no output chosen, results go to standard output."


def run(args: argparse.Namespace) -> int:
    check_sources(args)
    if len(args.name) > len(args.sources):
        raise UsageError("there are more names than sources")
    if args.sources.count(_BROWSER) > 1:
        raise UsageError(f"only one source can be {_BROWSER}")

    from spotter.cli.running import run_watch
    from spotter.stills import STILLS
    from streams.cameras import Mode
    from streams.network import exit_promptly
    from streams.opening import open_source
    from streams.source import PushSource

    library = open_library(args)
    args.view = args.view or _BROWSER in args.sources
    mode, pace = Mode(args.size, args.fps, args.format), args.view or args.loop
    sources = [
        PushSource(text) if text == _BROWSER else open_source(text, STILLS, mode, pace, args.loop)
        for text in paths_meant(args.sources)
    ]
    status = run_watch(library, sources, args.name, args)
    exit_promptly(status)
    return status
