"""Writes video files that stay playable when the writing is cut short."""

import os
from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction
from pathlib import Path
from typing import Self

import av
import cv2
import numpy as np

from streams.clock import DEFAULT_RATE
from streams.errors import StreamError, cause
from streams.frame import Pixels

_MP4 = {".mp4": "mp4", ".m4v": "mp4", ".mov": "mov"}
CONTAINERS = _MP4 | {".mkv": "matroska", ".ts": "mpegts", ".avi": "avi", ".webm": "webm"}
_TICK = Fraction(1, 90_000)  # Exact for all usual frame rates.
# Written a second at a time, so a full disk or a crash loses only the last. MP4 becomes plain on closing.
_FRAGMENTS = {"movflags": "hybrid_fragmented", "frag_duration": "1000000"}
_CLUSTERS = {"cluster_time_limit": "1000"}
_MUXING = {"mp4": _FRAGMENTS, "mov": _FRAGMENTS, "matroska": _CLUSTERS, "webm": _CLUSTERS}
_COMMENT_KEYS = ("comment", "service_name")  # MPEG-TS keeps only the second.
_KEY_EVERY = 2  # Seconds between key frames, which are where a player can seek to.
# FFmpeg's number for the matrix that OpenCV converts with. Untagged, players assume another for HD.
_BT601 = 6


def container_for(path: str | os.PathLike[str]) -> str:
    if (suffix := Path(path).suffix.lower()) not in CONTAINERS:
        raise StreamError(f"{os.fspath(path)}: a video's name must end in one of {', '.join(CONTAINERS)}")
    return CONTAINERS[suffix]


def has_comment(path: Path, comment: str) -> bool:
    """Whether a file is a video that `VideoWriter` gave this comment."""
    only = {"protocol_whitelist": "file", "format_whitelist": ",".join(CONTAINERS.values())}
    try:
        with av.open(path, container_options=only) as video:
            tags = [video.metadata, *(program.metadata for program in video.programs)]
    except av.FFmpegError:
        return False
    return any(comment in each.values() for each in tags)


class VideoWriter:
    """H.264, or VP8 in WebM. The file is made at the first frame, whose size it takes.

    An odd width or height gains a pixel, as players need. Later frames of another size are fitted in.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        rate: float = DEFAULT_RATE,
        crf: int = 23,
        preset: str = "ultrafast",
        comment: str | None = None,
    ) -> None:
        self.path, self._comment = os.fspath(path), comment
        self._format = container_for(path)
        self._rate = Fraction(rate).limit_denominator(1001)
        self._tick = 1 / self._rate if self._format == "avi" else _TICK  # AVI knows only whole frames.
        self._options = {"crf": str(crf), "preset": preset, "tune": "zerolatency"}
        self._stream: av.VideoStream | None = None
        self._container: av.container.OutputContainer | None = None
        self._count, self._stamp = 0, -1

    def write(self, image: Pixels, time: float | None = None) -> None:
        """Add a grey or BGR image, to be shown `time` seconds in, or by default at the steady rate."""
        seconds = self._count / self._rate if time is None else time
        self._count += 1
        self._stamp = max(self._stamp + 1, round(seconds / self._tick))
        try:
            stream = self._stream or self._open(image.shape[1], image.shape[0])
            bgr = cv2.cvtColor(image, cv2.COLOR_GRAY2BGR) if image.ndim == 2 else image
            planes = cv2.cvtColor(_fit(bgr, stream.cctx.width, stream.cctx.height), cv2.COLOR_BGR2YUV_I420)
            picture = av.VideoFrame.from_numpy_buffer(planes, "yuv420p")  # type: ignore[arg-type]
            picture.pts, picture.time_base = self._stamp, self._tick
            self._encode(picture)
        except (OSError, av.FFmpegError) as error:
            with suppress(StreamError):
                self.close()
            raise StreamError(f"{self.path}: {cause(error)}") from None

    def set_chapters(self, chapters: Sequence[tuple[float, float, str]]) -> None:
        """Each is a start, an end and a title. They are written on closing; AVI and MPEG-TS have none."""
        if self._container:
            self._container.set_chapters(
                [
                    {
                        "id": n,
                        "start": round(start / _TICK),
                        "end": round(end / _TICK),
                        "time_base": _TICK,
                        "metadata": {"title": title},
                    }
                    for n, (start, end, title) in enumerate(chapters, 1)
                ]
            )

    def close(self) -> None:
        if self._container is None:
            return
        try:
            with self._container:
                self._encode(None)
        except (OSError, av.FFmpegError) as error:
            raise StreamError(f"{self.path}: {cause(error)}") from None
        finally:
            self._container = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _encode(self, picture: av.VideoFrame | None) -> None:
        if self._container is None or self._stream is None:
            raise StreamError("the video is closed")
        for packet in self._stream.encode(picture):
            packet.duration = round(1 / (self._rate * self._tick))  # Or players drop the last frame.
            self._container.mux(packet)

    def _open(self, width: int, height: int) -> av.VideoStream:
        muxing = {"flush_packets": "1", **_MUXING.get(self._format, {})}
        self._container = av.open(Path(self.path), "w", self._format, container_options=muxing)
        if self._comment:
            self._container.metadata.update(dict.fromkeys(_COMMENT_KEYS, self._comment))
        if self._format == "webm":
            options = {
                "deadline": "realtime",
                "cpu-used": "8",
                "lag-in-frames": "0",
                "b": str(4 * width * height),
            }
            stream = self._container.add_stream("libvpx", self._rate, options)
        else:
            stream = self._container.add_stream("libx264", self._rate, self._options)
        assert isinstance(stream, av.VideoStream)
        stream.cctx.width, stream.cctx.height = width + width % 2, height + height % 2
        stream.cctx.pix_fmt = "yuv420p"
        stream.time_base = stream.cctx.time_base = self._tick
        stream.cctx.colorspace = _BT601
        stream.cctx.gop_size = max(1, round(_KEY_EVERY * self._rate))
        self._stream = stream
        return stream


def _fit(image: np.ndarray, width: int, height: int) -> np.ndarray:
    spare_x, spare_y = width - image.shape[1], height - image.shape[0]
    if spare_x == spare_y == 0:
        return image
    if spare_x in (0, 1) and spare_y in (0, 1):
        return cv2.copyMakeBorder(image, 0, spare_y, 0, spare_x, cv2.BORDER_REPLICATE)
    scale = min(width / image.shape[1], height / image.shape[0])
    image = cv2.resize(image, (max(1, round(image.shape[1] * scale)), max(1, round(image.shape[0] * scale))))
    x, y = width - image.shape[1], height - image.shape[0]
    return cv2.copyMakeBorder(image, y // 2, y - y // 2, x // 2, x - x // 2, cv2.BORDER_CONSTANT)
