"""The default way to find a pattern: patches vote for poses, and the ink confirms them."""

import zlib
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np

from spotter.core.arrays import Gray
from spotter.patterns.exact import codes
from spotter.patterns.exact.scorer import Scorer
from spotter.patterns.exact.voting import Candidate, candidates, neighbours
from spotter.patterns.feature_cache import WORKERS, Columns, Shard
from spotter.patterns.hit import Place
from spotter.patterns.pattern import Pattern

_REVISION = 2  # Raise it with any change to what is stored for a page.
SURE_SCORE = 0.62
"""Unless some copy scores this, the pattern is taken to be absent. Chance and look-alikes rarely do."""
LEAST_SCORE = 0.52
"""Once the pattern is known to be there, a poorer fit is most likely a damaged copy."""
_BUCKETS = 2  # For each patch. Its neighbours along the edge fall into others, so few are needed.
_VOTERS, _MOST_VOTERS = (
    8,
    512,
)  # Of each patch's nearest neighbours. A few rank best, unless there are many copies.
_PATIENCE = 96  # Failures in a row after which the remaining candidates are not tried.
_BATCH = (
    32  # Candidates tried side by side. It is fixed, so that answers do not depend on the number of cores.
)
_SAME_COPY = 0.5  # Poses whose outlines share this much of the smaller show one copy.


class Exact:
    order = "buckets"

    def __init__(self) -> None:
        self.version = f"{zlib.crc32(codes.MODEL.read_bytes(), _REVISION):08x}"

    def describe(self, ink: Gray) -> Columns:
        return codes.describe_page(ink)

    def search(self, pattern: Pattern, shards: Sequence[Shard], ink: Callable[[int], Gray]) -> list[Place]:
        probes, search = codes.describe_pattern(pattern, _BUCKETS), _Search(pattern, ink)
        with ThreadPoolExecutor(WORKERS) as pool:
            nearest = neighbours(probes, shards, 4 * _VOTERS, pool)
            voters, patience = _VOTERS, _PATIENCE
            while True:
                before = len(search.places())
                ranked = candidates(probes, shards, nearest[:, :voters], 32 * voters + 2 * before)
                cut_short, places = search.confirm(ranked, patience, pool), search.places()
                # The copies found may have crowded others out of each patch's nearest neighbours.
                if len(places) == before or (len(places) < voters and not cut_short):
                    return places if any(place.score >= SURE_SCORE for place in places) else []
                if voters == _MOST_VOTERS:
                    done = np.array([place.digest for place in places], np.uint64)
                    shards = [shard.without(done) for shard in shards]
                if voters == nearest.shape[1]:
                    nearest = neighbours(probes, shards, _MOST_VOTERS, pool)
                voters, patience = min(4 * voters, _MOST_VOTERS), _BATCH


class _Search:
    """What has been tried and found so far."""

    def __init__(self, pattern: Pattern, ink: Callable[[int], Gray]) -> None:
        self._pattern, self._ink, self._scorer = pattern, ink, Scorer(pattern)
        self._tried: dict[int, list[Candidate]] = defaultdict(list)
        self._found: dict[int, list[tuple[Candidate, Place]]] = defaultdict(list)

    def confirm(self, ranked: Sequence[Candidate], patience: int, pool: ThreadPoolExecutor) -> bool:
        """Try candidates until too many fail in a row. Returns whether the list ended first."""
        waiting, failures = list(ranked)[::-1], 0
        while waiting and failures < patience:
            pages: dict[int, list[Candidate]] = defaultdict(list)
            count = 0
            while waiting and count < _BATCH:
                if self._is_new(candidate := waiting.pop()):
                    pages[candidate.digest].append(candidate)
                    count += 1
            failures = 0 if sum(pool.map(self._confirm_page, pages.values())) else failures + count
        return failures < patience

    def places(self) -> list[Place]:
        return [place for own in self._found.values() for _, place in own]

    def _is_new(self, candidate: Candidate) -> bool:
        """Not already tried, and not a piece of a copy that has been found."""
        return not any(_alike(candidate, old) for old in self._tried[candidate.digest]) and not any(
            self._overlap(candidate, old) for old, _ in self._found[candidate.digest]
        )

    def _confirm_page(self, own: list[Candidate]) -> bool:
        """Returns whether it found another copy. Only one thread works on a page."""
        digest = own[0].digest
        ink, found = self._ink(digest), self._found[digest]
        before = len(found)
        for candidate in filter(self._is_new, own):
            self._tried[digest].append(candidate)
            score, centre, span = self._scorer.check(ink, candidate.centre, candidate.span)
            pose = candidate._replace(centre=centre, span=span)
            rivals = [pair for pair in found if self._overlap(pose, pair[0])]
            if score >= LEAST_SCORE and all(score > place.score for _, place in rivals):
                place = Place(
                    digest, score, self._pattern.box(centre, span, ink.shape), float(np.angle(span, deg=True))
                )
                found[:] = [pair for pair in found if pair not in rivals] + [(pose, place)]
        return len(found) > before

    def _overlap(self, a: Candidate, b: Candidate) -> bool:
        if abs(a.centre - b.centre) > max(abs(a.span), abs(b.span)) / 2:
            return False
        hulls = ((each.centre + each.span * self._pattern.hull).astype(np.complex64) for each in (a, b))
        one, other = (hull.view(np.float32).reshape(-1, 2) for hull in hulls)
        shared, _ = cv2.intersectConvexConvex(one, other)
        return shared >= _SAME_COPY * min(cv2.contourArea(one), cv2.contourArea(other))


def _alike(a: Candidate, b: Candidate) -> bool:
    """So close that aligning would take both to the same pose."""
    return abs(a.centre - b.centre) < 0.08 * abs(b.span) and 0.9 < abs(a.span / b.span) < 1.1
