"""95% intervals. The frames and rotations of one clip succeed or fail together, so the clip is the unit."""

import math

import numpy as np
from numpy.typing import ArrayLike

_Z = 1.959964


def rate_interval(hits: ArrayLike, tries: ArrayLike) -> tuple[float, float]:
    """Wilson's interval for a pooled rate, from counts for each clip, at the effective number of tries."""
    hits, tries = np.asarray(hits, float), np.asarray(tries, float)
    total, clips = float(tries.sum()), int(np.count_nonzero(tries))
    rate = float(hits.sum()) / total
    variance = float(((hits - rate * tries) ** 2).sum()) / total**2
    n = float(clips)
    if variance > 1e-15:
        # Few clips say little about their own variance. This is Student's t over z, to second order.
        caution = 1 + 1.21 / (clips - 1) + 1.44 / (clips - 1) ** 2
        n = max(min(rate * (1 - rate) / variance, total) / caution**2, n)
    middle = rate + _Z**2 / (2 * n)
    reach = _Z * math.sqrt(rate * (1 - rate) / n + _Z**2 / (4 * n * n))
    low, high = ((middle + side * reach) / (1 + _Z**2 / n) for side in (-1, 1))
    return (low if rate > 0 else 0.0), (high if rate < 1 else 1.0)


def paired_interval(differences: ArrayLike, weights: ArrayLike) -> tuple[float, float]:
    """Agresti and Min's interval for a mean of per-clip differences between two rates.

    Half a clip of each possible outcome is added, so that a few clips that agree do not pass for certainty.
    """
    weights = np.asarray(weights, float)
    weights = weights / weights.mean()
    values, mass = np.r_[differences, -1, 0, 0, 1], np.r_[weights, [0.5] * 4]
    mean = float(np.average(values, weights=mass))
    reach = _Z * math.sqrt(np.r_[weights**2, [0.5] * 4] @ (values - mean) ** 2) / float(mass.sum())
    return max(mean - reach, -1), min(mean + reach, 1)
