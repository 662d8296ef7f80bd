"""One state of a library, as recognition sees it."""

import threading
from collections.abc import Callable
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from spotter.errors import SpotterError
from spotter.features.ink import unpack_ink
from spotter.features.method import Arrays, Index, Method, Part
from spotter.features.pyramid import Gray
from spotter.store.catalogue import Catalogue, Missing
from spotter.store.segments import read_segments, segment_path


class Snapshot:
    """Threads may share it, and it outlives the files that a writer merges away.

    A page that has been removed since has no ink any more, and no name unless it was asked for before.
    """

    def __init__(self, catalogue: Catalogue, method: Callable[[], Method], last: "Snapshot | None") -> None:
        self._catalogue, self._method = catalogue, method
        self._tables: dict[int, Arrays] = dict(last._tables) if last else {}  # Their memory is warm.
        while not self._load():
            pass
        self._tables = {segment.id: self._tables[segment.id] for segment in self.segments}
        self._names: dict[int, tuple[str, int] | None] = {}
        self._digests: dict[int, int] = {}
        self._index: Index | None = None
        self._opening = threading.Lock()

    def _load(self) -> bool:
        catalogue, folder = self._catalogue, self._catalogue.path.parent
        with catalogue.transaction():
            self.generation: int = catalogue.fact("generation")
            self.segments = read_segments(catalogue)
        for segment in self.segments:
            try:
                if segment.id not in self._tables:
                    self._tables[segment.id] = segment.table(segment.map(folder))
            except FileNotFoundError:
                if catalogue.fact("generation") != self.generation:  # A writer has just merged it away.
                    return False
                raise SpotterError(f"{segment_path(folder, segment.id)}: the file is missing") from None
        return True

    @property
    def index(self) -> Index:
        with self._opening:
            if self._index is None:
                method = self._method()
                try:
                    self._index = method.open([Part(self._tables[s.id], s.pages) for s in self.segments])
                except (ValueError, KeyError, IndexError) as error:
                    folder = self._catalogue.path.parent
                    raise SpotterError(
                        f"{folder}: a table is damaged ({error}); run `spotter check`"
                    ) from None
            return self._index

    @cached_property
    def _ids(self) -> NDArray[np.int64]:
        ids = np.concatenate([np.empty(0, np.int64), *(segment.live for segment in self.segments)])
        ids.flags.writeable = False
        return ids

    def ids(self) -> NDArray[np.int64]:
        """Every page's id, ascending."""
        return self._ids

    def __len__(self) -> int:
        return len(self._ids)

    def __bool__(self) -> bool:
        return True

    def __contains__(self, page: int) -> bool:
        at = self._ids.searchsorted(page)
        return bool(at < len(self._ids) and self._ids[at] == page)

    def name(self, page: int) -> tuple[str, int] | None:
        page = int(page)
        if page not in self._names:
            document = self._catalogue.document_of(page) if page in self else None
            self._names[page] = (document.name, page - document.first + 1) if document else None
        return self._names[page]

    def find(self, document: str, page: int) -> int | None:
        found = self._catalogue.document(document)
        if found and 1 <= page <= found.pages and found.first + page - 1 in self:
            return found.first + page - 1
        return None

    def ink(self, page: int) -> Gray:
        """Raises Missing, which is a KeyError, if the page has been removed."""
        return read_ink(self._catalogue, int(page))

    def digest(self, page: int) -> int:
        page = int(page)
        if page not in self._digests:
            try:
                self._digests[page] = self._catalogue.page_row("pages", page)[-1]
            except Missing:
                return -1 - page  # Like no other page's.
        return self._digests[page]


def read_ink(catalogue: Catalogue, page: int) -> Gray:
    try:
        return unpack_ink(catalogue.page_row("inks", page)[0])
    except ValueError as error:
        raise catalogue.damaged(str(error)) from None
