"""An argument parser that can list its flags, and whose complaints are safe to show."""

import argparse
import re
from collections.abc import Callable
from typing import Any, NoReturn

from spotter.cli.terminal import printable
from streams.urls import redact


class Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        self.flags: list[argparse.Action] = []
        self.repeatable: set[str] = set()
        """The destinations of the flags that may be given more than once."""
        super().__init__(**options)

    def _listing(self, add: Callable[..., argparse.Action]) -> Callable[..., argparse.Action]:
        def listed(*names: str, **options: Any) -> argparse.Action:
            self.flags.append(action := add(*names, **options))
            if options.get("action") == "append":
                self.repeatable.add(action.dest)
            return action

        return listed

    def add_argument(self, *names: str, **options: Any) -> argparse.Action:
        return self._listing(super().add_argument)(*names, **options)

    def add_argument_group(self, *titles: Any, **options: Any) -> Any:
        group: Any = super().add_argument_group(*titles, **options)
        group.add_argument = self._listing(group.add_argument)
        return group

    def error(self, message: str) -> NoReturn:
        """argparse quotes the words that it cannot place, passwords and all."""
        super().error(printable(re.sub(r"\w+://.*", lambda url: redact(url[0]), message, flags=re.DOTALL)))
