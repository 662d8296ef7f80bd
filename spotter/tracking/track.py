"""One page for as long as it stays in view."""

from spotter.core.arrays import Gray, LazyColour
from spotter.features.pyramid import Pyramid
from spotter.geometry.warp import Warp
from spotter.pointing.follower import HandFollower
from spotter.results import Similar, Spot, State
from spotter.tracking.filter import WarpFilter
from spotter.tracking.thresholds import TRACKING
from spotter.tracking.tracker import Tracker
from spotter.verification.difference import DIFFERENCE
from spotter.verification.disambiguation import Detection, Rival
from spotter.verification.pages import Pages


class Track:
    def __init__(self, track_id: str, detection: Detection, time: float) -> None:
        self.id, self.detection = track_id, detection
        self.accepted = False
        """Whether the user wants it as a spot, even if its print differs."""
        self._turn, self._hands = 0, HandFollower()
        self._start(detection, time)

    def _start(self, detection: Detection, time: float) -> None:
        self.state: State = "found"
        self.warp, self.seen = detection.warp, time
        self._tracker = (
            Tracker(detection.verification, time, detection.differs) if detection.verification else None
        )
        self._filter = WarpFilter(detection.warp)

    def renew(self, detection: Detection, time: float) -> bool:
        """Carry on as this detection if it may be the same page, keeping what earlier frames ruled out."""
        own = self.detection
        if own.differs != detection.differs:
            return False
        if self.state == "tracked":
            return own.name in (detection.name, *detection.alternatives)
        if own.name in detection.pages:
            beaten = {name for rival in own.rivals if rival.beaten for name in rival.pages}
            for rival in detection.rivals:
                rival.beaten |= not beaten.isdisjoint(rival.pages) or not {*own.alternatives} & {*rival.pages}
            detection.name, self.detection = own.name, detection
            self._start(detection, time)
            return True
        tie = next(
            (rival for rival in detection.rivals if not rival.beaten and own.name in rival.pages), None
        )
        if tie is None:
            return False
        self.detection.warp, self.detection.verification = tie.verification.warp, tie.verification
        self._start(self.detection, time)
        return True

    def follow(self, frame: Pyramid, time: float, hidden: Gray | None, smooth: bool) -> None:
        """Leaves the track `tracked`, or `held` if the frame does not show its page."""
        tracker, doubt, self.state = self._tracker, self.state == "held", "held"
        if (
            tracker
            and tracker.follow(frame, time, hidden, doubt=doubt)
            and self._defend(tracker, frame, hidden)
        ):
            points = tracker.found["on_page"][:: len(tracker.found) // 6 + 1]
            self.warp = self._filter.update(
                tracker.warp, points, 0 if doubt or not smooth else time - self.seen
            )
            self.state, self.seen = "tracked", time

    @property
    def refuted(self) -> bool:
        return bool(self._tracker and self._tracker.refuted)

    def _defend(self, tracker: Tracker, frame: Pyramid, hidden: Gray | None) -> bool:
        """Whether no rival has shown itself to be the page in view."""
        rivals, left = self.detection.rivals, TRACKING.rivals
        for _ in rivals:
            rival = rivals[self._turn % len(rivals)]
            lead = rival.difference.lead(tracker.warp, tracker.found, frame, hidden)
            if lead < -DIFFERENCE.decisive:
                return False
            self._turn += 1
            if lead > DIFFERENCE.decisive and not rival.beaten:
                rival.beaten = True
            elif not (left := left - 1):
                break
        return True

    def suspects(self) -> list[tuple[int, Warp]]:
        """Pages that a search here must consider, with where they would be: this one while it is tracked, or
        else the rival that it may just have lost to."""
        tracker, detection = self._tracker, self.detection
        if detection.differs:
            return []
        if tracker and self.state == "tracked":
            return [(detection.pages[detection.name], tracker.warp)]
        if not tracker or not detection.rivals:
            return []
        rival = detection.rivals[self._turn % len(detection.rivals)]
        return [(page, rival.difference.rival_warp(tracker.warp)) for page in rival.pages.values()]

    def survives(self, pages: Pages) -> bool:
        """Forget the pages that have left the library, and say whether this one is still in it."""
        groups: list[Detection | Rival] = [self.detection, *self.detection.rivals]
        for group in groups:
            group.pages = {name: page for name, page in group.pages.items() if pages.name(page) == name}
        self.detection.rivals = [rival for rival in self.detection.rivals if rival.pages]
        return self.detection.name in self.detection.pages

    def similar(self) -> Similar:
        differences = self._tracker.changes.differences() if self._tracker else ()
        return Similar(*self.detection.name, differences, self.warp)

    def with_hands(self, spot: Spot, frame: Pyramid, colour: LazyColour, time: float) -> Spot:
        if not self._tracker or self.state == "held":
            return spot
        return self._hands.mark(spot, self._tracker.page, frame, colour, time)

    def spot(self, frame: Pyramid) -> Spot:
        detection = self.detection
        confidence = self._tracker.confidence if self._tracker else detection.confidence
        alternatives = detection.alternatives
        return Spot(self.id, *detection.name, self.state, confidence, alternatives, self.warp, frame.size)
