"""PDF pages. pdfium can crash and is not thread-safe, so call all of this through `processes.isolated`."""

import ctypes
import faulthandler
import io
import math
import mmap
import os
import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import lru_cache

import cv2
import numpy as np
import pypdfium2 as pdfium
import pypdfium2.raw as raw

from spotter.core.arrays import Colour, Gray
from spotter.core.processes import closers
from spotter.documents.page import RenderedPage, Resolution, Unreadable, check_size
from spotter.documents.pdf.text import read_words
from spotter.imaging.convert import stretch_contrast
from spotter.imaging.resize import sized
from spotter.imaging.tint import pack_colour

_FINELY_PIXELS = 4e6  # A larger page is shrunk to make its ink, or has print too large to need it.
_PAGE_SECONDS = 120  # A page that takes longer has hung the renderer.
_PAGES_PER_OPENING = 200  # pdfium keeps all that it has parsed until the document is closed.
_OPEN_DOCUMENTS = 3  # The next files are looked over while this one is read.
_AS_PRINTED = raw.FPDF_ANNOT | raw.FPDF_PRINTING  # The camera sees paper, which has no screen-only notes.
_CAUSES = {
    raw.FPDF_ERR_PASSWORD: "the PDF is password-protected",
    raw.FPDF_ERR_SECURITY: "the PDF is encrypted in an unsupported way",
}


_documents: dict[object, tuple[pdfium.PdfDocument, int]] = {}
"""Those that stay open from call to call, with their uses, the latest last."""


def _document(path: str) -> pdfium.PdfDocument:
    status = os.stat(path)
    key = path, status.st_size, status.st_mtime_ns, status.st_ctime_ns
    document, uses = _documents.pop(key, (None, 0))
    if document is not None and uses >= _PAGES_PER_OPENING:
        document.close()
        document, uses = None, 0
    if document is None:
        document = pdfium.PdfDocument(path)
        document.init_forms()
        if document.formenv:  # Fields are tinted on a screen, but not on paper.
            raw.FPDF_RemoveFormFieldHighlight(document.formenv)
    _documents[key] = document, uses + 1
    if len(_documents) > _OPEN_DOCUMENTS:
        _documents.pop(next(iter(_documents)))[0].close()
    return document


def _close_documents() -> None:
    while _documents:
        _documents.popitem()[1][0].close()


closers.append(_close_documents)


@contextmanager
def opened(path: str) -> Iterator[pdfium.PdfDocument]:
    with open(os.devnull, "w") as nowhere:
        faulthandler.dump_traceback_later(_PAGE_SECONDS, file=nowhere, exit=True)
        try:
            yield _document(path)
        except pdfium.PdfiumError as error:
            raise Unreadable(_CAUSES.get(error.err_code, "not a PDF, or a damaged one")) from None
        except OSError as error:
            raise Unreadable(error.strerror or "cannot be read") from None
        finally:
            faulthandler.cancel_dump_traceback_later()


def list_pages(path: str) -> range:
    with opened(path) as document:
        return range(len(document))


def read_page(path: str, index: int, resolution: Resolution) -> RenderedPage:
    with opened(path) as document, closing(document[index]) as page:
        unit = _user_unit(path, document, index)
        width, height = (side * unit for side in page.get_size())
        drawn = resolution.pixels(width * height)
        scanned = _scan_pixels(page, drawn)
        pixels = min(max(scanned or drawn, resolution.fewest), resolution.most)
        scale = math.sqrt(pixels / (width * height))
        size = max(round(width * scale), 1), max(round(height * scale), 1)
        gray, picture = _render_gray(page, *size, finely=not scanned and pixels < _FINELY_PIXELS)
        return RenderedPage(
            stretch_contrast(gray),
            pack_colour(picture, width / height),
            read_words(document, page),
            (width * 25.4 / 72, height * 25.4 / 72),
            document.get_page_label(index) or None,
            bool(scanned),
        )


def _user_unit(path: str, document: pdfium.PdfDocument, index: int) -> float:
    """Points to a unit of the page. pdfium ignores it, but writes it out in a copy of the page."""
    plain, size = _ordinary_sizes(document, path), document.get_page_size(index)
    if plain is not None and size in plain:
        return 1.0
    with closing(pdfium.PdfDocument.new()) as copy:
        copy.import_pages(document, [index])
        copy.save(saved := io.BytesIO())
    found = re.search(rb"/UserUnit\s*(\d*\.?\d+)", saved.getvalue())
    unit = float(found[1]) if found and 0 < float(found[1]) <= 75_000 else 1.0
    if plain is not None and unit == 1:
        plain.add(size)
    return unit


@lru_cache(_OPEN_DOCUMENTS)
def _ordinary_sizes(_document: pdfium.PdfDocument, path: str) -> set[tuple[float, float]] | None:
    """The page sizes seen so far with no unit of their own, or None if the file plainly has units."""
    with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        return None if content.find(b"/UserUnit") >= 0 else set()


def draw_page(path: str, index: int, side: int) -> Colour:
    with opened(path) as document, closing(document[index]) as page:
        return draw(page, side)


def draw(page: pdfium.PdfPage, side: int) -> Colour:
    width, height = page.get_size()
    return np.ascontiguousarray(_render(page, *sized(width / height, side))[..., :3])


def _render_gray(page: pdfium.PdfPage, width: int, height: int, finely: bool) -> tuple[Gray, Colour]:
    """pdfium snaps glyphs to whole rows. Averaging twice as many halves the error that tracking would see."""
    picture = _render(page, width, 2 * height if finely else height)
    gray = cv2.cvtColor(picture, cv2.COLOR_BGRA2GRAY)
    if finely:
        gray = cv2.addWeighted(gray[::2], 0.5, gray[1::2], 0.5, 0)
        if _has_text(page):  # It also rounds them down to a third of a pixel across: a sixth on average.
            gray[:, 1:] = cv2.addWeighted(gray[:, 1:], 5 / 6, gray[:, :-1], 1 / 6, 0)
    return np.asarray(gray, np.uint8), picture


def _has_text(page: pdfium.PdfPage) -> bool:
    count = raw.FPDFPage_CountObjects(page)
    kinds = [
        raw.FPDFPageObj_GetType(raw.FPDFPage_GetObject(page, i)) for i in range(0, count, count // 16 + 1)
    ]
    return 4 * kinds.count(raw.FPDF_PAGEOBJ_PATH) <= 3 * len(kinds)


def _render(page: pdfium.PdfPage, width: int, height: int) -> Colour:
    """In BGRx, the only format in which pdfium places glyphs to a third of a pixel across."""
    pixels = np.full((height, width, 4), 255, np.uint8)
    bitmap = raw.FPDFBitmap_CreateEx(width, height, raw.FPDFBitmap_BGRx, pixels.ctypes.data, 4 * width)
    if not bitmap:
        raise Unreadable("a page is too large to draw")
    raw.FPDF_RenderPageBitmap(bitmap, page, 0, 0, width, height, 0, _AS_PRINTED)
    if page.formenv:
        _show_fields_as_printed(page)
        raw.FPDF_FFLDraw(page.formenv, bitmap, page, 0, 0, width, height, 0, _AS_PRINTED)
    raw.FPDFBitmap_Destroy(bitmap)
    return pixels


def _show_fields_as_printed(page: pdfium.PdfPage) -> None:
    """pdfium draws a form's fields for a screen, whatever it is asked."""
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        field = raw.FPDFPage_GetAnnot(page, index)
        if raw.FPDFAnnot_GetSubtype(field) == raw.FPDF_ANNOT_WIDGET:
            flags = raw.FPDFAnnot_GetFlags(field) & ~raw.FPDF_ANNOT_FLAG_NOVIEW
            unprinted = 0 if flags & raw.FPDF_ANNOT_FLAG_PRINT else raw.FPDF_ANNOT_FLAG_HIDDEN
            raw.FPDFAnnot_SetFlags(field, flags | unprinted)
        raw.FPDFPage_CloseAnnot(field)


def _scan_pixels(page: pdfium.PdfPage, drawn: float) -> float:
    """The page's size at the resolution of a scan that fills most of it, or 0."""
    count, area = raw.FPDFPage_CountObjects(page), math.prod(page.get_size())
    width, height, matrix = ctypes.c_uint(), ctypes.c_uint(), raw.FS_MATRIX()
    pixels = 0.0
    for index in {0, 1, count - 1} & set(range(count)):  # A scan lies under or over its recognised text.
        item = raw.FPDFPage_GetObject(page, index)
        if raw.FPDFImageObj_GetImagePixelSize(item, width, height) and raw.FPDFPageObj_GetMatrix(
            item, matrix
        ):
            check_size(width.value, height.value)
            covered = abs(matrix.a * matrix.d - matrix.b * matrix.c) / area
            if covered > 0.5:
                pixels = max(pixels, width.value * height.value / covered)
    # A coarse picture is a slide's or a poster's background, with finer print over it.
    return pixels if count == 1 or pixels > 2 * drawn else 0.0
