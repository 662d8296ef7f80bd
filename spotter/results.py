"""The records that users get: a page seen in a frame, and a frame's result."""

import itertools
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from spotter.core.arrays import Box, Doubles, Gray
from spotter.geometry.warp import Warp
from spotter.pin import NO_PINS, PagePins

State = Literal["found", "tracked", "held"]


class PageName(NamedTuple):
    document: str
    page: int


class Tip(NamedTuple):
    """The end of a finger or a pen that lies over a page."""

    frame: tuple[float, float]
    page: tuple[float, float]
    resting: bool
    """It has come to rest to point. That holds until it moves on, other than slowly along a line."""


class Pointer(NamedTuple):
    """A tip, and what it points at."""

    frame: tuple[float, float]
    page: tuple[float, float]
    resting: bool
    word: str | None
    word_box: Box | None
    pin: str | None

    def record(self) -> dict[str, Any]:
        frame, page = [round(float(x), 2) for x in self.frame], [round(float(u), 5) for u in self.page]
        box = self.word_box and list(self.word_box)
        return self._asdict() | {"frame": frame, "page": page, "resting": bool(self.resting), "word_box": box}


@dataclass(frozen=True, eq=False)
class Spot:
    """A confirmed page and where it lies.

    Page coordinates are fractions, (0, 0) at the top left corner and (1, 1) at the bottom right. Frame
    coordinates are pixels, with centres at whole numbers.
    """

    id: str
    document: str
    page: int
    state: State
    confidence: float
    alternatives: tuple[PageName, ...]
    warp: Warp = field(repr=False)
    size: tuple[int, int] = field(repr=False)
    """Width and height of the frame."""
    hidden: Gray | None = field(default=None, repr=False)
    """A small picture stretched over the page: 255 where a hand or a pen hides it. None if nothing does."""
    tip: Tip | None = None
    pointer: Pointer | None = None
    pins: tuple[str, ...] = ()
    """The ids of the pins that are in view."""
    pinned: PagePins = field(default=NO_PINS, repr=False)
    """All of the page's pins, by their ids."""

    @property
    def homography(self) -> Doubles:
        """Maps page fractions to frame pixels."""
        return self.warp.normalised

    @property
    def mirrored(self) -> bool:
        return self.warp.mirrored

    @cached_property
    def outline(self) -> Doubles:
        """The page's corners in the frame, clipped to what lies in front of the camera."""
        return self.warp.outline()

    @cached_property
    def region(self) -> Doubles:
        """The polygon of the page that the frame shows."""
        return self.warp.region(self.size)

    def to_frame(self, points: ArrayLike) -> Doubles:
        """Map page fractions, of any shape (..., 2), to frame pixels, following bent paper."""
        return self.warp.to_frame(points)

    def to_page(self, points: ArrayLike) -> Doubles:
        """Map frame pixels, of any shape (..., 2), to page fractions, following bent paper."""
        return self.warp.to_page(points)

    def record(self) -> dict[str, Any]:
        pointer = self.pointer and self.pointer.record()
        return {
            "id": self.id,
            "document": self.document,
            "page": self.page,
            "state": self.state,
            "confidence": round(self.confidence, 3),
            "mirrored": self.mirrored,
            "alternatives": [name._asdict() for name in self.alternatives],
            "homography": self.homography.round(7).tolist(),
            "outline": self.outline.round(2).tolist(),
            "region": self.region.round(5).tolist(),
            **({"pins": list(self.pins), "pointer": pointer} if self.pinned else {}),
        }


@dataclass(frozen=True, eq=False)
class Similar:
    """A page that most of the view fits, but whose print differs."""

    document: str
    page: int
    differences: tuple[Box, ...]
    """Where, in page fractions."""
    warp: Warp = field(repr=False)

    @property
    def homography(self) -> Doubles:
        return self.warp.normalised

    def record(self) -> dict[str, Any]:
        boxes, homography = [list(box) for box in self.differences], self.homography.round(7).tolist()
        return {"document": self.document, "page": self.page, "homography": homography, "differences": boxes}


class Spots(list[Spot]):
    """The pages in a frame, largest in view first, and beside them those that are only `similar`."""

    def __init__(self, spots: Iterable[Spot] = (), similar: Iterable[Similar] = ()) -> None:
        super().__init__(spots)
        self.similar = tuple(similar)


def area_in_frame(spot: Spot) -> float:
    x, y = spot.to_frame(spot.region).T
    return abs(float(x @ np.roll(y, 1) - y @ np.roll(x, 1))) / 2


def by_area(spots: list[Spot]) -> list[Spot]:
    """Largest in view first."""
    return sorted(spots, key=area_in_frame, reverse=True) if len(spots) > 1 else spots


def ids_from(frame: Gray) -> Iterator[str]:
    """Named after a frame's pixels: a file gives the same ids each time, and a camera new ones each run."""
    prefix = zlib.crc32(frame[:: len(frame) // 32 + 1].tobytes())
    return (f"{prefix >> 8:06x}-{n}" for n in itertools.count(1))


@dataclass(frozen=True)
class Result:
    """What one frame showed."""

    source: str
    frame: int
    time: float
    size: tuple[int, int]
    ms: float
    spots: tuple[Spot, ...]
    age: float | None = None
    """For a live source, the milliseconds since the frame arrived."""
    similar: tuple[Similar, ...] = ()

    def record(self) -> dict[str, Any]:
        """The form that goes to JSON, MQTT and the browser."""
        return {
            "source": self.source,
            "frame": self.frame,
            "time": round(self.time, 6),
            "size": list(self.size),
            "ms": round(self.ms, 3),
            **({} if self.age is None else {"age": round(self.age, 3)}),
            "spots": [spot.record() for spot in self.spots],
            "similar": [page.record() for page in self.similar],
        }
