"""Finds hands in what hides a page, and the finger or pen that points.

A hand enters from an edge of the page or of the view. Lengths are in the occlusion's pixels of about 2 mm.
"""

import math
from typing import NamedTuple

import cv2
import numpy as np

from spotter.core.arrays import Doubles, Gray, Singles
from spotter.verification.occlusion import Occlusion


class FingertipThresholds(NamedTuple):
    least_area: int = 30  # Of a hand's part on the page.
    faint: float = 0.25  # The probability of being hidden from which a pixel counts. A thin pen gets little.
    tip: float = 0.3  # The network's output from which a peak is a tip...
    new_tip: float = 0.6  # ...and from which one is believed that was not there before. Glare gives less.
    depth: float = 5  # From where the hand enters to a tip that points.
    thin: float = 0.22  # The share of the paper close by under which a tip needs a closer look.
    stout: float = 0.45  # The most that a hand hides of the paper around such a tip.
    crowd: float = 0.78  # The most of that share that it hides farther round, if the tip is a finger's.
    grip: float = 0.2  # What the fingers that hold a pen may hide there in any case.
    span: float = 42  # Within this distance, two tips belong to one hand.
    beside: float = 24  # Within this distance, a tip that reaches as far is the next finger of a flat hand...
    ahead: float = 11  # ...unless the first stands out by so much.
    pen_tip: float = 0.45  # The network's output from which a thin tip among four fingers is a pen's.
    pen: float = 0.6  # A pen's end hides at most this share of what the fingers near it do, on average.


FINGERTIP = FingertipThresholds()
_AROUND, _NEAR = 10, 5
_DISTANCES = np.hypot(*np.ogrid[-_AROUND : _AROUND + 1, -_AROUND : _AROUND + 1])
_DISCS = np.array(
    [(disc := _DISTANCES.ravel() <= radius) / disc.sum() for radius in (5, _AROUND)], np.float32
)


class Hands(NamedTuple):
    hidden: Gray
    """Stretched over the page, from 0 to 255."""
    tip: Doubles | None
    """In page fractions."""
    strength: float
    is_thin: bool


class _Candidate(NamedTuple):
    place: Doubles
    reach: float
    """From the middle of where the hand enters."""
    depth: float
    """From the nearest part of it."""
    strength: float
    width: float
    """The hidden share of the paper close by."""
    stout: float
    """The same farther round."""
    crowd: float
    """The same twice as far round, where the other fingers of a flat hand lie."""


def find_hands(found: Occlusion) -> Hands | None:
    if (mask := found.hidden > FINGERTIP.faint).sum() < FINGERTIP.least_area:
        return None
    # Grown by a pixel, so that a highlight does not cut a pen in two.
    count, labels = cv2.connectedComponents(
        cv2.dilate(mask.view(np.uint8), np.ones((3, 3))), ltype=cv2.CV_16U
    )
    regions = np.asarray(labels, np.uint16)
    edge = cv2.erode(found.seen, np.ones((5, 5)), borderValue=(0,)) < found.seen
    entering = np.bincount(regions[edge & mask], minlength=count) > 0
    entering &= np.bincount(regions[mask], minlength=count) >= FINGERTIP.least_area
    if not entering.any():
        return None
    peaks = (found.tips > FINGERTIP.tip) & (found.tips >= cv2.dilate(found.tips, np.ones((7, 7))))
    owners = cv2.dilate(regions * entering[regions], np.ones((5, 5)))
    groups: list[list[_Candidate]] = []
    for region in np.flatnonzero(entering):
        own = regions == region
        hand, entry = found.hidden * own, np.argwhere(own & edge & mask)[:, ::-1]
        places = np.argwhere(peaks & (owners == region))[:, ::-1]
        reaches = np.hypot(*(places - entry.mean(axis=0)).T)
        foremost = np.flatnonzero(reaches > reaches.max(initial=0) - 1.5 * FINGERTIP.beside)
        candidates = [_candidate(found, hand, entry, reaches[n], *places[n][::-1]) for n in foremost]
        # Fingers are apart on the page where their palm lies beyond its edge.
        joined = [group for group in groups if _are_near(group, candidates)]
        groups = [group for group in groups if not any(group is each for each in joined)]
        groups.append(sum(joined, candidates))
    hidden = (255 * found.hidden * entering[regions]).astype(np.uint8)
    shift = np.array([[1, 0, found.corner[0]], [0, 1, found.corner[1]]], float)
    on_page = np.asarray(
        cv2.warpAffine(hidden, shift, np.rint(found.page_size).astype(int).tolist(), flags=cv2.INTER_NEAREST),
        np.uint8,
    )
    # The other hand, which holds the page, does not reach far onto it.
    tip = max(filter(None, map(_pointing, groups)), key=lambda each: each.reach, default=None)
    return (
        Hands(on_page, _on_page(found, tip.place), tip.strength, tip.width < FINGERTIP.thin)
        if tip
        else Hands(on_page, None, 0, False)
    )


def refined(hands: Hands, near: Occlusion | None) -> Hands:
    """With the tip as a closer look shows it."""
    if near is None or hands.tip is None:
        return hands
    column, row = hands.tip * near.page_size - near.corner - 0.5
    down, across = np.ogrid[: len(near.tips), : near.tips.shape[1]]
    heat = near.tips * ((down - row) ** 2 + (across - column) ** 2 < _NEAR**2)
    if (strength := float(heat.max())) < FINGERTIP.tip:
        return hands
    tip = _on_page(near, _centre(near, *divmod(int(heat.argmax()), heat.shape[1])))
    return hands._replace(tip=tip, strength=max(strength, hands.strength))


def _on_page(found: Occlusion, place: Doubles) -> Doubles:
    return (place + found.corner + 0.5) / found.page_size


def _around(image: np.ndarray, row: int, column: int) -> np.ndarray:
    return np.asarray(cv2.getRectSubPix(image, _DISTANCES.shape, (float(column), float(row))))


def _centre(found: Occlusion, row: int, column: int) -> Doubles:
    heat = _around(found.tips, row, column) ** 2 * (_DISTANCES < 3.5)
    offset = np.array([heat.sum(axis=0), heat.sum(axis=1)]) @ np.arange(-_AROUND, _AROUND + 1) / heat.sum()
    return np.asarray(offset + np.array([column, row]))


def _candidate(
    found: Occlusion, hand: Singles, entry: np.ndarray, reach: float, row: int, column: int
) -> _Candidate:
    place, hidden = _centre(found, row, column), _around(hand, row, column)
    width, stout = (_DISCS @ hidden.ravel()).tolist()
    crowd = cv2.mean(cv2.getRectSubPix(hand, (4 * _AROUND,) * 2, (float(column), float(row))))[0]
    depth = np.hypot(*(place - entry).T).min()
    return _Candidate(place, float(reach), float(depth), float(found.tips[row, column]), width, stout, crowd)


def _are_near(some: list[_Candidate], others: list[_Candidate]) -> bool:
    return any(math.dist(one.place, other.place) < FINGERTIP.span for one in some for other in others)


def _pointing(tips: list[_Candidate]) -> _Candidate | None:
    """Of the tips of one hand, a pen's, or that of the one finger that stands out."""
    if not tips:
        return None
    thinnest, *fingers = sorted(tips, key=lambda tip: tip.width)
    farthest = max(tips, key=lambda tip: tip.reach)
    if (
        fingers
        and (thinnest.strength > FINGERTIP.pen_tip or len(fingers) < 4)
        and thinnest.width < FINGERTIP.pen * sum(finger.width for finger in fingers) / len(fingers)
        and thinnest.reach > farthest.reach - FINGERTIP.beside
    ):
        best = thinnest
    else:
        best = farthest
        level = [tip for tip in tips if tip is not best and tip.reach > best.reach - FINGERTIP.ahead]
        if len(level) > 1 or any(np.linalg.norm(tip.place - best.place) < FINGERTIP.beside for tip in level):
            return None
        if best.crowd > max(FINGERTIP.crowd * best.stout, FINGERTIP.grip):
            return None
    return best if best.depth >= FINGERTIP.depth and best.stout < FINGERTIP.stout else None
