"""Writes a PDF a page at a time: a picture, its words as invisible text, and the writing on top."""

import re
import unicodedata
import zlib
from collections.abc import Iterable, Sequence
from typing import BinaryIO, NamedTuple

import cv2
import numpy as np

from spotter.core.arrays import Colour
from spotter.core.outputs import Kind
from spotter.documents.words import Word

_HEADER = b"%PDF-1.4\n% captured by spotter\n%\xe2\xe3\xcf\xd3\n"
CAPTURE = Kind.starting("capture of spotter's", r"%PDF-1\.4\n% captured by spotter\n")
_CATALOGUE, _PAGES, _OUTLINE = 1, 2, 3
_FIRST_CODE, _CODES = 33, 94  # Courier has a glyph for each of these, and all are 0.6 em wide.


class Page(NamedTuple):
    """Its parts are the bodies of PDF objects."""

    title: str
    points: tuple[float, float]
    picture: bytes
    words: Sequence[Word]
    writing: bytes | None


def _stream(data: bytes, entries: str = "") -> bytes:
    return f"<<{entries} /Length {len(data)}>>\nstream\n".encode() + data + b"\nendstream"


def image_object(picture: Colour, lossless: bool = False) -> bytes:
    """In whichever form is smaller: print deflates well, and photographs do not."""
    blue, green, red = cv2.split(picture)
    is_grey = not lossless and not cv2.norm(blue, green) and not cv2.norm(red, green)
    forms = {"FlateDecode": zlib.compress((green if is_grey else cv2.merge([red, green, blue])).tobytes(), 2)}
    if not lossless:
        forms["DCTDecode"] = cv2.imencode(
            ".jpg", green if is_grey else picture, [cv2.IMWRITE_JPEG_QUALITY, 90]
        )[1].tobytes()
    form = min(forms, key=lambda name: len(forms[name]))
    size, space = f"/Width {picture.shape[1]} /Height {len(picture)}", "Gray" if is_grey else "RGB"
    return _stream(
        forms[form], f"/Subtype /Image {size} /ColorSpace /Device{space} /BitsPerComponent 8 /Filter /{form}"
    )


def picture_of(lossless: bytes) -> Colour:
    """The reverse of `image_object`."""
    head, _, data = lossless.partition(b"\nstream\n")
    width, height = map(int, re.findall(rb"\d+", head)[:2])
    rgb = np.frombuffer(zlib.decompressobj().decompress(data), np.uint8).reshape(height, width, 3)
    return np.asarray(cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR), np.uint8)


def _hex(text: str) -> str:
    """Text goes into the file only in this form, so none of it can be taken for syntax."""
    return text.encode("utf-16-be", "replace").hex()


class _Objects:
    def __init__(self, file: BinaryIO) -> None:
        self._file, self.offsets = file, [0] * (_OUTLINE + 1)
        file.write(_HEADER)

    def add(self, body: bytes | str, number: int | None = None) -> str:
        """Gives a reference to it."""
        if number is None:
            number = len(self.offsets)
            self.offsets.append(0)
        self.offsets[number] = self._file.tell()
        self._file.writelines(
            [b"%d 0 obj\n" % number, body.encode() if isinstance(body, str) else body, b"\nendobj\n"]
        )
        return f"{number} 0 R"


def write_pdf(file: BinaryIO, pages: Iterable[Page]) -> None:
    """There must be at least one page. Each gets a bookmark."""
    objects = _Objects(file)
    written = [(_page(objects, page), page.title) for page in pages]
    first, last = len(objects.offsets), len(objects.offsets) + len(written) - 1
    for number, (page, title) in enumerate(written, first):
        links = f"/Prev {number - 1} 0 R " * (number > first) + f"/Next {number + 1} 0 R " * (number < last)
        objects.add(f"<</Title <feff{_hex(title)}> /Parent {_OUTLINE} 0 R {links}/Dest [{page} /Fit]>>")
    objects.add(f"<</Type /Outlines /First {first} 0 R /Last {last} 0 R /Count {len(written)}>>", _OUTLINE)
    objects.add(
        f"<</Type /Pages /Kids [{' '.join(page for page, _ in written)}] /Count {len(written)}>>", _PAGES
    )
    root = objects.add(f"<</Type /Catalog /Pages {_PAGES} 0 R /Outlines {_OUTLINE} 0 R>>", _CATALOGUE)
    count, table = len(objects.offsets), "".join(f"{at:010} 00000 n \n" for at in objects.offsets[1:])
    trailer = f"trailer\n<</Size {count} /Root {root}>>\nstartxref\n{file.tell()}\n%%EOF\n"
    file.write(f"xref\n0 {count}\n0000000000 65535 f \n{table}{trailer}".encode())


def _page(objects: _Objects, page: Page) -> str:
    width, height = page.points
    letters = sorted({letter for word in page.words for letter in word.text})
    fonts = "".join(
        f"/F{start // _CODES} {_font(objects, letters[start : start + _CODES])} "
        for start in range(0, len(letters), _CODES)
    )
    images, content = f"/Page {objects.add(page.picture)}", f"q {width:.2f} 0 0 {height:.2f} 0 0 cm /Page Do "
    if page.writing:  # Multiplied, as ink is, so that a highlighter leaves the print black.
        images, content = f"{images} /Writing {objects.add(page.writing)}", f"{content}/Ink gs /Writing Do "
    codes = {letter: divmod(place, _CODES) for place, letter in enumerate(letters)}
    content += f"Q\nBT 3 Tr\n{''.join(_word(word, codes, width, height) for word in page.words)}ET"
    contents = objects.add(_stream(zlib.compress(content.encode()), "/Filter /FlateDecode"))
    resources = f"/XObject <<{images}>> /Font <<{fonts}>> /ExtGState <</Ink <</BM /Multiply>>>>"
    box = f"/MediaBox [0 0 {width:.2f} {height:.2f}]"
    return objects.add(
        f"<</Type /Page /Parent {_PAGES} 0 R {box} /Resources <<{resources}>> /Contents {contents}>>"
    )


def _font(objects: _Objects, letters: Sequence[str]) -> str:
    """Its glyphs are never drawn, so a standard font stands for any script."""
    pairs = "".join(
        f"<{code:02x}> <{_hex(letter)}>\n" for code, letter in enumerate([" ", *letters], _FIRST_CODE - 1)
    )
    unicode = (
        "/CIDInit /ProcSet findresource begin 12 dict begin begincmap\n"
        "/CIDSystemInfo <</Registry (Adobe) /Ordering (UCS) /Supplement 0>> def\n"
        "/CMapName /Adobe-Identity-UCS def /CMapType 2 def\n"
        "1 begincodespacerange <00> <ff> endcodespacerange\n"
        f"{len(letters) + 1} beginbfchar\n{pairs}endbfchar\n"
        "endcmap CMapName currentdict /CMap defineresource pop end end"
    )
    table = objects.add(_stream(unicode.encode()))
    return objects.add(f"<</Type /Font /Subtype /Type1 /BaseFont /Courier /ToUnicode {table}>>")


def _word(word: Word, codes: dict[str, tuple[int, int]], width: float, height: float) -> str:
    left, top, right, bottom = np.multiply(word.box, (width, height, width, height)).tolist()
    across, down, text = max(right - left, 0.1), max(bottom - top, 0.1), word.text
    if any(unicodedata.bidirectional(letter) in ("R", "AL") for letter in text):
        text = text[::-1]  # Readers take a PDF's letters to be in the order in which they stand.
    if len(text) > 2 and down > 2 * across:
        place = 0.0, -down / 0.6 / len(text), across, 0.0, left + 0.2 * across, height - top
    else:
        place = across / 0.6 / len(text), 0, 0, down, left, height - bottom + 0.2 * down
    runs: list[tuple[int, bytearray]] = []
    for font, code in map(codes.__getitem__, text):
        runs += [] if runs and runs[-1][0] == font else [(font, bytearray())]
        runs[-1][1].append(_FIRST_CODE + code)
    runs[-1][1].extend(b"" if word.glued else b" ")
    shown = "".join(f"/F{font} 1 Tf <{run.hex()}> Tj " for font, run in runs)
    return f"{' '.join(f'{n:.3f}' for n in place)} Tm {shown}\n"
