"""The usual ways to match images: SIFT in kd-trees, and ORB in LSH tables."""

import cv2
import numpy as np

from spotter.features.pyramid import Gray
from spotter.methods.composed import Composed, Features, Lookup
from spotter.methods.options import option
from spotter.methods.parts.flann import KdTrees, Lsh


class Sift(Composed):
    frame_scale = 0.5

    def features(self, image: Gray) -> Features:
        found, vectors = cv2.SIFT.create(2000).detectAndCompute(image, None)
        if not found:
            return Features(np.zeros((0, 2), np.float32), np.zeros((0, 128), np.uint8))
        return Features(cv2.KeyPoint.convert(found), vectors.astype(np.uint8))

    def lookup(self) -> Lookup:
        return KdTrees()
