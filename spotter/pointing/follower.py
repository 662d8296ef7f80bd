"""Follows the hands over one page from frame to frame."""

import math
from dataclasses import replace

from spotter.core.arrays import Colour, Doubles, LazyColour
from spotter.features.pyramid import Pyramid
from spotter.geometry.warp import Warp
from spotter.pointing.fingertip import FINGERTIP, Hands, find_hands, refined
from spotter.pointing.rest import Rest
from spotter.results import Spot, Tip
from spotter.verification.occlusion import LEVEL, Occlusion, closer, occlusion
from spotter.verification.reference import Reference

_WHOLE = 0.12  # Seconds between looks at the whole view. In between, only a hand that is there is followed.
_GAP = 0.15  # Seconds for which a resting tip may go unseen.


class HandFollower:
    def __init__(self) -> None:
        self._rest = Rest()
        self._found: Occlusion | None = None
        self._hands: Hands | None = None
        self._looked = self._seen = -math.inf
        self._place: Doubles | None = None

    def mark(self, spot: Spot, page: Reference, frame: Pyramid, colour: LazyColour, time: float) -> Spot:
        """The spot with what hides its page, and the tip that points at it."""
        if (is_due := time >= self._looked + _WHOLE) or self._hands:
            self._looked, bgr = time if is_due else self._looked, colour() if colour else None
            self._found = occlusion(page, spot.warp, frame, bgr, None if is_due else self._found)
            self._hands = self._look(page, spot.warp, frame, bgr, time)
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

    def _look(
        self, page: Reference, warp: Warp, frame: Pyramid, bgr: Colour | None, time: float
    ) -> Hands | None:
        if not self._found or not (hands := find_hands(self._found)):
            return None
        if hands.tip is not None and hands.is_thin:
            hands = refined(hands, closer(page, warp, frame, bgr, self._found, hands.tip))
        is_believed = time <= self._seen + _GAP or hands.strength >= FINGERTIP.new_tip
        return hands if is_believed else hands._replace(tip=None)
