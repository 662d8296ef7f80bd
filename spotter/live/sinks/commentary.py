"""What `spotter demo` says while it plays."""

import logging

from spotter.live.sink import Seen, Sink

log = logging.getLogger(__name__)


class Commentary(Sink):
    """Names each page the first time that it is seen."""

    def __init__(self) -> None:
        self._named: set[int] = set()

    def process(self, seen: Seen) -> None:
        for spot in seen.result.spots:
            if spot.page not in self._named:
                self._named.add(spot.page)
                log.info("%.1f s: %s, page %d", seen.result.time, spot.document, spot.page)
