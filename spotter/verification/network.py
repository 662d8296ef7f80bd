"""The change map's two networks, which compare a page's ink with the same part of a rectified frame.

The first labels each cell of a window. The second takes a closer look at a patch that the first doubts.
`tools/training/change_map.py` trains both.
"""

from enum import IntEnum
from pathlib import Path

import numpy as np
from numba.extending import register_jitable

from spotter.core.arrays import Singles
from spotter.core.jit import kernel
from spotter.verification.convolution import Layer, Network, softmax

CELL = 8
"""Pixels across a cell. At the ink's full size that is about a letter."""
WINDOW = 64, 128
"""Rows and columns of pixels that are judged together."""
PATCH = 32, 64
"""The same for a patch: about a word and its neighbours."""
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


WINDOW_NETWORK = Network(
    (
        Layer(16, 6, 2),
        Layer(24, 4, 2),
        Layer(32, 4, 2),
        Layer(32, 3, context=True),
        Layer(32, 3, 1, (1, 2)),
        Layer(32, 3, 1, (2, 4)),
    ),
    Path(__file__).with_name("windows.npz"),
)
PATCH_NETWORK = Network(
    (
        Layer(32, 4, 2),
        Layer(32, 3),
        Layer(48, 4, 2),
        Layer(48, 3),
        Layer(64, 4, 2),
        Layer(64, 3, context=True),
        Layer(64, 3),
    ),
    Path(__file__).with_name("patches.npz"),
)
"""It knows only the first four labels, and calls writing and whatever hides the page the same."""
PATCH_MIDDLE = np.s_[1:3, 2:6]
"""The cells of a patch whose logits are averaged."""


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


def label_window(window: Singles) -> Singles:
    """From a prepared window to each cell's probability of each label."""
    return softmax(WINDOW_NETWORK.scores(window))


def label_patch(patch: Singles) -> Singles:
    """From a prepared patch to the probabilities of the labels of its middle."""
    return softmax(PATCH_NETWORK.scores(patch)[PATCH_MIDDLE].mean(axis=(0, 1)))
