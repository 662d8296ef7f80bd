"""The pages in one video, frame by frame: follow those in hand, and search what they leave unexplained."""

from collections.abc import Iterator

from spotter.features.pyramid import Pyramid
from spotter.recognition.coverage import coverage, overlap
from spotter.recognition.memory import Memory
from spotter.recognition.pages import Pages
from spotter.recognition.search import Search
from spotter.recognition.settings import Settings
from spotter.recognition.sighting import Sighting
from spotter.recognition.spot import Spot, by_area, ids_from

_LOOK_AROUND = 0.25  # Seconds between searches for further pages while all is well.
_SAME_PLACE = 0.5  # The overlap at which one page has taken another's place.


class Stream:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._sightings: list[Sighting] = []
        self._memory: Memory | None = None
        self._pages: Pages | None = None
        self._size, self._time, self._searched = (0, 0), 0.0, 0.0
        self._sweep = 0
        self._ids: Iterator[str] | None = None

    def update(self, pages: Pages, frame: Pyramid, time: float) -> list[Spot]:
        settings = self._settings
        if (frame.width, frame.height) != self._size or time < self._time:
            self._sightings, self._memory, self._sweep = [], None, 0
        if pages is not self._pages:
            self._sightings, self._memory = [s for s in self._sightings if s.survives(pages)], None
        self._pages, self._size, self._time = pages, (frame.width, frame.height), time
        before = [sighting for sighting in self._sightings if sighting.state != "held"]
        for sighting in self._sightings:
            if settings.track:
                others = coverage(
                    [other.pose for other in before if other is not sighting and other.state != "held"], frame
                )
                sighting.follow(frame, time, others, settings.smooth)
            else:
                sighting.state = "held"
        if any(sighting.state == "held" for sighting in before):
            self._sweep = 0
        at_ease = self._sightings and all(sighting.state != "held" for sighting in self._sightings)
        if not at_ease or time - self._searched >= _LOOK_AROUND:
            self._search(pages, frame, time)
        self._sightings = [s for s in self._sightings if s.state != "held" or time - s.seen <= settings.hold]
        return by_area([sighting.spot(frame) for sighting in self._sightings])[: settings.max_pages]

    def _search(self, pages: Pages, frame: Pyramid, time: float) -> None:
        held = [sighting for sighting in self._sightings if sighting.state == "held"]
        known = [sighting.pose for sighting in self._sightings if sighting.state != "held"]
        memory = self._memory = (self._memory or Memory()) if self._settings.vote and not known else None
        if memory:
            memory.advance(frame, time, self._settings.memory)
        findings = Search(
            pages,
            frame,
            self._settings,
            sweep=self._sweep,
            known=known,
            memory=memory,
            suspects=[suspect for sighting in held for suspect in sighting.suspects()],
        ).run()
        self._sweep, self._searched = self._sweep + 1, time
        for finding in findings:
            self._memory = None
            held.sort(key=lambda sighting: -overlap(sighting.pose, finding.pose, frame))
            renewed = next((sighting for sighting in held if sighting.renew(finding, time)), None)
            ousted = [
                s for s in held if s is not renewed and overlap(s.pose, finding.pose, frame) > _SAME_PLACE
            ]
            held = [sighting for sighting in held if sighting is not renewed and sighting not in ousted]
            self._sightings = [sighting for sighting in self._sightings if sighting not in ousted]
            if renewed is None:
                self._ids = self._ids or ids_from(frame)
                self._sightings.append(Sighting(next(self._ids), finding, time))
