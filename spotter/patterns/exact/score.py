"""How well a pattern's edges agree with the page's, where no overprinting hides them."""

import numpy as np

from spotter.core.arrays import Doubles, Gray, Singles
from spotter.core.jit import helper, kernel

EXTRA = 0.05
"""The weight of ink that the pattern does not have. Overprinting only ever adds ink, so it is low."""
_TILES = 8  # Along the longer side.
_WORST = 0.25  # The share of the pattern that fits worst is half the score: look-alikes differ in one part.
_RUBBED = 0.2  # So much of the pattern may be missing, with nothing in its place, without being that part.
_SATURATED = 0.06  # The squared slope beyond which edges count alike, whether a stamp is pale or heavy there.
_OVERPRINT = 0.15  # Ink darker than expected by this share of the contrast has half the weight.
_FAINTEST = 8  # Shades from paper to ink.
_PALEST = 0.3  # A tile with less than this share of the expected edges loses in proportion.


@kernel
def score(view: Gray, shades: Singles, darkest: Singles, weights: Singles) -> float:
    """From 0 to 1. The pattern's `shades` run from 0 to 1, and `darkest` is the least around each pixel."""
    gain, bias = _contrast(view.reshape(-1), shades.reshape(-1), weights.reshape(-1))
    if not gain > _FAINTEST:
        return 0.0
    sums = _compare(view, shades, darkest, weights, np.float32(1 / gain), np.float32(bias))
    product, expected, seen, missing = 0.0, 1e-9, 1e-9, 1e-9
    for tile in sums:
        product, expected, seen = product + tile[0], expected + tile[1], seen + tile[2]
        missing += max(tile[1] - tile[2], 0)
    forgiven = min(_RUBBED * expected / missing, 1)
    fits, worst, share = np.empty(len(sums)), 0.0, _WORST * (expected - forgiven * missing)
    for n, tile in enumerate(sums):
        tile[1] -= forgiven * max(tile[1] - tile[2], 0)
        fits[n] = tile[0] / np.sqrt(tile[1] * max(tile[2], _PALEST * tile[1]) + 1e-9)
    for n in range(len(sums)):
        room = share
        for other in range(len(sums)):
            room -= sums[other, 1] * (fits[other] < fits[n] or (fits[other] == fits[n] and other < n))
        worst += fits[n] * min(max(room, 0), sums[n, 1]) / (share + 1e-9)
    return (max(product / np.sqrt(expected * seen), 0) + max(worst, 0)) / 2


@helper
def _contrast(view: Gray, shades: Singles, weights: Singles) -> tuple[float, float]:
    """The gain and bias that take the pattern's shades nearest to the view's."""
    count, sum_t, sum_v, sum_tt, sum_tv = 0.0, 0.0, 0.0, 0.0, 0.0
    for k in range(len(view)):
        w, t, v = weights[k] * weights[k], shades[k], np.float32(view[k])
        count, sum_t, sum_v = count + w, sum_t + w * t, sum_v + w * v
        sum_tt, sum_tv = sum_tt + w * t * t, sum_tv + w * t * v
    gain = (sum_tv - sum_t * sum_v / count) / (sum_tt - sum_t * sum_t / count)
    return gain, (sum_v - gain * sum_t) / count


@helper
def _compare(
    view: Gray, shades: Singles, darkest: Singles, weights: Singles, unit: np.float32, bias: np.float32
) -> Doubles:
    """For each tile, the weighted sums of the product of the two slopes and of the square of each."""
    height, width = view.shape
    sums, side = np.zeros((_TILES * _TILES, 3)), max(height, width) // _TILES + 1
    product, expected = np.zeros(width, np.float32), np.zeros(width, np.float32)
    seen = np.zeros(width, np.float32)
    f = np.float32  # Single precision throughout, for whole rows at a time.
    for y in range(1, height - 1):
        up, here, down = view[y - 1, 1:], view[y], view[y + 1, 1:]
        above, own, below, least = shades[y - 1, 1:], shades[y], shades[y + 1, 1:], darkest[y, 1:]
        weight = weights[y, 1:]
        for x in range(width - 2):
            tx, ty = own[x + 2] - own[x], below[x] - above[x]
            vx, vy = (f(here[x + 2]) - f(here[x])) * unit, (f(down[x]) - f(up[x])) * unit
            tt, vv = tx * tx + ty * ty, vx * vx + vy * vy
            tn, vn = f(1) / (tt + f(_SATURATED)), f(1) / (vv + f(_SATURATED))
            excess = max((bias - f(here[x + 1])) * unit + least[x], f(0)) / f(_OVERPRINT)
            w = max(weight[x] / (f(1) + excess * excess), min(weight[x], f(EXTRA)))
            product[x] += w * (tx * vx + ty * vy) * np.sqrt(tn * vn)
            expected[x] += w * tt * tn
            seen[x] += w * vv * vn
        if (y + 1) % side == 0 or y == height - 2:
            for x in range(width):
                tile = y // side * _TILES + x // side
                sums[tile, 0] += product[x]
                sums[tile, 1] += expected[x]
                sums[tile, 2] += seen[x]
                product[x] = expected[x] = seen[x] = 0
    return sums
