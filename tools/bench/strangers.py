"""How often a page is named when the one in view is not in the library, and what confidence is worth."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice, pairwise
from pathlib import Path

import numpy as np
import pypdfium2

from spotter import Library, Spot
from spotter.core.arrays import Gray
from spotter.evaluation.camera import VIEWS, Shot, desk, shoot
from tools import corpus
from tools.bench.setup import FOLDER, FOUND, Bench, Name, library_of, outcome, pages_to_film, table

Filmed = Iterator[tuple[Name, Gray, float]]

_MANUALS = 4  # The longest of the benchmark's, which between them have prose, code, music and Arabic.


def strangers(bench: Bench) -> None:
    rng = np.random.default_rng(4)
    manuals = sorted(corpus.select(bench.pages), key=corpus.page_counts().__getitem__)[-_MANUALS:]
    halves = library_of(f"halves{bench.pages}", [_odd_pages(path) for path in manuals])
    even_pages = (page for page in pages_to_film(manuals, rng) if page[0][1] % 2 == 0)
    documents = corpus.held_out(3000)
    others = library_of("strangers", documents)  # Only for their words.
    rows, named = [], []
    for label, library, source, filmed, count in (
        ("Even pages of manuals whose odd pages are indexed", halves, bench.library, even_pages, 600),
        (
            "Other documents, some of them editions of indexed ones",
            bench.library,
            others,
            pages_to_film(documents, rng),
            200,
        ),
    ):
        shared, frames = [], 0
        for name, shot in _shots(filmed, len(bench.times(count)), rng):
            frames += 1
            for spot in library.locate(shot.image)[:1]:
                shared.append(_shared_words(source, name, shot, library, spot))
                named.append((spot.confidence, shared[-1] == 1))
        rows.append((label, frames, *np.histogram(shared, (0, 0.5, 1, 2))[0][::-1]))
    blank, empty = np.full((1100, 850), 255, np.uint8), []
    for _ in bench.times(270):
        noise = rng.normal(128, rng.uniform(5, 60), (720, 1280)).clip(0, 255).astype(np.uint8)
        images = desk((1280, 720), rng), noise, shoot(blank, VIEWS["handheld"], rng).image
        empty += [bool(bench.library.locate(image)) for image in images]
    rows.append(("Desks, noise and blank paper", len(empty), 0, 0, sum(empty)))
    header = "In view | Frames | Named a page with every word in view | With over half | With fewer"
    table("Pages that are not in the library", header, rows)

    for name, shot in _shots(pages_to_film(corpus.select(bench.pages), rng), len(bench.times(200)), rng):
        spots = bench.library.locate(shot.image)
        named += [(spots[0].confidence, outcome(spots, name, None) in FOUND)] if spots else []
    edges = pairwise((0.5, 0.9, 0.98, 1))
    bins = {f"{low} to {high}": [ok for sure, ok in named if low <= sure < high] for low, high in edges}
    table(
        "Confidence",
        "Confidence | Spots | Right",
        [(k, len(ok), f"{np.mean(ok):.1%}") for k, ok in bins.items() if ok],
    )


def _shots(filmed: Filmed, pages: int, rng: np.random.Generator) -> Iterator[tuple[Name, Shot]]:
    for name, page, inches in islice(filmed, pages):
        yield from ((name, shoot(page, view, rng, page_inches=inches)) for view in VIEWS.values())


def _odd_pages(path: Path) -> Path:
    half = FOLDER / "halves" / path.name
    if not half.exists():
        half.parent.mkdir(exist_ok=True)
        with pypdfium2.PdfDocument(path) as whole, pypdfium2.PdfDocument.new() as odd:
            odd.import_pages(whole, list(range(0, len(whole), 2)))
            odd.save(half)
    return half


def _shared_words(library: Library, name: Name, shot: Shot, other: Library, spot: Spot) -> float:
    """The share of the words in view that the spot's page has too, by the PDFs' own text."""
    words = library.words(*name).words
    centres = shot.to_frame(np.array([word.box for word in words]).reshape(-1, 2, 2).mean(axis=1))
    inside = ((centres > 0) & (centres < shot.image.shape[::-1])).all(axis=1)
    visible = Counter(word.text for word, shown in zip(words, np.ravel(inside), strict=True) if shown)
    lacking = visible - Counter(word.text for word in other.words(spot.document, spot.page).words)
    return 1 - lacking.total() / max(visible.total(), 1)
