"""Admits pictures, videos and sounds. A file's content decides its type, never its name."""

import base64
import io
from collections.abc import Callable
from functools import partial
from pathlib import Path, PureWindowsPath

from spotter.documents.page import Unreadable
from spotter.errors import UsageError
from spotter.store.media import MediaFolder, name_of

MAX_BYTES = 100_000_000
MAX_PIXELS = 50_000_000
"""Of a picture, or of a video's frame."""

TYPES = {
    **{f".{name}": f"image/{name}" for name in ("png", "jpeg", "gif", "webp", "avif", "bmp", "tiff", "heif")},
    **{".mp4": "video/mp4", ".webm": "video/webm", ".m4a": "audio/mp4", ".weba": "audio/webm"},
    **{".mp3": "audio/mpeg", ".wav": "audio/wav", ".flac": "audio/flac", ".ogg": "audio/ogg"},
}
"""By the suffix that a file gets in a library. A browser runs no script in any of them."""

_CONTAINERS = {
    "video": {"mov": ".mp4", "matroska": ".webm"},
    "audio": {"mov": ".m4a", "matroska": ".weba"}
    | {name: f".{name}" for name in ("mp3", "wav", "flac", "ogg")},
}
_EXPECTED = {
    "image": "a PNG, JPEG, GIF, WebP, AVIF, HEIC, BMP or TIFF picture",
    "video": "an MP4, MOV or WebM video",
    "audio": "an MP3, M4A, WAV, FLAC, Ogg or WebM sound",
}


class Admission:
    """Gathers the files of some pins. With no `folder`, as for a browser, no path of this machine is read."""

    def __init__(self, kept: MediaFolder, folder: Path | None) -> None:
        self.files: dict[str, Callable[[], bytes]] = {}
        """How to read each, by its name in the library."""
        self._kept, self._folder = kept, folder
        self._known: dict[tuple[str, str | bytes], Path] = {}

    def admit(self, key: str, given: str | bytes) -> Path:
        """The place that the `image`, `video` or `audio` will have in the library."""
        if (key, given) not in self._known:
            named = isinstance(given, str) and not given.startswith("data:")
            try:
                read = self._reader(given)
                content = read()
                _check_size(len(content))
                name = name_of(content, _suffix(key, content))
            except (OSError, ValueError, UsageError) as error:
                cause = getattr(error, "strerror", None) or error
                raise UsageError(f"{key}{f' {given[:200]!r}' * named}: {cause}") from None
            self.files[name], self._known[key, given] = read, self._kept.path / name
        return self._known[key, given]

    def _reader(self, given: str | bytes) -> Callable[[], bytes]:
        if isinstance(given, bytes):
            return lambda: given
        if given.startswith("data:"):
            return partial(base64.b64decode, given.partition(";base64,")[2], validate=True)
        path = self._folder / given if self._folder else None
        if not (
            path and path.exists()
        ):  # One that the library has, whatever path or address it was listed by.
            path = self._kept.file(PureWindowsPath(given).name) or path
        if not path:
            raise UsageError("the file was not sent with the pins")
        _check_size(path.stat().st_size)
        if not path.is_file():
            raise UsageError("not a file")
        return path.read_bytes


def _check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise UsageError(f"larger than the limit of {MAX_BYTES // 10**6} MB")


def _suffix(key: str, content: bytes) -> str:
    suffix = _picture_suffix(content) if key == "image" else _container_suffix(key, content)
    if suffix is None or suffix not in TYPES:
        raise UsageError(f"not {_EXPECTED[key]}, or a damaged one")
    return suffix


def _picture_suffix(content: bytes) -> str | None:
    from spotter.documents.images import read_transparent

    try:
        kind = read_transparent(content, MAX_PIXELS)[1]
    except Unreadable as error:
        if "limit" in str(error):
            raise UsageError(str(error)) from None
        return None
    return ".jpeg" if kind == "MPO" else f".{kind.lower()}"  # Phones add a second picture to their JPEGs.


def _container_suffix(key: str, content: bytes) -> str | None:
    import av

    # No other reader is tried, since a playlist's would open the files and addresses that it lists.
    options = {"format_whitelist": ",".join(_CONTAINERS[key])}
    try:
        with av.open(io.BytesIO(content), "r", container_options=options) as container:
            streams = container.streams.video if key == "video" else container.streams.audio
            if any(each.cctx.width * each.cctx.height > MAX_PIXELS for each in container.streams.video):
                raise UsageError(f"larger than the limit of {MAX_PIXELS:,} pixels")
            plays = bool(streams) and next(container.decode(streams[0]), None) is not None
            return _CONTAINERS[key][container.format.name.partition(",")[0]] if plays else None
    except av.FFmpegError:
        return None
