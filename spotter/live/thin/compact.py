"""A frame in a few kilobytes: Retinex takes out the light, Otsu makes it bilevel, JBIG2 or G4 packs it."""

import io
import math
from typing import Literal

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from spotter.core.arrays import Gray
from spotter.documents.pictures import Picture, as_gray
from spotter.imaging.resize import resized
from spotter.live.thin.jbig2 import write_jbig2
from spotter.live.thin.wire import wrap

Coding = Literal["jbig2", "g4"]

BUDGET = 8000
"""Bytes in a query."""
_SMALLEST_BUDGET = 500
_MOST_PIXELS = 1920 * 1080  # A whole page is legible at this size.
_SURROUND = 0.008  # Retinex's Gaussian, as a share of the frame's long side.
_SURROUND_SHRINK = 4  # The light is smooth, so it is estimated on a smaller picture.
_DARK = 8  # Added to both sides of the ratio, so that noise in the shadows is not taken for ink.
_GAIN = 400  # Grey levels to a unit of log reflectance.
_PAPER = 95  # The percentile of the light that is taken for well-lit paper.
_FADE = 2  # Duller surfaces fade with this power of their light, or a desk's grain takes most of the bytes.
_LIT_SHARE = 0.1  # A surface that holds this much of what is so well lit is paper all over.
_LETTER = 5  # Gray of the smaller picture that cover a stroke.
_STEP = 0.1  # In log light over two such pixels: more than a shadow's edge, less than a sheet's.
_BOLDEST = 80  # Otsu sees nothing darker, or the edges of things would lift its threshold above faint print.
_FAINTEST = 20  # Otsu would split even blank paper in two.
_BYTES_PER_EDGE = {"jbig2": 0.16, "g4": 0.235}  # On the low side, so as not to pass over a size that fits.
_SHRINKING = 0.6  # Bytes rise as about the 1.5th power of the scale.
_MARGIN = 0.97  # Aiming under the budget saves a further try.


def retinex(gray: Gray) -> Gray:
    """How much darker than its surround each pixel is: the negative log of reflectance, from 0 up."""
    height, width = gray.shape
    size = max(width // _SURROUND_SHRINK, 1), max(height // _SURROUND_SHRINK, 1)
    logs = np.log(np.arange(256, dtype=np.float32) + _DARK)
    small = cv2.resize(gray, size, interpolation=cv2.INTER_AREA).astype(np.float32)
    light = np.log(cv2.GaussianBlur(small, (0, 0), _SURROUND * max(size)) + _DARK)
    darker = cv2.resize(light, (width, height)) - cv2.LUT(gray, logs)
    darker *= cv2.resize(np.exp(-_FADE * _dullness(np.log(small + _DARK), light)), (width, height))
    return np.asarray(cv2.convertScaleAbs(np.maximum(darker, 0), alpha=_GAIN), np.uint8)


def _dullness(logs: NDArray[np.float32], light: NDArray[np.float32]) -> NDArray[np.float32]:
    """The log light that is missing, off the paper only. A sheet ends at a step, and a shadow at a slope."""
    missing = np.maximum(np.percentile(light, _PAPER) - light, 0)
    letter = np.ones((_LETTER, _LETTER), np.uint8)
    steps = cv2.morphologyEx(cv2.dilate(logs, letter), cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    count, surfaces = cv2.connectedComponents((steps < _STEP).view(np.uint8), connectivity=4)
    lit = np.bincount(surfaces[missing == 0], minlength=count)
    is_paper = lit > _LIT_SHARE * lit.sum()
    is_paper[0] = False  # The steps themselves.
    return missing * (cv2.morphologyEx(is_paper[surfaces].view(np.uint8), cv2.MORPH_CLOSE, letter) == 0)


def otsu(darkness: Gray) -> NDArray[np.bool_]:
    return darkness > max(cv2.threshold(np.minimum(darkness, _BOLDEST), 0, 1, cv2.THRESH_OTSU)[0], _FAINTEST)


def write_g4(black: NDArray[np.bool_]) -> bytes:
    """One strip of CCITT Group 4 in a TIFF file."""
    file = io.BytesIO()
    # Tag 262 makes 0 white, as in a fax: the codes for long runs are shorter that way round.
    Image.fromarray(~black).save(file, "TIFF", compression="group4", tiffinfo={262: 0}, strip_size=black.size)
    return file.getvalue()


_WRITERS = {"jbig2": write_jbig2, "g4": write_g4}


def compact_query(frame: Picture, coding: Coding = "jbig2", budget: int = BUDGET) -> bytes:
    """A query of at most `budget` bytes for an array or a picture file, shrunk as far as that needs."""
    if coding not in _WRITERS:
        raise ValueError(f"coding is {coding!r}, but must be one of {', '.join(_WRITERS)}")
    if budget < _SMALLEST_BUDGET:
        raise ValueError(f"budget is {budget}, but must be at least {_SMALLEST_BUDGET} bytes")
    gray = as_gray(frame)
    height, width = gray.shape
    scale = min(math.sqrt(_MOST_PIXELS / gray.size), 1)

    def size(scale: float) -> tuple[int, int]:
        return max(round(width * scale), 1), max(round(height * scale), 1)

    darkness = retinex(resized(gray, size(scale)))
    cost = _BYTES_PER_EDGE[coding]
    while True:
        black = otsu(resized(darkness, size(scale)))
        # Bytes go by the length of the outlines, which is far quicker to count than to code.
        edges = 1 + sum(int(np.count_nonzero(np.diff(black, axis=axis))) for axis in (0, 1))
        if (length := cost * edges) <= budget:
            query = wrap(_WRITERS[coding](black), (width, height))
            if (length := len(query)) <= budget:
                return query
            cost = length / edges
        scale *= (_MARGIN * budget / length) ** _SHRINKING
