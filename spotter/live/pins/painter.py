"""Lays pins on the paper in the frames of a recording, as static/paper.js does in a browser."""

import math
from collections.abc import Generator
from contextlib import suppress
from functools import lru_cache
from typing import Any

import cv2
import numpy as np

from spotter.core.arrays import Box, Doubles
from spotter.errors import SpotterError
from spotter.library import Library
from spotter.live.pins.events import PinEvents
from spotter.live.pins.layers import Layers
from spotter.live.pins.sheet import Sheet, lay
from spotter.live.sinks.overlay import label_note
from spotter.pin import PagePins, Pin
from spotter.results import Result, Spot
from streams.errors import StreamError
from streams.files import read_frames
from streams.frame import Frame, Pixels

_CELL = 8  # Pixels of the frame between points that are mapped exactly.
_WHOLE = (0.0, 0.0, 1.0, 1.0)
_SHEETS = 6  # Each takes about 16 MB.
_HALVINGS = 5


class _Playing:
    """A video that keeps time with the source, from when it is first drawn."""

    def __init__(self, pin: Pin) -> None:
        self.pin = pin
        self._began: float | None = None
        self._frames = self._timed()
        self._end, self._frame = 0.0, Frame.of(np.zeros((1, 1), np.uint8))

    def _timed(self) -> Generator[tuple[float, Frame]]:
        """Each frame with the time at which it ends."""
        end = 0.0
        while self.pin.video:
            start = end
            for frame in read_frames(self.pin.video):
                yield (end := start + frame.time + 1 / frame.rate), frame
            if not self.pin.loop or end == start:
                return

    def at(self, time: float) -> Pixels | None:
        """None once it has ended."""
        if self._began is None:
            self._began = time
        with suppress(StopIteration, StreamError):
            while self._end <= time - self._began + 1e-6:
                self._end, self._frame = next(self._frames)
            return np.asarray(cv2.cvtColor(self._frame.bgr, cv2.COLOR_BGR2BGRA), np.uint8)
        return None


class Painter:
    """For one source."""

    def __init__(self, library: Library, layers: Layers) -> None:
        self._library, self._layers, self._events = library, layers, PinEvents()
        self._playing: dict[tuple[str, int, str], _Playing] = {}
        self._sheet = lru_cache(_SHEETS)(self._draw)

    def __call__(self, frame: Pixels, result: Result) -> Pixels:
        """A copy with the pins, or the frame itself if none is in view."""
        self._play(result)
        spots = [spot for spot in result.spots if spot.pins]
        canvas = frame.copy() if spots else frame
        for spot in spots:
            with suppress(SpotterError):  # Removed from the library since it was seen.
                self._paint(canvas, spot, result.time)
        return canvas

    def _play(self, result: Result) -> None:
        for kind, pin, *_ in self._events.step(result):
            key = pin.document, pin.page, pin.id
            if kind == "leave":
                self._playing.pop(key, None)
            elif pin.video and (kind == "point" or pin.autoplay):
                self._playing.setdefault(key, _Playing(pin))
        for key, playing in list(self._playing.items()):
            if not self._layers.shows(playing.pin):  # One that plays by itself begins when it is revealed.
                del self._playing[key]
                if playing.pin.autoplay:
                    self._playing[key] = _Playing(playing.pin)

    def _draw(self, document: str, page: int, pinned: PagePins, shown: tuple[str, ...]) -> list[Any]:
        """The sheet, and smaller copies for a page that is far away."""
        levels = [Sheet(self._library, document, page, [pinned[pin] for pin in shown]).pixels]
        for _ in range(_HALVINGS):
            height, width = levels[-1].shape[:2]
            levels.append(_shrunk(levels[-1], width / 2, height / 2))
        return levels

    def _paint(self, canvas: Pixels, spot: Spot, time: float) -> None:
        shown = {pin.id: pin for pin in spot.pinned if self._layers.shows(pin)}
        seen = [shown[pin] for pin in spot.pins if pin in shown]
        if not seen or (view := _View.of(spot, np.array([pin.box for pin in seen]))) is None:
            return
        levels = self._sheet(spot.document, spot.page, spot.pinned, tuple(shown))
        halvings = int(math.log2(max(len(levels[0]) / view.span[1], 1)))
        over = view.sample(levels[min(halvings, _HALVINGS)], _WHOLE)
        for pin in seen:
            if playing := self._playing.get(key := (spot.document, spot.page, pin.id)):
                if (picture := playing.at(time)) is None:
                    del self._playing[key]
                else:
                    size = view.span * np.subtract(pin.box[2:], pin.box[:2])
                    lay(over, view.sample(_shrunk(picture, *size), pin.box))
        if spot.hidden is not None:
            free = view.sample(~spot.hidden, _WHOLE, cv2.BORDER_REPLICATE)
            over = cv2.multiply(over, cv2.merge([free] * 4), scale=1 / 255)
        lay(canvas[view.part], over)
        for pin in seen:
            if pin.kind == "note" and pin.text.strip():
                label_note(canvas, spot, pin)


def _shrunk(picture: Any, width: float, height: float) -> Any:
    size = np.ceil(np.minimum((width, height), picture.shape[1::-1])).clip(1).astype(int).tolist()
    return cv2.resize(picture, size, interpolation=cv2.INTER_AREA)


class _View:
    """The point of the page at each pixel of a part of the frame."""

    def __init__(self, spot: Spot, left: int, top: int, right: int, bottom: int) -> None:
        self.part = np.s_[top:bottom, left:right]
        # A cell beyond each edge lets the resized map go on linearly there.
        spans = (left, right), (top, bottom)
        axes = [np.arange(low - _CELL, high + 2 * _CELL, _CELL) + (_CELL - 1) / 2 for low, high in spans]
        coarse = spot.to_page(np.stack(np.meshgrid(*axes), axis=-1)).clip(-9, 9).astype(np.float32)
        fine = cv2.resize(coarse, None, fx=_CELL, fy=_CELL)
        self._points = fine[_CELL : _CELL + bottom - top, _CELL : _CELL + right - left]
        at, *beside = spot.to_frame(spot.region.mean(axis=0) + np.array([(0, 0), (1e-3, 0), (0, 1e-3)]))
        self.span: Doubles = np.array([math.dist(at, point) * 1e3 for point in beside]).clip(1)
        """The page's width and height in pixels, at the scale of the middle of the view."""

    @classmethod
    def of(cls, spot: Spot, boxes: Doubles) -> "_View | None":
        """The part that holds these boxes."""
        edges = zip(boxes[:, :2].min(axis=0), boxes[:, 2:].max(axis=0), strict=True)
        grid = np.stack(
            np.meshgrid(*(np.linspace(low - 0.01, high + 0.01, 17) for low, high in edges)), axis=-1
        )
        pixels = spot.to_frame(grid).reshape(-1, 2).clip(0, spot.size)
        left, top, right, bottom = *map(math.floor, pixels.min(axis=0)), *map(math.ceil, pixels.max(axis=0))
        return cls(spot, left, top, right, bottom) if left < right and top < bottom else None

    def sample(self, picture: Any, box: Box, border: int = cv2.BORDER_CONSTANT) -> Any:
        """A picture that is stretched over a box of the page, as the frame shows it."""
        scale = picture.shape[1::-1] / np.subtract(box[2:], box[:2])
        places = cv2.transform(self._points, np.column_stack([np.diag(scale), -scale * box[:2] - 0.5]))
        return cv2.remap(picture, places, None, cv2.INTER_LINEAR, borderMode=border)
