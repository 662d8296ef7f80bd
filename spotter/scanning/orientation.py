"""Which way up a page is, from its lines of text."""

import math

import cv2
import numpy as np

from spotter.core.arrays import Colour, Doubles, Singles
from spotter.imaging.resize import scaled
from spotter.scanning.lines import without_print

SIDE = 1000
"""Of the picture in which lines are looked at."""
CLEAR_LINES = 0.5
"""The `horizontality` from which lines plainly run across."""
_SURE = 5.0  # Standard errors by which the two cues together must agree, to turn a page over.
_STRIPS = 6


def strokes_of(page: Colour) -> Singles:
    """How dark the fine marks are, from 0 to 1, with no pictures, rules or paper grain."""
    gray = np.asarray(cv2.cvtColor(scaled(page, SIDE / max(page.shape[:2])), cv2.COLOR_BGR2GRAY), np.uint8)
    paper = without_print(gray, 13)
    marks = cv2.subtract(np.full_like(gray, 241), cv2.divide(gray, paper, scale=255))
    for rule in ((1, 61), (61, 1)):
        lines = cv2.morphologyEx(marks, cv2.MORPH_OPEN, np.ones(rule, np.uint8))
        marks = cv2.subtract(marks, lines)
    marks[paper < 0.6 * cv2.dilate(paper, np.ones((61, 61), np.uint8))] = 0
    down, across = (round(0.06 * side) + 1 for side in marks.shape)
    return np.pad(marks[down:-down, across:-across], ((down, down), (across, across))) / np.float32(255)


def horizontality(strokes: Singles) -> float:
    """Above 0 if lines run across the picture, and below if they run down it."""
    smooth = cv2.GaussianBlur(np.sqrt(strokes), (0, 0), 1.5)
    across = cv2.norm(np.diff(cv2.blur(smooth, (51, 1)), axis=0), cv2.NORM_L2SQR)
    down = cv2.norm(np.diff(cv2.blur(smooth, (1, 51)), axis=1), cv2.NORM_L2SQR)
    return math.log((across + 1e-3) / (down + 1e-3))


def turns_to_upright(pages: list[Singles], usual: int) -> int:
    """Anticlockwise quarter turns. Where the text does not say, they are the `usual`."""
    lines = float(np.mean([horizontality(page) for page in pages]))
    turns = usual if abs(lines) < CLEAR_LINES or (lines < 0) == usual % 2 else int(lines < 0)
    cues = [_cues(np.rot90(page, turns)) for page in pages]
    ascenders, margins = (_significance(np.concatenate(each)) for each in zip(*cues, strict=True))
    # A page that had to be turned has no side that is likelier to be its top.
    is_upside_down = ascenders + margins / 2 < 0
    if turns == usual:
        is_upside_down = max(ascenders, margins) < -1 and ascenders + margins < -_SURE
    return (turns + 2 * is_upside_down) % 4 if abs(lines) >= CLEAR_LINES else usual


def _significance(values: Doubles) -> float:
    return float(values.sum() / math.sqrt(values @ values + 1e-9))


def _runs(flags: np.ndarray) -> np.ndarray:
    return np.flatnonzero(np.diff(np.r_[0, flags, 0])).reshape(-1, 2)


def _cues(strokes: Singles) -> tuple[Doubles, Doubles]:
    """Both are positive on upright text: more letters rise than hang, and lines are flush left."""
    rising = []
    for strip in np.array_split(strokes, _STRIPS, axis=1):
        profile = strip.mean(axis=1)
        peaks = cv2.dilate(profile[:, None], np.ones((15, 1), np.uint8))[:, 0]
        for top, bottom in _runs((profile > 0.45 * peaks) & (peaks > 0.01)):
            reach = max((bottom - top) // 2, 2) + 1
            if bottom - top >= 3 and top >= reach:
                above, below = (
                    profile[top - reach : top - 1].sum(),
                    profile[bottom + 1 : bottom + reach].sum(),
                )
                rising.append((above - below) / (above + below + 0.01))
    profile = strokes.mean(axis=1)
    peaks = cv2.dilate(profile[:, None], np.ones((15, 1), np.uint8))[:, 0]
    inked = (np.flatnonzero(strokes[a:b].max(axis=0) > 0.08) for a, b in _runs(profile > 0.5 * peaks + 1e-3))
    ends = np.array([columns[[0, -1]] for columns in inked if len(columns)]).reshape(-1, 2)
    level = (np.abs(np.diff(ends, axis=0)) < 6).astype(float)
    return np.array(rising, float), level[:, 0] - level[:, 1]
