"""`spotter index`."""

import argparse
import logging
import os
import sys
from collections import Counter
from contextlib import closing, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

from spotter.cli.opening import add_library, add_workers, open_library, page_list, paths_meant
from spotter.cli.progress import bar
from spotter.cli.terminal import printable
from spotter.core.wording import counted

if TYPE_CHECKING:
    from spotter.indexing.pipeline import Outcome

log = logging.getLogger(__name__)


def configure(parser: argparse.ArgumentParser) -> None:
    add_library(parser, "how a new library recognises pages: a name, or module:Class (default: cells)")
    parser.add_argument("paths", nargs="+", metavar="PATH", help="a PDF, an image, or a folder of them")
    parser.add_argument("--ocr", metavar="LANG", help="get words for scans from Tesseract: eng, deu+fra, ...")
    parser.add_argument(
        "--replace", action="store_true", help="let a file replace any document of the same name"
    )
    parser.add_argument(
        "--template",
        action=argparse.BooleanOptionalAction,
        help="these are blank forms: a copy with typed entries counts as the page",
    )
    add_workers(parser)


def run(args: argparse.Namespace) -> int:
    from spotter.core.paths import CATALOGUE
    from spotter.store.folder import discard_if_empty

    args.paths, folder, status = paths_meant(args.paths), Path(args.library).expanduser(), 1
    existed, is_new = folder.exists(), not (folder / CATALOGUE).exists()
    try:
        status = _index(args)
    finally:
        if status and is_new and (folder / CATALOGUE).exists():
            discard_if_empty(folder, keep_folder=existed)
    return status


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
        try:
            print(f"{outcome.status} {name} ({counted(outcome.pages, 'page')})", flush=True)
        except BrokenPipeError:  # `spotter index ... | head` must still index everything.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    if outcome.kept:
        log.warning("%s shares no page with the earlier one, which is kept as %s", name, outcome.kept)
    if outcome.bare:
        log.warning("%s: too bare to be recognised: %s", name, page_list(outcome.bare))
