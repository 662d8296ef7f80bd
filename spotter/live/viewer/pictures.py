"""Pictures to and from browsers. All of it is for worker threads."""

import math

import cv2
import numpy as np

from spotter.core.arrays import Box
from spotter.errors import SpotterError
from spotter.results import Spot
from spotter.scanning.flattening import frame_places
from streams.frame import Pixels

MAX_BYTES = 16 * 2**20
"""Of an uploaded frame. A 4K JPEG has about 3 MB."""
MAX_PIXELS = 36_000_000
"""Of an uploaded frame: a little over 8K video."""

_CELL = 8  # The flattened view's sides are multiples of this, so that they seldom change.


def jpeg(picture: Pixels, quality: int = 82) -> bytes:
    done, encoded = cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, quality])
    if not done:
        raise SpotterError("the picture could not be encoded")
    return encoded.tobytes()


def mask_png(mask: Pixels) -> bytes:
    """Black, with the mask as its alpha."""
    return cv2.imencode(".png", cv2.merge([np.zeros_like(mask)] * 3 + [mask]))[1].tobytes()


def shrunk(picture: Pixels, side: int) -> Pixels:
    """Halved until it is under twice `side`. Any other ratio costs more than encoding what it saves."""
    while max(picture.shape[:2]) >= 2 * side and min(picture.shape[:2]) > 1:
        picture = np.asarray(
            cv2.resize(picture, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA), np.uint8
        )
    return picture


def flatten(picture: Pixels, spot: Spot, side: int) -> tuple[Pixels, Box] | None:
    """The box of the page that is in view, upright and at most `side` across, as the camera sees it."""
    region = spot.region
    if len(region) < 3 or (extent := np.ptp(region, axis=0)).min() <= 0:
        return None
    low, middle, step = region.min(axis=0), region.mean(axis=0), 1e-3
    at, right, below = spot.to_frame(middle + np.array([(0, 0), (step, 0), (0, step)]))
    wanted = extent * (math.dist(at, right), math.dist(at, below)) / step  # As fine as the frame is.
    cells = np.ceil(wanted * min(side / max(wanted.max(), 1), 1) / _CELL).astype(int).clip(1)
    left, top, right, bottom = np.concatenate([low, low + extent]).tolist()
    places = frame_places(spot.warp, (cells * _CELL).tolist(), (left, top, right, bottom))
    flat = cv2.remap(picture, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return np.asarray(flat, np.uint8), (left, top, right, bottom)
