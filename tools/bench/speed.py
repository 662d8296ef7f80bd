"""Where the time goes: searching, tracking, indexing and starting."""

import cProfile
import os
import pstats
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from spotter import Library
from spotter.evaluation.camera import VIEWS, Shot, clip, desk, shoot
from tools import corpus
from tools.bench.setup import Bench, pages_to_film, table, timed, watch

VIEWS_720P = [view for view in VIEWS.values() if view.size == (1280, 720)]
STAGES = {
    "Shrinking the frame": ["shrink"],
    "Keypoints": ["blob_response", "find_keypoints"],
    "Triangulation": ["triangulate"],
    "Describing cells": ["describe_cells"],
    "Codes": ["encode"],
    "Look-up": ["look_up", "match"],
    "Voting": ["add", "leaders"],
    "Reading the page's ink": ["reference"],
    "Registration": ["register"],
    "Verification and the change map": ["_follow_folds", "_telling", "update"],
    "Telling look-alikes apart": ["disambiguate"],
}


def _stills(bench: Bench, count: int) -> list[Shot]:
    rng = np.random.default_rng(5)
    pages = zip(bench.times(count), pages_to_film(corpus.select(bench.peer_pages), rng), strict=False)
    return [
        shoot(page, view, rng, page_inches=inches) for _, (_, page, inches) in pages for view in VIEWS_720P
    ]


def speed(bench: Bench) -> None:
    shots, rng = _stills(bench, 60), np.random.default_rng(6)
    peer = np.median([bench.ask_peer(shot.image)[1] for shot in shots[::3]])
    search = np.median([bench.search(shot.image)[1] for shot in shots])
    held: list[float] = []
    tracked: dict[int, list[float]] = {720: [], 1080: [], 2160: []}
    for n, (_, page, inches) in zip(
        bench.times(30), pages_to_film(corpus.select(bench.pages), rng), strict=False
    ):
        for height in tracked if n % 5 == 0 else [720]:
            view = replace(
                VIEWS["handheld"], size=(height * 16 // 9, height), dpi=(height / 8, height * 11 / 36)
            )
            images = [
                shot.image for shot in clip(page, view, np.random.default_rng(n), 30, page_inches=inches)
            ]
            results = watch(bench.library, images)
            held += [ms for _, ms in results] if height == 720 else []
            tracked[height] += [
                ms for spots, ms in results if spots and spots[0].state == "tracked" and n % 5 == 0
            ]
    empty = [
        ms for _ in bench.times(10) for _, ms in watch(bench.library, _noisy(desk((1280, 720), rng), rng))
    ]
    rows = [
        ("SIFT peer, median", peer),
        ("Search with no history, median", search),
        ("Hand-held clips of 30 frames, mean", np.mean(held)),
        *((f"Tracked frame at {height}p, median", np.median(times)) for height, times in tracked.items()),
        ("Cluttered desk with no page, median", np.median(empty)),
        ("Slowest 1% of the clips' and desks' frames, from", np.percentile(held + empty, 99)),
    ]
    table(
        "Speed",
        "One core, 720p unless said | ms | Times faster than SIFT",
        [(n, ms, peer / ms) for n, ms in rows],
    )


def _noisy(image: np.ndarray, rng: np.random.Generator) -> list[np.ndarray]:
    return [cv2.add(np.roll(image, n, 1), rng.integers(0, 5, image.shape, np.uint8)) for n in range(30)]


def stages(bench: Bench) -> None:
    shots, profile = _stills(bench, 40), cProfile.Profile()
    for shot in shots:
        profile.runcall(bench.search, shot.image)
    spent: dict[str, float] = {}
    for (file, _, function), (*_, cumulative, _) in pstats.Stats(profile).stats.items():  # type: ignore[attr-defined]
        if "spotter" in Path(file).parts:
            spent[function] = max(spent.get(function, 0), cumulative)
    shares = {
        stage: sum(spent.get(name, 0) for name in names) / spent["locate"] for stage, names in STAGES.items()
    }
    shares["The rest"] = 1 - sum(shares.values())
    table(
        "A search by stage",
        "Stage | Share of the time",
        [(stage, f"{part:.0%}") for stage, part in shares.items()],
    )


def _run(*words: object, cpus: int = 0, **environment: str) -> float:
    """Seconds, from outside."""
    pinned = ["taskset", "--cpu-list", f"0-{cpus - 1}"] if cpus else []
    command = [*pinned, sys.executable, "-m", "spotter", *map(str, words)]
    return (
        timed(lambda: subprocess.run(command, env=os.environ | environment, check=True, capture_output=True))[
            1
        ]
        / 1000
    )


def indexing(bench: Bench) -> None:
    rows = []
    for method, pages, cpus in ("sift", 200, 1), ("cells", 2000, 1), ("cells", 2000, 2):
        with tempfile.TemporaryDirectory() as folder:
            documents = corpus.select(len(bench.times(pages)))
            seconds = _run("index", f"{folder}/library", *documents, "--method", method, cpus=cpus)
            library = Library(f"{folder}/library")
            count, size = len(library.snapshot()), library.size()
            rows.append(
                (method, cpus, count / seconds, size.search / count / 1000, size.total / count / 1000)
            )
    table("Indexing PDFs", "Method | Cores | Pages a second | kB a page for search | kB a page on disk", rows)


def commands(bench: Bench) -> None:
    with tempfile.TemporaryDirectory() as folder:
        still, library = f"{folder}/still.jpg", bench.library.path
        cv2.imwrite(still, _stills(bench, 1)[0].image)
        (Path(folder) / "pages").mkdir()
        cv2.imwrite(f"{folder}/pages/scan.png", corpus.render(corpus.held_out(1)[0], 1, 200))
        runs: list[tuple[str, list[object]]] = [
            ("`spotter --help`", ["--help"]),
            ("`info`", ["info", library]),
            ("`locate`, one still", ["locate", library, still]),
        ]
        rows = [(label, min(_run(*words) for _ in range(3))) for label, words in runs]
        rows += [
            ("`locate` on the first run, compiling", _run("locate", library, still, NUMBA_CACHE_DIR=folder)),
            ("`index`, one more scan", _run("index", library, f"{folder}/pages")),
            ("`remove`, that scan", _run("remove", library, "pages/scan.png")),
            ("`check`", _run("check", library)),
        ]
    table("Commands", "From start to exit, on the whole library | Seconds", rows)
