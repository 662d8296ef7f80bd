"""The work that indexing hands to workers: looking a file over, and turning its pages into what is kept."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace

from spotter.documents.discovery import Source
from spotter.documents.ocr import with_recognised_words
from spotter.documents.page import RenderedPage, Resolution, Unreadable
from spotter.documents.reader import Reader, content_hash
from spotter.features.method import Method
from spotter.imaging.codec import pack_ink
from spotter.imaging.resolution import INK_PIXELS, MAX_INK_PIXELS, fit_ink
from spotter.store.method_spec import MethodSpec
from spotter.store.writer import PreparedPage

_FEWEST_FEATURES = 20  # With fewer, no view of the page gathers enough votes.


@dataclass(frozen=True)
class Job:
    """A file on its way into a library."""

    number: int
    source: Source
    known: str | None = None
    """The hash with which it need not be read again."""
    sha256: str = ""
    reader: Reader | None = None
    pages: Sequence[int] = ()
    error: str | None = None


@dataclass(frozen=True)
class Chunk:
    """Some pages of a file, from `start`. A file that needs no reading has one chunk of none."""

    job: Job
    start: int
    stop: int
    pages: Sequence[PreparedPage] = ()
    error: str | None = None
    cropped: bool = False


def list_pages(job: Job) -> Job:
    if job.error or job.sha256:
        return job
    try:
        job = replace(job, sha256=content_hash(job.source.path))
        if job.sha256 == job.known:
            return job
        reader = Reader.of(job.source.path)
        if not (pages := reader.list_pages()):
            raise Unreadable("it has no pages")
        return replace(job, reader=reader, pages=pages)
    except Exception as error:
        return replace(job, error=_cause(error))


def _cause(error: Exception) -> str:
    """Whatever a file provokes, it must cost no other file."""
    if isinstance(error, MemoryError):
        return "too large for this machine's memory"
    if isinstance(error, Unreadable):
        return str(error)
    return getattr(error, "strerror", None) or f"{type(error).__name__}: {' '.join(str(error).split())}"


def prepare(spec: MethodSpec, ocr: str | None, crop: bool, chunk: Chunk) -> Chunk:
    job, method, pages, cropped = chunk.job, spec.for_thread(), [], False
    resolution = Resolution(method.dpi, INK_PIXELS, MAX_INK_PIXELS)
    for number in range(chunk.start, chunk.stop):
        assert job.reader
        try:
            rendered = job.reader.read_page(job.pages[number], resolution, crop)
            pages.append(prepare_page(rendered, method, ocr))
            cropped |= rendered.cropped
        except Exception as error:
            place = f"page {number + 1}: " if len(job.pages) > 1 else ""
            return replace(chunk, error=place + _cause(error))
    return replace(chunk, pages=pages, cropped=cropped)


def prepare_page(rendered: RenderedPage, method: Method, ocr: str | None) -> PreparedPage:
    ink = fit_ink(rendered.gray)
    packed = pack_ink(ink)
    features = method.describe(ink if method.wants_ink else rendered.gray)
    return PreparedPage(
        features=features,
        ink=packed,
        colour=rendered.colour,
        words=with_recognised_words(rendered, ocr) if ocr else rendered.words,
        size=(ink.shape[1], ink.shape[0]),
        mm=(round(rendered.mm[0], 2), round(rendered.mm[1], 2)) if rendered.mm else None,
        label=rendered.label,
        bare=max(map(len, features.values()), default=0) < _FEWEST_FEATURES,
        digest=int.from_bytes(hashlib.sha1(packed, usedforsecurity=False).digest()[:8]) >> 1,
        scanned=rendered.scanned,
    )
