"""Ranks pages by their matches. Raw counts favour dense pages, so a match votes only if another agrees."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from spotter.features.kernel import helper, lean
from spotter.features.keypoints import Singles
from spotter.features.method import Matches

_MOST_COMPARED = 160  # Matches of one page that are compared pair by pair; more change nothing.
_MOST_TALLIED = 64  # The same for every page, when only their order matters.
_STRAY = 0.12  # How far a match may lie from where another predicts it, as a share of their distance.
_SLACK = 0.002  # The same in page fractions, for the rounding of stored places.
_DEFORMED = 0.4  # How much the affine maps of two agreeing matches may differ.
_APART = 0.06  # Page fractions. Matches nearer than this may be one common word, which many pages have.
_NEARBY = 0.4  # The share of its weight that a match keeps with only such support.
_MOST_CARRIED = 4000
_FADED = 0.2
_ALONE = 0.2  # The share of its weight that a match with no support keeps, which only orders weak pages.


@dataclass(frozen=True)
class Candidate:
    page: int
    score: float
    rows: Singles
    """Its matches: page fractions (2), frame pixels (2), weight, and the affine map (4) or zeros."""


class Ballot:
    """The matches of one frame so far."""

    def __init__(self) -> None:
        self._pages, self._rows = np.empty(0, np.int64), np.empty((0, 9), np.float32)
        self._affine = True

    def add(self, matches: Matches) -> None:
        rows = np.zeros((len(matches.pages), 9), np.float32)
        rows[:, 0:2], rows[:, 2:4], rows[:, 4] = matches.on_page, matches.in_frame, matches.weights
        self._affine = matches.axes is not None
        if matches.axes is not None:
            rows[:, 5:] = matches.axes.reshape(-1, 4)
        pages = np.concatenate([self._pages, matches.pages.astype(np.int64)])
        order = np.sort(pages << 24 | np.arange(len(pages))) & 0xFFFFFF
        self._pages, self._rows = pages[order], np.concatenate([self._rows, rows]).take(order, axis=0)

    @property
    def in_frame(self) -> Singles:
        return self._rows[:, 2:4]

    def discard(self, which: NDArray[np.bool_]) -> None:
        self._pages, self._rows = self._pages[~which], self._rows.compress(~which, axis=0)

    def age(self, shift: tuple[float, float], decay: float) -> None:
        """Carry the better matches into a later frame, in which the scene has moved by `shift` pixels."""
        weights = self._rows[:, 4]
        weights *= decay
        crowded = np.partition(weights, -_MOST_CARRIED)[-_MOST_CARRIED] if len(weights) > _MOST_CARRIED else 0
        self.discard(weights <= max(crowded, _FADED))
        self._rows[:, 2:4] += np.array(shift, np.float32)

    def leaders(self, most: int, least: float = 0) -> Sequence[Candidate]:
        """The best-voted pages, in order."""
        spans, scores = np.empty((len(self._pages), 2), np.int64), np.empty(len(self._pages), np.float32)
        count = _tally(self._pages, self._rows, self._affine, float(least), spans, scores)
        best = np.argsort(-scores[:count], kind="stable")[:most]
        return [
            Candidate(int(self._pages[start]), score, self._rows[start:end])
            for (start, end), score in zip(spans[best].tolist(), scores[best].tolist(), strict=True)
        ]


def consensus(candidate: Candidate) -> tuple[Singles, int]:
    """RANSAC with a sample of one, tried on every match: the rows of the best match, of those that agree
    with it, and of those that agree with them in turn, in that order; and how many the first two are."""
    rows, order = _thinned(candidate)
    direct, connected = _connect(rows, order)
    return rows[order[:connected]], direct


def elsewhere(candidate: Candidate) -> Candidate | None:
    """The matches outside the consensus: a page with a repeated passage fits a view in several places."""
    rows, order = _thinned(candidate)
    rest = rows[order[_connect(rows, order)[1] :]]
    spans, scores = np.empty((1, 2), np.int64), np.empty(1, np.float32)
    if not _tally(np.zeros(len(rest), np.int64), rest, True, 0.0, spans, scores):
        return None
    return Candidate(candidate.page, float(scores[0]), rest)


def _thinned(candidate: Candidate) -> tuple[Singles, NDArray[np.int64]]:
    rows = np.ascontiguousarray(candidate.rows[:: -(-len(candidate.rows) // _MOST_COMPARED)])
    return rows, np.empty(len(rows), np.int64)


@helper
def _agree(rows: Singles, i: int, j: int) -> bool:
    a, b, c, d = (
        rows[i, 5] + rows[j, 5],
        rows[i, 6] + rows[j, 6],
        rows[i, 7] + rows[j, 7],
        rows[i, 8] + rows[j, 8],
    )
    size = 0.25 * (a * a + b * b + c * c + d * d)
    change = (rows[i, 5] - rows[j, 5]) ** 2 + (rows[i, 6] - rows[j, 6]) ** 2
    change += (rows[i, 7] - rows[j, 7]) ** 2 + (rows[i, 8] - rows[j, 8]) ** 2
    if change > _DEFORMED**2 * size:
        return False
    u, v = 0.5 * (rows[j, 0] - rows[i, 0]), 0.5 * (rows[j, 1] - rows[i, 1])
    x, y = rows[j, 2] - rows[i, 2], rows[j, 3] - rows[i, 3]
    miss = (a * u + b * v - x) ** 2 + (c * u + d * v - y) ** 2
    return miss < _STRAY**2 * (x * x + y * y) + _SLACK**2 * size and (x != 0 or y != 0)


@lean
def _tally(
    pages: NDArray[np.int64],
    rows: Singles,
    affine: bool,
    least: float,
    spans: NDArray[np.int64],
    scores: Singles,
) -> int:
    count = start = 0
    while start < len(pages):
        end, total = start, 0.0
        while end < len(pages) and pages[end] == pages[start]:
            total += rows[end, 4]
            end += 1
        if affine and total >= least:
            total, stride = 0.0, -((start - end) // _MOST_TALLIED)
            for i in range(start, end, stride):
                share = _ALONE / (end - start)
                for j in range(start, end, stride):
                    if _agree(rows, i, j):
                        share = stride * _NEARBY
                        if abs(rows[i, 0] - rows[j, 0]) + abs(rows[i, 1] - rows[j, 1]) > _APART:
                            share = stride
                            break
                total += share * rows[i, 4]
        if total >= least:
            spans[count, 0], spans[count, 1], scores[count] = start, end, total
            count += 1
        start = end
    return count


@lean
def _connect(rows: Singles, order: NDArray[np.int64]) -> tuple[int, int]:
    best, seed = -1.0, 0
    for i in range(len(rows)):
        order[i], support = i, np.float64(rows[i, 4])
        for j in range(len(rows)):
            if _agree(rows, i, j):
                support += rows[j, 4]
        if support > best:
            best, seed = support, i
    order[0], order[seed] = seed, 0
    done, direct, joined = 0, 1, 1
    while done < joined:
        for k in range(joined, len(rows)):
            if _agree(rows, order[done], order[k]):
                order[joined], order[k] = order[k], order[joined]
                joined += 1
        direct = joined if done == 0 else direct
        done += 1
    return direct, joined
