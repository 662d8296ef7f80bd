"""The sink that writes one JSON object a line."""

import asyncio
import errno
import json
import sys
import threading
from contextlib import suppress
from pathlib import Path

from spotter.core.outputs import Kind
from spotter.live.sink import Seen, Sink, Watch
from streams.errors import StreamError, cause

RESULTS = Kind.starting("file of results", r'{"source": "[^\n]*", "frame": \d+, "time": ')
_LIVE_PIPE = 8192  # Bytes. In a pipe of the usual size, a hundred results would grow old for a slow reader.


class JsonLines(Sink):
    """`-` is standard output. Ends the watch when the lines can no longer be written."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._lock = threading.Lock()
        self._broken = False

    async def open(self, watcher: Watch) -> None:
        self._watcher, self._loop = watcher, asyncio.get_running_loop()
        # Unbuffered: a reader gets each line at once, and nothing is left to flush into a full pipe at exit.
        if self._path == "-":
            self._file = open(sys.stdout.fileno(), "wb", buffering=0, closefd=False)  # noqa: SIM115
        else:
            self._file = Path(self._path).open("wb", buffering=0)  # noqa: SIM115
        if sys.platform == "linux" and any(feed.source.live for feed in watcher.feeds):
            import fcntl

            with suppress(OSError):  # Not a pipe.
                fcntl.fcntl(self._file, fcntl.F_SETPIPE_SZ, _LIVE_PIPE)

    def process(self, seen: Seen) -> None:
        line = json.dumps(seen.record).encode() + b"\n"
        with self._lock:
            try:
                while line and not self._broken:
                    line = line[self._file.write(line) or 0 :]
            except OSError as error:
                self._broken = True
                # A reader such as `head` has seen enough. Windows calls that an invalid argument.
                if error.errno not in (errno.EPIPE, errno.EINVAL):
                    self._watcher.fail(StreamError(f"{self._path}: {cause(error)}"))
                self._loop.call_soon_threadsafe(self._watcher.stop)

    async def close(self) -> None:
        self._broken = True
        if self._lock.acquire(blocking=False):  # Else a thread is stuck writing to a pipe that nobody reads.
            self._file.close()
            self._lock.release()
