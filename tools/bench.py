"""The figures of docs/performance.md, beside the SIFT peer in the same run: `python -m tools.bench`."""

import argparse
import platform
from pathlib import Path

import cv2
from threadpoolctl import threadpool_limits

from spotter.session import warm_up
from spotter.store.workers import cores
from tools import bench_accuracy, bench_scale, bench_speed, bench_strangers, corpus
from tools.bench_setup import Bench, library_of

SECTIONS = {
    "stills": bench_accuracy.stills,
    "clips": bench_accuracy.clips,
    "voting": bench_accuracy.voting,
    "strangers": bench_strangers.strangers,
    "photographs": bench_accuracy.photographs,
    "speed": bench_speed.speed,
    "stages": bench_speed.stages,
    "indexing": bench_speed.indexing,
    "commands": bench_speed.commands,
    "scale": bench_scale.scale,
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
    library = library_of(f"real{args.pages}+{len(photographed)}", corpus.select(args.pages) + photographed)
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
