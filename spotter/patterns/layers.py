"""Lifting running text off a page, to bare the marks that it was printed over."""

import cv2
import numpy as np

from spotter.features.pyramid import Gray

_STROKE = 7  # Half the height, in pixels of ink, of a straight stroke that is too tall for a letter.
_LONGEST = 10  # Half the length beyond which a curve would no longer pass for straight.
_COLUMN = 8  # Lines of text are found in columns this wide.
_LINE = 13  # Columns in the shortest line of running text: 25 mm, so that a logo's own name stays.
_TEXT_INK = 12  # The mean darkness of the palest line of text.


def _strokes() -> list[Gray]:
    """Line segments in all directions but that of the text, whose serifs join up."""
    segments = []
    for angle in np.radians(np.linspace(30, 150, 9)):
        segment = np.zeros((2 * _LONGEST + 1,) * 2, np.uint8)
        steps = np.linspace(-1, 1, 6) * min(_STROKE / np.sin(angle), _LONGEST)
        segment[tuple(_LONGEST + np.rint(steps * f(angle)).astype(int) for f in (np.sin, np.cos))] = 1
        segments.append(segment)
    return segments


_SEGMENTS = _strokes()


def without_text(ink: Gray) -> Gray:
    """The page with only long strokes and solid areas left wherever there is a line of small print."""
    height, width = ink.shape
    strokes = cv2.morphologyEx(ink, cv2.MORPH_CLOSE, _SEGMENTS[0])
    for segment in _SEGMENTS[1:]:
        cv2.min(strokes, cv2.morphologyEx(ink, cv2.MORPH_CLOSE, segment), dst=strokes)
    columns = max(width // _COLUMN, 1)
    small = cv2.subtract(strokes, ink)[:, : columns * _COLUMN]
    lines = cv2.blur(cv2.resize(small, (columns, height), interpolation=cv2.INTER_AREA), (3, 3))
    lines = cv2.morphologyEx(lines, cv2.MORPH_CLOSE, np.ones((1, 3), np.uint8))
    lines = cv2.morphologyEx(lines, cv2.MORPH_OPEN, np.ones((1, _LINE), np.uint8))
    text = cv2.dilate((lines > _TEXT_INK).astype(np.uint8), np.ones((5, 3), np.uint8))
    text = cv2.resize(text, (width, height), interpolation=cv2.INTER_NEAREST)
    return np.asarray(cv2.copyTo(strokes, text, ink.copy()), np.uint8)
