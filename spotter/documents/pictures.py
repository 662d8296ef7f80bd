"""The forms in which callers give a picture."""

import os
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from spotter.core.arrays import Colour, Gray, LazyColour
from spotter.errors import SpotterError
from spotter.imaging.convert import to_eight_bits

Picture = NDArray[Any] | str | os.PathLike[str] | bytes
"""A grey, BGR or BGRA array, a picture file, or such a file's bytes."""


def as_colour(picture: Picture) -> Colour:
    if isinstance(picture, str | os.PathLike | bytes):
        from spotter.documents.images import read_colour

        return read_colour(picture)
    gray = as_gray(picture)  # Which also refuses what is no picture.
    if picture.shape[2:] == (3,):
        return np.ascontiguousarray(picture if picture.dtype == np.uint8 else to_eight_bits(picture))
    return np.asarray(cv2.cvtColor(gray, cv2.COLOR_GRAY2BGR), np.uint8)


def as_gray(picture: Picture) -> Gray:
    if isinstance(picture, str | os.PathLike | bytes):
        from spotter.documents.images import read_image

        return read_image(picture)
    array = np.asarray(picture)
    if array.ndim < 2 or array.shape[2:] not in ((), (1,), (3,), (4,)) or array.dtype.kind not in "buif":
        raise SpotterError(f"an image must be a grey or BGR array, not {array.dtype} of shape {array.shape}")
    if not array.size:
        raise SpotterError("the image is empty")
    array = array if array.dtype == np.uint8 else to_eight_bits(array)
    if array.ndim == 2 or array.shape[2] == 1:
        return array.reshape(array.shape[:2])
    gray = np.asarray(cv2.cvtColor(array, cv2.COLOR_BGR2GRAY), np.uint8)
    if array.shape[2] == 4:  # On white.
        gray = ~np.asarray(cv2.multiply(~gray, array[..., 3].copy(), scale=1 / 255), np.uint8)
    return gray


def colour_of(picture: Picture) -> LazyColour:
    """Of a picture that `as_gray` accepts."""
    if isinstance(picture, str | os.PathLike | bytes):
        from spotter.documents.images import read_colour

        return lambda: read_colour(picture)
    array = np.asarray(picture)
    if array.shape[2:] in ((), (1,)):
        return None
    return lambda: np.ascontiguousarray(
        array[..., :3] if array.dtype == np.uint8 else to_eight_bits(array)[..., :3]
    )
