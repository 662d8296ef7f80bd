"""The words and links of a PDF page, with boxes on the page as displayed."""

import ctypes
import math
import re
import statistics
from collections import deque
from collections.abc import Iterator
from contextlib import closing
from itertools import repeat

import numpy as np
import pypdfium2 as pdfium
import pypdfium2.raw as raw
from numpy.typing import NDArray

from spotter.core.arrays import Doubles, Integers, Singles
from spotter.documents.words import GLUE, HAN, HIRAGANA, KATAKANA, Link, pack_words

_HYPHENS = "\x02\ufffe"  # How pdfium marks a hyphen that ends a line.
# Chinese and Japanese have no spaces, so their words end at punctuation or a change of script.
_WORD = re.compile(
    rf"([^\s\x00-\x1f\ufffe{HAN}{HIRAGANA}{KATAKANA}]+[{_HYPHENS}]?"
    rf"|(?:[{HAN}]{{1,8}}[{HIRAGANA}]*|[{KATAKANA}]+|[{HIRAGANA}]+)[、。，：；！？）」』]*)"
)
_LIGATURES = dict(enumerate(("ff", "fi", "fl", "ffi", "ffl"), 0xFB00)) | dict.fromkeys(
    map(ord, _HYPHENS), "-"
)

# The same function on bare addresses, which takes a third of the time: it is called twice a word.
_char_box = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_int, ctypes.c_void_p)(
    ctypes.cast(raw.FPDFText_GetLooseCharBox, ctypes.c_void_p).value or 0
)


def read_words(document: pdfium.PdfDocument, page: pdfium.PdfPage) -> bytes:
    """Packed, or empty if the page has neither words nor links."""
    with closing(_upright_text(page)) as layer:
        pieces = _WORD.split(_characters(layer))  # Gap, word, gap, ... word, gap.
        ends = np.cumsum(list(map(len, pieces)))
        firsts, lasts = ends[:-1:2], ends[1::2] - 1
        rectangles = _char_boxes(layer, np.stack([firsts, lasts], axis=1).ravel())
    boxes = displayed(page, rectangles.reshape(-1, 4, 2))
    # Text that is cropped away is not on the page.
    shown = ((boxes[:, 2:] > 0) & (boxes[:, :2] < 1)).all(axis=1) & (boxes[:, 2:] > boxes[:, :2]).any(axis=1)
    kept: list[str] = []
    for word, gap, keep in zip(pieces[1::2], pieces[2::2], np.ravel(shown).tolist(), strict=True):
        after = " " if gap == " " else "\n" if "\n" in gap or word[-1] in _HYPHENS else " " if gap else GLUE
        if keep:
            kept += word, after
        elif kept and after == "\n":
            kept[-1] = after
    text = "".join(kept)
    if not text.isascii() or "\x02" in text:
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        for code, letters in _LIGATURES.items():
            text = text.replace(chr(code), letters)
    links = list(_links(document, page))
    return pack_words(text, boxes[shown], links) if text or links else b""


def _upright_text(page: pdfium.PdfPage) -> pdfium.PdfTextPage:
    """pdfium sorts text as it is displayed, which reverses the lines of a page that lies on its side."""
    layer, shown = page.get_textpage(), page.get_rotation()
    count = raw.FPDFText_CountChars(layer)
    samples = (
        index for index in range(0, count, count // 16 + 1) if not raw.FPDFText_IsGenerated(layer, index)
    )
    turns = [round(raw.FPDFText_GetCharAngle(layer, index) * 2 / math.pi) for index in samples]
    upright = -90 * statistics.mode(turns) % 360 if turns else shown
    if upright != shown:
        layer.close()
        page.set_rotation(upright)
        layer = page.get_textpage()
        page.set_rotation(shown)
    return layer


def _characters(layer: pdfium.PdfTextPage) -> str:
    """One UTF-16 unit for each of pdfium's character indices."""
    count = max(raw.FPDFText_CountChars(layer), 0)
    units = np.zeros(2 * count + 1, np.uint16)
    if raw.FPDFText_GetText(layer, 0, count, units.ctypes.data_as(raw.FPDF_WIDESTRING)) != count + 1:
        # It has left characters out, so its positions are not the indices.
        codes = np.fromiter(map(raw.FPDFText_GetUnicode, repeat(layer.raw), range(count)), np.uint32, count)
        return codes.clip(0, 0x10FFFF).astype("<u4").tobytes().decode("utf-32-le", "surrogatepass")
    return units[:count].astype("<u4").tobytes().decode("utf-32-le", "surrogatepass")


def _char_boxes(layer: pdfium.PdfTextPage, indices: Integers) -> Singles:
    boxes = np.zeros((len(indices), 4), np.float32)
    places = range(boxes.ctypes.data, boxes.ctypes.data + boxes.nbytes, 16)
    deque(map(_char_box, repeat(ctypes.cast(layer.raw, ctypes.c_void_p)), indices.tolist(), places), 0)
    return boxes


def displayed(page: pdfium.PdfPage, points: NDArray[np.floating]) -> Doubles:
    """The box in page fractions round each row of points in PDF space, whatever the rotation and crop."""
    x, y = ctypes.c_double(), ctypes.c_double()
    corners = []
    for across, down in ((0, 0), (1, 0), (0, 1)):
        raw.FPDF_DeviceToPage(page, 0, 0, 1, 1, 0, across, down, x, y)
        corners.append((x.value, y.value))
    origin, right, bottom = np.array(corners)
    fractions = (points.swapaxes(0, 1) - origin) @ np.linalg.inv([right - origin, bottom - origin])
    return np.hstack([fractions.min(axis=0), fractions.max(axis=0)])


def _links(document: pdfium.PdfDocument, page: pdfium.PdfPage) -> Iterator[Link]:
    position, link, area = ctypes.c_int(0), raw.FPDF_LINK(), raw.FS_RECTF()
    corners, targets = [], []
    while raw.FPDFLink_Enumerate(page, position, ctypes.byref(link)):
        target = _target(document, link)
        if any(target) and raw.FPDFLink_GetAnnotRect(link, area):
            corners.append([(area.left, area.top), (area.right, area.bottom)])
            targets.append(target)
    if targets:
        for box, target in zip(displayed(page, np.array(corners)).clip(0, 1).tolist(), targets, strict=True):
            if box[0] < box[2] and box[1] < box[3]:
                yield Link(tuple(box), *target)


def _target(document: pdfium.PdfDocument, link: object) -> tuple[str | None, int | None]:
    action = raw.FPDFLink_GetAction(link)
    kind = raw.FPDFAction_GetType(action) if action else raw.PDFACTION_GOTO
    if kind == raw.PDFACTION_URI:
        address = ctypes.create_string_buffer(raw.FPDFAction_GetURIPath(document, action, None, 0))
        raw.FPDFAction_GetURIPath(document, action, address, len(address))
        return address.value.decode(errors="replace"), None
    if kind == raw.PDFACTION_GOTO and (place := raw.FPDFLink_GetDest(document, link)):
        return None, raw.FPDFDest_GetDestPageIndex(document, place) + 1 or None
    return None, None
