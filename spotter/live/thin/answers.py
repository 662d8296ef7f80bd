"""From a query's bytes to its result, on threads, with a bounded number of queries waiting."""

import asyncio
import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from time import perf_counter
from typing import Any

import numpy as np

from spotter.core.arrays import Gray
from spotter.errors import SpotterError
from spotter.live.thin.decoding import Limits, decode
from spotter.live.thin.wire import QueryError
from spotter.results import Result, Spots

log = logging.getLogger(__name__)

Locate = Callable[[Gray], Spots]


def answer(locate: Locate, query: bytes, source: str, limits: Limits) -> Result:
    picture, size = decode(query, limits)
    began = perf_counter()
    x, y = size[0] / picture.shape[1], size[1] / picture.shape[0]
    enlarge = np.array([[x, 0, (x - 1) / 2], [0, y, (y - 1) / 2], [0, 0, 1]])
    found = locate(picture)
    spots = tuple(
        replace(s, warp=replace(s.warp, homography=enlarge @ s.homography), size=size) for s in found
    )
    similar = tuple(
        replace(s, warp=replace(s.warp, homography=enlarge @ s.homography)) for s in found.similar
    )
    return Result(source, 0, 0.0, size, 1000 * (perf_counter() - began), spots, None, similar)


class Answers:
    """For the event loop's thread."""

    def __init__(self, locate: Locate, limits: Limits, workers: int, queue: int) -> None:
        self.limits = limits
        self._locate, self._room = locate, workers + queue
        self._threads = ThreadPoolExecutor(workers, "query")

    def ask(self, query: bytes, source: str) -> asyncio.Future[dict[str, Any]]:
        """The result's record. `QueryError` comes at once if it is not taken on, or else from the future."""
        self.limits.check_bytes(len(query))
        if not self._room:
            raise QueryError("busy", "too many queries are waiting; try again")
        self._room -= 1
        future = asyncio.wrap_future(self._threads.submit(self._work, query, source))
        future.add_done_callback(self._free)
        return asyncio.shield(future)  # A client that hangs up must not free the room of work still running.

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)

    def _free(self, _: object) -> None:
        self._room += 1

    def _work(self, query: bytes, source: str) -> dict[str, Any]:
        try:
            return answer(self._locate, query, source, self.limits).record()
        except QueryError:
            raise
        except Exception as error:
            # The cause may name files of this machine, so it goes to the log and not to the client.
            log.error("a query failed: %s", error, exc_info=not isinstance(error, SpotterError | OSError))
            raise QueryError("failed", "the server could not search its library; see its log") from error
