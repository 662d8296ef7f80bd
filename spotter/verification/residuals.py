"""Where a frame has something that the page's ink does not explain: the cheap test that guides the network.

Each block of the rectified frame, half a tile high, is regressed on the ink and its first and second
derivatives, which absorb the light, a slight misalignment and blur, and on the slope of the light.
"""

from dataclasses import dataclass

import numpy as np

from spotter.core.arrays import Doubles, Flags, Gray, Records, Singles
from spotter.core.jit import helper, kernel
from spotter.core.linalg import dot, solve_banded
from spotter.verification.decision import DECISION
from spotter.verification.network import relative_light
from spotter.verification.rectify import Rectifier, sample_tile
from spotter.verification.reference import INKED, TILE, Tiles

_BLOCK = np.dtype(
    [(name, "f4") for name in ("seen", "ink", "explained", "residual", "texture", "slope", "light")]
)
"""The share in view; variances of the ink, and of the frame over its light; its contrast and light."""
_AREA = TILE * TILE // 2
_TERMS = 5


@dataclass(frozen=True)
class Residuals:
    """Arrays have a row for each half of a row of tiles."""

    seen: Flags
    inked: Flags
    unexplained: Singles
    """Beyond noise and the usual misfit, as a share of the variance of ordinary print."""
    absent: Singles
    """The same for ink that the frame lacks."""
    worst: Singles
    """The larger of the two."""
    light: Singles
    """How brightly the paper is lit, if this is the paper."""
    contrast: float
    """Of the print, as the network's input takes it."""

    @property
    def agrees(self) -> Flags:
        """The blocks of print that are explained well enough."""
        return self.inked & (self.worst < 4 * DECISION.suspicious)


def residuals(tiles: Tiles, rectifier: Rectifier) -> Residuals:
    blocks = np.zeros((2 * (len(tiles.detail) // tiles.columns), tiles.columns), _BLOCK)
    _regress(*rectifier, tiles.image, blocks)
    unexplained, absent = np.empty((2, *blocks.shape), np.float32)
    contrast = _normalise(blocks.reshape(-1), unexplained.reshape(-1), absent.reshape(-1))
    seen = blocks["seen"] > 0
    inked, worst = seen & (blocks["ink"] > INKED**2), np.maximum(unexplained, absent)
    return Residuals(seen, inked, unexplained, absent, worst, blocks["light"], contrast)


@helper
def _centre(values: Singles, weights: Singles, count: float) -> float:
    mean = np.float32(dot(values, weights) / count)
    for k in range(_AREA):
        values[k] = (values[k] - mean) * weights[k]
    return float(mean)


@kernel
def _regress(
    image: Gray, shrunk: float, h: Doubles, displacement: Doubles, unit: Doubles, hidden: Gray, grid: Singles,
    ink: Gray, blocks: Records,
) -> None:  # fmt: skip
    at, tile = np.empty(6, np.float32), np.empty(TILE * TILE, np.float32)
    places, pairs = np.empty(grid.shape, np.int32), np.empty(grid.shape, np.uint16)
    terms, weights, seen = (
        np.empty((_TERMS, _AREA), np.float32),
        np.empty(_AREA, np.float32),
        np.empty(_AREA, np.float32),
    )
    band, sides, products = np.zeros((_TERMS, _TERMS)), np.empty((1, _TERMS)), np.empty(_TERMS)
    padded = np.empty((TILE // 2 + 2, TILE + 2), np.float32)
    for row in range(0, len(blocks), 2):
        for column in range(blocks.shape[1]):
            left = column * TILE
            if not sample_tile(
                image,
                shrunk,
                h,
                displacement,
                unit,
                hidden,
                grid,
                left,
                row * TILE // 2,
                at,
                places,
                pairs,
                tile,
            ):
                continue
            for half in range(2):
                for k in range(_AREA):
                    seen[k] = tile[half * _AREA + k]
                    weights[k] = np.float32(seen[k] >= 0)
                count, top = dot(weights, weights), (row + half) * TILE // 2
                if count < _AREA / 4:
                    continue
                darkest = 255
                for y in range(TILE // 2 + 2):
                    line, into = ink[min(max(top + y - 1, 0), len(ink) - 1)], padded[y]
                    inner = line[left:]
                    for x in range(TILE):
                        into[x + 1], darkest = inner[x], min(darkest, inner[x])
                    into[0], into[TILE + 1] = line[max(left - 1, 0)], line[min(left + TILE, len(line) - 1)]
                block, mean, shade, explained = (
                    blocks[row + half, column],
                    _centre(seen, weights, count),
                    255.0,
                    0.0,
                )
                if darkest < 255 - INKED:
                    _derivatives(padded, terms)
                    shade = _centre(terms[0], weights, count)
                    for i in range(1, _TERMS):
                        _centre(terms[i], weights, count)
                    for i in range(_TERMS):
                        sides[0, i] = products[i] = dot(terms[i], seen)
                        for j in range(i, _TERMS):
                            band[i, j - i] = dot(terms[i], terms[j])
                    block.ink = band[0, 0] / count
                    block.slope = products[0] / (band[0, 0] + count)
                    for i in range(_TERMS):  # Ridge, or a speck of ink would explain a shadow.
                        band[i, 0] += 0.02 * band[i, 0] * (i > 0) + 4 * count
                    solve_banded(band, sides)
                    for i in range(_TERMS):
                        explained += sides[0, i] * products[i] * (block.slope > 0)
                    block.slope = max(block.slope, sides[0, 0]) / relative_light(mean, shade)
                block.light = relative_light(mean, shade)
                scale = 1 / (_AREA * block.light**2)
                block.seen, block.explained = count / _AREA, explained * scale
                gain = sides[0, 0] if explained > 0 else 0.0
                residual = (
                    dot(seen, seen) - explained - _ramps(seen, terms[0] if explained > 0 else seen, gain)
                )
                block.residual = max(residual, 0) * scale
                across, down = seen[1:], seen[TILE:]
                sideways = upright = np.float32(0)
                for k in range(_AREA - TILE):
                    sideways += (across[k] - seen[k]) ** 2 * np.float32(k % TILE < TILE - 1)
                    upright += (down[k] - seen[k]) ** 2
                block.texture = min(sideways, upright) * scale


@helper
def _ramps(seen: Singles, ink: Singles, gain: float) -> float:
    """The energy of the slope that is left once the ink is taken out, as at the edge of a shadow."""
    across = down = np.float32(0)
    for k in range(_AREA):
        rest = seen[k] - np.float32(gain) * ink[k]
        across += rest * (np.float32(k & (TILE - 1)) - np.float32((TILE - 1) / 2))
        down += rest * (np.float32(k // TILE) - np.float32((TILE / 2 - 1) / 2))
    return float(12 / _AREA * (across**2 / (TILE**2 - 1) + down**2 / (TILE**2 / 4 - 1)))


@helper
def _derivatives(padded: Singles, terms: Singles) -> None:
    for y in range(TILE // 2):
        up, here, down = padded[y], padded[y + 1], padded[y + 2]
        for x in range(TILE):
            k, middle = y * TILE + x, here[x + 1]
            terms[0, k], terms[1, k], terms[2, k] = middle, here[x + 2] - here[x], down[x + 1] - up[x + 1]
            terms[3, k] = here[x] + here[x + 2] - middle - middle
            terms[4, k] = up[x + 1] + down[x + 1] - middle - middle


@helper
def _median(values: Singles, usual: float) -> float:
    """To within an eighth, from a histogram of the floats' leading bits."""
    counts, below = np.zeros(2048, np.int32), 0
    for bits in values.view(np.int32):
        counts[max(bits, 0) >> 20] += 1
    for step in range(len(counts) if len(values) else 0):
        below += counts[step]
        if 2 * below > len(values):
            return 2.0 ** ((step >> 3) - 127) * (1 + ((step & 7) + 0.5) / 8)
    return usual


@kernel
def _normalise(blocks: Records, unexplained: Singles, absent: Singles) -> float:
    """Frames differ in sharpness, contrast and noise, so each is measured against its own matching blocks."""
    values, matching, blank = np.empty((6, len(blocks)), np.float32), 0, 0
    for block in blocks:
        if block.ink > 4 * INKED**2 and block.explained > block.residual:
            values[0, matching], values[1, matching] = block.explained, block.residual / block.explained
            values[2, matching], values[4, matching] = block.slope, block.texture
            matching += 1
        elif block.seen == 1 and block.ink < INKED:
            values[3, blank], values[5, blank] = block.residual, block.texture
            blank += 1
    ordinary, misfit = _median(values[0, :matching], 100.0), _median(values[1, :matching], 1.0)
    contrast = max(_median(values[2, :matching], 0.3), 0.02)
    noise = min(_median(values[3, :blank], 0.0), misfit * ordinary)
    textured = _median(values[4, :matching], 100.0)
    grain = min(_median(values[5, :blank], 0.0), textured / 2)
    for n, block in enumerate(blocks):
        expected = noise + max(misfit - noise / ordinary, 0) * block.explained
        # Shadows and the paper's edge leave a residual too, but only print has detail both ways.
        print_like = (block.texture - 2 * grain) / (textured - grain) / 2
        if block.ink < INKED**2:
            unexplained[n] = min((block.residual - 2 * expected) / ordinary, print_like)
        else:  # At this size, one word for another leaves little more than the usual misfit.
            unexplained[n] = (block.residual - 1.15 * expected) / ordinary
        absent[n] = max(contrast / 2 - max(block.slope, 0), 0) ** 2 * block.ink / ordinary
    return contrast
