"""A page as read from a file, whatever its format."""

from dataclasses import dataclass

import cv2
import numpy as np

from spotter.core.arrays import Box, Colour, Gray
from spotter.errors import SpotterError
from spotter.imaging.convert import stretch_contrast
from spotter.imaging.tint import pack_colour

MAX_PIXELS = 300_000_000
"""In one picture: more than A0 at 400 dpi."""

SUFFIXES = (
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".tif", ".tiff", ".webp", ".heic", ".heif"),
    *(".avif", ".bmp", ".gif", ".jp2", ".pbm", ".pgm", ".ppm", ".pnm"),
)
"""Those of picture files."""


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
class RenderedPage:
    gray: Gray
    colour: bytes = b""
    """A small JPEG, if the page has colour."""
    words: bytes = b""
    mm: tuple[float, float] | None = None
    label: str | None = None
    scanned: bool = True
    cropped: bool = False
    """It was cut out of a photograph."""


def page_of_picture(picture: Colour) -> RenderedPage:
    """One that was cut out of a photograph."""
    gray = stretch_contrast(np.asarray(cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY)))
    return RenderedPage(gray, pack_colour(picture, picture.shape[1] / len(picture)), cropped=True)


@dataclass(frozen=True)
class Comment:
    boxes: tuple[Box, ...]
    """One for each line that it marks."""
    text: str
    highlights: bool


@dataclass(frozen=True)
class Annotated:
    picture: Colour
    words: bytes
    comments: tuple[Comment, ...]


def check_size(width: int, height: int, max_pixels: int = MAX_PIXELS) -> None:
    if width * height > max_pixels:
        raise Unreadable(f"{width}x{height} is larger than the limit of {max_pixels:,} pixels")
