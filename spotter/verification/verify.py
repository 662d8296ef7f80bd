"""Verifies one page at one place: is enough of it there, and is its print the same?"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from spotter.core.arrays import Doubles, Flags, Gray, Integers, Records, joined
from spotter.features.pyramid import Pyramid
from spotter.geometry.fitting import refit
from spotter.geometry.warp import Warp
from spotter.verification.change_map import ChangeMap
from spotter.verification.decision import DECISION, Presence, log_odds, probability
from spotter.verification.lucas_kanade import REACH, align
from spotter.verification.reference import DISTINCT, INKED, TILE, Reference, Tiles
from spotter.verification.registration import REGISTRATION, aligned
from spotter.verification.visibility import Visibility, visibility

_EDGE = 0.88  # The coherence of a tile's gradients from which it shows only one direction.
_FAR = 2  # The level of tiles beyond which body text has blurred into lines.
_SAMPLED = 9  # Tiles that are tested for repetition. If a third of them repeat, all are.


@dataclass(frozen=True)
class Verification:
    """Every inked tile in view, aligned under one warp, and the change map."""

    warp: Warp
    view: Visibility
    found: Records
    present: Flags
    presence: Presence
    changes: ChangeMap

    @property
    def page(self) -> Reference:
        return self.changes.page

    @property
    def fit(self) -> float:
        """The share of the distinct tiles in view that are present."""
        return math.exp(self.presence.share)

    @cached_property
    def presence_odds(self) -> float:
        return float(log_odds(self.presence))

    @property
    def is_there(self) -> bool:
        # Wood grain is faintly like many pictures, and pages share figures, so a poor fit needs more tiles.
        clear = self.presence.correlation > DECISION.least_clarity and self.fit >= DECISION.similar
        needed = DECISION.fewest_tiles * (1.0 if clear else max(3, (DECISION.similar / self.fit) ** 2))
        tiles = self.view.tiles
        if clear and tiles.level > _FAR and len(self.view.inked) == np.count_nonzero(tiles.contrast >= INKED):
            # So far away, the whole page may not have that many distinct tiles.
            needed = np.clip(0.8 * np.count_nonzero(self.found["detail"] >= DISTINCT), 0.7 * needed, needed)
        enough = self.presence.tiles >= math.log1p(needed)
        return enough and probability(self.presence_odds) >= DECISION.named

    @property
    def confidence(self) -> float:
        return probability(self.presence_odds) * self.changes.same

    @property
    def passes(self) -> bool:
        return self.is_there and self.confidence >= DECISION.named

    @property
    def is_similar(self) -> bool:
        """Most of the view fits the page, but its print differs."""
        return self.is_there and self.changes.differs and self.fit >= DECISION.similar


def clarity(found: Records) -> float:
    """The correlation that a fifth of the distinct tiles reach. Frames differ in sharpness and noise."""
    correlations = np.sort(found["residual_zncc"].compress(found["detail"] >= DISTINCT))
    return max(
        float(correlations[len(correlations) * 4 // 5]) if len(correlations) else 0, DECISION.least_clarity
    )


def present_tiles(found: Records, standard: float | None = None) -> Flags:
    least = DECISION.present * (standard or clarity(found))
    return np.asarray((found["detail"] >= DISTINCT) & (found["residual_zncc"] > least))


def verify(
    changes: ChangeMap, warp: Warp, tiles: Tiles, frame: Pyramid, hidden: Gray | None, *, whole: bool = False
) -> Verification | None:
    """Updates `changes` if the page is there."""
    verified = verify_presence(changes, warp, tiles, frame, hidden)
    if verified and verified.is_there:
        changes.update(verified.warp, verified.view, frame, hidden, whole)
    return verified


def verify_presence(
    changes: ChangeMap, warp: Warp, tiles: Tiles, frame: Pyramid, hidden: Gray | None
) -> Verification | None:
    view = visibility(tiles, warp, frame, hidden)
    if not len(view.inked):
        return None
    warp, found = _follow_folds(changes.page, warp, view, frame)
    present = present_tiles(found)
    if not len(there := found.compress(present)):
        return None
    # A straight edge fits anywhere along any other, such as that of a blank sheet.
    placed = np.hypot((there["xx"] - there["yy"]) / 2, there["xy"]) < _EDGE
    tiles_placed = view.inked[present][placed]
    telling = _telling(tiles_placed, there["residual_zncc"][placed], view, warp, frame) if placed.any() else 0
    contrast = np.median(there["seen_detail"] / there["detail"]) if warp.mirrored else 1
    presence = Presence(
        tiles=math.log1p(telling),
        scarcity=10 / (telling + 2),
        share=math.log(len(there) / np.count_nonzero(found["detail"] >= DISTINCT)),
        correlation=float(there["residual_zncc"].mean()),
        show_through=math.log(min(contrast + 0.05, 1)) ** 2 if warp.mirrored else 0.0,
    )
    return Verification(warp, view, found, present, presence, changes)


def _follow_folds(page: Reference, warp: Warp, view: Visibility, frame: Pyramid) -> tuple[Warp, Records]:
    """Creases and curl put tiles out of reach. A search may find them, but they count only if the smooth
    warp can then be made to agree: a free search would find some likeness in any text."""
    noise = REGISTRATION.tile_noise * 2**view.tiles.level
    found = align(view, view.inked, warp, frame, steps=2, within=0.3)
    warp, before = refit(warp, found.compress(aligned(found)), page.size, noise), 0
    for _ in range(REGISTRATION.fold_rounds):
        present = present_tiles(found, standard := clarity(found))
        lost, count = np.flatnonzero(~present & (found["detail"] >= DISTINCT)), int(np.count_nonzero(present))
        if len(lost) < REGISTRATION.few_lost * len(found) or count < before + REGISTRATION.fold_gain * len(
            lost
        ):
            break
        before, some = count, view.spread(REGISTRATION.fold_tiles, view.inked[lost])
        searched = align(view, some, warp, frame, reach=REACH if warp.displacement is None else 3 * REACH)
        sure = (searched["residual_zncc"] > REGISTRATION.sharp * standard) & aligned(searched)
        if np.count_nonzero(sure) < REGISTRATION.fold_gain * len(some):
            break
        warp = refit(warp, joined(found.compress(present), searched.compress(sure)), page.size, noise)
        found[lost] = align(view, view.inked[lost], warp, frame, within=0.3)
    return warp, found


def _telling(present: Integers, correlations: Doubles, view: Visibility, warp: Warp, frame: Pyramid) -> float:
    """How many of these tiles do not fit as well a tile's width away. Dot leaders and hatching fit any page
    that has them, in many places."""

    def repeats(every: int, way: int) -> Flags:
        step = np.array([[1, 0, way * TILE * view.tiles.unit[0]], [0, 1, 0], [0, 0, 1]])
        moved = Warp(warp.homography @ step, warp.displacement)
        again = align(view, present[::every], moved, frame, reach=REACH + 1, steps=2)["residual_zncc"]
        return np.asarray(
            again > DECISION.repeated * np.maximum(correlations[::every], DECISION.least_clarity)
        )

    sample = repeats(len(present) // _SAMPLED + 1, 1)
    if 3 * np.count_nonzero(sample) <= len(sample):
        return len(present) * (1 - np.count_nonzero(sample) / len(sample))
    return float(np.count_nonzero(~(repeats(1, 1) | repeats(1, -1))))
