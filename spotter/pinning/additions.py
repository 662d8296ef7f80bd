"""What one picture of a page has that another lacks, cut into answers."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from spotter.core.arrays import Box, Colour, Flags
from spotter.documents.words import Word

Rectangle = tuple[int, int, int, int]

_CONTRAST = 40, 72  # Levels that make a change: between two PDFs, and against a library's lossy ink.
_LEEWAY = 0.15, 0.3  # Millimetres by which the same print may lie elsewhere, likewise.
_PAPER = 4.0  # Millimetres across which the median is the paper's colour.
_GAPS = 4.0, 0.7  # Millimetres across and down that part two answers: more than a space, or than an i's dot.
_SPECK = 0.15  # Square millimetres.
_WRAPPED = 0.3  # The share of the page's width beyond which a line may go on in the next.
_ROW = 10  # How much farther a word on another row counts as being.


class Addition(NamedTuple):
    box: Box
    picture: Colour
    """In BGRA."""
    covers: bool
    """It hides print that the second picture does not have."""


def _square(side: float, other: float | None = None) -> NDArray[np.uint8]:
    """With odd sides, so that it shifts nothing."""
    return np.ones((round(other or side) | 1, round(side) | 1), np.uint8)


def _grown(mask: Flags, shape: NDArray[np.uint8]) -> Flags:
    return cv2.dilate(mask.view(np.uint8), shape).astype(bool)


class Difference:
    """`scale` is in pixels a millimetre. Unless `exact`, `old` is coarser, and its colours are vague."""

    def __init__(self, old: Colour, new: Colour, scale: float, exact: bool) -> None:
        self._old: Any = cv2.resize(old, new.shape[1::-1], interpolation=cv2.INTER_LINEAR)
        self._new, self._scale, self._contrast = new, scale, _CONTRAST[not exact]
        self._near = _square(2 * max(_LEEWAY[not exact] * scale, 1))
        before: Any = self._old
        after: Any = new
        if not exact:
            after = cv2.resize(
                cv2.resize(new, old.shape[1::-1], interpolation=cv2.INTER_AREA), new.shape[1::-1]
            )
            before, after = (cv2.cvtColor(each, cv2.COLOR_BGR2GRAY) for each in (before, after))
        self._print, marks = self._marks(before), self._marks(after)
        self._added = self._beyond(after, before, marks, shading=True)
        self._gone = (
            self._beyond(before, after, self._print, shading=False) & ~marks
        )  # Not just written over.
        self.share_gone = float(self._gone.sum() / max(self._print.sum(), 1))

    def _exceeds(self, levels: Any) -> Flags:
        strongest = np.maximum.reduce(cv2.split(levels))
        return np.asarray(strongest > self._contrast)

    def _marks(self, picture: Any) -> Flags:
        paper = cv2.medianBlur(picture, min(max(round(_PAPER * self._scale) | 1, 3), 255))
        return self._exceeds(cv2.absdiff(picture, paper))

    def _beyond(self, one: Any, other: Any, marks: Flags, shading: bool) -> Flags:
        """The marks of one that the other has nowhere near. With `shading`, also all that is darker."""
        darker = self._exceeds(cv2.subtract(cv2.erode(other, self._near), one))
        lighter = self._exceeds(cv2.subtract(one, cv2.dilate(other, self._near)))
        return (darker & (marks | shading)) | (lighter & marks)

    def additions(self, replacing: bool) -> list[Addition]:
        """When `replacing`, print that has only gone is covered too."""
        changed = self._added | self._gone
        gaps = _square(*(gap * self._scale for gap in _GAPS))
        count, labels, stats, _ = cv2.connectedComponentsWithStats(_grown(changed, gaps).view(np.uint8))
        lines: list[Rectangle] = []
        for label, (x, y, width, height, _) in enumerate(stats[1:count].tolist(), 1):
            part = np.s_[y : y + height, x : x + width]
            own = changed[part] & (labels[part] == label)
            if (own if replacing else own & self._added[part]).sum() >= _SPECK * self._scale**2:
                left, top, width, height = cv2.boundingRect(own.view(np.uint8))
                lines.append((x + left, y + top, x + left + width, y + top + height))
        return [self._cut(rectangle) for rectangle in self._joined(lines)]

    def _joined(self, lines: list[Rectangle]) -> list[Rectangle]:
        """A line goes on with the long one above it, unless print, such as a question, comes before it."""
        answers: list[Rectangle] = []
        kept = self._print & ~_grown(self._gone, self._near)
        for left, top, right, bottom in sorted(lines, key=lambda line: line[1]):
            height = bottom - top
            starts_row = not kept[top + height // 4 : top + height // 2 + 1, :left].any()
            for place, (a, b, c, d) in enumerate(answers):
                wraps = starts_row and top - d < 0.8 * height and c - a > _WRAPPED * kept.shape[1]
                if a < right and left < c and (wraps or bottom <= d):
                    answers[place] = min(a, left), b, max(c, right), max(d, bottom)
                    break
            else:
                answers.append((left, top, right, bottom))
        return answers

    def _cut(self, rectangle: Rectangle) -> Addition:
        height, width = self._added.shape
        rim, size = len(self._near), (width, height, width, height)
        edges = np.add(rectangle, (-rim, -rim, rim, rim)).clip(0, size)
        part = np.s_[edges[1] : edges[3], edges[0] : edges[2]]
        covers = bool(self._gone[part].sum() >= _SPECK * self._scale**2)
        if covers:
            picture = np.asarray(cv2.cvtColor(self._new[part], cv2.COLOR_BGR2BGRA), np.uint8)
        else:
            picture = _lifted(self._old[part], self._new[part], _grown(self._added[part], _square(2 * rim)))
        return Addition(tuple((edges / size).round(6).tolist()), picture, covers)


def _lifted(old: Colour, new: Colour, where: Flags) -> Colour:
    """The most transparent picture that turns `old` into `new` when it is laid over it."""
    change = new.astype(np.float32) - old
    alpha = (np.abs(change) / np.where(change < 0, old, 255 - old).clip(1)).max(axis=2, keepdims=True)
    colour = old + change / alpha.clip(1e-3)
    return (np.dstack([colour, 255 * alpha]) * where[..., None]).round().clip(0, 255).astype(np.uint8)


def in_reading_order(additions: Sequence[Addition], words: Sequence[Word]) -> list[Addition]:
    """Each follows the printed word that leads up to it, so columns keep their order. Otherwise by rows."""
    boxes = np.array([word.box for word in words]).reshape(-1, 4)

    def leader(addition: Addition) -> int:
        left, top, right, bottom = addition.box
        middle = (top + bottom) / 2
        before = np.flatnonzero((boxes[:, 0] < right) & (boxes[:, 1] < middle))
        gaps = (left - boxes[before, 2]).clip(0) + _ROW * (top - boxes[before, 3]).clip(0)
        return int(before[gaps.argmin()]) if len(before) else -1

    def row(addition: Addition) -> float:
        middle = (addition.box[1] + addition.box[3]) / 2
        return min(other.box[1] for other in additions if other.box[1] <= middle <= other.box[3])

    return sorted(additions, key=lambda addition: (leader(addition), row(addition), addition.box[0]))
