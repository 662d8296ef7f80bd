"""Where else a logo, stamp or figure occurs."""

from typing import TYPE_CHECKING, Any

from spotter.patterns.hit import METHODS, Hit

if TYPE_CHECKING:
    from spotter.patterns.finder import Finder, crop

__all__ = ["METHODS", "Finder", "Hit", "crop"]


def __getattr__(name: str) -> Any:
    if name in __all__:  # Loaded late, so that `--help` does not wait for OpenCV.
        from spotter.patterns import finder

        return getattr(finder, name)
    raise AttributeError(name)
