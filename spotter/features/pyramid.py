"""A grey image and its halvings, made on demand."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from spotter.features.kernel import kernel

Gray = NDArray[np.uint8]


def frozen(array: NDArray[Any]) -> NDArray[Any]:
    """A contiguous read-only view. Decoders and memory maps give such arrays, and kernels compile once."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view


class Pyramid:
    """Level n is 2**n times smaller; its pixel x lies at (x + 0.5) * 2**n - 0.5 in the image."""

    def __init__(self, image: Gray) -> None:
        self.image: Gray = frozen(image)
        self.height, self.width = image.shape
        self._levels = {0: self.image}

    @property
    def is_shrunk(self) -> bool:
        return len(self._levels) > 1

    def level(self, n: int) -> Gray:
        if n not in self._levels:
            finer = self.level(n - 1)
            half = np.zeros((max(finer.shape[0] // 2, 1), max(finer.shape[1] // 2, 1)), np.uint8)
            if min(finer.shape) > 1:
                _halve(finer, half)
            self._levels[n] = frozen(half)
        return self._levels[n]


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
