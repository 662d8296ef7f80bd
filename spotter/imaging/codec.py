"""Block truncation coding of a page's ink, the grey picture that frames are compared with.

The picture is cut into 8x8 blocks. Each has a darkest and a lightest shade, and one that is not flat has
two bits a pixel for the four shades from one to the other. Layout, little-endian:

    width, height   two uint32
    kinds           two bits a block, by rows: 0 white, 1 flat, 2 shaded
    blocks          in order: nothing, or one shade, or two shades and eight uint16 rows
"""

import struct

import cv2
import numpy as np
from numpy.typing import NDArray

from spotter.core.arrays import Bits, Gray
from spotter.core.jit import kernel
from spotter.imaging.resolution import MAX_INK_PIXELS

_HEADER = struct.Struct("<II")
_FLAT_RANGE = 10  # Shades this close are paper grain and scanner noise.
_WHITE, _FLAT, _SHADED = 0, 1, 2
_SHADED_BYTES = 18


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
def _unpack(packed: NDArray[np.uint8], out: Bits) -> bool:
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
