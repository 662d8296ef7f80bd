"""The thing sought: a picture trimmed to its ink, which can be drawn at any size."""

from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from spotter.core.arrays import Box, Flags, Gray
from spotter.imaging.resize import scaled
from spotter.patterns.trimming import trim

_DETAILS = 128, 181.1, 256, 362.1, 512  # Diameters in pixels, in steps of a little over the root of 2.
_SHOWING = 0.7  # A share of all the edges.


class Pattern:
    """Points of a pattern are complex numbers x + iy, from its centre, in units of its diameter."""

    def __init__(self, picture: Gray) -> None:
        self.image, points, self._cut = trim(picture)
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

        sizes = [size for size in _DETAILS if size < 1.2 * self._diameter] or [_DETAILS[0]]
        most = edges(sizes[-1])
        return next(size for size in sizes if edges(size) >= _SHOWING * most)

    def drawn(self, size: float, margin: int) -> tuple[Gray, complex]:
        """A picture with that diameter and margin, and the pixel where its centre lies."""
        height, width = self.image.shape
        scale = size / self._diameter
        sized = scaled(self.image, scale)
        shape = sized.shape[::-1]
        # Resizing goes to whole pixels; this warp takes up the remainder, so that the size is exact.
        x, y = width * scale / shape[0], height * scale / shape[1]
        stretch = np.array([[x, 0, (x - 1) / 2], [0, y, (y - 1) / 2]])
        exact = cv2.warpAffine(sized, stretch, shape, borderMode=cv2.BORDER_REPLICATE)
        framed = (
            np.pad(exact, margin, "edge") if all(self._cut) else np.pad(exact, margin, constant_values=255)
        )
        return np.asarray(framed, np.uint8), (self._centre + 0.5 + 0.5j) * scale + (margin - 0.5) * (1 + 1j)

    def known(self, shape: tuple[int, ...], margin: int) -> Flags:
        """For each pixel of `drawn`, False at and beyond a side where the crop went through ink."""
        top, bottom, left, right = ((margin + 2) * cut for cut in self._cut)
        known = np.zeros(shape, bool)
        known[top : shape[0] - bottom, left : shape[1] - right] = True
        return known

    def box(self, centre: complex, span: complex, shape: tuple[int, ...]) -> Box:
        """The box around the ink when each point u lies at the pixel centre + span * u of a page."""
        points = centre + 0.5 + 0.5j + span * self.hull
        x, y = np.clip(points.real / shape[1], 0, 1), np.clip(points.imag / shape[0], 0, 1)
        return float(x.min()), float(y.min()), float(x.max()), float(y.max())
