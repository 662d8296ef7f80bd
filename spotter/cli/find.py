"""`spotter find`."""

import argparse
import json
import logging
from pathlib import Path
from typing import TYPE_CHECKING

from spotter.cli.opening import add_overwrite, announce_compiling
from spotter.cli.progress import counting
from spotter.cli.terminal import printable
from spotter.core.outputs import check_outputs
from spotter.core.wording import counted
from spotter.patterns.hit import METHODS

if TYPE_CHECKING:
    from spotter.patterns.hit import Hit

log = logging.getLogger(__name__)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("library", metavar="LIBRARY", help="the library's folder")
    parser.add_argument(
        "pattern", metavar="PATTERN", type=Path, help="a picture of the logo, stamp or figure"
    )
    parser.add_argument("--json", action="store_true", help="write one JSON hit a line")
    parser.add_argument(
        "--html", metavar="FILE", type=Path, help="also write a sheet with a picture of each hit"
    )
    add_overwrite(parser)
    parser.add_argument("--limit", metavar="N", type=int, help="list only the best N hits")
    parser.add_argument(
        "--method",
        choices=METHODS,
        default="exact",
        help="exact: copies of the pattern (default); deep: things like it, by a pretrained network",
    )


def run(args: argparse.Namespace) -> int:
    from spotter.documents.images import read_image
    from spotter.library import Library
    from spotter.patterns.report import HITS_REPORT, render_hits

    if args.html:
        check_outputs([(args.html, HITS_REPORT)], [args.pattern], args.overwrite, new_folders=True)
    with Library(args.library, create=False, mapped=True) as library:
        pattern = read_image(args.pattern)
        announce_compiling()
        with counting("new pages prepared for pattern search") as progress:
            hits = library.find(pattern, method=args.method, limit=args.limit, progress=progress)
        if args.html:
            sheet = render_hits(library.snapshot(), pattern, hits, args.pattern.name)
            args.html.parent.mkdir(parents=True, exist_ok=True)
            args.html.write_text(sheet, "utf-8", "backslashreplace")
        for hit in hits:
            print(json.dumps(hit.record()) if args.json else printable(_described(hit)))
        log.info("%s in %s", counted(len(hits), "hit"), counted(len(library.snapshot()), "page"))
    return 0


def _described(hit: "Hit") -> str:
    left, top, right, bottom = hit.box
    place = f"{left:.0%}-{right:.0%} across, {top:.0%}-{bottom:.0%} down"
    turned = f", turned {round(hit.angle)} degrees" if round(hit.angle) else ""
    return f"{hit.score:.2f}  {hit.document} page {hit.page} ({place}{turned})"
