"""Where a person would point a camera, and how their hand would move it."""

from collections.abc import Callable
from dataclasses import replace

import cv2
import numpy as np

from spotter.evaluation.simulation.geometry import Sheet, Truth, Viewpoint
from spotter.evaluation.simulation.views import View, draw

_CELLS = 32  # Ink is looked for on a grid of this many cells each way.
_SAMPLES = 8  # Each way in a cell.
_INK_CONTRAST = 48
_CORNERS = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
_FIT_TRIES = 60  # Of the view's own range, before backing away from a sheet that is too large for it.
_HERTZ = np.array([0.13, 0.37, 1.1, 4.0])  # From the drift of an arm to the tremor of a hand.
_SWAY = np.array([1.0, 0.4, 0.08, 0.008])
_WANDER = 0.1  # Of the frame's short side.


def aim(sheet: Sheet, view: View, rng: np.random.Generator) -> Viewpoint:
    """A viewpoint within the view's ranges that looks at ink."""

    def any_viewpoint() -> Viewpoint:
        dpi, tilt, roll = (draw(span, rng) for span in (view.dpi, view.tilt, view.roll))
        return Viewpoint(sheet.centre, dpi, tilt, rng.uniform(0, 360), roll)

    viewpoint = any_viewpoint()
    if not view.whole:
        return replace(viewpoint, aim=_inked_place(sheet, min(view.size) / viewpoint.dpi, rng))
    tries = 0
    while not _fits(Truth(sheet, viewpoint, view.size)):
        tries += 1
        viewpoint = any_viewpoint() if tries < _FIT_TRIES else replace(viewpoint, dpi=0.97 * viewpoint.dpi)
    return viewpoint


def _fits(truth: Truth) -> bool:
    corners = truth.to_frame(_CORNERS)
    return bool(((corners >= 0) & (corners < truth.size)).all())


def _inked_place(sheet: Sheet, inches_in_view: float, rng: np.random.Generator) -> tuple[float, float]:
    side = _CELLS * _SAMPLES
    small = cv2.resize(sheet.page, (side, side), interpolation=cv2.INTER_NEAREST)
    cells = small.reshape(side, side, -1).min(2).reshape(_CELLS, _SAMPLES, _CELLS, _SAMPLES)
    inked = (np.ptp(cells.swapaxes(1, 2).reshape(_CELLS, _CELLS, -1), axis=2) > _INK_CONTRAST).astype(float)
    across, down = (int(cells) | 1 for cells in np.minimum(inches_in_view / sheet.extent, 1) * _CELLS)
    weights = inked * cv2.blur(inked, (across, down), borderType=cv2.BORDER_CONSTANT) ** 2 + 1e-12
    if sheet.curl:  # A curled view is about the bend, so keep that in the frame.
        weights[:, :: 1 if sheet.spine == "left" else -1][:, _CELLS * 2 // 5 :] *= 1e-3
    row, column = divmod(rng.choice(weights.size, p=weights.ravel() / weights.sum()), _CELLS)
    return sheet.at((column + rng.random()) / _CELLS, (row + rng.random()) / _CELLS)


def sway(view: View, rng: np.random.Generator) -> Callable[[Viewpoint, float], Viewpoint]:
    """Smooth hand-held motion: gives the viewpoint, at a time in seconds, of a camera held about another."""
    hertz = _HERTZ * rng.uniform(0.7, 1.3, (6, len(_HERTZ)))
    phases = rng.uniform(0, 2 * np.pi, hertz.shape)
    amount = 0 if view.fixed else 0.15 if view.whole else 1

    def moved(rest: Viewpoint, time: float) -> Viewpoint:
        x, y, zoom, tilt, azimuth, roll = amount * np.sin(2 * np.pi * hertz * time + phases) @ _SWAY
        inches = _WANDER * min(view.size) / rest.dpi
        dpi = np.clip(rest.dpi * (1 + 0.06 * zoom), min(view.dpi[0], rest.dpi), max(view.dpi[1], rest.dpi))
        tilt = np.clip(rest.tilt + 3 * tilt, min(view.tilt[0], rest.tilt), max(view.tilt[1], rest.tilt))
        place = rest.aim[0] + inches * x, rest.aim[1] + inches * y
        return Viewpoint(place, float(dpi), float(tilt), rest.azimuth + 6 * azimuth, rest.roll + 4 * roll)

    return moved
