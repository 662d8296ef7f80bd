"""Sheets on a desk, a pinhole camera above it, and the exact mapping between the two.

Desk coordinates are inches: x to the right, y down, and z into the desk.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from spotter.core.arrays import Doubles, Image
from spotter.evaluation.simulation.relief import Relief
from spotter.geometry.warp import Warp

Mapping = Callable[[Doubles], ArrayLike]

_FOCAL = 0.9  # Of the frame's long side: a webcam's 58 degrees.
_BENT = 0.4  # The share of a curled page's width that is not flat.
_MARGIN = 0.08  # The share of each side of a page that is not its body.
_PROFILE = np.linspace(0, 1, 1025)  # Fine enough that the chords are within 0.001 px of the curve.
_FAR = 1e3  # Page widths to which the profile is continued, so that points off the page stay off it.


def project(homography: NDArray[Any], points: ArrayLike) -> Doubles:
    mapped = np.asarray(points, float) @ homography[:, :2].T + homography[:, 2]
    return mapped[..., :2] / mapped[..., 2:]


def _turn(x: float, y: float, z: float) -> Doubles:
    """The rotation about an axis whose length is the angle in degrees."""
    return np.asarray(cv2.Rodrigues(np.radians([x, y, z]))[0], float)


@dataclass(frozen=True, eq=False)
class Sheet:
    """A page lying on the desk."""

    page: Image
    inches: float = 11
    """The long side."""
    centre: tuple[float, float] = (0, 0)
    angle: float = 0
    """Degrees clockwise."""
    curl: float = 0
    """Degrees by which the paper has turned down where it meets the spine."""
    spine: Literal["left", "right"] = "left"
    relief: Relief | None = None

    @property
    def extent(self) -> Doubles:
        """Width and height in inches."""
        return np.array(self.page.shape[1::-1]) * self.inches / max(self.page.shape[:2])

    def at(self, x: float, y: float) -> tuple[float, float]:
        """The place on the desk of a point in page fractions, to aim at."""
        place = self.placement @ (x, y, 0, 1)
        return float(place[0]), float(place[1])

    @cached_property
    def placement(self) -> Doubles:
        """Maps (x and y in page fractions, depth in inches, 1) to the desk."""
        matrix = np.eye(4)
        matrix[:3, :3] = _turn(0, 0, self.angle) * (*self.extent, 1)
        matrix[:2, 3] = self.centre - matrix[:2, :2] @ (0.5, 0.5)
        return matrix

    @cached_property
    def profile(self) -> tuple[Doubles, Doubles, Doubles]:
        """The cross-section: fractions along the paper, the fractions they lie over, and depth in inches."""
        slope = math.radians(self.curl) * np.clip(1 - (_PROFILE[1:] + _PROFILE[:-1]) / 2 / _BENT, 0, 1) ** 2
        lost, depth = (
            np.append(np.cumsum(step[::-1])[::-1], 0) * _PROFILE[1]
            for step in (1 - np.cos(slope), np.sin(slope) * self.extent[0])
        )
        along, over = np.r_[-_FAR, _PROFILE, _FAR], np.r_[-_FAR, _PROFILE + lost, _FAR]
        depth = np.pad(depth, 1, "edge")
        if self.spine == "left":
            return along, over, depth
        return 1 - along[::-1], 1 - over[::-1], depth[::-1]


def open_book(left: Image, right: Image, *, inches: float = 11, curl: float = 45) -> list[Sheet]:
    """Two pages that meet at a spine through the desk's origin."""
    sheets = Sheet(left, inches, curl=curl, spine="right"), Sheet(right, inches, curl=curl, spine="left")
    spines = sheets[0].profile[1][-2], sheets[1].profile[1][1]
    return [replace(sheet, centre=(-sheet.at(x, 0.5)[0], 0)) for sheet, x in zip(sheets, spines, strict=True)]


@dataclass(frozen=True)
class Viewpoint:
    """Where the camera is. Angles are in degrees."""

    aim: tuple[float, float] = (0, 0)
    """The place on the desk at the centre of the frame."""
    dpi: float = 120
    tilt: float = 0
    azimuth: float = 0
    """The direction on the desk of the axis of tilt."""
    roll: float = 0

    def matrix(self, size: tuple[int, int]) -> Doubles:
        """The 3x4 projection from the desk to frame pixels."""
        focal, azimuth = _FOCAL * max(size), math.radians(self.azimuth)
        lens = np.array([[focal, 0, (size[0] - 1) / 2], [0, focal, (size[1] - 1) / 2], [0, 0, 1]])
        turn = _turn(0, 0, self.roll) @ _turn(self.tilt * math.cos(azimuth), self.tilt * math.sin(azimuth), 0)
        distance = focal / self.dpi
        return lens @ np.column_stack([turn, (0, 0, distance) - turn @ (*self.aim, 0)]) / distance


class Lens(NamedTuple):
    """Barrel distortion and a rolling shutter's skew, as in `View`."""

    distortion: float = 0
    skew: float = 0

    def offset(self, pixels: Doubles, size: tuple[int, int]) -> Doubles:
        """From frame pixels to where a pinhole camera would have shown the same."""
        centred = pixels - (np.array(size) - 1) / 2
        radius = np.minimum((centred**2).sum(-1, keepdims=True) / (np.hypot(*size) / 2) ** 2, 1.5)
        down = centred[..., 1:] / size[1]
        return np.asarray(
            centred * self.distortion * radius + self.skew * size[1] * (down + down**2) * (1, 0)
        )


def _undo(offset: Callable[[Doubles], Doubles], moved: Doubles) -> Doubles:
    """The points that `offset` moves to these."""
    points = moved
    for _ in range(8):
        points = moved - offset(points)
    return points


@dataclass(frozen=True, eq=False)
class Truth:
    """Exactly where a sheet lies in a frame."""

    sheet: Sheet
    viewpoint: Viewpoint
    size: tuple[int, int]
    lens: Lens | None = None

    @property
    def planar(self) -> bool:
        """Whether the homography is the whole truth."""
        return not (self.sheet.curl or self.sheet.relief or self.lens)

    @cached_property
    def _matrix(self) -> Doubles:
        return self.viewpoint.matrix(self.size) @ self.sheet.placement

    @property
    def homography(self) -> Doubles:
        """Maps page fractions to frame pixels. On a curled sheet it holds for the flat part."""
        return self._matrix[:, [0, 1, 3]]

    @property
    def region(self) -> Doubles:
        """The polygon of the page that the frame shows, taking the paper as flat."""
        return Warp(self.homography).region(self.size)

    def to_frame(self, points: ArrayLike) -> Doubles:
        """Map page fractions, of any shape (..., 2), to frame pixels, following the curl."""
        places, relief, lens = np.asarray(points, float), self.sheet.relief, self.lens
        x, y = np.moveaxis(places + relief.at(places) if relief else places, -1, 0)
        along, over, depth = self.sheet.profile
        placed = np.stack([np.interp(x, along, over), y, np.interp(x, along, depth), np.ones_like(x)], -1)
        mapped = placed @ self._matrix.T
        pixels = mapped[..., :2] / mapped[..., 2:]
        return _undo(lambda each: lens.offset(each, self.size), pixels) if lens else pixels

    def to_page(self, points: ArrayLike) -> Doubles:
        """Map frame pixels, of any shape (..., 2), to page fractions, following the curl."""
        pixels = np.asarray(points, float)
        places = self._to_paper(pixels + self.lens.offset(pixels, self.size) if self.lens else pixels)
        return _undo(self.sheet.relief.at, places) if self.sheet.relief else places

    def _to_paper(self, pixels: Doubles) -> Doubles:
        flat = project(np.linalg.inv(self.homography), pixels)
        if not self.sheet.curl:
            return flat
        # The paper bends in x alone, so where a ray crosses the desk's plane in x settles where it hits.
        eye = -np.linalg.solve(self._matrix[:, :3], self._matrix[:, 3])
        along, over, depth = self.sheet.profile
        reach = 1 - depth / eye[2]
        crossing = eye[0] + (over - eye[0]) / reach
        if self.sheet.spine == "left":  # The flat part hides paper that has turned away from the camera.
            crossing = np.minimum.accumulate(crossing[::-1])[::-1]
        else:
            crossing = np.maximum.accumulate(crossing)
        x = np.interp(flat[..., 0], crossing, along)
        y = eye[1] + (flat[..., 1] - eye[1]) * np.interp(flat[..., 0], crossing, reach)
        return np.stack([x, y], -1)

    def body(self) -> Doubles:
        """Points of the page, inside its margins, spread evenly over the part of the frame that shows it."""
        return visible_body(self.to_page(frame_grid(self.size)))

    def error(self, mapping: Mapping) -> float:
        """The median distance in pixels, over the visible body, between `mapping` and the truth."""
        return median_error(self.body(), self.to_frame, mapping)


def frame_grid(size: tuple[int, int], count: int = 40) -> Doubles:
    return np.stack(np.meshgrid(np.linspace(0, size[0] - 1, count), np.linspace(0, size[1] - 1, count)), -1)


def visible_body(points: Doubles) -> Doubles:
    """Those of the page fractions that are inside the margins, or on the page at all if none is."""
    outward = np.abs(points - 0.5).max(-1)
    inner = outward <= 0.5 - _MARGIN
    return points[inner if inner.any() else outward <= 0.5]


def median_error(points: Doubles, truth: Mapping, mapping: Mapping) -> float:
    if not len(points):
        return math.inf
    return float(np.median(np.linalg.norm(np.asarray(mapping(points)) - truth(points), axis=-1)))
