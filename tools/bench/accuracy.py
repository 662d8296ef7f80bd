"""How often the right page is named: in stills, in clips, and in real photographs."""

import csv
from collections import defaultdict
from dataclasses import replace
from itertools import pairwise

import numpy as np

from spotter import Settings
from spotter.documents.images import read_image
from spotter.evaluation.camera import SITUATIONS, VIEWS, Scene, Sheet, Viewpoint, clip, shoot
from streams.files import read_frames
from tools import corpus
from tools.bench.setup import FOUND, Bench, outcome, pages_to_film, share, table, watch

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


def situations(bench: Bench) -> None:
    rng, results = np.random.default_rng(10), defaultdict(list)
    for _, (name, page, inches) in zip(
        bench.times(100), pages_to_film(corpus.select(bench.pages), rng), strict=False
    ):
        for label, view in SITUATIONS.items():
            if not view.back:
                spots, ms = bench.search(shoot(page, view, rng, page_inches=inches).image)
                results[label].append((outcome(spots, name, None), ms))
    rows = []
    for label, each in results.items():
        outcomes, times = zip(*each, strict=True)
        rows.append((label, share(outcomes, *FOUND), share(outcomes, "wrong"), np.median(times)))
    table("When something is amiss", "Situation | Right or tied | Other page | ms", rows)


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
