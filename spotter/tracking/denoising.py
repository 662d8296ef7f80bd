"""Temporal denoising in the dark: an exponential average of recent frames, aligned by ECC."""

import math

import cv2
import numpy as np

from spotter.features.pyramid import Pyramid
from spotter.tracking.thresholds import TRACKING

_ALIGNING = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 6, 1e-4)


class Denoiser:
    def __init__(self, half_life: float) -> None:
        self._half_life = TRACKING.exposure * half_life
        self._noisy, self._measured = False, -math.inf
        self._restart(None, 0.0)

    def _restart(self, frame: Pyramid | None, time: float) -> None:
        self._average, self._time, self._frames, self._usual = frame, time, 1.0, math.inf
        self._motion = np.eye(2, 3, dtype=np.float32)

    def update(self, frame: Pyramid, time: float) -> Pyramid:
        """The frame itself unless it is noisy."""
        level = max(int(math.log2(max(frame.width, frame.height) / 320)), 0)
        if time - self._measured >= TRACKING.measure_noise:
            self._noisy, self._measured = _noise(frame, max(level - 1, 0)) > TRACKING.noisy, time
        earlier = self._aligned(frame, level) if self._noisy else None
        if earlier is None:
            # A copy, because the caller may fill the same array with the next frame.
            self._restart(Pyramid(frame.image.copy()) if self._noisy else None, time)
            return frame
        self._frames = 1 + self._frames * 0.5 ** ((time - self._time) / self._half_life)
        blended = cv2.addWeighted(frame.image, 1 / self._frames, earlier.image, 1 - 1 / self._frames, 0)
        self._average, self._time = Pyramid(np.asarray(blended, np.uint8)), time
        return self._average

    def _aligned(self, frame: Pyramid, level: int) -> Pyramid | None:
        """The average so far, moved onto this frame; None if the two do not show the same thing."""
        if self._average is None:
            return None
        try:
            now, before = frame.level(level + 1), self._average.level(level + 1)
            cv2.findTransformECC(now, before, self._motion, cv2.MOTION_AFFINE, _ALIGNING)
        except cv2.error:
            return None
        scale, back = 2 ** (level + 1), self._motion.copy()
        back[:, 2] = scale * back[:, 2] + (1 - back[:, :2].sum(axis=1)) * (scale - 1) / 2
        moved, how = frame.image.copy(), cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        cv2.warpAffine(self._average.image, back, frame.size, moved, how, cv2.BORDER_TRANSPARENT)
        earlier = Pyramid(moved)
        unlike = cv2.norm(frame.level(level), earlier.level(level), cv2.NORM_L2SQR)
        changed, self._usual = unlike > TRACKING.changed * self._usual, unlike
        return None if changed else earlier


def _noise(frame: Pyramid, level: int) -> float:
    """Over the brightness. The finest chequer pattern of a sparse sample holds noise and hardly any print."""
    image = frame.level(level)
    a, b, c, d = (
        rows[:, x : image.shape[1] - 1 + x : 12] for rows in (image[:-1:12], image[1::12]) for x in (0, 1)
    )
    if not a.size:
        return 0.0
    chequer = np.abs(a.astype(np.int16) - b - c + d)
    return float(np.partition(chequer, chequer.size // 2, axis=None)[chequer.size // 2] / (a.mean() + 16))
