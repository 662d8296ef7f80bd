"""The way in: one pattern against one state of a library."""

import math
import threading
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Protocol

import cv2
import numpy as np
from threadpoolctl import ThreadpoolController

from spotter.core.arrays import Box, Gray, Integers
from spotter.errors import SpotterError, UsageError
from spotter.patterns.feature_cache import Columns, FeatureCache, Progress, Shard
from spotter.patterns.hit import METHODS, Hit, Place
from spotter.patterns.layers import cut_out
from spotter.patterns.pattern import Pattern
from spotter.verification.pages import Pages

_NO_INK = np.full((8, 8), 255, np.uint8)


class Snapshot(Pages, Protocol):
    def ids(self) -> Integers: ...

    def find(self, document: str, page: int) -> int | None: ...


class _Method(Protocol):
    version: str
    """Changes whenever `describe` would give something else."""

    @property
    def order(self) -> str | None:
        """The column by which stored rows are sorted."""

    def describe(self, ink: Gray) -> Columns: ...

    def search(
        self, pattern: Pattern, shards: Sequence[Shard], ink: Callable[[int], Gray]
    ) -> list[Place]: ...


class Finder:
    """Keep one for each library and method, since it holds the features. Threads may share it.

    With no folder, or one that cannot be written, the features stay in memory.
    """

    def __init__(self, folder: Path | None, method: str = "exact") -> None:
        self._method = _load(method)
        layout = self._method.describe(_NO_INK)
        self._cache = FeatureCache(folder, method, self._method.version, layout, self._method.order)
        self._threads = ThreadpoolController()
        self._lock = threading.Lock()
        self._snapshot: Snapshot | None = None
        self._pages: dict[int, list[int]] = {}
        self._shards: list[Shard] = []

    def find(
        self, snapshot: Snapshot, pattern: Gray, *, limit: int | None = None, progress: Progress | None = None
    ) -> list[Hit]:
        """Every place where the pattern occurs, best first. `progress` follows the pages that are new."""
        if limit is not None and limit < 1:
            raise UsageError(f"the limit must be 1 or more, not {limit}")
        sought = Pattern(pattern)
        # The work is on our own threads already, and the matrices are too small to gain from more.
        with self._lock, self._threads.limit(limits=1, user_api="blas"):
            ink = partial(self._ink, snapshot)
            if snapshot is not self._snapshot:
                self._snapshot, self._pages = None, _by_digest(snapshot)
                self._shards = self._cache.shards(
                    self._pages, lambda digest: self._method.describe(ink(digest)), progress
                )
                self._snapshot = snapshot
            places = self._method.search(sought, self._shards, ink)
            hits = [
                Hit(*name, place.score, place.box, place.angle)
                for place in places
                for page in self._pages[place.digest]
                if (name := snapshot.name(page))
            ]
        return sorted(hits, key=lambda hit: (-hit.score, hit.document, hit.page, hit.box))[:limit]

    def _ink(self, snapshot: Snapshot, digest: int) -> Gray:
        for page in self._pages[digest]:
            with suppress(KeyError):
                return snapshot.ink(page)
        raise SpotterError("a document was removed during the search; try again")


def crop(
    snapshot: Snapshot, document: str, page: int, box: Box, outline: Sequence[Sequence[float]] = ()
) -> Gray:
    """The ink inside a box on a page of the library, to search with; with an `outline`, only inside that."""
    if (found := snapshot.find(document, page)) is None:
        raise SpotterError(f"{document} has no page {page} in this library")
    if len(box) != 4 or not all(map(math.isfinite, box)):
        raise UsageError("a box is left, top, right and bottom, in page fractions")
    ink = snapshot.ink(found)
    (left, top), (right, bottom) = np.rint(
        np.sort(np.clip(box, 0, 1).reshape(2, 2), axis=0) * ink.shape[::-1]
    ).astype(int)
    piece = cut_out(ink, left, top, right, bottom)
    if outline and piece.size:
        inside = np.zeros_like(piece)
        corners = np.rint(np.multiply(outline, ink.shape[::-1]) - (left, top)).astype(np.int32)
        cv2.fillPoly(inside, [corners], (1,))
        piece[inside == 0] = np.quantile(piece, 0.9)
    return piece


def _by_digest(snapshot: Snapshot) -> dict[int, list[int]]:
    pages = defaultdict(list)
    for page in snapshot.ids().tolist():
        pages[snapshot.digest(page) % 2**64].append(page)
    return pages


def _load(method: str) -> _Method:
    if method == "exact":
        from spotter.patterns.exact.method import Exact

        return Exact()
    if method == "deep":
        from spotter.patterns.deep.method import Deep

        return Deep()
    raise UsageError(f"patterns are found by the method {' or '.join(METHODS)}, not {method!r}")
