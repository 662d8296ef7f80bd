"""What the benchmarks share: their libraries, pages to film, scoring, and Markdown tables."""

import hashlib
import shutil
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TypeVar

import numpy as np

from spotter import Library, Settings, Spot, Spotter
from spotter.core.arrays import Gray
from spotter.evaluation.camera import Shot
from spotter.session import warm_up
from spotter.verification.reference import forget
from tools import corpus

T = TypeVar("T")
Name = tuple[str, int]

FOLDER = corpus.CORPUS.parent
FILM_DPI = 400
RIGHT_PIXELS = 5
FOUND = ("right", "tied")
_LEAST_INK = 0.004  # Of a page's pixels. Emptier pages are indexed, but nobody would point a camera at them.
_SOURCES = Path(__file__).parents[2] / "spotter"


@dataclass(frozen=True)
class Bench:
    library: Library
    pages: int
    peer_pages: int
    largest: int
    effort: float
    photographs: Path | None

    def times(self, count: int) -> range:
        return range(max(round(count * self.effort), 2))

    @cached_property
    def peer(self) -> Library:
        """SIFT, on a subset of the library's pages."""
        peer = library_of(f"sift{self.peer_pages}", corpus.select(self.peer_pages), "sift")
        warm_up(peer)
        return peer

    def search(self, image: Gray) -> tuple[list[Spot], float]:
        """With no history: not even the page's ink is at hand."""
        forget()
        return timed(self.library.locate, image)

    def ask_peer(self, image: Gray) -> tuple[list[Spot], float]:
        """Matching, voting and USAC, as the method is usually run."""
        return timed(self.peer.locate, image, Settings(confirm=False))


def library_of(name: str, documents: Sequence[Path], method: str | None = None) -> Library:
    """Built once, and again when the code that describes pages has changed."""
    files = sorted(p for folder in ("features", "imaging") for p in (_SOURCES / folder).glob("*.*"))
    stamp = hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()[:8]
    path = FOLDER / "libraries" / f"{name}-{stamp}.spotter"
    path.parent.mkdir(parents=True, exist_ok=True)
    for stale in set(path.parent.glob(f"{name}-{'?' * 8}.spotter")) - {path}:
        shutil.rmtree(stale)
    print(f"Indexing {path.name}", file=sys.stderr)
    library = Library(path, method=method)
    library.add(*documents)
    return library


def pages_to_film(documents: Sequence[Path], rng: np.random.Generator) -> Iterator[tuple[Name, Gray, float]]:
    """Endless random pages: the name, the picture, and the long side in inches."""
    counts = corpus.page_counts()
    pages = [(path, n + 1) for path in documents for n in range(counts[path])]
    while True:
        path, number = pages[rng.integers(len(pages))]
        picture = corpus.render(path, number, FILM_DPI)
        if (picture[::3, ::3] < 128).mean() >= _LEAST_INK:
            yield (path.name, number), picture, max(picture.shape) / FILM_DPI


def outcome(spots: Sequence[Spot], name: Name, shot: Shot | None) -> str:
    """`right`, `none`, `wrong`, `misplaced`, or `tied` when the page is among the alternatives."""
    if not spots:
        return "none"
    if (spots[0].document, spots[0].page) != name:
        return "tied" if name in spots[0].alternatives else "wrong"
    anywhere = shot is None or not shot.truths[0].planar  # A homography cannot place curled paper.
    return "right" if anywhere or (shot and shot.error(spots[0].to_frame) < RIGHT_PIXELS) else "misplaced"


def watch(
    library: Library, images: Iterable[Gray], settings: Settings | None = None
) -> list[tuple[list[Spot], float]]:
    """The spots and milliseconds of each frame of a 30 fps clip."""
    forget()
    spotter = Spotter(library, settings)
    return [timed(spotter.update, image, n / 30) for n, image in enumerate(images)]


def timed(call: Callable[..., T], *arguments: object) -> tuple[T, float]:
    """The result and the milliseconds."""
    start = time.perf_counter()
    result = call(*arguments)
    return result, 1000 * (time.perf_counter() - start)


def share(outcomes: Sequence[str], *kinds: str) -> str:
    return f"{100 * sum(outcome in kinds for outcome in outcomes) / len(outcomes):.1f}%"


def table(title: str, header: str, rows: Iterable[Sequence[object]]) -> None:
    """`header` has its columns apart by bars."""
    print(f"\n### {title}\n\n| {header} |\n|---|{'--:|' * header.count('|')}", flush=True)
    for row in rows:
        cells = (f"{cell:.3g}" if isinstance(cell, float) and cell < 1000 else str(cell) for cell in row)
        print(f"| {' | '.join(cells)} |", flush=True)
