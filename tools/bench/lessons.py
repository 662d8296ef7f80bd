"""The figures of docs/learning.md and docs/capture.md: `python -m tools.bench.lessons`."""

import argparse
import csv
import subprocess
import sys
import tempfile
import time
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

import av
import cv2
import numpy as np
import psutil
import pypdfium2

from spotter import Library, learn
from spotter.core.arrays import Colour, Doubles
from spotter.documents.images import read_colour
from spotter.evaluation.camera import VIEWS, Scene, Sheet, open_book
from spotter.evaluation.simulation.lessons import (
    PENS,
    Stroke,
    lesson,
    overhead,
    page_turns,
    score,
    white_desk,
)
from spotter.scanning.perspective import UNIT
from spotter.scanning.sheets import find_pages
from streams.writer import VideoWriter
from tests import pages
from tools.bench.setup import FOLDER, table

STAND = replace(VIEWS["fullpage"], fixed=True, smear=(0, 0))
_KINDS = pages.prose, pages.prose, pages.letter, pages.form, pages.prose, pages.drawing


@cache
def _page(number: int, dpi: int = 110) -> Colour:
    gray = pages.render(_KINDS[number % len(_KINDS)](number), dpi)
    return np.asarray(cv2.cvtColor(gray, cv2.COLOR_GRAY2BGR), np.uint8)


def _film(name: str, frames: Iterable[Colour], fps: float, args: argparse.Namespace, repeat: int = 1) -> Path:
    """Made once. Each frame is written `repeat` times."""
    path = args.films / f"{name}.mp4"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        with VideoWriter(draft := path.with_stem("draft"), fps * repeat, crf=20) as writer:
            for frame in frames:
                for _ in range(repeat):
                    writer.write(frame)
        draft.replace(path)
    return path


def corners(args: argparse.Namespace, _folder: Path) -> None:
    def row(desk: str, spread: bool) -> tuple[object, ...]:
        errors = []
        for seed in range(args.scenes):
            rng = np.random.default_rng([seed, spread, len(desk)])
            flat = [Sheet(_page(seed), angle=rng.uniform(-25, 25))]
            sheets = open_book(_page(seed), _page(seed + 1), curl=rng.uniform(10, 40)) if spread else flat
            under = [white_desk(int(rng.integers(230, 248)))] * (desk == "White")
            viewpoint = replace(overhead(STAND, rng, 16), tilt=rng.uniform(0, 25))
            shot = Scene([*under, *sheets], VIEWS["fullpage"], rng).shot(viewpoint)
            found = np.vstack([page.corners for page in find_pages(shot.image).pages] or [np.full(2, np.inf)])
            for truth in (each.to_frame(UNIT) for each in shot.truths[len(under) :]):
                misses = np.linalg.norm(truth[:, None] - found, axis=-1).min(axis=1)
                errors.append(100 * misses.max() / np.linalg.norm(truth[0] - truth[3]))
        within = f"{sum(error < 1 for error in errors)} of {len(errors)}"
        return (
            f"{desk}, {'open book' if spread else 'sheet'}",
            within,
            float(np.median(errors)),
            float(max(errors)),
        )

    rows = (row(desk, spread) for spread in (False, True) for desk in ("Cluttered", "White"))
    table("Corners", "Desk | Pages within 1% | Median of the worst corner, % | Worst, %", rows)


def photographs(args: argparse.Namespace, folder: Path) -> None:
    """Each page is taught from its first photograph. The desk is a photograph with the book painted out."""
    if not args.textbook:
        return
    with (args.textbook / "manifest.csv").open() as file:
        shots = [(args.textbook / row["query"], row["document"]) for row in csv.DictReader(file)]
    first = {name: path for path, name in reversed(shots)}
    names, desk = sorted(first), read_colour(shots[0][0])
    cv2.fillConvexPoly(
        desk, find_pages(desk).pages[0].corners.astype(np.int32), np.median(desk, (0, 1)).tolist()
    )

    def row(title: str, taught: list[str]) -> tuple[object, ...]:
        with Library(folder / title) as library:
            learn(library, "book", *(first[name] for name in taught))
            answers = [
                (name, [s.page for s in library.locate(path)])
                for path, name in shots
                if name not in taught or path != first[name]
            ]
            right = [found == [taught.index(name) + 1] for name, found in answers if name in taught]
            named = [bool(found) for name, found in answers if name not in taught]
            return (
                title,
                f"{sum(right)} of {len(right)}",
                f"{sum(named)} of {len(named)}",
                len(library.locate(desk)),
            )

    rows = row("All", names), row("Odd", names[::2]), row("Even", names[1::2])
    table("Photographs", "Pages taught | Right | Untaught ones named | Pages named on the desk", rows)


def _turns(spreads: bool, turns: int) -> tuple[list[Colour], Iterator[Colour]]:
    book = [_page(number) for number in range((turns + 1) * (1 + spreads))]
    view = replace(STAND if spreads else VIEWS["fullpage"], size=(1920, 1080) if spreads else (1280, 960))
    return book, page_turns(book, view, np.random.default_rng(spreads), spreads=spreads)


def turns(args: argparse.Namespace, folder: Path) -> None:
    def row(spreads: bool) -> tuple[object, ...]:
        book, frames = _turns(spreads, args.turns)
        with Library(folder / f"turns{spreads}") as library:
            added = learn(library, "book", _film(f"turns-{spreads}-{args.turns}", frames, 10, args))
            right = sum([spot.page for spot in library.locate(page)] == [n] for n, page in enumerate(book, 1))
        return "Spreads, on a stand" if spreads else "Single pages, hand-held", len(book), len(added), right

    table("Page turns", "Film | Pages shown | Learnt | In their place", map(row, (False, True)))


def _characters(archive: Path, rng: np.random.Generator) -> Iterator[list[Doubles]]:
    """Omniglot's: each stroke's points, within a square of side 1."""
    with zipfile.ZipFile(archive) as files:
        names = [name for name in files.namelist() if name.endswith(".txt") and "__MACOSX" not in name]
        while True:
            parts = files.read(names[rng.integers(len(names))]).decode().replace("START", "").split("BREAK")
            drawn = [
                np.array([line.split(",")[:2] for line in part.split()], float)
                for part in parts
                if part.split()
            ]
            yield [stroke * (1, -1) / 105 for stroke in drawn if np.ptp(stroke, axis=0).max() > 8]


def _lesson(
    seed: int, args: argparse.Namespace
) -> tuple[Colour, list[Stroke], list[Stroke], Iterator[Colour]]:
    """Words in the boxes of a form, or in the margins and across the print of a page of prose."""
    rng, page = np.random.default_rng(seed), _page(3 if seed % 2 == 0 else 0, 200)
    characters, words = _characters(args.strokes, rng), []
    for y in np.linspace(0.04, 0.92, 10) if seed % 2 else np.arange(0.134, 0.9, 80 / 792):
        left, colour = rng.uniform(0.02, 0.7), PENS[rng.integers(len(PENS))]
        places = ((left + 0.04 * letter, y) for letter in range(6))
        words.append(
            [Stroke(stroke * (0.05, 0.039) + at, colour) for at in places for stroke in next(characters)]
        )
    strokes, rubbed_out = [stroke for word in words[1:] for stroke in word], words[0][:5]
    view = (
        STAND if seed % 4 < 2 else replace(VIEWS["fullpage"], glare=(0.1, 0.15) if seed % 4 == 3 else (0, 0))
    )
    return page, strokes, rubbed_out, lesson(page, strokes, view, rng, rubbed_out=rubbed_out, frames=50)


def _library(folder: Path) -> Path:
    with Library(folder / "pages.spotter") as library:
        library.add(pages.write_pdf(folder / "pages.pdf", [pages.prose(0), pages.form(3)]))
        return library.path


def _spotter(*words: object) -> list[str]:
    return [sys.executable, "-m", "spotter", *map(str, words)]


def writing(args: argparse.Namespace, folder: Path) -> None:
    def row(seed: int) -> tuple[object, ...]:
        page, strokes, rubbed_out, frames = _lesson(seed, args)
        film, output = _film(f"lesson-{seed}", frames, 5, args), args.films / f"lesson-{seed}.pdf"
        subprocess.run(_spotter("watch", library, film, "--capture", output), check=True, capture_output=True)
        with pypdfium2.PdfDocument(output) as document:
            count, picture = len(document), document[0].render(200 / 72).to_numpy()[..., :3].copy()
        picture = np.asarray(cv2.resize(picture, page.shape[1::-1]), np.uint8)
        found, stray = score(picture, page, strokes)
        left = sum(score(picture, page, rubbed_out).found)
        return seed, count, f"{sum(found)} of {len(found)}", sum(found[-10:]), left, f"{stray:.4%}"

    if args.strokes:
        library = _library(folder)
        header = "Lesson | Pages | Strokes | Of the last 10 | Rubbed out, but there | Stray marks"
        table("Writing", header, map(row, range(args.lessons)))


def speed(args: argparse.Namespace, folder: Path) -> None:
    """Whole commands on 1080p films of 30 frames a second, decoding and start-up included."""

    def row(title: str, film: Path, command: list[str]) -> tuple[object, ...]:
        with av.open(film) as video:
            frames = video.streams.video[0].frames
        start, process, memory = time.perf_counter(), psutil.Popen(command, stdout=subprocess.DEVNULL), 0
        while process.poll() is None:
            with suppress(psutil.Error):
                memory = max(memory, process.memory_info().rss)
            time.sleep(0.05)
        return title, frames, round(frames / (time.perf_counter() - start)), memory >> 20

    film = _film(f"turns-30fps-{args.turns}", _turns(True, args.turns)[1], 10, args, 3)
    rows = [row("`learn`", film, _spotter("learn", folder / "speed.spotter", "book", film))]
    if args.strokes:
        film = _film("lesson-30fps", _lesson(0, args)[3], 1, args, 30)
        outputs = "--capture", folder / "speed.pdf", "--chapters", folder / "speed.vtt"
        rows.append(
            row("`watch --capture --chapters`", film, _spotter("watch", _library(folder), film, *outputs))
        )
    table("Speed", "Command | Frames | Frames a second | Most memory, MB", rows)


def main() -> None:
    sections = {each.__name__: each for each in (corners, photographs, turns, writing, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"of {', '.join(sections)}; all by default")
    parser.add_argument(
        "--textbook", type=Path, help="a folder of photographs of one book, with manifest.csv"
    )
    parser.add_argument("--strokes", type=Path, help="a ZIP file of Omniglot's pen strokes")
    parser.add_argument("--films", type=Path, default=FOLDER / "films", help="where simulated films are kept")
    parser.add_argument("--scenes", type=int, default=25)
    parser.add_argument("--turns", type=int, default=30)
    parser.add_argument("--lessons", type=int, default=4)
    args = parser.parse_args()
    if unknown := set(args.sections) - set(sections):
        parser.error(f"no such section: {', '.join(unknown)}")
    for name in args.sections or sections:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            sections[name](args, Path(folder))


if __name__ == "__main__":
    main()
