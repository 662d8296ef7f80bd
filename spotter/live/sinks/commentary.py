"""What `spotter demo` says while it plays."""

import logging

from spotter.live.sink import Seen, Sink

log = logging.getLogger(__name__)


class Commentary(Sink):
    """Names each page the first time that it is seen, and likewise what a finger rests on."""

    def __init__(self) -> None:
        self._said: set[str] = set()

    def process(self, seen: Seen) -> None:
        for spot in seen.result.spots:
            self._say(f"{spot.document}, page {spot.page}", seen.result.time)
            if (tip := spot.pointer) and tip.resting and (tip.pin or tip.word):
                what = f'the pin "{spot.pinned[tip.pin].text}"' if tip.pin else f'"{tip.word}"'
                self._say(f"a finger points at {what}", seen.result.time)

    def _say(self, news: str, time: float) -> None:
        if news not in self._said:
            self._said.add(news)
            log.info("%.1f s: %s", time, news)
