"""Pointing: where the tip is found, how soon a rest counts, and that nothing else does."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import cycle, islice
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from spotter import Library, Spot, Spotter
from spotter.core.arrays import Doubles, Image
from spotter.documents.images import read_colour
from spotter.documents.words import Word
from spotter.evaluation.camera import Scene, Sheet, View, Viewpoint
from spotter.evaluation.simulation import gestures
from spotter.evaluation.simulation.aiming import sway
from spotter.evaluation.simulation.hands import Hand, PlacedHand, Pose, skin
from tools import corpus
from tools.bench.setup import Bench, Name, pages_to_film, table, timed

_FPS = 30
_ARRIVES, _WITHIN = 0.3, 0.4  # Seconds.
_VIEW = View(dpi=(60, 130), tilt=(0, 25), smear=(0, 2), quality=None)
_MM = 25.4


class Printed(NamedTuple):
    name: Name
    sheet: Sheet
    words: list[Word]


def _text_pages(bench: Bench, rng: Generator) -> Iterator[Printed]:
    for name, page, inches in pages_to_film(corpus.select(bench.pages), rng):
        words = [
            word for word in bench.library.words(*name).words if word.text.isalpha() and len(word.text) > 2
        ]
        if len(words) > 60:
            picture = cv2.cvtColor(cv2.pyrDown(page), cv2.COLOR_GRAY2BGR)
            yield Printed(name, Sheet(np.asarray(picture), inches), words)


def _picture_pages(bench: Bench, rng: Generator) -> Iterator[Printed]:
    """Those of the photographed sets' pages that are in full colour."""
    paths = sorted(bench.photographs.glob("*/pages/*.jpg")) if bench.photographs else []
    pages = ((path.name, read_colour(path)) for path in rng.permutation(np.array(paths)))
    return cycle(
        Printed((name, 1), Sheet(page), [])
        for name, page in pages
        if np.ptp(page[::9, ::9], axis=2).mean() > 25
        and abs(bench.library.page(name, 1).aspect - page.shape[1] / len(page)) < 0.003  # It was not cropped.
    )


def _placed(pose: Pose, rng: Generator) -> PlacedHand:
    hand, slant = Hand.draw(pose, skin(rng.random()), rng), rng.normal(0, 0.2, 2)
    return PlacedHand(
        hand, (0, 0), rng.uniform(0, 360), rng.uniform(0.15, 0.5), tuple(slant), rng.uniform(0.03, 0.25)
    )


def _film(
    sheet: Sheet, placed: PlacedHand | None, path: Callable[[float], Doubles], frames: int, rng: Generator
) -> Iterator[Image]:
    """Half of the cameras are on a stand."""
    view = replace(_VIEW, fixed=rng.random() < 0.5)
    scene, moved, aim = Scene([sheet], view, rng), sway(view, rng), path(_ARRIVES) + rng.uniform(-1, 1, 2)
    rest = Viewpoint(tuple(aim), rng.uniform(*view.dpi), rng.uniform(*view.tilt), *rng.uniform(0, 360, 2))
    for time in np.arange(frames) / _FPS:
        hands = [replace(placed, tip=tuple(path(time) + gestures.tremor(time)))] if placed else []
        yield scene.shot(moved(rest, time), hands=hands).image


def _coming_to(target: Doubles, placed: PlacedHand) -> Callable[[float], Doubles]:
    start = target + placed.turn @ (0, 2.5)
    return lambda time: gestures.along([(0, *start), (_ARRIVES, *target)], time)


def _follow(
    library: Library, images: Iterator[Image], pointer: bool = True
) -> list[tuple[Spot | None, float]]:
    spotter = Spotter(library, pointer=pointer)
    results = (timed(spotter.update, image, n / _FPS) for n, image in enumerate(images))
    return [(spots[0] if spots else None, ms) for spots, ms in results]


def _rests(
    bench: Bench, label: str, pages: Iterator[Printed], pose: Pose, rng: Generator
) -> tuple[object, ...]:
    errors, right, costs = [], [], []
    for _, sheet, words in islice(pages, len(bench.times(100))):
        word, placed = words[rng.integers(len(words))] if words else None, _placed(pose, rng)
        on_page = np.reshape(word.box, (2, 2)).mean(axis=0) if word else rng.uniform(0.2, 0.8, 2)
        path = _coming_to(np.array(sheet.at(*on_page)), placed)
        images = list(_film(sheet, placed, path, round((_ARRIVES + _WITHIN) * _FPS) + 1, rng))
        without, results = (_follow(bench.library, iter(images), asked) for asked in (False, True))
        costs += [
            with_[1] - other[1]
            for with_, other in zip(results, without, strict=True)
            if with_[0] and with_[0].tip
        ]
        rested = next((spot for spot, _ in results if spot and spot.tip and spot.tip.resting), None)
        errors.append(
            np.linalg.norm((rested.tip.page - on_page) * sheet.extent) * _MM
            if rested and rested.tip
            else np.inf
        )
        right.append(bool(rested and rested.pointer and word and rested.pointer.word == word.text))
    found, correct = np.isfinite(errors).mean(), f"{np.mean(right):.1%}" if any(right) else ""
    return label, len(errors), f"{found:.1%}", np.median(errors), correct, np.median(costs)


def pointing(bench: Bench) -> None:
    rng = np.random.default_rng(21)
    kinds = [("text", _text_pages(bench, rng))] + [("pictures", _picture_pages(bench, rng))] * bool(
        bench.photographs
    )
    poses: tuple[Pose, ...] = "finger", "pen"
    table(
        "A tip comes to rest",
        f"Tip | Rests | Noticed within {_WITHIN} s | Median error, mm | Right word | ms added to a frame",
        [_rests(bench, f"A {pose} on {kind}", pages, pose, rng) for kind, pages in kinds for pose in poses],
    )


def not_pointing(bench: Bench) -> None:
    rng, rows = np.random.default_rng(22), []
    kinds = [_text_pages(bench, rng)] + [_picture_pages(bench, rng)] * bool(bench.photographs)
    for label, clips in (
        ("No hand", 170),
        ("Only a pointing hand's shadow", 170),
        ("A flat hand", 60),
        ("A writing hand", 20),
    ):
        frames = tracked = pointed = 0
        for pages in islice(cycle(kinds), len(bench.times(clips))):
            sheet, writes = next(pages).sheet, "writing" in label
            placed = replace(
                _placed("pen" if writes else "palm" if "flat" in label else "finger", rng),
                seen="shadow" not in label,
            )
            arrive = _coming_to(np.array(sheet.at(*rng.uniform(0.25, 0.75, 2))), placed)

            def path(
                time: float, arrive: Callable[[float], Doubles] = arrive, writes: bool = writes
            ) -> Doubles:
                return arrive(time) + writes * gestures.writing(max(time - _ARRIVES, 0))

            images = _film(sheet, None if label == "No hand" else placed, path, 120 if writes else 30, rng)
            spots = [spot for spot, _ in _follow(bench.library, images)]
            frames, tracked = frames + len(spots), tracked + sum(spot is not None for spot in spots)
            pointed += any(spot and spot.tip and spot.tip.resting for spot in spots)
        rows.append((label, len(bench.times(clips)), frames, tracked, pointed))
    table("Nothing points", "In view | Clips | Frames | With the page | Clips with a rest", rows)
