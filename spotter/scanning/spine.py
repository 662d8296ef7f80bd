"""Where the two pages of an open book meet."""

from typing import NamedTuple

import cv2
import numpy as np

from spotter.core.arrays import Colour, Singles
from spotter.imaging.resize import resized
from spotter.scanning.lines import logarithm
from spotter.scanning.orientation import CLEAR_LINES, horizontality


class SpineThresholds(NamedTuple):
    least_aspect: float = 1.1  # Of a spread.
    off_centre: float = 0.08  # Of the width, for a gutter's shadow...
    binding_off_centre: float = 0.2  # ...and for one as dark as a binding, since a page may be lifted.
    gutter: float = 0.025  # In log brightness, by which a gutter is darker than the pages.
    binding: float = 0.15
    margin: float = 0.08  # Of the width: within this of the spine, each page has a column with no print.
    widest_binding: float = 0.1  # Of a page's width.
    teeth: int = 10  # The fewest that a binding has.
    blank: float = 0.05  # Of the width: a blank band in the middle that parts two pages with no shadow.


SPINE = SpineThresholds()
_WIDTH, _BANDS, _SLANT = 400, 16, 32


def find_spine(spread: Colour, strokes: Singles) -> tuple[float, float] | None:
    """Where it meets the top and the bottom of a flattened picture, as fractions. None for a single page."""
    if spread.shape[1] < SPINE.least_aspect * len(spread) or (lines := horizontality(strokes)) < -CLEAR_LINES:
        return None  # Lines that run along the middle are those of a folded sheet.
    shades = logarithm(resized(np.asarray(cv2.cvtColor(spread, cv2.COLOR_BGR2GRAY)), (_WIDTH, _BANDS)))
    reach = round(SPINE.margin * _WIDTH)
    valleys = cv2.morphologyEx(shades, cv2.MORPH_BLACKHAT, np.ones((1, 2 * reach + 1), np.uint8))
    # On the flank of a shadow, a gutter is no minimum, but the shades still bend there.
    flanks = (np.roll(shades, reach // 3, axis=1) + np.roll(shades, -(reach // 3), axis=1)) / 2
    valleys = np.maximum(valleys, flanks - shades)
    printed = cv2.resize((strokes > 0.05).astype(np.float32), (_WIDTH, _BANDS), interpolation=cv2.INTER_AREA)

    # Every line near the middle: (centres, slants, bands).
    span = round(SPINE.binding_off_centre * _WIDTH)
    centres, slants = np.arange(-span, span + 1) + _WIDTH // 2, np.arange(-_SLANT, _SLANT + 1)
    bands = np.arange(_BANDS)
    columns = np.rint(centres[:, None, None] + slants[:, None] * ((bands + 0.5) / _BANDS - 0.5)).astype(int)
    depths = valleys[bands, columns]
    # Unlike a figure or a rule, a spine runs through the top and bottom margins too.
    darkness = np.minimum(np.quantile(depths, 0.2, axis=-1), 2 * depths[..., [0, -1]].min(axis=-1))
    is_central = np.abs(centres - _WIDTH / 2)[:, None] <= SPINE.off_centre * _WIDTH
    is_dark = darkness > np.where(is_central, SPINE.gutter, SPINE.binding)
    blank = (printed[bands, columns].mean(axis=-1) < 0.01).astype(np.uint8)
    window = np.ones((reach, 1), np.uint8)
    has_margins = (cv2.dilate(blank, window, anchor=(0, 0)) > 0) & (
        cv2.dilate(blank, window, anchor=(0, reach - 1)) > 0
    )
    scores = np.where(is_dark & has_margins, darkness + depths.mean(axis=-1), 0)
    centre, slant = np.unravel_index(scores.argmax(), scores.shape)
    if scores[centre, slant]:
        top, bottom = (centres[centre] + 0.5 + slants[slant] * np.array([-0.5, 0.5])) / _WIDTH
        return float(top), float(bottom)
    # A book that is pressed flat has no shadow, but two blocks of print with a blank band in the middle.
    left, right = np.split(printed[1:-1].mean(axis=0), 2)
    half = round(SPINE.blank * _WIDTH / 2)
    if (
        np.quantile([left[-half:], right[:half]], 0.85) < 0.002
        and min(np.median(left), np.median(right)) > 0.005
    ):
        return (0.5, 0.5) if lines > 0 else None
    return None


def binding_width(page: Colour) -> float:
    """The share of a flat page that a comb or a spiral takes along its left side, or 0.

    It stands above the paper and so looks different from elsewhere, which would pass for other print.
    """
    gray = cv2.cvtColor(page[:, : round(SPINE.widest_binding * page.shape[1])], cv2.COLOR_BGR2GRAY)
    dark = gray < 0.6 * cv2.dilate(gray.max(axis=1, keepdims=True), np.ones((31, 1), np.uint8))
    shares = dark.mean(axis=0)
    if not len(found := np.flatnonzero(shares > 0.2)) or found[0] > len(shares) / 3:
        return 0
    clear = found[0] + np.flatnonzero(shares[found[0] :] < 0.03)
    teeth = np.flatnonzero(np.diff(dark[:, found[0] : found[0] + 6].any(axis=1)))
    if not len(clear) or len(teeth) < 2 * SPINE.teeth or np.ptp(teeth) < 0.8 * len(page):
        return 0
    return float(clear[0] / page.shape[1] + 0.005)
