"""`spotter learn`."""

import argparse
import logging
from collections import Counter
from collections.abc import Iterable
from typing import TYPE_CHECKING

from spotter.cli.flags import add_camera_flags
from spotter.cli.opening import add_library, add_ocr, check_sources, open_library, paths_meant, run_creating
from spotter.cli.terminal import printable, say
from spotter.core.wording import counted
from spotter.errors import UsageError

if TYPE_CHECKING:
    from spotter.live.learn import Event

log = logging.getLogger(__name__)


def configure(parser: argparse.ArgumentParser) -> None:
    add_library(parser)
    parser.add_argument("document", metavar="NAME", help="the document to make, or to add pages to")
    parser.add_argument(
        "sources",
        nargs="+",
        metavar="SOURCE",
        help="a photograph, a folder of them, a video, a camera or a URL",
    )
    add_ocr(parser)
    parser.add_argument("--replace", action="store_true", help="start the document afresh if there is one")
    add_camera_flags(parser.add_argument_group("cameras"))


def run(args: argparse.Namespace) -> int:
    from streams.network import exit_promptly

    check_sources(args)
    if "browser" in args.sources:
        raise UsageError("a browser's camera learns pages in the viewer: `spotter watch LIBRARY browser`")
    status = run_creating(args, _learn)
    exit_promptly(status)
    return status


def _learn(args: argparse.Namespace) -> int:
    import asyncio

    from spotter.learning.learner import Learner
    from spotter.live.learn import Learning
    from spotter.live.loop import run_until_stopped
    from streams.cameras import Mode

    with open_library(args, create=True) as library:
        learner = Learner(library, args.document, args.ocr, args.replace)
        learning = Learning(learner, Mode(args.size, args.fps, args.format))
        events = learning.run(*paths_meant(args.sources))
        counts = run_until_stopped(asyncio.to_thread(_report, events, args.document), learning.stop)
        if not counts["added"] and not counts["known"]:
            return 1
        total = counted(library.document(args.document).pages, "page")
        log.info("%s added; %s has %s", f"{counts['added']:,}", args.document, total)
    return 1 if counts["failed"] else 0


def _report(events: "Iterable[Event]", name: str) -> Counter[str]:
    counts: Counter[str] = Counter()
    for source, outcome in events:
        counts["failed" if isinstance(outcome, str) else outcome.status] += 1
        if isinstance(outcome, str):
            log.error("%s", outcome)
        elif outcome.status == "known":
            log.info("%s: shows page %d again", source, outcome.page)
        else:
            say(printable(f"added {name} page {outcome.page} (from {source})"))
            if outcome.bare:
                log.warning("%s: too bare to be recognised: page %d", name, outcome.page)
    return counts
