"""Hands on the desk, and their shadows: pointing with a finger or a pen, or lying flat."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from spotter.core.arrays import Doubles, Gray, Image

Pose = Literal["finger", "pen", "palm"]
POSES: tuple[Pose, ...] = "finger", "pen", "palm"
SKIN_TONES = (205, 222, 242), (165, 190, 228), (125, 160, 208), (88, 122, 168), (58, 82, 122), (38, 48, 70)
"""BGR, from the lightest to the darkest."""
_LOW, _HIGH = np.array([-4.0, -0.6]), np.array([5.0, 13.0])
"""The corners of a hand's picture, in inches from its tip. It points up, and its arm runs down."""


class _Limb(NamedTuple):
    start: tuple[float, float]
    end: tuple[float, float]
    radii: tuple[float, float]
    height: float = 0
    """Above the desk, which settles what lies on top."""
    colour: Doubles | None = None
    """None for skin."""


def skin(tone: float) -> Doubles:
    """From 0 for the lightest to 1 for the darkest."""
    return np.array(
        [np.interp(tone, np.linspace(0, 1, len(SKIN_TONES)), each) for each in np.transpose(SKIN_TONES)]
    )


def _limbs(pose: Pose, complexion: Doubles, rng: Generator) -> tuple[list[_Limb], list[tuple[float, float]]]:
    """And the tips of the fingers and the pen that stand out."""
    r, length, tips = rng.uniform(0.25, 0.36), rng.uniform(2.2, 3.2), [(0.0, 0.0)]
    if pose == "pen":
        barrel, cone, grip = rng.uniform(0.12, 0.27), rng.uniform(0.35, 1), rng.uniform(0.9, 1.7)
        colour = rng.uniform(15, 90) + rng.normal(0, 3, 3) if rng.random() < 0.5 else rng.uniform(20, 235, 3)
        nib = colour if rng.random() < 0.6 else np.full(3, rng.uniform(30, 190))
        limbs = [
            _Limb((0, 0.025), (0, cone), (0.025, barrel), 0.3, nib),
            _Limb((0, cone), (0, rng.uniform(4, 5.5)), (barrel, barrel), 0.7, colour),
            _Limb((0.25, grip + r), (1.1, grip + 1.9), (r, 1.3 * r), 0.4),
            _Limb((-0.35, grip + 0.6), (-0.6, grip + 2.5), (1.1 * r, 1.6 * r), 0.4),
            _Limb((0.75, grip + 0.6), (1.6, grip + 2), (r, 1.3 * r), 0.1),
        ]
        palm = 0.9, grip + 2.9
    elif pose == "finger":
        limbs = [_Limb((0, r), (0, length + 0.6), (r, 1.25 * r), 0.3)]
        for n in (1, 2, 3):
            x, y = 2.2 * r * n, length - rng.uniform(0.3, 0.8) + 0.2 * n
            limbs.append(_Limb((x, y), (x, y + 1), (1.15 * r, 1.25 * r), 0.2))
        limbs.append(_Limb((rng.uniform(-1.5, -0.6), length + 0.4), (-0.2, length + 2.4), (r, 1.7 * r)))
        palm = 3.2 * r, length + 1.7
    else:
        limbs, tips, spread = [], [], rng.uniform(0, 0.45)
        for n, short in (-1, 0.3), (0, 0), (1, 0.2), (2, 0.8), (-2, 2.2):
            tip, knuckle = (
                np.array([n * (2 * r + spread), short]),
                np.array([n * 2 * r, length + 0.4 + short / 2]),
            )
            centre = tip + r * (knuckle - tip) / np.linalg.norm(knuckle - tip)
            limbs.append(_Limb(tuple(centre), tuple(knuckle), (r, 1.2 * r), 0.2))
            tips.append(tuple(tip))
        palm = r, length + 1.4
    if pose != "pen" and rng.random() < 0.8:
        nail = (complexion + np.array([185, 185, 225])) / 2 if rng.random() < 0.8 else rng.uniform(20, 230, 3)
        limbs.append(_Limb((0, 0.75 * r), (0, 1.3 * r), (0.6 * r, 0.6 * r), 0.33 + 0.5 * r, nail))
    (x, y), lean = palm, rng.uniform(-1, 2)
    limbs += [
        _Limb((x, y), (x, y + 1), (4.4 * r, 4 * r), -0.6),
        _Limb((x, y + 1), (x + lean, 13), (3.3 * r, 4.5 * r), -0.5),
    ]
    limbs.append(
        _Limb(
            (x + lean / 2, y + rng.uniform(4, 7)), (x + lean, 13), (5 * r, 5 * r), 0, rng.uniform(15, 200, 3)
        )
    )
    return limbs, tips


@dataclass(frozen=True, eq=False)
class Hand:
    picture: Image
    """BGRA."""
    dpi: float
    tips: Doubles
    """In inches from the foremost."""
    size: Doubles
    """Across and along. A left hand's first is negative."""

    @classmethod
    def draw(cls, pose: Pose, complexion: Doubles, rng: Generator, dpi: float = 100) -> "Hand":
        limbs, tips = _limbs(pose, complexion, rng)
        width, height = ((_HIGH - _LOW) * dpi).astype(int).tolist()
        surface, alpha = np.full((height, width), -1, np.float32), np.zeros((height, width), np.float32)
        colours, bulge = np.tile(complexion.astype(np.float32), (height, width, 1)), np.zeros_like(alpha)
        for start, end, radii, above, colour in limbs:
            low, high = (
                ((pick(start, end) + way * (max(radii) + 0.05) - _LOW) * dpi)
                .astype(int)
                .clip(0, (width, height))
                for pick, way in ((np.minimum, -1), (np.maximum, 1))
            )
            area = np.s_[low[1] : high[1], low[0] : high[0]]
            y, x = (each.astype(np.float32) / dpi for each in np.ogrid[area])
            x, y, (dx, dy) = x + _LOW[0] - start[0], y + _LOW[1] - start[1], np.subtract(end, start).tolist()
            along = ((x * dx + y * dy) / (dx * dx + dy * dy)).clip(0, 1)
            radius, distance = (
                radii[0] + along * (radii[1] - radii[0]),
                np.hypot(x - along * dx, y - along * dy),
            )
            rise = np.sqrt((radius**2 - distance**2).clip(0))
            on_top = (distance < radius + 1 / dpi) & (rise + above > surface[area])
            alpha[area] = np.maximum(alpha[area], ((radius - distance) * dpi + 0.5).clip(0, 1))
            surface[area][on_top], bulge[area][on_top] = (rise + above)[on_top], (rise / radius)[on_top]
            colours[area][on_top] = complexion if colour is None else colour
        down, across = np.gradient(cv2.GaussianBlur(surface, (0, 0), dpi / 40) * dpi)
        side, relief = rng.normal(0, 0.1, 2), rng.uniform(0, 0.45)
        light = 1 - relief * (1 - bulge) + side[0] * across.clip(-1.5, 1.5) + side[1] * down.clip(-1.5, 1.5)
        for cells, depth in (
            ((14, 22), 0.07),
            ((40, 200), 0.035),
        ):  # Blotches, and wrinkles across the fingers.
            noise = cv2.resize(
                rng.standard_normal(cells[::-1], np.float32), (width, height), interpolation=cv2.INTER_CUBIC
            )
            light += rng.uniform(0, depth) * noise
        is_skin = colours[..., 0] == np.float32(complexion[0])
        shine = np.exp(-(((across - rng.normal(0, 0.3)) / rng.uniform(0.15, 0.6)) ** 2)) * rng.uniform(0, 120)
        lit = colours * light[..., None] + np.where(is_skin, rng.uniform(0, 35) * bulge**12, shine)[..., None]
        size = rng.uniform(0.85, 1.15) * np.array([rng.choice([-1, 1]), 1])
        return cls(
            np.dstack([lit, 255 * alpha]).clip(0, 255).astype(np.uint8), dpi, np.array(tips) * size, size
        )


@dataclass(frozen=True)
class PlacedHand:
    hand: Hand
    tip: tuple[float, float]
    """On the desk."""
    angle: float = 0
    """Degrees clockwise from pointing up the desk."""
    shadow: float = 0.3
    """The share of the light that it takes."""
    slant: tuple[float, float] = (0.15, 0.05)
    """How far the shadow falls aside, for each inch from the tip."""
    softness: float = 0.1
    """The shadow's blur, in inches."""
    seen: bool = True
    """If not, the hand is outside the view and only its shadow falls there."""

    @property
    def turn(self) -> Doubles:
        return np.asarray(cv2.getRotationMatrix2D((0, 0), -self.angle, 1)[:, :2], float)

    def layers(self, to_frame: Doubles, size: tuple[int, int]) -> tuple[Image, Gray]:
        """The hand in BGRA and its shadow, from 0 to 255, under a homography from the desk."""
        hand = self.hand
        from_picture = np.array([[1 / hand.dpi, 0, _LOW[0]], [0, 1 / hand.dpi, _LOW[1]], [0, 0, 1]])
        placed, cast = np.eye(3), np.eye(3)
        placed[:2] = np.column_stack([self.turn * hand.size, self.tip])
        cast[:2] = placed[:2] + np.outer(self.slant, (0, 1, 0.5))
        small = cv2.resize(hand.picture[..., 3], None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA)
        soft = cv2.GaussianBlur(small, (0, 0), self.softness * hand.dpi / 4)
        shadow = cv2.warpPerspective(soft, to_frame @ cast @ from_picture @ np.diag([4, 4, 1]), size)
        picture = cv2.warpPerspective(hand.picture, to_frame @ placed @ from_picture, size)
        return np.asarray(picture if self.seen else 0 * picture), np.asarray(shadow)

    def paint(self, frame: Image, to_frame: Doubles) -> None:
        picture, shadow = self.layers(to_frame, (frame.shape[1], frame.shape[0]))
        light, alpha = (
            cv2.convertScaleAbs(shadow, alpha=-self.shadow, beta=255),
            picture[..., 3] / np.float32(255),
        )
        is_grey = frame.ndim == 2
        shaded = cv2.multiply(frame, light if is_grey else cv2.merge([light] * 3), scale=1 / 255)
        colours = cv2.cvtColor(picture, cv2.COLOR_BGRA2GRAY if is_grey else cv2.COLOR_BGRA2BGR)
        frame[:] = cv2.blendLinear(colours, shaded, alpha, 1 - alpha)
