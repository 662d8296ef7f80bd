"""The frames of a video file, a folder of pictures or one picture, in order."""

import logging
import os
import re
from collections.abc import Callable, Collection, Generator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import av

from streams.clock import DEFAULT_RATE
from streams.decoding import Decoder
from streams.errors import StreamError, cause
from streams.frame import Frame, Pixels

log = logging.getLogger(__name__)

_LOCAL = {"protocol_whitelist": "file"}  # A file is only a file, and never a playlist of URLs.


@dataclass(frozen=True)
class Stills:
    """How picture files become pixels, so that frames in a folder decode as the caller's stills do."""

    gray: Callable[[Path], Pixels]
    colour: Callable[[Path], Pixels] | None = None
    """Gives BGR, and is called only for frames whose colour is asked for."""
    suffixes: Collection[str] = (".jpeg", ".jpg", ".png")
    errors: tuple[type[Exception], ...] = (OSError,)
    """What `gray` raises for a bad file, with a message that names it."""


def read_frames(
    path: str | os.PathLike[str], stills: Stills | None = None, rate: float = DEFAULT_RATE
) -> Generator[Frame, None, None]:
    """Pictures need `stills`, and follow each other at `rate` a second. Raises `StreamError`."""
    label = os.fspath(path)
    if not stills or (pictures := pictures_at(label, stills)) is None:
        return _video(label)
    return (
        _folder(label, pictures, stills, rate)
        if Path(label).is_dir()
        else _picture(Path(label), stills, 0, rate)
    )


def is_pictures(path: Path, stills: Stills) -> bool:
    return path.is_dir() or (path.suffix.lower() in stills.suffixes and path.suffix.lower() != ".gif")


def pictures_at(label: str, stills: Stills) -> list[Path] | None:
    """The one picture, or those of a folder in order. None for a video. Raises `StreamError`."""
    path = Path(label)
    if not path.is_dir():
        return [path] if is_pictures(path, stills) else None
    try:
        paths = [each for each in path.iterdir() if each.suffix.lower() in stills.suffixes]
    except OSError as error:
        raise StreamError(f"{label}: {cause(error)}") from None
    return sorted((each for each in paths if not each.name.startswith(".")), key=_natural)


def _video(label: str) -> Generator[Frame, None, None]:
    try:
        container = av.open(Path(label), container_options=_LOCAL)
    except OSError as error:
        raise StreamError(f"{label}: {cause(error)}") from None
    except av.FFmpegError:
        raise StreamError(f"{label}: not a video, or cut off before its index was written") from None
    with container:
        yield from Decoder(container, label).frames()


def _picture(path: Path, stills: Stills, index: int, rate: float) -> Generator[Frame, None, None]:
    try:
        luma = stills.gray(path)
    except stills.errors as error:
        raise StreamError(str(error)) from None
    yield Frame(index, index / rate, luma, partial(stills.colour, path) if stills.colour else None, rate=rate)


def _folder(label: str, paths: list[Path], stills: Stills, rate: float) -> Generator[Frame, None, None]:
    unread: list[StreamError] = []  # Said only once a frame has been read, so a useless folder gets one line.
    good = False
    for index, path in enumerate(paths):
        try:
            yield from _picture(path, stills, index, rate)
            good = True
        except StreamError as error:
            unread.append(error)
        while good and unread:
            log.warning("%s; frame skipped", unread.pop(0))
    if not good:
        raise StreamError(f"{label}: the folder holds no readable pictures")


def _natural(path: Path) -> tuple[list[str | int], str]:
    """Puts frame2 before frame10."""
    parts = re.split(r"([0-9]+)", path.stem.casefold())
    return [int(part) if place % 2 else part for place, part in enumerate(parts)], path.name
