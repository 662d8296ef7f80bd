"""Threads that do not hold up the program's exit when they are stuck on a socket or a pipe."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

T = TypeVar("T")


def in_daemon(call: Callable[..., T], /, *arguments: Any, **keywords: Any) -> Future[T]:
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(call(*arguments, **keywords))
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future


class DaemonExecutor(ThreadPoolExecutor):
    """As a loop's default executor, lets it close during a name look-up or a handshake that hangs."""

    def submit(self, call: Callable[..., T], /, *arguments: Any, **keywords: Any) -> Future[T]:
        return in_daemon(call, *arguments, **keywords)
