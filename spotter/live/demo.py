"""The source that `spotter demo` plays, and what it says meanwhile."""

import logging
from collections.abc import Generator
from pathlib import Path

from spotter.evaluation.demo import FPS, demo_shots
from spotter.live.sink import Seen, Sink
from streams import Frame, Source, VideoWriter, read_frames
from streams.recording import Recording

log = logging.getLogger(__name__)

_QUALITY = 20  # x264's rate factor for the replay: small print stays readable.


def demo_source(folder: Path, pace: bool, loop: bool) -> Source:
    """Filming costs far more than decoding, so a loop keeps its first round in `folder` and replays that."""
    shots, kept = demo_shots(), folder / "demo.mp4"

    def film() -> Generator[Frame, None, None]:
        with VideoWriter(kept, FPS, _QUALITY) as writer:
            for index, shot in enumerate(shots):
                if loop:
                    writer.write(shot.image)
                yield Frame.of(shot.image, index, shot.time, rate=FPS)

    return Recording("demo", lambda: read_frames(kept) if kept.exists() else film(), pace, loop)


class Commentary(Sink):
    """Names each page the first time that it is seen."""

    def __init__(self) -> None:
        self._named: set[int] = set()

    def process(self, seen: Seen) -> None:
        for spot in seen.result.spots:
            if spot.page not in self._named:
                self._named.add(spot.page)
                log.info("%.1f s: %s, page %d", seen.result.time, spot.document, spot.page)
