"""Sets a text as large as it fits into a rectangle."""

import re
from bisect import bisect
from collections.abc import Sequence

import numpy as np

from spotter.documents.words import UNSPACED
from spotter.live.sinks.lettering import LINE, lettering, text_width
from streams.frame import Pixels

_MEASURED = 64  # The size at which words are measured. Their width at any other is in proportion.
_SMALLEST = 7  # Pixels. What does not fit even so is cut off.
_LEADING = 1.2
_PIECE = re.compile(rf"{UNSPACED.pattern}[、。，：；！？）」』]*\s*|(?:(?!{UNSPACED.pattern})\S){{1,40}}\s*")

Piece = tuple[str, float, float]
"""Up to where a line may break, and its width in ems, with and without the space after it."""


def _ems(text: str) -> float:
    return text_width(text, _MEASURED) / _MEASURED


def _lines(paragraphs: Sequence[Sequence[Piece]], room: float) -> list[str]:
    lines = []
    for pieces in paragraphs:
        lines.append("")
        used = 0.0
        for text, advance, width in pieces:
            if used and used + width > room:
                lines.append("")
                used = 0.0
            lines[-1] += text
            used += advance
    return lines


def typeset(text: str, width: int, height: int, largest: int, centred: bool) -> Pixels:
    """The text's coverage, 0 to 255, in an array of this size."""
    paragraphs = [
        [(piece, _ems(piece), _ems(piece.rstrip())) for piece in _PIECE.findall(paragraph)]
        for paragraph in text.strip().splitlines()
    ]
    widest = max((piece[2] for pieces in paragraphs for piece in pieces), default=0)

    def overflows(size: int) -> bool:
        return widest * size > width or len(_lines(paragraphs, width / size)) * _LEADING * size > height

    size = _SMALLEST + bisect(range(_SMALLEST + 1, largest + 1), False, key=overflows)
    lines = _lines(paragraphs, width / size)[: max(int(height / (_LEADING * size)), 1)]
    spare = (height - len(lines) * _LEADING * size) / 2 if centred or len(lines) == 1 else 0
    rim = round(LINE * size)  # Accents and tails reach beyond their line.
    cover = np.zeros((height + 3 * rim, width), np.uint8)
    for number, line in enumerate(lines):
        # Hinting makes small letters a little wider than their proportion.
        sizes = (each for each in range(size, _SMALLEST, -1) if text_width(line.rstrip(), each) <= width)
        letters = lettering(line.rstrip(), next(sizes, _SMALLEST))[:, :width]
        y = rim + round(spare + (number + 0.5) * _LEADING * size - len(letters) / 2)
        x = (width - letters.shape[1]) // 2 if centred else 0
        place = cover[y : y + len(letters), x : x + letters.shape[1]]
        np.maximum(place, letters, out=place)
    return cover[rim : rim + height]
