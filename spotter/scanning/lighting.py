"""Evens out the light on a flat page: paper becomes white, and pictures and tints keep their shades."""

from typing import NamedTuple

import cv2
import numpy as np

from spotter.core.arrays import Colour, Flags, Gray, Singles
from spotter.imaging.resize import resized, scaled
from spotter.scanning.lines import largest, logarithm, without_print


class LightingThresholds(NamedTuple):
    side: int = 256  # Of the small picture in which the light is measured.
    edge: float = 0.11  # The change in log brightness, over three of its pixels, at a figure's edge.
    tint: float = 0.13  # By which the log of a ratio of channels differs from the paper's in a coloured box.
    shade_tint: float = 0.3  # The same in a shadow, which has the colour of other lamps.
    darkest: float = 0.3  # Paper in a shadow, over paper in the light.
    least_paper: float = 0.25  # A page with less is a picture, and is only brightened.
    white: float = 0.95  # Of the paper's own brightness: what is lighter is its grain.
    thumb: float = 0.05  # Of the page: the most that is painted out.


LIGHTING = LightingThresholds()
_NEAR = np.ones((3, 3), np.uint8)


def evenly_lit(page: Colour) -> Colour:
    small = scaled(page, LIGHTING.side / max(page.shape[:2]))
    # The median undoes the closing's liking for the brightest noise.
    bare = np.asarray(cv2.medianBlur(without_print(small, 7), 5), np.uint8)
    paper = _paper(bare)
    if paper.mean() < LIGHTING.least_paper:
        return np.asarray(cv2.convertScaleAbs(page, alpha=min(250 / (np.quantile(small, 0.99) + 1), 2)))
    light = filled(bare.astype(np.float32), paper)
    size = page.shape[1::-1]
    even = cv2.divide(
        page, resized(light.round().clip(1, 255).astype(np.uint8), size), scale=255 / LIGHTING.white
    )
    return np.asarray(cv2.max(even, cv2.merge([resized(_foreign(bare / (light + 1)), size)] * 3)), np.uint8)


def _paper(bare: Colour) -> Flags:
    """Smooth regions of the paper's colour that reach the margin, or are as bright as those."""
    shades, limits = logarithm(bare), LIGHTING
    light, tints = shades.mean(axis=-1), shades[..., ::2] - shades[..., 1:2]
    smooth = largest(np.asarray(cv2.morphologyEx(shades, cv2.MORPH_GRADIENT, _NEAR))) < limits.edge
    smooth &= (
        cv2.morphologyEx(cv2.blur(tints, (3, 3)), cv2.MORPH_GRADIENT, _NEAR).max(axis=-1) < limits.edge / 3
    )
    brightest = np.quantile(light, 0.95)
    tint = np.abs(tints - np.median(tints[light >= brightest], axis=0)).max(axis=-1)
    allowed = np.interp(brightest - light, (0.2, 0.7), (limits.tint, limits.shade_tint))
    likely = (tint < allowed) & (light > brightest + np.log(limits.darkest))
    count, regions = cv2.connectedComponents((smooth & likely).view(np.uint8), connectivity=4)
    rim = np.ones_like(smooth)
    rim[6:-6, 6:-6] = False
    outer = np.bincount(regions[rim], minlength=count) > 60
    paper = outer[regions] & (regions > 0)
    if not paper.any() or np.quantile(light[paper], 0.95) < np.quantile(light, 0.97) - 0.1:
        return np.zeros_like(paper)  # On paper, nothing is lighter than the paper.
    paper |= likely & ((filled(shades, paper) - shades).max(axis=-1) < 0.05)
    # The edge of a hard shadow is not smooth, but has paper on both sides.
    bridged = cv2.morphologyEx(paper.view(np.uint8), cv2.MORPH_CLOSE, np.ones((11, 11), np.uint8)) > 0
    darker = cv2.erode(np.where(paper[..., None], shades, np.float32(9)), np.ones((13, 13), np.uint8))
    return np.asarray(paper | (bridged & likely & ((darker - shades).max(axis=-1) < 0.03)))


def filled(values: Singles, known: Flags) -> Singles:
    """What is not known is interpolated from ever farther around."""
    weights = known.astype(np.float32)
    weights = np.dstack([weights] * values.shape[2]) if values.ndim == 3 else weights

    def fill(sums: np.ndarray, shares: np.ndarray) -> np.ndarray:
        if max(sums.shape[:2]) <= 2:
            return sums / (shares + 1e-9)
        coarse = cv2.pyrUp(fill(cv2.pyrDown(sums), cv2.pyrDown(shares)), dstsize=sums.shape[1::-1])
        return (sums + 1e-2 * (1 - shares) * coarse) / (shares + 1e-2 * (1 - shares))

    return np.asarray(fill(values * weights, weights), np.float32)


def _foreign(levelled: np.ndarray) -> Gray:
    """255 on a thumb, and on a sliver of desk or binding: dark things that come in from the page's edge."""
    dark = cv2.dilate((levelled.min(axis=-1) < 0.8).view(np.uint8), _NEAR)
    regions = cv2.connectedComponents(dark)[1]
    height, width = dark.shape
    rows, columns = np.ogrid[:height, :width]
    depth = np.minimum(np.minimum(rows, height - 1 - rows), np.minimum(columns, width - 1 - columns))
    foreign = np.zeros(dark.shape, np.uint8)
    for region in np.unique(regions[(depth == 0) & (dark > 0)]):
        own = regions == region
        blue, green, red = np.median(levelled[own], axis=0)
        is_skin = 1.1 * green < red < 2 * green and 0.6 * green < blue < 1.1 * green
        if own.mean() < LIGHTING.thumb and (depth[own].max() <= 6 or is_skin):
            foreign |= 255 * cv2.dilate(own.view(np.uint8), _NEAR, iterations=3 if is_skin else 1).astype(
                np.uint8
            )
    foreign[(depth == 0) & (dark == 0)] = 255  # The line of the edge itself.
    return np.asarray(foreign, np.uint8)
