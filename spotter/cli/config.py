"""Reads a command's flags and its `--config` file."""

import argparse
import difflib
import tomllib
from collections.abc import Collection, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

from spotter.cli.commands import COMMANDS, parser_for
from spotter.core.wording import KINDS, did_you_mean, typed
from spotter.errors import UsageError
from spotter.settings import Settings


def parse(command: str, words: Sequence[str]) -> argparse.Namespace:
    """The flags, with `settings` from the `[recognition]` table and `method_options` from `[method]`."""
    parser = parser_for(command)
    parser.set_defaults(settings=Settings(), method_options={})
    finder = argparse.ArgumentParser(add_help=False)
    finder.add_argument("--config", nargs="?")
    path = finder.parse_known_args(words)[0].config
    values = read_config(path, command) if path else {}
    for action in parser.flags:
        if action.dest in values:  # So that None afterwards means that no flag was given.
            action.default, action.required = None, False
    args = parser.parse_intermixed_args(words)
    for name, value in values.items():
        if name in ("settings", "method_options") or getattr(args, name) is None:
            setattr(args, name, value)
    return args


def read_config(path: str, command: str) -> dict[str, Any]:
    """Every table is checked, so that a slip shows whichever command meets it first."""
    values: dict[str, Any] = {}
    try:
        for name, table in tomllib.loads(Path(path).read_text("utf-8-sig")).items():
            if not isinstance(table, dict):
                raise UsageError(f"{name} is outside any table{_hint(name, command)}")
            _known(name, ("recognition", "method", *COMMANDS), f"unknown table [{name}]")
            if name == "recognition":
                values["settings"] = _settings(table, command)
            elif name == "method":
                values["method_options"] = table
            else:
                flags = _flags(name, table)
                values |= flags if name == command else {}
    except UnicodeDecodeError:
        raise UsageError(f"{path}: not UTF-8, which TOML must be; save it as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{path}: not valid TOML: {error}") from None
    except UsageError as error:
        raise UsageError(f"{path}: {error}") from None
    return values


def _known(word: str, valid: Collection[str], complaint: str) -> None:
    if word not in valid:
        raise UsageError(complaint + did_you_mean(word, valid))


def _hint(key: str, command: str) -> str:
    """The nearest key among the settings and a command's flags, with its table."""
    homes = dict.fromkeys(_actions(command), command) | {
        field.name: "recognition" for field in fields(Settings)
    }
    [close] = difflib.get_close_matches(key.lower(), homes, 1, cutoff=0)
    return f" (did you mean {close} in [{homes[close]}]?)"


def _settings(table: dict[str, Any], command: str) -> Settings:
    kinds = {field.name: type(field.default) for field in fields(Settings)}
    values = {}
    for key, value in table.items():
        if (name := key.replace("-", "_")) not in kinds:
            raise UsageError(f"unknown key {key} in [recognition]{_hint(key, command)}")
        values[name] = typed(f"[recognition] {key}", value, kinds[name])
    return Settings(**values)


def _actions(command: str) -> dict[str, argparse.Action]:
    return {
        flag[2:].replace("-", "_"): action
        for action in parser_for(command).flags
        for flag in action.option_strings
        if flag.startswith("--") and flag not in ("--help", "--config")
    }


def _flags(command: str, table: dict[str, Any]) -> dict[str, Any]:
    actions, repeatable, values = _actions(command), parser_for(command).repeatable, {}
    for key, value in table.items():
        place = f"[{command}] {key}"
        if not (action := actions.get(key.replace("-", "_"))):
            raise UsageError(f"unknown key {key} in [{command}]{_hint(key, command)}")
        if isinstance(action, argparse.BooleanOptionalAction):
            values[action.dest] = typed(place, value, bool) != key.startswith(("no_", "no-"))
        elif action.nargs == 0:
            values[action.dest] = action.const if typed(place, value, bool) else action.default
        elif action.dest in repeatable or action.nargs not in (None, "?"):
            items = value if isinstance(value, list) else [value]
            values[action.dest] = [_converted(place, item, action) for item in items]
            if isinstance(action.nargs, int) and len(items) != action.nargs:
                raise UsageError(f"{place} must be a list of {action.nargs} values")
        else:
            values[action.dest] = _converted(place, value, action)
    return values


def _converted(place: str, value: Any, action: argparse.Action) -> Any:
    """As if it had followed the flag. A list stands for its items with commas between."""
    items = value if isinstance(value, list) else [value]
    if not all(type(item) in (str, int, float) for item in items):
        raise UsageError(f"{place} must be text or a number")
    text = ",".join(map(str, items))
    try:
        converted = action.type(text) if callable(action.type) else text
    except argparse.ArgumentTypeError as error:
        raise UsageError(f"{place}: {error}") from None
    except (TypeError, ValueError):
        kind = KINDS.get(action.type, "of the form that --help shows")
        raise UsageError(f"{place} is {value!r}, but must be {kind}") from None
    if action.choices is not None and converted not in action.choices:
        choices = [str(choice) for choice in action.choices]
        _known(text, choices, f"{place} is {value!r}, but must be one of {', '.join(choices)}")
    return converted
