"""The randomized clustering trees of section 4.2: each node is 2-means in a few of the dimensions."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from spotter.core.arrays import Int32s, Integers, Singles
from spotter.core.jit import helper, kernel
from spotter.features.method import Arrays
from spotter.methods.composed import Search
from spotter.methods.parts.flann import floats
from spotter.methods.parts.summaries import gap, summarise

_SAMPLE = 64  # Vectors that choose a node's dimension and centres. All of them are then dealt out.
_ROUNDS = 4  # Of 2-means, which in so few dimensions has settled by then.


@dataclass(frozen=True)
class ClusteringTrees:
    trees: int = 2
    dimensions: int = 1
    """K: random dimensions that join the one of highest variance."""
    ratio: float = 0.8
    """A node is ambiguous when its two centres' distances are nearer to equal than this."""
    ambiguous: int = 7
    """A vector is given up after more ambiguous nodes than this."""
    tolerance: float = 2.0
    """The largest gap of equation 4.5 at a leaf."""

    def encode(self, vectors: NDArray[Any]) -> Arrays:
        return {"vectors": vectors}

    def build(self, table: Arrays) -> Search:
        stored = floats(table["vectors"])
        width, summaries = stored.shape[1], summarise(stored)
        forest = [self._grow(stored, seed) for seed in range(self.trees)]

        def search(vectors: NDArray[Any]) -> tuple[Integers, Integers]:
            leaves = np.full((self.trees, len(vectors)), -1)
            vectors = np.ascontiguousarray(vectors, np.float32)
            for tree, found in zip(forest if vectors.shape[1] == width else (), leaves, strict=False):
                _descend(*tree, vectors, float(self.ratio), self.ambiguous, found)
            gaps = np.where(leaves >= 0, gap(summarise(vectors), summaries[leaves]), np.inf)
            rows = leaves[gaps.argmin(axis=0), np.arange(len(vectors))]
            agreed = (leaves == rows).all(axis=0) & (rows >= 0) & (self.trees > 1)
            asked = np.append(
                np.flatnonzero(agreed), np.flatnonzero(~agreed & (gaps.min(0) < self.tolerance))
            )
            return asked, rows[asked]

        return search

    def _grow(self, vectors: Singles, seed: int) -> tuple[Int32s, Int32s, Singles]:
        nodes, size = len(vectors), min(self.dimensions + 1, vectors.shape[1])
        tree = np.empty((nodes, 2), np.int32), np.empty((nodes, size), np.int32)
        centres, chance = np.empty((nodes, 2, size), np.float32), np.random.default_rng(seed)
        _grow(
            vectors, chance.permutation(nodes), chance.random((nodes, size + 1), np.float32), *tree, centres
        )
        return *tree, centres


@helper
def _distance(vectors: Singles, row: int, axes: Int32s, centres: Singles, node: int, side: int) -> float:
    """Equation 4.1 squared, with gamma = K."""
    total = max(axes.shape[1] - 1, 1) * (vectors[row, axes[node, 0]] - centres[node, side, 0]) ** 2
    for i in range(1, axes.shape[1]):
        total += (vectors[row, axes[node, i]] - centres[node, side, i]) ** 2
    return total


@helper
def _side(vectors: Singles, row: int, axes: Int32s, centres: Singles, node: int) -> int:
    left = _distance(vectors, row, axes, centres, node, 0)
    return 0 if left < _distance(vectors, row, axes, centres, node, 1) else 1


@helper
def _widest(vectors: Singles, sample: Integers, sums: Singles, squares: Singles) -> int:
    sums.fill(0)
    squares.fill(0)
    for row in sample:
        for d in range(vectors.shape[1]):
            offset = vectors[row, d] - vectors[sample[0], d]
            sums[d] += offset
            squares[d] += offset * offset
    best, most = 0, 0.0
    for d in range(vectors.shape[1]):
        variance = squares[d] * len(sample) - sums[d] * sums[d]
        if variance > most:
            best, most = d, variance
    return best


@helper
def _two_means(
    vectors: Singles, sample: Integers, axes: Int32s, centres: Singles, node: int, chance: float,
    sums: Singles,
) -> None:  # fmt: skip
    size = axes.shape[1]
    for i in range(size):
        centres[node, 0, i] = vectors[sample[0], axes[node, i]]
    total, second = 0.0, sample[0]
    for row in sample:
        total += _distance(vectors, row, axes, centres, node, 0)
    total *= chance
    for row in sample:  # k-means++: the second seed is drawn by its squared distance from the first.
        far = _distance(vectors, row, axes, centres, node, 0)
        if total >= 0 and far > 0:
            second = row
        total -= far
    for i in range(size):
        centres[node, 1, i] = vectors[second, axes[node, i]]
    for _ in range(_ROUNDS if len(sample) > 2 else 0):
        sums.fill(0)
        for row in sample:
            side = _side(vectors, row, axes, centres, node)
            sums[side, size] += 1
            for i in range(size):
                sums[side, i] += vectors[row, axes[node, i]]
        for side in range(2):
            for i in range(size if sums[side, size] else 0):
                centres[node, side, i] = sums[side, i] / sums[side, size]


@kernel
def _grow(
    vectors: Singles, order: Integers, chance: Singles, children: Int32s, axes: Int32s, centres: Singles
) -> None:
    """Algorithm 5, breadth first. A child is a node's number, or the complement of a leaf's row."""
    width, size = vectors.shape[1], axes.shape[1]
    sums, squares = np.empty(width, np.float32), np.empty(width, np.float32)
    means = np.empty((2, size + 1), np.float32)
    spans = np.empty((len(order), 2), np.int64)
    spans[0, 0], spans[0, 1] = 0, len(order)
    node, nodes = 0, 1
    while node < nodes:
        low, high = spans[node, 0], spans[node, 1]
        sample = order[low : min(high, low + _SAMPLE)]
        axes[node, 0] = _widest(vectors, sample, sums, squares)
        for i in range(1, size):
            axes[node, i] = (axes[node, 0] + 1 + int(chance[node, i] * (width - 1))) % width
        _two_means(vectors, sample, axes, centres, node, chance[node, 0], means)
        middle = low
        for at in range(low, high):
            if _side(vectors, order[at], axes, centres, node) == 0:
                order[at], order[middle] = order[middle], order[at]
                middle += 1
        for side in range(2):
            start, end = (low, middle) if side == 0 else (middle, high)
            if end - start <= 1 or end - start == high - low:
                children[node, side] = ~order[min(start, high - 1)]
            else:
                children[node, side], spans[nodes, 0], spans[nodes, 1] = nodes, start, end
                nodes += 1
        node += 1


@kernel
def _descend(
    children: Int32s, axes: Int32s, centres: Singles, vectors: Singles, ratio: float, most: int,
    leaves: Integers,
) -> None:  # fmt: skip
    """Algorithm 6."""
    for row in range(len(vectors)):
        node, ambiguous = 0, 0
        while node >= 0 and ambiguous <= most:
            left = _distance(vectors, row, axes, centres, node, 0)
            right = _distance(vectors, row, axes, centres, node, 1)
            ambiguous += min(left, right) > ratio * ratio * max(left, right)
            node = children[node, 0 if left < right else 1]
        leaves[row] = ~node if ambiguous <= most else -1
