"""File names and permissions, where systems differ."""

import os
import re
import secrets
from pathlib import Path, PurePath


def writable(path: Path) -> bool:
    """Whether a file can be changed, or files can be made in a folder."""
    if os.name != "nt":
        return os.access(path, os.W_OK)
    try:  # There `os.access` ignores permissions, so only trying tells.
        if path.is_dir():
            probe = path / f"~${secrets.token_hex(8)}"
            os.close(os.open(probe, os.O_CREAT | os.O_EXCL | getattr(os, "O_TEMPORARY", 0)))
        else:
            os.close(os.open(path, os.O_WRONLY))
    except OSError:
        return False
    return True


def sqlite_uri(path: PurePath) -> str:
    """SQLite takes no host in a URI, so that of a network share becomes part of the path."""
    uri = path.as_uri()
    return uri if uri.startswith("file:///") else uri.replace("file://", "file:////", 1)


def same_file(one: str | Path, other: str | Path) -> bool:
    """Under any names, whether or not it exists yet."""
    try:
        return os.path.samefile(one, other)
    except OSError:
        return os.path.normcase(os.path.realpath(one)) == os.path.normcase(os.path.realpath(other))


CATALOGUE = "spotter.sqlite"
MEDIA_FOLDER = "media"


def as_text(name: str) -> str:
    """Spell out the bytes of a file name that are not UTF-8: they would break every JSON line."""
    return re.sub("[\ud800-\udfff]", lambda odd: f"\\x{ord(odd[0]) & 0xFF:02x}", name)
