"""Printing a mark on a page, and the wear of a rubber stamp and a scanner."""

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from spotter.core.arrays import Box, Gray


def turned(mark: Gray, scale: float, degrees: float) -> Gray:
    """The mark scaled, turned clockwise and cut to its ink."""
    side = int(np.hypot(*mark.shape)) + 2
    matrix = cv2.getRotationMatrix2D((mark.shape[1] / 2, mark.shape[0] / 2), -degrees, 1)
    matrix[:, 2] += (side - np.array(mark.shape[::-1])) / 2
    whole = cv2.warpAffine(mark, matrix, (side, side), borderValue=255)
    x, y, width, height = cv2.boundingRect((whole < 240).astype(np.uint8))
    width, height = max(width, 1), max(height, 1)
    size = max(round(width * scale), 1), max(round(height * scale), 1)
    return np.asarray(cv2.resize(whole[y : y + height, x : x + width], size, interpolation=cv2.INTER_AREA))


def _clouds(shape: tuple[int, ...], grain: float, rng: Generator) -> NDArray[np.float32]:
    coarse = rng.standard_normal((int(shape[0] / grain) + 2, int(shape[1] / grain) + 2), np.float32)
    return np.asarray(cv2.resize(coarse, shape[::-1], interpolation=cv2.INTER_CUBIC), np.float32)


def stamp(page: Gray, mark: Gray, x: int, y: int, rng: Generator) -> Box:
    """Print a mark over whatever is at (x, y), in pale, uneven ink with gaps. Returns its box."""
    height, width = mark.shape
    ink = (1 - mark / np.float32(255)) * rng.uniform(0.6, 1)
    ink *= np.clip(1 + rng.uniform(0, 0.2) * _clouds(mark.shape, 30, rng), 0.4, 1)
    ink *= np.clip(2 * (_clouds(mark.shape, rng.uniform(1.5, 4), rng) + rng.uniform(1.4, 3)), 0, 1)
    under = page[y : y + height, x : x + width]
    under[:] = under * (1 - ink)
    return x / page.shape[1], y / page.shape[0], (x + width) / page.shape[1], (y + height) / page.shape[0]


def scanned(page: Gray, rng: Generator) -> Gray:
    """Blur, noise and dust, then either black and white or the grey paper of a JPEG."""
    image = cv2.GaussianBlur(page, (5, 5), rng.uniform(0.3, 0.9)).astype(np.float32)
    image += rng.uniform(1, 7) * rng.standard_normal(page.shape, np.float32)
    image.flat[rng.integers(0, page.size, int(page.size * rng.uniform(0, 5e-4)))] = 0
    if rng.random() < 0.25:
        return np.where(image > rng.uniform(175, 205), 255, 0).astype(np.uint8)
    image = np.clip(image * rng.uniform(0.8, 0.95) + 12, 0, 255)
    jpeg = cv2.imencode(
        ".jpg", image.astype(np.uint8), [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(40, 85))]
    )[1]
    return np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_GRAYSCALE), np.uint8)
