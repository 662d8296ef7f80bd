"""Turns a source's timestamps into seconds from its first frame."""

import logging

log = logging.getLogger(__name__)

DEFAULT_RATE = 30.0
"""Frames a second, where a source does not say."""


class Clock:
    """Never runs backwards: after a jump back it goes on from where it was."""

    def __init__(self, label: str) -> None:
        self._label = label
        self._offset: float | None = None
        self._next = 0.0
        self._last: float | None = None
        self._warned = False

    def resume(self, pause: float) -> None:
        """The stamps that follow have a new origin, and the first comes `pause` seconds after the last."""
        if self._last is not None:
            self._offset, self._next = None, self._last + pause

    def tick(self, stamp: float | None, step: float = 1 / DEFAULT_RATE) -> float:
        """The time of the next frame. The one after comes `step` later, unless it has a good stamp."""
        time = self._next
        if stamp is not None:
            if self._offset is not None and self._last is not None and stamp + self._offset < self._last:
                if not self._warned:
                    log.warning("%s: timestamps jump back at %.2f s; time goes on", self._label, self._last)
                self._offset, self._warned = None, True
            if self._offset is None:
                self._offset = time - stamp
            time = stamp + self._offset
        self._last, self._next = time, time + step
        return time
