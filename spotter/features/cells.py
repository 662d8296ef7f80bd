"""SSKSRIF cells: two triangles that share an edge, described by their shape and what lies around them.

A cell has the shared edge AB and the opposite corners C and D. Its affine frame is the centre of the four,
the axis u = B - A and the axis v along C - D. Turning the cell round or mirroring it only negates u, v or
both, so the description comes in four families, by whether a value changes sign with u and with v. One
description then serves both directions of the edge, and mirrored cameras too.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from spotter.core.arrays import Gray, Int32s, Records, Singles
from spotter.core.jit import int64, kernel, load_pair
from spotter.features.keypoints import blob_response, find_keypoints
from spotter.geometry.delaunay import following, triangulate
from spotter.imaging.sampling import last_place


class CellThresholds(NamedTuple):
    longest_edge: float = 30.0  # Pixels. Longer edges span gaps, where any stray keypoint breaks them.
    thinnest: float = 0.15  # A triangle's height over its shared edge; a thinner one is a sliver.
    radius: float = 2.3  # Of the disc of samples, in edges.
    pixels_a_keypoint: int = 60  # Print makes about one keypoint in 110 pixels; denser ones are noise.


CELLS = CellThresholds()

FAMILIES = 4
"""Bit 0 of a family's number says that it changes sign with u, and bit 1 with v."""
QUARTER = 32
"""Samples in each quarter of the disc."""
VALUES = QUARTER + 2
"""Values in each family: the folded samples, then the geometry."""
TRAITS = 8
"""Measures of a cell from which its chance of recurring in another view is predicted."""


def _quarter_disc() -> Singles:
    """The innermost points of a hexagonal lattice that has none on the axes, once mirrored in both."""
    lattice = np.array(
        [(i + 0.25 + 0.5 * (j % 2), (j + 0.5) * 0.75**0.5) for i in range(9) for j in range(9)]
    )
    inner = lattice[np.argsort(np.hypot(*lattice.T), kind="stable")[:QUARTER]]
    return np.asarray(inner * CELLS.radius / np.hypot(*inner[-1]), np.float32)


DISC = np.concatenate(
    [_quarter_disc() * np.array(signs, np.float32) for signs in ((1, 1), (-1, 1), (1, -1), (-1, -1))]
).T.copy()
"""(2, 4 * QUARTER) coordinates along u and v."""


AFFINE_FRAME = np.dtype([("centre", "f4", 2), ("u", "f4", 2), ("v", "f4", 2), ("skew", "f4", 2)])
"""In pixels. The skew is the midpoint of AB less that of CD."""


@dataclass(frozen=True)
class Mesh:
    """The cells of one image."""

    response: Singles
    frames: Records
    traits: Singles


def find_cells(image: Gray, mask: Gray | None = None) -> Mesh:
    """Keypoints are left out where `mask`, stretched over the image, is set."""
    response = blob_response(image)
    keypoints = find_keypoints(response, image.size // CELLS.pixels_a_keypoint + 8)
    if mask is not None:
        at = (keypoints["position"] * np.divide(mask.shape, image.shape)[::-1]).astype(np.intp)
        keypoints = keypoints.compress(mask[at[:, 1], at[:, 0]] == 0)
    corners, twins = triangulate(keypoints["position"])
    frames = np.empty(len(corners) // 2, AFFINE_FRAME)
    traits = np.empty((len(frames), TRAITS), np.float32)
    count = _pair_triangles(keypoints, corners, twins, frames, traits)
    return Mesh(response, frames[:count], traits[:count])


def describe_cells(response: Singles, frames: Records) -> Singles:
    """(FAMILIES, n, VALUES). The samples of all four families together have unit length."""
    values = np.empty((FAMILIES, len(frames), VALUES), np.float32)
    _describe(response, frames, DISC, values)
    return values


@kernel
def _pair_triangles(points: Records, corners: Int32s, twins: Int32s, frames: Records, traits: Singles) -> int:
    count = 0
    for edge in range(len(corners)):
        twin = int64(twins[edge])
        if twin < edge:
            continue
        a, b = points[corners[edge]], points[corners[twin]]
        c, d = points[corners[following(following(edge))]], points[corners[following(following(twin))]]
        x, y = a.position[0], a.position[1]
        ux, uy = b.position[0] - x, b.position[1] - y
        cx, cy, dx, dy = c.position[0] - x, c.position[1] - y, d.position[0] - x, d.position[1] - y
        shared, ac, ad = ux * ux + uy * uy, cx * cx + cy * cy, dx * dx + dy * dy
        bc, bd = (cx - ux) ** 2 + (cy - uy) ** 2, (dx - ux) ** 2 + (dy - uy) ** 2
        longest = max(max(max(ac, ad), max(bc, bd)), shared)
        above, below = ux * cy - uy * cx, uy * dx - ux * dy
        if longest > CELLS.longest_edge**2 or min(above, below) < CELLS.thinnest * shared:
            continue
        frame, trait = frames[count], traits[count]
        frame.centre[0], frame.centre[1] = x + 0.25 * (ux + cx + dx), y + 0.25 * (uy + cy + dy)
        frame.u[0], frame.u[1] = ux, uy
        frame.v[0], frame.v[1] = (cx - dx) * 3**-0.5, (cy - dy) * 3**-0.5  # As long as u for equal sides.
        frame.skew[0], frame.skew[1] = 0.5 * (ux - cx - dx), 0.5 * (uy - cy - dy)
        weakest = min(min(a.strength, b.strength), min(c.strength, d.strength))
        strongest = max(max(a.strength, b.strength), max(c.strength, d.strength))
        bluntest = min(min(a.sharpness, b.sharpness), min(c.sharpness, d.sharpness))
        trait[0], trait[1] = np.sqrt(weakest), weakest / strongest
        trait[2] = np.sqrt(max(bluntest, 0) / strongest)
        trait[3] = (a.sharpness + b.sharpness + c.sharpness + d.sharpness) / strongest
        # The cotangents of the angles at C and D sum to zero when the edge is about to flip.
        trait[4] = np.sqrt(max((ac + bc - shared) / above + (ad + bd - shared) / below, 0))
        trait[5], trait[6] = np.sqrt(longest), np.sqrt(min(min(min(ac, ad), min(bc, bd)), shared))
        trait[7] = np.sqrt(shared)
        count += 1
    return count


@kernel
def _describe(response: Singles, frames: Records, disc: Singles, values: Singles) -> None:
    height, width = response.shape
    along, across = disc[0], disc[1]
    places, samples = np.empty(len(along), np.int32), np.empty(len(along), np.float32)
    rightward, downward = np.empty(len(along), np.float32), np.empty(len(along), np.float32)
    upper_pairs, lower_pairs = np.empty(len(along), np.uint64), np.empty(len(along), np.uint64)
    upper, lower = upper_pairs.view(np.float32), lower_pairs.view(np.float32)
    zero, right, bottom = np.float32(0), last_place(width), last_place(height)
    for i in range(len(frames)):
        frame = frames[i]
        x, y, ux, uy = frame.centre[0], frame.centre[1], frame.u[0], frame.u[1]
        vx, vy, mx, my = frame.v[0], frame.v[1], frame.skew[0], frame.skew[1]
        # Interpolating doubles the matches that the nearest pixel gives. It is split in three loops so that
        # only the loads are not on vectors.
        for k in range(len(along)):
            at_x = min(max(x + along[k] * ux + across[k] * vx, zero), right)
            at_y = min(max(y + along[k] * uy + across[k] * vy, zero), bottom)
            column, row = np.int32(at_x), np.int32(at_y)
            places[k], rightward[k] = row * width + column, at_x - np.float32(column)
            downward[k] = at_y - np.float32(row)
        for k in range(4 * QUARTER):
            upper_pairs[k] = load_pair(response, places[k])
            lower_pairs[k] = load_pair(response, places[k] + width)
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
        values[1, i, QUARTER] = (mx * vy - my * vx) / area
        values[1, i, QUARTER + 1] = (mx * ux + my * uy) / uu
        values[2, i, QUARTER] = (ux * my - uy * mx) / area
        values[2, i, QUARTER + 1] = (mx * vx + my * vy) / vv
        values[3, i, QUARTER] = (ux * vx + uy * vy) / (uu + vv)
        values[3, i, QUARTER + 1] = values[1, i, QUARTER] * values[2, i, QUARTER]
