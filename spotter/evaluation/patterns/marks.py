"""Invented logos, stamps, signatures and figures, to measure and fit pattern search with."""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from spotter.core.arrays import Gray

SIDE = 480
_MIDDLE = SIDE // 2


def _word(rng: Generator, shortest: int, longest: int) -> str:
    return "".join(rng.choice(list("ABCDEFGHKLMNOPRSTUVWZ"), rng.integers(shortest, longest + 1)))


def _write(mark: Gray, text: str, x: float, y: float, size: int, bold: int = 1, shade: int = 0) -> None:
    image = Image.fromarray(mark)
    font = ImageFont.load_default(size)
    ImageDraw.Draw(image).text((x, y), text, shade, font, "mm", stroke_width=bold, stroke_fill=shade)
    mark[:] = np.asarray(image)


def _around(radii: NDArray[np.float64], start: float = 0) -> NDArray[np.int32]:
    angles = start + np.linspace(0, 2 * np.pi, len(radii), endpoint=False)
    return (_MIDDLE + radii[:, None] * np.c_[np.cos(angles), np.sin(angles)]).astype(np.int32)


def _solid(mark: Gray, rng: Generator) -> None:
    """A rounded black shape with a few holes, and hardly a corner."""
    angles = np.linspace(0, 2 * np.pi, 200, endpoint=False)
    waves = sum(rng.uniform(8, 28) * np.cos(k * angles + rng.uniform(0, 7)) for k in range(2, 6))
    cv2.fillPoly(mark, [_around(np.asarray(140.0 + waves))], 0)
    for _ in range(rng.integers(1, 4)):
        centre, axes = rng.integers(160, 320, 2).tolist(), rng.integers(15, 60, 2).tolist()
        cv2.ellipse(mark, centre, axes, rng.uniform(0, 180), 0, 360, 255, -1)


def _emblem(mark: Gray, rng: Generator) -> None:
    """Initials cut out of a polygon or a star, in a frame."""
    corners = int(rng.integers(3, 9))
    radii = np.tile([200.0, rng.uniform(110, 170)], corners)
    cv2.fillPoly(mark, [_around(radii, rng.uniform(0, 7))], int(rng.integers(0, 110)))
    if rng.random() < 0.6:
        cv2.polylines(mark, [_around(np.full(rng.choice([4, 5, 6, 90]), 225.0))], True, 0, 9)
    _write(mark, _word(rng, 2, 2), _MIDDLE, _MIDDLE, 130, 4, 255)


def _logotype(mark: Gray, rng: Generator) -> None:
    """A name beside a small device."""
    cv2.fillPoly(mark, [rng.integers((10, 170), (140, 310), (5, 2)).astype(np.int32)], 0)
    cv2.circle(mark, (75, 240), int(rng.integers(35, 65)), 60, int(rng.integers(6, 16)))
    _write(mark, _word(rng, 4, 5), 305, 220, 84, int(rng.integers(1, 5)))
    _write(mark, _word(rng, 9, 12).lower(), 305, 290, 40)


def _round_stamp(mark: Gray, rng: Generator) -> None:
    """Thin rings with lettering between them."""
    text = f"{_word(rng, 6, 9)} * {_word(rng, 6, 9)} * "
    for at, letter in enumerate(text):
        one = np.full_like(mark, 255)
        _write(one, letter, _MIDDLE, 55, 56)
        turn = cv2.getRotationMatrix2D((_MIDDLE, _MIDDLE), -360 * at / len(text), 1)
        np.minimum(mark, cv2.warpAffine(one, turn, (SIDE, SIDE), borderValue=255), out=mark)
    for radius in (228, int(rng.integers(125, 150))):
        cv2.circle(mark, (_MIDDLE, _MIDDLE), radius, 0, int(rng.integers(4, 9)))
    _write(mark, _word(rng, 3, 4), _MIDDLE, _MIDDLE, 76, 2)


def _box_stamp(mark: Gray, rng: Generator) -> None:
    half = int(rng.integers(85, 140))
    cv2.rectangle(mark, (10, _MIDDLE - half), (SIDE - 10, _MIDDLE + half), 0, int(rng.integers(5, 12)))
    _write(mark, _word(rng, 5, 7), _MIDDLE, _MIDDLE - 0.35 * half, 84, 2)
    _write(
        mark, f"{rng.integers(1, 29)} {_word(rng, 3, 3)} {rng.integers(1950, 2030)}", 240, 240 + half / 2, 52
    )


def _signature(mark: Gray, rng: Generator) -> None:
    time = np.linspace(0, 1, 900)
    x, y = (
        sum(rng.uniform(*size) * np.sin(rng.uniform(10, 60) * time + rng.uniform(0, 7)) for _ in range(4))
        for size in ((8, 20), (12, 32))
    )
    path = np.c_[80 + 320 * time + x - 0.25 * y, _MIDDLE + y * (1.3 - 0.7 * time)]
    cv2.polylines(mark, [path.astype(np.int32)], False, 0, int(rng.integers(4, 7)))


def _figure(mark: Gray, rng: Generator) -> None:
    """Labelled boxes and discs, joined by lines."""
    cells = rng.permutation(9)[: rng.integers(5, 8)]
    nodes = (
        np.c_[cells % 3, cells // 3] * (165, 130) + (75, 110) + rng.integers(-20, 20, (len(cells), 2))
    ).tolist()
    cv2.polylines(mark, [np.array(nodes, np.int32)], False, 0, 4)
    for x, y in nodes:
        square = rng.random() < 0.5
        for shade, width in ((int(rng.choice([255, 255, 200, 140])), -1), (0, 4)):
            if square:
                cv2.rectangle(mark, (x - 48, y - 30), (x + 48, y + 30), shade, width)
            else:
                cv2.circle(mark, (x, y), 38, shade, width)
        _write(mark, _word(rng, 1, 2), x, y, 38)


KINDS: dict[str, Callable[[Gray, Generator], None]] = {
    "solid logo": _solid,
    "emblem": _emblem,
    "logotype": _logotype,
    "round stamp": _round_stamp,
    "box stamp": _box_stamp,
    "signature": _signature,
    "figure": _figure,
}


def draw_mark(kind: str, rng: Generator) -> Gray:
    """A new mark of one of the `KINDS`, dark on a white square of `SIDE` pixels."""
    mark = np.full((SIDE, SIDE), 255, np.uint8)
    KINDS[kind](mark, rng)
    return mark
