"""Decodes an open container, going on past damage."""

import logging
from collections.abc import Generator, Iterator

import av
from av.container import InputContainer
from av.stream import Disposition

from streams.clock import DEFAULT_RATE, Clock
from streams.errors import StreamError
from streams.frame import Frame
from streams.pixels import Display, to_frame

log = logging.getLogger(__name__)

_TEXT_ART = {"ansi", "bintext", "idf", "xbin"}  # FFmpeg would play a text file as a film of a terminal.
_FASTEST = 480  # A higher rate is a time base, stated by a file whose rate varies.
_SHORTFALL = 0.1  # Seconds by which a whole file's packets may end before its stated duration.


def _copied(packet: av.Packet) -> av.Packet:
    if not packet.size:
        return packet
    copy: av.Packet = av.Packet(bytes(packet))
    copy.stream, copy.time_base, copy.pts, copy.dts = packet.stream, packet.time_base, packet.pts, packet.dts
    return copy


class Decoder:
    def __init__(self, container: InputContainer, label: str, copy: bool = False) -> None:
        """With `copy`, no picture shares memory with the container."""
        self._container, self._label, self._copy = container, label, copy
        stream = container.streams.best("video")
        if (
            not isinstance(stream, av.VideoStream)
            or stream.disposition & Disposition.attached_pic
            or (stream.cctx and stream.cctx.name in _TEXT_ART)
        ):
            raise StreamError(f"{label}: not a video")
        if stream.cctx is None:
            raise StreamError(f"{label}: its video format has no decoder")
        self._stream = stream
        rates = (stream.guessed_rate, stream.average_rate, DEFAULT_RATE)
        self.rate = next(float(rate) for rate in rates if rate and rate <= _FASTEST)
        self._damaged = self._cut = False
        self._end = 0.0

    def pictures(self) -> Iterator[tuple[av.VideoFrame, Display]]:
        """Raises `av.FFmpegError` when reading fails. Packets that do not decode are passed over."""
        stretch = float(self._stream.sample_aspect_ratio or 1)
        display, shape = Display(), None
        packets = self._container.demux()
        for packet in map(_copied, packets) if self._copy else packets:
            stamp = packet.dts if packet.pts is None else packet.pts
            if stamp is not None and packet.time_base:
                self._end = max(self._end, (stamp + (packet.duration or 0)) * float(packet.time_base))
            if packet.stream is self._stream:
                if packet.size:  # Only the last counts: where files were joined, sound ones are marked too.
                    self._cut = packet.is_corrupt
                for picture in self._decode(packet):
                    # Not for each picture: reading side data leaves it to the cycle collector to free.
                    if shape != (shape := (picture.width, picture.height, picture.rotation)):
                        display = Display.of(picture, stretch)
                    yield picture, display

    def _decode(self, packet: av.Packet | None) -> list[av.VideoFrame]:
        try:
            pictures = self._stream.decode(packet)
        except av.FFmpegError:
            self._damaged = True
            return []
        self._damaged |= any(picture.is_corrupt for picture in pictures)
        return pictures

    def _stamp(self, picture: av.VideoFrame) -> float | None:
        if self._container.format.name != "avi":
            return picture.time
        # AVI stores only the order of decoding; the times of showing that FFmpeg guesses can be out of order.
        return None if picture.dts is None else float(picture.dts * (self._stream.time_base or 0))

    def frames(self) -> Generator[Frame, None, None]:
        """Every frame of a recording, and a warning if some are missing."""
        self._stream.cctx.thread_type = "AUTO"
        clock, count, step = Clock(self._label), 0, 1 / self.rate
        try:
            for picture, display in self.pictures():
                yield to_frame(picture, display, count, clock.tick(self._stamp(picture), step), self.rate)
                count += 1
        except av.FFmpegError:
            self._damaged = True
        if not count:
            raise StreamError(f"{self._label}: not a video, or cut off before its first frame")
        stated = (self._container.duration or 0) / av.time_base
        if self._damaged or self._cut or 0 < self._end < stated - max(_SHORTFALL, 2 * step):
            log.warning("%s: truncated or damaged; %d frames could be read", self._label, count)
