"""A live source that is opened again whenever it stalls or drops."""

import math
from collections.abc import Iterator
from concurrent.futures import wait
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from time import perf_counter

import av
from av.container import InputContainer

from streams.backoff import Backoff
from streams.clock import Clock
from streams.decoding import Decoder
from streams.errors import StreamError, cause
from streams.frame import Frame
from streams.pixels import to_frame
from streams.source import Gap, Source
from streams.threads import in_daemon

_UNTIMED = {"mpjpeg", "mjpeg", "jpeg_pipe", "h264", "hevc"}  # FFmpeg makes up their stamps, at 25 a second.
_POLL = 0.002  # Seconds between asking a device that has no frame yet.
_WATCH = 0.1  # Seconds between looks at whether a reading has hung.
_LONGEST_PAUSE = 1.0  # Seconds by which a playlist's frame may be early or late before its pace starts anew.


@dataclass
class Attempt:
    """One opening of a source."""

    deadline: float
    """When it counts as hung, unless a frame comes."""
    abandoned: bool = False


class Reopening(Source):
    _opening_seconds = _stall_seconds = math.inf
    """How long a driver that has no time-out of its own may take to open, and from frame to frame."""
    _borrowed_packets = False
    """Whether packets are the driver's memory, which goes when the container closes."""

    def __init__(self, label: str) -> None:
        super().__init__(label, live=True)
        self._clock = Clock(label)
        self._count = 0
        self._arrived = 0.0

    def _open(self) -> AbstractContextManager[InputContainer]:
        raise NotImplementedError

    def _hopeless(self, error: Exception) -> bool:
        """Whether this failure, before any frame has come, is the user's to mend."""
        raise NotImplementedError

    def _recorded(self, container: InputContainer) -> Iterator[Frame] | None:
        """All its frames, if what opened is a recording after all."""
        return None

    def _explain(self, error: Exception) -> str:
        return "no answer" if isinstance(error, av.ExitError | TimeoutError) else cause(error)

    def _produce(self) -> None:
        backoff = Backoff()
        while not self._closed.is_set():
            began = perf_counter()
            attempt = Attempt(began + self._opening_seconds)
            # On a thread of its own, which can be left behind in a driver that never returns.
            reading = in_daemon(self._attempt, attempt)
            while not wait([reading], _WATCH).done and perf_counter() < attempt.deadline:
                pass
            attempt.abandoned = True
            if (reason := reading.result() if reading.done() else "no answer") is None:
                return
            self._put(Gap(reason))
            self._closed.wait(backoff.after(self._arrived - began))

    def _attempt(self, attempt: Attempt) -> str | None:
        """Why the frames stopped, or None if they were a recording's."""
        try:
            with self._open() as container:
                if not self._count and (frames := self._recorded(container)):
                    self.live = False
                    all(map(self._put, frames))
                    return None
                self._pump(container, attempt)
        except StreamError:
            if not self._count:
                raise
            return "it holds no video"
        except (av.FFmpegError, OSError) as error:
            reason = self._explain(error)
            if not self.live or (not self._count and self._hopeless(error)):
                raise StreamError(f"{self.label}: {reason}") from None  # Its own text has the password.
            return reason
        return "the stream ended"  # A lost publisher looks like a clean end.

    def _pump(self, container: InputContainer, attempt: Attempt) -> None:
        decoder, kind = Decoder(container, self.label, self._borrowed_packets), container.format.name
        first, origin = self._count, -math.inf
        while not self._closed.is_set() and not attempt.abandoned:
            try:
                for picture, display in decoder.pictures():
                    if attempt.abandoned:
                        break
                    if kind == "hls" and picture.time is not None:  # Each segment arrives all at once.
                        if abs(origin + picture.time - perf_counter()) > _LONGEST_PAUSE:
                            origin = perf_counter() - picture.time
                        self._closed.wait(origin + picture.time - perf_counter())
                    now = perf_counter()
                    attempt.deadline = now + self._stall_seconds
                    if self._count == first:
                        self._clock.resume(now - self._arrived)
                    time = self._clock.tick(now if kind in _UNTIMED else picture.time, 1 / decoder.rate)
                    frame = replace(to_frame(picture, display, self._count, time, decoder.rate), arrived=now)
                    self._count, self._arrived = self._count + 1, now
                    if not self._put(frame):
                        break
                return
            except BlockingIOError:
                self._closed.wait(_POLL)
