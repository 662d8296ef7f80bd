"""Which matches agree on one local affine map: RANSAC with a sample of one."""

from typing import Any, NamedTuple

import numpy as np

from spotter.core.arrays import Integers, Records, Singles
from spotter.core.jit import helper, lean


class ConsensusThresholds(NamedTuple):
    most_compared: int = 160  # Matches of one page that are compared pair by pair; more change nothing.
    most_tallied: int = 64  # The same for every page, when only their order matters.
    stray: float = 0.12  # How far a match may lie from where another predicts it, over their distance.
    slack: float = 0.002  # The same in page fractions, for the rounding of stored places.
    deformed: float = 0.4  # How much the affine maps of two agreeing matches may differ.
    apart: float = 0.06  # Page fractions. Nearer matches may be one common word, which many pages have.
    nearby: float = 0.4  # The share of its weight that a match keeps with only such support.
    alone: float = 0.2  # The share that it keeps with none, which only orders weak pages.


CONSENSUS = ConsensusThresholds()


MATCH = np.dtype([("on_page", "f4", 2), ("in_frame", "f4", 2), ("weight", "f4"), ("affine", "f4", (2, 2))])
"""Page fractions, frame pixels, the vote's weight, and the second's derivative by the first, or zeros."""


def consensus(matches: Records) -> tuple[Records, int]:
    """The best match, those that agree with it, and those that agree with them in turn, in that order;
    and how many the first two are."""
    matches, order = _thinned(matches)
    direct, connected = _connect(matches, order)
    return matches.take(order[:connected]), direct


def outside_consensus(matches: Records) -> tuple[Records, float]:
    """The other matches, and their votes: a page with a repeated passage fits a view in several places."""
    matches, order = _thinned(matches)
    rest = matches.take(order[_connect(matches, order)[1] :])
    spans, scores = np.empty((1, 2), np.int64), np.zeros(1, np.float32)
    tally(np.zeros(len(rest), np.int64), rest, True, 0.0, spans, scores)
    return rest, float(scores[0])


def _thinned(matches: Records) -> tuple[Records, Integers]:
    some = matches.take(np.arange(0, len(matches), -(-len(matches) // CONSENSUS.most_compared)))
    return some, np.empty(len(some), np.int64)


@helper
def _agree(one: Any, other: Any) -> bool:
    p, q = one.affine, other.affine
    a, b, c, d = p[0, 0] + q[0, 0], p[0, 1] + q[0, 1], p[1, 0] + q[1, 0], p[1, 1] + q[1, 1]
    size = 0.25 * (a * a + b * b + c * c + d * d)
    change = (p[0, 0] - q[0, 0]) ** 2 + (p[0, 1] - q[0, 1]) ** 2
    change += (p[1, 0] - q[1, 0]) ** 2 + (p[1, 1] - q[1, 1]) ** 2
    if change > CONSENSUS.deformed**2 * size:
        return False
    u, v = 0.5 * (other.on_page[0] - one.on_page[0]), 0.5 * (other.on_page[1] - one.on_page[1])
    x, y = other.in_frame[0] - one.in_frame[0], other.in_frame[1] - one.in_frame[1]
    miss = (a * u + b * v - x) ** 2 + (c * u + d * v - y) ** 2
    return miss < CONSENSUS.stray**2 * (x * x + y * y) + CONSENSUS.slack**2 * size and (x != 0 or y != 0)


@lean
def tally(
    pages: Integers, matches: Records, affine: bool, least: float, spans: Integers, scores: Singles
) -> int:
    """For each page with `least` votes, fill in its first and last row and its votes."""
    count = start = 0
    while start < len(pages):
        end, total = start, 0.0
        while end < len(pages) and pages[end] == pages[start]:
            total += matches[end].weight
            end += 1
        if affine and total >= least:
            total, stride = 0.0, -((start - end) // CONSENSUS.most_tallied)
            for i in range(start, end, stride):
                share = CONSENSUS.alone / (end - start)
                for j in range(start, end, stride):
                    if _agree(matches[i], matches[j]):
                        a, b = matches[i].on_page, matches[j].on_page
                        share = stride * CONSENSUS.nearby
                        if abs(a[0] - b[0]) + abs(a[1] - b[1]) > CONSENSUS.apart:
                            share = stride
                            break
                total += share * matches[i].weight
        if total >= least:
            spans[count, 0], spans[count, 1], scores[count] = start, end, total
            count += 1
        start = end
    return count


@lean
def _connect(matches: Records, order: Integers) -> tuple[int, int]:
    best, seed = -1.0, 0
    for i in range(len(matches)):
        order[i], support = i, np.float64(matches[i].weight)
        for j in range(len(matches)):
            if _agree(matches[i], matches[j]):
                support += matches[j].weight
        if support > best:
            best, seed = support, i
    order[0], order[seed] = seed, 0
    done, direct, joined = 0, 1, 1
    while done < joined:
        for k in range(joined, len(matches)):
            if _agree(matches[order[done]], matches[order[k]]):
                order[joined], order[k] = order[k], order[joined]
                joined += 1
        direct = joined if done == 0 else direct
        done += 1
    return direct, joined
