"""Blocks of text matched by their outlines and the zig-zags of their words, with the evidence multiplied."""

from collections.abc import Callable, Iterator
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from spotter.core.arrays import Doubles, Gray, Integers, Points
from spotter.features.method import Arrays
from spotter.imaging.resize import rescaled, scaled
from spotter.methods.base import Votes, column
from spotter.methods.fusion.chains import Chains
from spotter.methods.fusion.contour import contour_features
from spotter.methods.fusion.zigzag import zigzag_features
from spotter.methods.multiscale import Multiscale, darkness, stands_out
from spotter.methods.options import option

CONTOUR, ZIGZAG = 0, 1
_INVARIANTS = 8
_WITHIN = {CONTOUR: 18.0, ZIGZAG: 28.0}  # Distance between two features' invariants, for a vote.
_SMEARS = (1.2, 1.7, 2.4)  # In pixels of a half-size picture.
_SMEAR_SHARE, _SMEAR_WINDOW, _FAINTEST_SMEAR = 0.3, 16, 6
_BLOCK_GAP = 7  # Pixels of a half-size picture that ink may be apart within a block.


class Fusion(Multiscale):
    kinds: tuple[int, ...] = (CONTOUR, ZIGZAG)
    floor = option(8.0, 0.01, 1000.0)
    """Votes that every pair of blocks starts with, so that one failed feature cannot veto the other."""

    def columns(self, image: Gray, frame: bool = False) -> tuple[Points, Arrays]:
        ink = darkness(image)
        half = scaled(ink, 0.5)
        blurs = (np.asarray(cv2.GaussianBlur(half, (0, 0), sigma), np.uint8) for sigma in _SMEARS)
        smears = [stands_out(blur, _SMEAR_SHARE, _SMEAR_WINDOW, _FAINTEST_SMEAR) for blur in blurs]
        found = []
        if CONTOUR in self.kinds:
            for points, patterns, invariants in map(contour_features, smears):
                kinds = np.full(len(points), CONTOUR, np.uint8)
                found.append((rescaled(points, half, ink), kinds, patterns, invariants))
        if ZIGZAG in self.kinds:
            points, patterns, invariants = zigzag_features(ink, both_ways=frame)
            found.append((points, np.full(len(points), ZIGZAG, np.uint8), patterns, invariants))
        points, kinds, patterns, invariants = map(np.concatenate, zip(*found, strict=True))
        labels = cv2.connectedComponents(cv2.dilate(smears[-1], np.ones((_BLOCK_GAP,) * 2, np.uint8)))[1]
        x, y = np.rint(rescaled(points, ink, half)).astype(int).clip(0, np.array(half.shape[::-1]) - 1).T
        blocks = labels[y, x].astype(np.uint16)
        return points, {"kinds": kinds, "blocks": blocks, "patterns": patterns, "invariants": invariants}

    def matcher(self, table: Arrays) -> Callable[[Gray], Votes]:
        pages, blocks = table["pages"], column(table, "blocks", np.uint16)
        tables = {kind: (rows, Chains(*keys)) for kind, rows, keys in self._by_kind(table)}

        def vote(image: Gray) -> Votes:
            points, seen = self.columns(image, frame=True)
            votes = []
            for kind, own, keys in self._by_kind(seen):
                stored, chains = tables[kind]
                asked, rows = chains.nearest(*keys, _WITHIN[kind])
                votes.append((own[asked], stored[rows]))
            asked, rows = map(np.concatenate, zip(*votes, strict=True))
            weights = fuse(pages[rows], seen["blocks"][asked], blocks[rows], seen["kinds"][asked], self.floor)
            return Votes(points[asked], rows, weights)

        return vote

    def _by_kind(self, table: Arrays) -> Iterator[tuple[int, Integers, tuple[NDArray[Any], NDArray[Any]]]]:
        patterns = column(table, "patterns", np.uint16)
        invariants = column(table, "invariants", np.int8, _INVARIANTS)
        for kind in self.kinds:
            rows = np.flatnonzero(column(table, "kinds", np.uint8) == kind)
            yield kind, rows, (patterns[rows], invariants[rows])


class Contour(Fusion):
    kinds = (CONTOUR,)


class Zigzag(Fusion):
    kinds = (ZIGZAG,)


def fuse(
    pages: NDArray[Any], seen: NDArray[Any], stored: NDArray[Any], kinds: NDArray[Any], floor: float
) -> Doubles:
    """Weigh votes, each for a block `seen` in the frame being a `stored` block of a page.

    A page's weights add up to `floor` times the log of its posterior over that of a page with no vote. The
    posterior is a product over features, summed over the page's blocks, and a product over the frame's.
    """
    keys = pages.astype(np.int64) << 32 | seen.astype(np.int64) << 16 | stored
    pairs, pair_of = np.unique(keys, return_inverse=True)
    counts = np.bincount(2 * pair_of + kinds, minlength=2 * len(pairs)).reshape(-1, 2)
    gains = (1 + counts / floor).prod(axis=1) - 1
    block_of = np.unique(pairs >> 16, return_inverse=True)[1]
    evidence = floor * np.log1p(np.bincount(block_of, gains))
    return (evidence / np.bincount(block_of[pair_of]))[block_of[pair_of]]
