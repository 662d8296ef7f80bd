"""The work that indexing hands to workers: looking a file over, and turning its pages into what is kept."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace

from spotter.features.ink import INK_PIXELS, MAX_INK_PIXELS, fit_ink, pack_ink
from spotter.features.method import Method
from spotter.store.ocr import with_recognised_words
from spotter.store.recipe import Recipe
from spotter.store.sheet import Resolution, Sheet, Unreadable
from spotter.store.sources import Reader, Source, content_hash
from spotter.store.writer import PreparedPage

_DPI = 105  # Where body text is still legible. A method may ask for more.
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


def survey(job: Job) -> Job:
    if job.error or job.sha256:
        return job
    try:
        job = replace(job, sha256=content_hash(job.source.path))
        if job.sha256 == job.known:
            return job
        reader = Reader.of(job.source.path)
        if not (pages := reader.survey()):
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


def prepare(recipe: Recipe, ocr: str | None, chunk: Chunk) -> Chunk:
    job, method, pages = chunk.job, recipe.for_thread(), []
    resolution = Resolution(getattr(method, "dpi", _DPI), INK_PIXELS, MAX_INK_PIXELS)
    for number in range(chunk.start, chunk.stop):
        assert job.reader
        try:
            pages.append(_prepare_page(job.reader.read_page(job.pages[number], resolution), method, ocr))
        except Exception as error:
            place = f"page {number + 1}: " if len(job.pages) > 1 else ""
            return replace(chunk, error=place + _cause(error))
    return replace(chunk, pages=pages)


def _prepare_page(sheet: Sheet, method: Method, ocr: str | None) -> PreparedPage:
    ink = fit_ink(sheet.gray)
    packed = pack_ink(ink)
    features = method.describe(ink if getattr(method, "wants_ink", False) else sheet.gray)
    return PreparedPage(
        features=features,
        ink=packed,
        colour=sheet.colour,
        words=with_recognised_words(sheet, ocr) if ocr else sheet.words,
        size=(ink.shape[1], ink.shape[0]),
        mm=(round(sheet.mm[0], 2), round(sheet.mm[1], 2)) if sheet.mm else None,
        label=sheet.label,
        bare=max(map(len, features.values()), default=0) < _FEWEST_FEATURES,
        digest=int.from_bytes(hashlib.sha1(packed, usedforsecurity=False).digest()[:8]) >> 1,
        scanned=sheet.scanned,
    )
