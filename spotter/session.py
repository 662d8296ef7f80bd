"""`Spotter`: the pages in front of one camera."""

import math
from typing import Any

from numpy.typing import NDArray

from spotter.core.arrays import LazyColour
from spotter.documents.pictures import as_gray, colour_of
from spotter.features.pyramid import Pyramid
from spotter.library import Library
from spotter.pinning.spots import with_pins
from spotter.recognition.warm_up import warm_up as warm_kernels
from spotter.results import PageName, Spots
from spotter.settings import Settings
from spotter.tracking.manager import TrackManager


class Spotter:
    """Holds one camera's state. The caller owns the loop, and may share a library among several."""

    def __init__(self, library: Library, settings: Settings | None = None, pointer: bool = False) -> None:
        self.library, self.settings = library, settings or Settings()
        self.pointer = pointer
        """Whether to look for a finger or a pen on every page, and not only on those with pins."""
        self.reset()

    def update(self, frame: NDArray[Any], time: float, colour: LazyColour = None) -> Spots:
        """The pages in a grey or BGR frame, largest in view first. `time` is in seconds.

        A change of size, or a time before the last, starts afresh. With a grey frame, `colour` may make
        it in BGR on demand, which shows hands better.
        """
        if not math.isfinite(time):
            raise ValueError(f"the frame's time must be a number of seconds, not {time}")
        grey, colour = Pyramid(as_gray(frame)), colour or colour_of(frame)
        spots = self._tracks.update(self.library.snapshot(), grey, float(time), colour)
        return with_pins(spots, self.library.pinned, self.library)

    def _wants_hands(self, name: PageName) -> bool:
        return self.pointer or bool(self.library.pinned.on(*name))

    def accept(self, document: str, page: int) -> None:
        """Report a page that is now `similar` as a spot, for as long as it stays in view."""
        self._tracks.accept(PageName(document, page))

    def reset(self) -> None:
        """Forget every track and all evidence."""
        self._tracks = TrackManager(self.settings, self._wants_hands)


def warm_up(library: Library) -> None:
    """Load every kernel that a frame may need, so that no frame waits for one."""
    warm_kernels(library.snapshot())
