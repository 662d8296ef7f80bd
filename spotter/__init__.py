"""Says which page of a library a camera is looking at, and where."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from spotter.errors import SpotterError
    from spotter.features.method import Method
    from spotter.library import Library
    from spotter.live.iterate import watch
    from spotter.live.learn import learn
    from spotter.pin import Pin
    from spotter.reading.poses import PoseEstimator
    from spotter.results import Result, Spot
    from spotter.session import Spotter
    from spotter.settings import Settings

__version__ = "0.1.0"
__all__ = [
    "Library",
    "Method",
    "Pin",
    "PoseEstimator",
    "Result",
    "Settings",
    "Spot",
    "Spotter",
    "SpotterError",
    "learn",
    "watch",
]

# Imported on first use, so that `spotter --help` does not wait for numba.
_HOMES = {
    "Library": "library",
    "Method": "features.method",
    "PoseEstimator": "reading.poses",
    "Pin": "pin",
    "Result": "results",
    "Settings": "settings",
    "Spot": "results",
    "Spotter": "session",
    "SpotterError": "errors",
    "learn": "live.learn",
    "watch": "live.iterate",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'spotter' has no attribute {name!r}")
    return getattr(import_module(f"spotter.{_HOMES[name]}"), name)
