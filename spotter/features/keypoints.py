"""Gaussian-blur keypoints: the centres of dark blobs, which survive defocus and shadow."""

import numpy as np
from numpy.typing import NDArray

from spotter.features.kernel import helper, kernel
from spotter.features.pyramid import Gray, frozen

Singles = NDArray[np.float32]

NARROW_SIGMA = 1.5
WIDE_SIGMA = 2.25  # Applied on top of the narrow blur.
DARK = 16  # Added to the divisor, so that noise in black areas makes no keypoints.
THRESHOLD = 0.008
_BORDER = 2  # A maximum nearer the edge than this is made by the edge.
_RING = 16  # Rows of the narrow blur kept at a time, so that the whole pipeline stays in cache.


def _taps(sigma: float, radius: int) -> tuple[np.float32, ...]:
    weights = np.exp(-0.5 * (np.arange(-radius, radius + 1) / sigma) ** 2)
    return tuple(np.float32(weight) for weight in (weights / weights.sum())[radius:])


_NARROW, _WIDE = _taps(NARROW_SIGMA, 4), _taps(WIDE_SIGMA, 5)


def blob_response(image: Gray) -> Singles:
    """(wide - narrow) / (wide + DARK) for two blurs: positive on ink, whatever the light."""
    response = np.empty(image.shape, np.float32)
    _respond(frozen(image), response)
    return response


def find_keypoints(response: Singles, most: int, threshold: float = THRESHOLD) -> Singles:
    """The strongest `most` maxima, by rows, as (x, y, strength, sharpness) at sub-pixel positions.

    Sharpness is the peak's least curvature: a maximum on a ridge has little, and slides along it.
    """
    found = np.empty((response.size // 4 + 1, 4), np.float32)
    found = found[: _maxima(response, np.float32(threshold), found)]
    if len(found) > most:
        found = found[np.sort(np.argpartition(-found[:, 2], most)[:most])]
    return found


@helper
def last_place(pixels: int) -> np.float32:
    """The largest coordinate that has a pixel on both sides, with room for rounding."""
    return np.float32((pixels - 1) * 0.999999 - 0.01)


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
            a, b, c, d = (
                image[max(y - 4, 0)],
                image[max(y - 3, 0)],
                image[max(y - 2, 0)],
                image[max(y - 1, 0)],
            )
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
            out[x] = (wide - middle[x]) / (wide + np.float32(DARK))


@kernel
def _maxima(response: Singles, threshold: np.float32, found: Singles) -> int:
    height, width = response.shape
    span = max(width - 2 * _BORDER, 0)
    flags = np.zeros(span + 8, np.uint8)
    count = 0
    for y in range(_BORDER, height - _BORDER):
        up, row, down = (
            response[y - 1, _BORDER - 1 :],
            response[y, _BORDER - 1 :],
            response[y + 1, _BORDER - 1 :],
        )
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
            found[count, 0], found[count, 1], found[count, 2] = x + _BORDER + shift_x, y + shift_y, value
            found[count, 3] = 0.5 * (xx + yy) - np.sqrt(0.25 * (xx - yy) ** 2 + xy * xy)
            count += 1
    return count
