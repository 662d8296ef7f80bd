"""Difference-of-Gaussians keypoints: the centres of dark blobs, which survive defocus and shadow."""

from typing import NamedTuple

import numpy as np

from spotter.core.arrays import Gray, Records, Singles, frozen
from spotter.core.jit import helper, kernel


class KeypointThresholds(NamedTuple):
    narrow_sigma: float = 1.5  # Of the first blur, in pixels.
    wide_sigma: float = 2.25  # Of the second, which is applied on top of the first.
    dark: int = 16  # Added to the divisor, so that noise in black areas makes no keypoints.
    least_response: float = 0.008  # Of a keypoint.
    border: int = 2  # Pixels. A maximum nearer the edge than this is made by the edge.


KEYPOINTS = KeypointThresholds()

_RING = 16  # Rows of the narrow blur kept at a time, so that the whole pipeline stays in cache.


def _taps(sigma: float, radius: int) -> tuple[np.float32, ...]:
    weights = np.exp(-0.5 * (np.arange(-radius, radius + 1) / sigma) ** 2)
    return tuple(np.float32(weight) for weight in (weights / weights.sum())[radius:])


_NARROW, _WIDE = _taps(KEYPOINTS.narrow_sigma, 4), _taps(KEYPOINTS.wide_sigma, 5)


KEYPOINT = np.dtype([("position", "f4", 2), ("strength", "f4"), ("sharpness", "f4")])
"""Sharpness is the peak's least curvature: a maximum on a ridge has little, and slides along it."""


def blob_response(image: Gray) -> Singles:
    """(wide - narrow) / (wide + KEYPOINTS.dark) for two blurs: positive on ink, whatever the light."""
    response = np.empty(image.shape, np.float32)
    _respond(frozen(image), response)
    return response


def find_keypoints(response: Singles, most: int) -> Records:
    """The strongest `most` maxima, by rows, at sub-pixel positions."""
    found = np.empty(response.size // 4 + 1, KEYPOINT)
    found = found[: _maxima(response, np.float32(KEYPOINTS.least_response), found)]
    if len(found) > most:
        found = found.take(np.sort(np.argpartition(-found["strength"], most)[:most]))
    return found


@helper
def _pad(row: Singles, width: int) -> None:
    for i in range(5):
        row[i], row[width + 5 + i] = row[5], row[width + 4]


@kernel
def _respond(image: Gray, response: Singles) -> None:
    height, width = image.shape
    last = height - 1
    narrow = np.empty((_RING, width), np.float32)
    row = np.empty(width + 10, np.float32)
    inner = row[5:]
    n0, n1, n2, n3, n4 = _NARROW
    w0, w1, w2, w3, w4, w5 = _WIDE
    for y in range(height + 5):
        if y < height:
            a, b, c = image[max(y - 4, 0)], image[max(y - 3, 0)], image[max(y - 2, 0)]
            d = image[max(y - 1, 0)]
            e, f, g = image[y], image[min(y + 1, last)], image[min(y + 2, last)]
            h, i = image[min(y + 3, last)], image[min(y + 4, last)]
            for x in range(width):
                inner[x] = (
                    n0 * np.float32(e[x])
                    + n1 * np.float32(d[x] + f[x])
                    + n2 * np.float32(c[x] + g[x])
                    + n3 * np.float32(b[x] + h[x])
                    + n4 * np.float32(a[x] + i[x])
                )
            _pad(row, width)
            out = narrow[y % _RING]
            for x in range(width):
                out[x] = (
                    n0 * row[x + 5]
                    + n1 * (row[x + 4] + row[x + 6])
                    + n2 * (row[x + 3] + row[x + 7])
                    + n3 * (row[x + 2] + row[x + 8])
                    + n4 * (row[x + 1] + row[x + 9])
                )
        if y < 5:
            continue
        middle = narrow[(y - 5) % _RING]
        for x in range(width):
            inner[x] = w0 * middle[x]
        for k in range(1, 6):
            above, below = narrow[max(y - 5 - k, 0) % _RING], narrow[min(y - 5 + k, last) % _RING]
            weight = _WIDE[k]
            for x in range(width):
                inner[x] += weight * (above[x] + below[x])
        _pad(row, width)
        out = response[y - 5]
        for x in range(width):
            wide = (
                w0 * row[x + 5]
                + w1 * (row[x + 4] + row[x + 6])
                + w2 * (row[x + 3] + row[x + 7])
                + w3 * (row[x + 2] + row[x + 8])
                + w4 * (row[x + 1] + row[x + 9])
                + w5 * (row[x] + row[x + 10])
            )
            out[x] = (wide - middle[x]) / (wide + np.float32(KEYPOINTS.dark))


@kernel
def _maxima(response: Singles, threshold: np.float32, found: Records) -> int:
    height, width = response.shape
    span = max(width - 2 * KEYPOINTS.border, 0)
    flags = np.zeros(span + 8, np.uint8)
    count = 0
    for y in range(KEYPOINTS.border, height - KEYPOINTS.border):
        up, row = response[y - 1, KEYPOINTS.border - 1 :], response[y, KEYPOINTS.border - 1 :]
        down = response[y + 1, KEYPOINTS.border - 1 :]
        # Flags first and without branches, so that this loop runs on vectors. Ties go to the later pixel.
        any_peak = False
        for x in range(span):
            value = row[x + 1]
            before = (value >= up[x]) & (value >= up[x + 1]) & (value >= up[x + 2]) & (value >= row[x])
            after = (value > down[x]) & (value > down[x + 1]) & (value > down[x + 2]) & (value > row[x + 2])
            peak = before & after & (value > threshold)
            flags[x] = peak
            any_peak |= peak
        for x in range(span if any_peak else 0):
            if not flags[x]:
                continue
            value = row[x + 1]
            dx, dy = 0.5 * (row[x + 2] - row[x]), 0.5 * (down[x + 1] - up[x + 1])
            xx, yy = 2 * value - row[x] - row[x + 2], 2 * value - up[x + 1] - down[x + 1]
            xy = 0.25 * (up[x + 2] + down[x] - up[x] - down[x + 2])
            determinant = xx * yy - xy * xy
            if determinant <= 0:
                continue
            shift_x, shift_y = (yy * dx - xy * dy) / determinant, (xx * dy - xy * dx) / determinant
            # A slanted ridge has false maxima on the pixel grid, whose true peak lies elsewhere.
            if abs(shift_x) > 1 or abs(shift_y) > 1:
                continue
            point = found[count]
            point.position[0], point.position[1] = x + KEYPOINTS.border + shift_x, y + shift_y
            point.strength = value
            point.sharpness = 0.5 * (xx + yy) - np.sqrt(0.25 * (xx - yy) ** 2 + xy * xy)
            count += 1
    return count
