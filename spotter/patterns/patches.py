"""Small round patches of ink, each centred on an edge and turned to face across it.

A page keeps a patch only where an edge is locally strongest. A pattern is covered with them along all its
edges and at many sizes, so that no detector has to fire twice at the same point on worn, overprinted ink.
"""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from spotter.features.kernel import kernel
from spotter.features.pyramid import Gray

Floats = NDArray[np.float32]

RADIUS = 14.0  # In pixels of a level. The smallest pattern sought about fills one patch.
_BLUR = 1.4  # Hides half the step between samples, and between one size of the pattern and the next.
_FAINTEST = (
    4.0  # The least slope of an edge, in shades a pixel: a pale hairline is above it, paper grain below.
)
_SPACING = 8  # Pixels from one of a page's patches to the next.


def _spiral(count: int) -> Floats:
    """Points that cover the disc evenly, a little closer in the middle, where errors of size matter least."""
    at = np.arange(count) + 0.5
    radius, angle = RADIUS * (at / count) ** 0.6, at * np.pi * (3 - np.sqrt(5))
    return np.array([radius * np.cos(angle), radius * np.sin(angle)], np.float32)


SAMPLES = _spiral(112)


class Edges:
    """One level of a picture, blurred, with its slopes."""

    def __init__(self, image: Gray) -> None:
        self.blurred = np.asarray(cv2.GaussianBlur(image, (7, 7), _BLUR), np.uint8)
        self.dx, self.dy = (np.asarray(d, np.int16) for d in cv2.spatialGradient(self.blurred))

    def strongest(self, most: int) -> Floats:
        """Rows of x, y and direction, spread further apart until there are at most so many."""
        spacing = _SPACING
        while len(anchors := _peaks(self.dx, self.dy, spacing)) > most:
            spacing += 2
        return anchors

    def all(self, most: int) -> Floats:
        """Rows of x, y and direction, wherever a worn copy's strongest edges are likeliest to lie."""
        slope = cv2.magnitude(self.dx.astype(np.float32), self.dy.astype(np.float32))
        share = slope / np.maximum(cv2.dilate(slope, np.ones((5, 5), np.uint8)), 8 * _FAINTEST)
        y, x = np.nonzero(
            (share > 0.6) & (cv2.Canny(self.dx, self.dy, 8 * _FAINTEST, 8 * _FAINTEST, L2gradient=True) > 0)
        )
        best = np.argsort(-share[y, x] - 0.3 * ((x + y) & 1), kind="stable")[:most]
        x, y = x[best], y[best]
        return np.column_stack([x, y, np.arctan2(self.dy[y, x], self.dx[y, x])]).astype(np.float32)

    def patches(self, anchors: Floats) -> Floats:
        """One row of samples for each anchor, with no mean and of unit length."""
        out = np.empty((len(anchors), SAMPLES.shape[1]), np.float32)
        _patches(self.blurred, anchors, SAMPLES, out)
        return out


@kernel
def _peaks(dx: NDArray[np.int16], dy: NDArray[np.int16], spacing: int) -> Floats:
    """The steepest pixel of each square, unless it is faint or a steeper one lies just over the border."""
    rows, columns = dx.shape[0] // spacing, dx.shape[1] // spacing
    out, count = np.empty((rows * columns, 3), np.float32), 0
    steepest = np.empty(dx.shape[1], np.int32)
    for row in range(rows):
        for x in range(dx.shape[1]):
            steepest[x] = 0
        for y in range(row * spacing, (row + 1) * spacing):
            across, down = dx[y], dy[y]
            for x in range(dx.shape[1]):
                steepest[x] = max(steepest[x], np.int32(across[x] * across[x] + down[x] * down[x]))
        for column in range(columns):
            x = column * spacing
            for other in range(x + 1, x + spacing):
                x = other if steepest[other] > steepest[x] else x
            if steepest[x] < (8 * _FAINTEST) ** 2:  # Sobel's gain is 8.
                continue
            y = row * spacing
            while dx[y, x] * dx[y, x] + dy[y, x] * dy[y, x] < steepest[x]:
                y += 1
            slope = math.sqrt(steepest[x])
            u, v = round(dx[y, x] / slope), round(dy[y, x] / slope)
            crest = 0 < x < dx.shape[1] - 1 and 0 < y < dx.shape[0] - 1
            for side in (-1, 1):
                j, i = y + side * v, x + side * u
                crest = crest and dx[j, i] * dx[j, i] + dy[j, i] * dy[j, i] <= 1.2 * steepest[x]
            if crest:
                out[count, 0], out[count, 1], out[count, 2] = x, y, math.atan2(dy[y, x], dx[y, x])
                count += 1
    return out[:count]


@kernel
def _patches(image: Gray, anchors: Floats, samples: Floats, out: Floats) -> None:
    for n in range(len(anchors)):
        x, y, angle = float(anchors[n, 0]), float(anchors[n, 1]), float(anchors[n, 2])
        sample_unit(image, samples, complex(x, y), complex(math.cos(angle), math.sin(angle)), out[n])


@kernel
def sample(image: Gray, points: Floats, shift: complex, turn: complex, out: Floats) -> None:
    """The shades at shift + turn * p, for points in two rows, x and y. The picture's border repeats."""
    height, width = image.shape
    flat, one, row = image.reshape(-1), np.uint64(1), np.uint64(width)
    cos, sin, left, top = (
        np.float32(turn.real),
        np.float32(turn.imag),
        np.float32(shift.real),
        np.float32(shift.imag),
    )
    # In 1/256 of a pixel. The first pass runs on whole vectors, and leaves only loads to the second.
    xs, ys = np.empty(len(out), np.uint32), np.empty(len(out), np.uint32)
    us, vs, unit = points[0], points[1], np.float32(256)
    for k in range(len(out)):
        xs[k] = min(max(np.int32(unit * (left + cos * us[k] - sin * vs[k])), 0), 256 * width - 257)
        ys[k] = min(max(np.int32(unit * (top + sin * us[k] + cos * vs[k])), 0), 256 * height - 257)
    for k in range(len(out)):
        at, x, y = np.uint64((ys[k] >> 8) * width + (xs[k] >> 8)), xs[k] & 255, ys[k] & 255
        upper = flat[at] * (256 - x) + flat[at + one] * x
        lower = flat[at + row] * (256 - x) + flat[at + row + one] * x
        out[k] = np.float32(np.int32(upper * (256 - y) + lower * y)) * np.float32(1 / 65536)


@kernel
def sample_unit(image: Gray, points: Floats, shift: complex, turn: complex, out: Floats) -> None:
    """As `sample`, but with no mean and of unit length."""
    sample(image, points, shift, turn, out)
    total, squares = np.float32(0), np.float32(1e-3)
    for k in range(len(out)):
        total += out[k]
    for k in range(len(out)):
        out[k] -= total / np.float32(len(out))
        squares += out[k] * out[k]
    for k in range(len(out)):
        out[k] *= np.float32(1 / math.sqrt(squares))
