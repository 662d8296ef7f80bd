"""Matching the names that people type, on any system, to documents and files."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path, PureWindowsPath


def _folded(name: str) -> tuple[str, ...]:
    return PureWindowsPath(unicodedata.normalize("NFC", name).casefold()).parts


class Names:
    """Finds a name by its exact spelling, or else by the end of its path in any case, with any slashes."""

    def __init__(self, names: Iterable[str]) -> None:
        self._exact = set(names)
        self._whole, self._endings = defaultdict(list), defaultdict(list)
        for name in sorted(self._exact):
            parts = _folded(name)
            self._whole[parts].append(name)
            for start in range(len(parts)):
                self._endings[parts[start:]].append(name)

    def matches(self, typed: str) -> list[str]:
        """The best matches: more than one means that the name is ambiguous."""
        for spelling in typed, typed.replace("\\", "/"):
            if spelling in self._exact:
                return [spelling]
        parts = _folded(typed)
        longer = (self._whole[parts[start:]] for start in range(len(parts)) if parts[start:] in self._whole)
        found = self._whole.get(parts) or self._endings.get(parts) or next(longer, [])
        return [name for name in found if f"/{name}".endswith(f"/{typed}")] or found


def find_file(folder: Path, typed: str) -> Path | None:
    """A path from a folder, as Windows would find it. One with a drive letter is looked for by its end."""
    if Path(typed).is_absolute() and Path(typed).exists():
        return Path(typed)
    path = PureWindowsPath(typed)
    if not path.drive:
        return _walk(Path("/") if path.root else folder, path.parts[bool(path.root) :])
    return next(filter(None, (_walk(folder, path.parts[i:]) for i in range(1, len(path.parts)))), None)


def _walk(place: Path, parts: tuple[str, ...]) -> Path | None:
    for part in parts:
        if (place / part).exists():
            real = (place / part).resolve().name  # Windows finds it in any case, and then gives its own.
            place /= real if _folded(real) == _folded(part) else part
            continue
        alike = [path for path in place.glob("*") if _folded(path.name) == _folded(part)]
        if len(alike) != 1:
            return None
        place = alike[0]
    return place
