"""Refines a warp from points of the page and where they were seen, some of them wrongly.

Everything is measured on the page, in pixels of its ink. There the change to a warp that is nearly right
is close to the identity, which makes it a small linear problem with a natural prior.
"""

import numpy as np
from numpy.typing import ArrayLike

from spotter.core.arrays import Doubles, Records
from spotter.core.linalg import invert
from spotter.geometry.homography import fit_homography
from spotter.geometry.thin_plate import fit_thin_plate, rebase
from spotter.geometry.thresholds import FIT
from spotter.geometry.warp import Warp

CORRESPONDENCE = np.dtype(
    [("on_page", "f8", 2), ("in_frame", "f8", 2), ("xx", "f8"), ("xy", "f8"), ("yy", "f8")]
)
"""Page fractions, where they were seen in frame pixels, and the information matrix of that."""


def correspondences(on_page: ArrayLike, in_frame: ArrayLike, weights: ArrayLike = 1.0) -> Records:
    points = np.zeros(np.shape(on_page)[0], CORRESPONDENCE)
    points["on_page"], points["in_frame"], points["xx"], points["yy"] = on_page, in_frame, weights, weights
    return points


def refit(warp: Warp, points: Records, size: Doubles, noise: float, *, bend: bool = True) -> Warp:
    """`points` begin with the fields of `CORRESPONDENCE`. `size` is the ink's, and `noise` how many of its
    pixels a good point may be off."""
    if not len(points):
        return warp
    points = np.ascontiguousarray(points).view(np.uint8).reshape(len(points), -1)
    points = points[:, : CORRESPONDENCE.itemsize].copy().view(CORRESPONDENCE).ravel()
    h, misses = warp.homography.copy(), np.empty((len(points), 2))
    off = fit_homography(h, warp.grid, points, size, noise, 5, misses)
    if not np.isfinite(h).all():
        return warp
    enough = max(FIT.bent_share * len(points), 2.5)
    if not bend or len(points) < 8 or (warp.displacement is None and off < enough):
        return Warp(h, warp.displacement)
    nodes = np.maximum(np.rint(FIT.nodes * size[::-1] / size.max()), 3).astype(int)
    grid = np.zeros((*nodes, 2)) if warp.displacement is None else warp.displacement.copy()
    fit_thin_plate(grid, points, misses, size, noise)
    # Give the homography all that it can express, since many users draw with it alone.
    smooth, whole = points.copy(), h.copy()
    smooth["in_frame"] = Warp(h, grid).to_frame(points["on_page"])
    fit_homography(whole, Warp(h).grid, smooth, size, noise, 1, misses)
    if np.count_nonzero(np.hypot(misses[:, 0], misses[:, 1]) > noise) < enough:
        fit_homography(whole, Warp(h).grid, points, size, noise, 5, misses)
        return Warp(whole)
    rebase(grid, invert(whole) @ h)
    return Warp(whole, grid) if np.isfinite(whole).all() and np.isfinite(grid).all() else warp
