"""The convolution kernel against a plain reference, and the alignment of patches."""

import cv2
import numpy as np
import pytest

from spotter.verification.network import PATCH_NETWORK, WINDOW_NETWORK, Label, label_patch
from spotter.verification.occlusion import OCCLUSION_NETWORK
from spotter.verification.patches import BENT, FLAT, aligned_patch
from tests.recognition.scenes import page


def plain_scores(network, x):
    weights = network.weights
    for n, (_, side, stride, dilation, context) in enumerate(network.layers):
        spans = [each * (side - 1) + 1 for each in dilation]
        padded = np.pad(x, [*(((span - stride) // 2,) * 2 for span in spans), (0, 0)])
        taps = np.lib.stride_tricks.sliding_window_view(padded, spans, (0, 1))
        taps = taps[::stride, ::stride, :, :: dilation[0], :: dilation[1]].transpose(0, 1, 3, 4, 2)
        y = (taps.reshape(*taps.shape[:2], -1) @ weights[f"weight{n}"] + weights[f"bias{n}"]).clip(0)
        x = y if stride > 1 else x + y
        x = x + x.mean(axis=(0, 1)) @ weights["context"] if context else x
    return x @ weights["head"] + weights["head_bias"]


@pytest.mark.parametrize(
    ("network", "shape"),
    [(WINDOW_NETWORK, (64, 128, 2)), (PATCH_NETWORK, (32, 64, 2)), (OCCLUSION_NETWORK, (40, 192, 4))],
    ids=["windows", "patches", "occlusion"],
)
def test_the_kernel_convolves(network, shape):
    x = np.random.default_rng(0).normal(0, 0.5, shape).astype(np.float32)
    assert np.allclose(network.scores(x), plain_scores(network, x), atol=2e-3, rtol=1e-3)


def area(picture, reach, centre, shift=(0, 0), stretch=1.0):
    rows, columns = reach.area
    matrix = np.array([[1 / stretch, 0, 0], [0, 1, 0]])
    matrix[:, 2] = centre - matrix[:, :2] @ (np.array([columns, rows]) / 2 + shift)
    return cv2.warpAffine(picture, matrix, (columns, rows), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)


@pytest.mark.parametrize("reach", [FLAT, BENT], ids=["flat", "bent"])
def test_displaced_print_is_the_same_and_other_print_is_not(reach):
    rng, checked = np.random.default_rng(5), 0
    own, other = (page("book.pdf", number, 105).astype(np.float32) for number in (1, 2))
    for centre in rng.uniform(250, 650, (30, 2)):
        ink, shift = area(own, reach, centre), rng.uniform(-0.7, 0.7, 2) * (reach.across, reach.down)
        seen = [0.6 * area(each, reach, centre, shift, rng.uniform(0.9, 1.05)) + 40 for each in (own, other)]
        if (
            min(
                each[len(each) // 2 - 8 :, each.shape[1] // 2 - 12 :][:16, :24].std() for each in (ink, *seen)
            )
            < 25
        ):
            continue
        same, changed = (aligned_patch(ink, frame, 1.0, reach) for frame in seen)
        assert same.correlation > changed.correlation
        assert label_patch(same.channels)[Label.SAME] > 0.8 > label_patch(changed.channels)[Label.SAME]
        checked += 1
    assert checked >= 10
