"""A grey image and its halvings, made on demand."""

import math

import numpy as np

from spotter.core.arrays import Gray, frozen
from spotter.core.jit import kernel

_LARGE = 6_000_000  # Pixels. A lens blurs a frame this large enough for it to be quartered in one step.


class Pyramid:
    """Level n is 2**n times smaller; its pixel x lies at (x + 0.5) * 2**n - 0.5 in the image."""

    def __init__(self, image: Gray) -> None:
        self.image: Gray = frozen(image)
        self.height, self.width = image.shape
        self.size = self.width, self.height
        self._levels = {0: self.image}

    def level(self, n: int) -> Gray:
        if n not in self._levels:
            leap = n == 2 and 1 not in self._levels and self.image.size > _LARGE
            finer, times = (self.image, 4) if leap else (self.level(n - 1), 2)
            small = np.zeros((max(finer.shape[0] // times, 1), max(finer.shape[1] // times, 1)), np.uint8)
            if min(finer.shape) >= times:
                (_quarter if leap else _halve)(finer, small)
            self._levels[n] = frozen(small)
        return self._levels[n]

    def at_least(self, side: float) -> Gray:
        """The smallest level whose shorter side has so many pixels, or else the image."""
        return self.level(max(int(math.log2(min(self.size) / side)), 0))


@kernel
def _quarter(image: Gray, small: Gray) -> None:
    """Read only the middle two rows of every four: fetching a large frame is most of the cost of tracking."""
    for y in range(small.shape[0]):
        upper, lower, out = image[4 * y + 1], image[4 * y + 2], small[y]
        for x in range(len(out)):
            total = 4
            for k in range(4):
                total += upper[4 * x + k] + lower[4 * x + k]
            out[x] = np.uint16(total) >> 3


@kernel
def _halve(image: Gray, half: Gray) -> None:
    """Filter with [1 3 3 1] both ways: a plain average of four would alias lines of text."""
    height, width = image.shape
    sums = np.empty(width + 2, np.uint16)
    inner = sums[1:]
    for y in range(half.shape[0]):
        a, b = image[max(2 * y - 1, 0)], image[2 * y]
        c, d = image[2 * y + 1], image[min(2 * y + 2, height - 1)]
        for x in range(width):
            inner[x] = a[x] + 3 * (b[x] + c[x]) + d[x]
        sums[0], sums[width + 1] = sums[1], sums[width]
        out = half[y]
        for x in range(len(out)):
            out[x] = (
                np.uint16(sums[2 * x] + 3 * (sums[2 * x + 1] + sums[2 * x + 2]) + sums[2 * x + 3] + 32) >> 6
            )
