"""A vocabulary tree of binary codes, grown by K-centres clustering, and its inverted file."""

import math

import numpy as np
from numpy.typing import NDArray

from spotter.core.arrays import Bits, Doubles, Integers
from spotter.core.jit import helper, kernel
from spotter.methods.hc_esift.codes import similarity

BRANCHES = 10
_SAMPLE = 20 * BRANCHES  # Codes clustered at a node; the work grows with its square.
_ROUNDS = 3
_DEPTH = 12  # Bounds the work where most codes are the same.


class Vocabulary:
    """Node n has the centre `centres[n]`, and BRANCHES children from `children[n]` on, or 0 in a leaf.

    The leaves are the words. Word n holds the codes `order[spans[n, 0] : spans[n, 1]]`.
    """

    def __init__(self, codes: Bits, word_size: int) -> None:
        random = np.random.default_rng(0)
        self.order = np.arange(len(codes))
        centres, spans, children = [np.zeros((1, codes.shape[1]), np.uint64)], [(0, len(codes), 0)], []
        for start, end, depth in spans:  # Grows as nodes are split.
            children.append(0)
            if end - start <= word_size or depth == _DEPTH:
                continue
            members = self.order[start:end]
            sample = codes[random.choice(members, min(len(members), _SAMPLE), replace=False)]
            chosen = sample[k_centres(sample, BRANCHES)]
            nearest = _assign(codes, members, chosen)
            ends = (start + np.bincount(nearest, minlength=BRANCHES).cumsum()).tolist()
            members[:] = members[np.argsort(nearest, kind="stable")]
            children[-1] = len(spans)
            centres.append(chosen)
            spans += [(a, b, depth + 1) for a, b in zip([start, *ends], ends, strict=False)]
        self.centres, self.children, self.spans = np.concatenate(centres), np.array(children), np.array(spans)

    def rarity(self, pages: NDArray[np.integer]) -> Doubles:
        """For each entry, its word's inverse document frequency, scaled to a mean of 1."""
        total, pages = len(np.unique(pages)), pages[self.order]
        weights = np.empty(len(pages))
        for start, end, _ in self.spans[self.children == 0].tolist():
            # The added 1 keeps a word that is on every page, as all are in a small library, from weighing 0.
            weights[start:end] = math.log(1 + total / max(len(set(pages[start:end].tolist())), 1))
        return weights / weights.mean()

    def quantise(self, codes: Bits, paths: int) -> Integers:
        """For each code, its words along the `paths` best ways down, or -1."""
        return _descend(self.centres, self.children, codes, paths)


@kernel
def k_centres(codes: Bits, k: int) -> Integers:
    """Cluster from the first k codes. A centre is the member most like the rest of its cluster."""
    centres, clusters = np.empty(k, np.int64), np.empty(len(codes), np.int64)
    for c in range(k):
        centres[c] = c % len(codes)
    for _ in range(_ROUNDS):
        for i in range(len(codes)):
            most = -1.0
            for c in range(k):
                alike = similarity(codes, i, codes, centres[c])
                if alike > most:
                    most, clusters[i] = alike, c
        bests = np.zeros(k)
        for i in range(len(codes)):
            total = 0.0
            for j in range(len(codes)):
                if clusters[j] == clusters[i]:
                    total += similarity(codes, i, codes, j)
            if total > bests[clusters[i]]:
                bests[clusters[i]], centres[clusters[i]] = total, i
    return centres


@kernel
def _assign(codes: Bits, members: Integers, centres: Bits) -> NDArray[np.uint8]:
    nearest = np.zeros(len(members), np.uint8)
    for i in range(len(members)):
        most = -1.0
        for c in range(len(centres)):
            alike = similarity(codes, members[i], centres, c)
            if alike > most:
                most, nearest[i] = alike, c
    return nearest


@helper
def _insert(nodes: Integers, scores: Doubles, node: int, score: float) -> None:
    at = len(nodes)
    while at and score > scores[at - 1]:
        at -= 1
        if at + 1 < len(nodes):
            nodes[at + 1], scores[at + 1] = nodes[at], scores[at]
    if at < len(nodes):
        nodes[at], scores[at] = node, score


@kernel
def _descend(centres: Bits, children: Integers, codes: Bits, paths: int) -> Integers:
    words, kept, scores = np.empty((len(codes), paths), np.int64), np.empty(paths, np.int64), np.empty(paths)
    for n in range(len(codes)):
        for p in range(paths):
            words[n, p] = -1 if p else 0
        deeper = True
        while deeper:
            deeper = False
            for p in range(paths):
                kept[p], words[n, p], scores[p] = words[n, p], -1, -1.0
            for node in kept:
                if node >= 0:
                    first = children[node] or node
                    deeper |= first != node
                    for child in range(first, first + (1 if first == node else BRANCHES)):
                        _insert(words[n], scores, child, similarity(codes, n, centres, child))
    return words


@kernel
def verify(
    words: Integers, spans: Integers, stored: Bits, codes: Bits, rows: Integers, scores: Doubles
) -> None:
    """For each code, fill in the entries of its words that are most like it. `scores` start at the floor."""
    for n in range(len(codes)):
        for word in words[n]:
            if word >= 0:
                for entry in range(spans[word, 0], spans[word, 1]):
                    alike = similarity(codes, n, stored, entry)
                    if alike > scores[n, -1]:
                        _insert(rows[n], scores[n], entry, alike)
