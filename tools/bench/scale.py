"""One library, measured as it grows: every real page of the corpus, then pages typeset from their words."""

import random
import shutil
import subprocess
import sys
import textwrap
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import psutil
from matplotlib.figure import Figure
from reportlab.pdfgen.canvas import Canvas

from spotter import Library
from spotter.evaluation.camera import shoot
from spotter.verification.reference import forget
from tools import corpus
from tools.bench.setup import FOLDER, FOUND, Bench, outcome, pages_to_film, share, table, timed
from tools.bench.speed import VIEWS_720P

PLOT = Path(__file__).parents[2] / "docs" / "images" / "scale.png"
_BOOK = 1000  # Pages of each typeset document.
_FONTS = ("Times-Roman", "Helvetica", "Times-Roman", "Courier")


def scale(bench: Bench) -> None:
    path = FOLDER / "libraries" / "growing.spotter"
    rows: list[tuple[Any, ...]] = []
    shutil.rmtree(path, ignore_errors=True)
    real = sum(corpus.page_counts().values())
    for size in (size for size in (100, 1000, 10_000, 100_000) if size <= bench.largest):
        documents = (
            corpus.select(size)
            if size < real
            else [*corpus.page_counts(), *_typeset(size - real, bench.library)]
        )
        peak = _index(path, documents)
        library, rng, results = Library(path), np.random.default_rng(7), []
        filmed = zip(bench.times(120), pages_to_film(corpus.select(min(size, 1000)), rng), strict=False)
        for _, (name, page, inches) in filmed:
            for shot in [shoot(page, view, rng, page_inches=inches) for view in VIEWS_720P]:
                forget()
                spots, ms = timed(library.locate, shot.image)
                results.append((outcome(spots, name, shot), ms))
        (outcomes, times), pages, sizes = zip(*results, strict=True), len(library.snapshot()), library.size()
        megabytes = [round(count / 1e6) for count in (sizes.search, sizes.total, peak)]
        rows.append((pages, share(outcomes, *FOUND), np.median(times), *megabytes))
    header = "Pages | Right | Search, ms | Search's memory, MB | Disk, MB | Building's memory, MB"
    table("Scale", header, rows)
    _plot([row[0] for row in rows], [row[2] for row in rows])
    shutil.rmtree(path)


def _index(library: Path, documents: Sequence[Path]) -> int:
    """The most memory that all its processes held apart from mapped files."""
    peak = 0
    child = psutil.Popen(
        [sys.executable, "-m", "spotter", "index", library, *documents], stdout=subprocess.DEVNULL
    )
    while child.poll() is None:
        with suppress(psutil.Error):
            usage = [process.memory_info() for process in [child, *child.children(recursive=True)]]
            peak = max(peak, sum(memory.rss - memory.shared for memory in usage))
        time.sleep(0.2)
    if child.returncode:
        raise SystemExit("indexing failed")
    return peak


def _typeset(pages: int, source: Library) -> list[Path]:
    folder = FOLDER / "typeset"
    folder.mkdir(exist_ok=True)
    texts = (source.words(d.name, n + 1).words for d in source.documents() for n in range(0, d.pages, 20))
    words = [word.text for text in texts for word in text if word.text.isascii() and word.text.isalpha()]
    paths = [folder / f"typeset-{n}.pdf" for n in range(round(pages / _BOOK))]
    for n, path in enumerate(paths):
        if not path.exists():
            _write_book(path, words, random.Random(n))
    return paths


def _write_book(path: Path, words: Sequence[str], rng: random.Random) -> None:
    canvas, font, size = Canvas(str(path)), rng.choice(_FONTS), rng.uniform(9.5, 12)
    letters = int(450 / size / (0.6 if font == "Courier" else 0.45))
    for _ in range(_BOOK):
        text = canvas.beginText(72, 770)
        text.setFont(font, size, 1.25 * size)
        while text.getY() > 120:
            text.textLines(
                [*textwrap.wrap(" ".join(rng.choices(words, k=rng.randint(15, 110))), letters), ""]
            )
        canvas.drawText(text)
        canvas.showPage()
    canvas.save()


def _plot(pages: Sequence[int], times: Sequence[float]) -> None:
    figure = Figure((6, 3), layout="constrained")
    axes = figure.subplots()
    axes.semilogx(pages, times, "o-", color="#0b7a75")
    axes.set(xlabel="Pages in the library", ylabel="Median search, ms", ylim=(0, 1.3 * max(times)))
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(PLOT, dpi=110)
