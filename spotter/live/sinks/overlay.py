"""Draws on a frame each page's outline and name, and a thumbnail with its spotted region.

What does not move is prepared once, and a frame is touched only where something is drawn.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from spotter.errors import SpotterError
from spotter.live.sinks.lettering import lettering
from spotter.pin import Pin
from spotter.results import Spot
from streams.frame import Pixels

Bgr = tuple[int, int, int]
Picture = Callable[[str, int, int], Pixels]
"""A page in BGR, given its document, its number and the length of its long side."""

_ACCENTS = ((120, 205, 20), (255, 160, 40), (40, 160, 255), (220, 110, 235))  # BGR, like all colours here.
_HELD = (170, 170, 170)
_PANEL, _TEXT = (36, 28, 24), (250, 250, 250)
_NOTE, _NOTE_LETTERS = (138, 216, 255), 40
_SHADE = 0.55  # The brightness of the part of a thumbnail that is out of view.
_BITS = 4  # Fractional bits of drawn coordinates, so that a line glides where whole pixels would crawl.
_FAR = 30_000  # Pixels. Beyond lies paper near or behind the camera's plane, which has no place to be drawn.
_STEPS = np.linspace(0, 1, 32, endpoint=False)[:, None, None]  # Along a side; enough to follow a curl.
_CORNERS = np.array([[0.0, 0.0], [1, 0], [1, 1], [0, 1]])
_BORDER = (_CORNERS + _STEPS * (np.roll(_CORNERS, -1, 0) - _CORNERS)).transpose(1, 0, 2).reshape(-1, 2)
_BORDER = np.vstack([_BORDER, _BORDER[:1]])


@dataclass(frozen=True)
class _Sprite:
    pixels: np.ndarray
    cover: np.ndarray
    """How much of each pixel it hides, 0 to 1."""

    def paste(self, canvas: Pixels, x: int, y: int) -> None:
        """Moved as far as needed to lie on the canvas."""
        height, width = min(len(self.pixels), len(canvas)), min(self.pixels.shape[1], canvas.shape[1])
        x, y = max(0, min(x, canvas.shape[1] - width)), max(0, min(y, len(canvas) - height))
        place, cover = canvas[y : y + height, x : x + width], self.cover[:height, :width]
        place[:] = cv2.blendLinear(self.pixels[:height, :width], place, cover, 1 - cover)


class Overlay:
    def __init__(self, picture: Picture) -> None:
        self._picture = picture
        self._thumbnail = lru_cache(maxsize=64)(self._load)

    def __call__(self, frame: Pixels, spots: Sequence[Spot]) -> Pixels:
        """A copy with the overlay, or the frame itself if there is nothing to draw."""
        if not spots:
            return frame
        canvas = frame.copy()
        height, width = canvas.shape[:2]
        unit = _unit(canvas)
        margin = round(16 * unit)
        # By name, not by area, or the pages of an open book would keep swapping places.
        ordered = sorted(spots, key=lambda spot: (spot.document, spot.page, spot.id))
        colours = _colours(ordered)
        for spot, colour in zip(ordered, colours, strict=True):
            _outline(canvas, spot, colour, unit)
        side, right = int(min(0.36 * height, 0.6 * width / max(2, len(spots)))), width - margin
        for spot, colour in reversed(list(zip(ordered, colours, strict=True))):
            if side >= 16 and (card := self._card(spot, colour, side, unit)):
                right -= card.pixels.shape[1]
                card.paste(canvas, right, height - margin - len(card.pixels))
                right -= margin // 2
        taken: list[tuple[int, int, int, int]] = []
        for spot, colour in zip(ordered, colours, strict=True):
            more = f"  +{len(spot.alternatives)}" if spot.alternatives else ""
            label = _label(spot.document, f"page {spot.page}{more}", colour, round(22 * unit), width // 2)
            label.paste(canvas, *_place(label, spot, margin, taken))
        return canvas

    def _load(self, _sighting: str, document: str, page: int, side: int) -> tuple[Pixels, Pixels] | None:
        """The page, plain and shaded. Kept by sighting, as a document may be indexed anew meanwhile."""
        try:
            plain = self._picture(document, page, side)
        except SpotterError:  # Removed from the library since it was seen.
            return None
        return plain, np.asarray(cv2.convertScaleAbs(plain, alpha=_SHADE))

    def _card(self, spot: Spot, colour: Bgr, side: int, unit: float) -> _Sprite | None:
        if (thumbnail := self._thumbnail(spot.id, spot.document, spot.page, side)) is None:
            return None
        plain, shaded = thumbnail
        height, width = plain.shape[:2]
        page, inside, rim = shaded.copy(), np.zeros((height, width), np.uint8), round(7 * unit)
        region = spot.region * (width, height) - 0.5
        if len(region):
            cv2.fillPoly(inside, [_fixed(region)], 255, shift=_BITS)
            cv2.copyTo(plain, inside, page)
        card = np.asarray(cv2.copyMakeBorder(page, rim, rim, rim, rim, cv2.BORDER_CONSTANT, value=_PANEL))
        cv2.polylines(card, [_fixed(region + rim)], True, colour, max(1, round(2 * unit)), cv2.LINE_AA, _BITS)
        return _Sprite(card, _rounded(width + 2 * rim, height + 2 * rim, rim))


def _unit(canvas: Pixels) -> float:
    return max(0.5, min(canvas.shape[:2]) / 720)


def label_note(canvas: Pixels, spot: Spot, note: Pin) -> None:
    """A note's first words, upright beside its box."""
    x, y = spot.to_frame((note.box[2], (note.box[1] + note.box[3]) / 2)).clip(0, spot.size).tolist()
    text, size = " ".join(note.text.split()), round(15 * _unit(canvas))
    start = text[:_NOTE_LETTERS] + "…" * (len(text) > _NOTE_LETTERS)
    label = _plates(((start, _PANEL, _NOTE),), size, canvas.shape[1])
    label.paste(canvas, round(x) + size // 2, round(y) - len(label.pixels) // 2)


def _colours(spots: Sequence[Spot]) -> list[Bgr]:
    """By page number, so that a page keeps its colour while others come and go."""
    chosen: list[Bgr] = []
    for spot in spots:
        turn = [_ACCENTS[(spot.page - 1 + step) % len(_ACCENTS)] for step in range(len(_ACCENTS))]
        chosen.append(next((colour for colour in turn if colour not in chosen), turn[0]))
    return [_HELD if spot.state == "held" else colour for spot, colour in zip(spots, chosen, strict=True)]


def _fixed(points: np.ndarray) -> np.ndarray:
    return (points * (1 << _BITS)).round().astype(np.int32)


def _outline(canvas: Pixels, spot: Spot, colour: Bgr, unit: float) -> None:
    points = spot.to_frame(_BORDER)
    near = np.abs(points).max(axis=1) < _FAR
    cuts = np.flatnonzero(np.diff(near)) + 1
    lines = [_fixed(run) for run in np.split(points, cuts)[0 if near[0] else 1 :: 2]]
    cv2.polylines(canvas, lines, False, colour, max(2, round(4 * unit)), cv2.LINE_AA, _BITS)


def _place(
    label: _Sprite, spot: Spot, margin: int, taken: list[tuple[int, int, int, int]]
) -> tuple[int, int]:
    """Centred over what is seen of the page, and below any label that is there already."""
    height, width = label.cover.shape
    seen = np.clip(spot.to_frame(spot.region), 0, spot.size) if len(spot.region) else np.zeros((1, 2))
    (left, top), right = seen.min(axis=0), seen[:, 0].max()
    x = max(margin, min(round((left + right - width) / 2), spot.size[0] - margin - width))
    y = max(margin, round(top) - height - margin // 2)
    for other_y, other_x, other_width, other_height in sorted(taken):
        if other_x - width < x < other_x + other_width and other_y - height < y < other_y + other_height:
            y = other_y + other_height + margin // 4
    taken.append((y, x, width, height))
    return x, y


@lru_cache(maxsize=64)
def _rounded(width: int, height: int, radius: int) -> np.ndarray:
    x = np.maximum(np.abs(np.arange(width) - (width - 1) / 2) - (width / 2 - radius), 0)
    y = np.maximum(np.abs(np.arange(height) - (height - 1) / 2) - (height / 2 - radius), 0)
    return np.clip(radius + 0.5 - np.hypot(x, y[:, None]), 0, 1).astype(np.float32)


def _label(document: str, page: str, colour: Bgr, size: int, room: int) -> _Sprite:
    """The name on a dark ground, then the page on the outline's colour."""
    return _plates(((document, _TEXT, _PANEL), (page, _PANEL, colour)), size, room)


@lru_cache(maxsize=256)
def _plates(parts: tuple[tuple[str, Bgr, Bgr], ...], size: int, room: int) -> _Sprite:
    """Texts side by side, each with its ink and its ground."""
    halves = []
    for text, ink, ground in parts:
        cover = np.pad(lettering(text, size, room), ((size // 5,), (size * 3 // 5,)))[..., None] / 255
        halves.append(cover * ink + (1 - cover) * ground)
    pixels = np.hstack(halves).round().astype(np.uint8)
    return _Sprite(pixels, _rounded(pixels.shape[1], len(pixels), size // 3))
