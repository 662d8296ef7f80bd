"""The pages in one video, frame by frame: follow those in hand, and search what they leave unexplained."""

import math
from collections.abc import Iterator

from spotter.features.pyramid import Pyramid
from spotter.recognition.averaging import Averager
from spotter.recognition.coverage import coverage, overlap
from spotter.recognition.memory import Memory
from spotter.recognition.pages import Pages
from spotter.recognition.search import Search
from spotter.recognition.settings import Settings
from spotter.recognition.sighting import Sighting
from spotter.recognition.spot import Spot, by_area, ids_from

_LOOK_AROUND = 0.25  # Seconds between searches for further pages while all is well.
_REVIEW = 2.0  # Seconds between searches of the whole frame, in case a look-alike has slipped into a place.
_SAME_PLACE = 0.5  # The overlap at which one page has taken another's place.


class Stream:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._sightings: list[Sighting] = []
        self._memory: Memory | None = None
        self._averager = Averager(settings.memory)
        self._pages: Pages | None = None
        self._size, self._time, self._searched, self._reviewed = (0, 0), 0.0, 0.0, 0.0
        self._sweep = 0
        self._ids: Iterator[str] | None = None

    def update(self, pages: Pages, frame: Pyramid, time: float) -> list[Spot]:
        settings = self._settings
        if (frame.width, frame.height) != self._size or time < self._time:
            self._sightings, self._memory, self._sweep = [], None, 0
            self._averager = Averager(settings.memory)
        if pages is not self._pages:
            self._sightings, self._memory = [s for s in self._sightings if s.survives(pages)], None
            self._reviewed = -math.inf
        self._pages, self._size, self._time = pages, (frame.width, frame.height), time
        frame = self._averager.update(frame, time) if settings.vote else frame
        before = self._in_sight()
        for sighting in self._sightings:
            if settings.track:
                others = [other.pose for other in before if other is not sighting and other.state != "held"]
                sighting.follow(frame, time, coverage(others, frame), settings.smooth)
            else:
                sighting.state = "held"
        if any(sighting.state == "held" for sighting in before):
            self._sweep = 0
        followed = self._in_sight()
        if followed and (time - self._reviewed >= _REVIEW or any(s.uneasy for s in followed)):
            self._search(pages, frame, time, [], 0)
        elif not followed or followed != self._sightings or time - self._searched >= _LOOK_AROUND:
            self._search(pages, frame, time, followed, self._sweep)
            self._sweep += 1
        self._sightings = [s for s in self._sightings if s.state != "held" or time - s.seen <= settings.hold]
        return by_area([sighting.spot(frame) for sighting in self._sightings])[: settings.max_pages]

    def _in_sight(self) -> list[Sighting]:
        return [sighting for sighting in self._sightings if sighting.state != "held"]

    def _search(self, pages: Pages, frame: Pyramid, time: float, settled: list[Sighting], sweep: int) -> None:
        """Search outside the `settled` sightings. Any other makes way for a page that fits there better."""
        open_ = [sighting for sighting in self._sightings if sighting not in settled]
        self._memory = (self._memory or Memory()) if self._settings.vote and not self._in_sight() else None
        if self._memory:
            self._memory.advance(frame, time, self._settings.memory)
        known, suspects = [s.pose for s in settled], [suspect for s in open_ for suspect in s.suspects()]
        search = Search(
            pages, frame, self._settings, sweep=sweep, known=known, memory=self._memory, suspects=suspects
        )
        self._searched, self._reviewed = time, self._reviewed if settled else time
        for finding in search.run():
            self._memory = None
            overlaps = {sighting: overlap(sighting.pose, finding.pose, frame) for sighting in open_}
            displaced = [sighting for sighting in open_ if overlaps[sighting] > _SAME_PLACE]
            # A lost page may turn up anywhere, but a tracked one only where it is.
            claimants = [s for s in open_ if s.state == "held" or s in displaced]
            claimants.sort(key=lambda sighting: -overlaps[sighting])
            renewed = next((sighting for sighting in claimants if sighting.renew(finding, time)), None)
            ousted = [s for s in displaced if s is not renewed and (s.state == "held" or renewed is None)]
            open_ = [sighting for sighting in open_ if sighting is not renewed and sighting not in ousted]
            self._sightings = [sighting for sighting in self._sightings if sighting not in ousted]
            if renewed is None:
                self._ids = self._ids or ids_from(frame)
                self._sightings.append(Sighting(next(self._ids), finding, time))
