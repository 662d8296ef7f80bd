"""A source hands frames from the thread that makes them to the one thread that uses them."""

import threading
from collections import deque
from collections.abc import Generator
from dataclasses import dataclass, replace
from time import perf_counter
from typing import Any

from streams.clock import Clock
from streams.frame import Frame, Pixels

STALL = 4.0
"""Seconds without a frame after which a live source counts as lost."""
_PARTING = 0.1  # Seconds for the reader to close its decoder. One stuck on a socket is left to time out.
_AHEAD = 4  # Frames that a recording is decoded ahead: enough to even out key frames and searches.


@dataclass(frozen=True)
class Gap:
    """Frames have stopped arriving, and may come again."""

    reason: str


class Source:
    """Iterate once, on any thread. A live source keeps only its newest frame; any other loses none.

    Nothing is opened before iteration starts. Iteration raises `StreamError` if the source is of no use.
    """

    def __init__(self, label: str, live: bool) -> None:
        self.label = label
        """As the user gave it, less any password."""
        self.live = live
        self.queues = not live
        """Whether it may wait its turn behind other recordings."""
        self.stills = False
        """Whether its frames are picture files, which need have nothing to do with each other."""
        self.dropped = 0
        self._waiting: deque[Frame | Gap | Exception | None] = deque()
        self._changed = threading.Condition()
        self._closed = threading.Event()

    def check(self) -> None:
        """Raise `StreamError` now if it is already plain that iterating would."""

    def close(self) -> None:
        """End the iteration at once. For any thread."""
        with self._changed:
            self._closed.set()
            self._waiting.clear()
            self._changed.notify_all()

    def __iter__(self) -> Generator[Frame | Gap, None, None]:
        if self._closed.is_set():
            return
        reader = threading.Thread(target=self._run, name=f"read {self.label}", daemon=True)
        reader.start()
        flowing = False
        try:
            while (item := self._take(STALL if flowing and self.live else None)) is not None:
                if isinstance(item, Exception):
                    raise item
                flowing = isinstance(item, Frame)
                yield item
        finally:
            self.close()
            reader.join(_PARTING)

    def _produce(self) -> None:
        """Call `_put` until there are no more frames or it answers False."""
        raise NotImplementedError

    def _run(self) -> None:
        try:
            self._produce()
            self._put(None)
        except Exception as error:
            self._put(error)

    def _put(self, item: Frame | Gap | Exception | None) -> bool:
        with self._changed:
            if not self.live:
                self._changed.wait_for(lambda: len(self._waiting) < _AHEAD)
            elif isinstance(item, Frame):
                gaps = [each for each in self._waiting if isinstance(each, Gap)]
                self.dropped += len(self._waiting) - len(gaps)
                self._waiting = deque(gaps[-1:])
            elif isinstance(item, Gap) and self._waiting and isinstance(self._waiting[-1], Gap):
                self._waiting.pop()
            if self._closed.is_set():
                return False
            self._waiting.append(item)
            self._changed.notify_all()
            return True

    def _take(self, timeout: float | None) -> Frame | Gap | Exception | None:
        with self._changed:
            if not self._changed.wait_for(lambda: self._waiting or self._closed.is_set(), timeout):
                return Gap(f"no frame for {STALL:g} s")
            self._changed.notify_all()
            return self._waiting.popleft() if self._waiting else None


class PushSource(Source):
    """A live source that the caller feeds, such as a browser's camera."""

    def __init__(self, label: str = "browser") -> None:
        super().__init__(label, live=True)
        self._clock = Clock(label)
        self._count = 0
        self._arrived = 0.0
        self._interrupted = False

    def push(self, image: Pixels, time: float | None = None, tag: Any = None) -> None:
        """Offer a grey or BGR image, from any thread. `time` is the sender's, in seconds from any origin."""
        frame = Frame.of(image, arrived=(now := perf_counter()), tag=tag)
        with self._changed:
            if self._interrupted:
                self._clock.resume(now - self._arrived)
            self._interrupted, self._arrived = False, now
            self._put(replace(frame, index=self._count, time=self._clock.tick(now if time is None else time)))
            self._count += 1

    def interrupt(self, reason: str) -> None:
        """The sender has gone. Another may follow."""
        with self._changed:
            self._interrupted = True
            self._put(Gap(reason))

    def _run(self) -> None:
        """Frames come from `push`, and only `close` ends them."""
