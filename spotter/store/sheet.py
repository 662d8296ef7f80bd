"""A page as read from a file, whatever its format."""

import os
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from spotter.errors import SpotterError

Gray = NDArray[np.uint8]  # Not taken from `features`, which would load numba into every PDF helper.
Colour = NDArray[np.uint8]
"""Rows, columns, and blue, green, red."""

Picture = NDArray[Any] | str | os.PathLike[str] | bytes
"""A grey, BGR or BGRA array, a picture file, or such a file's bytes."""

MAX_PIXELS = 300_000_000
"""In one picture: more than A0 at 400 dpi."""

SUFFIXES = (
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".tif", ".tiff", ".webp", ".heic", ".heif"),
    *(".avif", ".bmp", ".gif", ".jp2", ".pbm", ".pgm", ".ppm", ".pnm"),
)
"""Those of picture files."""

_COLOUR_SIDE = 300  # The eye takes detail from the ink, and needs little of it in colour.
_FAINTEST_COLOUR = 14  # Channels closer than this are a scanner's tint.
_FAINTEST_PRINT = 20  # A page with less contrast is blank, and stretching would only make ink of its grain.
_GRAIN = 24  # The most by which the shade of bare paper varies.
_MOST_GAIN = 6.0


class Unreadable(SpotterError):
    """A file cannot be read. The message is the cause alone, and whoever knows the file's name adds it."""


@dataclass(frozen=True)
class Resolution:
    """How finely to draw a page that has no pixels of its own."""

    dpi: float
    fewest: int
    most: int

    def pixels(self, square_points: float) -> float:
        return max(square_points * (self.dpi / 72) ** 2, self.fewest)


@dataclass(frozen=True)
class Sheet:
    gray: Gray
    colour: bytes = b""
    """A small JPEG, if the page has colour."""
    words: bytes = b""
    mm: tuple[float, float] | None = None
    label: str | None = None
    scanned: bool = True


def check_size(width: int, height: int, max_pixels: int = MAX_PIXELS) -> None:
    if width * height > max_pixels:
        raise Unreadable(f"{width}x{height} is larger than the limit of {max_pixels:,} pixels")


def as_gray(picture: Picture) -> Gray:
    if isinstance(picture, str | os.PathLike | bytes):
        from spotter.store.images import read_image

        return read_image(picture)
    array = np.asarray(picture)
    if array.ndim < 2 or array.shape[2:] not in ((), (1,), (3,), (4,)) or array.dtype.kind not in "buif":
        raise SpotterError(f"an image must be a grey or BGR array, not {array.dtype} of shape {array.shape}")
    if not array.size:
        raise SpotterError("the image is empty")
    array = array if array.dtype == np.uint8 else to_eight_bits(array)
    if array.ndim == 2 or array.shape[2] == 1:
        return array.reshape(array.shape[:2])
    gray = np.asarray(cv2.cvtColor(array, cv2.COLOR_BGR2GRAY), np.uint8)
    if array.shape[2] == 4:  # On white.
        gray = ~np.asarray(cv2.multiply(~gray, array[..., 3].copy(), scale=1 / 255), np.uint8)
    return gray


def to_eight_bits(samples: NDArray[Any]) -> NDArray[np.uint8]:
    """Fractions, or whole numbers of as many bits as the largest needs: scanners put 12 bits in 16."""
    deep = np.nan_to_num(samples.astype(np.float32), copy=False, posinf=0, neginf=0)
    top = float(deep.max())
    deep *= 255 / (1 if top < 2 else 2 ** max(int(top).bit_length(), 8) - 1)
    return np.asarray(deep.round(out=deep).clip(0, 255, out=deep), np.uint8)


def stretch_contrast(gray: Gray) -> Gray:
    """Make paper white and ink black, so that pale and yellowed scans are indexed like clean ones."""
    step = max(round((gray.size / 100_000) ** 0.5), 1)
    counts = cv2.calcHist([np.ascontiguousarray(gray[::step, ::step])], [0], None, [256], [0, 256]).ravel()
    shares = counts.cumsum() / counts.sum()
    dark, middle, light = np.searchsorted(shares, (0.001, 0.5, 0.995)).tolist()
    if light - middle <= _GRAIN:  # Mostly bare paper, whose grain reaches as far down as up.
        light = 2 * middle - light
    if light - dark < _FAINTEST_PRINT or (dark < 80 and light > 250):
        return gray
    gain = min(255 / (light - dark), _MOST_GAIN)
    shades = (255 + (np.arange(256) - light) * gain).round().clip(0, 255).astype(np.uint8)
    return np.asarray(cv2.LUT(gray, shades), np.uint8)


def pack_colour(picture: Colour, aspect: float) -> bytes:
    """`picture` is BGR or BGRx, of any shape; `aspect` is the page's width over its height."""
    width, height = sized(aspect, _COLOUR_SIDE)
    sampled = cv2.resize(picture, (2 * width, 2 * height), interpolation=cv2.INTER_NEAREST)
    small = cv2.resize(sampled, (width, height), interpolation=cv2.INTER_AREA)
    blue, green, red = cv2.split(small)[:3]
    if max(cv2.norm(green, other, cv2.NORM_INF) for other in (blue, red)) < _FAINTEST_COLOUR:
        return b""
    return cv2.imencode(".jpg", cv2.merge([blue, green, red]), [cv2.IMWRITE_JPEG_QUALITY, 70])[1].tobytes()


def sized(aspect: float, side: int) -> tuple[int, int]:
    """The width and height of a page with the given long side."""
    return max(round(side * min(aspect, 1)), 1), max(round(side / max(aspect, 1)), 1)


def resized(picture: NDArray[np.uint8], size: tuple[int, ...]) -> NDArray[np.uint8]:
    how = cv2.INTER_AREA if size[0] < picture.shape[1] else cv2.INTER_CUBIC
    return np.asarray(cv2.resize(picture, size, interpolation=how), np.uint8)


def coloured(ink: Gray, colour: bytes) -> Colour:
    """Join a page's ink to its colours."""
    small = cv2.imdecode(np.frombuffer(colour, np.uint8), cv2.IMREAD_COLOR) if colour else None
    if small is None:
        return np.asarray(cv2.cvtColor(ink, cv2.COLOR_GRAY2BGR), np.uint8)
    # Colour goes where the ink is, so that thin blue letters are blue and the paper round them is white.
    shade = cv2.cvtColor(small, cv2.COLOR_BGR2GRAY).astype(np.float32)[..., None]
    tint = cv2.resize((small - shade) / (270 - shade), ink.shape[::-1], interpolation=cv2.INTER_LINEAR)
    # The ink's contrast may have been stretched, which the small picture can undo.
    coarse = resized(ink, small.shape[1::-1]).ravel().astype(np.float32)
    gain, offset = np.linalg.lstsq(np.c_[coarse, np.ones_like(coarse)], shade.ravel())[0]
    if 255 * gain + offset > 248:  # It was not, and white paper must stay white.
        gain, offset = np.float32(1), np.float32(0)
    fine = ink[..., None] * gain + offset
    return np.asarray((fine + tint * (258 - fine)).clip(0, 255), np.uint8)
