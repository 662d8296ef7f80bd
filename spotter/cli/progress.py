"""Progress of a long job on standard error: a bar on a terminal, and otherwise a line now and then."""

import logging
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_LINE_SECONDS = 10

log = logging.getLogger(__name__)


@contextmanager
def counting(things: str) -> Iterator[Callable[[int, int], None]]:
    """Gives a function to call with how many are done, and how many there are."""
    if sys.stderr.isatty():
        from rich import progress
        from rich.console import Console

        columns = progress.BarColumn(), progress.MofNCompleteColumn(), things, progress.TimeRemainingColumn()
        bar = progress.Progress(*columns, console=Console(stderr=True), transient=True)
        task = bar.add_task("")

        def draw(done: int, total: int) -> None:
            bar.update(task, completed=done, total=total)
            bar.start()  # Only now, so that earlier messages are not drawn over.

        try:
            yield draw
        finally:
            bar.stop()
        return
    last = time.monotonic()

    def say(done: int, total: int) -> None:
        nonlocal last
        if time.monotonic() - last >= _LINE_SECONDS or done == total:
            last = time.monotonic()
            log.info("%d of %d %s", done, total, things)

    yield say
