"""`spotter index`."""

import argparse
import logging
import sys
from collections import Counter
from contextlib import closing, nullcontext
from typing import TYPE_CHECKING

from spotter.cli.opening import (
    add_library,
    add_ocr,
    add_workers,
    open_library,
    page_list,
    paths_meant,
    run_creating,
)
from spotter.cli.progress import bar
from spotter.cli.terminal import printable, say
from spotter.core.wording import counted

if TYPE_CHECKING:
    from spotter.indexing.pipeline import Outcome

log = logging.getLogger(__name__)


def configure(parser: argparse.ArgumentParser) -> None:
    add_library(parser, "how a new library recognises pages: a name, or module:Class (default: cells)")
    parser.add_argument("paths", nargs="+", metavar="PATH", help="a PDF, an image, or a folder of them")
    add_ocr(parser)
    parser.add_argument(
        "--replace", action="store_true", help="let a file replace any document of the same name"
    )
    parser.add_argument(
        "--template",
        action=argparse.BooleanOptionalAction,
        help="these are blank forms: a copy with typed entries counts as the page",
    )
    parser.add_argument("--no-crop", action="store_true", help="keep photographs whole, with the desk")
    add_workers(parser)


def run(args: argparse.Namespace) -> int:
    args.paths = paths_meant(args.paths)
    return run_creating(args, _index)


def _index(args: argparse.Namespace) -> int:
    import cv2

    from spotter.documents.discovery import walk
    from spotter.indexing.pipeline import Progress

    cv2.setNumThreads(1)  # Every core has a page of its own.
    counts: Counter[str] = Counter()
    # The bar goes by bytes, since pages are not known until each file is opened.
    size = sum(source.size for source in walk(args.paths, quiet=True)) if sys.stderr.isatty() else 0
    with open_library(args, create=True) as library, bar() if size else nullcontext(None) as draw:
        events = library.adding(
            *args.paths,
            ocr=args.ocr,
            replace=args.replace,
            template=args.template,
            crop=not args.no_crop,
            jobs=args.jobs,
            scheduler=args.scheduler,
        )
        with closing(events):
            for event in events:
                if isinstance(event, Progress):
                    counts.update(pages=event.pages, bytes=round(event.bytes))
                    if draw:
                        draw(counts["bytes"], size, counted(counts["pages"], "page"))
                else:
                    counts[event.status] += 1
                    _report(event)
        total = counted(len(library.snapshot()), "page")
    summary = [f"{counts[s]:,} {s}" for s in ("added", "updated", "unchanged", "failed") if counts[s]]
    if not summary:
        log.warning("%s: no PDFs or images found", ", ".join(args.paths))
    elif counts["failed"] != 1 or len(summary) > 1:  # Or the one line has said it all.
        log.info("%s; %s has %s", ", ".join(summary), args.library, total)
    return 1 if counts["failed"] else 0


def _report(outcome: "Outcome") -> None:
    name = printable(outcome.document)
    if outcome.status == "failed":
        log.error("%s: %s", outcome.path, outcome.cause)
    elif outcome.status != "unchanged":
        say(f"{outcome.status} {name} ({counted(outcome.pages, 'page')})")
    if outcome.cropped:
        log.info("%s: a photograph, so only the sheet in it was indexed; --no-crop keeps it whole", name)
    if outcome.kept:
        log.warning("%s shares no page with the earlier one, which is kept as %s", name, outcome.kept)
    if outcome.bare:
        log.warning("%s: too bare to be recognised: %s", name, page_list(outcome.bare))
