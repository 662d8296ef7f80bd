"""Every method on the same pages and clips, beside the thesis's figures: `python -m tools.bench.methods`.

The camera is simulated. Rows are saved under `.bench/methods` as they finish, and a second run goes on from
there unless it is given `--fresh`.
"""

import argparse
import json
import multiprocessing
import pickle
import shutil
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from spotter import Library
from spotter.core.arrays import Doubles, Gray
from spotter.core.workers import cores
from spotter.evaluation import camera, protocol, regions
from spotter.features.method import Index, Part
from spotter.geometry.warp import Warp
from spotter.imaging.resolution import fit_ink
from spotter.methods import METHODS, load
from spotter.recognition.stills import locate
from spotter.settings import Settings
from spotter.store.snapshot import Snapshot
from tools import corpus

THESIS = "thesis"
HARDER = tuple(view for view in camera.VIEWS if view != "doccam")
_FILM_DPI = 300
_LEAST_DPI = 105  # A library never reads a page at less.


@dataclass(frozen=True)
class Row:
    name: str
    published: tuple[float, int] | None = None
    """The thesis's percentage of WikiBook videos, and milliseconds a frame."""
    options: dict[str, Any] = field(default_factory=dict)
    family: str = ""
    """Rows of a family find the same keypoints on a page, so they are found once."""

    @property
    def label(self) -> str:
        return ", ".join([f"`{self.name}`", *(f"{key} = {value}" for key, value in self.options.items())])


_LISTED = [
    Row("cells"),
    Row("psrif", (97.6, 450), family="letters"),
    Row("srif", (94.9, 370), family="letters"),
    Row("srif", (93.5, 320), {"order": "nearest"}, "letters"),
    Row("srif-area", (73.0, 390), family="letters"),
    Row("srif-combined", (86.5, 170), family="letters"),
    Row("detrif", (73.6, 370), family="letters"),
    Row("ssksrif", (87.1, 350), family="letters"),
    Row("llah", (97.5, 500), family="letters"),
    Row("llah", (93.8, 500), {"invariant": "affine"}, "letters"),
    Row("llah", (95.8, 900), {"invariant": "cross-ratio", "n": 8, "m": 6}, "letters"),
    Row("llah-similarity", (94.9, 570), family="letters"),
    Row("llah-affine", (43.1, 730), family="letters"),
    Row("llah-cross-ratio", (4.3, 1840), family="letters"),
    Row("psrif", None, {"keypoints": "words"}),
    Row("ssksrif", None, {"keypoints": "extrema"}),
    Row("ssksrif", (90.5, 1500), {"keypoints": "sift"}),
    Row("ssksrif", (93.2, 600), {"keypoints": "orb"}),
    Row("ssksrif", None, {"keypoints": "extrema", "sampling": "quadtree"}),
    Row("layers"),
    Row("sift", (88.3, 350), family="sift"),
    Row("sift-trees", (72.4, 300), family="sift"),
    Row("sift-hash", (56.8, 300), family="sift"),
    Row("mser", (95.5, 830)),
    Row("orb", (79.9, 6810)),
]
ROWS = _LISTED + [Row(name) for name in METHODS if all(row.name != name for row in _LISTED)]


@dataclass(frozen=True)
class Clip:
    view: str
    page: tuple[str, int]
    region: Doubles
    frames: list[Gray]
    rotations: tuple[int, ...] = (0,)


@dataclass(frozen=True, eq=False)
class Reindexed:
    """A library's pages under another method's index."""

    snapshot: Snapshot
    index: Index

    def __getattr__(self, name: str) -> Any:
        return getattr(self.snapshot, name)


def film(pages: Sequence[tuple[Path, int]], args: argparse.Namespace) -> Iterator[Clip]:
    """Clips of the quarters that are not blank, which take the rotations in turn; then stills."""
    rng = np.random.default_rng(0)
    for view, count in ((THESIS, args.clips), *((view, args.stills) for view in HARDER)):
        while count:
            path, number = pages[int(rng.integers(len(pages)))]
            page, part = corpus.render(path, number, _FILM_DPI), list(regions.QUARTERS.values())[count % 4]
            if not protocol.has_ink(page, part if view == THESIS else regions.box(0, 0, 1, 1)):
                continue
            count -= 1
            if view == THESIS:
                frames = [shot.image for shot in protocol.film_part(page, part, rng, args.frames)]
                turns = tuple(np.roll(protocol.ROTATIONS, count)[: args.rotations].tolist())
                yield Clip(view, (path.name, number), part, frames, turns)
            else:
                shot = camera.shoot(page, camera.VIEWS[view], rng)
                yield Clip(view, (path.name, number), shot.truths[0].region, [shot.image])


def score(pages: Any, clips: Sequence[Clip], settings: Settings) -> dict[str, float]:
    """The share that is right in each view, and the mean milliseconds of a frame in the thesis's."""
    results: dict[str, list[float]] = {"ms": []}
    locate(pages, clips[0].frames[0], settings)  # Loads the kernels.
    for clip in clips:
        for degrees in clip.rotations:
            right = wrong = 0
            for frame in clip.frames:
                turned, back = protocol.rotate(frame, degrees)
                start = time.perf_counter()
                spots = locate(pages, turned, settings)
                results["ms"] += [1000 * (time.perf_counter() - start)] if clip.view == THESIS else []
                hit = bool(spots) and (spots[0].document, spots[0].page) == clip.page
                hit = hit and protocol.region_is_right(
                    Warp(back @ spots[0].homography).region((frame.shape[1], frame.shape[0])), clip.region
                )
                right, wrong = right + hit, wrong + (not hit)
                if protocol.clip_is_right(max(right, wrong), len(clip.frames)):
                    break  # The rest cannot change the majority.
            results.setdefault(clip.view, []).append(protocol.clip_is_right(right, len(clip.frames)))
    return {name: float(np.mean(values)) for name, values in results.items()}


def _once(function: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """Remembers the answer for the last argument."""
    last: list[Any] = [None, None]

    def remembering(argument: Any) -> Any:
        if argument is not last[0]:
            last[:] = argument, function(argument)
        return last[1]

    return remembering


def describe(rows: Sequence[Row], pages: Sequence[tuple[Path, int]]) -> list[list[Any]]:
    """Each row's described pages."""
    methods = [load(row.name)(None, **row.options) for row in rows]
    first = methods[0]
    if rows[0].family:
        stages = ("prepare", "detect" if hasattr(first, "detect") else "features")
        shared = {stage: _once(getattr(first, stage)) for stage in stages}
        for method in methods:
            vars(method).update(shared)
    described: list[list[Any]] = [[] for _ in rows]
    for path, number in pages:
        page = corpus.render(path, number, max(getattr(first, "dpi", 0), _LEAST_DPI))
        page = fit_ink(page) if getattr(first, "wants_ink", False) else page
        for method, own in zip(methods, described, strict=True):
            own.append(method.describe(page))
    return described


def measure(rows: Sequence[Row], pages: Sequence[tuple[Path, int]], folder: Path, confirm: bool) -> None:
    cv2.setNumThreads(1)
    threadpool_limits(1)
    snapshot = Library(folder / "library", create=False).snapshot()
    ids = np.array([snapshot.find(path.name, number) for path, number in pages])
    clips, described = pickle.loads((folder / "clips").read_bytes()), describe(rows, pages)
    for row in rows:
        method = load(row.name)(None, **row.options)
        table = method.pack(described.pop(0))
        figures = score(
            Reindexed(snapshot, method.open([Part(table, ids)])), clips, Settings(confirm=confirm)
        )
        figures["bytes"] = sum(column.nbytes for column in table.values()) / len(pages)
        _saved(folder, row, confirm).write_text(json.dumps(figures))
        print(_line(row, figures), file=sys.stderr, flush=True)


def _saved(folder: Path, row: Row, confirm: bool) -> Path:
    return folder / (
        "_".join([row.name, *map(str, row.options.values()), *["confirmed"] * confirm]) + ".json"
    )


def _line(row: Row, figures: dict[str, float]) -> str:
    accuracy, ms = (f"{row.published[0]}%", f"{row.published[1]:,}") if row.published else ("", "")
    cells = [row.label, f"{figures[THESIS]:.0%}", accuracy, f"{figures['ms']:.1f}", ms]
    cells += [f"{figures['bytes'] / 1000:.0f}", *(f"{figures[view]:.0%}" for view in HARDER)]
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=700)
    parser.add_argument("--clips", type=int, default=100, help="in the thesis's set-up")
    parser.add_argument("--frames", type=int, default=3, help="of a clip; the thesis has 15")
    parser.add_argument("--rotations", type=int, default=1, help="of a clip; the thesis has all 5")
    parser.add_argument("--stills", type=int, default=20, help="of each harder view")
    parser.add_argument("--methods", nargs="+", choices=list(METHODS), default=list(METHODS), metavar="NAME")
    parser.add_argument(
        "--confirm", action="store_true", help="check pages against their ink, as locate does"
    )
    parser.add_argument("--defaults", action="store_true", help="leave out the rows with other options")
    parser.add_argument("--jobs", type=int, default=cores())
    parser.add_argument("--fresh", action="store_true", help="forget what was saved")
    args = parser.parse_args()
    sizes = args.pages, args.clips, args.frames, args.rotations, args.stills
    if min(sizes) < 1:
        parser.error("every count must be at least 1")
    folder = corpus.CORPUS.parent / "methods" / "-".join(map(str, sizes))
    if args.fresh:
        shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True, exist_ok=True)
    documents = corpus.select(args.pages)
    pages = [(path, number + 1) for path in documents for number in range(corpus.page_counts()[path])]
    if not (folder / "clips").exists():
        Library(folder / "library").add(*documents)
        (folder / "filming").write_bytes(pickle.dumps(list(film(pages, args))))
        (folder / "filming").rename(folder / "clips")

    rows = [row for row in ROWS if row.name in args.methods and not (args.defaults and row.options)]
    families: dict[str, list[Row]] = {}
    for row in rows:
        if not _saved(folder, row, args.confirm).exists():
            families.setdefault(row.family or row.label, []).append(row)
    with ProcessPoolExecutor(args.jobs, multiprocessing.get_context("spawn")) as pool:
        largest_first = sorted(families.values(), key=len, reverse=True)
        for job in [pool.submit(measure, family, pages, folder, args.confirm) for family in largest_first]:
            job.result()

    print(
        f"{len(pages)} pages, simulated camera, confirmation {'on' if args.confirm else 'off'}. Videos:",
        f"{args.clips} clips of {args.frames} frames, each at {args.rotations} of the 5 rotations.",
        f"Harder views: {args.stills} stills each.\n",
    )
    heads = ["Method", "Videos", "Thesis", "ms a frame", "Thesis", "kB a page", *HARDER]
    print(f"| {' | '.join(heads)} |\n|---|{'--:|' * (len(heads) - 1)}")
    for row in rows:
        print(_line(row, json.loads(_saved(folder, row, args.confirm).read_text())))


if __name__ == "__main__":
    main()
