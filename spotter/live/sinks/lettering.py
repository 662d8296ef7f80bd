"""Sets a line of text in any script, from the fonts that the machine has."""

import math
import shutil
import subprocess
import unicodedata
from contextlib import suppress
from functools import cache, lru_cache
from itertools import groupby

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from streams.frame import Pixels

# Pillow finds these by name, and falls back on none by itself. Plain faces first, then the widest coverage.
_FONTS = (
    *("segoeui.ttf", "Helvetica.ttc", "NotoSans-Regular.ttf", "DejaVuSans.ttf"),
    *("msyh.ttc", "malgun.ttf", "Nirmala.ttf", "Nirmala.ttc", "LeelawUI.ttf", "Arial Unicode.ttf"),
)
LINE = 1.5
"""The height of a line's picture, in ems."""
_PROBE_SIZE = 16
_UNASSIGNED = "\U0010fffd"  # Draws as the box that a font shows for what it lacks.


@lru_cache(maxsize=64)
def _font(file: str | None, size: int) -> ImageFont.FreeTypeFont:
    font = ImageFont.truetype(file, size) if file else ImageFont.load_default(size)
    assert isinstance(font, ImageFont.FreeTypeFont)
    return font


@cache
def _installed(name: str) -> str | None:
    with suppress(OSError):
        return str(ImageFont.truetype(name).path)
    return None


@lru_cache(maxsize=4096)
def _has(file: str | None, letter: str) -> bool:
    try:
        font = _font(file, _PROBE_SIZE)
    except OSError:  # A bitmap font, as for colour emoji, has only its own sizes.
        return False
    return bytes(font.getmask(letter)) != bytes(font.getmask(_UNASSIGNED))


@lru_cache(maxsize=4096)
def _font_for(letter: str) -> str | None:
    for file in filter(None, map(_installed, _FONTS)):
        if _has(file, letter):
            return file
    if matcher := shutil.which("fc-match"):
        query = [matcher, "--format=%{file}", f"sans:charset={ord(letter):x}"]
        file = subprocess.run(query, capture_output=True, text=True, check=False).stdout
        if file and _has(file, letter):
            return file
    return None


def _runs(text: str) -> list[tuple[str | None, str]]:
    """Stretches of one font, as long as can be, since shaping and direction work only within one."""
    files: list[str | None] = []
    for letter in text:
        stays = files and not (letter.isascii() and letter.isalpha()) and _has(files[-1], letter)
        files.append(files[-1] if stays else _font_for(letter))
    runs = groupby(zip(files, text, strict=True), key=lambda pair: pair[0])
    return [(file, "".join(letter for _, letter in run)) for file, run in runs]


def _printable(text: str) -> str:
    return "".join(each if each.isprintable() else " " for each in unicodedata.normalize("NFC", text))


def text_width(text: str, size: int) -> float:
    return sum(_font(file, size).getlength(run) for file, run in _runs(_printable(text)))


def lettering(text: str, size: int, room: float = math.inf) -> Pixels:
    """The text's coverage, 0 to 255. What is wider than `room` loses its start: a path's end says most."""
    text = _printable(text)
    kept = len(text)
    while True:
        runs = [
            (_font(file, size), run) for file, run in _runs(text if kept == len(text) else "…" + text[-kept:])
        ]
        widths = [font.getlength(run) for font, run in runs]
        if sum(widths) <= room or kept <= 1:
            break
        kept = max(1, min(kept - 1, int(kept * room / sum(widths))))
    image = Image.new("L", (int(sum(widths)) + 1, round(LINE * size)))
    pen, x = ImageDraw.Draw(image), 0.0
    for (font, run), width in zip(runs, widths, strict=True):
        pen.text((x, 1.1 * size), run, fill=255, font=font, anchor="ls")
        x += width
    return np.asarray(image)
