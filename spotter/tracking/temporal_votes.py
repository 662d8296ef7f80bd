"""Votes that add up over frames, carried along by the motion that phase correlation finds."""

import math

import cv2
import numpy as np

from spotter.core.arrays import Singles
from spotter.features.pyramid import Pyramid
from spotter.recognition.voting import VoteAccumulator
from spotter.tracking.thresholds import TRACKING

_THUMBNAIL = 128, 64  # Sizes that the Fourier transform is quickest at.


class TemporalVotes:
    def __init__(self) -> None:
        self.votes = VoteAccumulator()
        self._last: tuple[Singles, float] | None = None
        self._window = cv2.createHanningWindow(_THUMBNAIL, cv2.CV_32F)

    def advance(self, frame: Pyramid, time: float, half_life: float) -> None:
        level = max(int(math.log2(frame.width / _THUMBNAIL[0])), 0)
        now = cv2.resize(frame.level(level), _THUMBNAIL, interpolation=cv2.INTER_LINEAR).astype(np.float32)
        now = (now - now.mean()) * self._window
        decay, shift = 0.0, (0.0, 0.0)
        if self._last is not None:
            (x, y), peak = cv2.phaseCorrelate(self._last[0], now)
            if peak > TRACKING.same_scene:
                decay = 0.5 ** ((time - self._last[1]) / half_life)
                shift = x * frame.width / _THUMBNAIL[0], y * frame.height / _THUMBNAIL[1]
            self.votes.age(shift, decay)
        self._last = now, time
