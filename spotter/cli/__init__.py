"""The `spotter` command."""

import argparse
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from spotter import __version__
from spotter.cli import terminal
from spotter.cli.commands import COMMANDS
from spotter.cli.parser import Parser
from spotter.errors import Problems, SpotterError, UsageError


def _overview() -> argparse.ArgumentParser:
    parser = Parser(prog="spotter", description=sys.modules["spotter"].__doc__)
    parser.add_argument("--version", action="version", version=f"spotter {__version__}")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        commands.add_parser(name, help=summary)
    return parser


def _complain(*lines: object) -> None:
    print("spotter:", "\n".join(terminal.printable(str(line)) for line in lines), file=sys.stderr)


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    terminal.set_up()
    if not words or words[0] not in COMMANDS:
        _overview().parse_args(words)
    # Work is spread over threads and processes here; a pool inside each would only fight them for cores.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        from spotter.cli.config import parse

        args = parse(words[0], words[1:])
        status: int = import_module(f"spotter.cli.{words[0]}").run(args)
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Or the flush at exit fails again.
        return 0
    except OSError as error:
        cause = f"{error.filename}: {error.strerror}" if error.filename else error
        _complain(cause)
        return 1
    except SpotterError as error:
        _complain(*error.args if isinstance(error, Problems) else [error])
        return 2 if isinstance(error, UsageError) else 1
    except KeyboardInterrupt:
        return 130
    return status
