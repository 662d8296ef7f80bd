"""One picture of a source."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from streams.clock import DEFAULT_RATE

Pixels = NDArray[np.uint8]


@dataclass(frozen=True, eq=False)
class Frame:
    """Upright, as a player shows it. The arrays may be the decoder's own memory: draw on a copy."""

    index: int
    """Counts from 0. Frames that a live source drops keep their numbers."""
    time: float
    """Seconds from the source's first frame."""
    luma: Pixels = field(repr=False)
    """(height, width). Rows may be padded."""
    colour: Callable[[], Pixels] | None = field(default=None, repr=False)
    """Makes `bgr`. None for a grey source."""
    arrived: float | None = None
    """For a live source, `time.perf_counter()` when the frame had been decoded."""
    tag: Any = None
    """Whatever the caller of `PushSource.push` attached."""
    rate: float = DEFAULT_RATE
    """The frames a second that the source states. Only `time` says when a frame is shown."""

    @property
    def size(self) -> tuple[int, int]:
        return self.luma.shape[1], self.luma.shape[0]

    @property
    def bgr(self) -> Pixels:
        """Converted on first use."""
        # Not `cached_property`, which in Python 3.11 takes one lock for all frames of all sources.
        if "_bgr" not in self.__dict__:
            grey = self.colour is None
            self.__dict__["_bgr"] = cv2.cvtColor(self.luma, cv2.COLOR_GRAY2BGR) if grey else self.colour()  # type: ignore[misc]
        return self.__dict__["_bgr"]

    @classmethod
    def of(cls, image: Pixels, index: int = 0, time: float = 0.0, **more: Any) -> "Frame":
        """From a grey or BGR array."""
        if image.ndim == 2:
            return cls(index, time, image, **more)
        return cls(index, time, np.asarray(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)), lambda: image, **more)
