"""From any array to eight bits of grey, at full contrast."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from spotter.core.arrays import Gray

_FAINTEST_PRINT = 20  # A page with less contrast is blank, and stretching would only make ink of its grain.
_GRAIN = 24  # The most by which the shade of bare paper varies.
_MOST_GAIN = 6.0


def to_eight_bits(samples: NDArray[Any]) -> NDArray[np.uint8]:
    """Fractions, or whole numbers of as many bits as the largest needs: scanners put 12 bits in 16."""
    deep = np.nan_to_num(samples.astype(np.float32), copy=False, posinf=0, neginf=0)
    top = float(deep.max())
    deep *= 255 / (1 if top < 2 else 2 ** max(int(top).bit_length(), 8) - 1)
    return np.asarray(deep.round(out=deep).clip(0, 255, out=deep), np.uint8)


def stretch_contrast(gray: Gray) -> Gray:
    """Make paper white and ink black, so that pale and yellowed scans are indexed like clean ones."""
    step = max(round((gray.size / 100_000) ** 0.5), 1)
    counts = cv2.calcHist([np.ascontiguousarray(gray[::step, ::step])], [0], None, [256], [0, 256]).ravel()
    shares = counts.cumsum() / counts.sum()
    dark, middle, light = np.searchsorted(shares, (0.001, 0.5, 0.995)).tolist()
    if light - middle <= _GRAIN:  # Mostly bare paper, whose grain reaches as far down as up.
        light = 2 * middle - light
    if light - dark < _FAINTEST_PRINT or (dark < 80 and light > 250):
        return gray
    gain = min(255 / (light - dark), _MOST_GAIN)
    shades = (255 + (np.arange(256) - light) * gain).round().clip(0, 255).astype(np.uint8)
    return np.asarray(cv2.LUT(gray, shades), np.uint8)
