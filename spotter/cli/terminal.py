"""What reaches the terminal or a pipe: text in any script, a message to a line, and no floods."""

import io
import logging
import os
import re
import sys
import time
import traceback
from contextlib import suppress

_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_OWN = ("spotter", "streams")
_FLOOD_SECONDS = 60


def printable(text: str) -> str:
    """A file's name may hold line breaks, terminal escapes, or bytes that are no text."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def say(line: str) -> None:
    """A line of a job's report. The job goes on if nobody reads it, as in `spotter index ... | head`."""
    try:
        print(line, flush=True)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


class _OneLine(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        trace = (
            traceback.format_exception(record.exc_info[1]) if record.exc_info and record.exc_info[1] else []
        )
        with suppress(OSError):  # Whichever `sys.stderr` is now, since a progress bar replaces it.
            sys.stderr.write("".join([f"spotter: {printable(record.getMessage())}\n", *trace]))


class _NoFloods(logging.Filter):
    """A server's library logs a failure for every connection. Of each kind, one a minute is enough."""

    def __init__(self) -> None:
        super().__init__()
        self._last: dict[object, float] = {}

    def filter(self, record: logging.LogRecord) -> bool:
        error = record.exc_info[1] if record.exc_info else None
        if record.name.startswith(_OWN) and not error:
            return True
        kind, now = (record.pathname, record.lineno, type(error)), time.monotonic()
        if now < self._last.get(kind, -_FLOOD_SECONDS) + _FLOOD_SECONDS:
            return False
        self._last[kind] = now
        if isinstance(error, OSError):  # The system's refusal, of which a traceback says no more.
            first = record.getMessage().partition("\n")[0]
            record.msg, record.args, record.exc_info = f"{first}: {error}", (), None
        return True


def set_up() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # On Windows, a pipe would get the ANSI code page.
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")
    handler = _OneLine()
    handler.addFilter(_NoFloods())
    logging.basicConfig(handlers=[handler])
    for package in _OWN:
        logging.getLogger(package).setLevel(logging.INFO)
