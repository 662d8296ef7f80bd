"""The straight lines that may be a sheet's edges, and the evidence along each, in a small picture."""

from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from spotter.core.arrays import Colour, Doubles, Gray, Singles
from spotter.imaging.resize import scaled


class LineThresholds(NamedTuple):
    side: int = 512  # Of the small picture in which edges are looked for.
    lines: int = 40  # The most that are tried.
    shortest: float = 14  # Of a segment.
    apart: float = 2.5  # Segments that are nearer to a line belong to it.
    faintest: float = 0.008  # A step in log brightness that is no more than noise.
    strong: float = 0.25  # One that needs no second look.
    darker: float = 0.6  # What a strong edge is worth if the inside is the darker side.
    crease: float = 0.5  # What a dark line is worth: a sheet's shadow on a white desk, or a binding.


LINES = LineThresholds()
_OFFSETS = np.arange(-10, 11)
_SLACK = np.array([0.6, 0.8, 0.95, 1, 1, 1, 0.95, 0.8, 0.6], np.float32)  # For an edge that is not straight.


def without_print(picture: Colour, stroke: int) -> Colour:
    """Dark marks up to `stroke` pixels wide are filled in, and the edges of larger things stay put."""
    return np.asarray(cv2.morphologyEx(picture, cv2.MORPH_CLOSE, np.ones((stroke, stroke), np.uint8)))


def logarithm(picture: Colour) -> Singles:
    """In it, a step is the same in light and in shade."""
    return np.asarray(cv2.LUT(picture, np.log(np.arange(256, dtype=np.float32) + 12)), np.float32)


def across(picture: Singles, places: Doubles, normal: Doubles, offsets: np.ndarray) -> Singles:
    """(places, offsets) samples along the normal of each place."""
    grid = (places[..., None, :] + offsets[:, None] * normal[..., None, :]).astype(np.float32)
    flat = grid.reshape(-1, len(offsets), 2)
    sampled = cv2.remap(picture, flat, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return np.asarray(sampled, np.float32).reshape(*grid.shape[:-1], *picture.shape[2:])


class Edges:
    """A picture, small, in the forms in which edges show."""

    def __init__(self, picture: Colour) -> None:
        self.small = scaled(picture, LINES.side / max(picture.shape[:2]))
        self.size = np.array(self.small.shape[1::-1])
        self.gray: Gray = np.asarray(cv2.cvtColor(self.small, cv2.COLOR_BGR2GRAY))
        self.bare: Colour = np.asarray(cv2.medianBlur(without_print(self.small, 7), 5))

    @cached_property
    def grain(self) -> Singles:
        """How much the log brightness varies around each pixel, single edges and lines aside."""
        spread = cv2.morphologyEx(logarithm(self.gray), cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
        return np.asarray(cv2.medianBlur(cv2.convertScaleAbs(spread, alpha=500), 9) / np.float32(500))

    @cached_property
    def print(self) -> Gray:
        """1 on fine dark marks whose ground is smooth, as paper is and carpet is not."""
        paper = without_print(self.gray, 5)
        rough = cv2.morphologyEx(without_print(self.gray, 9), cv2.MORPH_GRADIENT, np.ones((5, 5), np.uint8))
        return ((self.gray < 0.92 * paper - 3) & (rough < 0.05 * paper)).astype(np.uint8)

    def lines(self) -> tuple[Doubles, Doubles]:
        """A point and a unit direction for each, likeliest first."""
        blue, _, red = cv2.split(logarithm(self.bare))
        gray = cv2.cvtColor(self.bare, cv2.COLOR_BGR2GRAY)
        tint = cv2.convertScaleAbs(cv2.GaussianBlur(blue - red, (0, 0), 1), alpha=100, beta=128)
        found = [
            _segments(gray, 0.8, 0.35, 1),
            _segments(tint, 0.6, 0.6, 0.7),
            _segments(self.gray, 0.8, 1, 0.3),
            _segments(np.asarray(cv2.GaussianBlur(self.gray, (0, 0), 3)), 0.4, 2, 0.7),
        ]
        return _merged(np.vstack(found))

    def support(self, places: Doubles, normals: Doubles) -> Singles:
        """From 0 to 1, how much each place looks like a sheet's edge.

        `places` is (lines, steps, 2). The result is (2, lines, steps): for a sheet on the side to which the
        line's normal points, and on the other.
        """
        normals = normals[:, None]
        bare = _along(across(logarithm(self.bare), places, normals, _OFFSETS), 3)
        gray = across(logarithm(self.gray), places, normals, _OFFSETS)
        # The step at each of the nine middle offsets, and the slopes to either side of it.
        step = bare[:, :, 8:17] - bare[:, :, 4:13]
        ahead, behind = bare[:, :, 12:21] - bare[:, :, 8:17], bare[:, :, 4:13] - bare[:, :, 0:9]
        light = step.mean(axis=-1)
        size = largest(step)
        slopes = largest(ahead), largest(behind)
        # On a shadow's flank both slopes are alike, and a faint edge shows only once they are taken off.
        sharp = largest(step - (ahead + behind) / 2) - 1.5 * largest(ahead - behind)
        fine, coarse = _along(gray, 5), _along(gray, 15)
        line = np.minimum(fine[..., 4:13], fine[..., 8:17]) - fine[..., 6:15]
        band = np.minimum(coarse[..., 0:9], coarse[..., 12:21]) - coarse[..., 6:15]
        # Wood, carpet and print are full of faint steps and lines, which mean nothing there.
        grain = _along(across(self.grain, places, normals, np.r_[-11, -6, 6, 11]), 9)
        near, far = (grain[..., pair].max(axis=-1, keepdims=True) for pair in ([1, 2], [0, 3]))
        crease = np.maximum((line - near) / 0.02, (band - 0.08 - 2 * far) / 0.1)
        crease, faintest = LINES.crease * crease.clip(0, 1), np.maximum(1.2 * near - 0.01, LINES.faintest)
        sides = []
        for brighter, slope in ((light > 0, slopes[0]), (light < 0, slopes[1])):
            clear = (
                (np.maximum(size - 1.5 * slope, sharp) - faintest) / (LINES.faintest + 0.15 * size)
            ).clip(0, 1)
            strength = (size / LINES.strong).clip(0, 1)
            worth = np.where(brighter, 0.7 + 0.3 * strength, 0.7 + (LINES.darker - 0.7) * strength)
            sides.append((np.maximum(clear * worth, crease) * _SLACK).max(axis=-1))
        seen = ((places >= 1) & (places <= self.size - 2)).all(axis=-1)
        return np.asarray(np.array(sides) * seen, np.float32)


def largest(channels: Singles) -> Singles:
    """Of blue, green and red, whatever their signs."""
    blue, green, red = np.moveaxis(np.abs(channels), -1, 0)
    return np.asarray(np.maximum(np.maximum(blue, green), red))


def _along(samples: Singles, steps: int) -> Singles:
    """Averaged along each line."""
    rows = samples.reshape(samples.shape[0] * samples.shape[1], -1)
    return np.asarray(cv2.blur(rows, (1, steps)), np.float32).reshape(samples.shape)


def _segments(gray: np.ndarray, scale: float, noise: float, worth: float) -> Doubles:
    """Rows of two ends and a weight, which grows with length and contrast."""
    found = cv2.createLineSegmentDetector(cv2.LSD_REFINE_STD, scale, 0.6, noise).detect(gray)[0]
    ends = np.empty((0, 2, 2)) if found is None else found.reshape(-1, 2, 2).astype(float)
    ends = ends[np.linalg.norm(ends[:, 1] - ends[:, 0], axis=1) >= LINES.shortest]
    if not len(ends):
        return np.empty((0, 5))
    run = ends[:, 1] - ends[:, 0]
    length = np.linalg.norm(run, axis=1)
    places = ends[:, None, 0] + np.linspace(0.1, 0.9, 7)[:, None] * run[:, None]
    sides = across(logarithm(gray), places, (run[:, ::-1] * (-1, 1) / length[:, None])[:, None], np.r_[-3, 3])
    contrast = np.abs(np.median(sides[..., 1] - sides[..., 0], axis=1))
    return np.column_stack([ends.reshape(-1, 4), worth * length * (0.2 + (contrast / 0.4).clip(0, 1))])


def _merged(segments: Doubles) -> tuple[Doubles, Doubles]:
    segments = segments[np.argsort(-segments[:, 4])[:300]]
    ends, weights = segments[:, :4].reshape(-1, 2, 2), segments[:, 4]
    free, lines = np.ones(len(ends), bool), []
    for first in range(len(ends)):
        if not free[first]:
            continue
        own = np.arange(len(ends)) == first
        for _ in range(2):
            points, shares = ends[own].reshape(-1, 2), weights[own].repeat(2)
            centre = shares @ points / shares.sum()
            way = np.linalg.eigh((points - centre).T * shares @ (points - centre))[1][:, 1]
            own |= free & (np.abs((ends - centre) @ (-way[1], way[0])).max(axis=1) < LINES.apart)
        free &= ~own
        lines.append((weights[own].sum(), *centre, *way))
    best = np.array(sorted(lines, reverse=True)[: LINES.lines]).reshape(-1, 5)
    return best[:, 1:3], best[:, 3:]
