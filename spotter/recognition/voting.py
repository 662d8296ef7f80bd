"""Ranks pages by their matches. Raw counts favour dense pages, so a match votes only if another agrees."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from spotter.core.arrays import Flags, Singles, joined
from spotter.features.method import Matches
from spotter.geometry.consensus import MATCH, tally
from spotter.verification.registration import Candidate


class CarryThresholds(NamedTuple):
    most: int = 4000  # Matches that are carried into a later frame.
    faded: float = 0.2  # The weight at which a match is dropped.
    always_tried: float = 6.0  # With these votes a page may have failed for a passing blur or hand.


CARRY = CarryThresholds()


class VoteAccumulator:
    """The matches of one frame so far, in the order of their pages."""

    def __init__(self) -> None:
        self._pages, self._matches = np.empty(0, np.int64), np.empty(0, MATCH)
        self._affine = True
        self.failed: dict[int, float] = {}
        """The votes with which pages last failed to be verified."""

    def add(self, matches: Matches) -> None:
        new = np.zeros(len(matches.pages), MATCH)
        new["on_page"], new["in_frame"], new["weight"] = matches.on_page, matches.in_frame, matches.weights
        self._affine = matches.axes is not None
        if matches.axes is not None:
            new["affine"] = matches.axes
        pages = np.concatenate([self._pages, matches.pages.astype(np.int64)])
        order = np.sort(pages << 24 | np.arange(len(pages))) & 0xFFFFFF
        self._pages, self._matches = pages[order], joined(self._matches, new).take(order)

    @property
    def in_frame(self) -> Singles:
        return self._matches["in_frame"]

    def discard(self, which: Flags) -> None:
        self._pages, self._matches = self._pages[~which], self._matches.compress(~which)

    def age(self, shift: tuple[float, float], decay: float) -> None:
        """Carry the better matches into a later frame, in which the scene has moved by `shift` pixels."""
        weights = self._matches["weight"]
        weights *= decay
        crowded = np.partition(weights, -CARRY.most)[-CARRY.most] if len(weights) > CARRY.most else 0
        self.discard(weights <= max(crowded, CARRY.faded))
        self._matches["in_frame"] += np.array(shift, np.float32)
        self.failed = {
            page: v * decay for page, v in self.failed.items() if 0.1 < v * decay < CARRY.always_tried
        }

    def leaders(self, most: int, least: float = 0) -> Sequence[Candidate]:
        """The best-voted pages, in order."""
        spans, scores = np.empty((len(self._pages), 2), np.int64), np.empty(len(self._pages), np.float32)
        count = tally(self._pages, self._matches, self._affine, float(least), spans, scores)
        best = np.argsort(-scores[:count], kind="stable")[:most]
        return [
            Candidate(int(self._pages[start]), score, self._matches[start:end])
            for (start, end), score in zip(spans[best].tolist(), scores[best].tolist(), strict=True)
        ]
