"""Features derived from pages' ink, kept in a library's cache folder and in step with its pages.

They go by the ink's digest, so equal pages share them. A shard is one .npy file that holds one record,
whose fields are whole columns. It is named METHOD-VERSION-CHECKSUM.npy and never changes.
"""

import logging
import tempfile
from collections.abc import Callable, Collection, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from spotter.core.arrays import Bits, Flags
from spotter.core.workers import cores

log = logging.getLogger(__name__)

Columns = dict[str, np.ndarray]
Progress = Callable[[int, int], None]
"""Called with the pages done and the pages to do."""

WORKERS = min(cores(), 8)  # More threads would only queue for the interpreter.
_PAGES = 1024  # In a full shard: an interrupted first search loses no more work than this.
_ROWS = 1 << 22  # Nor more rows than this, however large the pages.
_SMALL, _MOST_SMALL = 64, 8  # Once there are so many shards this small, they are made anew as one.


@dataclass(frozen=True)
class Shard:
    digests: Bits
    pages: NDArray[np.uint16]
    """For each row of the columns, an index into `digests`."""
    columns: Columns
    file: Path | None
    live: Flags
    """For each digest, whether to search it."""

    def without(self, digests: Bits) -> "Shard":
        return replace(self, live=self.live & ~np.isin(self.digests, digests))


class FeatureCache:
    def __init__(
        self, folder: Path | None, method: str, version: str, layout: Columns, order: str | None = None
    ) -> None:
        """`layout` has each column with no rows. Rows are sorted by the column `order`."""
        self._folder, self._method, self._prefix = folder, method, f"{method}-{version}-"
        self._layout, self._order = layout, order
        self._shards: list[Shard] = []

    def shards(
        self, wanted: Collection[int], describe: Callable[[int], Columns], progress: Progress | None
    ) -> list[Shard]:
        """Segments in which each of these digests is live once, and no other is."""
        missing = set(wanted)
        known = sorted([*self._shards, *self._stored()], key=lambda shard: -len(shard.digests))
        crowded = sum(len(shard.digests) < _SMALL for shard in known) > _MOST_SMALL
        kept = []
        for shard in known:
            live = np.array([digest in missing for digest in shard.digests.tolist()])
            if live.mean() < 0.5 or (crowded and len(live) < _SMALL):
                _delete(shard.file)
                continue
            missing.difference_update(shard.digests.tolist())
            kept.append(replace(shard, live=live))
        self._shards = kept
        if missing:
            for batch in _batches([digest for digest in wanted if digest in missing], describe, progress):
                kept.append(self._made(batch))
        return list(kept)

    def _stored(self) -> Iterator[Shard]:
        """The sound shards on disk that are not loaded yet. The others are deleted."""
        loaded = {shard.file for shard in self._shards}
        for file in sorted(set(self._folder.glob(f"{self._method}-*.npy") if self._folder else ()) - loaded):
            try:
                record = np.load(file)  # Not mapped: a file that is copied over would kill the process.
                record.flags.writeable = False
                yield self._checked(record, file)
            except Exception as error:  # NumPy's header parser raises whatever Python's tokenizer does.
                log.debug("%s: %s", file, error)
                _delete(file)

    def _checked(self, record: np.ndarray, file: Path | None) -> Shard:
        """Kernels check no bounds, so all that they rely on is checked here."""
        digests, pages = np.asarray(record["digests"]), np.asarray(record["pages"])
        if record.shape or record.dtype != self._dtype(len(digests), len(pages)) or not len(digests):
            raise ValueError("not a shard")
        if file and file.name != self._name(record):
            raise ValueError("damaged, or of another version")
        if len(pages) and pages.max() >= len(digests):
            raise ValueError("a row has no page")
        columns = {name: np.asarray(record[name]) for name in self._layout}
        return Shard(digests, pages, columns, file, np.ones(len(digests), bool))

    def _dtype(self, digests: int, rows: int) -> np.dtype:
        columns = [(name, empty.dtype, (rows, *empty.shape[1:])) for name, empty in self._layout.items()]
        return np.dtype(
            [("digests", np.uint64, (digests,)), *columns, ("pages", np.uint16, (rows,))], align=True
        )

    def _name(self, record: np.ndarray) -> str:
        # A plain sum runs at the speed of memory, and every search from the command line pays for it.
        return f"{self._prefix}{int(record.reshape(1).view(np.uint64).sum()):016x}.npy"

    def _made(self, batch: Mapping[int, Columns]) -> Shard:
        counts = [len(next(iter(columns.values()))) for columns in batch.values()]
        joined = {
            name: np.concatenate([columns[name] for columns in batch.values()]) for name in self._layout
        }
        joined["pages"] = np.repeat(np.arange(len(batch), dtype=np.uint16), counts)
        order = np.argsort(joined[self._order], kind="stable") if self._order else np.arange(sum(counts))
        record = np.zeros((), self._dtype(len(batch), sum(counts)))
        record["digests"] = np.array(list(batch), np.uint64)
        for name, column in joined.items():
            record[name] = column.take(order, axis=0)
        record.flags.writeable = False  # As a loaded one is, or kernels would be compiled for both.
        return self._checked(record, self._saved(record))

    def _saved(self, record: np.ndarray) -> Path | None:
        if self._folder is None:
            return None
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=self._folder) as draft:
                np.save(Path(draft, "draft.npy"), record)
                return Path(draft, "draft.npy").replace(self._folder / self._name(record))
        except OSError as error:
            log.warning("cannot keep the pattern features in %s: %s", self._folder, error.strerror or error)
            return None


def _batches(
    digests: list[int], describe: Callable[[int], Columns], progress: Progress | None
) -> Iterator[dict[int, Columns]]:
    batch: dict[int, Columns] = {}
    rows, pool = 0, ThreadPoolExecutor(WORKERS)
    try:
        for done, (digest, columns) in enumerate(zip(digests, pool.map(describe, digests), strict=True), 1):
            batch[digest] = columns
            rows += len(next(iter(columns.values())))
            if progress:
                progress(done, len(digests))
            if len(batch) == _PAGES or rows >= _ROWS or done == len(digests):
                yield batch
                batch, rows = {}, 0
    finally:
        pool.shutdown(cancel_futures=True)


def _delete(file: Path | None) -> None:
    if file:
        with suppress(OSError):  # The library may be read-only, or another process may have been first.
            file.unlink()
