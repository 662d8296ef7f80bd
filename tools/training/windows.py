"""Training windows for the change map: a part of a page, the same part as changed and filmed, and its labels.

Paper is made at twice the size of the map, with a margin, in floats from 0 for black to 1 for white.
"""

from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw

from spotter.core.arrays import Flags, Gray, Singles
from spotter.evaluation.simulation import degradation
from spotter.evaluation.simulation.hands import POSES, Hand, PlacedHand, skin
from spotter.evaluation.simulation.stationery import word
from spotter.imaging.codec import pack_ink, unpack_ink
from spotter.imaging.resolution import INK_DPI
from spotter.verification.network import CELL, WINDOW, Label, prepare, relative_light
from spotter.verification.patches import middle
from tools.training.materials import SCRIPTS, TYPEFACES, Page, font, pen_strokes, picture

IGNORED = 255
"""The label of a cell that is touched too slightly to be learnt from."""
_HANDS = 90
_MARGIN = 2 * CELL
SHAPE = HEIGHT, WIDTH = 2 * WINDOW[0] + 2 * _MARGIN, 2 * WINDOW[1] + 2 * _MARGIN
_MIDDLE = np.array([WIDTH, HEIGHT]) / 2
_YS, _XS = np.mgrid[:HEIGHT, :WIDTH].astype(np.float32)


class Example(NamedTuple):
    ink: Singles
    frame: Singles
    """Both are a window with a cell more on each side."""
    contrast: float
    labels: Gray
    """Of the window's cells."""
    edited: Flags
    """The cells in which any print was changed, however slightly."""
    crumpled: bool

    def window(self) -> Singles:
        channels = np.empty((*WINDOW, 2), np.float32)
        prepare(middle(self.ink, *WINDOW).copy(), middle(self.frame, *WINDOW).copy(), self.contrast, channels)
        return channels


def _noise(rng: Generator, across: int, down: int) -> Singles:
    return np.asarray(
        cv2.resize(
            rng.standard_normal((down, across), np.float32), SHAPE[::-1], interpolation=cv2.INTER_CUBIC
        )
    )


def _blurred(image: Singles, sigma: float) -> Singles:
    return np.asarray(cv2.GaussianBlur(image, (0, 0), sigma))


def _side(rng: Generator, angle: float | None = None) -> Singles:
    """The signed distance from a random line through the window."""
    angle = rng.uniform(0, 2 * np.pi) if angle is None else angle
    return (_XS - rng.uniform(0, WIDTH)) * np.float32(np.cos(angle)) + (
        _YS - rng.uniform(0, HEIGHT)
    ) * np.float32(np.sin(angle))


def _cells(mask: np.ndarray) -> Singles:
    inner = mask[_MARGIN:-_MARGIN, _MARGIN:-_MARGIN].astype(np.float32)
    return np.asarray(cv2.resize(inner, (WINDOW[1] // CELL, WINDOW[0] // CELL), interpolation=cv2.INTER_AREA))


def _corner(page: Page, rng: Generator) -> np.ndarray:
    centre: np.ndarray
    if len(page.boxes) and rng.random() < 0.85:
        centre = page.boxes[rng.integers(len(page.boxes)), :2] + rng.normal(0, 0.2, 2) * SHAPE[::-1]
    else:
        centre = rng.random(2) * page.image.shape[::-1]
    return np.asarray(np.rint(centre - _MIDDLE), int)


def _cut(image: Gray, corner: np.ndarray, degrees: float = 0, scale: float = 1) -> Singles:
    matrix = cv2.getRotationMatrix2D(tuple((corner + _MIDDLE).tolist()), degrees, scale)
    matrix[:, 2] -= corner
    return np.asarray(
        cv2.warpAffine(image, matrix, SHAPE[::-1], borderValue=(255,)) / np.float32(255), np.float32
    )


def _elsewhere(page: Page, rng: Generator, degrees: float = 0, scale: float = 1) -> Singles:
    return _cut(page.image, _corner(page, rng), degrees, scale)


def _edit(paper: Singles, boxes: np.ndarray, page: Page, other: Page, plain: bool, rng: Generator) -> Singles:
    """Other words on the same baseline, fewer words, more, or another passage."""
    edited, kind = paper.copy(), rng.uniform(0.14, 0.85) if plain else rng.random()
    if kind < 0.14 or not len(boxes):
        passage = _elsewhere(page if rng.random() < 0.7 else other, rng, rng.normal(0, 0.4))
        y = int(rng.choice(boxes[:, 1])) if len(boxes) and rng.random() < 0.75 else 0
        rows = slice(max(y, 0), None) if y <= 0 or rng.random() < 0.5 else slice(y)
        edited[rows] = passage[rows] if kind > 0.03 else 1
        return edited
    for left, top, right, bottom in boxes[rng.integers(len(boxes), size=rng.integers(1, 4))].tolist():
        alike = page.boxes[np.abs(page.boxes[:, 3] - page.boxes[:, 1] - (bottom - top)) <= 1]
        if rng.random() < 0.6:  # As long a word, or number, is the hardest to tell apart.
            alike = alike[np.argsort(np.abs(alike[:, 2] - alike[:, 0] - (right - left)))[:12]]
        x, y = alike[rng.integers(len(alike)), :2]
        donor, extent = _cut(page.image, np.array([x - left, y - top])), rng.uniform(0.15 * plain, 1)
        if extent < 0.15:
            right = WIDTH
        elif extent < 0.3:  # A letter or two.
            right = min(right, left + round((bottom - top) * rng.uniform(0.5, 1.2)))
        area = np.s_[max(top + 1, 0) : max(bottom - 1, 0), max(left - 1, 0) : max(right + 1, 0)]
        edited[area] = donor[area] if kind < 0.8 else 1
    return edited


def _print_labels(stored: Singles, paper: Singles) -> Gray:
    near = np.ones((3, 3), np.uint8)
    extra, gone = (_cells(cv2.erode(b, near) - a > 0.3) for a, b in ((paper, stored), (stored, paper)))
    both = [cv2.dilate(each, np.ones((1, 3), np.uint8)) > 0.006 for each in (extra, gone)]
    kinds = np.where(both[0] & both[1], Label.REPLACED, np.where(both[0], Label.ADDED, Label.MISSING))
    return np.where(extra + gone > 0.01, kinds, np.where(extra + gone > 0, IGNORED, Label.SAME)).astype(
        np.uint8
    )


def _lettering(text: str, packages: str, size: float, rng: Generator) -> tuple[Gray, tuple[float, ...]]:
    pen = ImageDraw.Draw(image := Image.new("L", SHAPE[::-1], 255))
    at, face = (rng.uniform(0.2, 0.8) * WIDTH, rng.uniform(0.2, 0.8) * HEIGHT), font(packages, size, rng)
    pen.multiline_text(at, text, 0, face, "mm")
    return np.array(image), pen.multiline_textbbox(at, text, face, "mm")


def handwriting(strokes: Path, scale: float, rng: Generator) -> Singles:
    ink, kind = np.full(SHAPE, 255, np.uint8), rng.random()
    size, width = scale * rng.uniform(16, 60), max(round(scale * rng.uniform(1.5, 5.5)), 1)
    origin, lines = rng.random(2) * SHAPE[::-1], []
    turn = rng.normal(0, 5) if rng.random() < 0.8 else rng.uniform(0, 360)
    if kind < 0.3:
        characters, x, joined = pen_strokes(strokes), rng.uniform(-60, WIDTH / 2), rng.random() < 0.4
        for _ in range(rng.integers(1, 14)):
            own = characters[rng.integers(len(characters))]
            shape = size * rng.uniform(0.6, 1.1) * np.array([rng.uniform(0.5, 0.9), 1])
            lines += [stroke * shape + (x, origin[1] - shape[1]) for stroke in own]
            x += shape[0] * rng.uniform(0.8, 1.5)
        lines = [np.concatenate(lines)] if joined else lines
    elif kind < 0.55:
        text = "\n".join(
            " ".join(word(rng) for _ in range(rng.integers(1, 5))) for _ in range(rng.integers(1, 4))
        )
        ink = _lettering(text, SCRIPTS, size * 1.2, rng)[0]
    elif kind < 0.68:  # Scribbles, smooth or jagged.
        steps = np.arange(0, rng.uniform(30, 260), max(size / rng.uniform(2.5, 6), 2))
        points = np.column_stack([steps - steps[-1] / 2, 0 * steps]) + rng.uniform(-1, 1, (len(steps), 2)) * (
            size / 4,
            size / 2,
        )
        fine = cv2.resize(points, (2, 8 * len(points)), interpolation=cv2.INTER_CUBIC)
        lines = [origin + (fine if rng.random() < 0.6 else points)]
    elif kind < 0.86:  # Ticks, crosses, rings, underlining and filled bubbles.
        around = np.linspace(0, rng.uniform(5.8, 7), 30)
        ring = np.column_stack([np.cos(around) * rng.uniform(0.6, 3), np.sin(around) * 0.7])
        shapes = [
            [(-0.4, 0), (0, 0.4), (0.8, -0.7)],
            [(-0.4, -0.4), (0.4, 0.4), (0, 0), (0.4, -0.4), (-0.4, 0.4)],
            ring,
        ]
        shapes += [
            [(-rng.uniform(1, 6), 0), (0, 0.03), (rng.uniform(1, 6), 0)],
            rng.normal(0, 0.16, (40, 2)).clip(-0.3, 0.3),
        ]
        shape = np.array(shapes[rng.integers(len(shapes))]) * size
        for _ in range(rng.integers(1, 4)):
            lines.append(rng.random(2) * SHAPE[::-1] + shape + rng.normal(0, size / 50, shape.shape))
        if rng.random() < 0.2:
            cv2.circle(ink, tuple(origin.astype(int).tolist()), int(size / 3), (0,), -1, cv2.LINE_AA)
    else:  # A rubber stamp: capitals in a frame, never quite straight or evenly inked.
        text = "\n".join(word(rng, 0.2).upper() for _ in range(rng.integers(1, 3)))
        ink, (left, top, right, bottom) = _lettering(text, TYPEFACES, size * 1.5, rng)
        gap, turn = size / 4, rng.choice([-1, 1]) * rng.uniform(1.5, 30)
        cv2.rectangle(
            ink, (int(left - gap), int(top - gap)), (int(right + gap), int(bottom + gap)), (0,), width + 1
        )
    if lines:
        cv2.polylines(
            ink, [np.rint(8 * line).astype(np.int32) for line in lines], False, (0,), width, cv2.LINE_AA, 3
        )
    pressure = (rng.uniform(0.35, 1) + rng.uniform(0, 0.2) * _noise(rng, 20, 12)).clip(0.15, 1)
    return np.asarray((1 - _cut(ink, np.zeros(2, int), turn)) * pressure, np.float32)


@cache
def _hand(number: int) -> Hand:
    rng = np.random.default_rng(number)
    return Hand.draw(POSES[number % len(POSES)], skin(rng.random() ** 1.5), rng)


def _under_hand(paper: Singles, scale: float, rng: Generator) -> tuple[Singles, np.ndarray]:
    """The same for a fingertip or a pen, whose outline runs through letters."""
    dpi, hand = 2 * INK_DPI * min(scale, 1.2), _hand(int(rng.integers(_HANDS)))
    placed = PlacedHand(
        hand, (0, 0), rng.uniform(0, 360), 0, tuple(rng.normal(0, 0.2, 2)), rng.uniform(0.03, 0.25)
    )
    behind = (rng.random() < 0.5) * np.array([rng.normal(0, 0.5), rng.uniform(0, 3)])
    placed = replace(placed, tip=tuple(rng.uniform(0.2, 0.8, 2) * SHAPE[::-1] / dpi - placed.turn @ behind))
    layer, shadow = (each / np.float32(255) for each in placed.layers(np.diag([dpi, dpi, 1]), SHAPE[::-1]))
    hidden, thing = layer[..., 3], cv2.cvtColor(layer, cv2.COLOR_BGRA2GRAY) * rng.uniform(0.8, 1.2)
    return (hidden * thing + (1 - hidden) * paper * (1 - rng.uniform(0, 0.5) * shadow)).astype(
        np.float32
    ), hidden


def _cover(paper: Singles, other: Page, rng: Generator) -> tuple[Singles, Singles]:
    """The paper under a sheet, a finger, a pen or anything else, and how far each pixel is hidden."""
    kind = rng.random()
    thing: np.ndarray
    if kind < 0.55:
        degrees = rng.choice([-1, 1]) * rng.uniform(2.5, 14) if rng.random() < 0.65 else rng.uniform(0, 360)
        edgeless = rng.random() < 0.3 and abs((degrees + 2.5) % 360) > 5
        degrees = rng.normal(0, 1.5) if not edgeless and rng.random() < 0.25 else degrees
        inside = _side(rng, np.radians(90 * rng.integers(4) - degrees)) + 999 * edgeless
        if rng.random() < 0.25:
            inside = np.minimum(
                inside, _side(rng, np.radians(90 * rng.integers(4) - degrees)) + 999 * edgeless
            )
        thing = _elsewhere(other, rng, degrees, rng.uniform(0.7, 1.2))
        thing[inside < rng.uniform(0, 120) * (not edgeless)] = 1
        thing *= 1 - rng.choice([-0.4, 1, 1]) * rng.uniform(0.03, 0.25)
    elif kind < 0.85:
        middle, girth = np.abs(_side(rng)), rng.uniform(10, 160)
        inside = girth - np.hypot(middle, _side(rng).clip(0))
        wrinkles = rng.uniform(0, 0.05) * _noise(rng, *rng.integers(4, 60, 2).tolist()) + rng.uniform(
            0, 0.03
        ) * _noise(rng, 90, 60)
        thing = rng.uniform(0.08, 0.85) * (0.6 + 0.4 * np.sqrt((inside / girth).clip(0)) + wrinkles)
    else:
        inside, thing = _side(rng) + rng.uniform(0, 200), picture(SHAPE, rng) / np.float32(255)
    hidden = (inside / rng.uniform(1, 5)).clip(0, 1)
    shadow = 1 - rng.uniform(0, 0.4) * np.exp(-np.abs(inside) / rng.uniform(1.5, 14))
    return (hidden * thing + (1 - hidden) * paper * shadow).astype(np.float32), hidden


def _displaced(paper: Singles, boxes: np.ndarray, crumpled: bool, rng: Generator) -> Singles:
    """By what is left after registration, and as a page that was set again has its words moved a little."""
    error = rng.uniform(1, 3.6) if crumpled else 2.4 * rng.random() ** 2
    x, y = (error * (rng.normal(0, 0.5) + 0.6 * _noise(rng, 4 + 3 * crumpled, 3 + crumpled)) for _ in "xy")
    if crumpled:
        fold = _side(rng) > 0
        x, y = x + fold * rng.normal(0, 2), y + fold * rng.normal(0, 2)
        if rng.random() < 0.4:  # Beyond a crease, or towards a spine, the paper turns away.
            beyond = _side(rng).clip(0, 150)
            x, y = x + beyond * rng.normal(0, 0.12), y + beyond * rng.normal(0, 0.07)
    elif rng.random() < 0.3:
        hinting = rng.uniform(0.3, 2.2)  # A screen's renderer puts each letter on a whole pixel.
        for left, top, right, bottom in boxes.clip(0).tolist():
            area = np.s_[top:bottom, max(left - 5, 0) : right + 5]
            stretch = rng.normal(0, 0.04) * (_XS[area] - (left + right) / 2)
            x[area] += hinting * (rng.normal(0, 2.2) + stretch.clip(-5, 5) + 0.8 * _noise(rng, 22, 4)[area])
    return np.asarray(
        cv2.remap(
            paper,
            (_XS + x).astype("f4"),
            (_YS + y).astype("f4"),
            cv2.INTER_LINEAR,
            None,
            cv2.BORDER_REPLICATE,
        )
    )


def _light(crumpled: bool, rng: Generator) -> Singles:
    light = 1 + rng.uniform(0, 0.06) * _noise(rng, 3, 2)
    for _ in range(rng.integers(1, 7) if crumpled else 0):
        across = _side(rng) + rng.uniform(0, 9) * _noise(rng, 5, 4)
        ridge = np.tanh(across / rng.uniform(0.7, 5)) * np.exp(-np.abs(across) / rng.uniform(5, 90))
        light *= 1 + rng.uniform(0.02, 0.2) * ridge * (_side(rng) / 40 + 1).clip(0, 1)
    if rng.random() < 0.2:
        light *= 1 - rng.uniform(0.05, 0.3) * (1 + np.tanh(_side(rng) / rng.uniform(2, 40)))
    if rng.random() < 0.1:
        stripes = _side(rng) + rng.uniform(0, 6) * _noise(rng, 3, 2)
        light *= 1 + rng.uniform(0.02, 0.18) * np.sin(stripes / rng.uniform(1, 14))
    return np.asarray(light, np.float32)


def _filmed(paper: Singles, rng: Generator) -> Singles:
    """Through a lens, a sensor and a codec, and rectified to the size of the map."""
    least = 0.4 if rng.random() < 0.35 else 0.75
    zoom = np.exp(rng.uniform(np.log(least), np.log(2)))  # The frame's pixels to one of the map's.
    zooms = (
        zoom
        * np.array([1, rng.uniform(0.55, 1) if rng.random() < 0.25 and zoom > 0.6 else 1])[
            :: rng.choice([-1, 1])
        ]
    )
    size = np.rint(np.array(SHAPE[::-1]) * zooms / 2).astype(int).tolist()
    frame: np.ndarray = cv2.resize(paper, size, interpolation=cv2.INTER_AREA)
    poor = rng.random() < 0.18
    smear = rng.normal(0, 3.5 if poor else 1.3, 2) * min(zoom + 0.2, 1)
    defocus = rng.uniform(0.2, 2 * min(zoom + 0.1, 1.3) if poor else 1.0)
    frame = degradation.blur(frame, defocus, (smear[0], smear[1])).astype(np.float32)
    if rng.random() < 0.05:  # The two fields of an interlaced picture, once it is shrunk.
        frame = (frame + np.roll(frame, tuple(rng.integers(-3, 4, 2)), (0, 1))) / 2
    frame += rng.uniform(1, 9 if poor else 4) * rng.standard_normal(frame.shape, np.float32)
    if rng.random() < 0.3:
        frame += rng.uniform(0.3, 1.5) * (frame - _blurred(frame, rng.uniform(0.8, 2)))
    frame = frame.clip(0, 255).astype(np.uint8)
    frame = degradation.compress(frame, rng.uniform(35, 95)) if rng.random() < 0.75 else frame
    how = cv2.INTER_AREA if zoom > 1.7 else cv2.INTER_LINEAR
    return np.asarray(cv2.resize(frame.astype(np.float32), (WIDTH // 2, HEIGHT // 2), interpolation=how))


def _stored(page: Singles, rng: Generator) -> Singles:
    """As a library keeps it: rendered, or from a scan or a coarse picture."""
    if rng.random() < 0.4:
        coarse = rng.uniform(0.22, 0.6)
        small = cv2.resize(
            page, None, fx=coarse, fy=coarse, interpolation=rng.choice([cv2.INTER_AREA, cv2.INTER_LINEAR])
        )
        small = small ** np.float32(rng.uniform(0.6, 3)) + rng.uniform(0, 0.03) * rng.standard_normal(
            small.shape, np.float32
        )
        page = np.asarray(cv2.resize(small, SHAPE[::-1], interpolation=cv2.INTER_CUBIC))
    if rng.random() < 0.15:  # Scanners sharpen, which leaves a halo round print on a shaded ground.
        page = page + rng.uniform(0.5, 2.5) * (page - _blurred(page, rng.uniform(1.5, 5)))
    half = cv2.resize(page, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return unpack_ink(pack_ink((255 * half).clip(0, 255).astype(np.uint8))).astype(np.float32)


def make_example(
    page: Page, other: Page, scale: float, strokes: Path, rng: Generator, plain: bool = False
) -> Example:
    """`scale` is the size of the print, as a share of the usual. A `plain` example has only words changed,
    and nothing on it but a hand."""
    corner = _corner(page, rng)
    stored: np.ndarray = _cut(page.image, corner)
    paper = stored
    boxes = page.boxes - np.tile(corner, 2)
    boxes = boxes[((boxes[:, 2:] > _MARGIN) & (boxes[:, :2] < np.array(SHAPE[::-1]) - _MARGIN)).all(axis=1)]
    if rng.random() < 0.6 + 0.25 * plain:
        paper = _edit(stored, boxes, page, other, plain, rng)
        if rng.random() < 0.5:
            stored, paper = paper, stored
    labels = _print_labels(stored, paper)
    edited = labels != Label.SAME

    def mark(label: Label, cells: Singles, least: float, slight: float) -> None:
        labels[(cells > slight) & (label == Label.HIDDEN or labels == Label.SAME)] = IGNORED
        labels[(cells > least) & (labels == IGNORED)] = label

    if rng.random() < 0.3:  # Printers spread ink, or starve it.
        paper = _blurred(paper, 0.7) ** np.float32(np.exp(rng.normal(0.2, 0.5)))
    if (design := rng.uniform(0.17 * plain, 1)) < 0.25:  # A cover, a slide, a screen or a shaded box.
        ground: np.ndarray = (
            picture(SHAPE, rng) / np.float32(255)
            if design < 0.15
            else np.full(SHAPE, rng.random(), np.float32)
        )
        ground = (
            np.where(_side(rng, np.pi / 2 * rng.integers(4)) > 0, 1, ground) if rng.random() < 0.3 else ground
        )
        letters = np.float32(ground.mean() < 0.45) * rng.uniform(0.75, 1) + 0 * ground
        stored, paper = (each * ground + (1 - each) * letters for each in (stored, paper))
        labels[(_cells(np.abs(ground - letters)) < 0.25) & (labels != Label.SAME)] = IGNORED
    elif design < 0.33:  # Grey print.
        grey = rng.uniform(0.3, 0.8)
        stored, paper = 1 - grey * (1 - stored), 1 - grey * rng.uniform(0.7, 1.2) * (1 - paper)
    if rng.random() < 0.2:
        paper = paper * (
            1
            - 0.32 * rng.random() ** 1.5 * _blurred(1 - _elsewhere(other, rng)[:, ::-1], rng.uniform(0.8, 3))
        )
    if rng.random() < 0.07:  # A watermark.
        letters = _cut(
            _lettering(word(rng).upper(), TYPEFACES, rng.uniform(110, 330), rng)[0],
            np.zeros(2, int),
            rng.choice([0, 30, 45, 55]),
        )
        paper = paper * (1 - rng.uniform(0.08, 0.45) * (1 - letters))
    if rng.random() < 0.07:  # A highlighter.
        band = (np.abs(_side(rng, np.pi / 2 + rng.normal(0, 0.02))) < scale * rng.uniform(10, 22)) & (
            _side(rng, 0) > -60
        )
        paper = paper * (1 - rng.uniform(0.08, 0.45) * band)
    for _ in range(0 if plain else rng.choice([0, 1, 2], p=[0.64, 0.26, 0.1])):
        written = handwriting(strokes, np.clip(scale, 0.5, 1.4), rng)
        if rng.random() < 0.93:
            paper = paper * (1 - written)
        else:  # The stored page was written on, and this copy was not.
            stored = stored * (1 - written)
        mark(Label.WRITTEN, _cells(written > 0.15), 0.04, 0)
    crumpled = rng.random() < 0.22
    paper = _displaced(paper.astype(np.float32), boxes, crumpled, rng)
    if (cover := rng.random()) < 0.12 or (cover < 0.3 and not plain):
        paper, hidden = _under_hand(paper, scale, rng) if cover < 0.12 else _cover(paper, other, rng)
        mark(Label.HIDDEN, _cells(hidden), 0.5, 0.05)
    white, black, gamma = (
        rng.uniform(70, 245),
        rng.uniform(0.03, 0.35) if rng.random() < 0.8 else rng.uniform(0.35, 0.85),
        np.exp(rng.normal(0, 0.2)),
    )
    lit = white * (black + (1 - black) * paper.clip(0) ** gamma) * _light(crumpled, rng)
    if rng.random() < 0.08:
        glare = (
            rng.uniform(0.4, 1.6)
            * np.exp(-((_side(rng) / rng.uniform(20, 150)) ** 2) - (_side(rng) / 150) ** 2)
        ).clip(0, 1)
        lit += glare * (rng.uniform(white, 270) - lit)
        mark(Label.HIDDEN, _cells(glare), 0.8, 0.55)
    for _ in range(rng.integers(1, 5) if rng.random() < 0.08 else 0):  # Glints on a glossy cover, and dust.
        speck = np.hypot(_side(rng, 0), _side(rng, np.pi / 2) * rng.uniform(0.5, 2)) / rng.uniform(2, 9)
        lit += np.exp(-(speck**2)) * (rng.choice([0.4 * white, 255]) - lit)
    ink, frame = _stored(stored.astype(np.float32), rng), _filmed(lit.astype(np.float32), rng)
    if rng.random() < 0.15:  # The frame ends here.
        outside = _side(rng) > 20
        frame[outside[::2, ::2]] = -1
        labels[_cells(outside) > 0.3] = IGNORED
    usual = white * (black + (1 - black) * ink.mean() / 255)
    contrast = (
        white * (1 - black) / 255 / relative_light(usual, float(ink.mean())) * np.exp(rng.normal(-0.15, 0.28))
    )
    return Example(ink, frame, float(contrast), labels, edited, crumpled)
