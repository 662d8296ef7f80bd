"""The pages in one video, frame by frame: follow those in hand, and search what they leave unexplained."""

import math
from collections.abc import Iterator

from spotter.features.pyramid import Pyramid
from spotter.geometry.masks import coverage, overlap
from spotter.recognition.search import Search
from spotter.results import Spot, by_area, ids_from
from spotter.settings import Settings
from spotter.tracking.denoising import Denoiser
from spotter.tracking.temporal_votes import TemporalVotes
from spotter.tracking.thresholds import TRACKING
from spotter.tracking.track import Track
from spotter.verification.pages import Pages


class TrackManager:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._tracks: list[Track] = []
        self._history: TemporalVotes | None = None
        self._denoiser = Denoiser(settings.memory)
        self._pages: Pages | None = None
        self._size, self._time, self._searched, self._reviewed = (0, 0), 0.0, 0.0, 0.0
        self._sweep = 0
        self._ids: Iterator[str] | None = None

    def update(self, pages: Pages, frame: Pyramid, time: float) -> list[Spot]:
        settings = self._settings
        if frame.size != self._size or time < self._time:
            self._tracks, self._history, self._sweep = [], None, 0
            self._denoiser = Denoiser(settings.memory)
        if pages is not self._pages:
            self._tracks, self._history = [s for s in self._tracks if s.survives(pages)], None
            self._reviewed = -math.inf
        self._pages, self._size, self._time = pages, frame.size, time
        frame = self._denoiser.update(frame, time) if settings.vote else frame
        before = self._in_sight()
        for track in self._tracks:
            if settings.track:
                others = [other.warp for other in before if other is not track and other.state != "held"]
                track.follow(frame, time, coverage(others, frame.size), settings.smooth)
            else:
                track.state = "held"
        if any(track.state == "held" for track in before):
            self._sweep = 0
        followed = self._in_sight()
        if followed and (time - self._reviewed >= TRACKING.review or any(s.uneasy for s in followed)):
            self._search(pages, frame, time, [], 0)
        elif not followed or followed != self._tracks or time - self._searched >= TRACKING.look_around:
            self._search(pages, frame, time, followed, self._sweep)
            self._sweep += 1
        self._tracks = [s for s in self._tracks if s.state != "held" or time - s.seen <= settings.hold]
        return by_area([track.spot(frame) for track in self._tracks])[: settings.max_pages]

    def _in_sight(self) -> list[Track]:
        return [track for track in self._tracks if track.state != "held"]

    def _search(self, pages: Pages, frame: Pyramid, time: float, settled: list[Track], sweep: int) -> None:
        """Search outside the `settled` tracks. Any other makes way for a page that fits there better."""
        open_ = [track for track in self._tracks if track not in settled]
        self._history = (
            (self._history or TemporalVotes()) if self._settings.vote and not self._in_sight() else None
        )
        if self._history:
            self._history.advance(frame, time, self._settings.memory)
        known, suspects = [s.warp for s in settled], [suspect for s in open_ for suspect in s.suspects()]
        votes = self._history.votes if self._history else None
        search = Search(
            pages, frame, self._settings, sweep=sweep, known=known, votes=votes, suspects=suspects
        )
        self._searched, self._reviewed = time, self._reviewed if settled else time
        for detection in search.run():
            self._history = None
            overlaps = {track: overlap(track.warp, detection.warp, frame.size) for track in open_}
            displaced = [track for track in open_ if overlaps[track] > TRACKING.same_place]
            # A lost page may turn up anywhere, but a tracked one only where it is.
            claimants = [s for s in open_ if s.state == "held" or s in displaced]
            claimants.sort(key=lambda track: -overlaps[track])
            renewed = next((track for track in claimants if track.renew(detection, time)), None)
            ousted = [s for s in displaced if s is not renewed and (s.state == "held" or renewed is None)]
            open_ = [track for track in open_ if track is not renewed and track not in ousted]
            self._tracks = [track for track in self._tracks if track not in ousted]
            if renewed is None:
                self._ids = self._ids or ids_from(frame.image)
                self._tracks.append(Track(next(self._ids), detection, time))
