"""From a pattern's codes to the likeliest poses. One match gives a whole pose; votes rank them."""

from collections.abc import Sequence
from concurrent.futures import Executor
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from spotter.core.arrays import Bits, Flags, Integers, Singles
from spotter.core.jit import kernel, popcount
from spotter.patterns.exact.codes import BUCKETS, WORDS, Probes
from spotter.patterns.feature_cache import WORKERS, Shard

_FARTHEST = 72  # Bits of 256 in which a true match can differ.
_CLOSE = 40  # A match closer than this counts a little even among equals, as on a letterhead's many pages.
_SAME_PLACE = 0.14  # Poses agree if their centres are within this share of the diameter,
_SAME_SIZE = 1.25  # their sizes within this factor,
_SAME_ANGLE = 0.95  # and the cosine between them above this: 18 degrees.
_OTHER_ANGLE = 0.25  # The worth of agreeing in all but angle, as the patches of rings and stars do.
_ROW_BITS, _PROBE_BITS = 40, 16  # Matches are packed into single words, which sort fast.

Poses = NDArray[np.complex64]


class Candidate(NamedTuple):
    digest: int
    centre: complex
    span: complex
    votes: float


def neighbours(probes: Probes, shards: Sequence[Shard], count: int, pool: Executor) -> Integers:
    """Each probe's nearest, in order, as distance << _ROW_BITS | row. Rows count on through shards."""
    nearest = np.full((len(probes.codes), count), _FARTHEST << _ROW_BITS, np.int64)
    order = np.argsort(probes.buckets, axis=None, kind="stable")
    buckets, owners = probes.buckets.ravel()[order], order // probes.buckets.shape[1]
    bounds = np.arange(BUCKETS + 1, dtype=np.uint16)

    def scan(worker: int) -> None:
        own = owners // 16 % WORKERS == worker  # No two threads share a probe.
        for shard, first in zip(shards, _firsts(shards), strict=False):
            table = (shard.columns["codes"], np.searchsorted(shard.columns["buckets"], bounds), shard.pages)
            _scan(probes.codes, owners[own], buckets[own], *table, shard.live, first, nearest)

    list(pool.map(scan, range(WORKERS)))
    return np.sort(nearest, axis=1)


def _firsts(shards: Sequence[Shard]) -> Integers:
    return np.cumsum([0] + [len(shard.pages) for shard in shards])


def candidates(probes: Probes, shards: Sequence[Shard], nearest: Integers, most: int) -> list[Candidate]:
    """The best poses that these neighbours vote for, best first."""
    firsts = _firsts(shards)
    distances = nearest >> _ROW_BITS
    # A match counts by how far it stands out from the other neighbours: a plain edge matches anything.
    margins = distances[:, -1:] - distances + np.maximum(_CLOSE - distances, 0) // 4
    probe, rank = np.nonzero((distances < _FARTHEST) & (margins > 0))
    rows = nearest[probe, rank] & (1 << _ROW_BITS) - 1
    matches = np.sort((rows << 7 | 127 - margins[probe, rank]) << _PROBE_BITS | probe)
    rows = matches >> _PROBE_BITS + 7
    matches = matches[np.diff(rows, prepend=-1) > 0]  # Each row keeps its best.
    rows, probe = matches >> _PROBE_BITS + 7, matches & (1 << _PROBE_BITS) - 1
    weights = (127 - (matches >> _PROBE_BITS & 127)).astype(np.float32)
    found: list[Candidate] = []
    for shard, first, start, end in zip(
        shards, firsts, np.searchsorted(rows, firsts), np.searchsorted(rows, firsts[1:]), strict=False
    ):
        found += _vote(shard, rows[start:end] - first, probes, probe[start:end], weights[start:end], most)
    return sorted(found, key=lambda candidate: -candidate.votes)[:most]


def _vote(
    shard: Shard, rows: np.ndarray, probes: Probes, probe: np.ndarray, weights: np.ndarray, most: int
) -> list[Candidate]:
    x, y, level, degrees = shard.columns["places"][rows].T.astype(np.float32)
    scale = np.exp2(np.minimum(level, 8))
    turn = scale * (np.cos(np.radians(degrees)) + 1j * np.sin(np.radians(degrees)))
    centres = (x + 0.5 + 1j * (y + 0.5)) * scale - (0.5 + 0.5j) + turn * probes.centres[probe]
    pages = shard.pages[rows]
    order = np.argsort(pages * 1e6 + centres.real)
    pages, centres, spans = pages[order], centres[order], (turn * probes.spans[probe])[order]
    votes, mean_centres, mean_spans = _agree(pages, centres, spans, weights[order])
    best = _distinct(np.argsort(-votes), pages, mean_centres, mean_spans, most)
    columns = shard.digests[pages[best]], mean_centres[best], mean_spans[best], votes[best]
    return [Candidate(*row) for row in zip(*(column.tolist() for column in columns), strict=True)]


@kernel
def _scan(
    probes: Bits, owners: Integers, buckets: NDArray[np.uint16], codes: Bits, starts: Integers,
    pages: NDArray[np.uint16], live: Flags, first: int, nearest: Integers,
) -> None:  # fmt: skip
    """Compare each probe with its buckets. Each row of `nearest` is a heap with the farthest on top."""
    flat = codes.reshape(-1)
    for n in range(len(owners)):
        heap, code = nearest[owners[n]], probes[owners[n]]
        a, b, c, d, limit = code[0], code[1], code[2], code[3], heap[0] >> _ROW_BITS
        for row in range(starts[buckets[n]], starts[buckets[n] + 1]):
            at = np.uint64(row * WORDS)
            distance = popcount(a ^ flat[at]) + popcount(b ^ flat[at + np.uint64(1)])
            distance += popcount(c ^ flat[at + np.uint64(2)]) + popcount(d ^ flat[at + np.uint64(3)])
            if distance >= limit or not live[pages[row]]:
                continue
            match, hole = distance << _ROW_BITS | first + row, 0
            while 2 * hole + 1 < len(heap):
                child = 2 * hole + 1
                child += child + 1 < len(heap) and heap[child + 1] > heap[child]
                if heap[child] <= match:
                    break
                heap[hole], hole = heap[child], child
            heap[hole] = match
            limit = heap[0] >> _ROW_BITS


@kernel
def _agree(
    pages: NDArray[np.uint16], centres: Poses, spans: Poses, weights: Singles
) -> tuple[Singles, Poses, Poses]:
    """For each pose, in order of sheet and x: the weight of those that agree with it, and their mean."""
    votes, mean_centres, mean_spans = np.empty_like(weights), np.empty_like(centres), np.empty_like(spans)
    for n in range(len(pages)):
        square = spans[n].real ** 2 + spans[n].imag ** 2
        reach, m = _SAME_PLACE * np.sqrt(square), n
        while m > 0 and pages[m - 1] == pages[n] and centres[m - 1].real > centres[n].real - reach:
            m -= 1
        alike, turned, centre, span = 0.0, 0.0, 0j, 0j
        while m < len(pages) and pages[m] == pages[n] and centres[m].real <= centres[n].real + reach:
            shift = centres[m] - centres[n]
            if shift.real**2 + shift.imag**2 <= reach * reach:
                ratio = spans[m] * spans[n].conjugate()
                size = np.sqrt(ratio.real**2 + ratio.imag**2)
                if square / _SAME_SIZE < size < square * _SAME_SIZE:
                    if ratio.real > _SAME_ANGLE * size:
                        alike += weights[m]
                        centre += weights[m] * centres[m]
                        span += weights[m] * spans[m]
                    else:
                        turned += weights[m]
            m += 1
        votes[n] = alike + _OTHER_ANGLE * turned - 0.5 * weights[n]
        mean_centres[n], mean_spans[n] = centre * (1 / alike), span * (1 / alike)
    return votes, mean_centres, mean_spans


@kernel
def _distinct(
    order: Integers, pages: NDArray[np.uint16], centres: Poses, spans: Poses, most: int
) -> Integers:
    """The first so many in that order that do not repeat the place and size of an earlier one."""
    chosen, count = np.empty(most, np.int64), 0
    for n in order:
        size, new = abs(spans[n]), count < most
        for m in chosen[:count]:
            if pages[m] == pages[n] and abs(centres[m] - centres[n]) < _SAME_PLACE * size:
                new = new and not 1 / _SAME_SIZE < abs(spans[m]) / size < _SAME_SIZE
        if new:
            chosen[count] = n
            count += 1
        if count == most:
            break
    return chosen[:count]
