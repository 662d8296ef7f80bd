"""Geometric hashing with chaining: a key of coarse invariants, and a vote where all of them are close."""

import numpy as np
from numpy.typing import NDArray

from spotter.core.arrays import Integers
from spotter.core.jit import helper, kernel

Vectors = NDArray[np.int8]

_KEYED = 5  # Invariants in the key. A look-up probes two cells of each.
_CELL_BITS = 5
_LONGEST_CHAIN = 2000  # Longer ones hold the shapes that every page has.


class Chains:
    def __init__(self, patterns: NDArray[np.uint16], vectors: Vectors) -> None:
        self._slots = 1 << len(vectors).bit_length()
        keys = _keys(patterns, vectors, self._slots)
        self._rows = np.argsort(keys, kind="stable")
        self._starts = np.concatenate([[0], np.bincount(keys, minlength=self._slots).cumsum()])
        self._patterns, self._vectors = patterns[self._rows], vectors[self._rows]

    def nearest(
        self, patterns: NDArray[np.uint16], vectors: Vectors, within: float
    ) -> tuple[Integers, Integers]:
        """The rows of `vectors` that have a stored one of their pattern `within` a distance, and of those."""
        entries = _nearest(self._starts, self._patterns, self._vectors, patterns, vectors, int(within**2))
        asked = np.flatnonzero(entries >= 0)
        return asked, self._rows[entries[asked]]


@helper
def _key(pattern: int, vectors: Vectors, n: int, probe: int, slots: int) -> int:
    """Each bit of `probe` moves one invariant to the nearer of its neighbouring cells."""
    key = np.int64(pattern)
    for k in range(_KEYED):
        value = np.int64(vectors[n, k]) + (1 << _CELL_BITS - 1)  # So that 0, a common value, is mid-cell.
        nearer = (value >> _CELL_BITS - 1 & 1) * 2 - 1
        key = key * 16 + (value >> _CELL_BITS) + (probe >> k & 1) * nearer
    return int(key * 0x1E3779B97F4A7C15 >> 30 & slots - 1)


@kernel
def _keys(patterns: NDArray[np.uint16], vectors: Vectors, slots: int) -> Integers:
    keys = np.empty(len(vectors), np.int64)
    for n in range(len(vectors)):
        keys[n] = _key(patterns[n], vectors, n, 0, slots)
    return keys


@kernel
def _nearest(
    starts: Integers, stored_patterns: NDArray[np.uint16], stored: Vectors, patterns: NDArray[np.uint16],
    vectors: Vectors, limit: int,
) -> Integers:  # fmt: skip
    entries = np.full(len(vectors), -1)
    for n in range(len(vectors)):
        least = limit + 1
        for probe in range(1 << _KEYED):
            key = _key(patterns[n], vectors, n, probe, len(starts) - 1)
            for entry in range(starts[key], min(starts[key + 1], starts[key] + _LONGEST_CHAIN)):
                if stored_patterns[entry] == patterns[n]:
                    distance = 0
                    for k in range(vectors.shape[1]):
                        distance += (np.int64(stored[entry, k]) - vectors[n, k]) ** 2
                    if distance < least:
                        least, entries[n] = distance, entry
    return entries
