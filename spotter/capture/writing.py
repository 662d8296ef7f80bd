"""What stays put on one sheet of paper while it is in view."""

from typing import NamedTuple

import cv2
import numpy as np

from spotter.capture.comparing import MARKS, Look, darkest
from spotter.capture.masks import grown, having, mask_of, shrunk
from spotter.core.arrays import Colour, Gray


class WritingThresholds(NamedTuple):
    unsteady: float = 0.03  # The share of the print that may go missing between two looks.
    blurred: float = 1.7  # A look's blur over that of the one before.
    least_pixels: int = 150  # Of writing that tells two copies apart: about a letter.
    same_copy: float = 0.8  # The share of its writing that a copy still has when it has gained other...
    rubbed_out: float = 0.15  # ...and when it has gained none.
    contrast: float = 1.5  # Gives back to a thin stroke what the camera's blur took.


WRITING = WritingThresholds()
_SURE = 2  # Looks after which a mark is believed, and after which it is believed to be gone.
_SETTLED = 3  # Looks after which it tells this copy from others. A turning leaf's print can last for two.
_NEAR_HAND = 40  # Pixels within which one photograph is not enough.


class Marks(NamedTuple):
    """Masks over a page."""

    marked: Gray
    known: Gray
    """Where the paper has been seen."""


def kept_share(old: Marks, new: Marks) -> float | None:
    """How much of the old writing the new has. None if so little that it is another copy of the page."""
    before = old.marked & new.known
    lost, count = cv2.countNonZero(before & ~grown(new.marked, 1)), cv2.countNonZero(before)
    if count < WRITING.least_pixels:
        return 0.0
    gained = cv2.countNonZero(new.marked & old.known & ~grown(old.marked, 2))
    needed = WRITING.same_copy if gained >= WRITING.least_pixels else WRITING.rubbed_out
    return 1 - lost / count if lost < WRITING.least_pixels or 1 - lost / count >= needed else None


class Writing:
    def __init__(self, size: tuple[int, ...]) -> None:
        def blank() -> Gray:
            return np.zeros(size[::-1], np.uint8)

        self._darkness = np.zeros((*size[::-1], 3), np.uint8)
        self._count, self._ever, self._known = blank(), blank(), blank()
        self._touched = blank()
        """Marks that have been under a hand since they were last seen, and so may have been rubbed out."""
        self._open = blank()
        """What the last look but one showed."""
        self._visible = blank()
        self._last: tuple[float, float] | None = None

    @property
    def history(self) -> Marks:
        """With what has since been rubbed out."""
        return Marks(self._ever | self.present, self._known)

    @property
    def present(self) -> Gray:
        return mask_of(self._count > 0)

    @property
    def settled(self) -> Gray:
        return mask_of(self._count >= _SETTLED)

    def is_steady(self, look: Look) -> bool:
        """Not so while a leaf turns over the page or the camera swings. Call it for each look."""
        last, self._last = self._last, (look.missing, look.blur)
        return not last or (
            look.missing < last[0] + WRITING.unsteady and look.blur < WRITING.blurred * last[1]
        )

    def is_other_copy(self, look: Look) -> bool:
        """Whether writing has gone at once that no hand can have rubbed out."""
        sure = self.settled
        untouched = sure & ~self._touched & look.visible
        if 2 * cv2.countNonZero(untouched) <= cv2.countNonZero(sure):
            return False
        before = Marks(untouched, self._known & ~grown(sure & ~untouched, 2))
        return kept_share(before, Marks(look.marked | (look.faint & sure), look.visible)) is None

    def add(self, look: Look, is_photograph: bool) -> None:
        """A photograph is believed at once, since no second look may come."""
        inked, sure = grown(look.marked, 1) & look.visible, mask_of(self._count >= _SURE)
        mean = cv2.addWeighted(self._darkness, 0.5, look.darkness, 0.5, 0)
        cv2.copyTo(look.darkness, inked, self._darkness)
        if not is_photograph:
            cv2.copyTo(mean, inked & grown(sure, 1), self._darkness)
        # What was seen once must be seen again, but what was believed stays while a trace of it shows.
        bare = look.visible & ~look.marked & ~(grown(look.faint, 1) & sure)
        self._count = np.minimum(self._count + (look.marked & 1), _SETTLED)
        cv2.subtract(np.minimum(self._count, _SURE), bare & 1, self._count, bare)
        if is_photograph:
            cv2.copyTo(look.marked & _SETTLED, look.visible & ~grown(look.covered, _NEAR_HAND), self._count)
        self._ever |= mask_of(self._count >= _SURE)
        self._known |= look.visible
        self._touched = (self._touched | look.covered) & ~look.marked & self.present
        self._open, self._visible = self._visible, look.visible

    def picture(self, was_lost: bool) -> Colour:
        """On white. If the page `was_lost`, the last look may have caught the leaf that came over it."""
        marked = self.present
        if was_lost:
            marked &= self._ever | ~self._open
        # What only the last look showed, and reaches in from the page's edge, is a pen that was missed.
        edge = ~shrunk(np.full_like(marked, 255), round(2 * MARKS.rim * min(marked.shape)))
        marked &= self._ever | ~having(grown(marked & ~self._ever, 4), edge)
        marked = grown(having(marked, marked, 6), 1)
        # All channels gain alike, and none so much that it is clipped, so that the colour stays.
        gains = np.clip(235 / np.arange(1, 257, dtype=np.float32), 1, WRITING.contrast)
        gain = cv2.LUT(darkest(self._darkness), gains)
        darkness = cv2.multiply(self._darkness, cv2.merge([gain] * 3), dtype=cv2.CV_8U)
        return ~np.asarray(cv2.bitwise_and(darkness, darkness, mask=marked), np.uint8)
