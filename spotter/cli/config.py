"""Reads a command's flags and its `--config` file."""

import argparse
from collections.abc import Sequence

from spotter.cli import parser_for
from spotter.recognition.settings import Settings


def parse(command: str, words: Sequence[str]) -> argparse.Namespace:
    """The flags, with `settings` from the `[recognition]` table and `method_options` from `[method]`."""
    parser = parser_for(command)
    parser.set_defaults(settings=Settings(), method_options={})
    return parser.parse_intermixed_args(words)
