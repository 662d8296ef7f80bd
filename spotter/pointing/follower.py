"""Follows the hands over one page from frame to frame."""

import math
from dataclasses import replace

from spotter.core.arrays import Doubles, LazyColour
from spotter.features.pyramid import Pyramid
from spotter.geometry.warp import Warp
from spotter.pointing.fingertip import FINGERTIP, Hands, find_hands, refined
from spotter.pointing.rest import Rest
from spotter.results import Spot, Tip
from spotter.verification.occlusion import LEVEL, closer, occlusion
from spotter.verification.reference import Reference

_IDLE = 0.09  # Seconds between looks while there is no hand.
_GAP = 0.15  # Seconds for which a resting tip may go unseen.


class HandFollower:
    def __init__(self) -> None:
        self._rest = Rest()
        self._hands: Hands | None = None
        self._looked = self._seen = -math.inf
        self._place: Doubles | None = None

    def mark(self, spot: Spot, page: Reference, frame: Pyramid, colour: LazyColour, time: float) -> Spot:
        """The spot with what hides its page, and the tip that points at it."""
        if self._hands or time >= self._looked + _IDLE:
            self._looked, self._hands = time, _look(page, spot.warp, frame, colour, time <= self._seen + _GAP)
        hands, millimetres = self._hands, page.size / 2**LEVEL
        if hands and hands.tip is not None:
            self._place, self._seen = self._rest.update(hands.tip * millimetres, time) / millimetres, time
        elif not self._rest.resting or time > self._seen + _GAP:
            self._place = None
            if time > self._seen + _GAP:
                self._rest.lose()
        if not hands:
            return spot
        tip = None
        if self._place is not None:
            (x, y), (u, v) = spot.to_frame(self._place).tolist(), self._place.tolist()
            tip = Tip((x, y), (u, v), self._rest.resting)
        return replace(spot, hidden=hands.hidden, tip=tip)


def _look(page: Reference, warp: Warp, frame: Pyramid, colour: LazyColour, expected: bool) -> Hands | None:
    bgr = colour() if colour else None
    if not (found := occlusion(page, warp, frame, bgr)) or not (hands := find_hands(found)):
        return None
    if hands.tip is not None and hands.is_thin:
        hands = refined(hands, closer(page, warp, frame, bgr, found, hands.tip))
    return hands if expected or hands.strength >= FINGERTIP.new_tip else hands._replace(tip=None)
