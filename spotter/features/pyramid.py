"""A grey image and its halvings, made on demand."""

import cv2
import numpy as np
from numpy.typing import NDArray

Gray = NDArray[np.uint8]


class Pyramid:
    """Level n is 2**n times smaller; its pixel x lies at (x + 0.5) * 2**n - 0.5 in the image."""

    def __init__(self, image: Gray) -> None:
        self.image = image
        self.height, self.width = image.shape
        self._levels = [image]

    def level(self, n: int) -> Gray:
        while len(self._levels) <= n:
            last = self._levels[-1]
            height, width = max(last.shape[0] // 2, 1), max(last.shape[1] // 2, 1)
            half = cv2.resize(last[: 2 * height, : 2 * width], (width, height), interpolation=cv2.INTER_AREA)
            self._levels.append(np.asarray(half, np.uint8))
        return self._levels[n]
