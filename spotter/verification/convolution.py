"""Runs a small convolutional network with numba."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from spotter.core.arrays import Singles
from spotter.core.jit import kernel
from spotter.core.vectors import LANES, load, multiply_add, store

_BLOCK = 8  # Neighbouring outputs that are summed together.


class Layer(NamedTuple):
    """A convolution and a ReLU. With stride 1 it is residual."""

    channels: int
    side: int
    stride: int = 1
    dilation: tuple[int, int] = (1, 1)
    context: bool = False
    """Whether a term from the whole picture's mean follows."""


@dataclass(frozen=True)
class Network:
    """Each layer has at least 16 channels, and an output whose width is a multiple of 8."""

    layers: tuple[Layer, ...]
    path: Path

    @cached_property
    def weights(self) -> dict[str, Singles]:
        with np.load(self.path) as arrays:
            return {name: arrays[name].astype(np.float32) for name in arrays}

    def scores(self, x: Singles) -> Singles:
        """From a picture of (rows, columns, channels) to the logits of each of its cells."""
        weights = self.weights
        for n, layer in enumerate(self.layers):
            x = _convolve(
                x, weights[f"weight{n}"], weights[f"bias{n}"], layer.side, layer.stride, *layer.dilation
            )
            if layer.context:
                x += x.mean(axis=(0, 1)) @ weights["context"]
        return np.asarray(x @ weights["head"] + weights["head_bias"])


def softmax(logits: Singles) -> Singles:
    odds = np.exp(logits.clip(-30, 30))
    return np.asarray(odds / odds.sum(axis=-1, keepdims=True))


@kernel
def _convolve(
    x: Singles, weights: Singles, bias: Singles, side: int, stride: int, down: int, across: int
) -> Singles:
    """`weights` has a row for each tap and channel of the input, and a column for each of the output."""
    (height, width, depth), channels = x.shape, len(bias)
    top, left = (down * (side - 1) + 1 - stride) // 2, (across * (side - 1) + 1 - stride) // 2
    padded = np.zeros((height + 2 * top, (width + 2 * left) * depth), np.float32)
    for row, line in enumerate(x.reshape(height, -1)):
        inner = padded[row + top, left * depth :]
        for k in range(len(line)):
            inner[k] = line[k]
    y = np.empty((height // stride, width // stride, channels), np.float32)
    # Without dilation, a row of taps is one run of memory.
    runs, run, step = (1, side * depth, stride * depth) if across == 1 else (side, depth, stride * depth)
    for block in range(0, channels, LANES):
        first = min(block, channels - LANES)
        for row in range(len(y)):
            for column in range(0, y.shape[1], _BLOCK):
                a = b = c = d = e = f = g = h = load(bias, first)
                tap = first
                for i in range(side):
                    for j in range(runs):
                        start = (
                            (row * stride + i * down) * padded.shape[1] + column * step + j * across * depth
                        )
                        for at in range(start, start + run):
                            w = load(weights, tap)
                            tap += channels
                            a = multiply_add(padded, at, w, a)
                            b = multiply_add(padded, at + step, w, b)
                            c = multiply_add(padded, at + 2 * step, w, c)
                            d = multiply_add(padded, at + 3 * step, w, d)
                            e = multiply_add(padded, at + 4 * step, w, e)
                            f = multiply_add(padded, at + 5 * step, w, f)
                            g = multiply_add(padded, at + 6 * step, w, g)
                            h = multiply_add(padded, at + 7 * step, w, h)
                for n, total in enumerate((a, b, c, d, e, f, g, h)):
                    store(y, (row * y.shape[1] + column + n) * channels + first, total)
    outputs, inputs = y.reshape(-1), x.reshape(-1)
    for k in range(len(outputs)):
        outputs[k] = max(outputs[k], np.float32(0)) + (inputs[k] if stride == 1 else np.float32(0))
    return y
