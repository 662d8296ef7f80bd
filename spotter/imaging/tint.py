"""A page's colours: a small JPEG that tints its grey ink."""

import cv2
import numpy as np

from spotter.core.arrays import Colour, Gray
from spotter.imaging.resize import resized, sized

_COLOUR_SIDE = 300  # The eye takes detail from the ink, and needs little of it in colour.
_FAINTEST_COLOUR = 14  # Channels closer than this are a scanner's tint.


def pack_colour(picture: Colour, aspect: float) -> bytes:
    """`picture` is BGR or BGRx, of any shape; `aspect` is the page's width over its height."""
    width, height = sized(aspect, _COLOUR_SIDE)
    sampled = cv2.resize(picture, (2 * width, 2 * height), interpolation=cv2.INTER_NEAREST)
    small = cv2.resize(sampled, (width, height), interpolation=cv2.INTER_AREA)
    blue, green, red = cv2.split(small)[:3]
    if max(cv2.norm(green, other, cv2.NORM_INF) for other in (blue, red)) < _FAINTEST_COLOUR:
        return b""
    return cv2.imencode(".jpg", cv2.merge([blue, green, red]), [cv2.IMWRITE_JPEG_QUALITY, 70])[1].tobytes()


def coloured(ink: Gray, colour: bytes) -> Colour:
    """Join a page's ink to its colours."""
    small = cv2.imdecode(np.frombuffer(colour, np.uint8), cv2.IMREAD_COLOR) if colour else None
    if small is None:
        return np.asarray(cv2.cvtColor(ink, cv2.COLOR_GRAY2BGR), np.uint8)
    # Colour goes where the ink is, so that thin blue letters are blue and the paper round them is white.
    shade = cv2.cvtColor(small, cv2.COLOR_BGR2GRAY).astype(np.float32)[..., None]
    tint = cv2.resize((small - shade) / (270 - shade), ink.shape[::-1], interpolation=cv2.INTER_LINEAR)
    # The ink's contrast may have been stretched, which the small picture can undo.
    coarse = resized(ink, small.shape[1::-1]).ravel().astype(np.float32)
    gain, offset = np.linalg.lstsq(np.c_[coarse, np.ones_like(coarse)], shade.ravel())[0]
    if 255 * gain + offset > 248:  # It was not, and white paper must stay white.
        gain, offset = np.float32(1), np.float32(0)
    fine = ink[..., None] * gain + offset
    return np.asarray((fine + tint * (258 - fine)).clip(0, 255), np.uint8)
