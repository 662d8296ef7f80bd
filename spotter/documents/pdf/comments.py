"""A PDF's comments and highlights. Like all of pdfium, for a helper process."""

import ctypes
from contextlib import ExitStack, closing

import numpy as np
import pypdfium2 as pdfium
import pypdfium2.raw as raw

from spotter.core.arrays import Box
from spotter.documents.page import Annotated, Comment
from spotter.documents.pdf.rendering import draw, opened
from spotter.documents.pdf.text import displayed, read_words

_MARKS = (raw.FPDF_ANNOT_HIGHLIGHT, raw.FPDF_ANNOT_UNDERLINE, raw.FPDF_ANNOT_SQUIGGLY)
# Links, fields and pop-ups are no comments, and a text box shows its text itself.
_OTHERS = (raw.FPDF_ANNOT_LINK, raw.FPDF_ANNOT_WIDGET, raw.FPDF_ANNOT_POPUP, raw.FPDF_ANNOT_FREETEXT)
_DRAWINGS = (
    *range(raw.FPDF_ANNOT_FREETEXT, raw.FPDF_ANNOT_HIGHLIGHT),
    raw.FPDF_ANNOT_STAMP,
    raw.FPDF_ANNOT_INK,
)


def split_page(path: str, index: int, side: int) -> Annotated:
    """The page as a screen shows it, with its comments and highlights apart from its picture."""
    with opened(path) as document, closing(document[index]) as page, ExitStack() as stack:
        comments = []
        for number in range(raw.FPDFPage_GetAnnotCount(page)):
            annotation = raw.FPDFPage_GetAnnot(page, number)
            kind, flags = raw.FPDFAnnot_GetSubtype(annotation), raw.FPDFAnnot_GetFlags(annotation)
            stack.callback(raw.FPDFPage_CloseAnnot, annotation)
            stack.callback(raw.FPDFAnnot_SetFlags, annotation, flags)  # The document stays open for others.
            text = "" if kind in _OTHERS else _contents(annotation)
            shown = not flags & raw.FPDF_ANNOT_FLAG_HIDDEN
            if shown and (text or kind in _MARKS) and (boxes := _boxes(page, annotation)):
                comments.append(Comment(boxes, text, kind in _MARKS))
            if kind in (*_MARKS, raw.FPDF_ANNOT_TEXT):
                raw.FPDFAnnot_SetFlags(annotation, flags | raw.FPDF_ANNOT_FLAG_HIDDEN)
            elif kind in _DRAWINGS:
                raw.FPDFAnnot_SetFlags(annotation, flags | raw.FPDF_ANNOT_FLAG_PRINT)
        return Annotated(draw(page, side), read_words(document, page), tuple(comments))


def _contents(annotation: object) -> str:
    text = ctypes.create_string_buffer(raw.FPDFAnnot_GetStringValue(annotation, b"Contents", None, 0))
    raw.FPDFAnnot_GetStringValue(
        annotation, b"Contents", ctypes.cast(text, ctypes.POINTER(raw.FPDF_WCHAR)), len(text)
    )
    return "\n".join(text.raw.decode("utf-16-le", "replace").rstrip("\0").splitlines()).strip()


def _boxes(page: pdfium.PdfPage, annotation: object) -> tuple[Box, ...]:
    quad, area, corners = raw.FS_QUADPOINTSF(), raw.FS_RECTF(), []
    for number in range(raw.FPDFAnnot_CountAttachmentPoints(annotation)):
        if raw.FPDFAnnot_GetAttachmentPoints(annotation, number, quad):
            corners.append([(quad.x1, quad.y1), (quad.x2, quad.y2), (quad.x3, quad.y3), (quad.x4, quad.y4)])
    if not corners and raw.FPDFAnnot_GetRect(annotation, area):
        corners.append([(area.left, area.top), (area.right, area.bottom)])
    boxes = displayed(page, np.array(corners)).clip(0, 1).round(5).tolist() if corners else []
    return tuple(tuple(box) for box in boxes if box[0] < box[2] and box[1] < box[3])
