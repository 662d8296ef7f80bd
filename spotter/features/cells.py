"""SSKSRIF cells: two triangles that share an edge, described by their shape and what lies around them.

A cell has the shared edge AB and the opposite corners C and D. Its affine frame is the centre of the four,
the axis u = B - A and the axis v along C - D. Turning the cell round or mirroring it only negates u, v or
both, so the description comes in four families, by whether a value changes sign with u and with v. One
description then serves both directions of the edge, and mirrored cameras too.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from spotter.features.delaunay import Indices, following, triangulate
from spotter.features.kernel import int64, kernel, load_pair
from spotter.features.keypoints import Singles, blob_response, find_keypoints, last_place
from spotter.features.pyramid import Gray

FAMILIES = 4
"""Bit 0 of a family's number says that it changes sign with u, and bit 1 with v."""
QUARTER = 32
"""Samples in each quarter of the disc."""
VALUES = QUARTER + 2
"""Values in each family: the folded samples, then the geometry."""
TRAITS = 8
"""Measures of a cell from which its chance of recurring in another view is predicted."""

LONGEST_EDGE = 30.0  # Pixels. Longer edges span gaps, where any stray keypoint breaks them.
_THINNEST = 0.15  # A triangle's height over its shared edge; a thinner one is a sliver.
_RADIUS = 2.3  # Of the disc of samples, in edges.
_PIXELS_A_KEYPOINT = 60  # Print makes about one keypoint in 110 pixels; denser ones are noise.


def _quarter_disc() -> Singles:
    """The innermost points of a hexagonal lattice that has none on the axes, once mirrored in both."""
    lattice = np.array(
        [(i + 0.25 + 0.5 * (j % 2), (j + 0.5) * 0.75**0.5) for i in range(9) for j in range(9)]
    )
    inner = lattice[np.argsort(np.hypot(*lattice.T), kind="stable")[:QUARTER]]
    return np.asarray(inner * _RADIUS / np.hypot(*inner[-1]), np.float32)


DISC = np.concatenate(
    [_quarter_disc() * np.array(signs, np.float32) for signs in ((1, 1), (-1, 1), (1, -1), (-1, -1))]
).T.copy()
"""(2, 4 * QUARTER) coordinates along u and v."""


@dataclass(frozen=True)
class Mesh:
    """The cells of one image."""

    response: Singles
    frames: Singles
    """(n, 8) pixels: centre, u, v, and the midpoint of AB less that of CD."""
    traits: Singles


def find_cells(image: Gray, mask: Gray | None = None) -> Mesh:
    """Keypoints are left out where `mask`, stretched over the image, is set."""
    response = blob_response(image)
    keypoints = find_keypoints(response, image.size // _PIXELS_A_KEYPOINT + 8)
    if mask is not None:
        at = (keypoints[:, :2] * np.divide(mask.shape, image.shape)[::-1]).astype(np.intp)
        keypoints = keypoints[mask[at[:, 1], at[:, 0]] == 0]
    corners, twins = triangulate(keypoints[:, :2])
    frames, traits = (
        np.empty((len(corners) // 2, 8), np.float32),
        np.empty((len(corners) // 2, TRAITS), np.float32),
    )
    count = _pair_triangles(keypoints, corners, twins, frames, traits)
    return Mesh(response, frames[:count], traits[:count])


def describe_cells(response: Singles, frames: Singles) -> Singles:
    """(FAMILIES, n, VALUES). The samples of all four families together have unit length."""
    values = np.empty((FAMILIES, len(frames), VALUES), np.float32)
    _describe(response, frames, DISC, values)
    return values


@kernel
def _pair_triangles(
    points: Singles, corners: Indices, twins: Indices, frames: Singles, traits: Singles
) -> int:
    count = 0
    for edge in range(len(corners)):
        twin = int64(twins[edge])
        if twin < edge:
            continue
        a, b = corners[edge], corners[twin]
        c, d = corners[following(following(edge))], corners[following(following(twin))]
        x, y = points[a, 0], points[a, 1]
        ux, uy = points[b, 0] - x, points[b, 1] - y
        cx, cy, dx, dy = points[c, 0] - x, points[c, 1] - y, points[d, 0] - x, points[d, 1] - y
        shared, ac, ad = ux * ux + uy * uy, cx * cx + cy * cy, dx * dx + dy * dy
        bc, bd = (cx - ux) ** 2 + (cy - uy) ** 2, (dx - ux) ** 2 + (dy - uy) ** 2
        longest = max(max(max(ac, ad), max(bc, bd)), shared)
        above, below = ux * cy - uy * cx, uy * dx - ux * dy
        if longest > LONGEST_EDGE**2 or min(above, below) < _THINNEST * shared:
            continue
        frame, trait = frames[count], traits[count]
        frame[0], frame[1] = x + 0.25 * (ux + cx + dx), y + 0.25 * (uy + cy + dy)
        frame[2], frame[3] = ux, uy
        frame[4], frame[5] = (cx - dx) * 3**-0.5, (cy - dy) * 3**-0.5  # As long as u for equal sides.
        frame[6], frame[7] = 0.5 * (ux - cx - dx), 0.5 * (uy - cy - dy)
        weakest = min(min(points[a, 2], points[b, 2]), min(points[c, 2], points[d, 2]))
        strongest = max(max(points[a, 2], points[b, 2]), max(points[c, 2], points[d, 2]))
        bluntest = min(min(points[a, 3], points[b, 3]), min(points[c, 3], points[d, 3]))
        trait[0], trait[1] = np.sqrt(weakest), weakest / strongest
        trait[2] = np.sqrt(max(bluntest, 0) / strongest)
        trait[3] = (points[a, 3] + points[b, 3] + points[c, 3] + points[d, 3]) / strongest
        # The cotangents of the angles at C and D sum to zero when the edge is about to flip.
        trait[4] = np.sqrt(max((ac + bc - shared) / above + (ad + bd - shared) / below, 0))
        trait[5], trait[6] = np.sqrt(longest), np.sqrt(min(min(min(ac, ad), min(bc, bd)), shared))
        trait[7] = np.sqrt(shared)
        count += 1
    return count


@kernel
def _describe(response: Singles, frames: Singles, disc: Singles, values: NDArray[np.float32]) -> None:
    height, width = response.shape
    along, across = disc[0], disc[1]
    places, samples = np.empty(len(along), np.int32), np.empty(len(along), np.float32)
    rightward, downward = np.empty(len(along), np.float32), np.empty(len(along), np.float32)
    upper_pairs, lower_pairs = np.empty(len(along), np.uint64), np.empty(len(along), np.uint64)
    upper, lower = upper_pairs.view(np.float32), lower_pairs.view(np.float32)
    zero, right, bottom = np.float32(0), last_place(width), last_place(height)
    for i in range(len(frames)):
        x, y, ux, uy = frames[i, 0], frames[i, 1], frames[i, 2], frames[i, 3]
        vx, vy, mx, my = frames[i, 4], frames[i, 5], frames[i, 6], frames[i, 7]
        # Interpolating doubles the matches that the nearest pixel gives. It is split in three loops so that
        # only the loads are not on vectors.
        for k in range(len(along)):
            at_x = min(max(x + along[k] * ux + across[k] * vx, zero), right)
            at_y = min(max(y + along[k] * uy + across[k] * vy, zero), bottom)
            column, row = np.int32(at_x), np.int32(at_y)
            places[k], rightward[k], downward[k] = (
                row * width + column,
                at_x - np.float32(column),
                at_y - np.float32(row),
            )
        for k in range(4 * QUARTER):
            upper_pairs[k], lower_pairs[k] = (
                load_pair(response, places[k]),
                load_pair(response, places[k] + width),
            )
        energy = np.float32(1e-12)
        for k in range(len(along)):
            above = upper[2 * k] + rightward[k] * (upper[2 * k + 1] - upper[2 * k])
            below = lower[2 * k] + rightward[k] * (lower[2 * k + 1] - lower[2 * k])
            samples[k] = above + downward[k] * (below - above)
            energy += samples[k] * samples[k]
        scale = np.float32(0.5) / np.sqrt(energy)
        for k in range(QUARTER):
            p, q = samples[k], samples[k + QUARTER]
            r, s = samples[k + 2 * QUARTER], samples[k + 3 * QUARTER]
            values[0, i, k], values[1, i, k] = scale * (p + q + r + s), scale * (p - q + r - s)
            values[2, i, k], values[3, i, k] = scale * (p + q - r - s), scale * (p - q - r + s)
        # C and D as seen from AB: what survives tilt, then what only survives turning and zoom.
        area, uu, vv = ux * vy - uy * vx, ux * ux + uy * uy, vx * vx + vy * vy
        values[0, i, QUARTER], values[0, i, QUARTER + 1] = (uu - vv) / (uu + vv), 1
        values[1, i, QUARTER], values[1, i, QUARTER + 1] = (
            (mx * vy - my * vx) / area,
            (mx * ux + my * uy) / uu,
        )
        values[2, i, QUARTER], values[2, i, QUARTER + 1] = (
            (ux * my - uy * mx) / area,
            (mx * vx + my * vy) / vv,
        )
        values[3, i, QUARTER] = (ux * vx + uy * vy) / (uu + vv)
        values[3, i, QUARTER + 1] = values[1, i, QUARTER] * values[2, i, QUARTER]
