"""Small round patches of ink, each centred on an edge and turned to face across it.

A page keeps a patch only where an edge is locally strongest. A pattern is covered with them along all its
edges and at many sizes, so that no detector has to fire twice at the same point on worn, overprinted ink.
"""

import math

import cv2
import numpy as np

from spotter.core.arrays import Gray, Records, Singles
from spotter.core.jit import helper, kernel
from spotter.core.linalg import centre, dot
from spotter.imaging.sampling import sample

RADIUS = 14.0  # In pixels of a level. The smallest pattern sought about fills one patch.
_BLUR = 1.4  # Hides half the step between samples, and between one size of the pattern and the next.
_FAINTEST = (
    4.0  # The least slope of an edge, in shades a pixel: a pale hairline is above it, paper grain below.
)
_NEARLY_STEEPEST = 0.6  # Of the steepest slope nearby. Wear can make such an edge the strongest.
_SPACING = 8  # Pixels from one of a page's patches to the next.


def _spiral(count: int) -> Singles:
    """Points that cover the disc evenly, a little closer in the middle, where errors of size matter least."""
    at = np.arange(count) + 0.5
    radius, angle = RADIUS * (at / count) ** 0.6, at * np.pi * (3 - np.sqrt(5))
    return np.array([radius * np.cos(angle), radius * np.sin(angle)], np.float32)


SAMPLES = _spiral(112)


ANCHOR = np.dtype([("x", "f4"), ("y", "f4"), ("direction", "f4")])


class Edges:
    """One level of a picture, blurred."""

    def __init__(self, image: Gray) -> None:
        self.blurred = np.asarray(cv2.GaussianBlur(image, (7, 7), _BLUR), np.uint8)

    def strongest(self, most: int) -> Records:
        """Anchors, spread further apart until there are at most so many."""
        spacing = _SPACING
        while len(anchors := _peaks(self.blurred, spacing)) > most:
            spacing = int(spacing * (len(anchors) / most) ** 0.7) + 1
        return anchors.view(ANCHOR).ravel()

    def all(self, usual: int, most: int) -> Records:
        """Anchors, wherever a worn copy's strongest edges are likeliest to lie."""
        dx, dy = cv2.spatialGradient(self.blurred)
        least = 8 * _FAINTEST  # Sobel's gain is 8.
        slope = cv2.magnitude(dx.astype(np.float32), dy.astype(np.float32))
        share = slope / np.maximum(cv2.dilate(slope, np.ones((5, 5), np.uint8)), least)
        y, x = np.nonzero((share > _NEARLY_STEEPEST) & (cv2.Canny(dx, dy, least, least, L2gradient=True) > 0))
        # When there are too many, every other pixel goes first.
        best = np.argsort(-share[y, x] - 0.3 * ((x + y) & 1), kind="stable")[
            : min(max(len(x) // 2, usual), most)
        ]
        x, y = x[best], y[best]
        return np.column_stack([x, y, np.arctan2(dy[y, x], dx[y, x])]).astype(np.float32).view(ANCHOR).ravel()

    def patches(self, anchors: Records) -> Singles:
        """One row of samples for each anchor, with no mean and of unit length."""
        out = np.empty((len(anchors), SAMPLES.shape[1]), np.float32)
        _patches(self.blurred, anchors, SAMPLES, out)
        return out


@helper
def _steepness(image: Gray, x: int, y: int) -> int:
    """The square of twice the slope."""
    dx, dy = np.int64(image[y, x + 1]) - image[y, x - 1], np.int64(image[y + 1, x]) - image[y - 1, x]
    return dx * dx + dy * dy


@kernel
def _peaks(image: Gray, spacing: int) -> Singles:
    """The steepest pixel of each square, unless it is faint or the crest lies just over the border."""
    height, width = image.shape[0] - 4, image.shape[1] - 4
    out, count = np.empty(((height // spacing + 1) * (width // spacing + 1), 3), np.float32), 0
    steepest = np.zeros(width, np.int32)  # Of each column of a row of squares: steepness << 10 | its row.
    for top in range(0, height, spacing):
        for down in range(min(spacing, height - top, 1024)):
            y = top + down + 2
            above, left, right, below = image[y - 1, 2:], image[y, 1:], image[y, 3:], image[y + 1, 2:]
            for x in range(width):
                dx, dy = np.int32(np.int32(right[x]) - left[x]), np.int32(np.int32(below[x]) - above[x])
                steepest[x] = max(steepest[x], np.int32((dx * dx + dy * dy) << 10 | down))
        for start in range(0, width, spacing):
            best = 0
            for x in range(start, min(start + spacing, width)):
                best, steepest[x] = max(best, steepest[x] << 20 | x), 0
            x, y, peak = (best & 0xFFFFF) + 2, top + (best >> 20 & 1023) + 2, best >> 30
            if peak < (2 * _FAINTEST) ** 2:
                continue
            across, along = 0.0, 0.0
            for k in range(-1, 2):  # Sobel, for a steadier direction.
                across += (2 - abs(k)) * (float(image[y + k, x + 1]) - image[y + k, x - 1])
                along += (2 - abs(k)) * (float(image[y + 1, x + k]) - image[y - 1, x + k])
            slope = math.sqrt(across * across + along * along) + 1e-6
            u, v = round(across / slope), round(along / slope)
            if max(_steepness(image, x + u, y + v), _steepness(image, x - u, y - v)) <= 1.2 * peak:
                out[count, 0], out[count, 1], out[count, 2] = x, y, math.atan2(along, across)
                count += 1
    return out[:count]


@kernel
def _patches(image: Gray, anchors: Records, samples: Singles, out: Singles) -> None:
    for n in range(len(anchors)):
        x, y, angle = float(anchors[n].x), float(anchors[n].y), float(anchors[n].direction)
        sample_unit(image, samples, complex(x, y), complex(math.cos(angle), math.sin(angle)), out[n])


@kernel
def sample_turned(image: Gray, points: Singles, shift: complex, turn: complex, out: Singles) -> None:
    """The shades at shift + turn * p, for points in two rows, x and y."""
    at = np.array((shift.real, shift.imag, turn.real, turn.imag, -turn.imag, turn.real), np.float32)
    sample(image, at, points, np.empty(points.shape, np.int32), np.empty(points.shape, np.uint16), out)


@kernel
def sample_unit(image: Gray, points: Singles, shift: complex, turn: complex, out: Singles) -> None:
    """As `sample_turned`, but with no mean and of unit length."""
    sample_turned(image, points, shift, turn, out)
    centre(out)
    scale = np.float32(1 / math.sqrt(dot(out, out) + 1e-3))
    for k in range(len(out)):
        out[k] *= scale
