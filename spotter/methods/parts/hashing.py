"""The thesis's hash tables, which keep no vectors: for geometry (section 4.3) and for PCA bits (4.4)."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from spotter.core.arrays import Bits, Integers, Singles
from spotter.core.jit import kernel, prefetch
from spotter.features.method import Arrays
from spotter.methods.base import column
from spotter.methods.composed import Search
from spotter.methods.parts.summaries import gap, summarise

Keys = NDArray[np.uint32]

_SIZE = 4_294_967_291  # The largest prime that a 32-bit key holds.
_LEVELS = 251  # Equation 4.8's q. Values are capped below it, so that none carries into the next.
_AHEAD = 16  # Look-ups in flight: each is a cache miss.


class KeyTable:
    """Rows by key. It is derived in memory, so that no stored value is ever used as an index."""

    def __init__(self, keys: Keys) -> None:
        entries = keys.astype(np.uint64)
        entries <<= np.uint64(32)
        entries |= np.arange(len(keys), dtype=np.uint32)
        entries.sort()
        bits = max(len(keys).bit_length() - 2, 1)
        self._entries, self._shift = entries, 32 - bits
        self._starts = np.zeros((1 << bits) + 1, np.uint32)
        _count(entries, self._shift, self._starts)

    def find(self, keys: Keys, crowd: int) -> tuple[Integers, Integers]:
        """Pairs of a key's position and a row that has it, less the keys that over `crowd` rows have."""
        first, counts = np.empty(len(keys), np.int64), np.empty(len(keys), np.int64)
        _probe(self._entries, self._starts, self._shift, keys, crowd, first, counts)
        hit = np.flatnonzero(counts)
        hit = hit[counts[hit].argsort(kind="stable")]  # A point's first vote wins, so rare keys go first.
        first, counts = first[hit], counts[hit]
        at = np.repeat(first - counts.cumsum() + counts, counts) + np.arange(counts.sum())
        return np.repeat(hit, counts), self._entries[at].astype(np.uint32).astype(np.int64)


@kernel
def _count(entries: Bits, shift: int, starts: Keys) -> None:
    for entry in entries:
        starts[(np.int64(entry >> np.uint64(32)) >> shift) + 1] += 1
    for slot in range(1, len(starts)):
        starts[slot] += starts[slot - 1]


@kernel
def _probe(
    entries: Bits, starts: Keys, shift: int, keys: Keys, crowd: int, first: Integers, counts: Integers
) -> None:
    for i in range(len(keys)):
        if i + 2 * _AHEAD < len(keys):
            prefetch(starts, np.int64(keys[i + 2 * _AHEAD]) >> shift)
            prefetch(entries, np.int64(starts[np.int64(keys[i + _AHEAD]) >> shift]))
        key = np.int64(keys[i])
        low, end = np.int64(starts[key >> shift]), np.int64(starts[(key >> shift) + 1])
        high = end
        while low < high:
            middle = (low + high) >> 1
            if np.int64(entries[middle] >> np.uint64(32)) < key:
                low = middle + 1
            else:
                high = middle
        while high < min(end, low + crowd + 1) and np.int64(entries[high] >> np.uint64(32)) == key:
            high += 1
        first[i], counts[i] = low, high - low if high - low <= crowd else 0


@dataclass(frozen=True)
class HashTable:
    """Vectors of positive numbers match when all their quantised values are equal."""

    steps: float = 2.0
    """Levels to a unit. Equation 4.7 is the same as taking the floor of twice the value."""
    crowd: int = 32
    """A key that more rows share says nothing, and is skipped."""

    def keys(self, vectors: NDArray[Any]) -> Keys:
        powers = np.array([pow(_LEVELS, i + 4, _SIZE) for i in range(vectors.shape[1])], np.int64)
        keys = np.empty(len(vectors), np.uint32)
        _hash(np.ascontiguousarray(vectors, np.float32), float(self.steps), powers, keys)
        return keys

    def encode(self, vectors: NDArray[Any]) -> Arrays:
        return {"keys": self.keys(vectors)}

    def build(self, table: Arrays) -> Search:
        found = KeyTable(column(table, "keys", np.uint32))
        return lambda vectors: found.find(self.keys(vectors), self.crowd)


@kernel
def _hash(vectors: Singles, steps: float, powers: Integers, keys: Keys) -> None:
    for row in range(len(vectors)):
        total = 0
        for i in range(len(powers)):
            value = vectors[row, i] * steps
            total += (int(min(value, _LEVELS - 1)) if value > 0 else 0) * powers[i]
        keys[row] = total % _SIZE


@dataclass(frozen=True)
class SignTable:
    """Float vectors hashed by the signs of their principal components, probed with doubtful bits flipped."""

    mean: Singles
    axes: Singles
    """(dimensions, bits)."""
    tolerance: float = 12.0
    """A component nearer to zero than this is doubtful."""
    flips: int = 10
    ratio: float = 0.64
    crowd: int = 32

    def encode(self, vectors: NDArray[Any]) -> Arrays:
        reduced = self._reduce(vectors)
        return {"keys": self._probes(reduced, 0)[1], "summaries": summarise(reduced).astype(np.float16)}

    def build(self, table: Arrays) -> Search:
        found = KeyTable(column(table, "keys", np.uint32))
        summaries, places = column(table, "summaries", np.float16, 2), table["places"]

        def search(vectors: NDArray[Any]) -> tuple[Integers, Integers]:
            reduced = self._reduce(vectors)
            owners, keys = self._probes(reduced, self.flips)
            probes, rows = found.find(keys, self.crowd)
            asked = owners[probes]
            gaps = gap(summarise(reduced)[asked], summaries[rows])
            order = np.lexsort((gaps, asked))
            asked, rows, gaps = asked[order], rows[order], gaps[order]
            best = places[rows] == places[rows[np.searchsorted(asked, asked)]]  # With its copies.
            rival = np.full(len(vectors), np.inf)
            np.fmin.at(rival, asked[~best], gaps[~best])
            kept = best & (gaps <= self.ratio * rival[asked])
            return asked[kept], rows[kept]

        return search

    def _reduce(self, vectors: NDArray[Any]) -> Singles:
        return (vectors.astype(np.float32) - self.mean) @ self.axes

    def _probes(self, reduced: Singles, flips: int) -> tuple[Integers, Keys]:
        """Equation 4.10 for every way to flip each vector's doubtful bits, and whose each key is."""
        owners, codes = np.arange(len(reduced)), (reduced >= 0) @ (1 << np.arange(reduced.shape[1]))
        for bits in np.abs(reduced).argsort()[:, :flips].T:
            doubtful = (np.abs(reduced[np.arange(len(bits)), bits]) <= self.tolerance)[owners]
            more = owners[doubtful]
            owners, codes = np.append(owners, more), np.append(codes, codes[doubtful] ^ 1 << bits[more])
        return owners, (codes % _SIZE).astype(np.uint32)
