"""The points at which the outlines of a black-and-white picture turn most sharply."""

import math

import cv2
import numpy as np

from spotter.core.arrays import Gray, Integers, Records, Singles
from spotter.core.jit import kernel

EXTREMUM = np.dtype([("position", "f4", 2), ("curvature", "f4"), ("outline", "f4")])


def curvature_extrema(mask: Gray, sigma: float, least: float, shortest: int) -> Records:
    """In order along each outline.

    Outlines of at least `shortest` pixels are smoothed by `sigma`. Curvature is in radians over `sigma`
    pixels, positive at a tip of the mask and negative in a notch, and at least `least` in size.
    """
    outlines = [
        c for c in cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0] if len(c) >= shortest
    ]
    if not outlines:
        return np.empty(0, EXTREMUM)
    points = np.concatenate(outlines).reshape(-1, 2).astype(np.float32)
    starts = np.cumsum([0, *map(len, outlines)])
    weights = cv2.getGaussianKernel(2 * round(2.5 * sigma) + 1, sigma).ravel().astype(np.float32)
    out = np.empty((len(points), 4), np.float32)
    return out[: _extrema(points, starts, weights, sigma, least, out)].view(EXTREMUM).ravel()


@kernel
def _extrema(
    points: Singles, starts: Integers, weights: Singles, sigma: float, least: float, out: Singles
) -> int:
    n, half, step = 0, len(weights) // 2, max(int(sigma / 2), 1)
    for outline in range(len(starts) - 1):
        start, length = starts[outline], starts[outline + 1] - starts[outline]
        # The outline is closed, so it is laid out with enough of each end at the other.
        lap = 2 * step
        raw = np.empty((2, length + 2 * (half + lap)), np.float32)
        smooth = np.zeros((2, length + 2 * lap), np.float32)
        at = -(half + lap) % length
        for i in range(raw.shape[1]):
            raw[0, i], raw[1, i] = points[start + at, 0], points[start + at, 1]
            at = at + 1 if at + 1 < length else 0
        for axis in range(2):
            for k in range(len(weights)):
                source, target = raw[axis, k:], smooth[axis]
                for i in range(len(target)):
                    target[i] += weights[k] * source[i]
        x, y, bends = smooth[0], smooth[1], np.zeros(length + 2 * lap, np.float32)
        for i in range(step, len(bends) - step):
            dx, dy = (x[i + step] - x[i - step]) / 2, (y[i + step] - y[i - step]) / 2
            ddx, ddy = x[i + step] + x[i - step] - 2 * x[i], y[i + step] + y[i - step] - 2 * y[i]
            speed = dx * dx + dy * dy + 1e-6
            bends[i] = sigma * (dy * ddx - dx * ddy) / (speed * math.sqrt(speed))
        for i in range(lap, lap + length):
            sign = 1 if bends[i] > 0 else -1
            peak = sign * bends[i] >= least
            for k in range(1, step + 1):
                peak &= sign * bends[i - k] < sign * bends[i] >= sign * bends[i + k]
            if peak:
                out[n, 0], out[n, 1], out[n, 2], out[n, 3] = x[i], y[i], bends[i], outline
                n += 1
    return n
