"""The thing sought: a picture trimmed to its ink, which can be drawn at any size."""

from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from spotter.errors import SpotterError
from spotter.features.pyramid import Gray
from spotter.patterns.hit import Box
from spotter.patterns.layers import overprint

_LARGEST = 640  # Pixels across; nothing is compared in more detail.
_SMALLEST = 12
_DETAILS = 128, 181.1, 256, 362.1, 512
_SHOWING = 0.7  # A share of all the edges.
_CONTRAST = 20  # Shades from paper to ink, below which a picture is blank.
_INK = 0.25  # The share of that contrast from which a pixel is ink.
_DUST = 0.004  # The share of all the ink below which a lone blot is dust.
_NEAR = 0.03  # Blots closer than this share of the picture's side belong together.


class Pattern:
    """Points of a pattern are complex numbers x + iy, from its centre, in units of its diameter."""

    def __init__(self, picture: Gray) -> None:
        self.image, points, self.paper = _trimmed(picture)
        self._overprint = overprint(self.image)
        (x, y), radius = cv2.minEnclosingCircle(points)
        self._centre, self._diameter = complex(x, y), 2 * radius + 1
        hull = cv2.convexHull(points)[:, 0]
        self.hull: NDArray[np.complex128] = (hull[:, 0] + 1j * hull[:, 1] - self._centre) / self._diameter

    @cached_property
    def detail(self) -> float:
        """The least diameter, in pixels, at which most of its edges show. Small print needs a large one."""

        def edges(size: float) -> float:
            image = cv2.GaussianBlur(self.drawn(size, 2)[0], (5, 5), 1)
            return float(np.hypot(*cv2.spatialGradient(image)).sum() / size)

        if self._overprint is not None:  # The fine print is not its own.
            return _DETAILS[0]
        sizes = [size for size in _DETAILS if size < 1.2 * self._diameter] or [_DETAILS[0]]
        most = edges(sizes[-1])
        return next(size for size in sizes if edges(size) >= _SHOWING * most)

    def drawn(self, size: float, margin: int) -> tuple[Gray, complex]:
        """A picture with that diameter and margin, and the pixel where its centre lies."""
        return self._drawn(self.image, self.paper, size, margin)

    def trust(self, size: float, margin: int) -> NDArray[np.float32] | float:
        """For each pixel of `drawn`, from 1 down to 0 where text was printed over the pattern itself."""
        if self._overprint is None:
            return 1.0
        return 1 - self._drawn(self._overprint, 0, size, margin)[0] / np.float32(255)

    def _drawn(self, image: Gray, around: int | None, size: float, margin: int) -> tuple[Gray, complex]:
        height, width = image.shape
        scale = size / self._diameter
        shape = max(round(width * scale), 1), max(round(height * scale), 1)
        image = cv2.resize(image, shape, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC)
        # Resizing goes to whole pixels; this warp takes up the remainder, so that the size is exact.
        x, y = width * scale / shape[0], height * scale / shape[1]
        stretch = np.array([[x, 0, margin + (x - 1) / 2], [0, y, margin + (y - 1) / 2]])
        border = cv2.BORDER_REPLICATE if around is None else cv2.BORDER_CONSTANT
        whole = shape[0] + 2 * margin, shape[1] + 2 * margin
        image = cv2.warpAffine(image, stretch, whole, borderMode=border, borderValue=around or 0)
        return np.asarray(image, np.uint8), (self._centre + 0.5 + 0.5j) * scale + (margin - 0.5) * (1 + 1j)

    def box(self, centre: complex, span: complex, shape: tuple[int, ...]) -> Box:
        """The box around the ink when each point u lies at the pixel centre + span * u of a page."""
        points = centre + 0.5 + 0.5j + span * self.hull
        x, y = np.clip(points.real / shape[1], 0, 1), np.clip(points.imag / shape[0], 0, 1)
        return float(x.min()), float(y.min()), float(x.max()), float(y.max())


def _trimmed(picture: Gray) -> tuple[Gray, NDArray[np.float32], int | None]:
    """The picture cut to its ink and at full contrast, its outline, and its paper's shade if it has any."""
    if min(picture.shape) < _SMALLEST // 2 or max(picture.shape) < _SMALLEST:
        raise SpotterError(f"the pattern is too small: it needs {_SMALLEST} pixels across")
    small = shrunk(picture, 2 * _LARGEST)
    smooth = cv2.GaussianBlur(small, (3, 3), 0.7)
    darkest, lightest = cv2.minMaxLoc(smooth)[:2]
    if lightest - darkest < _CONTRAST:
        raise SpotterError("the pattern is blank")
    rim = np.concatenate([smooth[0], smooth[-1], smooth[:, 0], smooth[:, -1]])
    paper = float(np.quantile(rim, 0.8))
    ink = (smooth < paper - _INK * (paper - darkest)).astype(np.uint8)
    if (
        lightest - paper > 0.5 * (paper - darkest) or not ink.any()
    ):  # Cut out of a photograph or a dark ground.
        image = cv2.normalize(shrunk(small, _LARGEST), None, 0, 255, cv2.NORM_MINMAX)  # type: ignore[call-overload]
        return image, _outline(np.ones_like(image)), None
    ink = _without_litter(ink)
    x, y, width, height = cv2.boundingRect(ink)
    ratio = picture.shape[1] / small.shape[1]
    if max(width, height) * ratio < _SMALLEST:
        raise SpotterError(f"the pattern is too small: its ink needs {_SMALLEST} pixels across")
    image = shrunk(
        picture[
            round(y * ratio) : round((y + height) * ratio), round(x * ratio) : round((x + width) * ratio)
        ],
        _LARGEST,
    )
    shades = np.interp(np.arange(256), (darkest, paper), (0, 255)).astype(np.uint8)
    points = (_outline(ink[y : y + height, x : x + width]) + 0.5) * np.divide(
        image.shape[::-1], (width, height)
    ) - 0.5
    return shades[image], points.astype(np.float32), 255


def _without_litter(ink: Gray) -> Gray:
    """Drop dust, and what a loose crop cut off its neighbours."""
    reach = int(_NEAR * max(ink.shape)) | 1
    count, labels = cv2.connectedComponents(cv2.dilate(ink, np.ones((reach, reach), np.uint8)))
    labels = np.where(ink, labels, 0)
    shares = np.bincount(labels[ink > 0], minlength=count) / np.count_nonzero(ink)
    cut = np.zeros(count, bool)
    cut[np.concatenate([labels[0], labels[-1], labels[:, 0], labels[:, -1]])] = True
    keep = shares >= min(_DUST, shares.max())
    sides = sum(bool(side.any()) for side in (ink[0], ink[-1], ink[:, 0], ink[:, -1]))
    if sides < 4 and shares[~cut].sum() > 0.6:  # A tight crop touches every side with the pattern itself.
        keep &= ~cut | (shares == shares.max())
    return np.asarray(keep[labels], np.uint8)


def _outline(mask: Gray) -> NDArray[np.float32]:
    contours, _ = cv2.findContours(np.ascontiguousarray(mask), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    return np.concatenate(contours).astype(np.float32)


def shrunk(image: Gray, side: int) -> Gray:
    scale = side / max(image.shape)
    if scale >= 1:
        return image
    size = max(round(image.shape[1] * scale), 1), max(round(image.shape[0] * scale), 1)
    return np.asarray(cv2.resize(image, size, interpolation=cv2.INTER_AREA), np.uint8)
