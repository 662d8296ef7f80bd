"""Checks where a watch is to write, before anything is written."""

import errno
import os
from collections.abc import Sequence
from pathlib import Path

from spotter.errors import SpotterError


def check_destinations(outputs: Sequence[Path], inputs: Sequence[Path]) -> None:
    """Refuse an output that cannot be written, or is an input or another output under any name."""
    for place, output in enumerate(outputs):
        if output.is_dir():
            raise SpotterError(f"{output}: {os.strerror(errno.EISDIR)}")
        if not output.parent.is_dir():
            raise SpotterError(f"{output}: there is no folder {output.parent}")
        if not os.access(output if output.exists() else output.parent, os.W_OK):
            raise SpotterError(f"{output}: {os.strerror(errno.EACCES)}")
        if any(_same(output, other) for other in outputs[:place]):
            raise SpotterError(f"{output}: two outputs would be written to it")
        if any(_same(output, each) for each in inputs):
            raise SpotterError(f"{output}: is an input, and would be overwritten")


def _same(one: Path, other: Path) -> bool:
    return one.samefile(other) if one.exists() and other.exists() else one.resolve() == other.resolve()
