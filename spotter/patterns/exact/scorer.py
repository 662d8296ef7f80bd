"""Comparing a pattern with the ink at a candidate pose, densely."""

import math

import cv2
import numpy as np

from spotter.core.arrays import Gray
from spotter.features.pyramid import Pyramid
from spotter.patterns.exact.alignment import align, likely_turns
from spotter.patterns.exact.score import EXTRA, score
from spotter.patterns.layers import LINE, without_text
from spotter.patterns.pattern import Pattern

_COARSE, _FINE = 48, 128  # Diameters at which a pose is first tried, and judged unless there is finer detail.
_SMALLEST = 20  # Pixels of ink across, below which anything resembles anything.
_LEGIBLE = 44  # Below this many, letters fit by chance ever better, and scores are discounted.
_NEAR_MISS = 0.35, 0.6  # Scores that earn a second look, without the running text.
_EDGE = 0.15  # The share of the steepest slope from which the pattern has an edge.
_MARGIN = 8
_POINTS = 5  # For aligning, for each pixel of the diameter.
_BLUR = 0.7  # Of a view, so that half a pixel of misfit does little harm.
_INK_BLUR = 0.6  # What scanning and storing have already done to the ink, in its pixels.
_PLAUSIBLE = 0.35  # The coarse correlation below which no closer look is taken.


class _Template:
    """The pattern at one size."""

    def __init__(self, pattern: Pattern, size: float, blur: float) -> None:
        image, self.centre = pattern.drawn(size, _MARGIN)
        self.size, self.shape = size, image.shape
        self.shades = np.asarray(cv2.GaussianBlur(image / np.float32(255), (7, 7), blur), np.float32)
        dx, dy = (cv2.Scharr(self.shades, -1, *order, scale=1 / 32) for order in ((1, 0), (0, 1)))
        slope = cv2.magnitude(dx, dy)
        inside = np.zeros(image.shape, np.uint8)
        hull = self.centre + size * pattern.hull
        cv2.fillConvexPoly(inside, np.c_[hull.real, hull.imag].round().astype(np.int32), 1)
        cv2.dilate(inside, np.ones((7, 7), np.uint8), dst=inside)
        inside[~pattern.known(image.shape, _MARGIN)] = 0
        edges = (slope > _EDGE * slope.max()).astype(np.uint8)
        near = np.logical_and(cv2.dilate(edges, np.ones((3, 3), np.uint8)), inside)
        self.weights = np.where(near, 1, EXTRA * inside).astype(np.float32)
        self.darkest = np.asarray(cv2.erode(self.shades, np.ones((3, 3), np.uint8)), np.float32)
        y, x = np.nonzero(near if near.any() else np.ones_like(near))
        some = np.random.default_rng(0).permutation(len(x))[: int(_POINTS * size)]
        x, y, dx, dy = x[some], y[some], dx[y[some], x[some]], dy[y[some], x[some]]
        u, v, shades = x - self.centre.real, y - self.centre.imag, self.shades[y, x]
        self.points = np.array([u, v], np.float32)
        self.basis = np.array([np.ones(len(x)), shades, dx, dy, dx * u + dy * v, dy * u - dx * v], np.float32)
        self.unit = (shades - shades.mean()) / np.float32(np.linalg.norm(shades - shades.mean()) + 1e-6)


class Scorer:
    """Threads may share one."""

    def __init__(self, pattern: Pattern) -> None:
        self._pattern = pattern
        self._templates: dict[int, _Template] = {}

    def check(self, ink: Gray, centre: complex, span: complex) -> tuple[float, complex, complex]:
        """The score and the pose of the best fit near a pose."""
        if not _SMALLEST <= abs(span) <= 2 * max(ink.shape):
            return 0, centre, span
        best = self._fit(_Surroundings(ink, centre, abs(span)), centre, span)
        if (
            _NEAR_MISS[0] < best[0] < _NEAR_MISS[1] and abs(span) < _FINE
        ):  # Small, pale and under text, perhaps.
            again = self._fit(_Surroundings(ink, centre, abs(span), bare=True), centre, span)
            best = max(best, again, key=lambda each: each[0])
        return best

    def _fit(self, around: "_Surroundings", centre: complex, span: complex) -> tuple[float, complex, complex]:
        coarse = self._template(min(abs(span), _COARSE * self._pattern.detail / _FINE))
        side = int(coarse.size) + 2 * _MARGIN
        middle = (side - 1) / 2 * (1 + 1j)
        view, step = around.view(centre, span / coarse.size, middle, (side, side)), span / coarse.size
        shift, turn = align(view, coarse.points, coarse.basis, middle, 1 + 0j)
        best = 0.0, centre, span
        for likely in likely_turns(view, coarse.points, coarse.unit, shift, turn, _PLAUSIBLE):
            moved, turned = align(view, coarse.points, coarse.basis, shift, complex(likely))
            if 0.7 < abs(turned) < 1.4:
                found = self._judge(around, centre + (moved - middle) * step, span * turned)
                best = max(best, found, key=lambda each: each[0])
        return best

    def _judge(
        self, around: "_Surroundings", centre: complex, span: complex
    ) -> tuple[float, complex, complex]:
        for size in sorted({min(abs(span), limit) for limit in (_FINE, self._pattern.detail)}):
            fine = self._template(size)
            view = around.view(centre, span / fine.size, fine.centre, fine.shape)
            shift, turn = align(view, fine.points, fine.basis, fine.centre, 1 + 0j)
            centre, span = centre + (shift - fine.centre) * span / fine.size, span * turn
            if not (0.8 < abs(turn) < 1.25 and abs(span) >= _SMALLEST):
                return 0, centre, span
        view = around.view(centre, span / fine.size, fine.centre, fine.shape)
        legible = min(abs(span) / _LEGIBLE, 1) ** 0.6
        return legible * score(view, fine.shades, fine.darkest, fine.weights), centre, span

    def _template(self, size: float) -> _Template:
        step = math.floor(4 * math.log2(size))
        if step not in self._templates:
            self._templates[step] = _Template(self._pattern, 2 ** (step / 4), math.hypot(_BLUR, _INK_BLUR))
        return self._templates[step]


class _Surroundings:
    """The part of a page around a candidate, and its halvings."""

    def __init__(self, ink: Gray, centre: complex, diameter: float, bare: bool = False) -> None:
        reach = 0.8 * diameter + _MARGIN + bare * LINE / 2
        left, top = (
            int(min(max(at - reach, 0), side - 1))
            for at, side in ((centre.real, ink.shape[1]), (centre.imag, ink.shape[0]))
        )
        self._corner = complex(left, top)
        part = ink[
            top : max(int(centre.imag + reach), top + 1), left : max(int(centre.real + reach), left + 1)
        ]
        self._pyramid = Pyramid(without_text(part) if bare else part)

    def view(self, centre: complex, step: complex, at: complex, shape: tuple[int, ...]) -> Gray:
        """The blurred picture whose pixel p shows the page's pixel centre + step * (p - at)."""
        level = max(math.floor(math.log2(abs(step)) + 0.3), 0)
        origin = (centre - step * at - self._corner + 0.5 + 0.5j) / 2**level - 0.5 - 0.5j
        step /= 2**level
        matrix = np.array([[step.real, -step.imag, origin.real], [step.imag, step.real, origin.imag]])
        how = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        view = cv2.warpAffine(
            self._pyramid.level(level), matrix, shape[::-1], flags=how, borderMode=cv2.BORDER_REPLICATE
        )
        return np.asarray(cv2.GaussianBlur(view, (5, 5), _BLUR), np.uint8)
