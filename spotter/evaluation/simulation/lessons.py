"""Films of a book whose pages are turned, and of a hand that writes on a page."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from spotter.core.arrays import Colour, Doubles
from spotter.evaluation.camera import Scene, Sheet, View, Viewpoint, open_book
from spotter.evaluation.simulation.aiming import sway
from spotter.evaluation.simulation.hands import Hand, PlacedHand, skin

PENS = (130, 45, 25), (35, 35, 190), (35, 30, 30), (50, 120, 20)
"""Blue, red, black and green, in BGR."""
_NIB = 0.018  # Inches across a stroke: a ballpoint's.
_AWAY = 5.0, 10.0  # Where on the desk a hand is out of view.


class Stroke(NamedTuple):
    points: Doubles
    """In page fractions."""
    colour: tuple[int, int, int] = PENS[0]
    inches: float = _NIB


def white_desk(shade: int) -> Sheet:
    """To lay under the pages."""
    return Sheet(np.full((64, 64, 3), shade, np.uint8), 80)


def overhead(view: View, rng: Generator, inches: float = 13) -> Viewpoint:
    """A camera that has so many inches of the desk in its height, a little tilted and askew."""
    return Viewpoint(
        (0, 0), view.size[1] / inches, rng.uniform(0, 12), rng.uniform(0, 360), rng.uniform(-5, 5)
    )


def page_turns(
    pages: Sequence[Colour], view: View, rng: Generator, *, spreads: bool, fps: float = 10, hold: float = 1.2
) -> Iterator[Colour]:
    """Each page or spread lies for `hold` seconds, in which a hand passes over it, and is then turned."""
    scene, rest = Scene([Sheet(pages[0])], view, rng), overhead(view, rng, 14)
    hand, moved, frames = Hand.draw("palm", skin(rng.random()), rng, 40), sway(view, rng), 0

    def shot(sheets: Sequence[Sheet], tip: tuple[float, float]) -> Colour:
        nonlocal frames
        frames += 1
        hands = [PlacedHand(hand, tip, -20)]
        return scene.shot(moved(rest, frames / fps), sheets=sheets, hands=hands, smear=(0, 0)).image

    def lying(*shown: Colour) -> list[Sheet]:
        return open_book(*shown, curl=25) if spreads else [Sheet(shown[0])]

    step = 1 + spreads
    for first in range(0, len(pages), step):
        shown, following = pages[first : first + step], pages[first + step : first + 2 * step]
        start = rng.uniform(-3, 3), rng.uniform(-1, 3)
        for share in np.linspace(0, 1.3, round(hold * fps)):
            x, y = np.add(start, min(share, 1) ** 2 * np.subtract(_AWAY, start))
            yield shot(lying(*shown), (x, y))
        if not following:
            return
        under = lying(shown[0], following[1]) if spreads else lying(*following)
        hinge = 0 if spreads else -under[0].extent[0] / 2
        for angle in np.linspace(0, math.pi if spreads else math.pi / 2, round(0.5 * fps) + 2)[1:-1]:
            face, reach = shown[-1] if angle < math.pi / 2 else following[0], math.cos(angle)
            leaf = Sheet(
                cv2.resize(face, None, fx=max(abs(reach), 0.02), fy=1, interpolation=cv2.INTER_AREA).astype(
                    np.uint8
                )
            )
            across = math.copysign(leaf.extent[0], reach)
            yield shot([*under, replace(leaf, centre=(hinge + across / 2, 0))], (hinge + across, 3))


def written(page: Colour, strokes: Sequence[Stroke]) -> Colour:
    """On a page that is 11 inches long. Ink multiplies, so print shows through a highlighter."""
    ink = np.full_like(page, 255)
    for points, colour, inches in strokes:
        line = np.rint((points * page.shape[1::-1] - 0.5) * 16).astype(np.int32)
        cv2.polylines(
            ink, [line], False, colour, max(round(inches * max(page.shape) / 11) - 1, 1), cv2.LINE_AA, 4
        )
    return np.asarray(cv2.multiply(page, ink, scale=1 / 255), np.uint8)


def lesson(
    page: Colour,
    strokes: Sequence[Stroke],
    view: View,
    rng: Generator,
    *,
    rubbed_out: Sequence[Stroke] = (),
    frames: int = 40,
    fps: float = 5,
) -> Iterator[Colour]:
    """A pen writes `rubbed_out` and `strokes` in so many frames, and a finger rubs the first out half way.

    The film ends with the first frame in which the hand has gone.
    """
    scene, rest, moved = Scene([Sheet(page)], view, rng), overhead(view, rng, 11.8), sway(view, rng)
    tone = skin(rng.random())
    pen, finger = Hand.draw("pen", tone, rng, 60), Hand.draw("finger", tone, rng, 60)
    everything, place = [*rubbed_out, *strokes], scene.sheets[0].at
    steps: list[tuple[list[Stroke], Hand, tuple[float, float]]] = [([], pen, _AWAY)]
    for frame in range(1, frames + 1):
        count, share = divmod(frame / frames * len(everything) - 1e-9, 1)
        last = everything[int(count)]
        done = [
            *everything[: int(count)],
            last._replace(points=last.points[: math.ceil(share * len(last.points))]),
        ]
        steps.append((done[len(rubbed_out) * (frame > frames // 2) :], pen, place(*done[-1].points[-1])))
        if frame == frames // 2:
            steps += [
                (done[n + 1 :], finger, place(*each.points.min(axis=0))) for n, each in enumerate(rubbed_out)
            ]
    for number, (done, hand, tip) in enumerate([*steps, (list(strokes), pen, _AWAY)]):
        hands = [PlacedHand(hand, tip, -35 + 8 * math.sin(number))]
        yield scene.shot(moved(rest, number / fps), sheets=[Sheet(written(page, done))], hands=hands).image


class Score(NamedTuple):
    found: list[bool]
    """For each stroke, whether nine tenths of its length that is off the print are there."""
    stray: float
    """The share of the blank paper that is marked."""


def score(captured: Colour, page: Colour, strokes: Sequence[Stroke]) -> Score:
    """`captured` is a page of the PDF, drawn at the size of the clean `page`."""
    near = np.ones((2 * round(max(page.shape) / 750) + 1,) * 2, np.uint8)  # About 0.4 mm each way.
    marked = (captured.min(axis=-1) < 215).astype(np.uint8)
    blank = cv2.erode((page.min(axis=-1) > 240).astype(np.uint8), near, iterations=2) > 0
    reached, found = cv2.dilate(marked & blank, near), []
    for stroke in strokes:
        places = tuple((stroke.points * page.shape[1::-1]).astype(int).T[::-1])
        found.append(bool(reached[places][blank[places]].sum() >= 0.9 * blank[places].sum()))
    unwritten = (written(np.full_like(page, 255), strokes).min(axis=-1) == 255).astype(np.uint8)
    return Score(found, float(marked[blank & (cv2.erode(unwritten, near, iterations=3) > 0)].mean()))
