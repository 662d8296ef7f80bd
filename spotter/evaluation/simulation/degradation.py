"""What light, lens, sensor and codec do to a picture. None of it moves anything, on average."""

import math
from functools import cache

import cv2
import numpy as np

from spotter.core.arrays import Image
from spotter.evaluation.simulation.scenery import smooth_noise

_LIGHT_CELLS = 64, 36  # Light varies slowly, so it is worked out small and enlarged.
_FLARE = 14  # Stray light keeps ink short of black.
_NOISE_SPREAD = 32  # The sigma at which noise is kept in bytes.
_NOISE_SLACK = 1 << 20  # How many different places a frame's noise can start from.


def lighting(size: tuple[int, int], exposure: float, shadow: float, rng: np.random.Generator) -> Image:
    """Uneven light, and a cast shadow with a soft edge. 255 is full light."""
    uneven = smooth_noise(rng, (3, 2), _LIGHT_CELLS)
    shape = smooth_noise(rng, (4, 3), _LIGHT_CELLS)
    cast = np.tanh((shape - np.quantile(shape, rng.uniform(0.5, 0.75))) * rng.uniform(2, 8))
    darkness = cv2.normalize(cast + 0.3 * uneven, np.empty(0), 0, 1, cv2.NORM_MINMAX)
    light = exposure * (255 - _FLARE) * (1 - shadow * darkness)
    return np.asarray(cv2.resize(light.astype(np.uint8), size))


def stripes(
    size: tuple[int, int], depth: float, period: float, moire: bool, rng: np.random.Generator
) -> Image:
    """The light under a flickering lamp, or from a screen whose pixels beat against the sensor's."""
    y, x = np.ogrid[: size[1], : size[0]]
    angle = rng.uniform(0, np.pi) if moire else 0
    across = (y * np.cos(angle) + x * np.sin(angle)).astype(np.float32)
    across += moire * period * smooth_noise(rng, (3, 2), size)
    wave = np.sin(np.float32(2 * np.pi / period) * across + np.float32(rng.uniform(0, 2 * np.pi)))
    return np.asarray(255 - 255 * depth * (0.5 + (0.5 if moire else 0.8) * wave).clip(0, 1), np.uint8)


def glare(size: tuple[int, int], share: float, rng: np.random.Generator) -> Image:
    """How far a highlight washes each pixel out. 255 is wholly."""
    y, x = np.ogrid[: _LIGHT_CELLS[1], : _LIGHT_CELLS[0]]
    (cx, cy), radius = rng.uniform(0.2, 0.8, 2) * _LIGHT_CELLS, share * _LIGHT_CELLS[1]
    spot = 2 * np.exp(-3 * (((x - cx) / radius / rng.uniform(1, 2)) ** 2 + ((y - cy) / radius) ** 2))
    return np.asarray(cv2.resize((255 * spot.clip(0, 1)).astype(np.uint8), size))


def interlace(image: Image, combing: float) -> Image:
    fields = image.copy()
    for field, way in enumerate((0.5, -0.5)):
        shift = np.array([[1, 0, way * combing], [0, 1, 0]])
        rows = image[field::2]
        fields[field::2] = cv2.warpAffine(rows, shift, rows.shape[1::-1], borderMode=cv2.BORDER_REPLICATE)
    return fields


def smear_kernel(smear: tuple[float, float]) -> np.ndarray:
    """A line of that extent in pixels, whose centre of mass is the kernel's centre."""
    points = np.linspace(-0.5, 0.5, 33)[:, None] * smear
    across, down = (
        np.maximum(1 - np.abs(np.arange(-radius, radius + 1) - points[:, [axis]]), 0)
        for axis, radius in enumerate(math.ceil(abs(extent) / 2) for extent in smear)
    )
    return (down.T @ across / len(points)).astype(np.float32)


def blur(image: Image, defocus: float, smear: tuple[float, float]) -> Image:
    if defocus > 0:
        side = 2 * math.ceil(2.5 * defocus) + 1
        image = np.asarray(cv2.GaussianBlur(image, (side, side), defocus))
    if math.hypot(*smear) > 0.5:
        image = np.asarray(cv2.filter2D(image, -1, smear_kernel(smear)))
    return image


def expose(image: Image, light: Image, noise: float, rng: np.random.Generator) -> Image:
    start = rng.integers(_NOISE_SLACK)
    grain = _noise(image.size)[start : start + image.size].reshape(image.shape)
    weight = noise / _NOISE_SPREAD
    lit = cv2.multiply(image, light, scale=1 / 255)
    return np.asarray(cv2.addWeighted(lit, 1, grain, weight, _FLARE - 128 * weight))


@cache
def _noise(count: int) -> Image:
    normal = np.random.default_rng(0).standard_normal(count + _NOISE_SLACK, np.float32)
    return np.clip(normal * _NOISE_SPREAD + 128.5, 0, 255).astype(np.uint8)


def compress(image: Image, quality: float) -> Image:
    data = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, round(quality)])[1]
    return np.asarray(cv2.imdecode(data, cv2.IMREAD_UNCHANGED))
