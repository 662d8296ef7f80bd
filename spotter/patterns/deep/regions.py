"""Candidate regions: boxes around ink that belongs together, at several ideas of how near is together."""

import cv2
import numpy as np

from spotter.core.arrays import Gray, Integers
from spotter.features.pyramid import Pyramid
from spotter.imaging.resolution import INK_PIXELS
from spotter.patterns.hit import iou

_MOST = 24  # For an ordinary page.
_INK = 40  # Shades darker than the paper.
_LETTER = 9  # Ink no taller than this, in pixels at half resolution, may be a letter or a word.
_GAPS = 1, 3, 7, 15  # Pixels at half resolution that are bridged.
_NARROWEST, _SHORTEST = 10, 18
_LONGEST = 7  # The greatest ratio of sides. Anything longer is a rule or a line of text.


def regions(bared: Gray) -> Integers:
    """Rows of left, top, right and bottom in pixels, for a page without its running text."""
    half = Pyramid(bared).level(1)
    ink = (half < np.quantile(half[::4, ::4], 0.8) - _INK).astype(np.uint8)
    _, labels, stats, _ = cv2.connectedComponentsWithStats(ink)
    tall = (stats[:, cv2.CC_STAT_HEIGHT] > _LETTER).astype(np.uint8).take(np.asarray(labels, np.int32)) & ink
    weight = cv2.integral(tall * np.uint8(7) + ink)
    found = []
    for mask in tall, ink:
        for gap in _GAPS:
            joined = cv2.dilate(np.pad(mask, gap // 2), np.ones((gap, gap), np.uint8))
            for contour in cv2.findContours(joined, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
                x, y, width, height = cv2.boundingRect(contour)
                right, bottom = x + width - gap + 1, y + height - gap + 1
                short, long = sorted((right - x, bottom - y))
                if short >= _NARROWEST and _SHORTEST <= long <= _LONGEST * short:
                    inside = weight[bottom, right] - weight[y, right] - weight[bottom, x] + weight[y, x]
                    found.append((inside / long, (x, y, right, bottom)))
    chosen: list[tuple[int, int, int, int]] = []
    for _, box in sorted(found, reverse=True):
        if len(chosen) < _MOST * max(bared.size / INK_PIXELS, 1) and all(
            iou(box, old) < 0.85 for old in chosen
        ):
            chosen.append(box)
    return np.minimum(2 * np.array(chosen, np.int64).reshape(-1, 4), bared.shape[::-1] * 2)
