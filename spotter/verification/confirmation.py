"""Asks whether a page explains everything in view.

A hand or glare hides ink, and handwriting adds some and removes none. Only a look-alike page has other print
where this one has its own, so a little of that outweighs a great deal that agrees.
"""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from spotter.core.arrays import Doubles, Flags, Gray, Integers, Records, joined
from spotter.features.pyramid import Pyramid
from spotter.geometry.fitting import refit
from spotter.geometry.warp import Warp
from spotter.verification.evidence import ADDED, DISTINCT, HIDDEN, MISSING, PRESENT, REPLACED, Evidence, weigh
from spotter.verification.lucas_kanade import REACH, align
from spotter.verification.reference import TILE, Reference, Tiles
from spotter.verification.registration import REGISTRATION, aligned
from spotter.verification.visibility import Visibility, visibility

CONFIRMED = 0.5
"""The least confidence at which a page is named."""
UNEASY = 0.2
"""The conflict beyond which a page is still named, but it is worth looking for one that fits better."""

_FEWEST = 10  # Present tiles that name a page when nothing in view is in doubt: about a line of text.
_ENOUGH = 45  # And when much is. Chance and a shared phrase stay below it.
_DOUBT, _GRAVE_DOUBT = 0.6, 1.5  # More that are needed for each tile that is not present, and is replaced.
_LEAST_SHARE = 0.25  # Of the page's distinct tiles in view; the rest may be covered.
# Conflicting tiles that are tolerated for each present one, by how creased the paper looks. Creases defeat
# the alignment here and there, as if the print were other.
_CREASING, _TOLERANCE = (0.01, 0.02, 0.04), (0.04, 0.14, 0.22)
_CRUMPLED = 0.03  # From this creasing on, the folds themselves look like added marks.
_MOST_ADDED = (
    1.2  # Tiles of handwriting for each of print. Beyond that, the page is only a part of what is seen.
)
_FEW_REPEAT = 0.35  # If more of the sample repeat, every tile is tested.
_ROUNDS = 4  # Of following folds, while that still explains more tiles.
_FOLD_TILES = 48
_SAMPLED, _REPEAT = 9, 0.85  # Tiles tested for repetition, and the share of their identity that shows it.
_BLANK_TILES = 48  # Sampled to see how much has been added to the page.


@dataclass(frozen=True)
class Verification:
    """Every inked tile in view, aligned under one warp."""

    page: Reference
    warp: Warp
    view: Visibility
    found: Records
    evidence: Evidence
    support: float
    """Present tiles over the number needed."""
    conflict: float
    """Conflicting tiles over the number tolerated."""

    @property
    def fit(self) -> float:
        """The share of the tiles that say anything which say that the page is there."""
        counts = self.evidence.counts
        return counts[PRESENT] / max(counts[PRESENT] + counts[REPLACED] + counts[MISSING] + counts[ADDED], 1)

    @property
    def confidence(self) -> float:
        """CONFIRMED when the weaker of the two tests is just passed, and rising as outcomes were seen to."""
        margin = min(7 * math.log(max(self.support, 1e-3)), 5 * (1 - self.conflict))
        return 1 / (1 + math.exp(-max(margin, -20)))


def verify(
    page: Reference, warp: Warp, tiles: Tiles, frame: Pyramid, hidden: Gray | None
) -> Verification | None:
    view = visibility(tiles, warp, frame, hidden)
    if not len(view.inked):
        return None
    warp, found = _follow_folds(page, warp, view, frame)
    blank = view.blank[:: len(view.blank) // _BLANK_TILES + 1]
    evidence = weigh(joined(found, align(view, blank, warp, frame, steps=1)), len(found))
    kinds, present = evidence.kinds[: len(found)], evidence.counts[PRESENT]
    distinct = int(np.count_nonzero(found["detail"] >= DISTINCT))
    doubts = _DOUBT * (distinct - present) + _GRAVE_DOUBT * evidence.counts[REPLACED]
    needed = max(min(_FEWEST + doubts, _ENOUGH), _LEAST_SHARE * distinct)
    added = np.count_nonzero(evidence.kinds[len(found) :] == ADDED) * len(view.blank) / max(len(blank), 1)
    # Print that is gone from one place and has appeared in another has been set differently.
    conflicts = _clustered(kinds, REPLACED, view) + min(_clustered(kinds, MISSING, view), added)
    telling = _telling(
        view.inked[kinds == PRESENT], found["residual_zncc"][kinds == PRESENT], view, warp, frame
    )
    tolerated = float(np.interp(evidence.creasing, _CREASING, _TOLERANCE)) * max(telling, 1)
    alike = max(int(np.count_nonzero(aligned(found))), present, 1)  # With rules, which forms are made of.
    if evidence.creasing < _CRUMPLED:
        needed += min(_DOUBT * max(added - (alike - present), 0), _ENOUGH)
    conflict = max(conflicts / tolerated, (added / (_MOST_ADDED * alike)) ** 2)
    return Verification(page, warp, view, found, evidence, telling / needed, conflict)


def _follow_folds(page: Reference, warp: Warp, view: Visibility, frame: Pyramid) -> tuple[Warp, Records]:
    """Creases and curl put tiles out of reach. A search may find them, but they count only if the smooth
    warp can then be made to agree: a free search would find some likeness in any text."""
    noise = REGISTRATION.tile_noise * 2**view.tiles.level
    found = align(view, view.inked, warp, frame, steps=2, within=0.3)
    warp, present = refit(warp, found.compress(aligned(found)), page.size, noise), 0
    for _ in range(_ROUNDS):
        evidence = weigh(found)
        lost = np.flatnonzero((evidence.kinds != PRESENT) & (found["detail"] >= DISTINCT))
        if len(lost) < 0.04 * len(found) or evidence.counts[PRESENT] < present + 0.1 * len(lost):
            break
        present, some = evidence.counts[PRESENT], view.spread(_FOLD_TILES, view.inked[lost])
        searched = align(view, some, warp, frame, reach=REACH if warp.displacement is None else 3 * REACH)
        sure = (searched["residual_zncc"] > 0.85 * evidence.clarity) & aligned(searched)
        if np.count_nonzero(sure) < 0.1 * len(some):
            break
        warp = refit(
            warp, joined(found.compress(evidence.kinds == PRESENT), searched.compress(sure)), page.size, noise
        )
        found[lost] = align(view, view.inked[lost], warp, frame, within=0.3)
    return warp, found


def _telling(present: Integers, identities: Doubles, view: Visibility, warp: Warp, frame: Pyramid) -> float:
    """How many of these tiles do not fit as well a tile's width away. Dot leaders and hatching fit any page
    that has them, in many places."""

    def repeats(every: int, way: int) -> Flags:
        step = np.array([[1, 0, way * TILE * view.tiles.unit[0]], [0, 1, 0], [0, 0, 1]])
        moved = Warp(warp.homography @ step, warp.displacement)
        again = align(view, present[::every], moved, frame, reach=REACH + 1, steps=2)
        return again["residual_zncc"] > _REPEAT * np.maximum(identities[::every], 0.7)

    sample = repeats(len(present) // _SAMPLED + 1, 1)
    if np.count_nonzero(sample) <= _FEW_REPEAT * len(sample):
        return len(present) * (1 - np.count_nonzero(sample) / max(len(sample), 1))
    return float(np.count_nonzero(~(repeats(1, 1) | repeats(1, -1))))


def _clustered(kinds: Integers, kind: int, view: Visibility) -> int:
    """How many tiles of a kind touch two more of it. Alone, one is more likely a speck or a slip of the
    alignment, and among hidden ones it is more likely a knuckle."""
    which = view.inked[kinds == kind]
    if len(which) < 3:
        return 0
    grid = np.zeros(len(view.tiles.texture), np.int16)
    grid[which], grid[view.inked[kinds == HIDDEN]] = 1, -1
    around = cv2.boxFilter(
        grid.reshape(-1, view.tiles.columns), -1, (3, 3), normalize=False, borderType=cv2.BORDER_CONSTANT
    )
    return int(np.count_nonzero(around.reshape(-1)[which] >= 3))
