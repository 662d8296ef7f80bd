"""Among many near copies, finds those that have what the view has where one of them differs."""

from collections.abc import Iterable

import cv2
import numpy as np

from spotter.core.arrays import Gray
from spotter.features.pyramid import Pyramid
from spotter.verification.pages import Pages
from spotter.verification.rectify import Rectifier
from spotter.verification.reference import TILE
from spotter.verification.verify import Verification
from spotter.verification.windows import cut

_PLACES = 4  # The largest differences are compared.
_LARGEST = 4 * TILE, 16 * TILE  # Pixels of each.
_SLACK = 4  # Pixels by which two scans of one layout may differ.


def best_siblings(
    similar: Verification, others: Iterable[int], pages: Pages, frame: Pyramid, hidden: Gray | None
) -> list[int]:
    """The pages in the order of how well they correlate with the frame at the differences."""
    size, patches = similar.page.size, []
    rectifier = Rectifier.of(
        frame, similar.warp, 1 / size, similar.view.zoom / 2**similar.view.tiles.level, hidden
    )
    boxes = sorted(similar.changes.differences(), key=lambda box: (box[0] - box[2]) * (box[3] - box[1]))
    for left, top, right, bottom in (
        (np.reshape(boxes[:_PLACES], (-1, 4)) * np.tile(size, 2)).astype(int).tolist()
    ):
        rows, columns = (
            min(-(-side // TILE) * TILE, most)
            for side, most in zip((bottom - top, right - left), _LARGEST, strict=True)
        )
        top, left = (top + bottom - rows) // 2, (left + right - columns) // 2
        seen = rectifier.cut(left, top, rows, columns)
        patches.append((top, left, np.where(seen < 0, seen.max(), seen)))
    scores = {}
    for page in others:
        try:
            ink = pages.ink(page)
        except KeyError:  # Removed from the library since this search began.
            continue
        scores[page] = 0.0
        for top, left, seen in patches:
            part = cut(ink, top - _SLACK, left - _SLACK, *np.add(seen.shape, 2 * _SLACK))
            part = np.asarray(cv2.GaussianBlur(part, (3, 3), 0))
            scores[page] += seen.size * float(cv2.matchTemplate(part, seen, cv2.TM_CCOEFF_NORMED).max())
    return sorted(scores, key=lambda page: -scores[page])
