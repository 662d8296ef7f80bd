"""A page's true place, given by its four corners in the frame."""

import math
import re
from collections.abc import Mapping

import cv2
import numpy as np

from spotter.core.arrays import Doubles
from spotter.evaluation.regions import PAGE, is_convex

COLUMNS = tuple(f"{corner}_{axis}" for corner in ("tl", "tr", "br", "bl") for axis in "xy")


def read_corners(cells: Mapping[str, str]) -> Doubles | None:
    """The homography that the cells in `COLUMNS` imply, or None if all are empty. Raises ValueError."""
    missing = [column for column in COLUMNS if not cells.get(column)]
    if len(missing) == len(COLUMNS):
        return None
    if missing:
        raise ValueError(f"the corners need all eight numbers, and lack {', '.join(missing)}")
    corners = np.reshape([_pixels(column, cells[column]) for column in COLUMNS], (4, 2))
    if not is_convex(corners):
        raise ValueError("the corners tl, tr, br and bl must go round a convex shape, in that order")
    return np.asarray(cv2.getPerspectiveTransform(PAGE.astype(np.float32), corners.astype(np.float32)), float)


def _pixels(column: str, text: str) -> float:
    if re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", text):
        raise ValueError(f"{column} is {text!r}, whose comma may mark decimals or thousands; use a point")
    try:
        number = float(text.replace(",", ".").replace("−", "-"))
    except ValueError:
        number = math.nan
    if not abs(number) < 1e9:
        raise ValueError(f"{column} must be a number of pixels, not {text!r}")
    return number
