"""Reads a file's pages, whatever its format."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import PurePath
from typing import Any

from spotter.core.arrays import Colour
from spotter.core.processes import Crashed, isolated
from spotter.documents.discovery import CONVERSIONS
from spotter.documents.page import Annotated, RenderedPage, Resolution, Unreadable

_VIDEOS = (".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".ts", ".mts", ".mpg", ".mpeg", ".wmv", ".3gp")


def content_hash(path: str) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@dataclass(frozen=True)
class Reader:
    """Reads the pages of a PDF or a picture file. Its methods raise Unreadable."""

    path: str
    is_pdf: bool

    @classmethod
    def of(cls, path: str) -> "Reader":
        with open(path, "rb") as file:
            start = file.read(1024)
        # Scanners and downloads give files the wrong suffix often enough.
        is_picture = start.startswith((b"\xff\xd8", b"\x89PNG", b"II*\0", b"MM\0*"))
        suffix = PurePath(path).suffix.lower()
        is_pdf = not is_picture and (b"%PDF-" in start or suffix == ".pdf")
        if suffix in CONVERSIONS and not (is_picture or is_pdf):
            raise Unreadable(f"not a PDF or an image; convert it first, as with {CONVERSIONS[suffix]}")
        if suffix in _VIDEOS and not (is_picture or is_pdf):
            raise Unreadable("a video, not a document; to find pages in it, use `spotter watch`")
        return cls(path, is_pdf)

    def list_pages(self) -> Sequence[int]:
        """For each page, the number by which to ask for it."""
        return self._call("list_pages")

    def read_page(self, index: int, resolution: Resolution, crop: bool = False) -> RenderedPage:
        """With `crop`, a photograph of a sheet on a desk gives only the sheet."""
        return self._call("read_page", index, resolution, *[crop] * (not self.is_pdf))

    def draw_page(self, index: int, side: int) -> Colour:
        return self._call("draw_page", index, side)

    def split_page(self, index: int, side: int) -> Annotated:
        """Only for a PDF."""
        return self._call("split_page", index, side, module="pdf.comments")

    def _call(self, function: str, *arguments: object, module: str = "pdf.rendering") -> Any:
        if not self.is_pdf:
            return _run("images", function, self.path, *arguments)
        try:
            return isolated(_run, module, function, self.path, *arguments)
        except Crashed:
            raise Unreadable("the PDF renderer crashed or hung") from None


def _run(module: str, function: str, *arguments: object) -> Any:
    """By name, so that only a helper process loads pdfium, and only a picture loads Pillow."""
    read: Callable[..., Any] = getattr(import_module(f"spotter.documents.{module}"), function)
    return read(*arguments)
