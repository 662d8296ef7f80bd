"""One place where a pattern occurs."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from spotter.core.arrays import Box

METHODS = "exact", "deep"


class Place(NamedTuple):
    """A hit on some page's ink, before the pages that share that ink are named."""

    digest: int
    score: float
    box: Box
    angle: float


@dataclass(frozen=True)
class Hit:
    document: str
    page: int
    score: float
    """From 0 to 1; higher is more alike."""
    box: Box
    """The upright box around the pattern's ink as it lies on the page."""
    angle: float
    """Degrees clockwise from the pattern as it was given, from -180 to 180."""

    def record(self) -> dict[str, Any]:
        return {
            "document": self.document,
            "page": self.page,
            "score": round(self.score, 4),
            "box": [round(edge, 5) for edge in self.box],
            "angle": round(self.angle, 1),
        }


def area(box: Box) -> float:
    return max(box[2] - box[0], 0) * max(box[3] - box[1], 0)


def iou(a: Box, b: Box) -> float:
    """Intersection over union."""
    shared = area((max(a[0], b[0]), max(a[1], b[1]), min(a[2], b[2]), min(a[3], b[3])))
    return shared and shared / (area(a) + area(b) - shared)
