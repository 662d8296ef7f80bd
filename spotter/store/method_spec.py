"""How to make a library's method, here or on any worker."""

import inspect
import io
import json
import os
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from spotter.core.wording import did_you_mean
from spotter.errors import SpotterError, UsageError
from spotter.features.method import Arrays, Method

_thread = threading.local()


@dataclass(frozen=True)
class MethodSpec:
    make: Callable[..., Method]
    model: Arrays | None
    options: Mapping[str, Any]
    token: bytes = field(default_factory=lambda: os.urandom(16))
    """Tells a worker that a copy is the spec that it has already built."""

    def build(self) -> Method:
        parameters = inspect.signature(self.make).parameters
        if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values()):
            valid = list(parameters)[1:]
            for name in self.options.keys() - valid:
                raise UsageError(f"unknown method option {name!r}{did_you_mean(name, valid)}")
        try:
            method = self.make(self.model, **self.options)
        except (ValueError, KeyError) as error:
            if self.model is None:
                raise UsageError(f"the method cannot be made: {error}") from error
            raise SpotterError(
                f"the library's method has changed ({error}); index into a new library"
            ) from error
        for name in Method.__annotations__:  # A class that only fulfils the protocol inherits no defaults.
            if not hasattr(method, name):
                setattr(method, name, getattr(Method, name))
        return method

    def for_thread(self) -> Method:
        """One for each thread, so that `describe` need not be thread-safe."""
        if getattr(_thread, "token", None) != self.token:
            _thread.method, _thread.token = self.build(), self.token
        method: Method = _thread.method
        return method

    def facts(self) -> dict[str, object]:
        """What a new library keeps, so that no later change of defaults or refitting can break it."""
        method, model = self.build(), io.BytesIO()
        np.savez(model, allow_pickle=False, **method.model)
        try:
            return {"options": json.dumps(method.options or self.options), "model": model.getvalue()}
        except TypeError as error:
            raise UsageError(f"a method's options must be plain values: {error}") from None


def read_model(kept: bytes) -> Arrays:
    with np.load(io.BytesIO(kept), allow_pickle=False) as model:
        return dict(model)
