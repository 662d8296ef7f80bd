"""Connected components of ink: letters, words, and what is too large for either (sections 4.4.2, 5.4.1)."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from spotter.features.pyramid import Gray
from spotter.methods.parts.keypoints import Keypoints

_SMOOTH = 0.8  # Sigma that quiets sensor noise.
_WINDOW = 9  # Pixels over which the threshold adapts: half a letter at 200 dpi, so that hairlines count.
_INK = 0.95  # Ink is darker than this share of its surroundings.
_SPECK = 6  # Components of fewer pixels are noise.
_GRAPHIC = 8.0  # A component longer than this many letters is a rule or a drawing.
_WORD_BLUR = 0.3  # Sigma, in letter sizes, that joins the letters of a word and keeps words apart.
_WORD_WINDOW = 4.0  # In letter sizes.
_WORD_LENGTH = 24.0  # In letter sizes: nothing longer is a word.


@dataclass(frozen=True)
class Components:
    """The components of a binary image, the background left out."""

    labels: NDArray[np.int32]
    centroids: Keypoints
    lengths: NDArray[np.float64]
    """The diagonal of each one's box."""

    @classmethod
    def of(cls, mask: Gray) -> "Components":
        _, labels, stats, centres = cv2.connectedComponentsWithStats(mask, connectivity=8)
        centroids = Keypoints(centres[1:].astype(np.float32), stats[1:, cv2.CC_STAT_AREA].astype(np.float32))
        lengths = np.hypot(stats[1:, cv2.CC_STAT_WIDTH], stats[1:, cv2.CC_STAT_HEIGHT])
        return cls(np.asarray(labels, np.int32), centroids, lengths)

    @property
    def letter_size(self) -> float:
        """The length of a typical component."""
        lengths = self.lengths[self.centroids.areas >= _SPECK]
        return float(np.median(lengths)) if len(lengths) else float(_WINDOW)

    @property
    def graphic(self) -> NDArray[np.bool_]:
        return self.lengths > _GRAPHIC * self.letter_size

    @property
    def letters(self) -> Keypoints:
        return self.centroids[(self.centroids.areas >= _SPECK) & ~self.graphic]

    def mask(self, chosen: NDArray[np.bool_]) -> Gray:
        return (np.append(False, chosen).astype(np.uint8) * np.uint8(255)).take(self.labels)


def ink(image: Gray) -> Components:
    smooth = cv2.GaussianBlur(image, (5, 5), _SMOOTH)
    limit = cv2.convertScaleAbs(cv2.blur(smooth, (_WINDOW, _WINDOW)), alpha=_INK)
    return Components.of(np.asarray(cv2.compare(smooth, limit, cv2.CMP_LT)))


def letters(image: Gray) -> Keypoints:
    return ink(image).letters


def words(image: Gray) -> Keypoints:
    """Blur the text layer by its size of print, and threshold it again."""
    found = ink(image)
    size, text = min(found.letter_size, 4.0 * _WINDOW), (found.centroids.areas >= _SPECK) & ~found.graphic
    blurred = cv2.GaussianBlur(found.mask(text), (0, 0), _WORD_BLUR * size)
    window = int(_WORD_WINDOW * size) | 1
    joined = cv2.adaptiveThreshold(blurred, 255, cv2.ADAPTIVE_THRESH_MEAN_C, cv2.THRESH_BINARY, window, -4)
    blobs = Components.of(np.asarray(joined))
    return blobs.centroids[(blobs.lengths > size / 2) & (blobs.lengths < _WORD_LENGTH * size)]
