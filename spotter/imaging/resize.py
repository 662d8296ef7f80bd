"""Resizing: by area when shrinking, and bicubic when enlarging."""

import cv2
import numpy as np

from spotter.core.arrays import Image, Points


def resized(image: Image, size: tuple[int, ...]) -> Image:
    """To a width and height."""
    if size == image.shape[1::-1]:
        return np.ascontiguousarray(image)
    how = cv2.INTER_AREA if size[0] * size[1] < image.shape[0] * image.shape[1] else cv2.INTER_CUBIC
    return np.asarray(cv2.resize(image, size, interpolation=how), np.uint8)


def scaled(image: Image, scale: float) -> Image:
    return resized(image, (max(round(image.shape[1] * scale), 1), max(round(image.shape[0] * scale), 1)))


def sized(aspect: float, side: int) -> tuple[int, int]:
    """The width and height of a page with the given long side."""
    return max(round(side * min(aspect, 1)), 1), max(round(side / max(aspect, 1)), 1)


def rescaled(points: Points, source: Image, target: Image) -> Points:
    """Pixels of one size of an image as pixels of another."""
    factor = np.divide(target.shape[::-1], source.shape[::-1])
    return ((np.reshape(points, (-1, 2)) + 0.5) * factor - 0.5).astype(np.float32, order="C")
