"""The principal components of SIFT on print. They are fitted before a library has any page."""

import string

import cv2
import numpy as np

from spotter.core.arrays import Gray, Singles
from spotter.features.method import Arrays
from spotter.methods.parts import appearance

_SIDE = 800  # Gives a few thousand vectors, which is plenty for 128 dimensions.


def fit_sift(components: int) -> Arrays:
    vectors = appearance.sift(_specimen(), 0).vectors.astype(np.float64)
    axes = np.linalg.eigh(np.cov(vectors.T))[1][:, ::-1][:, :components]
    return {"mean": vectors.mean(axis=0).astype(np.float32), "axes": axes.astype(np.float32, order="C")}


def sift_axes(model: Arrays, components: int) -> tuple[Singles, Singles]:
    """The mean and the axes of a stored model."""
    mean, axes = model["mean"], model["axes"]
    if (mean.shape, axes.shape) != ((128,), (128, components)):
        raise ValueError("the stored principal components are damaged")
    return mean, axes


def _specimen() -> Gray:
    """Random words with a few lines and rings across them, as a camera would blur them."""
    chance, sheet = np.random.default_rng(0), np.full((_SIDE, _SIDE), 255, np.uint8)
    for y in range(20, _SIDE, 19):
        text = "".join(chance.choice(list(string.ascii_lowercase + " " * 6), 130))
        cv2.putText(
            sheet, text, (4, y), cv2.FONT_HERSHEY_SIMPLEX, chance.uniform(0.4, 0.6), 0, 1, cv2.LINE_AA
        )
    for x, y, u, v in chance.integers(0, _SIDE, (12, 4)).tolist():
        cv2.line(sheet, (x, y), (u, v), 0, 1, cv2.LINE_AA)
        cv2.circle(sheet, (x, v), u // 10, 0, 1, cv2.LINE_AA)
    return np.asarray(cv2.GaussianBlur(sheet, (0, 0), 0.6))
