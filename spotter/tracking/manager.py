"""The pages in one video, frame by frame: follow those in hand, and search what they leave unexplained."""

import math
from collections.abc import Callable, Iterator

from spotter.core.arrays import LazyColour
from spotter.features.pyramid import Pyramid
from spotter.geometry.masks import coverage, overlap
from spotter.recognition.restoration import Restoration, restorations
from spotter.recognition.search import Search
from spotter.results import PageName, Spots, by_area, ids_from
from spotter.settings import Settings
from spotter.tracking.denoising import Denoiser
from spotter.tracking.temporal_votes import TemporalVotes
from spotter.tracking.thresholds import TRACKING
from spotter.tracking.track import Track
from spotter.verification.disambiguation import Detection
from spotter.verification.pages import Pages


class TrackManager:
    """Hands are looked for over the pages that `wants_hands` names."""

    def __init__(self, settings: Settings, wants_hands: Callable[[PageName], bool]) -> None:
        self._settings, self._wants_hands = settings, wants_hands
        self._restoration: Restoration | None = None
        self._tracks: list[Track] = []
        self._history: TemporalVotes | None = None
        self._denoiser = Denoiser(settings.memory)
        self._pages: Pages | None = None
        self._size, self._time, self._searched, self._restored = (0, 0), 0.0, 0.0, -math.inf
        self._review = -math.inf  # When the whole frame is next searched, tracked pages included.
        self._patience = TRACKING.look_around
        self._sweep = 0
        self._ids: Iterator[str] | None = None

    def update(self, pages: Pages, frame: Pyramid, time: float, colour: LazyColour) -> Spots:
        settings = self._settings
        if frame.size != self._size or time < self._time:
            self._tracks, self._history, self._sweep = [], None, 0
            self._denoiser, self._restored = Denoiser(settings.memory), -math.inf
        if pages is not self._pages:
            self._tracks, self._history = [s for s in self._tracks if s.survives(pages)], None
            self._review = -math.inf
        self._pages, self._size, self._time = pages, frame.size, time
        frame = self._denoiser.update(frame, time) if settings.vote else frame
        self._restoration = self._restoration if self._tracks else None
        plain, frame = frame, Pyramid(self._restoration(frame.image)) if self._restoration else frame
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
        if followed and time >= self._review:
            self._search(pages, frame, time, [], 0)
        elif not followed or followed != self._tracks or time - self._searched >= TRACKING.look_around:
            self._search(pages, frame, time, followed, self._sweep)
            self._sweep += 1
        if not self._in_sight() and time - self._restored >= TRACKING.look_around:
            self._restore(pages, plain, time)
        self._tracks = [
            s for s in self._tracks if s.state != "held" or (time - s.seen <= settings.hold and not s.refuted)
        ]
        return self._report(frame, None if self._restoration else colour)

    def accept(self, name: PageName) -> None:
        for track in self._tracks:
            track.accepted |= track.detection.name == name

    def _report(self, frame: Pyramid, colour: LazyColour) -> Spots:
        spots, similar = [], []
        for track in self._tracks:
            if not track.detection.differs or track.accepted:
                spots.append(track.spot(frame))
                if self._wants_hands(track.detection.name):
                    spots[-1] = track.with_hands(spots[-1], frame, colour, self._time)
            elif track.state != "held":
                similar.append(track.similar())
        return Spots(by_area(spots)[: self._settings.max_pages], similar)

    def _restore(self, pages: Pages, frame: Pyramid, time: float) -> None:
        """Search what each restoration makes of the frame, and keep to the first that shows a page."""
        self._restored = time
        for restoration in [*([None] if self._restoration else []), *restorations(frame)]:
            restored = Pyramid(restoration(frame.image)) if restoration else frame
            if detections := Search(pages, restored, self._settings, sweep=0).run():
                self._restoration = restoration
                self._assign(detections, list(self._tracks), restored, time)
                return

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
        self._searched, self._review = time, self._review if settled else math.inf
        self._assign(search.run(), open_, frame, time)

    def _assign(self, detections: list[Detection], open_: list[Track], frame: Pyramid, time: float) -> None:
        for detection in detections:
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
                self._patience = TRACKING.look_around
        if self._review == math.inf and any(track.detection.differs for track in self._tracks):
            # The page itself may be in the library after all, and show in a better frame.
            self._review, self._patience = time + self._patience, min(2 * self._patience, TRACKING.review)
