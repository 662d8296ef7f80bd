"""Spreads calls over this machine's cores or a Dask cluster, behind one `map`."""

import logging
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from functools import partial
from typing import Any, Self, TypeVar

from spotter.core.processes import isolated, stop_idle_soon
from spotter.errors import SpotterError, UsageError

T = TypeVar("T")
R = TypeVar("R")

_AHEAD = 4  # Calls in flight for each worker: enough to ride out a slow one, few enough to bound memory.
_CONNECT_SECONDS = 10

log = logging.getLogger(__name__)


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Pool:
    """`jobs` local threads, or the workers of the Dask scheduler at an address."""

    def __init__(self, jobs: int | None = None, scheduler: str | None = None) -> None:
        if jobs is not None and jobs < 1:
            raise UsageError(f"jobs is {jobs}, but must be at least 1")
        self._scheduler = scheduler
        self._lost: tuple[type[BaseException], ...] = ()
        self._submit: Callable[..., Any]
        self._close: Callable[[], Any]
        if scheduler:
            self._connect(scheduler, jobs)
        else:
            self.size = jobs or cores()
            threads = ThreadPoolExecutor(self.size, "spotter-worker")
            self._submit, self._close = threads.submit, partial(threads.shutdown, False, cancel_futures=True)

    def _connect(self, address: str, jobs: int | None) -> None:
        try:
            from distributed import Client, KilledWorker
        except ImportError:
            raise SpotterError("--scheduler needs Dask: install spotter with its `cluster` extra") from None
        try:
            client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise SpotterError(f"{address}: no Dask scheduler answers ({error})") from None
        threads = sum(client.nthreads().values())
        if not threads:
            log.info("%s: waiting for a worker to join", address)
        self.size = jobs or max(threads, 2)
        self._submit, self._close = partial(client.submit, pure=False), client.close
        self._lost = KilledWorker, CancelledError

    def map(self, function: Callable[[T], R], items: Iterable[T], isolate: bool = False) -> Iterator[R]:
        """Results in the order of `items`, which are drawn only a little ahead.

        With `isolate`, each call runs in a helper process, and `function` must be importable.
        """
        waiting: deque[Any] = deque()
        try:
            for item in items:
                waiting.append(self._submit(_call, partial(function, item), isolate))
                while waiting and (len(waiting) >= _AHEAD * self.size or waiting[0].done()):
                    yield waiting.popleft().result()
            while waiting:
                yield waiting.popleft().result()
        except self._lost as error:
            raise SpotterError(f"{self._scheduler}: the cluster failed ({type(error).__name__})") from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._close()
        stop_idle_soon()


def _call(task: Callable[[], R], isolate: bool) -> R:
    """Takes the item inside `task`, where Dask will not mistake its tuples for a graph."""
    return isolated(task) if isolate else task()
