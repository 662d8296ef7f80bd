"""The thesis's methods and LLAH: the layout of nearby keypoints, quantised and hashed."""

from typing import Any

import numpy as np

from spotter.core.arrays import Gray
from spotter.features.method import Arrays
from spotter.methods.composed import Composed, Features, Lookup
from spotter.methods.options import option
from spotter.methods.parts import components, detectors, quadrangles
from spotter.methods.parts.arrangements import EXTENSIONS, INVARIANTS, ORDERS, Arrangements
from spotter.methods.parts.hashing import HashTable
from spotter.methods.parts.keypoints import NO_KEYPOINTS, SAMPLINGS, Keypoints, sample

_CENTROIDS = {"letters": components.letters, "words": components.words}
_DETECTORS = {"extrema": detectors.extrema, "sift": detectors.sift, "orb": detectors.orb}
_SHARES = {"extrema": 0.5, "sift": 0.5, "orb": 0.2}  # Only the strongest corners recur.


class Geometric(Composed):
    """Subclasses give `descriptors`."""

    dpi, page_blur = 200, 1.0
    keypoints = option("letters", *_CENTROIDS, *_DETECTORS)
    sampling = option("global", *SAMPLINGS)
    share = option(0.0, 0.0, 1.0)
    """Of a detector's keypoints. 0 is the share that suits the detector."""
    spacing = option(1.0, 0.0, 50.0)
    steps = option(2.0, 0.1, 50.0)
    crowd = option(32, 1, 10_000)

    def descriptors(self, keypoints: Keypoints) -> Features:
        """Rows of positive numbers, as many for each keypoint as the descriptor likes."""
        raise NotImplementedError

    def detect(self, image: Gray) -> list[Keypoints]:
        """The keypoints of each scale level."""
        if self.keypoints in _CENTROIDS:
            return _CENTROIDS[self.keypoints](image)
        levels, share = _DETECTORS[self.keypoints](image), self.share or _SHARES[self.keypoints]
        return [sample(found, self.sampling, share, self.spacing * gap) for gap, found in levels]

    def features(self, image: Gray) -> Features:
        levels = [self.descriptors(keypoints) for keypoints in self.detect(image) or [NO_KEYPOINTS]]
        points, vectors = [level.points for level in levels], [level.vectors for level in levels]
        return levels[0] if len(levels) == 1 else Features(np.concatenate(points), np.concatenate(vectors))

    def lookup(self) -> Lookup:
        return HashTable(self.steps, self.crowd)


class Srif(Geometric):
    invariant = option("distance", *INVARIANTS[:3])
    n = option(8, 3, 12)
    m = option(6, 3, 10)
    order = option("clockwise", *ORDERS)
    extension = option("area-rank", *EXTENSIONS)

    def __init__(self, model: Arrays | None = None, /, **options: Any) -> None:
        super().__init__(model, **options)
        self._arrangements = Arrangements(self.invariant, self.n, self.m, self.order, self.extension)

    def descriptors(self, keypoints: Keypoints) -> Features:
        return self._arrangements(keypoints)


class SrifArea(Srif):
    invariant = "area"


class SrifCombined(Srif):
    invariant, n, m, extension = "combined", 6, 5, "none"


class Psrif(Srif):
    n, m, extension = 7, 5, "polygon"


class Llah(Psrif):
    """LLAH at its best in the thesis, which is with the polygon extension."""

    invariant = option("similarity", *INVARIANTS[3:])


class LlahSimilarity(Llah):
    n, m, extension = 8, 6, "area-rank"


class LlahAffine(LlahSimilarity):
    invariant = "affine"


class LlahCrossRatio(LlahSimilarity):
    invariant, n, m = "cross-ratio", 9, 7


class Detrif(Geometric):
    def descriptors(self, keypoints: Keypoints) -> Features:
        return quadrangles.detrif(keypoints)


class Ssksrif(Geometric):
    beta = option(15.0, 0.1, 50.0)

    def descriptors(self, keypoints: Keypoints) -> Features:
        return quadrangles.ssksrif(keypoints, self.beta)
