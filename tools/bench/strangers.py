"""Near copies and unknown pages: how often the wrong page is named, and what confidence is worth."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from spotter import Library, Spot
from spotter.core.arrays import Gray
from spotter.evaluation.camera import SITUATIONS, VIEWS, Shot, View, desk, shoot
from tools import corpus, near_copies
from tools.bench.setup import FILM_DPI, FOLDER, Bench, Name, library_of, outcome, pages_to_film, share, table

_MANUALS = 4  # The longest of the benchmark's, which between them have prose, code, music and Arabic.
_FAMILIES = FOLDER / "families"
_LETTERS = 250
_ORDINARY = list(VIEWS.values())
_WHOLE = VIEWS["fullpage"]


class Filmed(NamedTuple):
    name: Name
    picture: Gray
    inches: float


def indexed_families() -> list[Path]:
    """Part of the benchmark's library."""
    letters = near_copies.family(_FAMILIES / "letters.pdf", "line", 30, range(_LETTERS))
    return [letters, *_families("merge", "indexed", range(5)), *_families("invoice", "indexed", range(5))]


def _families(kind: str, label: str, members: range) -> list[Path]:
    first = 10 * near_copies.KINDS.index(kind)
    return [
        near_copies.family(_FAMILIES / f"{kind}{n}-{label}.pdf", kind, first + n, members) for n in range(6)
    ]


def _members(paths: Sequence[Path], count: int, rng: Generator) -> Iterator[Filmed]:
    while True:
        path, number = paths[int(rng.integers(len(paths)))], int(rng.integers(count)) + 1
        yield Filmed((path.name, number), corpus.render(path, number, FILM_DPI), 11)


def _shots(
    filmed: Iterator[tuple[Name, Gray, float]], views: Sequence[View], frames: int, rng: Generator
) -> Iterator[tuple[Name, Shot]]:
    every = (
        (name, shoot(page, view, rng, page_inches=inches)) for name, page, inches in filmed for view in views
    )
    return islice(every, frames)


def _differs(source: Library, name: Name, shot: Shot, library: Library, spot: Spot) -> bool:
    """Whether the frame has a legible word that tells its page from the spot's, by the PDFs' own text."""
    filmed, named = source.words(*name).words, library.words(spot.document, spot.page).words
    return near_copies.differing_words(shot, list(filmed), list(named), spot.warp) > 0


def _unknown(
    label: str, library: Library, source: Library | None, shots: Iterator[tuple[Name, Shot]]
) -> tuple[object, ...]:
    """With no `source` for the filmed pages' words, any page is wrong."""
    counts: Counter[str] = Counter()
    for name, shot in shots:
        spots = library.locate(shot.image)
        wrong = any(not source or _differs(source, name, shot, library, spot) for spot in spots)
        counts["wrong" if wrong else "left out" if spots else "similar" if spots.similar else "nothing"] += 1
    return label, counts.total(), *(counts[kind] for kind in ("nothing", "similar", "left out", "wrong"))


_HEADER = "In view | Frames | No answer | Similar | Named, with no differing word legible | Wrong page"


def _halves(bench: Bench) -> tuple[list[Path], Library]:
    """The longest manuals, and the library that lacks their even pages."""
    manuals = sorted(corpus.select(bench.pages), key=corpus.page_counts().__getitem__)[-_MANUALS:]
    others = [path for path in corpus.select(bench.pages) if path not in manuals]
    odd = [near_copies.odd_pages(path, FOLDER / "halves") for path in manuals]
    return manuals, library_of(f"halves{bench.pages}", odd + others)


def strangers(bench: Bench) -> None:
    rng, (manuals, halves), documents = np.random.default_rng(4), _halves(bench), corpus.held_out(3000)
    even_pages = (page for page in pages_to_film(manuals, rng) if page[0][1] % 2 == 0)
    rows = [
        _unknown(label, library, source, _shots(filmed, _ORDINARY, len(bench.times(frames)), rng))
        for label, library, source, filmed, frames in (
            ("Even pages of manuals whose odd pages are indexed", halves, bench.library, even_pages, 3500),
            (
                "Other documents, some of them editions of indexed ones",
                bench.library,
                library_of("strangers", documents),
                pages_to_film(documents, rng),
                1400,
            ),
        )
    ]
    table("Pages that are not in the library", _HEADER, rows)


def templates(bench: Bench) -> None:
    rng, rows = np.random.default_rng(7), []
    for label, kind in ("Mail-merge letters", "merge"), ("Invoices of an indexed template", "invoice"):
        paths = _families(kind, "other", range(100, 130))
        source = library_of(f"other-{kind}", paths)
        for part, views, frames in ("whole", [_WHOLE] * 7, 700), ("any view", _ORDINARY * 2, 1400):
            shots = _shots(_members(paths, 30, rng), views, len(bench.times(frames)), rng)
            rows.append(_unknown(f"{label}, {part}", bench.library, source, shots))
    backs = [
        SITUATIONS["back"],
        *(replace(VIEWS[name], back=True) for name in ("handheld", "doccam", "steep")),
    ]
    shots = _shots(pages_to_film(corpus.select(bench.pages), rng), backs * 2, len(bench.times(720)), rng)
    rows.append(_unknown("Blank backs", bench.library, None, shots))
    blank, empty = np.full((1100, 850), 255, np.uint8), []
    for _ in bench.times(60):
        noise = rng.normal(128, rng.uniform(5, 60), (720, 1280)).clip(0, 255).astype(np.uint8)
        empty += [desk((1280, 720), rng), noise, shoot(blank, VIEWS["handheld"], rng).image]
    rows.append(
        _unknown("Desks, noise and blank paper", bench.library, None, ((("", 0), Shot(e, ())) for e in empty))
    )
    table("Near copies that are not in the library", _HEADER, rows)


def changes(bench: Bench) -> None:
    rng = np.random.default_rng(8)
    shots = _shots(_members(indexed_families()[:1], _LETTERS, rng), [_WHOLE], len(bench.times(200)), rng)
    searched = [(name, *bench.search(shot.image)) for name, shot in shots]
    letters = [outcome(spots, name, None) for name, spots, _ in searched]
    noticed: list[str] = []
    pages, view = pages_to_film(corpus.select(bench.pages), rng), replace(_WHOLE, dpi=(95, 100))
    times = []
    while len(noticed) < len(bench.times(200)):
        name, page, inches = next(pages)
        if changed := near_copies.with_word_changed(page, list(bench.library.words(*name).words), rng):
            spots, ms = bench.search(shoot(changed[0], view, rng, page_inches=inches).image)
            noticed.append("wrong" if spots else "right")
            times.append(ms)
    rows = [
        (
            f"The right one of {_LETTERS} letters that differ in one line",
            letters,
            [ms for *_, ms in searched],
        ),
        ("No spot for a page with one word of five letters changed, at 100 dpi", noticed, times),
    ]
    table(
        "Small differences, in whole-page views",
        "Wanted | Frames | Achieved | Wrong page | ms",
        [
            (label, len(each), share(each, "right"), each.count("wrong"), np.median(ms))
            for label, each, ms in rows
        ],
    )


def confidence(bench: Bench) -> None:
    rng, (manuals, halves), documents = np.random.default_rng(19), _halves(bench), corpus.select(bench.pages)
    missing, named = sum(corpus.page_counts()[path] // 2 for path in manuals) / bench.pages, []
    views = [*_ORDINARY, *(SITUATIONS[name] for name in ("covered", "crumpled", "far"))]
    for name, shot in _shots(pages_to_film(documents, rng), views, len(bench.times(2000)), rng):
        named += [
            (s.confidence, not _differs(bench.library, name, shot, halves, s))
            for s in halves.locate(shot.image)
        ]
    rows = []
    for low, high in pairwise((0.6, 0.85, 0.95, 0.99, 1)):
        if band := [each for each in named if low <= each[0] < high]:
            rows.append((f"{low} to {high}", len(band), *(f"{mean:.1%}" for mean in np.mean(band, axis=0))))
    table(
        f"Confidence, with {missing:.0%} of the pages missing", "Band | Spots | Mean confidence | Right", rows
    )
