"""Place patterns on real pages, with wear and overprinting, and measure `spotter find` on them."""

import argparse
import csv
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from spotter.core.arrays import Box, Gray
from spotter.evaluation.patterns.marks import KINDS, draw_mark
from spotter.evaluation.patterns.wear import scanned, stamp, turned
from spotter.patterns.hit import iou
from tools import corpus

DPI = 150
MILLIMETRES = 24, 50  # Across a pattern at its own size. On pages it is half to double that.
PATTERNS = 20
OVERPRINTED = 0.5  # This share goes on the inkiest of 20 random places, and the rest anywhere.
ABSENT = 7  # Patterns of the same kinds that are on no page.


def build(folder: Path, pages: int, each: int, seed: int) -> None:
    """Write pages/, queries/ and manifest.csv."""
    rng = np.random.default_rng(seed)
    every = [(path, n + 1) for path in corpus.select() for n in range(corpus.page_counts()[path])]
    chosen = [every[at] for at in rng.choice(len(every), pages, replace=False)]
    for name in ("pages", "queries"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    marks: list[list[tuple[str, str, Gray, float]]] = [[] for _ in chosen]
    rows: list[tuple[Any, ...]] = []
    for number in range(PATTERNS + ABSENT):
        kind, query = list(KINDS)[number % len(KINDS)], f"queries/{number:02}.png"
        mark = draw_mark(kind, rng)
        scale = rng.uniform(*MILLIMETRES) / 25.4 * DPI / max(turned(mark, 1, 0).shape)
        cv2.imwrite(
            str(folder / query),
            np.pad(turned(mark, scale, 0), rng.integers(0, 30, (2, 2)), constant_values=255),
        )
        if number >= PATTERNS:
            rows.append((query, *[""] * 6, kind))
            continue
        for page in rng.integers(0, pages, each):
            marks[page].append((query, kind, mark, scale))
    jobs = [(folder, at, seed, *page, own) for at, (page, own) in enumerate(zip(chosen, marks, strict=True))]
    with ProcessPoolExecutor() as pool:
        rows += [row for placed in pool.map(_page, jobs) for row in placed]
    with (folder / "manifest.csv").open("w", newline="") as file:
        header = "query", "document", "page", "left", "top", "right", "bottom", "kind"
        csv.writer(file).writerows([header, *sorted(rows)])


def _page(job: tuple[Any, ...]) -> list[tuple[Any, ...]]:
    folder, at, seed, path, number, marks = job
    rng = np.random.default_rng([seed, at])
    page, rows = corpus.render(path, number, DPI), []
    boxes: list[Box] = []
    for query, kind, mark, scale in marks:
        mark = turned(mark, scale * 2 ** rng.uniform(-1, 1), rng.uniform(0, 360))
        room = np.subtract(page.shape, mark.shape)
        spots = rng.integers(0, room, (20, 2)).tolist() if room.min() > 0 else []
        if rng.random() < OVERPRINTED:
            spots.sort(key=lambda at: page[at[0] :, at[1] :][: mark.shape[0], : mark.shape[1]].mean())
        for y, x in spots:
            box = np.array([x, y, x + mark.shape[1], y + mark.shape[0]]) / (page.shape[::-1] * 2)
            if not any(iou(tuple(box), other) for other in boxes):
                boxes.append(stamp(page, mark, x, y, rng))
                rows.append((query, f"pages/{at:05}.png", 1, *np.round(boxes[-1], 5), kind))
                break
    cv2.imwrite(str(folder / f"pages/{at:05}.png"), scanned(page, rng))
    return rows


def main() -> None:
    from spotter import Library
    from spotter.evaluation.patterns.scoring import evaluate_patterns

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=1000)
    parser.add_argument("--each", type=int, default=20, help="occurrences of each pattern")
    parser.add_argument("--seed", type=int, default=2019)
    parser.add_argument("--methods", nargs="+", default=["exact"], choices=["exact", "deep"])
    parser.add_argument("--folder", type=Path, default=corpus.CORPUS.parent, help="where the set is kept")
    args = parser.parse_args()
    folder = args.folder / f"patterns-{args.pages}-{args.each}-{args.seed}"
    if not (folder / "manifest.csv").exists():
        build(folder, args.pages, args.each, args.seed)
    library = Library(folder / "library")
    library.add(folder / "pages")
    print(
        "| Method | Pages | Occurrences | Retrieval mAP | Spotting mAP, IoU 0.6 | Hits for absent patterns "
        "| Median query | Slowest query | First query | Features a page |\n|---" + "|--:" * 9 + "|"
    )
    for method in args.methods:
        cache = library.cache_folder("patterns")
        assert cache is not None
        for file in cache.glob(f"{method}-*"):
            file.unlink()
        start = time.perf_counter()
        library.find(folder / "queries/00.png", method=method)
        first = time.perf_counter() - start
        summary = evaluate_patterns(
            library, folder / "manifest.csv", folder / f"report-{method}", 0.6, method
        )
        size = sum(file.stat().st_size for file in cache.glob(f"{method}-*")) / args.pages
        print(
            f"| {method} | {args.pages} | {summary['occurrences']} | {summary['retrieval_map']:.3f} "
            f"| {summary['spotting_map']:.3f} | {summary['hits_for_absent']} | {summary['median_ms']:.0f} ms "
            f"| {summary['slowest_ms']:.0f} ms | {first:.1f} s | {size / 1000:.0f} kB |"
        )


if __name__ == "__main__":
    main()
