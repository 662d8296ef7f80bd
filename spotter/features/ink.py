"""A page's ink: the grey picture that confirming and tracking compare with, packed to unpack in microseconds.

The picture is cut into 8x8 blocks. Each has a darkest and a lightest shade, and one that is not flat has
two bits a pixel for the four shades from one to the other. Layout, little-endian:

    width, height   two uint32
    kinds           two bits a block, by rows: 0 white, 1 flat, 2 shaded
    blocks          in order: nothing, or one shade, or two shades and eight uint16 rows
"""

import math
import struct
from itertools import pairwise

import cv2
import numpy as np
from numpy.typing import NDArray

from spotter.features.kernel import kernel
from spotter.features.limits import INK_PIXELS, MAX_INK_PIXELS
from spotter.features.pyramid import Gray

_HEADER = struct.Struct("<II")
_FLAT_RANGE = 10  # Shades this close are paper grain and scanner noise.
_WHITE, _FLAT, _SHADED = 0, 1, 2
_SHADED_BYTES = 18
_LONGEST_PAGE = 2.0  # Its long side over its short one.
_FINE_PRINT = 1.15  # Detail lost over detail kept, beyond which print needs twice the resolution.
_FINE_SHARE = 0.25  # Of a page's inked parts that must be so fine.
_LARGEST_SCAN = 45_000_000  # Pixels: more than A4 at 600 dpi. A larger picture is a large sheet...
_LARGE_SHEET_SCALE = 1 / 3  # ...and is seldom scanned at over 300 dpi.


def fit_ink(page: Gray) -> Gray:
    """Bring a page to the size of its ink, which goes by how fine its print is and never by a dpi tag."""
    scale = math.sqrt(INK_PIXELS / page.size)
    # A long strip, such as a receipt or a scrolled screenshot, is as many pages in a row.
    scale = max(scale, min(scale * math.sqrt(max(page.shape) / min(page.shape) / _LONGEST_PAGE), 1))
    scale = min(scale, math.sqrt(MAX_INK_PIXELS / page.size))
    if scale > 0.87:
        return page if scale < 1.15 else _scaled(page, scale)
    if page.size > _LARGEST_SCAN:
        scale = max(scale, _LARGE_SHEET_SCALE)
    while scale < 1:
        ink = _scaled(page, scale)
        if 4 * ink.size > MAX_INK_PIXELS or not _too_fine(_scaled(page, 2 * scale), ink):
            return ink
        scale *= 2
    return page


def _too_fine(finer: Gray, ink: Gray) -> bool:
    """Judged part by part, since a poster's small print lies among headlines and pictures."""
    lost, kept = _detail(finer), _detail(ink)
    inked = kept > 0.2 * kept.max()
    return bool(inked.any() and np.mean(lost[inked] > _FINE_PRINT**2 * kept[inked]) > _FINE_SHARE)


def _scaled(image: Gray, scale: float) -> Gray:
    size = max(round(image.shape[1] * scale), 1), max(round(image.shape[0] * scale), 1)
    how = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    return np.asarray(cv2.resize(image, size, interpolation=how), np.uint8)


def _detail(image: Gray) -> NDArray[np.float64]:
    """The squared contrast that halving would lose, in each of 8 by 8 parts."""
    blurred = cv2.GaussianBlur(image, (5, 5), 1.0)
    rows, columns = (np.linspace(0, side, 9).astype(int) for side in image.shape)
    parts = [(slice(*down), slice(*across)) for down in pairwise(rows) for across in pairwise(columns)]
    return np.array([cv2.norm(image[p], blurred[p], cv2.NORM_L2SQR) / max(image[p].size, 1) for p in parts])


def pack_ink(ink: Gray) -> bytes:
    height, width = ink.shape
    padded = cv2.copyMakeBorder(ink, 0, -height % 8, 0, -width % 8, cv2.BORDER_REPLICATE)
    packed = np.zeros(padded.size // 64 * (_SHADED_BYTES + 1), np.uint8)
    return _HEADER.pack(width, height) + packed[: _pack(np.asarray(padded), packed)].tobytes()


def unpack_ink(packed: bytes) -> Gray:
    """Raises ValueError for bytes that `pack_ink` cannot have made."""
    width, height = _HEADER.unpack_from(packed) if len(packed) >= _HEADER.size else (0, 0)
    if not 0 < width * height <= 2 * MAX_INK_PIXELS:
        raise ValueError("the page's ink is damaged")
    padded = np.full((height + -height % 8, width + -width % 8), 255, np.uint8)
    if not _unpack(np.frombuffer(packed, np.uint8, offset=_HEADER.size), padded.view(np.uint64)):
        raise ValueError("the page's ink is damaged")
    return padded[:height, :width]


@kernel
def _pack(ink: Gray, out: NDArray[np.uint8]) -> int:
    rows, columns = ink.shape[0] // 8, ink.shape[1] // 8
    at = (rows * columns + 3) // 4
    lows, highs = np.empty(ink.shape[1], np.uint8), np.empty(ink.shape[1], np.uint8)
    for row in range(rows):
        for x in range(ink.shape[1]):
            lows[x], highs[x] = 255, 0
        for y in range(8):
            line = ink[row * 8 + y]
            for x in range(ink.shape[1]):
                lows[x], highs[x] = min(lows[x], line[x]), max(highs[x], line[x])
        for column in range(columns):
            low, high = 255, 0
            for x in range(column * 8, column * 8 + 8):
                low, high = min(low, lows[x]), max(high, highs[x])
            if low > 255 - _FLAT_RANGE:
                continue
            block = row * columns + column
            if high - low <= _FLAT_RANGE:
                out[block >> 2] |= _FLAT << 2 * (block & 3)
                out[at] = (low + high) // 2
                at += 1
                continue
            out[block >> 2] |= _SHADED << 2 * (block & 3)
            out[at], out[at + 1] = low, high
            step = (3 << 16) // (high - low)
            for y in range(8):
                line, bits = ink[row * 8 + y, column * 8 :], 0
                for x in range(8):
                    bits |= ((line[x] - low) * step + (1 << 15)) >> 16 << 2 * x
                out[at + 2 + 2 * y], out[at + 3 + 2 * y] = bits & 255, bits >> 8
            at += _SHADED_BYTES
    return at


@kernel
def _unpack(packed: NDArray[np.uint8], out: NDArray[np.uint64]) -> bool:
    """Fill a white picture, eight pixels to a word."""
    rows, columns = out.shape[0] // 8, out.shape[1]
    at = (rows * columns + 3) // 4
    if at > packed.size:
        return False
    each_byte = 0x0101010101010101
    for row in range(rows):
        for column in range(columns):
            block = row * columns + column
            kind = packed[block >> 2] >> 2 * (block & 3) & 3
            if kind == _WHITE:
                continue
            size = 1 if kind == _FLAT else _SHADED_BYTES
            if at + size > packed.size:
                return False
            if kind == _FLAT:
                for y in range(8):
                    out[row * 8 + y, column] = packed[at] * each_byte
            else:
                high = np.int64(packed[at + 1])
                step = (high - packed[at]) // 3
                for y in range(8):
                    bits = np.int64(packed[at + 2 + 2 * y]) | np.int64(packed[at + 3 + 2 * y]) << 8
                    bits = (bits | bits << 24) & 0x000000FF000000FF
                    bits = (bits | bits << 12) & 0x000F000F000F000F
                    bits = (bits | bits << 6) & 0x0303030303030303
                    out[row * 8 + y, column] = (high - 3 * step) * each_byte + bits * step
            at += size
    return at == packed.size
