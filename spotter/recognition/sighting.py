"""One page for as long as it stays in view."""

from spotter.features.pyramid import Gray, Pyramid
from spotter.recognition.alignment import ON_PAGE
from spotter.recognition.contest import Finding, Rival
from spotter.recognition.pages import Pages
from spotter.recognition.pose import Pose
from spotter.recognition.rivalry import DECISIVE
from spotter.recognition.smoothing import Smoother
from spotter.recognition.spot import Spot, State
from spotter.recognition.tracking import Tracker

_DUELS = 3  # Rivals looked at in one frame, in turn, while none of them is being settled.


class Sighting:
    def __init__(self, sighting_id: str, finding: Finding, time: float) -> None:
        self.id, self.finding = sighting_id, finding
        self._turn = 0
        self._start(finding, time)

    def _start(self, finding: Finding, time: float) -> None:
        self.state: State = "found"
        self.pose, self.seen = finding.pose, time
        self._tracker = Tracker(finding.survey, time) if finding.survey else None
        self._smoother = Smoother(finding.pose)

    def renew(self, finding: Finding, time: float) -> bool:
        """Carry on as this finding if it may be the same page, keeping what earlier frames ruled out."""
        own = self.finding
        if self.state == "tracked":
            return own.name in (finding.name, *finding.alternatives)
        if own.name in finding.pages:
            beaten = {name for rival in own.rivals if rival.beaten for name in rival.pages}
            for rival in finding.rivals:
                rival.beaten |= not beaten.isdisjoint(rival.pages) or not {*own.alternatives} & {*rival.pages}
            finding.name, self.finding = own.name, finding
            self._start(finding, time)
            return True
        tie = next((rival for rival in finding.rivals if not rival.beaten and own.name in rival.pages), None)
        if tie is None:
            return False
        self.finding.pose, self.finding.survey = tie.survey.pose, tie.survey
        self._start(self.finding, time)
        return True

    def follow(self, frame: Pyramid, time: float, hidden: Gray | None, smooth: bool) -> None:
        """Leaves the sighting `tracked`, or `held` if the frame does not show its page."""
        tracker, doubt, self.state = self._tracker, self.state == "held", "held"
        if (
            tracker
            and tracker.follow(frame, time, hidden, doubt=doubt)
            and self._defend(tracker, frame, hidden)
        ):
            points = tracker.found[:: len(tracker.found) // 6 + 1, ON_PAGE]
            self.pose = self._smoother.update(
                tracker.pose, points, 0 if doubt or not smooth else time - self.seen
            )
            self.state, self.seen = "tracked", time

    @property
    def uneasy(self) -> bool:
        return bool(self._tracker and self._tracker.uneasy)

    def _defend(self, tracker: Tracker, frame: Pyramid, hidden: Gray | None) -> bool:
        """Whether no rival has shown itself to be the page in view."""
        rivals, left = self.finding.rivals, _DUELS
        for _ in rivals:
            rival = rivals[self._turn % len(rivals)]
            lead = rival.rivalry.lead(tracker.pose, tracker.found, frame, hidden)
            if lead < -DECISIVE:
                return False
            self._turn += 1
            if lead > DECISIVE and not rival.beaten:
                rival.beaten = True
            elif not (left := left - 1):
                break
        return True

    def suspects(self) -> list[tuple[int, Pose]]:
        """Pages that a search here must consider, with where they would be: this one while it is tracked, or
        else the rival that it may just have lost to."""
        tracker, finding = self._tracker, self.finding
        if tracker and self.state == "tracked":
            return [(finding.pages[finding.name], tracker.pose)]
        if not tracker or not finding.rivals:
            return []
        rival = finding.rivals[self._turn % len(finding.rivals)]
        return [(page, rival.rivalry.rival_pose(tracker.pose)) for page in rival.pages.values()]

    def survives(self, pages: Pages) -> bool:
        """Forget the pages that have left the library, and say whether this one is still in it."""
        groups: list[Finding | Rival] = [self.finding, *self.finding.rivals]
        for group in groups:
            group.pages = {name: page for name, page in group.pages.items() if pages.name(page) == name}
        self.finding.rivals = [rival for rival in self.finding.rivals if rival.pages]
        return self.finding.name in self.finding.pages

    def spot(self, frame: Pyramid) -> Spot:
        finding = self.finding
        confidence = self._tracker.confidence if self._tracker else finding.confidence
        return Spot(
            self.id,
            *finding.name,
            self.state,
            confidence,
            finding.alternatives,
            self.pose,
            (frame.width, frame.height),
        )
