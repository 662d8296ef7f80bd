"""The figures of docs/performance.md, beside the SIFT peer in the same run: `python -m tools.bench`."""

import argparse
import platform
from pathlib import Path

import cv2
from threadpoolctl import threadpool_limits

from spotter.core.workers import cores
from spotter.session import warm_up
from tools import corpus
from tools.bench import accuracy, pointing, scale, speed, strangers
from tools.bench.setup import Bench, library_of

SECTIONS = {
    "stills": accuracy.stills,
    "clips": accuracy.clips,
    "voting": accuracy.voting,
    "strangers": strangers.strangers,
    "templates": strangers.templates,
    "changes": strangers.changes,
    "confidence": strangers.confidence,
    "situations": accuracy.situations,
    "photographs": accuracy.photographs,
    "pointing": pointing.pointing,
    "not_pointing": pointing.not_pointing,
    "speed": speed.speed,
    "stages": speed.stages,
    "indexing": speed.indexing,
    "commands": speed.commands,
    "scale": scale.scale,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"of {', '.join(SECTIONS)}; all by default")
    parser.add_argument("--pages", type=int, default=corpus.BENCHMARK_PAGES)
    parser.add_argument("--peer-pages", type=int, default=1000, help="the peer needs 1.2 MB for each")
    parser.add_argument("--largest", type=int, default=100_000, help="pages; each takes 100 kB of disk")
    parser.add_argument("--effort", type=float, default=1, help="scales every number of frames")
    parser.add_argument(
        "--photographs", type=Path, help="a folder of sets, each with pages/ and manifest.csv"
    )
    args = parser.parse_args()
    if unknown := set(args.sections) - set(SECTIONS):
        parser.error(f"no such section: {', '.join(unknown)}")
    photographed = sorted(args.photographs.glob("*/pages/*")) if args.photographs else []
    documents = corpus.select(args.pages) + strangers.indexed_families() + photographed
    library = library_of(f"real{args.pages}+{len(photographed)}", documents)
    bench = Bench(
        library, args.pages, min(args.peer_pages, args.pages), args.largest, args.effort, args.photographs
    )
    print(f"{len(library.snapshot())} pages; {cores()} cores, {platform.machine()}")
    for name in args.sections or SECTIONS:
        cv2.setNumThreads(1)
        with threadpool_limits(1):
            warm_up(library)
            SECTIONS[name](bench)


if __name__ == "__main__":
    main()
