"""Votes that add up over frames, carried along by the camera's motion."""

import math

import cv2
import numpy as np

from spotter.features.keypoints import Singles
from spotter.features.pyramid import Pyramid
from spotter.recognition.voting import Ballot

_THUMBNAIL = 128, 64  # Sizes that the Fourier transform is quickest at.
_SAME_SCENE = 0.1  # A weaker peak of phase correlation means that the view has changed altogether.
_ALWAYS_TRIED = 6.0  # With these votes a page may have failed for a passing blur or hand.


class Memory:
    def __init__(self) -> None:
        self.ballot = Ballot()
        self.failed: dict[int, float] = {}
        """The votes with which pages last failed to be confirmed."""
        self._last: tuple[Singles, float] | None = None
        self._window = cv2.createHanningWindow(_THUMBNAIL, cv2.CV_32F)

    def advance(self, frame: Pyramid, time: float, half_life: float) -> None:
        level = max(int(math.log2(frame.width / _THUMBNAIL[0])), 0)
        now = cv2.resize(frame.level(level), _THUMBNAIL, interpolation=cv2.INTER_LINEAR).astype(np.float32)
        now = (now - now.mean()) * self._window
        decay, shift = 0.0, (0.0, 0.0)
        if self._last is not None:
            (x, y), peak = cv2.phaseCorrelate(self._last[0], now)
            if peak > _SAME_SCENE:
                decay = 0.5 ** ((time - self._last[1]) / half_life)
                shift = x * frame.width / _THUMBNAIL[0], y * frame.height / _THUMBNAIL[1]
            self.ballot.age(shift, decay)
            self.failed = {
                page: v * decay for page, v in self.failed.items() if 0.1 < v * decay < _ALWAYS_TRIED
            }
        self._last = now, time
