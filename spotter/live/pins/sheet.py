"""Draws a page's pins on one transparent sheet, which every output then lays over the paper.

Pictures here are BGRA with premultiplied alpha, so that resampling leaves no dark fringes.
"""

import logging
import math
from collections.abc import Sequence
from contextlib import closing
from functools import cached_property
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from spotter.core.arrays import Box
from spotter.documents.images import read_transparent
from spotter.errors import SpotterError
from spotter.imaging.resize import sized
from spotter.library import Library
from spotter.live.pins.typesetting import typeset
from spotter.pin import NOTE_KINDS, Pin
from spotter.pinning.media import MAX_PIXELS
from spotter.reading.text import page_text
from streams.errors import StreamError
from streams.files import read_frames
from streams.frame import Pixels

log = logging.getLogger(__name__)

Bgra = tuple[int, int, int, int]

_MARKS = {"highlight": (10, 214, 255, 96), "note": (10, 159, 255, 46)}
_NOTE_EDGE = (0, 140, 240, 255)
_PLATE, _INK, _WHITE = (232, 252, 255, 244), (42, 32, 23, 255), (255, 255, 255, 255)
_ACCENT, _HOTSPOT = (102, 122, 11, 255), (165, 214, 18, 150)
# Of the page's long side:
_LARGEST_TEXT, _BADGE, _EDGE = 0.045, 0.04, 0.001
_PAD = 0.002  # So that a mark's edge does not cut through the letters.
_PAPER_SIDE = 600  # Pixels of the page in which the colour beneath a pin is looked up.
_PLAY = [(0.39, 0.29), (0.73, 0.5), (0.39, 0.71)]
_SPEAKER = [(0.24, 0.41), (0.37, 0.41), (0.54, 0.27), (0.54, 0.73), (0.37, 0.59), (0.24, 0.59)]


def lay(under: Any, over: Any) -> None:
    """In place, on BGR or on BGRA."""
    channels = under.shape[2]
    through = cv2.merge([~cv2.extractChannel(over, 3)] * channels)
    colour = over if channels == 4 else cv2.cvtColor(over, cv2.COLOR_BGRA2BGR)
    under[:] = cv2.add(colour, cv2.multiply(under, through, scale=1 / 255))


def _tinted(cover: Any, colour: Bgra) -> Any:
    alpha = cv2.multiply(cover, np.full_like(cover, colour[3]), scale=1 / 255)
    return cv2.merge([*(cv2.convertScaleAbs(alpha, alpha=level / 255) for level in colour[:3]), alpha])


def _plate(size: tuple[int, int], fill: Bgra, edge: Bgra | None = None, thickness: int = 0) -> Any:
    solid = np.full((1, 1), 255, np.uint8)
    plate = np.tile(_tinted(solid, edge or fill), (size[1], size[0], 1))
    plate[thickness : size[1] - thickness, thickness : size[0] - thickness] = _tinted(solid, fill)
    return plate


def _badge(side: int, is_sound: bool) -> Any:
    fine = 4 * side
    disc, sign = np.zeros((2, fine, fine), np.uint8)
    cv2.circle(disc, (fine // 2, fine // 2), fine // 2 - 1, 255, -1)
    cv2.fillPoly(sign, [(np.array(_SPEAKER if is_sound else _PLAY) * fine).astype(np.int32)], 255)
    for radius in (fine // 8, fine // 4) if is_sound else ():
        cv2.ellipse(sign, (fine * 13 // 25, fine // 2), (radius, radius), 0, -45, 45, 255, max(fine // 20, 1))
    lay(badge := _tinted(disc, _ACCENT), _tinted(sign, _WHITE))
    return cv2.resize(badge, (side, side), interpolation=cv2.INTER_AREA)


def _picture(pin: Pin, path: Path, size: tuple[int, int]) -> Any:
    """A video's first frame stands for it while it is not playing."""
    try:
        if path == pin.image:
            picture = cv2.cvtColor(read_transparent(path, MAX_PIXELS)[0], cv2.COLOR_RGBA2mRGBA)
        else:
            with closing(read_frames(path)) as frames:
                picture = cv2.cvtColor(next(frames).bgr, cv2.COLOR_BGR2BGRA)
    except (SpotterError, StreamError, StopIteration) as error:
        log.warning("the pin %s cannot be drawn (%s); run `spotter check`", pin.id, error)
        return None
    shrinks = picture.shape[1] >= size[0] or picture.shape[0] >= size[1]
    return cv2.resize(picture, size, interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR)


class Sheet:
    """Raises Missing if the page has been removed."""

    def __init__(self, library: Library, document: str, page: int, pins: Sequence[Pin]) -> None:
        self._library, self._name = library, (document, page)
        info = library.page(document, page)
        self._side, self._size = info.sharp_side, sized(info.aspect, info.sharp_side)
        self._edge = round(_EDGE * self._side)
        self.pixels: Pixels = np.zeros((*self._size[::-1], 4), np.uint8)
        for pin in pins:
            if pin.kind in NOTE_KINDS:
                self._mark(pin)
            else:
                self._place(self._content(pin, self._extent(pin.box)), pin.box)

    def png(self) -> bytes:
        return cv2.imencode(".png", cv2.cvtColor(self.pixels, cv2.COLOR_mRGBA2RGBA))[1].tobytes()

    def _extent(self, box: Box) -> tuple[int, int]:
        width, height = np.rint(np.subtract(box[2:], box[:2]) * self._size).clip(1).astype(int).tolist()
        return width, height

    def _place(self, picture: Any, box: Box) -> None:
        """To a fraction of a pixel, which a camera that comes close magnifies."""
        low, high = np.multiply(box[:2], self._size), np.multiply(box[2:], self._size)
        left, top = (math.floor(max(edge, 0)) for edge in low)
        place = self.pixels[top : math.ceil(high[1]), left : math.ceil(high[0])]
        if place.size:
            scale = (high - low) / picture.shape[1::-1]
            matrix = np.column_stack([np.diag(scale), low - (left, top) + (scale - 1) / 2])
            lay(place, cv2.warpAffine(picture, matrix, place.shape[1::-1]))

    def _mark(self, pin: Pin) -> None:
        edge = _NOTE_EDGE if pin.kind == "note" else None
        for left, top, right, bottom in page_text(self._library, *self._name).boxes_of(pin.phrase, pin.box):
            box = left - _PAD, top - _PAD, right + _PAD, bottom + _PAD
            self._place(_plate(self._extent(box), _MARKS[pin.kind], edge, self._edge), box)

    def _content(self, pin: Pin, size: tuple[int, int]) -> Any:
        """With a picture or a video, the text only describes it."""
        picture = _picture(pin, path, size) if (path := pin.image or pin.video) else None
        if picture is None and pin.replace:
            picture = self._replacement(pin, size)
        elif picture is None and pin.text.strip():
            picture = _plate(size, _PLATE, _ACCENT, self._edge)
            self._write(picture, pin.text, _INK, min(min(size) // 8, 6 * self._edge), centred=True)
        elif picture is None:
            picture = _plate(size, (0, 0, 0, 0), _HOTSPOT, self._edge)
        if (pin.video or pin.audio) and (side := min(round(_BADGE * self._side), min(size) * 2 // 3)):
            rim = side // 4
            lay(
                picture[-side - rim : size[1] - rim, -side - rim : size[0] - rim], _badge(side, not pin.video)
            )
        return picture

    def _write(self, plate: Any, text: str, ink: Bgra, margin: int, centred: bool) -> None:
        place = plate[margin : len(plate) - margin, margin : plate.shape[1] - margin]
        cover = typeset(text, place.shape[1], len(place), round(_LARGEST_TEXT * self._side), centred)
        lay(place, _tinted(cover, ink))

    @cached_property
    def _paper(self) -> Pixels:
        return self._library.picture(*self._name, _PAPER_SIDE)

    def _replacement(self, pin: Pin, size: tuple[int, int]) -> Any:
        """On the colour of the paper beneath, which is that of most of the box."""
        left, top, right, bottom = (np.array(pin.box) * np.tile(self._paper.shape[1::-1], 2)).astype(int)
        beneath = self._paper[max(top - 1, 0) : bottom + 2, max(left - 1, 0) : right + 2].reshape(-1, 3)
        ordered = beneath[beneath.sum(axis=1).argsort()]
        is_light = ordered[len(ordered) // 2].mean() > 110
        blue, green, red = ordered[len(ordered) * (4 if is_light else 1) // 5].tolist()
        plate = _plate(size, (blue, green, red, 255))
        self._write(plate, pin.text, _INK if is_light else _WHITE, 0, centred=False)
        return plate
