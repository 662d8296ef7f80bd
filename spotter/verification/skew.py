"""Finds print whose lines run askew to the page's own. That is on another sheet, which lies on the page."""

import math

import cv2
import numpy as np

from spotter.core.arrays import Flags, Gray, Singles
from spotter.verification.decision import DECISION
from spotter.verification.rectify import Rectifier
from spotter.verification.reference import TILE

_ROWS = TILE // 2  # Pixels down a block.
_FEWEST_BLOCKS = 20  # About two lines of a receipt.
_STRIP = 3  # Columns of blocks.
_MOST_REGIONS = 3
_SLOPES = np.tan(np.radians(np.arange(-16, 16.1, 0.25)))
_GAPS = 1, 2, 4, 7  # Columns of blocks between the profiles that are compared.


def skews(unexplained: Flags, ink: Gray, rectifier: Rectifier) -> Singles:
    """For each block, from 0 where its region's print is in line with the page's to 1 where it is not."""
    result = np.zeros(unexplained.shape, np.float32)
    if np.count_nonzero(unexplained) < _FEWEST_BLOCKS:
        return result
    joined = cv2.dilate(unexplained.view(np.uint8), np.ones((3, 1), np.uint8))
    _, regions, boxes, _ = cv2.connectedComponentsWithStats(joined)
    sizes, own = np.bincount(regions[unexplained]), None
    for region in np.argsort(-sizes)[:_MOST_REGIONS]:
        if sizes[region] < _FEWEST_BLOCKS:
            break
        left, top, columns, rows = boxes[region, :4].tolist()
        inside = (regions == region) & unexplained
        seen = rectifier.cut(left * TILE, top * _ROWS, -(-rows // 2) * TILE, columns * TILE)[: rows * _ROWS]
        around = cv2.dilate(inside.view(np.uint8), np.ones((7, 3), np.uint8)) > 0
        at_side, at_end = (
            left <= 0 or left + columns >= inside.shape[1] - 1,
            top <= 1 or top + rows >= len(inside) - 2,
        )
        if (at_side and columns <= _STRIP) or (at_end and rows <= 2 * _STRIP and columns > _STRIP):
            result[around] = 1  # Too narrow to measure, but a page's own print does not run off its edge.
        elif (slope := _slope(seen, inside[top : top + rows, left : left + columns])) is not None:
            own = (
                (_slope(ink.astype(np.float32), None) or 0.0) if own is None else own
            )  # A scan may be askew.
            result[around] = np.clip(math.degrees(abs(slope - own)) / DECISION.askew * 2 - 1, 0, 1)
    return result


def _slope(image: Singles, blocks: Flags | None) -> float | None:
    """Of the lines of print, from the shift between the row profiles of columns of blocks."""
    rows, columns = len(image) // _ROWS * _ROWS, image.shape[1] // TILE
    profiles = cv2.resize(image[:rows, : columns * TILE], (columns, rows), interpolation=cv2.INTER_AREA)
    profiles = np.gradient(profiles, axis=0).clip(-30, 30)
    profiles = profiles if blocks is None else profiles * blocks.repeat(_ROWS, axis=0)
    spectra, scores = np.fft.rfft(profiles, 2 * rows, axis=0), np.zeros(len(_SLOPES))
    gaps = [gap for gap in _GAPS if gap < columns]
    for gap in gaps:
        correlation = np.fft.irfft((spectra[:, gap:] * spectra[:, :-gap].conj()).sum(axis=1), 8 * rows)
        scores += correlation[np.rint(4 * TILE * gap * _SLOPES).astype(int) % len(correlation)]
    is_lined = 4 * scores.max() > DECISION.lined * len(gaps) * float((profiles**2).sum())
    return float(_SLOPES[scores.argmax()]) if len(gaps) > 2 and is_lined else None
