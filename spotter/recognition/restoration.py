"""Undoes what keeps print from being found: a screen's dark mode, stripes of light, and interlacing."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import cv2
import numpy as np

from spotter.core.arrays import Gray
from spotter.features.pyramid import Pyramid

Restoration = Callable[[Gray], Gray]


class RestorationThresholds(NamedTuple):
    bright_print: float = 1.3  # How much more of the fine detail must be lighter than its ground than darker.
    stripes: float = 0.02  # The contrast of stripes, as a share of the light, from which they are removed.
    stripe_length: int = 31  # Pixels along a stripe that are longer than any stroke of print.
    combing: float = 1.25  # How much more a row must differ from the next than from the one after it.


RESTORATION = RestorationThresholds()
_SAMPLE = 256  # Pixels across the part of a frame in which stripes are looked for.


def restorations(frame: Pyramid) -> Iterator[Restoration]:
    """Those that the frame seems to need."""
    if min(frame.size) < _SAMPLE:
        return
    if _is_interlaced(frame.image):
        yield _one_field
    if (angle := _stripe_angle(frame)) is not None:
        yield partial(_without_stripes, angle=angle)
    if _has_bright_print(frame):
        yield _inverted


def _is_interlaced(image: Gray) -> bool:
    rows = image[: len(image) // 8 * 8].reshape(-1, 8, image.shape[1])
    near, far = (cv2.norm(rows[:, 0], rows[:, gap], cv2.NORM_L2SQR) for gap in (1, 2))
    return near > RESTORATION.combing * far


def _one_field(image: Gray) -> Gray:
    field = image.copy()
    field[1:-1:2] = cv2.addWeighted(image[:-2:2], 0.5, image[2::2], 0.5, 0)
    return field


def _inverted(image: Gray) -> Gray:
    return ~image


def _has_bright_print(frame: Pyramid) -> bool:
    """Thin strokes stand out from the median around them, on one side only."""
    image = frame.at_least(283)
    ground = cv2.medianBlur(image, 5)
    lighter, darker = (
        cv2.norm(cv2.subtract(a, b), cv2.NORM_L2SQR) for a, b in ((image, ground), (ground, image))
    )
    return lighter > RESTORATION.bright_print * darker


def _line(angle: float, length: int) -> Gray:
    line, half = np.zeros((length, length), np.uint8), length // 2
    x, y = round(half * math.cos(angle)), round(half * math.sin(angle))
    cv2.line(line, (half - x, half - y), (half + x, half + y), (1,))
    return line


def _light_along(image: Gray, angle: float, length: int) -> Gray:
    """A morphological closing, which removes print and keeps whatever runs in this direction."""
    return np.asarray(cv2.morphologyEx(image, cv2.MORPH_CLOSE, _line(angle, length)), np.uint8)


def _stripe_angle(frame: Pyramid) -> float | None:
    """The direction of the spectrum's highest peak, if the paper itself is striped that way."""
    image = frame.at_least(_SAMPLE)
    top, left = (image.shape[0] - _SAMPLE) // 2, (image.shape[1] - _SAMPLE) // 2
    part = image[top : top + _SAMPLE, left : left + _SAMPLE]
    logs = np.log(part + np.float32(8))
    spectrum = np.abs(
        np.fft.rfft2((logs - logs.mean()) * cv2.createHanningWindow((_SAMPLE, _SAMPLE), cv2.CV_32F))
    )
    down, across = np.fft.fftfreq(_SAMPLE, 1 / _SAMPLE)[:, None], np.arange(spectrum.shape[1])
    cycles = np.hypot(down, across)
    row, column = divmod(int((spectrum * np.sqrt(cycles) * (cycles > 2.5)).argmax()), spectrum.shape[1])
    angle = math.atan2(down[row, 0], column) + math.pi / 2
    light = np.log(_light_along(part, angle, RESTORATION.stripe_length) + np.float32(8))
    ripple = light - cv2.blur(light, (round(_SAMPLE / cycles[row, column]),) * 2)
    if np.median(np.abs(ripple)) < RESTORATION.stripes:
        return None
    return angle


def _without_stripes(image: Gray, angle: float) -> Gray:
    length = RESTORATION.stripe_length * max(round(min(image.shape) / 720), 1) | 1
    line = _line(angle, length // 2 | 1).astype(np.float32)
    light = cv2.filter2D(_light_along(image, angle, length), -1, line / line.sum())
    return np.asarray(cv2.divide(image, light, scale=220), np.uint8)
