"""Difference-of-Gaussians points, each with a small patch brought to one scale and one direction."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from spotter.core.arrays import Gray, Integers, Singles
from spotter.core.jit import helper, kernel

SIDE = 16
"""Pixels across a patch."""
_LAYERS = 2  # In an octave. SIFT's three find a few more points for half as much time again.
_BASE_BLUR = 1.3
_STEP = 2 ** (1 / _LAYERS)
_SMALLEST_OCTAVE = 32
_FAINTEST = 0.012  # Contrast, as a share of the local brightness, so that shadows do not matter.
_LONGEST = 10.0  # Ratio of curvatures beyond which a point lies on an edge and can slide.
_DIRECTIONS = 24
_RIVAL = 0.8  # A direction this nearly as strong as the best gives a patch of its own.


def find_patches(image: Gray, count: int, reach: float, rivals: bool) -> tuple[Singles, NDArray[np.uint8]]:
    """Positions, and (n, SIDE, SIDE) patches at full contrast that span `reach` diameters each way."""
    layers: list[Singles] = []
    found = [np.empty((0, 5), np.float32)]
    base = cv2.GaussianBlur(image.astype(np.float32), (0, 0), math.sqrt(_BASE_BLUR**2 - 0.25))
    while min(base.shape) >= _SMALLEST_OCTAVE:
        stack = np.empty((_LAYERS + 3, *base.shape), np.float32)
        stack[0] = base
        for n in range(1, len(stack)):
            sigma = _BASE_BLUR * _STEP ** (n - 1) * math.sqrt(_STEP**2 - 1)
            cv2.GaussianBlur(stack[n - 1], (2 * round(2.7 * sigma) + 1,) * 2, sigma, stack[n])
        points = np.empty((base.size // 16, 5), np.float32)
        points[:, 4] = len(layers)
        found.append(points[: _extrema(stack[:-1] - stack[1:], stack[-1], points)])
        layers.append(stack)
        base = stack[_LAYERS, ::2, ::2]
    points = np.concatenate(found)
    points = points[np.argsort(-points[:, 3], kind="stable")[:count]]
    positions, patches = [np.empty((0, 2), np.float32)], [np.empty((0, SIDE, SIDE), np.uint8)]
    for octave, stack in enumerate(layers):
        own = points[points[:, 4] == octave]
        owners, cut = np.empty(2 * len(own), np.int64), np.empty((2 * len(own), SIDE, SIDE), np.uint8)
        made = _cut(stack, own, reach, rivals, owners, cut)
        positions.append(own[owners[:made], :2] * 2**octave)
        patches.append(cut[:made])
    return np.concatenate(positions), np.concatenate(patches)


@kernel
def _extrema(dog: Singles, light: Singles, out: Singles) -> int:
    """Rows of x, y, layer and contrast."""
    n = 0
    for s in range(1, len(dog) - 1):
        d = dog[s]
        for y in range(2, d.shape[0] - 2):
            for x in range(2, d.shape[1] - 2):
                v = d[y, x]
                if abs(v) < _FAINTEST * (light[y, x] + 16) or (v - d[y, x - 1]) * (v - d[y, x + 1]) <= 0:
                    continue
                if v * (v - d[y - 1, x]) <= 0 or v * (v - d[y + 1, x]) < 0:
                    continue
                beaten = False
                for k in range(s - 1, s + 2):
                    for i in range(y - 1, y + 2):
                        for j in range(x - 1, x + 2):
                            beaten |= v * (dog[k, i, j] - v) > 0
                xx, yy = d[y, x - 1] + d[y, x + 1] - 2 * v, d[y - 1, x] + d[y + 1, x] - 2 * v
                xy = (d[y - 1, x - 1] + d[y + 1, x + 1] - d[y - 1, x + 1] - d[y + 1, x - 1]) / 4
                ss = dog[s - 1, y, x] + dog[s + 1, y, x] - 2 * v
                slides = (xx + yy) ** 2 * _LONGEST >= (_LONGEST + 1) ** 2 * (xx * yy - xy * xy)
                if beaten or slides or ss == 0 or n == len(out):
                    continue
                out[n, 0] = x + (d[y, x - 1] - d[y, x + 1]) / (2 * xx)
                out[n, 1] = y + (d[y - 1, x] - d[y + 1, x]) / (2 * yy)
                out[n, 2] = s + (dog[s - 1, y, x] - dog[s + 1, y, x]) / (2 * ss)
                out[n, 3] = abs(v) / (light[y, x] + 16)
                n += 1
    return n


@helper
def peak_angle(votes: Singles, at: int) -> float:
    """The direction of a peak in a circular histogram whose bin 0 is centred on direction 0."""
    left, right = votes[at - 1], votes[(at + 1) % len(votes)]
    return (at + 0.5 * (left - right) / min(left + right - 2 * votes[at], -1e-9)) * 2 * math.pi / len(votes)


@helper
def two_peaks(votes: Singles) -> tuple[int, int]:
    """Smooth a circular histogram in place. Gives its highest peak, and a rival peak or -1."""
    for _ in range(2):
        first, last = votes[0], votes[-1]
        for i in range(len(votes)):
            following = votes[i + 1] if i + 1 < len(votes) else first
            last, votes[i] = votes[i], (last + 2 * votes[i] + following) / 4
    best, rival = 0, -1
    for i in range(len(votes)):
        best = i if votes[i] > votes[best] else best
    for i in range(len(votes)):
        if i != best and votes[i - 1] < votes[i] >= max(votes[(i + 1) % len(votes)], _RIVAL * votes[best]):
            rival = i if rival < 0 or votes[i] > votes[rival] else rival
    return best, rival


@kernel
def _cut(stack: Singles, points: Singles, reach: float, rivals: bool, owners: Integers, out: Gray) -> int:
    n, height, width = 0, stack.shape[1], stack.shape[2]
    votes, patch = np.empty(_DIRECTIONS, np.float32), np.empty((SIDE, SIDE), np.float32)
    for p in range(len(points)):
        x, y, sigma = points[p, 0], points[p, 1], _BASE_BLUR * _STEP ** points[p, 2]
        image, radius = stack[int(points[p, 2] + 0.5)], 4.5 * sigma
        for i in range(_DIRECTIONS):
            votes[i] = 0
        stride = int(sigma)
        for i in range(max(int(y - radius), 1), min(int(y + radius) + 1, height - 1), stride):
            for j in range(max(int(x - radius), 1), min(int(x + radius) + 1, width - 1), stride):
                near = 1 - ((i - y) ** 2 + (j - x) ** 2) / radius**2
                if near > 0:
                    dx, dy = image[i, j + 1] - image[i, j - 1], image[i + 1, j] - image[i - 1, j]
                    votes[int(turns(dx, dy) * _DIRECTIONS + 0.5) % _DIRECTIONS] += (
                        near * near * math.sqrt(dx * dx + dy * dy)
                    )
        best, rival = two_peaks(votes)
        image, step = stack[int(points[p, 2] - 0.5)], 4 * reach * sigma / SIDE
        for k in range(2 if rivals and rival >= 0 else 1):
            angle = peak_angle(votes, rival if k else best)
            cos, sin, low, high = step * math.cos(angle), step * math.sin(angle), 255.0, 0.0
            for i in range(SIDE):
                for j in range(SIDE):
                    a, b = j - (SIDE - 1) / 2, i - (SIDE - 1) / 2
                    u = min(max(x + cos * a - sin * b, 0), width - 1.01)
                    v = min(max(y + sin * a + cos * b, 0), height - 1.01)
                    c, r = int(u), int(v)
                    top = image[r, c] + (u - c) * (image[r, c + 1] - image[r, c])
                    bottom = image[r + 1, c] + (u - c) * (image[r + 1, c + 1] - image[r + 1, c])
                    patch[i, j] = top + (v - r) * (bottom - top)
                    low, high = min(low, patch[i, j]), max(high, patch[i, j])
            gain = 255 / max(high - low, 1)
            for i in range(SIDE):
                for j in range(SIDE):
                    out[n, i, j] = int((patch[i, j] - low) * gain)
            owners[n] = p
            n += 1
    return n


@helper
def turns(dx: float, dy: float) -> float:
    """A direction from 0 to 1, good to a third of a degree, at a fraction of the cost of atan2."""
    ratio = min(abs(dx), abs(dy)) / (max(abs(dx), abs(dy)) + 1e-12)
    angle = ratio * (0.125 + 0.0435 * (1 - ratio))
    angle = 0.25 - angle if abs(dy) > abs(dx) else angle
    angle = 0.5 - angle if dx < 0 else angle
    return 1 - angle if dy < 0 else angle
