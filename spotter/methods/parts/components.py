"""Connected components of ink: letters, words, and what is too large for either (sections 4.4.2, 5.4.1)."""

from dataclasses import dataclass

import cv2
import numpy as np

from spotter.core.arrays import Doubles, Flags, Gray, Int32s
from spotter.imaging.resize import rescaled, scaled
from spotter.methods.parts.keypoints import Keypoints

_SMOOTH = 0.8  # Sigma that quiets sensor noise.
_WINDOW = 9  # Pixels over which the threshold adapts: half a letter at 200 dpi, so that hairlines count.
_INK = 0.95  # Ink is darker than this share of its surroundings.
_SPECK = 6  # Components of fewer pixels are noise.
_GRAPHIC = 150  # A component longer than this, three quarters of an inch, is a rule or a drawing.
_WORD_BLURS = 1.4, 2.0  # Sigmas at 100 dpi that join letters and keep words apart, in small and large print.
_WORD_INK = 0.97  # Blurred print is pale.
_WORD_LENGTH = 200  # Two inches at 100 dpi: nothing longer is a word.


@dataclass(frozen=True)
class Components:
    """The components of a binary image, the background left out."""

    labels: Int32s
    centroids: Keypoints
    lengths: Doubles
    """The diagonal of each one's box."""

    @classmethod
    def of(cls, mask: Gray) -> "Components":
        _, labels, stats, centres = cv2.connectedComponentsWithStats(mask, connectivity=8)
        centroids = Keypoints(centres[1:].astype(np.float32), stats[1:, cv2.CC_STAT_AREA].astype(np.float32))
        lengths = np.hypot(stats[1:, cv2.CC_STAT_WIDTH], stats[1:, cv2.CC_STAT_HEIGHT])
        return cls(np.asarray(labels, np.int32), centroids, lengths)

    @property
    def graphic(self) -> Flags:
        return self.lengths > _GRAPHIC

    @property
    def letters(self) -> Keypoints:
        return self.centroids[(self.centroids.areas >= _SPECK) & ~self.graphic]

    def mask(self, chosen: Flags) -> Gray:
        return (np.append(False, chosen).astype(np.uint8) * np.uint8(255)).take(self.labels)


def ink(image: Gray) -> Components:
    return _darker(np.asarray(cv2.GaussianBlur(image, (5, 5), _SMOOTH)), _WINDOW, _INK)


def letters(image: Gray) -> list[Keypoints]:
    return [ink(image).letters]


def words(image: Gray) -> list[Keypoints]:
    """The blobs that blurring makes of print, at each of two sizes."""
    half, levels = scaled(image, 0.5), []
    for sigma in _WORD_BLURS:
        blobs = _darker(np.asarray(cv2.GaussianBlur(half, (0, 0), sigma)), int(10 * sigma) | 1, _WORD_INK)
        found = blobs.centroids[(blobs.centroids.areas >= _SPECK) & (blobs.lengths < _WORD_LENGTH)]
        levels.append(Keypoints(rescaled(found.points, half, image), found.areas))
    return levels


def _darker(image: Gray, window: int, share: float) -> Components:
    limit = cv2.convertScaleAbs(cv2.blur(image, (window, window)), alpha=share)
    return Components.of(np.asarray(cv2.compare(image, limit, cv2.CMP_LT)))
