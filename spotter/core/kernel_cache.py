"""Where compiled kernels are kept.

numba notices a change only to a kernel's own file. So each module's folder is named after its source
and that of all it imports, and a changed helper or constant can never meet a stale kernel.
"""

import hashlib
import os
import re
import shutil
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path

from spotter.core.paths import writable

_PACKAGE = Path(__file__).parents[1]
_IMPORT = re.compile(rb"^from spotter((?:\.\w+)*) import (\([^)]*|.*)", re.MULTILINE)


@cache
def _source(path: Path) -> tuple[bytes, set[Path]]:
    """A module's digest, and the files of spotter that it imports."""
    text, imported = path.read_bytes(), set()
    for module, names in _IMPORT.findall(text):
        place = _PACKAGE.joinpath(*module.decode().split("."))
        modules = [place / name for name in re.findall(r"\w+", names.decode())] if place.is_dir() else [place]
        imported |= {file for each in modules if (file := each.with_suffix(".py")).exists()}
    return hashlib.sha256(text).digest(), imported


@cache
def _root() -> Path:
    own = _PACKAGE / "__pycache__"
    user = Path(
        os.environ.get("LOCALAPPDATA") or os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    )
    for root in (Path(os.environ.get("NUMBA_CACHE_DIR") or own), user / "spotter"):
        with suppress(OSError):
            root.mkdir(parents=True, exist_ok=True)
            if writable(root):
                return root
    return Path(tempfile.mkdtemp(prefix="spotter-kernels-"))


@cache
def folder_for(module: Path) -> Path:
    files = [module]
    for file in files:
        files += sorted(_source(file)[1].difference(files))
    # Named by its path too, since several installations may share the user's cache.
    name = f"{module.stem}-{hashlib.sha256(os.fsencode(module)).hexdigest()[:6]}"
    version = hashlib.sha256(b"".join(_source(file)[0] for file in files)).hexdigest()[:10]
    folder = _root() / f"{name}-{version}"
    if not folder.exists():
        for stale in set(_root().glob(f"{name}-*")) - {folder}:
            shutil.rmtree(stale, ignore_errors=True)
    return folder
