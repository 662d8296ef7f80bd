"""The phrases that messages share."""

import difflib
from collections.abc import Iterable
from typing import Any

from spotter.errors import UsageError

KINDS: dict[object, str] = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def did_you_mean(word: str, valid: Iterable[str], likeness: float = 0) -> str:
    return "".join(
        f" (did you mean {w}?)" for w in difflib.get_close_matches(word.lower(), valid, 1, likeness)
    )


def typed(place: str, value: Any, kind: type) -> Any:
    """A setting's value, if it is of that type. A whole number will do for any number."""
    if type(value) is not kind and (type(value), kind) != (int, float):
        raise UsageError(f"{place} is {value!r}, but must be {KINDS[kind]}")
    return kind(value)
