"""A simulated camera with exact ground truth.

`shoot` takes one frame and `clip` a hand-held sequence. For anything else, lay out a `Scene`:

    scene = Scene([Sheet(first), Sheet(second, centre=(9, 0), angle=5)], VIEWS["handheld"], rng)
    pan = (scene.shot(Viewpoint(aim=(x, 0), dpi=110)) for x in np.linspace(0, 9, 60))
    swapped = scene.shot(Viewpoint(dpi=110), sheets=[Sheet(third)])
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.typing import ArrayLike

from spotter.core.arrays import Doubles, Image
from spotter.evaluation.simulation import degradation, scenery, stationery
from spotter.evaluation.simulation.aiming import aim, sway
from spotter.evaluation.simulation.geometry import Lens, Mapping, Sheet, Truth, Viewpoint, open_book, project
from spotter.evaluation.simulation.hands import PlacedHand
from spotter.evaluation.simulation.paper import PIXEL_SIGMA, covers_frame, draw_sheet
from spotter.evaluation.simulation.relief import relief
from spotter.evaluation.simulation.views import SITUATIONS, VIEWS, View, draw, draw_if_any

__all__ = [
    "SITUATIONS",
    "VIEWS",
    "Scene",
    "Sheet",
    "Shot",
    "View",
    "Viewpoint",
    "clip",
    "desk",
    "open_book",
    "shoot",
]

_EXPOSURE = 1 / 50  # Seconds, as under room light.


@dataclass(frozen=True, eq=False)
class Shot:
    """A frame and the truth of each sheet. The properties and methods are those of the first sheet."""

    image: Image
    truths: tuple[Truth, ...]
    time: float = 0
    blur: float = 0
    """The sigma, in pixels, of defocus and smear together."""
    hand: tuple[float, float] | None = None
    """Its bearing and its reach, for `scenery.draw_hand`."""

    @property
    def homography(self) -> Doubles:
        return self.truths[0].homography

    def to_frame(self, points: ArrayLike) -> Doubles:
        return self.truths[0].to_frame(points)

    def to_page(self, points: ArrayLike) -> Doubles:
        return self.truths[0].to_page(points)

    def error(self, mapping: Mapping) -> float:
        return self.truths[0].error(mapping)


class Scene:
    """Sheets on a desk, later ones on top, under conditions that are drawn once from a view's ranges.

    Frames are BGR if any of the sheets is, and grey otherwise. `desk` picks one of `scenery.DESKS`.
    """

    def __init__(
        self, sheets: Sequence[Sheet], view: View, rng: np.random.Generator, *, desk: int | None = None
    ) -> None:
        self.sheets, self.view, self._rng = sheets, view, rng
        self._colour = any(sheet.page.ndim == 3 for sheet in sheets)
        self._desk, self._lay = int(rng.integers(scenery.DESKS)) if desk is None else desk, rng.random(3)
        self._defocus = math.sqrt(max(draw(view.defocus, rng) ** 2 - PIXEL_SIGMA**2, 0))
        self._noise = draw(view.noise, rng)
        self._quality = draw(view.quality, rng) if view.quality else None
        self._hand = rng.uniform(0, 2 * math.pi), rng.uniform(0.65, 0.95)
        light = degradation.lighting(view.size, draw(view.exposure, rng), draw(view.shadow, rng), rng)
        if depth := draw_if_any(view.stripes, rng):
            stripes = degradation.stripes(view.size, depth, draw(view.period, rng), view.moire, rng)
            light = np.asarray(cv2.multiply(light, stripes, scale=1 / 255))
        self._light = self._in_colour(light)
        share = draw_if_any(view.glare, rng)
        self._glare = self._in_colour(degradation.glare(view.size, share, rng)) if share else None
        lens = Lens(draw_if_any(view.distortion, rng), draw_if_any(view.skew, rng))
        self._lens, self._combing = lens if any(lens) else None, draw_if_any(view.combing, rng)

    def _in_colour(self, grey: Image) -> Image:
        return np.asarray(cv2.cvtColor(grey, cv2.COLOR_GRAY2BGR)) if self._colour else grey

    def shot(
        self,
        viewpoint: Viewpoint,
        *,
        sheets: Sequence[Sheet] | None = None,
        smear: tuple[float, float] | None = None,
        time: float = 0,
        hands: Sequence[PlacedHand] = (),
    ) -> Shot:
        """One frame, with fresh noise. `smear`, in pixels, is drawn from the view's range if not given."""
        size = self.view.size
        truths = tuple(
            Truth(sheet, viewpoint, size, self._lens) for sheet in (self.sheets if sheets is None else sheets)
        )
        if any(map(covers_frame, truths)):
            frame = np.zeros_like(self._light)
        else:
            frame = scenery.draw_desk(self._desk, self._lay, viewpoint, size, colour=self._colour)
        for truth in truths:
            draw_sheet(frame, truth)
        for placed in hands:
            placed.paint(frame, viewpoint.matrix(size)[:, [0, 1, 3]])
        bearing, reach = self._hand
        hand = (
            (bearing + 0.15 * math.sin(1.3 * time), reach + 0.1 * math.sin(2 * time))
            if self.view.hand
            else None
        )
        if hand:
            scenery.draw_hand(frame, *hand)
        if smear is None:
            length, angle = draw(self.view.smear, self._rng), self._rng.uniform(0, math.pi)
            smear = length * math.cos(angle), length * math.sin(angle)
        frame = degradation.blur(frame, self._defocus, smear)
        frame = degradation.expose(frame, self._light, self._noise, self._rng)
        if self._glare is not None:
            frame = np.asarray(cv2.add(frame, cv2.multiply(~frame, self._glare, scale=1 / 255)))
        frame = frame if self._quality is None else degradation.compress(frame, self._quality)
        frame = degradation.interlace(frame, self._combing) if self._combing else frame
        return Shot(
            frame, truths, time, math.hypot(self._defocus, PIXEL_SIGMA, math.hypot(*smear) / 12**0.5), hand
        )

    def smear(self, now: Viewpoint, then: Viewpoint, seconds: float) -> tuple[float, float]:
        """The smear of a camera that moves between two viewpoints in that time, within the view's range."""
        size = self.view.size
        moved = project(then.matrix(size)[:, [0, 1, 3]], now.aim) - (np.array(size) - 1) / 2
        length = float(np.linalg.norm(moved)) + 1e-9
        x, y = moved / length * np.clip(length * _EXPOSURE / seconds, *self.view.smear)
        return x, y


def _lay_out(page: Image, view: View, rng: np.random.Generator, inches: float) -> tuple[Scene, Viewpoint]:
    sheet = Sheet(page, inches, curl=draw(view.curl, rng), spine="left" if rng.random() < 0.5 else "right")
    shown = (
        stationery.from_behind(page, rng)
        if view.back
        else stationery.in_dark_mode(page, rng)
        if view.dark
        else page
    )
    folded = relief(view.folds, view.creases, rng) if view.folds or view.creases else None
    sheets = [replace(sheet, page=folded.shade(shown) if folded else shown, relief=folded)]
    sheets += [stationery.cover(view.cover, sheet, rng)] if view.cover else []
    return Scene(sheets, view, rng), aim(sheet, view, rng)


def shoot(page: Image, view: View, rng: np.random.Generator, *, page_inches: float = 11) -> Shot:
    """One frame of a page, grey or BGR and at any resolution, whose long side is `page_inches`."""
    scene, viewpoint = _lay_out(page, view, rng, page_inches)
    return scene.shot(viewpoint)


def clip(
    page: Image,
    view: View,
    rng: np.random.Generator,
    frames: int,
    fps: float = 30,
    *,
    page_inches: float = 11,
) -> Iterator[Shot]:
    """Consecutive frames from a camera in the hand, or on its stand if the view is fixed."""
    scene, rest = _lay_out(page, view, rng, page_inches)
    moved = sway(view, rng)
    for frame in range(frames):
        now, then = moved(rest, frame / fps), moved(rest, (frame + 1) / fps)
        yield scene.shot(now, smear=scene.smear(now, then, 1 / fps), time=frame / fps)


def desk(size: tuple[int, int], rng: np.random.Generator) -> Image:
    """A grey frame, of that width and height, with no page in it."""
    view = View(size)
    viewpoint = Viewpoint((0, 0), draw((60, 180), rng), draw(view.tilt, rng), *rng.uniform(0, 360, 2))
    return Scene([], view, rng).shot(viewpoint).image
