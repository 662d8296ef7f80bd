"""The thresholds of fitting a warp to points."""

from typing import NamedTuple


class FitThresholds(NamedTuple):
    affine_doubt: float = 0.15  # How far a warp's affine part is expected to be off, over 500 pixels.
    perspective_doubt: float = 0.3  # The same for its perspective.
    bent_share: float = 0.12  # Paper is bent when more than this share of points are off its homography.
    nodes: int = 17  # Of the displacement grid along the page: one to about five lines of text.
    stiffness: float = 0.03  # The cost of curving the grid against that of missing a point.
    memory: float = 2e-4  # Holds the grid where no point is seen.
    most_displaced: float = 0.2  # Page fractions.


FIT = FitThresholds()
