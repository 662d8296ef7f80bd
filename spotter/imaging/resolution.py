"""How finely a page is kept."""

import math
from itertools import pairwise

import cv2
import numpy as np

from spotter.core.arrays import Doubles, Gray
from spotter.imaging.resize import scaled

INK_DPI = 105
INK_PIXELS = 1_050_000
"""The ink of an ordinary page: A4 or Letter at about 105 dpi, where body text is still legible."""
MAX_INK_PIXELS = 32 * INK_PIXELS
"""Room for A0 at the same resolution, twice over."""


_LONGEST_PAGE = 2.0  # Its long side over its short one.
_FINE_PRINT = 1.15  # Detail lost over detail kept, beyond which print needs twice the resolution.
_FINE_SHARE = 0.25  # Of a page's inked parts that must be so fine.
_LARGEST_SCAN = 45_000_000  # Pixels: more than A4 at 600 dpi. A larger picture is a large sheet...
_LARGE_SHEET_SCALE = 1 / 3  # ...and is seldom scanned at over 300 dpi.


def fit_ink(page: Gray) -> Gray:
    """Bring a page to the size of its ink, which goes by how fine its print is and never by a dpi tag."""
    scale = math.sqrt(INK_PIXELS / page.size)
    # A long strip, such as a receipt or a scrolled screenshot, is as many pages in a row.
    scale = max(scale, min(scale * math.sqrt(max(page.shape) / min(page.shape) / _LONGEST_PAGE), 1))
    scale = min(scale, math.sqrt(MAX_INK_PIXELS / page.size))
    if scale > 0.87:
        return page if scale < 1.15 else scaled(page, scale)
    if page.size > _LARGEST_SCAN:
        scale = max(scale, _LARGE_SHEET_SCALE)
    while scale < 1:
        ink = scaled(page, scale)
        if 4 * ink.size > MAX_INK_PIXELS or not _too_fine(scaled(page, 2 * scale), ink):
            return ink
        scale *= 2
    return page


def _too_fine(finer: Gray, ink: Gray) -> bool:
    """Judged part by part, since a poster's small print lies among headlines and pictures."""
    lost, kept = _detail(finer), _detail(ink)
    inked = kept > 0.2 * kept.max()
    return bool(inked.any() and np.mean(lost[inked] > _FINE_PRINT**2 * kept[inked]) > _FINE_SHARE)


def _detail(image: Gray) -> Doubles:
    """The squared contrast that halving would lose, in each of 8 by 8 parts."""
    blurred = cv2.GaussianBlur(image, (5, 5), 1.0)
    rows, columns = (np.linspace(0, side, 9).astype(int) for side in image.shape)
    parts = [(slice(*down), slice(*across)) for down in pairwise(rows) for across in pairwise(columns)]
    return np.array([cv2.norm(image[p], blurred[p], cv2.NORM_L2SQR) / max(image[p].size, 1) for p in parts])
