"""`spotter locate`."""

import argparse
import json
import logging
import time
from typing import TYPE_CHECKING

from spotter.cli.opening import add_library, open_library, paths_meant
from spotter.cli.terminal import printable
from spotter.errors import SpotterError

if TYPE_CHECKING:
    from spotter.core.arrays import Gray
    from spotter.results import Similar, Spot

log = logging.getLogger(__name__)


def configure(parser: argparse.ArgumentParser) -> None:
    add_library(parser)
    parser.add_argument("images", nargs="+", metavar="IMAGE", help="a photograph or a scan")
    parser.add_argument("--json", action="store_true", help="write one JSON result a line")


def run(args: argparse.Namespace) -> int:
    library, paths = open_library(args, mapped=True), paths_meant(args.images)

    from spotter.core.workers import Pool
    from spotter.documents.images import read_image
    from spotter.documents.pictures import colour_of
    from spotter.results import Result
    from spotter.session import warm_up

    def read(path: str) -> "Gray | SpotterError":
        try:
            return read_image(path)
        except SpotterError as error:
            return error

    status, warm = 0, False
    with library, Pool(jobs=1) as decoder:  # Decoding takes longer than searching, so it runs ahead.
        for path, image in zip(paths, decoder.map(read, paths), strict=True):
            if isinstance(image, SpotterError):
                log.error("%s", image)
                status = 1
                continue
            if not warm:
                warm_up(library)
                warm = True
            start = time.perf_counter()
            spots = library.locate(image, args.settings, colour_of(path))
            ms = (time.perf_counter() - start) * 1000
            if args.json:
                result = Result(
                    path, 0, 0.0, (image.shape[1], image.shape[0]), ms, tuple(spots), None, spots.similar
                )
                print(json.dumps(result.record()), flush=True)
            else:
                found = "; ".join([*map(_described, spots), *map(_compared, spots.similar)])
                print(printable(f"{path}: {found or 'no page'}"), flush=True)
    return status


def _compared(page: "Similar") -> str:
    places = [f"{left:.0%} across and {top:.0%} down" for left, top, _, _ in page.differences[:3]]
    more = f", and in {len(page.differences) - 3} more places" if len(page.differences) > 3 else ""
    return f"not {page.document} page {page.page}, whose print differs at {', '.join(places)}{more}"


def _described(spot: "Spot") -> str:
    (left, top), (right, bottom) = spot.region.min(axis=0), spot.region.max(axis=0)
    remarks = [f"{left:.0%}-{right:.0%} across", f"{top:.0%}-{bottom:.0%} down"]
    remarks += [f"confidence {spot.confidence:.2f}", *(["mirrored"] if spot.mirrored else [])]
    others = [f" or {document} page {page}" for document, page in spot.alternatives]
    more = f" or {len(others) - 3} more" if len(others) > 3 else ""
    return f"{spot.document} page {spot.page}{''.join(others[:3])}{more} ({', '.join(remarks)})"
