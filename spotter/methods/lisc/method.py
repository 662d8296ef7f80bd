"""LISC for line drawings and SIFT for text, each in a Hamming-embedded KD-tree, with their votes added."""

import math
from collections.abc import Callable

import cv2
import numpy as np
from numpy.typing import NDArray

from spotter.core.arrays import Gray, Points
from spotter.core.jit import kernel
from spotter.features.method import Arrays
from spotter.imaging.resize import rescaled, scaled
from spotter.methods.base import Votes, column
from spotter.methods.lisc.contexts import RINGS, SECTORS, shape_contexts
from spotter.methods.lisc.tree import HammingTree
from spotter.methods.multiscale import Multiscale, darkness, stands_out
from spotter.methods.options import option
from spotter.methods.parts.dog_patches import SIDE, find_patches, turns

_LENGTHS = (RINGS * SECTORS, 128)  # Of a shape context and of a SIFT vector.
_BITS = (32, 64)
_FARTHEST = (5, 14)  # Hamming distances beyond which the nearest signature is no match.
_LINE_SHARE, _LINE_WINDOW, _FAINTEST_LINE = 0.3, 16, 20
_WORTH = (0.3, 1.0)  # Of the farthest match. Any texture has corners whose 32 bits are near some drawing's.
_FALL_OFF = 2.5  # The log of how much more an exact signature weighs than the farthest.
_THICKEST_WORD = 18
_TEXT_SCALE = 0.6  # At the size that keeps lines apart, SIFT would find single letters, which repeat.
_TEXT_REACH = 4.0
_IN_FRAME = 3  # Times as many points as on a page.


class Lisc(Multiscale):
    dpi = 90
    corners = option(400, 50, 10_000)
    """Corners of line drawings kept on a page."""
    reach = option(40, 10, 200)
    """How many pixels along the lines a shape context reaches."""
    text_points = option(500, 0, 10_000)
    """SIFT points kept on a page. With 0, shape contexts work alone."""
    leaves = option(10, 1, 200)
    """Leaves that the search of a tree visits."""

    def vectors(self, image: Gray, frame: bool) -> list[tuple[Points, NDArray[np.uint8]]]:
        """Shape contexts, then SIFT vectors."""
        times = _IN_FRAME if frame else 1
        found = [shape_contexts(drawings(image), times * self.corners, self.reach, frame)]
        if self.text_points:
            small = scaled(image, _TEXT_SCALE)
            points, patches = find_patches(small, times * self.text_points, _TEXT_REACH, frame)
            found.append((rescaled(points, small, image), _gradient_histograms(patches)))
        return found

    def columns(self, image: Gray) -> tuple[Points, Arrays]:
        points, vectors = zip(*self.vectors(image, frame=False), strict=True)
        padded = [np.pad(own, ((0, 0), (0, max(_LENGTHS) - own.shape[1]))) for own in vectors]
        kinds = np.repeat(np.arange(len(points), dtype=np.uint8), [len(own) for own in points])
        return np.concatenate(points), {"vectors": np.concatenate(padded), "kinds": kinds}

    def matcher(self, table: Arrays) -> Callable[[Gray], Votes]:
        stored, kinds = column(table, "vectors", np.uint8, max(_LENGTHS)), column(table, "kinds", np.uint8)
        members = [np.flatnonzero(kinds == kind) for kind in range(len(_BITS))]
        trees = [
            HammingTree(stored[rows, : _LENGTHS[kind]], _BITS[kind]) for kind, rows in enumerate(members)
        ]

        def vote(image: Gray) -> Votes:
            votes = []
            for kind, (points, vectors) in enumerate(self.vectors(image, frame=True)):
                rows, distances = trees[kind].nearest(vectors, self.leaves)
                near = distances <= _FARTHEST[kind]
                weights = _WORTH[kind] * np.exp(_FALL_OFF * (1 - (distances[near] / _FARTHEST[kind]) ** 2))
                votes.append((points[near], members[kind][rows[near]], weights))
            places, matched, weights = map(np.concatenate, zip(*votes, strict=True))
            return Votes(places, matched, weights)

        return vote


def drawings(image: Gray) -> Gray:
    """A mask of the connected lines that are too long and too tall to be words."""
    lines = stands_out(darkness(image), _LINE_SHARE, _LINE_WINDOW, _FAINTEST_LINE)
    outlines = cv2.findContours(lines, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    if outlines[0]:
        outer = [outline for outline, link in zip(outlines[0], outlines[1][0], strict=True) if link[3] < 0]
        cv2.drawContours(
            lines, [one for one in outer if min(cv2.minAreaRect(one)[1]) < _THICKEST_WORD], -1, 0, -1
        )
    return lines


@kernel
def _gradient_histograms(patches: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """SIFT's 4 x 4 x 8 vector. OpenCV's own would build the scale space again, at several times the cost."""
    out, cells = np.empty((len(patches), 128), np.uint8), np.empty((6, 6, 8), np.float32)
    for n in range(len(patches)):
        patch = patches[n]
        cells.fill(0)
        for y in range(1, SIDE - 1):
            for x in range(1, SIDE - 1):
                dx = float(patch[y, x + 1]) - float(patch[y, x - 1])
                dy = float(patch[y + 1, x]) - float(patch[y - 1, x])
                size, way = math.sqrt(dx * dx + dy * dy), 8 * turns(dx, dy)
                u, v = (x - 0.5) * 4 / (SIDE - 2) + 0.5, (y - 0.5) * 4 / (SIDE - 2) + 0.5
                for i in range(int(v), int(v) + 2):
                    for j in range(int(u), int(u) + 2):
                        share = size * (1 - abs(v - i)) * (1 - abs(u - j))
                        cells[i, j, int(way) & 7] += share * (1 - way + int(way))
                        cells[i, j, int(way) + 1 & 7] += share * (way - int(way))
        total = 1e-6
        for k in range(128):
            total += cells[1 + (k >> 5), 1 + (k >> 3 & 3), k & 7]
        for k in range(128):
            out[n, k] = min(int(512 * math.sqrt(cells[1 + (k >> 5), 1 + (k >> 3 & 3), k & 7] / total)), 255)
    return out
