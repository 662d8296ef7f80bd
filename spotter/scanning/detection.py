"""Which of the quadrilaterals in a picture are sheets of paper."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from spotter.core.arrays import Colour, Doubles, Flags, Singles
from spotter.scanning.lines import Edges, logarithm
from spotter.scanning.perspective import UNIT, area_of, homography_to, shape_of, shared_area
from spotter.scanning.quadrilaterals import Quadrilateral, quadrilaterals


class SheetThresholds(NamedTuple):
    least_area: float = 0.05  # Of the picture.
    cut_area: float = 0.2  # The same, for each side on which the sheet runs out of the picture.
    tiny: float = 0.12  # What is smaller must have a clear outline...
    good_support: float = 0.65  # ...with this support. With less, a sheet needs...
    some_print: float = 0.02  # ...this much print...
    filling: float = 0.75  # ...or this much of the picture.
    small: float = 0.27  # What is smaller must be in the picture whole...
    square: float = 1.17  # ...and is a sticky note or a coaster unless it is longer than this.
    longest: float = 3.2  # A sheet's long side over its short one: a receipt, or an open album.
    longest_cut: float = 2.3  # The same, if it runs out of the picture.
    skew: float = 0.2  # The cosine of its corners.
    support: float = 0.5  # The mean of its sides'.
    brighter: float = 0.02  # In log brightness: a side on which the sheet stands out from the desk.
    darker: float = 0.15  # By which a cover may be darker than the desk, and paper is not.
    cover_area: float = 0.12  # What is darker than the desk must be this large...
    cover_light: float = 90  # ...and somewhere this light, to be a cover and not a keyboard.
    tint: float = 0.2  # By which the log of a ratio of channels varies over one sheet.
    grain: float = 0.015  # The most that bare paper has...
    noise: float = 0.03  # ...unless the camera is noisy, and then the sheet needs...
    much_print: float = 0.04  # ...this much print, or a clear outline.
    least_print: float = 0.001  # Of a sheet.
    print_outside: float = 0.012  # Around a figure or a table, which is then no sheet.
    plain: float = 0.6  # The share of a picture with no edges that must be smooth and light, to be a page.


SHEETS = SheetThresholds()
_GRID = 96  # Samples across a sheet and its surroundings.
_REACH = 0.3  # Of the sheet, by which those surroundings reach out.
_PLACES = (np.arange(_GRID) + 0.5) / _GRID * (1 + 2 * _REACH) - _REACH
_OUTSIDE = np.maximum(*np.meshgrid(*[np.abs(_PLACES - 0.5) - 0.5] * 2))
"""How far each sample lies beyond the sheet's edge, in page fractions."""
_MARGIN = (_OUTSIDE < -0.01) & (_OUTSIDE > -0.06)


@dataclass(frozen=True, eq=False)
class Candidate:
    outline: Quadrilateral
    area: float
    """Its share of the picture."""
    contrast: Doubles
    """For each side, by how much the sheet is brighter than what is beside it, in log brightness."""
    printed: float
    """The share of it that is print."""
    is_smooth: bool = True
    """As paper is between its print."""
    margin: float = 1
    """The share of its margin that has the colour of its paper."""
    score: float = 0

    @property
    def corners(self) -> Doubles:
        return self.outline.corners

    @property
    def _usual_contrast(self) -> float:
        sides = self.contrast[~self.outline.cut]
        return float(np.median(sides)) if len(sides) else 0

    @property
    def stands_out(self) -> bool:
        """As paper does on most desks."""
        return self._usual_contrast > SHEETS.brighter

    @property
    def is_outlined(self) -> bool:
        """Every side is an edge, and parts it from the desk about as clearly as the others."""
        sizes = np.abs(self.contrast)
        least = np.clip(0.3 * np.median(sizes), 0.01, 0.1)
        return bool(
            self.outline.support.min() > 0.38 and self.outline.support.mean() > 0.6 and sizes.min() > least
        )

    @property
    def is_cover(self) -> bool:
        return self._usual_contrast < -SHEETS.darker


def find_candidates(edges: Edges) -> list[Candidate]:
    """The likeliest sheet first, then any other that lies beside it. Corners are in the small picture."""
    found: list[Candidate] = []
    tried: list[Doubles] = []
    for outline in quadrilaterals(edges):
        places = np.sort(outline.corners, axis=0)
        if tried and np.abs(np.array(tried) - places).max(axis=(1, 2)).min() < 5:
            continue
        tried.append(places)
        found += filter(None, [_judged(outline, edges)])
    found = [each for each in found if each.printed >= SHEETS.least_print] or found
    found.sort(key=lambda each: -each.score)
    if not found:
        return [whole] if (whole := _whole_picture(edges)) else []
    best = next((each for each in found if _lies_on(each, found[0])), found[0])
    return [best, *[each for each in found if _lies_beside(each, best)][:1]]


def _judged(outline: Quadrilateral, edges: Edges) -> Candidate | None:
    limits, cut = SHEETS, outline.cut
    area = area_of(outline.corners) / edges.size.prod()
    if area < max(limits.least_area, limits.cut_area * cut.sum()) or cut.all():
        return None
    if outline.support[~cut].mean() < limits.support or not cv2.isContourConvex(outline.corners.astype("f4")):
        return None
    aspect, skew = shape_of(outline.corners, tuple(edges.size))
    aspect = max(aspect, 1 / aspect)
    if aspect > (limits.longest_cut if cut.any() else limits.longest) or skew > limits.skew * (1 + cut.any()):
        return None
    overhang = np.abs(outline.corners / edges.size - 0.5).max() - 0.5
    if area < limits.small and (aspect < limits.square or cut.any() or overhang > 0.03):
        return None

    step = _PLACES[1] - _PLACES[0]
    to_picture = homography_to(outline.corners) @ [[step, 0, _PLACES[0]], [0, step, _PLACES[0]], [0, 0, 1]]

    def sampled(picture: NDArray[Any]) -> NDArray[Any]:
        return cv2.warpPerspective(
            picture, to_picture, (_GRID, _GRID), None, cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP
        )

    bare, marks, grain = sampled(edges.bare), sampled(edges.print), sampled(edges.grain)
    gray = cv2.cvtColor(bare, cv2.COLOR_BGR2GRAY)
    inside, around = _OUTSIDE < -0.03, (_OUTSIDE > 0.03) & (gray > 0)
    along, inner, outer = np.abs(_PLACES - 0.5) < 0.45, *np.searchsorted(_PLACES, (0.02, -0.04))
    sides = np.array([np.rot90(gray, k)[[inner, outer]][:, along] for k in range(4)]) + 12.0
    contrast = np.median(np.log(sides[:, 0] / sides[:, 1]), axis=1)
    paper = float(np.quantile(gray[inside], 0.9))
    colours = logarithm(bare)
    tints = colours[..., ::2] - colours[..., 1:2]
    own_tint = np.abs(tints - np.median(tints[inside & (gray >= paper)], axis=0)).max(axis=-1) < limits.tint
    # A sheet has a margin of its paper's colour, in light or in shade, and its print ends there.
    rim = (own_tint * np.interp(gray.astype(float) / (paper + 1), (0.2, 0.7), (0, 1)))[_MARGIN & (gray > 0)]
    margin = float(rim.sum()) / max(len(rim), 1)
    within, beyond = marks[inside].sum(), marks[around & own_tint & (gray > 0.6 * paper)].sum()
    score = outline.score * (0.3 + margin) ** 2 * (within + 9) / (within + beyond + 9)
    printed = float(marks[inside].mean())
    is_smooth = _is_smooth(grain[inside & (gray > 0.6 * paper)], printed)
    sheet = Candidate(outline, area, contrast, printed, is_smooth, margin, score)
    if not sheet.stands_out:
        if beyond > limits.print_outside * around.sum():
            return None
        if sheet.is_cover and (cut.any() or area < limits.cover_area or paper < limits.cover_light):
            return None
    # Pens, cables and the edge of a keyboard enclose things too, but what they enclose is desk.
    is_likely = (
        area > limits.filling or printed > limits.some_print or outline.support.mean() > limits.good_support
    )
    if not (sheet.is_outlined or (is_smooth and is_likely)):
        return None
    if area < limits.tiny and not (sheet.is_outlined and outline.support.mean() > limits.good_support):
        return None
    if cut.sum() > 1 and not _is_pale(bare[inside & (gray > 0)]):
        return None
    return sheet


def _is_smooth(grain: Singles, printed: float) -> bool:
    limit = SHEETS.noise if printed > SHEETS.much_print else SHEETS.grain
    return len(grain) > 0 and bool(np.quantile(grain, 0.15) < limit)


def _is_pale(colours: Colour) -> bool:
    """For the most part. With few edges to go by, that tells a page from a desk."""
    high, low = colours.max(axis=-1), colours.min(axis=-1)
    light = max(0.6 * float(np.quantile(high, 0.95)), SHEETS.cover_light)
    return bool(np.mean((high > light) & (low > 0.7 * high)) > SHEETS.plain)


def _whole_picture(edges: Edges) -> Candidate | None:
    """A scan, or a page that fills the view."""
    bare = edges.bare[::2, ::2]
    rough = cv2.morphologyEx(edges.bare, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))[::2, ::2, 1]
    printed = float(edges.print.mean())
    if not _is_smooth(edges.grain[::2, ::2], printed):
        return None
    if not _is_pale(bare) or np.mean(rough < 0.015 * bare[..., 1]) < SHEETS.plain:
        return None
    cut: Flags = np.ones(4, bool)
    outline = Quadrilateral(UNIT * edges.size - 0.5, 0, np.zeros(4), cut)
    return Candidate(outline, 1, np.zeros(4), printed) if printed >= SHEETS.least_print else None


def _lies_on(sheet: Candidate, ground: Candidate) -> bool:
    """Whether what was found is only a table, a mat or a clipboard, with this sheet on it."""
    if sheet.outline.cut.any() or sheet.contrast.min() < 0.12 or sheet.outline.support.min() < 0.7:
        return False
    outline = ground.corners.astype(np.float32)
    within = all(cv2.pointPolygonTest(outline, corner, True) > 4 for corner in sheet.corners.tolist())
    has_the_print = sheet.printed * sheet.area > 0.8 * ground.printed * ground.area
    return within and has_the_print and sheet.area < 0.9 * ground.area


def _lies_beside(other: Candidate, sheet: Candidate) -> bool:
    """As the facing page does, where the two are too bent to have one outline."""
    if not 0.6 < other.area / sheet.area < 1.6 or other.score < 0.5 * sheet.score:
        return False
    apart = np.linalg.norm(other.corners[:, None] - sheet.corners, axis=-1).min(axis=1)
    touches = np.sort(apart)[1] < 0.2 * area_of(sheet.corners) ** 0.5
    is_alike = other.stands_out and sheet.stands_out
    return touches and is_alike and shared_area(other.corners, sheet.corners) < 0.08 * area_of(other.corners)
