"""From what a user types to a source."""

import os
from contextlib import closing
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

from streams.cameras import CameraSource, Mode
from streams.clock import DEFAULT_RATE
from streams.files import Stills, is_pictures, read_frames
from streams.recording import Recording
from streams.source import Source
from streams.urls import scheme


def local_path(text: str) -> str | None:
    """The file or folder that a source names, if it is one."""
    if scheme(text) == "file":
        from urllib.request import url2pathname

        host, path = urlsplit(text)[1:3]
        return url2pathname(path if host in ("", "localhost") else f"//{host}{path}")
    if "://" in text or Path(text).is_char_device():
        return None
    camera = text.isdecimal() or text.startswith(("camera:", "/dev/video", "/dev/v4l/"))
    return None if camera and not os.path.exists(text) else text


def open_source(
    what: str | int | os.PathLike[str],
    stills: Stills | None = None,
    mode: Mode | None = None,
    pace: bool = False,
    loop: bool = False,
) -> Source:
    """A camera, URL, video file, folder or picture. `pace` and `loop` are for the last three."""
    text, mode = str(what), mode or Mode()
    if not isinstance(what, int) and (path := local_path(text)) is not None:
        return _File(text, path, stills, mode.rate or DEFAULT_RATE, pace, loop)
    if "://" in text:
        from streams.network import NetworkSource

        return NetworkSource(text)
    return CameraSource(text, mode)


class _File(Recording):
    def __init__(
        self, label: str, path: str, stills: Stills | None, rate: float, pace: bool, loop: bool
    ) -> None:
        super().__init__(label, partial(read_frames, path, stills, rate), pace, loop)
        self._path = Path(path)
        self.stills = stills is not None and is_pictures(self._path, stills)

    def check(self) -> None:
        if not self._path.is_fifo():  # What is read from a pipe is gone.
            with closing(self._frames()) as frames:
                next(frames)
