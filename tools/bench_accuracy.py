"""How often the right page is named, and how often a wrong one."""

import csv
from collections import Counter, defaultdict
from dataclasses import replace
from itertools import pairwise

import numpy as np

from spotter import Library, Settings, Spot
from spotter.evaluation.camera import VIEWS, Scene, Sheet, Shot, Viewpoint, clip, desk, shoot
from spotter.store.images import read_image
from streams import read_frames
from tools import corpus
from tools.bench_setup import Bench, Name, library_of, outcome, pages_to_film, share, table, watch

FOUND = ("right", "tied")
POOR_VIEWS = {
    "dark and noisy": replace(VIEWS["handheld"], exposure=(0.07, 0.12), noise=(10, 14), quality=None),
    "very steep": replace(VIEWS["steep"], tilt=(58, 66)),
    "a few words": replace(VIEWS["closeup"], dpi=(550, 700)),
}


def stills(bench: Bench) -> None:
    def run(pages: int, count: int, peer: bool) -> dict[str, list[tuple[str, float]]]:
        rng, results = np.random.default_rng(1), defaultdict(list)
        for _, (name, page, inches) in zip(
            bench.times(count), pages_to_film(corpus.select(pages), rng), strict=False
        ):
            for view in VIEWS:
                shot = shoot(page, VIEWS[view], rng, page_inches=inches)
                spots, ms = bench.ask_peer(shot.image) if peer else bench.search(shot.image)
                results[view].append((outcome(spots, name, shot), ms))
        return results

    ours, theirs = run(bench.pages, 400, False), run(bench.peer_pages, 50, True)
    rows = []
    for view in VIEWS:
        (outcomes, times), (peer_outcomes, peer_times) = (
            zip(*ours[view], strict=True),
            zip(*theirs[view], strict=True),
        )
        shares = [
            share(outcomes, *kinds) for kinds in (["right"], ["tied"], ["none"], ["wrong", "misplaced"])
        ]
        rows.append([view, *shares, np.median(times), share(peer_outcomes, "right"), np.median(peer_times)])
    table("Single frames", "View | Right | Tied | No answer | Wrong | ms | SIFT right | SIFT ms", rows)


def clips(bench: Bench) -> None:
    rows, rng = [], np.random.default_rng(2)
    pages = pages_to_film(corpus.select(bench.pages), rng)
    for view in VIEWS:
        outcomes, majorities, locks, errors = [], [], [], []
        for _, (name, page, inches) in zip(bench.times(40), pages, strict=False):
            shots = list(clip(page, VIEWS[view], rng, 30, page_inches=inches))
            seen = [spots for spots, _ in watch(bench.library, [shot.image for shot in shots])]
            these = [outcome(spots, name, shot) for spots, shot in zip(seen, shots, strict=True)]
            outcomes += these
            majorities.append("right" if sum(kind in FOUND for kind in these) > 15 else "none")
            locks.append(next((n + 1 for n, kind in enumerate(these) if kind in FOUND), 31))
            errors += [shots[n].error(seen[n][0].to_frame) for n in range(0, 30, 3) if these[n] == "right"]
        shares = share(outcomes, *FOUND), share(outcomes, "wrong"), share(majorities, "right")
        rows.append([view, *shares, np.median(locks), np.median(errors)])
    table("Clips", "View | Frames right | Wrong page | Clips right | First lock, frames | Error, px", rows)
    _, page, inches = next(pages)
    scene = Scene([Sheet(page, inches)], VIEWS["doccam"], rng)
    fixed = watch(bench.library, [scene.shot(Viewpoint(dpi=120)).image for _ in range(90)])
    steps = [np.linalg.norm(a[0].outline - b[0].outline, axis=1).mean() for (a, _), (b, _) in pairwise(fixed)]
    print(f"\nWith a fixed camera, the outline's corners move {np.mean(steps):.3f} px from frame to frame.")


def voting(bench: Bench) -> None:
    rows, rng = [], np.random.default_rng(3)
    pages = pages_to_film(corpus.select(bench.pages), rng)
    variants = Settings(track=False, vote=False, hold=0), Settings(vote=False), Settings()
    for label, view in POOR_VIEWS.items():
        outcomes: list[list[str]] = [[], [], []]
        for _, (name, page, inches) in zip(bench.times(30), pages, strict=False):
            images = [shot.image for shot in clip(page, view, rng, 30, page_inches=inches)]
            for kept, settings in zip(outcomes, variants, strict=True):
                kept += [outcome(spots, name, None) for spots, _ in watch(bench.library, images, settings)]
        rows.append([label, *(share(kept, *FOUND) for kept in outcomes), share(outcomes[2], "wrong")])
    table(
        "What time adds",
        "Frames with the right page | Each alone | With tracking | And voting | Wrong page",
        rows,
    )


def strangers(bench: Bench) -> None:
    """Frames of documents that the library lacks, and of no page; then confidence against outcomes."""
    rng, documents = np.random.default_rng(4), corpus.held_out(3000)
    others = library_of("strangers", documents)  # Only for their words.
    counts: Counter[str] = Counter()
    named: list[tuple[float, bool]] = []
    for _, (name, page, inches) in zip(bench.times(600), pages_to_film(documents, rng), strict=False):
        for view in VIEWS.values():
            shot = shoot(page, view, rng, page_inches=inches)
            spots = bench.library.locate(shot.image)
            shared = _shared_words(others, name, shot, bench.library, spots[0]) if spots else None
            counts[
                "none" if shared is None else "copy" if shared == 1 else "near" if shared > 0.8 else "wrong"
            ] += 1
            named += [(spots[0].confidence, shared == 1)] if spots else []
    blank = np.full((1100, 850), 255, np.uint8)
    for _ in bench.times(270):
        noise = rng.normal(128, rng.uniform(5, 60), (720, 1280)).clip(0, 255).astype(np.uint8)
        for image in desk((1280, 720), rng), noise, shoot(blank, VIEWS["handheld"], rng).image:
            counts["empty, named" if bench.library.locate(image) else "empty"] += 1
    labels = {
        "none": "Other documents: no answer",
        "copy": "Other documents: named a page that has every word in view",
        "near": "Other documents: named a page that has over 80% of them",
        "wrong": "Other documents: named any other page",
        "empty": "Desks, noise and blank paper: no answer",
        "empty, named": "Desks, noise and blank paper: named a page",
    }
    table("Pages that are not in the library", "Frames | Count", [(v, counts[k]) for k, v in labels.items()])
    for _, (name, page, inches) in zip(
        bench.times(600), pages_to_film(corpus.select(bench.pages), rng), strict=False
    ):
        for view in VIEWS.values():
            spots = bench.library.locate(shoot(page, view, rng, page_inches=inches).image)
            named += [(spots[0].confidence, outcome(spots, name, None) in FOUND)] if spots else []
    bins = [
        (low, high, [ok for sure, ok in named if low <= sure < high])
        for low, high in pairwise((0.9, 0.97, 0.995, 1))
    ]
    table(
        "Confidence",
        "Confidence | Spots | Right",
        [(f"{a} to {b}", len(ok), f"{np.mean(ok):.1%}") for a, b, ok in bins if ok],
    )


def _shared_words(library: Library, name: Name, shot: Shot, other: Library, spot: Spot) -> float:
    """The share of the words in view that the spot's page has too, by the PDFs' own text."""
    words = library.words(*name).words
    centres = shot.to_frame(np.array([word.box for word in words]).reshape(-1, 2, 2).mean(axis=1))
    inside = ((centres > 0) & (centres < shot.image.shape[::-1])).all(axis=1)
    visible = Counter(word.text for word, shown in zip(words, np.ravel(inside), strict=True) if shown)
    lacking = visible - Counter(word.text for word in other.words(spot.document, spot.page).words)
    return 1 - lacking.total() / max(visible.total(), 1)


def photographs(bench: Bench) -> None:
    rows = []
    for manifest in sorted(bench.photographs.glob("*/manifest.csv")) if bench.photographs else []:
        results = []
        for row in csv.DictReader(manifest.read_text().splitlines()):
            query = manifest.parent / row["query"]
            if query.suffix == ".mp4":
                seen = watch(bench.library, (frame.luma for frame in read_frames(query)))
            else:
                seen = [bench.search(read_image(query))]
            results += [(outcome(spots, (row["document"], int(row["page"])), None), ms) for spots, ms in seen]
        outcomes, times = zip(*results, strict=True)
        rows.append(
            [
                manifest.parent.name,
                len(results),
                share(outcomes, "right"),
                outcomes.count("wrong"),
                np.median(times),
            ]
        )
    if rows:
        table("Real photographs", "Set | Frames | Right | Wrong page | ms", rows)
