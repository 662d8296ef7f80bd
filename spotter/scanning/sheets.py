"""The pages in a photograph: where each lies, and its flat picture."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from spotter.core.arrays import Colour, Doubles, Flags, Singles
from spotter.geometry.warp import Warp
from spotter.imaging.resize import sized
from spotter.scanning import orientation
from spotter.scanning.detection import Candidate, find_candidates
from spotter.scanning.flattening import flattened
from spotter.scanning.lighting import evenly_lit
from spotter.scanning.lines import Edges, without_print
from spotter.scanning.perspective import UNIT, homography_to, shape_of
from spotter.scanning.spine import binding_width, find_spine
from spotter.scanning.tracing import traced

_SIDES = 1200, 4000  # The least and the most pixels on a flat page's long side.
_LEAST_PRINT = 0.0006  # Of a page that is not blank: about three words.
_LEAST_PICTURE = 0.03  # The same, if it has no fine print.
_MARGIN = 0.9  # The share of an open book's margin that is paper, if its pictures leave little else.
_WHITE = 0.45  # The share of a page of text that is bare paper.
_SHARPEN = 1.0  # The amount of the unsharp mask.
_LIFTED = 0.15  # The log of the ratio of two facing pages' aspects, beyond which they do not both lie flat.


@dataclass(frozen=True, eq=False)
class Sheet:
    """A page in a photograph."""

    warp: Warp
    aspect: float
    """Width over height."""

    @classmethod
    def within(cls, corners: Doubles, photograph: Colour) -> "Sheet":
        """With straight edges. The corners run clockwise from the page's top left."""
        return cls(Warp(homography_to(corners)), shape_of(corners, photograph.shape[1::-1])[0])

    @property
    def corners(self) -> Doubles:
        return self.warp.outline()

    def turned(self, turns: int) -> "Sheet":
        """So that its picture is turned anticlockwise by that many quarters."""
        sheet = self
        for _ in range(turns % 4):
            grid = np.ascontiguousarray(np.rot90(sheet.warp.grid)[..., ::-1] * (1, -1))
            sheet = Sheet(
                Warp(sheet.warp.homography @ [[0, -1, 1], [1, 0, 0], [0, 0, 1]], grid), 1 / sheet.aspect
            )
        return sheet

    def unbound(self, preview: Colour) -> "Sheet":
        """Without the comb or spiral that its preview may show along a side."""
        for turns in range(4):
            if cut := binding_width(np.rot90(preview, turns)):
                sheet = self.turned(turns)
                homography = sheet.warp.homography @ [[1 - cut, 0, cut], [0, 1, 0], [0, 0, 1]]
                return Sheet(Warp(homography, sheet.warp.displacement), sheet.aspect * (1 - cut)).turned(
                    -turns
                )
        return self

    def picture(self, photograph: Colour) -> Colour:
        """Flat and evenly lit, and as fine as the photograph is where the page is nearest."""
        lengths = np.linalg.norm(self.corners - np.roll(self.corners, -1, axis=0), axis=1)
        side = (lengths / np.tile(sized(self.aspect, 1000), 2)).max() * 1000
        size = sized(self.aspect, int(np.clip(side, *_SIDES)))
        flat = flattened(photograph, self.warp, size, cv2.INTER_CUBIC)
        # The camera's blur is partly undone, or a sharper view would seem to show other print.
        soft = cv2.GaussianBlur(flat, (0, 0), min(max(size) / side, 3))
        return evenly_lit(np.asarray(cv2.addWeighted(flat, 1 + _SHARPEN, soft, -_SHARPEN, 0), np.uint8))

    def preview(self, photograph: Colour) -> Colour:
        return flattened(photograph, self.warp, sized(self.aspect, orientation.SIDE))


@dataclass(frozen=True)
class Scan:
    pages: list[Sheet]
    """Upright, and from left to right. Blank ones are left out."""
    blank: int = 0
    turns: int = 0
    """Anticlockwise quarters by which they were turned from how the camera saw them."""


def find_pages(photograph: Colour, usual_turns: int = 0) -> Scan:
    """`usual_turns` is for pages whose text does not show which way up they are."""
    edges = Edges(photograph)
    return pages_of(find_candidates(edges), edges, photograph, usual_turns)


def pages_of(candidates: list[Candidate], edges: Edges, photograph: Colour, usual_turns: int = 0) -> Scan:
    sheets = [
        sheet for each in candidates for sheet in _sheets(each, edges, photograph, len(candidates) == 1)
    ]
    sheets = [sheet.unbound(sheet.preview(photograph)) for sheet in sheets]
    previews = [evenly_lit(sheet.preview(photograph)) for sheet in sheets]
    strokes = [orientation.strokes_of(preview) for preview in previews]
    kept = [n for n in range(len(sheets)) if not _is_blank(previews[n], strokes[n])]
    if len(kept) == 2 and abs(math.log(sheets[0].aspect / sheets[1].aspect)) > _LIFTED:
        # One is lifted or cut off. Unless it has real print, its marks are the hand that holds it.
        kept = [n for n in kept if strokes[n].mean() > 0.2 * strokes[1 - n].mean()] or kept
    if not kept:
        return Scan([], len(sheets), usual_turns)
    # The detail of a picture has directions too, which say nothing of its top.
    texts = [strokes[n] for n in kept if np.mean(previews[n][::8, ::8] > 235) > _WHITE]
    turns = orientation.turns_to_upright(texts, usual_turns) if texts else usual_turns
    pages = [sheets[n].turned(turns) for n in kept]
    place = pages[0].warp.to_page
    pages.sort(key=lambda page: float(place(page.corners.mean(axis=0)).sum()))
    return Scan(pages, len(sheets) - len(kept), turns)


def _sheets(found: Candidate, edges: Edges, photograph: Colour, may_be_spread: bool) -> list[Sheet]:
    """One, or the two of a spread, with their tops towards the photograph's."""
    sides = np.roll(found.corners, -1, axis=0) - found.corners
    ways = sides[:, 0] / np.linalg.norm(sides, axis=1)
    first = int(np.argmax(ways - np.roll(ways, 2)))
    corners, free = np.roll(found.corners, -first, axis=0), np.roll(~found.outline.cut, -first)
    zoom = np.divide(photograph.shape[1::-1], edges.size)
    enlarge = np.array([[zoom[0], 0, zoom[0] / 2 - 0.5], [0, zoom[1], zoom[1] / 2 - 0.5], [0, 0, 1]])

    def sheet(corners: Doubles, free: Flags, spine: int | None = None) -> Sheet:
        small = traced(edges, corners, free, spine)
        warp = Warp(enlarge @ small.homography, small.displacement)
        return Sheet(warp, shape_of(warp.outline(), photograph.shape[1::-1])[0])

    if may_be_spread and not found.is_cover and (found.is_smooth or found.margin > _MARGIN):
        whole = Sheet.within(Warp(enlarge).to_frame(corners), photograph)
        turns = int(whole.aspect < 1)  # A spread lies lengthwise.
        preview = whole.turned(turns).preview(photograph)
        if spine := find_spine(preview, orientation.strokes_of(preview)):
            place = Warp(homography_to(np.roll(corners, -turns, axis=0))).to_frame
            top, bottom, outer = (spine[0], 0), (spine[1], 1), np.roll(free, -turns)
            left = sheet(place([UNIT[0], top, bottom, UNIT[3]]), outer, 1)
            right = sheet(place([top, UNIT[1], UNIT[2], bottom]), outer, 3)
            return [left.turned(-turns), right.turned(-turns)]
    return [sheet(corners, free)]


def _is_blank(preview: Colour, strokes: Singles) -> bool:
    """What lies in the outer tenth may be a binding or a thumb. What shows through the paper is faint."""
    down, across = (side // 10 for side in strokes.shape)
    body = np.s_[down:-down, across:-across]
    if np.mean(strokes[body] > 0.08) >= _LEAST_PRINT:
        return False
    gray = np.asarray(cv2.cvtColor(preview[body][::4, ::4], cv2.COLOR_BGR2GRAY), np.uint8)
    return bool(np.mean(gray < 0.6 * without_print(gray, 91)) < _LEAST_PICTURE)
