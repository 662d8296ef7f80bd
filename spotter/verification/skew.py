"""Finds print on another sheet that lies on the page: its lines run askew, or over the page's edge."""

import math

import cv2
import numpy as np

from spotter.core.arrays import Flags, Gray, Singles
from spotter.verification.decision import DECISION
from spotter.verification.rectify import Rectifier
from spotter.verification.reference import TILE
from spotter.verification.residuals import Residuals

_ROWS = TILE // 2  # Pixels down a block.
_FEWEST_BLOCKS = 20  # About two lines of a receipt.
_SUPPORT = 60, 160  # Blocks of the page that must show, since pages that share only a few lines are common.
_STRIP = 3  # Columns of blocks.
_MOST_REGIONS = 3
_SLOPES = np.tan(np.radians(np.arange(-16, 16.1, 0.25)))
_GAPS = 1, 2, 4, 7  # Columns of blocks between the profiles that are compared.


def skews(found: Residuals, ink: Gray, rectifier: Rectifier) -> Singles:
    """For each block, from 0 where its region's print is in line with the page's to 1 where it is not."""
    unexplained = found.unexplained > 4 * DECISION.suspicious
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
        around = cv2.dilate(inside.view(np.uint8), np.ones((7, 3), np.uint8)) > 0
        if _runs_off(inside, found):
            result[around] = 1
            continue
        seen = rectifier.cut(left * TILE, top * _ROWS, -(-rows // 2) * TILE, columns * TILE)[: rows * _ROWS]
        if (slope := _slope(seen, inside[top : top + rows, left : left + columns])) is not None:
            if own is None:  # A scan may be askew itself.
                own = _slope(ink.astype(np.float32), None) or 0.0
            result[around] = np.clip(math.degrees(abs(slope - own)) / DECISION.askew * 2 - 1, 0, 1)
    return result * np.float32(np.interp(np.count_nonzero(found.agrees), _SUPPORT, (0, 1)))


def _runs_off(region: Flags, found: Residuals) -> bool:
    """A page's own print does not cross its edge. That of another page with a shared passage may, if the
    passage lies elsewhere on it, but then the opposite edge is off the paper."""
    paper = found.seen & (found.light > DECISION.dark * np.median(found.light[region]))
    for turn in range(4):
        own, lit = np.rot90(region, turn), np.rot90(paper, turn)
        edge = np.s_[: 2 - turn % 2]  # A block is twice as wide as it is high.
        if own[edge].any() and not own[2 * _STRIP // (1 + turn % 2) :].any():
            return True  # It is too narrow for its slope to be measured.
        if np.count_nonzero((own & lit)[edge]) > _STRIP and lit[-1].mean() > 0.5:
            return True
    return False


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
