"""Brings files into a library: skips what is unchanged, spreads the rest over workers, commits in groups."""

import logging
import os
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import starmap
from typing import Literal

from spotter.core.workers import Pool
from spotter.documents.discovery import Source
from spotter.errors import SpotterError
from spotter.indexing.naming import dated_name, is_same_place, under_known_names
from spotter.indexing.preparing import Chunk, Job, list_pages, prepare
from spotter.store.catalogue import Document
from spotter.store.method_spec import MethodSpec
from spotter.store.pins import Pins
from spotter.store.writer import Writer

_CHUNK_PAGES = 8  # Enough to hide the cost of a task, and few enough to share one PDF among all cores.
_COMMIT_SECONDS = 1.0  # The wait before finished documents are made durable, and seen by a running camera.

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Outcome:
    """What became of a file. It is reported as added or updated only once that would survive a crash."""

    status: Literal["added", "updated", "unchanged", "failed"]
    document: str
    path: str
    pages: int = 0
    bare: tuple[int, ...] = ()
    """Its pages that are too bare to be recognised."""
    cause: str | None = None
    kept: str | None = None
    """The new name of the document that had this one, if the file shares no page with it."""
    cropped: bool = False
    """It is a photograph, of which only the sheet was indexed."""


@dataclass(frozen=True)
class Progress:
    """Work done since the last report of it."""

    pages: int
    bytes: float


class Indexing:
    def __init__(
        self,
        writer: Writer,
        pins: Pins,
        spec: MethodSpec,
        ocr: str | None,
        replacing: bool,
        template: bool | None,
        crop: bool,
    ) -> None:
        self._pins, self._template, self._crop = pins, template, crop
        self._writer, self._spec, self._ocr, self._replacing = writer, spec, ocr, replacing
        self._waiting: list[Outcome] = []
        self._since = 0.0
        self._settled: int | None = None
        """The file that is coming in, once the rest of its pages are of no use."""
        self._first = writer.next_page
        """The id of the first page of the file that is coming in."""
        self._bare: list[int] = []
        self._scanned = False

    def run(self, sources: Iterable[Source], pool: Pool) -> Iterator[Outcome | Progress]:
        sources = under_known_names(sources, self._writer.catalogue)
        jobs = pool.map(list_pages, starmap(self._plan, enumerate(sources)))
        for chunk in pool.map(partial(prepare, self._spec, self._ocr, self._crop), self._chunks(jobs)):
            job = chunk.job
            share = (chunk.stop - chunk.start) / len(job.pages) if job.pages else 1
            yield Progress(len(chunk.pages), job.source.size * share)
            if chunk.start == 0 and self._is_due(job):
                yield from self._commit()
            if self._settled != job.number and (outcome := self._take(chunk)):
                if outcome.status != "failed" and self._template is not None:
                    self._writer.mark_template(outcome.document, self._template)
                if outcome.status == "failed":
                    yield outcome
                elif outcome.status == "unchanged":
                    if all(other.document != outcome.document for other in self._waiting):
                        self._relocate_pins(outcome)  # The run that changed it may have been killed.
                    yield outcome
                else:
                    self._since = self._since if self._waiting else time.monotonic()
                    self._waiting.append(outcome)
                self._first, self._bare, self._scanned = self._writer.next_page, [], False
                if self._is_due(job):
                    yield from self._commit()
        yield from self._commit(final=True)

    def _is_due(self, job: Job) -> bool:
        """Commits fall between documents, so none is left to wait behind a long one."""
        is_long = len(job.pages) > 16 * _CHUNK_PAGES
        return bool(self._waiting) and (is_long or time.monotonic() - self._since > _COMMIT_SECONDS)

    def _commit(self, final: bool = False) -> Iterator[Outcome]:
        self._writer.commit()
        for outcome in self._waiting:
            self._relocate_pins(outcome)
            yield outcome
        self._waiting = []
        self._writer.merge(final)

    def _relocate_pins(self, outcome: Outcome) -> None:
        follow_document(self._writer, self._pins, outcome.document, quiet=outcome.status == "unchanged")

    def _plan(self, number: int, source: Source) -> Job:
        old = None if source.error else self._writer.catalogue.document(source.name)
        if old is None or self._lacks_words(old):
            return Job(number, source, error=source.error)
        untouched = (old.source, old.stamp) == (source.path, source.stamp)
        return Job(number, source, known=old.sha256, sha256=old.sha256 if untouched else "")

    def _lacks_words(self, old: Document) -> bool:
        return bool(self._ocr) and old.ocr != self._ocr

    def _chunks(self, jobs: Iterable[Job]) -> Iterator[Chunk]:
        for job in jobs:
            if not job.error and (clash := self._clash(job)):
                job = replace(job, error=clash, pages=())
            step = 1 if self._ocr else _CHUNK_PAGES
            for start in range(0, max(len(job.pages), 1), step):
                yield Chunk(job, start, min(start + step, len(job.pages)))
                if self._settled == job.number:
                    break

    def _clash(self, job: Job) -> str | None:
        old = self._writer.catalogue.document(job.source.name)
        if not old or self._replacing or old.sha256 == job.sha256 or self._in_place(old, job.source):
            return None
        both = "index both folders in one command" if "/" in old.name else "index their folders"
        return (
            f"the library already has another {old.name}{old.source and f', from {old.source}'}; "
            f"to keep both, {both}; or use --replace"
        )

    def _in_place(self, old: Document, source: Source) -> bool:
        return is_same_place(old, source.path, self._writer.catalogue.path.parent)

    def _take(self, chunk: Chunk) -> Outcome | None:
        """Store a chunk, and if it ends its file say how."""
        job, writer = chunk.job, self._writer
        source = job.source
        # A file of the same name may have come in since this one was planned.
        if cause := job.error or chunk.error or (self._clash(job) if chunk.start == 0 else None):
            self._settled = job.number
            if writer.next_page > self._first:
                writer.drop_pages(range(self._first, writer.next_page))
            return Outcome("failed", source.name, source.path, cause=cause)
        old = writer.catalogue.document(source.name)
        if old and old.sha256 == job.sha256 and chunk.start == 0 and not self._lacks_words(old):
            self._settled = job.number
            moved = self._in_place(old, source) or not os.path.exists(old.source)
            if moved and (old.source, old.stamp) != (source.path, source.stamp):
                writer.put_document(replace(old, source=source.path, stamp=source.stamp))
            return Outcome("unchanged", source.name, source.path, old.pages)
        if not job.pages:
            return Outcome("failed", source.name, source.path, cause="another file of this name replaced it")
        for number, page in enumerate(chunk.pages, chunk.start + 1):
            writer.add_page(page)
            self._scanned |= page.scanned
            if page.bare:
                self._bare.append(number)
        if chunk.stop < len(job.pages):
            return None
        count = len(job.pages)
        new = Document(self._first, source.name, count, source.path, source.stamp, job.sha256, self._ocr)
        kept = self._retire(old, new) if old else None
        writer.put_document(new)
        status: Literal["added", "updated"] = "updated" if old and not kept else "added"
        return Outcome(
            status, source.name, source.path, count, tuple(self._bare), kept=kept, cropped=chunk.cropped
        )

    def _retire(self, old: Document, new: Document) -> str | None:
        """Remove a document that has been revised. Any other may be the only copy: it gets a new name."""
        from spotter.indexing.revision import Version, shares_a_page

        catalogue, revised = self._writer.catalogue, self._replacing or old.sha256 == new.sha256
        with suppress(SpotterError):  # What is damaged is kept too.
            revised = revised or shares_a_page(
                Version(catalogue, old), Version(catalogue, new), self._scanned
            )
        if revised:
            remove_document(self._writer, self._pins, old)
            return None
        name = dated_name(old, catalogue)
        self._writer.put_document(replace(old, name=name, source=""))
        return name


def follow_document(writer: Writer, pins: Pins, name: str, quiet: bool = False) -> None:
    """Move a document's notes and pins to its present pages."""
    with _despite_pins():
        if pins.of(name) and (document := writer.catalogue.document(name)):
            from spotter.indexing.relocation import relocate_pins
            from spotter.indexing.revision import Version

            lost = relocate_pins(pins, Version(writer.catalogue, document))
            if lost and not quiet:
                log.warning(
                    "%s: %d of its notes and pins found no place in it, and are kept as lost", name, lost
                )


def remove_document(writer: Writer, pins: Pins, document: Document) -> None:
    with _despite_pins():
        if pins.of(document.name):
            from spotter.indexing.relocation import anchor_pins
            from spotter.indexing.revision import Version

            anchor_pins(pins, Version(writer.catalogue, document))
    writer.remove_document(document)


@contextmanager
def _despite_pins() -> Iterator[None]:
    """Trouble with pins must not stop a change to the documents."""
    try:
        yield
    except SpotterError as error:
        log.warning("notes and pins cannot follow their pages: %s", error)
