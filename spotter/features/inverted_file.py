"""An inverted file with Hamming embedding: cells sorted by key, under a directory of the keys' first bits.

directory   uint32   where each bucket starts; 2**d + 1 entries, d from 16 to 24
tails       uint8    the last 8 bits of each key
codes       uint64   the signature, above the page's number in the low 16 bits
places      uint16   three a cell: where it lies on its page (see `places.py`)
aspects     float32  each page's height over its width
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from spotter.core.arrays import Bits, Integers, Records, Singles, frozen
from spotter.core.jit import helper, int64, kernel, lean, popcount, prefetch
from spotter.features.codes import KEY_BITS, Probes
from spotter.features.method import Allocate, Arrays, Part


class LookupThresholds(NamedTuple):
    most_distant: int = 11  # Signature bits in which a match may differ.
    most_hits: int = 64  # Kept for one cell: enough to list the copies and near-copies of a page.
    bucket: int = 6  # Cells to a bucket on average, at most: about one cache line.
    crowded: int = 40  # Fuller buckets mostly hold rules, staves and dot leaders, and are passed over.
    patient_probes: int = 2  # A cell's likeliest probes read them anyway, for a page with many copies.
    longest_scan: int = 160  # Cells that those read.


LOOKUP = LookupThresholds()


HIT = np.dtype([(name, "i8") for name in ("probe", "distance", "page", "place", "aspect")])
"""The aspect is the page's height over its width, times 65,536."""

_SHORTEST_DIRECTORY = KEY_BITS - 8
_AHEAD = 24  # Probes between asking memory for something and needing it.


def bits_for(cells: int) -> int:
    """The length of key that spreads this many cells thinly."""
    return min(max((cells // LOOKUP.bucket).bit_length(), _SHORTEST_DIRECTORY), KEY_BITS)


def pack(pages: Sequence[Arrays]) -> Arrays:
    """`pages` have the columns `keys`, `signatures`, `places` and `aspects`."""

    def column(name: str, empty: NDArray[np.generic]) -> NDArray[np.generic]:
        return np.concatenate([empty, *(page[name] for page in pages)])

    keys = np.asarray(column("keys", np.empty(0, np.uint32)), np.int64)
    numbers = np.repeat(np.arange(len(pages), dtype=np.uint64), [len(page["keys"]) for page in pages])
    order = np.sort(keys << 32 | np.arange(len(keys))) & 0xFFFFFFFF
    bits = bits_for(len(keys))
    sizes = np.bincount(keys >> KEY_BITS - bits, minlength=1 << bits)
    return {
        "directory": np.concatenate([[0], np.cumsum(sizes)]).astype(np.uint32),
        "tails": keys[order].astype(np.uint8),
        "codes": (np.asarray(column("signatures", np.empty(0, np.uint64)), np.uint64) << 16 | numbers)[order],
        "places": column("places", np.empty((0, 3), np.uint16))[order],
        "aspects": np.array(
            [page["aspects"][0] if len(page["aspects"]) else 1 for page in pages], np.float32
        ),
    }


@dataclass(frozen=True)
class InvertedFile:
    """A table whose shapes have been checked. Kernels check the values as they read them."""

    directory: NDArray[np.uint32]
    tails: NDArray[np.uint8]
    codes: Bits
    places: NDArray[np.uint16]
    aspects: Singles
    pages: Integers
    bits: int

    @classmethod
    def of(cls, part: Part) -> "InvertedFile":
        cells, bits = part.table["codes"].size, (part.table["directory"].size - 1).bit_length() - 1
        if not _SHORTEST_DIRECTORY <= bits <= KEY_BITS:
            raise ValueError("the table's directory has the wrong length")

        def checked(name: str, kind: type, *shape: int) -> NDArray:
            if part.table[name].dtype != kind or part.table[name].shape != shape:
                raise ValueError(f"the table's {name} have the wrong type or shape")
            return frozen(part.table[name])

        return cls(
            checked("directory", np.uint32, (1 << bits) + 1),
            checked("tails", np.uint8, cells),
            checked("codes", np.uint64, cells),
            checked("places", np.uint16, cells, 3),
            checked("aspects", np.float32, len(part.pages)),
            frozen(part.pages.astype(np.int64)),
            bits,
        )

    def look_up(self, probes: Probes, key_bits: int, hits: Records, used: int, counts: Integers) -> int:
        """Fill `hits` from `used` on, counting them by cell. Each cell has an equal share of the room."""
        most = len(hits) // max(len(counts), 1)
        longest = LOOKUP.longest_scan * most // LOOKUP.most_hits
        keys, signatures = probes.keys, probes.signatures
        spans = np.zeros((keys.size + _AHEAD, 2), np.int64)
        near = np.empty(2 * len(hits) + longest, np.int64)
        _find_buckets(
            self.directory, self.bits, self.tails, keys.shape[1], keys.reshape(-1), key_bits, longest, spans
        )
        return _collect(
            near[: _scan(self.codes, signatures.reshape(-1), spans, longest, near)], self.bits, self.tails,
            self.codes,
            self.places, self.aspects, self.pages, keys, signatures, key_bits, hits, used, counts, most,
        )  # fmt: skip


def merge(parts: Sequence[Part], allocate: Allocate) -> None:
    """Merge a slice of the keys at a time, so that memory holds only that and files are read in order."""
    tables = [InvertedFile.of(part) for part in parts]
    cells = sum(_count_live(table.codes, table.pages) for table in tables)
    bits = bits_for(cells)
    directory = allocate("directory", ((1 << bits) + 1,), np.uint32)
    tails, codes = allocate("tails", (cells,), np.uint8), allocate("codes", (cells,), np.uint64)
    places = allocate("places", (cells, 3), np.uint16)
    aspects = allocate(
        "aspects", (max((int(t.pages.max(initial=-1)) for t in tables), default=-1) + 1,), np.float32
    )
    for table in tables:
        aspects[table.pages[table.pages >= 0]] = table.aspects[table.pages >= 0]
    span, start = 1 << KEY_BITS - 6, 0
    for first in range(0, 1 << KEY_BITS, span):
        cursors = np.zeros(span + 1, np.int64)
        for writing in (False, True):
            for t in tables:
                old, new = (t.directory, t.bits, t.tails, t.codes, t.places, t.pages), (tails, codes, places)
                _deal(*old, first, cursors, writing, *new)
            if not writing:
                cursors = start + np.cumsum(cursors) - cursors
                start, shift = int(cursors[-1]), KEY_BITS - bits
                directory[first >> shift : (first + span >> shift) + 1] = cursors[:: 1 << shift]


@kernel
def _count_live(codes: Bits, pages: Integers) -> int:
    count = 0
    for code in codes:
        page = int64(code) & 0xFFFF
        count += int(page < len(pages) and pages[page] >= 0)
    return count


@kernel
def _deal(
    directory: NDArray[np.uint32], bits: int, tails: NDArray[np.uint8], codes: Bits,
    places: NDArray[np.uint16], pages: Integers, first: int, cursors: Integers, writing: bool,
    new_tails: NDArray[np.uint8], new_codes: Bits, new_places: NDArray[np.uint16],
) -> None:  # fmt: skip
    """Advance the cursor of each live cell's key; if `writing`, first copy the cell to where it points."""
    shift = KEY_BITS - bits
    for bucket in range(first >> shift, first + len(cursors) - 1 >> shift):
        for at in range(int64(directory[bucket]), min(int64(directory[bucket + 1]), len(codes))):
            code = int64(codes[at])
            page = code & 0xFFFF
            if page >= len(pages) or pages[page] < 0:
                continue
            slot = (bucket << shift | tails[at] & (1 << shift) - 1) - first
            to = cursors[slot]
            cursors[slot] += 1
            if writing and to < len(new_codes):
                new_tails[to], new_codes[to] = tails[at], code - page + pages[page]
                for k in range(3):
                    new_places[to, k] = places[at, k]


@helper
def _unsorted(bits: int, key_bits: int) -> int:
    """The bits of a key that a small table's buckets ignore. It must give the same matches as a large one."""
    return (1 << KEY_BITS - bits) - (1 << KEY_BITS - key_bits) if key_bits > bits else 0


@lean
def _find_buckets(
    directory: NDArray[np.uint32], bits: int, tails: NDArray[np.uint8], probes: int, keys: Integers,
    key_bits: int, longest: int, spans: Integers,
) -> None:  # fmt: skip
    unsorted = _unsorted(bits, key_bits)
    finer = max(bits - key_bits, 0)
    for cell in range(len(keys) // probes):
        for probe in range(probes):
            i = cell * probes + probe
            prefetch(directory, keys[min(i + _AHEAD, len(keys) - 1)] >> KEY_BITS - bits)
            first = keys[i] >> KEY_BITS - bits + finer << finer
            start, end = int64(directory[first]), min(int64(directory[first + (1 << finer)]), len(tails))
            if unsorted and end - start > LOOKUP.crowded:  # Perhaps only with other keys.
                while start < end and (tails[start] ^ keys[i]) & unsorted:
                    start += 1
                while start < end and (tails[end - 1] ^ keys[i]) & unsorted:
                    end -= 1
            if end - start > LOOKUP.crowded:
                end = min(end, start + longest) if probe < LOOKUP.patient_probes else start
            spans[i, 0], spans[i, 1] = start, end


@lean
def _scan(codes: Bits, signatures: Bits, spans: Integers, longest: int, near: Integers) -> int:
    """Fill `near` with the probe and the place of each close signature. It has no branch to mispredict."""
    count = 0
    for i in range(len(signatures)):
        start, end = spans[i + _AHEAD, 0], spans[i + _AHEAD, 1]
        for ahead in (start, start + 8, start + 16, start + 24):
            prefetch(codes, min(ahead, end - 1))
        if count + longest < len(near):
            for at in range(spans[i, 0], spans[i, 1]):
                near[np.uint64(count)] = i << 32 | at
                count += (
                    popcount(codes[np.uint64(at)] >> np.uint64(16) ^ signatures[i]) <= LOOKUP.most_distant
                )
    return count


@lean
def _collect(
    near: Integers, bits: int, tails: NDArray[np.uint8], codes: Bits, places: NDArray[np.uint16],
    aspects: Singles, pages: Integers, keys: Integers, signatures: Bits, key_bits: int,
    hits: Records, used: int, counts: Integers, most: int,
) -> int:  # fmt: skip
    unsorted = _unsorted(bits, key_bits)
    for n in range(len(near)):
        prefetch(places, 3 * (near[min(n + _AHEAD, len(near) - 1)] & 0xFFFFFFFF))
        i, at = near[n] >> 32, near[n] & 0xFFFFFFFF
        page, (cell, probe) = int64(codes[at]) & 0xFFFF, divmod(i, keys.shape[1])
        if page >= len(pages) or pages[page] < 0 or counts[cell] >= most or used >= len(hits):
            continue
        if unsorted and (tails[at] ^ keys[cell, probe]) & unsorted:
            continue
        hits[used].probe, hits[used].page = i, pages[page]
        hits[used].distance = popcount(codes[at] >> np.uint64(16) ^ signatures[cell, probe])
        hits[used].place = int64(places[at, 0]) | int64(places[at, 1]) << 16 | int64(places[at, 2]) << 32
        hits[used].aspect = aspects[page] * 65536 if 1e-3 < aspects[page] < 1e3 else 65536
        counts[cell] += 1
        used += 1
    return used
