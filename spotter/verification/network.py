"""The change map's convolutional network: im2col in numba, and numpy's matrix product.

It compares windows of a page's ink with the same windows of a rectified frame, and labels each cell.
`tools/training/change_map.py` trains it.
"""

from enum import IntEnum
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable

from spotter.core.arrays import Singles
from spotter.core.jit import kernel, lean

MODEL = Path(__file__).with_name("network.npz")
CELL = 8
"""Pixels across a cell. At the ink's full size that is about a letter."""
WINDOW = 64, 128
"""Rows and columns of pixels that are judged together."""
_BATCH = 3  # Windows whose patches fit the processor's cache together.
_FRAME_BLACK, _INK_BLACK = 24.0, 64.0  # Stray light, which keeps dark print from seeming infinitely dim.


class Label(IntEnum):
    SAME = 0
    REPLACED = 1
    """Other print stands where the page has its own."""
    ADDED = 2
    """Print stands where the page has none."""
    MISSING = 3
    """Bare paper stands where the page has print."""
    WRITTEN = 4
    """Handwriting, a tick or a stamp."""
    HIDDEN = 5
    """A hand, glare, or another sheet."""


class Layer(NamedTuple):
    channels: int
    side: int
    stride: int = 1
    dilation: tuple[int, int] = (1, 1)


LAYERS = (
    Layer(16, 6, 2),
    Layer(24, 4, 2),
    Layer(32, 4, 2),
    Layer(32, 3),
    Layer(32, 3, 1, (1, 2)),
    Layer(32, 3, 1, (2, 4)),
)
"""Those of stride 1 are residual. The first of them is followed by a term from the whole window's mean."""


@register_jitable
def relative_light(frame_mean: float, ink_mean: float) -> float:
    return (frame_mean + _FRAME_BLACK) / (ink_mean + _INK_BLACK)


@kernel
def prepare(ink: Singles, frame: Singles, contrast: float, out: Singles) -> None:
    """One window's two channels. The frame is negative where it shows nothing of the page. `contrast` is its
    grey levels for each of the ink's, over their relative light."""
    count = frame_sum = ink_sum = np.float32(1e-3)
    inks, greys, channels = ink.reshape(-1), frame.reshape(-1), out.reshape(-1)
    for k in range(len(inks)):
        seen = np.float32(greys[k] >= 0)
        count, frame_sum, ink_sum = count + seen, frame_sum + seen * greys[k], ink_sum + seen * inks[k]
    mean = frame_sum / count
    scale = np.float32((ink_sum / count + _INK_BLACK) / ((mean + _FRAME_BLACK) * contrast * 128))
    for k in range(len(inks)):
        seen, x = np.float32(greys[k] >= 0), (greys[k] - mean) * scale
        channels[2 * k] = seen * (inks[k] - np.float32(255)) * np.float32(1 / 128)
        channels[2 * k + 1] = seen * x / (np.float32(1) + np.float32(0.2) * abs(x))


@cache
def _weights() -> dict[str, Singles]:
    with np.load(MODEL) as arrays:
        return {name: arrays[name].astype(np.float32) for name in arrays}


def classify(windows: Singles) -> Singles:
    """From (n, rows, columns, 2) prepared windows to each cell's probability of each label."""
    return np.concatenate([_forward(windows[n : n + _BATCH]) for n in range(0, len(windows), _BATCH)])


def _forward(x: Singles) -> Singles:
    weights = _weights()
    for n, layer in enumerate(LAYERS):
        count, rows, columns = len(x), x.shape[1] // layer.stride, x.shape[2] // layer.stride
        patches = np.empty((count * rows * columns, layer.side**2 * x.shape[3]), np.float32)
        _im2col(x, layer.side, layer.stride, *layer.dilation, patches.reshape(-1))
        y = patches @ weights[f"weight{n}"]
        _activate(y, weights[f"bias{n}"])
        y = y.reshape(count, rows, columns, -1)
        x = y if layer.stride > 1 else x + y
        if layer.stride == 1 and LAYERS[n - 1].stride > 1:
            x += (x.mean(axis=(1, 2)) @ weights["context"])[:, None, None]
    scores = np.exp((x @ weights["head"] + weights["head_bias"]).clip(-30, 30))
    return np.asarray(scores / scores.sum(axis=-1, keepdims=True))


@kernel
def _im2col(x: Singles, side: int, stride: int, down: int, across: int, out: Singles) -> None:
    count, height, width, depth = x.shape
    top, left = (down * (side - 1) + 1 - stride) // 2, (across * (side - 1) + 1 - stride) // 2
    padded = np.zeros((height + 2 * top, (width + 2 * left) * depth), np.float32)
    flat, source = padded.reshape(-1), x.reshape(-1)
    # Without dilation, a patch's row is one run of memory.
    runs, run, at = (1, side * depth, 0) if across == 1 else (side, depth, 0)
    for n in range(count):
        for y in range(height):
            start = (y + top) * padded.shape[1] + left * depth
            _copy(source, (n * height + y) * width * depth, flat, start, width * depth)
        for y in range(0, height, stride):
            for column in range(0, width, stride):
                for i in range(side):
                    for j in range(runs):
                        start = (y + i * down) * padded.shape[1] + (column + j * across) * depth
                        _copy(flat, start, out, at, run)
                        at += run


@lean
def _copy(source: Singles, start: int, target: Singles, at: int, length: int) -> None:
    for k in range(length):
        target[np.uint64(at + k)] = source[np.uint64(start + k)]


@lean
def _activate(y: Singles, bias: Singles) -> None:
    for row in range(len(y)):
        for k in range(len(bias)):
            y[row, k] = max(y[row, k] + bias[k], np.float32(0))
