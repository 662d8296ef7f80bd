"""The Hamming-embedded KD-tree: a leaf keeps a few bits of each vector, relative to the leaf's mean."""

import numpy as np
from numpy.typing import NDArray

from spotter.core.arrays import Bits, Integers, Singles
from spotter.core.jit import kernel, popcount

LEAF_SIZE = 60
_SAMPLE = 20_000  # Vectors from which the axes of the tree are found.
_AXES = 16  # The tree splits only on this many principal axes; it is never deep enough to use more.
_SPREAD_SAMPLE = 128
_CHUNK = 1 << 15  # Vectors turned into floats at once.


class HammingTree:
    """A balanced tree in heap order: node n has children 2n + 1 and 2n + 2. The vectors are not kept."""

    def __init__(self, vectors: NDArray[np.uint8], bits: int) -> None:
        count, length = vectors.shape
        gaussian = np.random.default_rng(0).standard_normal((length, length))
        self.projection = np.linalg.qr(gaussian)[0][:bits].T.astype(np.float32)
        sample = vectors[:: count // _SAMPLE + 1].astype(np.float64)
        sample -= sample.sum(0) / max(len(sample), 1)
        self._axes = np.linalg.eigh(sample.T @ sample)[1][:, -_AXES:].astype(np.float32)
        leaves = 1 << (max(count - 1, 0) // LEAF_SIZE).bit_length()
        self.order, self.starts = np.arange(count), np.arange(leaves + 1) * count // leaves
        self._split_axes = np.zeros(leaves - 1, np.int64)
        self._split_values = np.zeros(leaves - 1, np.float32)
        self._split(_project(vectors, self._axes))
        self.means, self.signatures = np.zeros((leaves, bits), np.float32), np.zeros(count, np.uint64)
        _sign(_project(vectors, self.projection), self.order, self.starts, self.means, self.signatures)

    def _split(self, places: Singles) -> None:
        """Halve every node at the median of its widest axis."""
        leaves = len(self.starts) - 1
        for node in range(leaves - 1):
            level = (node + 1).bit_length() - 1
            width = leaves >> level
            first = (node + 1 - (1 << level)) * width
            start, middle, end = self.starts[first : first + width + 1 : width // 2].tolist()
            members = self.order[start:end]
            axis = _widest(places, members)
            values = places[members, axis]
            ranks = values.argpartition(middle - start)
            self._split_axes[node], self._split_values[node] = axis, values[ranks[middle - start]]
            members[:] = members[ranks]

    def nearest(self, vectors: NDArray[np.uint8], visits: int) -> tuple[Integers, Integers]:
        """Each vector's nearest stored one within `visits` leaves, or -1, and their Hamming distance."""
        rows, distances = np.full(len(vectors), -1), np.full(len(vectors), 65)
        places, projected = _project(vectors, self._axes), _project(vectors, self.projection)
        leaves = _visit(self._split_axes, self._split_values, places, min(visits, len(self.means)))
        _compare(leaves, projected, self.means, self.starts, self.signatures, self.order, rows, distances)
        return rows, distances


def _project(vectors: NDArray[np.uint8], matrix: Singles) -> Singles:
    out = np.empty((len(vectors), matrix.shape[1]), np.float32)
    for at in range(0, len(vectors), _CHUNK):
        out[at : at + _CHUNK] = vectors[at : at + _CHUNK].astype(np.float32) @ matrix
    return out


@kernel
def _widest(places: Singles, members: Integers) -> int:
    best, most, step = 0, -1.0, len(members) // _SPREAD_SAMPLE + 1
    for axis in range(places.shape[1]):
        count, total, squares = 0, 0.0, 0.0
        for i in range(0, len(members), step):
            value = places[members[i], axis]
            count, total, squares = count + 1, total + value, squares + value * value
        if squares - total * total / count > most:
            best, most = axis, squares - total * total / count
    return best


@kernel
def _sign(projected: Singles, order: Integers, starts: Integers, means: Singles, signatures: Bits) -> None:
    for leaf in range(len(means)):
        for entry in range(starts[leaf], starts[leaf + 1]):
            for bit in range(means.shape[1]):
                means[leaf, bit] += projected[order[entry], bit] / (starts[leaf + 1] - starts[leaf])
        for entry in range(starts[leaf], starts[leaf + 1]):
            for bit in range(means.shape[1]):
                signatures[entry] |= np.uint64(projected[order[entry], bit] > means[leaf, bit]) << np.uint64(
                    bit
                )


@kernel
def _visit(axes: Integers, values: Singles, places: Singles, visits: int) -> Integers:
    """Backtrack, nearest branch first."""
    leaves = np.empty((len(places), visits), np.int64)
    nodes, costs = np.empty(64 * visits, np.int64), np.empty(64 * visits, np.float32)
    for n in range(len(places)):
        nodes[0], costs[0], waiting = 0, 0, 1
        for visit in range(visits):
            best = 0
            for i in range(waiting):
                best = i if costs[i] < costs[best] else best
            node, cost, waiting = nodes[best], costs[best], waiting - 1
            nodes[best], costs[best] = nodes[waiting], costs[waiting]
            while node < len(axes):
                gap = places[n, axes[node]] - values[node]
                nodes[waiting], costs[waiting] = 2 * node + 1 + (gap < 0), cost + gap * gap
                node, waiting = 2 * node + 2 - (gap < 0), waiting + 1
            leaves[n, visit] = node - len(axes)
    return leaves


@kernel
def _compare(
    leaves: Integers, projected: Singles, means: Singles, starts: Integers, signatures: Bits, order: Integers,
    rows: Integers, distances: Integers,
) -> None:  # fmt: skip
    for n in range(len(leaves)):
        for leaf in leaves[n]:
            signature = np.uint64(0)
            for bit in range(means.shape[1]):
                signature |= np.uint64(projected[n, bit] > means[leaf, bit]) << np.uint64(bit)
            for entry in range(starts[leaf], starts[leaf + 1]):
                distance = popcount(signature ^ signatures[entry])
                if distance < distances[n]:
                    rows[n], distances[n] = order[entry], distance
