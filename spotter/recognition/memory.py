"""Evidence that adds up over frames, carried along by the camera's motion: votes, and in the dark, light."""

import math

import cv2
import numpy as np

from spotter.features.keypoints import Singles
from spotter.features.pyramid import Pyramid
from spotter.recognition.voting import Ballot

_THUMBNAIL = 128, 64  # Sizes that the Fourier transform is quickest at.
_SAME_SCENE = 0.1  # A weaker peak of phase correlation means that the view has changed altogether.
_ALWAYS_TRIED = 6.0  # With these votes a page may have failed for a passing blur or hand.
_NOISY = 0.035  # Sensor noise over brightness at which it begins to cost matches.
_EXPOSURE = 0.4  # The share of the votes' half-life over which frames are averaged; longer would blur.
_ALIGNING = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 5, 1e-3)


class Memory:
    def __init__(self) -> None:
        self.ballot = Ballot()
        self.failed: dict[int, float] = {}
        """The votes with which pages last failed to be confirmed."""
        self.averaged: Pyramid | None = None
        """Recent frames laid on this one, if it is noisy. Only for matching: the frame itself confirms."""
        self._last: tuple[Singles, float] | None = None
        self._frames = 0.0  # In the average.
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
        self._last, self._frames = (now, time), 1 + self._frames * decay ** (1 / _EXPOSURE)
        self.averaged = self._average(frame, level, shift) if _noise(frame) > _NOISY else None

    def _average(self, frame: Pyramid, level: int, shift: tuple[float, float]) -> Pyramid:
        if self.averaged is None or self._frames == 1:
            self._frames = 1
            return frame
        scale = 2**level
        back = np.array([[1, 0, -shift[0] / scale], [0, 1, -shift[1] / scale]], np.float32)
        try:
            cv2.findTransformECC(
                frame.level(level), self.averaged.level(level), back, cv2.MOTION_AFFINE, _ALIGNING
            )
        except cv2.error:  # There is nothing in common to align.
            self._frames = 1
            return frame
        back[:, 2] = scale * back[:, 2] + (1 - back[:, :2].sum(axis=1)) * (scale - 1) / 2
        earlier, how = frame.image.copy(), cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        cv2.warpAffine(
            self.averaged.image, back, (frame.width, frame.height), earlier, how, cv2.BORDER_TRANSPARENT
        )
        blended = cv2.addWeighted(frame.image, 1 / self._frames, earlier, 1 - 1 / self._frames, 0)
        return Pyramid(np.asarray(blended, np.uint8))


def _noise(frame: Pyramid) -> float:
    """Over the brightness. The finest chequer pattern of a sparse sample holds noise and hardly any print."""
    image = frame.level(1 if min(frame.width, frame.height) > 64 else 0)
    a, b, c, d = (
        image[y : len(image) - 1 + y : 12, x : image.shape[1] - 1 + x : 12] for y in (0, 1) for x in (0, 1)
    )
    if not a.size:
        return 0.0
    chequer = np.abs(a.astype(np.int16) - b - c + d)
    return float(np.partition(chequer, chequer.size // 2, axis=None)[chequer.size // 2] / (a.mean() + 16))
