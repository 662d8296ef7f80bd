"""Progress of a long job, on standard error."""

import logging
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_LINE_SECONDS = 10

log = logging.getLogger(__name__)


@contextmanager
def bar() -> Iterator[Callable[[float, float, str], None]]:
    """For a terminal. Gives a function to call with how much is done, how much there is, and a caption."""
    from rich import progress
    from rich.console import Console

    columns = progress.BarColumn(), "{task.description}", progress.TimeRemainingColumn()
    console = Console(stderr=True, soft_wrap=True)
    with progress.Progress(
        *columns, console=console, transient=True, redirect_stdout=sys.stdout.isatty()
    ) as shown:
        task = shown.add_task("", visible=False)
        yield lambda done, total, text: shown.update(
            task, completed=done, total=total, description=text, visible=True
        )


@contextmanager
def counting(things: str) -> Iterator[Callable[[int, int], None]]:
    """A bar on a terminal, and otherwise a line now and then."""
    last = time.monotonic()

    def say(done: int, total: int) -> None:
        nonlocal last
        if time.monotonic() - last >= _LINE_SECONDS or done == total:
            last = time.monotonic()
            log.info("%d of %d %s", done, total, things)

    if sys.stderr.isatty():
        with bar() as draw:
            yield lambda done, total: draw(done, total, f"{done:,} of {total:,} {things}")
    else:
        yield say
