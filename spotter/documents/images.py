"""Picture files: the one place where they become pixels."""

import io
import os
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import BinaryIO

import cv2
import numpy as np
import pillow_heif
from PIL import Image, ImageOps, UnidentifiedImageError

from spotter.core.arrays import Colour, Gray
from spotter.documents.page import (
    MAX_PIXELS,
    RenderedPage,
    Resolution,
    Unreadable,
    check_size,
    page_of_picture,
)
from spotter.errors import SpotterError
from spotter.imaging.convert import stretch_contrast, to_eight_bits
from spotter.imaging.resize import resized, sized
from spotter.imaging.tint import pack_colour
from spotter.scanning.photographs import has_white_border, photographed_page

_FORMATS = ("JPEG", "PNG", "TIFF", "WEBP", "HEIF", "AVIF", "BMP", "GIF", "JPEG2000", "PPM")
_LEAST_SCAN_DPI = 99  # Cameras and screenshots say 72 or 96, which tells nothing of the paper.
_SUBFILE_TYPE = 254  # The TIFF tag whose lowest bit marks a thumbnail.
_END_OF_JPEG = b"\xff\xd9"
_LARGE = 50_000_000  # Pixels. Decoding more on every core at once could exhaust memory.
_LARGEST_PHOTOGRAPH = 3000  # Pixels on the long side that are enough to cut a sheet from.
_one_large = threading.Lock()

pillow_heif.register_heif_opener(thumbnails=False)
if Image.MAX_IMAGE_PIXELS:
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)
warnings.filterwarnings("ignore", module=r"PIL\.(TiffImagePlugin|Image)$")  # Faults are raised as errors.


def read_image(source: str | os.PathLike[str] | bytes, max_pixels: int = MAX_PIXELS) -> Gray:
    """A picture file, or its first page, in grey and the right way up. Raises SpotterError."""
    return np.array(_read(source, max_pixels, "L").convert("L"))


def read_colour(source: str | os.PathLike[str] | bytes, max_pixels: int = MAX_PIXELS) -> Colour:
    return _bgr(_read(source, max_pixels, "RGB"))


def read_transparent(source: str | os.PathLike[str] | bytes, max_pixels: int) -> tuple[Colour, str]:
    """A picture in BGRA, and the name of its format. Raises Unreadable."""
    with _opened(source) as image:
        kind = image.format or ""
        check_size(image.width, image.height, max_pixels)
        ImageOps.exif_transpose(image, in_place=True)
        shown = image if image.has_transparency_data else _displayed(image, max_pixels)
        return np.asarray(
            cv2.cvtColor(np.asarray(shown.convert("RGBA")), cv2.COLOR_RGBA2BGRA), np.uint8
        ), kind


def _read(source: str | os.PathLike[str] | bytes, max_pixels: int, mode: str) -> Image.Image:
    try:
        with _opened(source) as image:
            image.draft(mode, None)  # Spares decoding the colours of a JPEG that is wanted in grey.
            return _displayed(image, max_pixels)
    except Unreadable as error:
        raise SpotterError(f"{'the image' if isinstance(source, bytes) else source}: {error}") from None


def list_pages(path: str) -> list[int]:
    """The frames that are pages. Only a TIFF has several: other formats' are animations or previews."""
    with _opened(path) as image:
        if image.format != "TIFF":
            return [image.tell()]
        frames = []
        for frame in range(getattr(image, "n_frames", 1)):
            image.seek(frame)
            if not image.getexif().get(_SUBFILE_TYPE, 0) & 1:
                frames.append(frame)
        return frames or [0]


def read_page(path: str, frame: int, _resolution: Resolution, crop: bool = False) -> RenderedPage:
    with _opened(path) as image, _one_large if image.width * image.height > _LARGE else nullcontext():
        image.seek(frame)
        dpi = float(image.info.get("dpi", (0, 0))[0])
        shown = _displayed(image, MAX_PIXELS)
        gray = np.asarray(shown if shown.mode == "L" else shown.convert("L"))
        # A camera writes one picture to a file, and never in one bit.
        if crop and not frame and image.mode != "1" and not has_white_border(gray):
            small = shown.reduce(max(max(shown.size) // _LARGEST_PHOTOGRAPH, 1))
            if (sheet := photographed_page(_bgr(small))) is not None:
                return page_of_picture(sheet)
        if image.mode == "1":  # Jagged edges would pass for fine print.
            gray = cv2.GaussianBlur(gray, (3, 3), 0.6)
        colour = b""
        if shown.mode == "RGB":
            small = shown.reduce(max(max(shown.size) // 600, 1))
            colour = pack_colour(_bgr(small), shown.width / shown.height)
    height, width = gray.shape
    mm = (width * 25.4 / dpi, height * 25.4 / dpi) if dpi >= _LEAST_SCAN_DPI else None
    return RenderedPage(stretch_contrast(gray), colour, mm=mm)


def draw_page(path: str, frame: int, side: int) -> Colour:
    with _opened(path) as image:
        image.seek(frame)
        shown = _displayed(image, MAX_PIXELS)
        small = shown.reduce(max(max(shown.size) // (2 * side), 1))
        return resized(_bgr(small), sized(shown.width / shown.height, side))


def _bgr(image: Image.Image) -> Colour:
    return np.asarray(cv2.cvtColor(np.asarray(image.convert("RGB")), cv2.COLOR_RGB2BGR), np.uint8)


@contextmanager
def _opened(source: str | os.PathLike[str] | bytes) -> Iterator[Image.Image]:
    try:
        with io.BytesIO(source) if isinstance(source, bytes) else open(source, "rb") as file:
            image = Image.open(file, formats=_FORMATS)
            yield _with_end_marker(image, file) if image.format == "JPEG" else image
    except Unreadable:
        raise
    except UnidentifiedImageError:
        raise Unreadable("not an image, or a damaged one") from None
    except Image.DecompressionBombError:
        raise Unreadable(f"larger than the limit of {MAX_PIXELS:,} pixels") from None
    except MemoryError:
        raise Unreadable("too large for this machine's memory") from None
    except Exception as error:  # Decoders raise errors of every kind at damaged data.
        cause = getattr(error, "strerror", None) or f"damaged image ({' '.join(str(error).split())})"
        raise Unreadable(cause) from None


def _with_end_marker(image: Image.Image, file: BinaryIO) -> Image.Image:
    """Some cameras leave the marker out. The data is whole if bytes put after it change no pixel."""
    file.seek(0)
    data = file.read()
    if _END_OF_JPEG in data[data.rfind(b"\xff\xda") :]:
        return image
    check_size(image.width, image.height)
    ended = [io.BytesIO(data.removesuffix(b"\xff") + more + _END_OF_JPEG) for more in (b"", b"\x55" * 64)]
    plain, padded = (Image.open(each, formats=_FORMATS) for each in ended)
    return plain if plain.tobytes() == padded.tobytes() else image


def _displayed(image: Image.Image, max_pixels: int) -> Image.Image:
    """As a viewer shows it on white, in mode L or RGB."""
    check_size(image.width, image.height, max_pixels)
    across, down = image.info.get("dpi", (0, 0))
    is_fax = image.mode == "1" and 195 < across < 210 and 95 < down < 105  # Its pixels are twice as tall.
    ImageOps.exif_transpose(image, in_place=True)
    if image.mode[0] in "IF":  # Pillow's own conversion would clip at 255.
        return Image.fromarray(to_eight_bits(np.asarray(image)))
    mode = "L" if image.mode in ("1", "L", "LA") else "RGB"
    if image.has_transparency_data:
        ink = image.convert(f"{mode}A")
        image = Image.new(mode, image.size, "white")
        image.paste(ink, mask=ink)
    elif image.mode != mode:
        image = image.convert(mode)
    return image.resize((image.width, round(image.height * across / down))) if is_fax else image
