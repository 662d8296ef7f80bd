"""Guesses why a frame shows no page."""

from typing import Literal

import cv2
import numpy as np

from spotter.core.arrays import Gray

Hint = Literal["dark", "bright", "blurred", "far"]

_SIDE = 640  # Frames are judged at this size, so that one set of thresholds serves every camera.
_DARK = 70  # Grey level of the brightest hundredth, below which even paper is lost in noise.
_BURNT = 225  # Grey level of the darkest print, above which glare has eaten it.
_SMALL_SHEET = 0.005, 0.12  # Shares of the frame between which a bright rectangle is a distant page.
_RECTANGULAR = 0.75  # Share of its enclosing rectangle that a sheet fills, in any usual perspective.
_SOFT = 0.66  # Share of an edge's slope that survives more blur, above which it was blurred already.
_LEAST_SLOPE = 6  # In Sobel units. A frame with no steeper edge is of a bare wall or desk.


def hint(luma: Gray) -> Hint | None:
    scale = min(_SIDE / max(luma.shape), 1)
    size = max(round(luma.shape[1] * scale), 1), max(round(luma.shape[0] * scale), 1)
    small = np.asarray(cv2.resize(luma, size, interpolation=cv2.INTER_AREA), np.uint8)
    darkest, lightest = np.percentile(small[::2, ::2], (0.5, 99))
    if lightest < _DARK:
        return "dark"
    if darkest > _BURNT:
        return "bright"
    if _shows_small_sheet(small):
        return "far"
    return "blurred" if _softness(small) > _SOFT else None


def _shows_small_sheet(small: Gray) -> bool:
    """Whether the largest of the brightest things is a small rectangle."""
    smooth = cv2.blur(cv2.dilate(small, np.ones((3, 3), np.uint8)), (5, 5))
    _, bright = cv2.threshold(smooth, 0.8 * float(smooth.max()), 255, cv2.THRESH_BINARY)
    bright = cv2.morphologyEx(
        bright, cv2.MORPH_OPEN, np.ones((11, 11), np.uint8)
    )  # Cuts off pens and cables.
    outlines, _ = cv2.findContours(bright, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    if not outlines:
        return False
    sheet = max(outlines, key=cv2.contourArea)
    area, (_, sides, _) = cv2.contourArea(sheet), cv2.minAreaRect(sheet)
    x, y, width, height = cv2.boundingRect(sheet)
    return (
        _SMALL_SHEET[0] < area / small.size < _SMALL_SHEET[1]
        and area > _RECTANGULAR * sides[0] * sides[1]
        and max(sides) < 2.5 * min(sides)
        and min(x, y, small.shape[1] - x - width, small.shape[0] - y - height) > 0
    )


def _softness(small: Gray) -> float:
    """Of the steepest edges, in the direction where they are softest: motion smears only one."""
    slopes = []
    for sigma in (0.5, 2.0):
        blurred = cv2.GaussianBlur(small.astype(np.float32), (0, 0), sigma)
        across, down = (cv2.Sobel(blurred, cv2.CV_32F, dx, 1 - dx)[::2, ::2] for dx in (1, 0))
        directions = np.abs([across, down, (across + down) * 0.707, (across - down) * 0.707])
        slopes.append(np.percentile(directions.reshape(4, -1), 99.9, axis=1))
    before, after = slopes
    return float((after / before.clip(1e-3)).max()) if before.max() > _LEAST_SLOPE else 0.0
