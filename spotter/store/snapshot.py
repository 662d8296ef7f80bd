"""One state of a library, as recognition sees it."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property

import numpy as np

from spotter.core.arrays import Gray, Integers, frozen
from spotter.errors import Missing, SpotterError
from spotter.features.method import Index, Method, Part
from spotter.imaging.codec import unpack_ink
from spotter.store.catalogue import Catalogue
from spotter.store.segments import OpenSegment, read_segments, segment_path


class Snapshot:
    """Threads may share it, and it outlives the files that a writer merges away.

    A page that has been removed since has no ink any more, and no name unless it was asked for before.
    """

    def __init__(
        self, catalogue: Catalogue, method: Callable[[], Method], last: "Snapshot | None", mapped: bool
    ) -> None:
        self._catalogue, self._method, self._stamp = catalogue, method, catalogue.stamp()
        self._tables: dict[tuple[int, int], OpenSegment] = dict(last._tables) if last else {}
        while not self._load(mapped):
            pass
        self._tables = {(s.id, s.crc): self._tables[s.id, s.crc] for s in self.segments}
        self._names: dict[int, tuple[str, int] | None] = {}
        self._digests: dict[int, int] = {}
        self._index: Index | None = None
        self._opening = threading.Lock()

    def _load(self, mapped: bool) -> bool:
        catalogue, folder = self._catalogue, self._catalogue.path.parent
        with catalogue.transaction():
            self.generation: int = catalogue.fact("generation")
            self.state, self._templates = catalogue.state(), catalogue.templates()
            self.segments = read_segments(catalogue)
        for segment in self.segments:
            try:
                if (segment.id, segment.crc) not in self._tables:
                    self._tables[segment.id, segment.crc] = OpenSegment(segment, folder, mapped)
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
                    parts = [Part(self._tables[s.id, s.crc].table(), s.pages) for s in self.segments]
                    self._index = method.open(parts)
                except (ValueError, KeyError, IndexError) as error:
                    folder = self._catalogue.path.parent
                    raise SpotterError(
                        f"{folder}: a table is damaged ({error}); run `spotter check`"
                    ) from None
            return self._index

    @cached_property
    def _ids(self) -> Integers:
        return frozen(np.concatenate([np.empty(0, np.int64), *(segment.live for segment in self.segments)]))

    def ids(self) -> Integers:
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
            with suppress(Missing), self._reading():
                document = self._catalogue.document_of(page) if page in self else None
                self._names[page] = (document.name, page - document.first + 1) if document else None
        return self._names.get(page)

    def is_template(self, page: int) -> bool:
        return bool(self._templates and (name := self.name(page)) and name[0] in self._templates)

    def find(self, document: str, page: int) -> int | None:
        found = self._catalogue.document(document)
        if found and 1 <= page <= found.pages and found.first + page - 1 in self:
            return found.first + page - 1
        return None

    def ink(self, page: int) -> Gray:
        """Raises Missing, which is a KeyError, if the page has been removed."""
        with self._reading():
            return read_ink(self._catalogue, int(page))

    def digest(self, page: int) -> int:
        page = int(page)
        if page not in self._digests:
            try:
                with self._reading():
                    self._digests[page] = self._catalogue.page_row("pages", page)[-1]
            except Missing:
                return -1 - page  # Like no other page's.
        return self._digests[page]

    @contextmanager
    def _reading(self) -> Iterator[None]:
        """A catalogue that is being copied over looks damaged. Its pages are only away for a moment."""
        try:
            yield
        except SpotterError as error:
            if self._catalogue.stamp() == self._stamp:
                raise
            raise Missing(str(error)) from None


def read_ink(catalogue: Catalogue, page: int) -> Gray:
    try:
        return unpack_ink(catalogue.page_row("inks", page)[0])
    except ValueError as error:
        raise catalogue.damaged(str(error)) from None
