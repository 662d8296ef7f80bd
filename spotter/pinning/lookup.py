"""Which page each pin lies on today."""

import logging
import time
from collections.abc import Callable
from dataclasses import replace
from functools import cache, lru_cache, partial

from spotter.errors import Missing, SpotterError
from spotter.pin import NO_PINS, NOWHERE, PagePins, Pin
from spotter.store.catalogue import Catalogue, Document
from spotter.store.pages import page_info
from spotter.store.pins import Pins
from spotter.store.snapshot import Snapshot

_LOOK_SECONDS = 0.25  # Between looks for another process's changes.
_KEPT = 256  # Pages.

log = logging.getLogger(__name__)


class Lookup:
    """Threads may share it."""

    def __init__(self, catalogue: Catalogue, pins: Pins, snapshot: Callable[[], Snapshot]) -> None:
        self._catalogue, self._pins, self._snapshot = catalogue, pins, snapshot
        self.media = pins.media
        self._stamp, self._next_look, self._trouble = pins.stamp(), 0.0, ""
        self._kept = lru_cache(_KEPT)(self._load)

    def state(self, fresh: bool = False) -> tuple[int, ...]:
        """Differs within a moment of any change to the pins or to their pages, or at once if `fresh`."""
        if fresh or self._stamp[0] != self._pins.changes or time.monotonic() >= self._next_look:
            stamp, self._next_look = self._pins.stamp(), time.monotonic() + _LOOK_SECONDS
            if stamp != self._stamp:
                self._pins.close()  # SQLite cannot notice a file that is restored in place of its own.
            self._stamp = stamp
        return self._snapshot().generation, *self._stamp

    def on(self, document: str, page: int, fresh: bool = False) -> PagePins:
        """Without those that are lost. It never raises, since a camera goes on without its pins."""
        return self._kept(document, page, self.state(fresh))

    def _load(self, document: str, page: int, _state: object) -> PagePins:
        try:
            if self._pins.tables() and (found := self._catalogue.document(document)):
                pins = self.of(found, page_info(self._catalogue, found, page).digest)
                return PagePins([pin for pin in pins if pin.page == page])
        except Missing:  # The page has just been removed.
            pass
        except SpotterError as error:
            if str(error) != self._trouble:
                log.warning("%s", error)
            self._trouble = str(error)
        return NO_PINS

    def of(self, document: Document, digest: int | None = None) -> list[Pin]:
        """As the library has them now, by page. With a `digest`, only those on that ink."""
        page_with, pins = cache(partial(self._catalogue.page_with, document)), []
        for pin, ink in self._pins.of(document.name, digest):
            if page := page_with(ink, pin.page):
                pins.append(replace(pin, page=page))
            else:
                anchor, page = self._pins.anchor(pin.number), min(pin.page, document.pages)
                quote = pin.phrase or (anchor.quote if anchor else "")
                pins.append(replace(pin, page=page, box=NOWHERE, lost=True, quote=quote))
        return sorted(pins, key=lambda pin: pin.page)
