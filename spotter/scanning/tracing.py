"""Follows a sheet's edges where they leave the straight line, as at a book's spine or on curled paper."""

import cv2
import numpy as np

from spotter.core.arrays import Doubles, Flags
from spotter.geometry.warp import Warp
from spotter.scanning.lines import Edges, across, largest, logarithm
from spotter.scanning.perspective import UNIT, area_of, homography_to

_PLACES = np.linspace(0, 1, 49)
"""Along a side, and the lines of the displacement grid."""
_REACH = 0.05  # Of the page's size, to either side of the line.
_STEP = 0.5  # Small pixels between the offsets that are tried.
_TURN = 0.05  # What moving by one offset costs, where a clear edge gains about 0.5.
_PULL = 0.15  # What lying at the full reach costs.
_STIFFNESS, _RIGID = 15.0, 30.0
_JUMP = 1.6  # Small pixels between neighbouring places.
_STRAIGHT = 0.8  # The share of an edge that must lie on a line for the rest to be something else.


def traced(edges: Edges, corners: Doubles, free: Flags, spine: int | None = None) -> Warp:
    """The sheet in the small picture. Its `spine`, and sides that are not `free` edges, stay straight."""
    rough, shades = Warp(homography_to(corners)), logarithm(edges.bare)
    reach = max(_REACH * area_of(corners) ** 0.5, 4)
    curves = []
    for side in range(4):
        places = rough.to_frame(UNIT[side] + _PLACES[:, None] * (UNIT[(side + 1) % 4] - UNIT[side]))
        if free[side] and side != spine:
            run = places[-1] - places[0]
            normal = run[::-1] * (-1, 1) / np.linalg.norm(run)
            offsets = np.arange(-round(reach / _STEP) - 2, round(reach / _STEP) + 3) * _STEP
            samples = np.asarray(cv2.blur(across(shades, places, normal[None], offsets), (3, 1)))
            places = (
                places
                + _edge(samples, offsets[2:-2], np.array([side + 3, side + 1]) % 4 == spine)[:, None] * normal
            )
        curves.append(places)
    # Each side moves its two ends across itself, and a corner takes both moves.
    top, right, bottom, left = (rough.to_page(curve) for curve in curves)
    ends = [(left[-1, 0], top[0, 1]), (right[0, 0], top[-1, 1]), (right[-1, 0], bottom[0, 1])]
    flat = Warp(homography_to(rough.to_frame([*ends, (left[0, 0], bottom[-1, 1])])))
    bows = []
    for side, curve in enumerate(curves):
        along, off = flat.to_page(curve)[:: 1 if side < 2 else -1].T[:: -1 if side % 2 else 1]
        bows.append(np.interp(_PLACES, along, off - (side in (1, 2))))
    # A Coons patch: each bow fades towards the opposite side.
    down = np.outer(1 - _PLACES, bows[0]) + np.outer(_PLACES, bows[2])
    sideways = np.outer(bows[3], 1 - _PLACES) + np.outer(bows[1], _PLACES)
    return Warp(flat.homography, np.dstack([sideways, down]))


def _edge(samples: np.ndarray, offsets: Doubles, bound: Flags) -> Doubles:
    """The offset at each place, from (places, offsets, channels) of log brightness that run into the sheet.

    Paper bends sharply at an end that is `bound` into a spine.
    """
    steps = samples[:, 4:] - samples[:, :-4]
    size, light, near = largest(steps), steps.mean(axis=-1), np.abs(offsets) <= 3
    peaks = np.arange(len(size)), size[:, near].argmax(axis=1)
    usual = max(float(np.median(size[:, near][peaks])), 0.01)
    size = size * np.where(light * np.median(light[:, near][peaks]) >= 0, 1, 0.5)
    # The edge of a pen or a note beside the sheet has something other than the margin on its inner side.
    inner = samples[:, np.minimum(np.arange(len(offsets)) + 6, len(offsets) + 3)]
    margin = np.median(inner[:, near][peaks], axis=0)
    unlike = (margin - inner).clip(0)
    size = size * np.interp(
        np.ptp(margin - inner, axis=-1) + 0.3 * unlike.mean(axis=-1), (0.1, 0.35), (1, 0.1)
    )
    gains = size / (size + usual) - _PULL * np.abs(offsets) / offsets[-1]
    moves = _TURN * np.abs(offsets - offsets[:, None]) / _STEP
    total, origins = gains[0], []
    stiff = np.interp(np.minimum(_PLACES + ~bound[0], 1 - _PLACES + ~bound[1]), (0.05, 0.4), (0.1, 1))
    for gain, stiffness in zip(gains[1:], stiff[1:], strict=True):
        options = total - stiffness * moves
        origins.append(options.argmax(axis=1))
        total = options.max(axis=1) + gain
    path = [int(total.argmax())]
    for origin in origins[::-1]:
        path.insert(0, origin[path[0]])
    found, trust = offsets[path], (size[np.arange(len(path)), path] / usual - 0.25).clip(0, 0.5) * 2
    trust[[0, -1]] *= bound  # At a free corner, the edge is the next side's.
    curve = _spline(found, trust, np.full_like(stiff, _RIGID))
    if bound.any() or trust @ (np.abs(curve - found) < 0.75) < _STRAIGHT * trust.sum():
        curve = _spline(found, trust, stiff)
    return np.asarray(curve.clip(offsets[0], offsets[-1]))


def _spline(found: Doubles, trust: Doubles, stiffness: Doubles) -> Doubles:
    """A smoothing spline that ignores a thumb or a torn place."""
    bending = np.diff(np.eye(len(found)), 2, axis=0) * stiffness[1:-1, None]
    # Paper bends but does not jump, so the fit starts from the longest stretch between jumps.
    stretches = np.r_[0, np.cumsum(np.abs(np.diff(found)) > _JUMP)]
    weights = trust * (stretches == np.bincount(stretches, trust).argmax())
    for _ in range(5):
        curve = np.linalg.solve(np.diag(weights + 1e-3) + _STIFFNESS * bending.T @ bending, weights * found)
        weights = trust / (1 + (curve - found) ** 2) ** 2
    return np.asarray(curve)
