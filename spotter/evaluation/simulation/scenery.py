"""What surrounds a page: desks with clutter on them, and a hand."""

from functools import cache

import cv2
import numpy as np

from spotter.core.arrays import Doubles, Image
from spotter.evaluation.simulation.geometry import Viewpoint, project

DESKS = 8
"""How many different desks there are. Each is painted once, and laid at any angle and offset."""
_SIDE, _DPI = 1536, 72
_WOODS = (70, 115, 165), (105, 155, 200), (45, 70, 110)
_CARPETS = (120, 110, 105), (85, 95, 125)
_SKIN = 125, 150, 200
_FINGERS = (-0.27, -0.33, 0.86), (-0.09, -0.11, 1.0), (0.09, 0.1, 0.95), (0.26, 0.32, 0.74), (-0.3, -0.7, 0.3)
"""Across at the knuckle, across at the tip, and along at the tip, in lengths from palm to fingertip."""


def smooth_noise(rng: np.random.Generator, cells: tuple[int, int], size: tuple[int, int]) -> Doubles:
    coarse = rng.standard_normal(cells[::-1], np.float32)
    return np.asarray(cv2.resize(coarse, size, interpolation=cv2.INTER_CUBIC))


def draw_desk(
    number: int, lay: Doubles, viewpoint: Viewpoint, size: tuple[int, int], *, colour: bool = False
) -> Image:
    """`lay` is three numbers from 0 to 1, which turn and shift the desk's picture."""
    to_picture = np.vstack([cv2.getRotationMatrix2D((0, 0), 360 * lay[0], _DPI), (0, 0, 1)])
    to_picture[:2, 2] = _SIDE * (0.35 + 0.3 * lay[1:])
    warp = to_picture @ np.linalg.inv(viewpoint.matrix(size)[:, [0, 1, 3]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return np.asarray(
        cv2.warpPerspective(_picture(number, colour), warp, size, None, flags, cv2.BORDER_REFLECT)
    )


@cache
def _picture(number: int, colour: bool) -> Image:
    rng = np.random.default_rng(number)
    size = _SIDE, _SIDE
    if number % 3 < 2:
        rings = np.arange(_SIDE, dtype=np.float32)[:, None] * 0.3 + 7 * smooth_noise(rng, (4, 12), size)
        shade = 0.06 * np.sin(rings) + 0.06 * smooth_noise(rng, (70, 800), size)
        shade += 0.05 * smooth_noise(rng, (3, 24), size)
        base = _WOODS[number // 2 % len(_WOODS)]
    else:
        shade = 0.2 * smooth_noise(rng, (600, 600), size) + 0.08 * smooth_noise(rng, (130, 130), size)
        base = _CARPETS[number % len(_CARPETS)]
    picture: Image = np.dstack([cv2.convertScaleAbs(shade, alpha=level, beta=level) for level in base])
    for _ in range(22):
        _draw_object(picture, rng)
    return picture if colour else np.asarray(cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY))


def _draw_object(picture: Image, rng: np.random.Generator) -> None:
    place = cv2.getRotationMatrix2D((0, 0), rng.uniform(0, 360), _DPI)
    place = np.vstack([np.column_stack([place[:, :2], rng.uniform(0, _SIDE, 2)]), (0, 0, 1)])
    tint = (rng.uniform(40, 170) + rng.uniform(-35, 35, 3)).tolist()

    def stroke(points: object, inches: float, colour: object) -> None:
        line = project(place, np.asarray(points)).astype(np.int32)
        cv2.polylines(
            picture, [line], False, np.asarray(colour).tolist(), max(round(inches * _DPI), 1), cv2.LINE_AA
        )

    def box(x: float, y: float, width: float, height: float, colour: tuple[int, int, int]) -> None:
        corners = project(place, np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) * (width, height) + (x, y))
        cv2.fillConvexPoly(picture, corners.astype(np.int32), colour, cv2.LINE_AA)

    kind = rng.choice(["pen", "mug", "keys", "note", "cable"], p=[0.35, 0.15, 0.1, 0.2, 0.2])
    if kind == "pen":
        stroke([(0, 0), (5.4, 0)], 0.14, (200, 200, 200))
        stroke([(0, 0), (5, 0)], 0.36, tint)
        stroke([(0.2, -0.06), (4.8, -0.06)], 0.04, np.add(tint, 60))
    elif kind == "mug":
        stroke([(0, 0), (2.1, 0)], 0.45, tint)
        for inches, colour in (3.1, tint), (2.8, (220, 225, 228)), (2.4, (20, 35, 60)):
            stroke([(0, 0), (0, 0)], inches, colour)
    elif kind == "keys":
        box(-0.15, -0.15, 3.8, 2.6, (35, 33, 32))
        for column, row in np.ndindex(6, 4):
            box(column * 0.6, row * 0.6, 0.5, 0.5, (75, 72, 70))
            stroke(np.multiply((column, row), 0.6) + rng.uniform(0.15, 0.35, (4, 2)), 0.02, (220, 220, 220))
    elif kind == "note":
        box(0, 0, 2.6, 2.6, (140, 228, 242))
        for y in np.arange(0.5, 2.3, 0.4):
            xs = np.linspace(0.25, rng.uniform(1.2, 2.3), 30)
            stroke(np.column_stack([xs, np.full(30, y)]) + rng.normal(0, 0.05, (30, 2)), 0.02, (110, 50, 40))
    else:
        xs = np.linspace(-6, 6, 80)
        stroke(np.column_stack([xs, np.sin(xs * rng.uniform(0.3, 0.9))]), 0.13, (30, 30, 30))


def draw_hand(frame: Image, bearing: float, reach: float) -> None:
    """A hand that comes in from `bearing` (radians), its fingertips `reach` of the way to the centre."""
    height, width = frame.shape[:2]
    outward = np.array([np.cos(bearing), np.sin(bearing)])
    edge = 0.5 / np.abs(outward / (width, height)).max()
    length = 0.5 * min(width, height)
    palm = np.array([width, height]) / 2 + outward * (edge * (1 - reach) + length)
    axes = length * np.array([(-outward[1], outward[0]), -outward])
    limbs = [((0.0, -0.3), (0.0, -3.0), 0.56), ((0.0, 0.08), (0.0, -0.15), 0.72)]
    limbs += [((knuckle, min(tip - 0.45, 0.25)), (across, tip), 0.17) for knuckle, across, tip in _FINGERS]
    skin = np.array(_SKIN if frame.ndim == 3 else [np.mean(_SKIN)])
    for girth, light in (
        (1, 0.7),
        (0.88, 0.84),
        (0.68, 0.94),
        (0.4, 1),
    ):  # Rounded by lighter and lighter cores.
        for start, end, thickness in limbs:
            ends = (palm + np.array([start, end]) @ axes).astype(np.int32)
            cv2.polylines(
                frame, [ends], False, (skin * light).tolist(), max(int(thickness * girth * length), 1)
            )
