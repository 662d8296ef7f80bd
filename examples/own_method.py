"""Two methods of one's own, one with float descriptors and one with binary ones. From this folder:

    spotter index books.spotter manual.pdf --method own_method:RootSift
    spotter locate books.spotter photo.jpg --method own_method:RootSift

The library remembers the name, but runs your code only when you name it again.
"""

import cv2
import numpy as np

from spotter.features.pyramid import Gray
from spotter.methods.composed import Composed, Features, Lookup
from spotter.methods.options import option
from spotter.methods.parts import appearance
from spotter.methods.parts.flann import KdTrees, Lsh


class RootSift(Composed):
    """The square root of SIFT, so that Euclidean distance compares histograms fairly."""

    frame_scale = 0.5
    most = option(2000, 100, 20_000)
    """Keypoints in an image. Set it in the `[method]` table of a `--config` file."""

    def features(self, image: Gray) -> Features:
        found = appearance.sift(image, self.most)
        histograms = found.vectors / np.maximum(found.vectors.sum(axis=1, keepdims=True), 1)
        return Features(found.points, np.sqrt(histograms).astype(np.float32))

    def lookup(self) -> Lookup:
        return KdTrees()


class SiftBits(Composed):
    """SIFT in 16 bytes: a bit for each value that is above its vector's median."""

    frame_scale = 0.5

    def features(self, image: Gray) -> Features:
        keypoints, vectors = cv2.SIFT.create().detectAndCompute(image, None)
        if not keypoints:  # A blank page still gives arrays of the right width and type.
            return Features(np.zeros((0, 2), np.float32), np.zeros((0, 16), np.uint8))
        values = np.asarray(vectors, np.float32)
        bits = values > np.median(values, axis=1, keepdims=True)
        return Features(np.array([point.pt for point in keypoints], np.float32), np.packbits(bits, axis=1))

    def lookup(self) -> Lookup:
        return Lsh(bits=18)
