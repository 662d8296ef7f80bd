"""HC-ESIFT codes: the edges of a patch that lie at corners, a bit for each pixel and edge direction."""

import cv2
import numpy as np
from numpy.typing import NDArray

from spotter.core.arrays import Bits, Integers
from spotter.core.jit import helper, kernel, popcount
from spotter.methods.parts.dog_patches import SIDE, turns

CODE_WORDS = 4 * SIDE * SIDE // 64
_CANNY = (100, 200)  # Patches come at full contrast, so fixed thresholds serve.
_HARRIS_WINDOW, _HARRIS_K = 7, 0.04
_MARGIN = 2  # Keeps the edges of one patch out of the next, when all are filtered as one picture.
_ACROSS = ((1, 0), (1, 1), (0, 1), (-1, 1))  # The step across an edge of each direction.
_COMPACT_BINS = 32  # Chosen for being set most often, before any are chosen for being different.
_SAMPLE = 4096


def edge_codes(patches: NDArray[np.uint8]) -> Bits:
    """(n, CODE_WORDS) words: four edge maps, each by rows, with edges widened by a pixel each way."""
    codes = np.zeros((len(patches), CODE_WORDS), np.uint64)
    if len(patches):
        # Side by side rather than stacked: OpenCV's filters pay for each row.
        tiles = np.pad(patches.transpose(1, 0, 2), ((0, 0), (0, 0), (_MARGIN, _MARGIN)), "edge")
        strip = np.ascontiguousarray(tiles).reshape(SIDE, -1)
        dx, dy = cv2.spatialGradient(strip, borderType=cv2.BORDER_REPLICATE)
        edges = cv2.Canny(dx, dy, *_CANNY, L2gradient=True)
        _pack(np.asarray(edges), np.asarray(dx), np.asarray(dy), codes)
    return codes


@kernel
def _pack(edges: NDArray[np.uint8], dx: NDArray[np.int16], dy: NDArray[np.int16], codes: Bits) -> None:
    sums, half = np.zeros((SIDE + 1, SIDE + 1, 3), np.int64), _HARRIS_WINDOW // 2
    for n in range(len(codes)):
        left = n * (SIDE + 2 * _MARGIN) + _MARGIN
        for y in range(SIDE):
            xx = xy = yy = np.int64(0)
            for x in range(SIDE):
                a, b = np.int64(dx[y, left + x]), np.int64(dy[y, left + x])
                xx, xy, yy = xx + a * a, xy + a * b, yy + b * b
                sums[y + 1, x + 1, 0] = sums[y, x + 1, 0] + xx
                sums[y + 1, x + 1, 1] = sums[y, x + 1, 1] + xy
                sums[y + 1, x + 1, 2] = sums[y, x + 1, 2] + yy
        for y in range(SIDE):
            for x in range(SIDE):
                if not edges[y, left + x]:
                    continue
                box = max(y - half, 0), min(y + half + 1, SIDE), max(x - half, 0), min(x + half + 1, SIDE)
                xx, xy, yy = _total(sums, box, 0), _total(sums, box, 1), _total(sums, box, 2)
                if xx * yy - xy * xy <= _HARRIS_K * (xx + yy) ** 2:
                    continue
                way = int(turns(float(dx[y, left + x]), float(dy[y, left + x])) * 8 + 0.5) % 4
                for shift in range(-1, 2):
                    u, v = x + shift * _ACROSS[way][0], y + shift * _ACROSS[way][1]
                    if 0 <= u < SIDE and 0 <= v < SIDE:
                        bit = (way * SIDE + v) * SIDE + u
                        codes[n, bit >> 6] |= np.uint64(1) << np.uint64(bit & 63)


@helper
def _total(sums: Integers, box: tuple[int, int, int, int], k: int) -> np.int64:
    top, bottom, left, right = box
    return sums[bottom, right, k] - sums[top, right, k] - sums[bottom, left, k] + sums[top, left, k]


@helper
def similarity(a: Bits, i: int, b: Bits, j: int) -> float:
    """Twice the edge pixels that rows i and j share, over all that they have. Blank paper is no evidence."""
    shared = total = 0
    for word in range(a.shape[1]):
        shared += popcount(a[i, word] & b[j, word])
        total += popcount(a[i, word]) + popcount(b[j, word])
    return 2 * shared / max(total, 1)


def select_bins(codes: Bits, count: int) -> Integers:
    """The most compact bins, then one by one the bin that the chosen ones say least about."""
    sample = np.ascontiguousarray(codes[:: len(codes) // _SAMPLE + 1])
    bits = np.unpackbits(sample.view(np.uint8), axis=1, bitorder="little").astype(np.float32)
    together = bits.T @ bits
    counts = together.diagonal()
    # On bits, the chi-squared kernel ab / (a + b) comes to half the number of ones in common.
    alike = 2 * together / np.maximum(counts[:, None] + counts, 1)
    chosen: list[int] = []
    repeats, free = np.zeros(len(counts)), np.ones(len(counts), bool)
    while len(chosen) < count:
        worth = counts if len(chosen) < _COMPACT_BINS else counts * (1 - repeats) ** 2
        chosen.append(int(np.where(free, worth, -1).argmax()))
        repeats, free[chosen[-1]] = np.maximum(repeats, alike[chosen[-1]]), False
    return np.array(chosen)


@kernel
def compress(codes: Bits, bins: Integers) -> Bits:
    out = np.empty((len(codes), len(bins) // 64), np.uint64)
    for n in range(len(codes)):
        for word in range(out.shape[1]):
            packed = np.uint64(0)
            for k in range(64):
                bit = bins[word * 64 + k]
                packed |= (codes[n, bit >> 6] >> np.uint64(bit & 63) & np.uint64(1)) << np.uint64(k)
            out[n, word] = packed
    return out
