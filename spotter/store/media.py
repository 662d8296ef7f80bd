"""The pictures, videos and sounds of pins. Each is kept once, under the hash of its content."""

import hashlib
import os
import re
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from spotter.core.paths import MEDIA_FOLDER
from spotter.documents.reader import content_hash
from spotter.store.folder import sync_folder

_DIGITS = 32
NAME = re.compile(rf"[0-9a-f]{{{_DIGITS}}}\.[0-9a-z]{{3,4}}")


def name_of(content: bytes, suffix: str) -> str:
    return hashlib.sha256(content).hexdigest()[:_DIGITS] + suffix


def fault_of(path: Path) -> str | None:
    try:
        return None if content_hash(str(path))[:_DIGITS] == path.stem else "its content has changed"
    except OSError as error:
        return error.strerror


class MediaFolder:
    """Change it only under the pins' lock."""

    def __init__(self, library: Path) -> None:
        self.path = library / MEDIA_FOLDER

    def file(self, name: str) -> Path | None:
        """No name leads out of the folder, whoever gives it."""
        return self.path / name if NAME.fullmatch(name) else None

    def keep(self, name: str, content: bytes) -> None:
        self.path.mkdir(exist_ok=True)
        draft = (self.path / name).with_suffix(".new")
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(self.path / name)
        sync_folder(self.path)

    def sweep(self, used: Collection[str]) -> None:
        for path in self.path.glob("*"):
            if NAME.fullmatch(path.name) and path.name not in used:
                with suppress(OSError):  # Windows keeps a file that is being played. A later sweep gets it.
                    path.unlink()
