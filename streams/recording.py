"""A source that ends, and whose every frame counts."""

from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import replace
from time import perf_counter

from streams.frame import Frame
from streams.source import Source

_CATCH_UP = 0.25  # Seconds of lateness that pacing makes up for. After more, it would look like fast-forward.


class Recording(Source):
    """`frames` starts a reading from the beginning. With `pace`, each frame comes at its own time."""

    def __init__(
        self,
        label: str,
        frames: Callable[[], Generator[Frame, None, None]],
        pace: bool = False,
        loop: bool = False,
    ) -> None:
        super().__init__(label, live=False)
        self._frames, self._pace, self._loop = frames, pace, loop
        self.queues = not loop  # Its turn would never end.

    def _produce(self) -> None:
        start, count, offset = perf_counter(), 0, 0.0
        while True:
            with closing(self._frames()) as frames:
                for frame in frames:
                    if offset:
                        frame = replace(frame, index=count, time=frame.time + offset)
                    if self._pace:
                        start = max(start, perf_counter() - frame.time - _CATCH_UP)
                        self._closed.wait(start + frame.time - perf_counter())
                    if not self._put(frame):
                        return
                    count += 1
            if not self._loop or not count:
                return
            offset = frame.time + 1 / frame.rate
