"""A method's options: declared as class attributes, and checked when it is made."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, TypeVar, cast

from spotter.core.wording import did_you_mean, typed
from spotter.errors import UsageError

T = TypeVar("T", bool, int, float, str)


@dataclass(frozen=True)
class _Option:
    default: Any
    allowed: tuple[Any, ...]

    def check(self, name: str, value: Any) -> Any:
        kind = type(self.default)
        typed(f"the method option {name}", value, kind)
        if kind is str and self.allowed and value not in self.allowed:
            raise UsageError(f"the method option {name} is {value!r}{_choices(value, self.allowed)}")
        if kind is not str and self.allowed and not self.allowed[0] <= value <= self.allowed[1]:
            low, high = self.allowed
            raise UsageError(f"the method option {name} is {value}, but must be from {low} to {high}")
        return kind(value)


def option(default: T, *allowed: T) -> T:
    """Declare an option with its lowest and highest number, or with the words it may be.

    A subclass changes the default by plain assignment.
    """
    return cast(T, _Option(default, allowed))


class Configurable:
    """Turns each declared `option` into an attribute that holds its value."""

    def __init__(self, **given: Any) -> None:
        declared: dict[str, _Option] = {}
        self.options: dict[str, Any] = {}
        """Every option's value, given or not."""
        for ancestor in reversed(type(self).__mro__):
            for name, value in vars(ancestor).items():
                if isinstance(value, _Option):
                    declared[name], self.options[name] = value, value.default
                elif name in declared:
                    self.options[name] = value
        for key, value in given.items():
            if (name := key.replace("-", "_")) not in declared:
                raise UsageError(f"unknown method option {key!r}{_choices(name, declared)}")
            self.options[name] = declared[name].check(name, value)
        vars(self).update(self.options)


def _choices(word: str, valid: Iterable[str]) -> str:
    names = list(valid)
    hint = did_you_mean(word, names, 0.4)
    return f"{hint}: choose from {', '.join(names)}" if names else ": this method has none"
