"""Nearest neighbours by FLANN, with the ratio test: kd-trees for float vectors and LSH for binary ones."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from spotter.core.arrays import Integers, Singles
from spotter.features.method import Arrays
from spotter.methods.composed import Search

_KD_TREES, _LSH = 1, 6  # FLANN's numbers for its algorithms.
_NEIGHBOURS = 4  # Two for the ratio test, and room for copies of a page.


@dataclass(frozen=True)
class KdTrees:
    """For vectors compared by Euclidean distance. They are stored in the type they come in."""

    trees: int = 2
    checks: int = 32
    """Leaves visited for each vector."""
    ratio: float = 0.8

    def encode(self, vectors: NDArray[Any]) -> Arrays:
        return {"vectors": vectors}

    def build(self, table: Arrays) -> Search:
        forest = {"algorithm": _KD_TREES, "trees": self.trees}
        return _Flann(floats(table["vectors"]), table["places"], forest, self.checks, self.ratio**2)


@dataclass(frozen=True)
class Lsh:
    """Multi-probe locality-sensitive hashing, for bytes of packed bits compared by Hamming distance."""

    tables: int = 6
    bits: int = 24
    """The length of each table's key."""
    probes: int = 1
    """Buckets whose key differs in up to this many bits are searched too."""
    ratio: float = 0.8

    def encode(self, vectors: NDArray[Any]) -> Arrays:
        return {"vectors": vectors}

    def build(self, table: Arrays) -> Search:
        vectors = table["vectors"]
        if vectors.ndim != 2 or not vectors.size or vectors.dtype != np.uint8:
            raise ValueError("binary descriptors must be rows of uint8")
        tables = {"algorithm": _LSH, "table_number": self.tables, "multi_probe_level": self.probes}
        tables["key_size"] = min(self.bits, 8 * vectors.shape[1])
        return _Flann(vectors, table["places"], tables, 0, self.ratio)


def floats(vectors: NDArray[Any]) -> Singles:
    """Stored vectors, once it is known that even their squared distances are finite."""
    if (
        vectors.ndim != 2
        or not vectors.size
        or not -1e15 < float(vectors.min()) <= float(vectors.max()) < 1e15
    ):
        raise ValueError("descriptors must be rows of finite numbers")
    return np.ascontiguousarray(vectors, np.float32)


class _Flann:
    def __init__(
        self, vectors: NDArray[Any], places: NDArray[np.uint32], kind: Any, checks: int, ratio: float
    ) -> None:
        cv2.setRNGSeed(1)  # The same library always gives the same answers.
        self._index = cv2.flann.Index(vectors, kind)
        self._form, self._places = (vectors.dtype, vectors.shape[1]), places
        self._checks, self._ratio = checks, ratio

    def __call__(self, vectors: NDArray[Any]) -> tuple[Integers, Integers]:
        dtype, width = self._form
        if vectors.shape[1] != width:
            return np.zeros(0, np.int64), np.zeros(0, np.int64)
        count = min(_NEIGHBOURS, len(self._places))
        rows, distances = self._index.knnSearch(vectors.astype(dtype), count, params={"checks": self._checks})
        return ratio_test(np.asarray(rows), np.asarray(distances), self._places, self._ratio)


def ratio_test(
    rows: NDArray[Any], distances: NDArray[Any], places: NDArray[np.uint32], ratio: float
) -> tuple[Integers, Integers]:
    """Keep each nearest neighbour that is clearly nearer than its rival. Rows of -1 are no neighbour.

    A neighbour at the very same place is a copy of the page and no rival: the plain test would make a
    page vanish by indexing it twice.
    """
    found = rows >= 0
    copies = found & (places[rows] == places[rows[:, :1]])
    rival = np.where(found & ~copies, distances, np.inf).min(axis=1, keepdims=True)
    asked, rank = np.nonzero(copies & (distances < ratio * rival))
    return asked, rows[asked, rank].astype(np.int64)
