"""A live source that is opened again whenever it stalls or drops."""

from collections.abc import Iterator
from dataclasses import replace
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

_UNTIMED = {"mpjpeg", "mjpeg", "jpeg_pipe", "h264", "hevc"}  # FFmpeg makes up their stamps, at 25 a second.
_POLL = 0.002  # Seconds between asking a device that does not block, as on macOS.


class Reopening(Source):
    def __init__(self, label: str) -> None:
        super().__init__(label, live=True)
        self._clock = Clock(label)
        self._count = 0
        self._arrived = 0.0

    def _open(self) -> InputContainer:
        raise NotImplementedError

    def _hopeless(self, error: Exception) -> bool:
        """Whether this failure, before any frame has come, is the user's to mend."""
        raise NotImplementedError

    def _recorded(self, container: InputContainer) -> Iterator[Frame] | None:
        """All its frames, if what opened is a recording after all."""
        return None

    def _explain(self, error: Exception) -> str:
        return "no answer" if isinstance(error, av.ExitError) else cause(error)

    def _produce(self) -> None:
        backoff = Backoff()
        while not self._closed.is_set():
            began, reason = perf_counter(), "the stream ended"  # A lost publisher looks like a clean end.
            try:
                with self._open() as container:
                    if not self._count and (frames := self._recorded(container)):
                        self.live = False
                        all(map(self._put, frames))
                        return
                    self._pump(Decoder(container, self.label), timed=container.format.name not in _UNTIMED)
            except StreamError:
                if not self._count:
                    raise
                reason = "it holds no video"
            except (av.FFmpegError, OSError) as error:
                reason = self._explain(error)
                if not self.live or (not self._count and self._hopeless(error)):
                    raise StreamError(f"{self.label}: {reason}") from None  # Its own text has the password.
            self._put(Gap(reason))
            self._closed.wait(backoff.after(self._arrived - began))

    def _pump(self, decoder: Decoder, timed: bool) -> None:
        first = self._count
        while not self._closed.is_set():
            try:
                for picture, display in decoder.pictures():
                    now = perf_counter()
                    if self._count == first:
                        self._clock.resume(now - self._arrived)
                    time = self._clock.tick(picture.time if timed else now, 1 / decoder.rate)
                    frame = replace(to_frame(picture, display, self._count, time, decoder.rate), arrived=now)
                    self._count, self._arrived = self._count + 1, now
                    if not self._put(frame):
                        break
                return
            except BlockingIOError:
                self._closed.wait(_POLL)
