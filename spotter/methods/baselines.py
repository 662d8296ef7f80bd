"""Methods that describe appearance: the usual SIFT and ORB, and the thesis's regions and indexes for them."""

from spotter.core.arrays import Gray
from spotter.features.method import Arrays
from spotter.methods.composed import Composed, Features, Lookup
from spotter.methods.options import option
from spotter.methods.parts import appearance, pca
from spotter.methods.parts.flann import KdTrees, Lsh
from spotter.methods.parts.hashing import SignTable
from spotter.methods.parts.regions import regions
from spotter.methods.parts.trees import ClusteringTrees


class _SiftFeatures(Composed):
    dpi, frame_scale = 80, 0.5
    page_features = option(3000, 0, 1_000_000)
    """The largest are kept, on a page of ordinary size. 0 keeps all."""

    def features(self, image: Gray) -> Features:
        return appearance.sift(image, self.page_features * self.page_areas(image))

    def frame_features(self, image: Gray) -> Features:
        return appearance.sift(image, self.page_features)


class _KdTrees(Composed):
    trees = option(2, 1, 16)
    checks = option(32, 1, 4096)
    ratio = option(0.8, 0.1, 1.0)

    def lookup(self) -> Lookup:
        return KdTrees(self.trees, self.checks, self.ratio)


class Sift(_SiftFeatures, _KdTrees):
    """SIFT in FLANN's kd-trees, on frames at half size: the best of table 5.23."""


class SiftTrees(_SiftFeatures):
    """SIFT in the randomized clustering trees of section 4.2."""

    trees = option(2, 1, 16)
    dimensions = option(1, 0, 32)
    ratio = option(0.8, 0.1, 1.0)
    ambiguous = option(7, 0, 1000)
    tolerance = option(2.0, 0.0, 1e6)

    def lookup(self) -> Lookup:
        return ClusteringTrees(self.trees, self.dimensions, self.ratio, self.ambiguous, self.tolerance)


class SiftHash(_SiftFeatures):
    """SIFT hashed by the signs of its principal components, as in section 4.4."""

    bits = option(36, 8, 62)
    tolerance = option(12.0, 0.0, 512.0)
    flips = option(10, 0, 12)
    ratio = option(0.64, 0.1, 1.0)

    def fit(self) -> Arrays:
        return pca.fit_sift(self.bits)

    def lookup(self) -> Lookup:
        return SignTable(*pca.sift_axes(self.model, self.bits), self.tolerance, self.flips, self.ratio)


class Mser(_KdTrees):
    """SIFT or ORB on oriented, enlarged MSER regions (section 5.5)."""

    frame_scale = 0.5
    descriptor = option("sift", "sift", "orb")
    enlarge = option(1.0, 0.25, 5.0)

    def features(self, image: Gray) -> Features:
        describe = appearance.sift_at if self.descriptor == "sift" else appearance.orb_at
        return describe(image, regions(image, self.enlarge))

    def lookup(self) -> Lookup:
        return super().lookup() if self.descriptor == "sift" else Lsh(ratio=self.ratio)


class Orb(Composed):
    """ORB in FLANN's multi-probe LSH."""

    page_blur, frame_scale = 0.9, 0.5
    page_features = option(5000, 1, 100_000)
    view_features = option(1500, 1, 100_000)
    tables = option(4, 1, 32)
    bits = option(24, 8, 28)
    probes = option(1, 0, 2)
    ratio = option(0.8, 0.1, 1.0)

    def features(self, image: Gray) -> Features:
        return appearance.orb(image, self.page_features * self.page_areas(image))

    def frame_features(self, image: Gray) -> Features:
        return appearance.orb(image, self.view_features)

    def lookup(self) -> Lookup:
        return Lsh(self.tables, self.bits, self.probes, self.ratio)
