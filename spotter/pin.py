"""A pin: something that is attached to a box on a page. Notes and highlights are pins too."""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from spotter.core.arrays import Box, Doubles

NOTE_KINDS = ("note", "highlight")
KINDS = ("pin", "answer", *NOTE_KINDS)
MEDIA = ("image", "video", "audio")
NOWHERE = (0.0, 0.0, 0.0, 0.0)


@dataclass(frozen=True)
class Pin:
    id: str
    """Unique within its document."""
    document: str
    page: int
    box: Box
    layer: str
    kind: str = "pin"
    text: str = ""
    image: Path | None = None
    video: Path | None = None
    audio: Path | None = None
    payload: Any = None
    replace: bool = False
    """Its text takes the place of the print beneath it."""
    autoplay: bool = False
    loop: bool = False
    phrase: str = ""
    """The words that it marks, where its box holds others too, as it does round a phrase that wraps."""
    lost: bool = False
    """What it was pinned to is no longer in the document. Its box is then empty."""
    quote: str = ""
    """The words that a lost pin lay on."""
    number: int = field(default=0, repr=False, compare=False)
    """Its row in the library, which is also a note's id."""
    created: float = field(default=0.0, repr=False, compare=False)
    """Seconds since 1970."""

    @property
    def files(self) -> dict[str, Path]:
        return {key: path for key in MEDIA if (path := getattr(self, key))}

    def record(self) -> dict[str, Any]:
        """An entry of a pins file, without the keys that have their usual value."""
        given = {
            each.name: value
            for each in fields(self)
            if each.compare and (value := getattr(self, each.name)) != each.default
        }
        return given | {"box": list(self.box)} | {key: str(path) for key, path in self.files.items()}


@dataclass(frozen=True)
class Note:
    """A pin of the kind `note` or `highlight`, as the calls and routes for notes give it."""

    id: int
    document: str
    page: int
    box: Box
    text: str
    kind: str
    created: float
    lost: bool = False
    quote: str = ""
    phrase: str = ""

    @classmethod
    def of(cls, pin: Pin) -> "Note":
        return cls(pin.number, *(getattr(pin, each.name) for each in fields(cls)[1:]))


class PagePins:
    """The pins that lie on one page, arranged for the questions of every frame."""

    def __init__(self, pins: Sequence[Pin] = ()) -> None:
        self._pins = {pin.id: pin for pin in pins}
        self._ids = np.array(list(self._pins), object)
        self._boxes = np.array([pin.box for pin in self]).reshape(-1, 4)

    def __len__(self) -> int:
        return len(self._pins)

    def __iter__(self) -> Iterator[Pin]:
        return iter(self._pins.values())

    def __getitem__(self, pin: str) -> Pin:
        return self._pins[pin]

    @cached_property
    def version(self) -> int:
        """Differs between two sets of pins."""
        return zlib.crc32(ascii(list(self)).encode())

    def within(self, region: Doubles) -> tuple[str, ...]:
        """The ids of those that overlap a convex polygon: no side of either separates the two."""
        if len(region) < 3:
            return ()
        sides = np.roll(region, -1, axis=0) - region
        axes = np.vstack([np.eye(2), sides[:, ::-1] * (1, -1)]).T
        low, high, extent = self._boxes[:, :2], self._boxes[:, 2:], region @ axes
        middle, reach = (low + high) / 2 @ axes, (high - low) / 2 @ np.abs(axes)
        overlaps = (middle + reach >= extent.min(axis=0)) & (middle - reach <= extent.max(axis=0))
        return tuple(self._ids[overlaps.all(axis=1)])

    def at(self, point: Sequence[float] | Doubles) -> str | None:
        """The id of the smallest that holds a point of the page."""
        low, high = self._boxes[:, :2], self._boxes[:, 2:]
        holding = np.flatnonzero(((low <= point) & (high >= point)).all(axis=1))
        return self._ids[holding[(high - low)[holding].prod(axis=1).argmin()]] if len(holding) else None


NO_PINS = PagePins()


def usual_layer(kind: str) -> str:
    return "notes" if kind in NOTE_KINDS else f"{kind}s"
