"""Published methods and peers, found by name. None is imported until it is asked for."""

import os
import sys
from importlib import import_module
from typing import Any

from spotter.core.wording import did_you_mean
from spotter.errors import UsageError

METHODS = {
    "cells": "spotter.features.default:Cells",
    "psrif": "spotter.methods.geometric:Psrif",
    "srif": "spotter.methods.geometric:Srif",
    "srif-area": "spotter.methods.geometric:SrifArea",
    "srif-combined": "spotter.methods.geometric:SrifCombined",
    "detrif": "spotter.methods.geometric:Detrif",
    "ssksrif": "spotter.methods.geometric:Ssksrif",
    "llah": "spotter.methods.geometric:Llah",
    "llah-similarity": "spotter.methods.geometric:LlahSimilarity",
    "llah-affine": "spotter.methods.geometric:LlahAffine",
    "llah-cross-ratio": "spotter.methods.geometric:LlahCrossRatio",
    "layers": "spotter.methods.layers:Layers",
    "sift": "spotter.methods.baselines:Sift",
    "sift-trees": "spotter.methods.baselines:SiftTrees",
    "sift-hash": "spotter.methods.baselines:SiftHash",
    "mser": "spotter.methods.baselines:Mser",
    "orb": "spotter.methods.baselines:Orb",
    "lisc": "spotter.methods.lisc.method:Lisc",
    "fusion": "spotter.methods.fusion.method:Fusion",
    "contour": "spotter.methods.fusion.method:Contour",
    "zigzag": "spotter.methods.fusion.method:Zigzag",
    "hc-esift": "spotter.methods.hc_esift.method:HcEsift",
}
"""Where each method that comes with spotter lives."""

_PROTOCOL = ("describe", "pack", "merge", "open")


def load(name: str) -> Any:
    """The class of a method in `METHODS`, or of a user's own as `module:Class`.

    The second form runs the module's code, so such a name must come from the user and never from a library.
    """
    if name in METHODS:
        module, _, attribute = METHODS[name].partition(":")
        return getattr(import_module(module), attribute)
    module, _, attribute = name.partition(":")
    if not all(word.isidentifier() for word in (*module.split("."), attribute)):
        hint = did_you_mean(name, METHODS, 0.6)
        raise UsageError(f"unknown method {name!r}{hint}: choose from {', '.join(METHODS)}, or module:Class")
    if os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())  # Last, so that a stray file there cannot shadow a dependency.
    try:
        found = getattr(import_module(module), attribute)
    except Exception as error:
        raise UsageError(f"cannot load the method {name}: {type(error).__name__}: {error}") from error
    if missing := [verb for verb in _PROTOCOL if not hasattr(found, verb)]:
        raise UsageError(f"{name} is not a method: it has no {', '.join(missing)}")
    return found
