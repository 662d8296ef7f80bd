"""Aligns a patch of a page, about a word and its neighbours, with the rectified frame.

The warp is smooth, but a crease or another typesetter moves single words by more than a stroke's width.
"""

from typing import NamedTuple

import cv2
import numpy as np

from spotter.core.arrays import Singles
from spotter.core.jit import kernel
from spotter.core.linalg import dot
from spotter.core.vectors import LANES, load, multiply_add, store
from spotter.verification.network import PATCH, prepare
from spotter.verification.reference import INKED

_SOUGHT = 24, 48  # The middle of a patch, which is looked for.
_ALIGNED = 0.85  # The correlation after which no other shape is tried.
_FOUND = 0.6  # With less, a patch is left where the warp puts it.
_ROWS = 4  # Of shifts, which are summed together.
_FAR = 0.1  # The correlation that a shift to the end of the reach must gain.


class Reach(NamedTuple):
    """How far print may be displaced and distorted."""

    down: int
    across: int
    shapes: tuple[tuple[float, float], ...]
    """Stretches and slopes. Print narrows as paper turns away towards a spine."""

    @property
    def area(self) -> tuple[int, int]:
        """The size of what is searched, in whole tiles."""
        return PATCH[0] + 2 * self.down, PATCH[1] + 2 * self.across + 8


FLAT = Reach(8, 12, ((1, 0), (0.92, 0), (0.82, 0), (1.1, 0)))
BENT = Reach(24, 28, (*FLAT.shapes, (0.73, 0), (0.95, 0.1), (0.95, -0.1)))


class Patch(NamedTuple):
    channels: Singles
    """The network's input."""
    correlation: float


def middle(image: Singles, rows: int, columns: int) -> Singles:
    return image[(len(image) - rows) // 2 :, (image.shape[1] - columns) // 2 :][:rows, :columns]


def aligned_patch(ink: Singles, frame: Singles, contrast: float, reach: Reach) -> Patch:
    """From the same `reach.area` of both. The frame is negative where it shows nothing of the page."""
    outside, filled = frame < 0, frame
    if outside.any():
        filled = np.where(outside, np.float32(0 if outside.all() else frame.mean(where=~outside)), frame)
    ink_detail, frame_detail = (np.asarray(each - cv2.blur(each, (13, 13))) for each in (ink, filled))
    if middle(ink, *_SOUGHT).std() < 3 * INKED:  # Then it is the frame's print that is looked for.
        correlation, matrix = _find(frame_detail, ink_detail, reach)
        ink, frame = _resampled(ink, matrix), middle(frame, *PATCH).copy()
    else:
        correlation, matrix = _find(ink_detail, frame_detail, reach)
        # Far below zero, it stays negative wherever it is blended in.
        ink, frame = (
            middle(ink, *PATCH).copy(),
            _resampled(np.where(outside, np.float32(-1e5), frame), matrix),
        )
    channels = np.empty((*PATCH, 2), np.float32)
    prepare(ink, frame, contrast, channels)
    return Patch(channels, correlation)


def _about_middles(linear: np.ndarray, source: tuple[int, ...], target: tuple[int, ...]) -> np.ndarray:
    """The affine matrix from an image of the `target` shape to one of the `source` shape."""
    (a, b), (c, d) = linear.tolist()
    y, x = (target[0] - 1) / 2, (target[1] - 1) / 2
    return np.array(
        [[a, b, (source[1] - 1) / 2 - a * x - b * y], [c, d, (source[0] - 1) / 2 - c * x - d * y]]
    )


def _resampled(image: Singles, matrix: np.ndarray, shape: tuple[int, int] = PATCH) -> Singles:
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return np.asarray(
        cv2.warpAffine(image, matrix, shape[::-1], flags=flags, borderMode=cv2.BORDER_REPLICATE)
    )


def _find(fixed: Singles, moving: Singles, reach: Reach) -> tuple[float, np.ndarray]:
    """The best correlation of the fixed image's middle, and the matrix that cuts its patch from the other."""
    searched = middle(moving, _SOUGHT[0] + 2 * reach.down, _SOUGHT[1] + 2 * reach.across)
    places = np.s_[: 2 * reach.down + 1, : 2 * reach.across + 1]
    squares = cv2.sqrBoxFilter(searched, -1, _SOUGHT[::-1], anchor=(0, 0), normalize=False)[places]
    norms, best, shift, linear = np.sqrt(squares.clip(0) + 1), -1.0, (0.0, 0.0), np.eye(2)
    padded = np.asarray(cv2.copyMakeBorder(searched, 0, _ROWS, 0, LANES, cv2.BORDER_CONSTANT), np.float32)
    for stretch, slope in reach.shapes:
        inverse = np.array([[1 / stretch, 0], [-slope / stretch, 1]])
        sought = _resampled(fixed, _about_middles(inverse, fixed.shape, _SOUGHT), _SOUGHT)
        scores = _correlate(padded, sought, norms)
        _, score, _, (x, y) = cv2.minMaxLoc(scores)
        if score > best:
            best, linear = score, np.array([[stretch, 0], [slope, 1]])
            shift = _peak(scores[y], x) - reach.across, _peak(scores[:, x], y) - reach.down
        if best > _ALIGNED:
            break
    matrix = _about_middles(linear if best > _FOUND else np.eye(2), moving.shape, PATCH)
    matrix[:, 2] += shift if best > _FOUND else 0
    return best, matrix


@kernel
def _correlate(image: Singles, sought: Singles, norms: Singles) -> Singles:
    """The normalised correlation at each shift that `norms` has, less a little for its length. Both pictures
    have had their local mean taken out."""
    (rows, columns), width = norms.shape, image.shape[1]
    sums = np.zeros((rows + _ROWS, columns + LANES), np.float32)
    for top in range(0, rows, _ROWS):
        for left in range(0, columns, LANES):
            a = b = c = d = load(sums, top * sums.shape[1] + left)
            for y in range(len(sought)):
                for x in range(sought.shape[1]):
                    k, at = y * sought.shape[1] + x, (top + y) * width + left + x
                    a = multiply_add(sought, k, load(image, at), a)
                    b = multiply_add(sought, k, load(image, at + width), b)
                    c = multiply_add(sought, k, load(image, at + 2 * width), c)
                    d = multiply_add(sought, k, load(image, at + 3 * width), d)
            for n, total in enumerate((a, b, c, d)):
                store(sums, (top + n) * sums.shape[1] + left, total)
    scores, norm = np.empty_like(norms), np.sqrt(dot(sought.reshape(-1), sought.reshape(-1)) + 1)
    for y in range(rows):
        for x in range(columns):
            length = (2 * y / (rows - 1) - 1) ** 2 + (2 * x / (columns - 1) - 1) ** 2
            scores[y, x] = sums[y, x] / (norm * norms[y, x]) - _FAR * length
    return scores


def _peak(scores: np.ndarray, at: int) -> float:
    """Between pixels, by a parabola."""
    if not 0 < at < len(scores) - 1:
        return at
    before, top, after = scores[at - 1 : at + 2].tolist()
    return float(at + (after - before) / (2 * (2 * top - before - after) + 1e-6))
