"""The event loop of a command that runs until it is stopped."""

import asyncio
import signal
import sys
import threading
from collections.abc import Callable, Coroutine
from typing import Any, TypeVar

from streams.threads import DaemonExecutor

T = TypeVar("T")

_NAP = 0.1  # Seconds that the loop sleeps at most.


def run_until_stopped(main: Coroutine[Any, Any, T], stop: Callable[[], object]) -> T:
    """Ctrl-C and SIGTERM call `stop` on the loop, which should make `main` return."""
    numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    # aiomqtt watches its socket in a way that the default loop of Windows lacks.
    with asyncio.Runner(
        loop_factory=asyncio.SelectorEventLoop if sys.platform == "win32" else None
    ) as runner:
        loop = runner.get_loop()
        loop.set_default_executor(DaemonExecutor())
        before = {each: signal.signal(each, lambda *_: loop.call_soon_threadsafe(stop)) for each in numbers}
        try:
            return runner.run(_awake(main))
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)


async def _awake(main: Coroutine[Any, Any, T]) -> T:
    """A signal may land on another thread, and its handler runs only once this one wakes."""
    task = asyncio.create_task(main)
    while not task.done():
        await asyncio.wait([task], timeout=_NAP)
    return task.result()
