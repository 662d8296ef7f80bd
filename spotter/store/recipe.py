"""How to make a library's method, here or on any worker."""

import difflib
import inspect
import os
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from spotter.errors import UsageError
from spotter.features.method import Arrays, Method

_thread = threading.local()


@dataclass(frozen=True)
class Recipe:
    make: Callable[..., Method]
    model: Arrays | None
    options: Mapping[str, Any]
    token: bytes = field(default_factory=lambda: os.urandom(16))
    """Tells a worker that a copy is the recipe that it has already built."""

    def build(self) -> Method:
        parameters = inspect.signature(self.make).parameters
        if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values()):
            valid = list(parameters)[1:]
            for name in self.options.keys() - valid:
                raise UsageError(f"unknown method option {name!r}{nearest(name, valid)}")
        return self.make(self.model, **self.options)

    def for_thread(self) -> Method:
        """One for each thread, so that `describe` need not be thread-safe."""
        if getattr(_thread, "token", None) != self.token:
            _thread.method, _thread.token = self.build(), self.token
        method: Method = _thread.method
        return method


def nearest(word: str, valid: list[str]) -> str:
    return "".join(f" (did you mean {close}?)" for close in difflib.get_close_matches(word, valid, 1, 0))
