"""Helper processes, for calls that may crash or that hold the interpreter.

They are fresh interpreters that never import the caller's script, so they work from notebooks, from scripts
with no `__main__` guard, and while threads run, where `multiprocessing` does not.
"""

import atexit
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

from spotter.errors import SpotterError

T = TypeVar("T")

_START = f"import sys; sys.path[:] = sys.argv[2:]; from {__name__} import serve; serve(int(sys.argv[1]))"
_IDLE_SECONDS = 10.0  # Long enough for the next call of a script's loop to find a helper still warm.


class Crashed(SpotterError):
    """The helper process died during the call, and so did a second one."""


class _Helper:
    def __init__(self) -> None:
        self.process = subprocess.Popen(
            [sys.executable, "-c", _START, str(os.getpid()), *map(str, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**os.environ, "OPENBLAS_NUM_THREADS": "1", "OPENCV_FOR_THREADS_NUM": "1"},
            start_new_session=True,  # Ctrl-C is the parent's to handle.
        )

    def call(self, request: bytes) -> tuple[bool, Any]:
        assert self.process.stdin and self.process.stdout
        self.process.stdin.write(len(request).to_bytes(8, "little") + request)
        self.process.stdin.flush()
        answer: tuple[bool, Any] = pickle.load(self.process.stdout)
        return answer

    def stop(self) -> None:
        self.process.kill()
        with suppress(OSError), self.process:
            pass


closers: list[Callable[[], None]] = []
"""What a helper calls to close the files that it keeps open from call to call."""
_idle: list[_Helper] = []
_lock = threading.Lock()
_timer: threading.Timer | None = None


def isolated(function: Callable[..., T], *arguments: Any) -> T:
    """Call an importable function in a helper process. Any number of threads may do so at once."""
    request = pickle.dumps((function, arguments))
    for fresh in (False, True):  # The first death may be no fault of this call's.
        with _lock:
            helper = _idle.pop() if _idle and not fresh else None
        helper = helper or _Helper()
        try:
            returned, value = helper.call(request)
        except BaseException as error:
            helper.stop()
            if isinstance(error, OSError | EOFError | pickle.UnpicklingError):
                continue
            raise
        with _lock:
            _idle.append(helper)
        if not returned:
            raise value
        result: T = value
        return result
    raise Crashed("a worker process crashed")


def stop_idle() -> None:
    with _lock:
        while _idle:
            _idle.pop().stop()


def _close_files() -> None:
    for close in closers:
        close()


def stop_idle_soon() -> None:
    """They let go of their files at once, since Windows lets nobody replace a file that is open."""
    global _timer
    with _lock:
        for helper in _idle:
            with suppress(OSError, EOFError):
                helper.call(pickle.dumps((_close_files, ())))
        if _timer:
            _timer.cancel()
        _timer = threading.Timer(_IDLE_SECONDS, stop_idle)
        _timer.daemon = True
        _timer.start()


def _forget_helpers() -> None:
    global _lock
    _lock = threading.Lock()
    _idle.clear()


atexit.register(stop_idle)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_helpers)


def _end_with(parent: int) -> None:
    """Notices a killed parent in the middle of a call. Waiting on the pipe instead would hang imports on
    Windows, where a library that is loading cannot touch a pipe that another thread reads."""
    time.sleep(1)  # Most calls are over by then, and the import need not slow the first.
    import psutil

    with suppress(psutil.NoSuchProcess):
        psutil.Process(parent).wait()
    os._exit(0)


def serve(parent: int) -> None:
    """The helper's side: answer calls until the parent goes."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # On Windows, Ctrl-C reaches every process of a console.
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # Whatever a library prints must not end up among the answers.
    threading.Thread(target=_end_with, args=[parent], daemon=True).start()
    while size := int.from_bytes(sys.stdin.buffer.read(8), "little"):
        try:
            function, arguments = pickle.loads(sys.stdin.buffer.read(size))
            answer = True, function(*arguments)
        except Exception as error:
            answer = False, error
        try:
            pickle.dump(answer, answers, pickle.HIGHEST_PROTOCOL)
            answers.flush()
        except OSError:
            break
        del answer
    os._exit(0)
