"""Tells a photograph of a sheet on a desk from a scan, a screenshot or a picture that is the page itself."""

from typing import NamedTuple

import cv2
import numpy as np

from spotter.core.arrays import Colour, Gray
from spotter.geometry.warp import Warp
from spotter.imaging.resize import scaled
from spotter.scanning.detection import Candidate, find_candidates
from spotter.scanning.flattening import flattened
from spotter.scanning.lines import Edges
from spotter.scanning.perspective import UNIT, area_of, homography_to, shared_area
from spotter.scanning.sheets import pages_of


class PhotographThresholds(NamedTuple):
    most_area: float = 0.85  # Of the picture. With less desk than the rest, none can be recognised.
    least_area: float = 0.06
    support: float = 0.55  # The mean of the sides'.
    least_print: float = 0.004
    margin: float = 0.8  # The share of the margin that is paper.
    level: float = 0.3  # Degrees from the picture's axes within which a side is drawn, and not photographed.
    uneven: tuple[float, float] = (0.03, 0.5)  # By which lamps make the light vary along a margin.


PHOTOGRAPH = PhotographThresholds()


def has_white_border(picture: Gray) -> bool:
    """As nearly every scan and rendered page has, and no desk. It spares looking any further."""
    border = np.concatenate([picture[0], picture[-1], picture[:, 0], picture[:, -1]])
    return bool(np.mean(border >= 250) > 0.7)


def photographed_page(picture: Colour) -> Colour | None:
    """The flat sheet, or the two of a spread side by side. None if it is no such photograph."""
    if min(picture.shape[:2]) < 200 or max(picture.shape) > 3 * min(picture.shape[:2]):
        return None
    edges = Edges(picture)
    found = find_candidates(edges)
    if not found or not _lies_on_a_desk(found[0], edges):
        return None
    if not (pages := [sheet.picture(picture) for sheet in pages_of(found, edges, picture).pages]):
        return None
    height = max(map(len, pages))
    return np.hstack([scaled(page, height / len(page)) for page in pages])


def _lies_on_a_desk(sheet: Candidate, edges: Edges) -> bool:
    limits, free = PHOTOGRAPH, ~sheet.outline.cut
    area = shared_area(sheet.corners, UNIT * edges.size) / area_of(UNIT * edges.size)
    if not limits.least_area < area < limits.most_area or free.sum() < 2 or sheet.is_cover:
        return False
    if sheet.outline.support[free].mean() < limits.support or sheet.printed < limits.least_print:
        return False
    if sheet.margin < limits.margin or sheet.contrast.min() < -0.5:
        return False
    sides = (np.roll(sheet.corners, -1, axis=0) - sheet.corners)[free]
    level = np.abs((np.degrees(np.arctan2(*sides.T)) + 45) % 90 - 45) < limits.level
    flat = flattened(edges.bare, Warp(homography_to(sheet.corners)), (40, 40))
    margin = np.concatenate([flat[2, 2:-2], flat[-3, 2:-2], flat[2:-2, 2], flat[2:-2, -3]])
    dim, usual, bright = np.quantile(margin.mean(axis=1), (0.25, 0.5, 0.75))
    is_lit = limits.uneven[0] < (bright - dim) / (usual + 1) < limits.uneven[1] and bright < 252
    if level.sum() > 1:  # A panel in a design or a window on a screen, unless lamps plainly lit it.
        return bool(is_lit and free.all() and sheet.stands_out)
    # A sheet askew in a scanner is evenly lit too, and has nothing around it.
    around = np.ones(edges.gray.shape, np.uint8)
    cv2.fillConvexPoly(around, sheet.corners.round().astype(np.int32), (0,))
    ground = edges.gray[cv2.erode(around, np.ones((9, 9), np.uint8)) > 0]
    return bool(is_lit or (len(ground) and np.ptp(np.quantile(ground, (0.02, 0.98))) > 12))
