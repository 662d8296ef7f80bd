"""`PoseEstimator`: where the pages lie in three dimensions, for one camera."""

from collections.abc import Sequence
from typing import Any

from spotter.reading.focal_length import Estimate, FocalLength
from spotter.reading.space import Intrinsics, pose
from spotter.reading.text import TextSource, page_text
from spotter.results import Spot


class PoseEstimator:
    """Keeps one camera's estimated focal length, which improves as it sees pages from more angles."""

    def __init__(self, library: TextSource) -> None:
        self._library, self._focal_length = library, FocalLength()

    def update(self, spots: Sequence[Spot], intrinsics: object = None) -> list[dict[str, Any] | None]:
        """The pose of each of one frame's spots. `intrinsics`, as fx, fy, cx, cy, replace the estimate."""
        if not spots:
            return []
        pages = [page_text(self._library, spot.document, spot.page) for spot in spots]
        sizes = [page.mm or (page.aspect, 1.0) for page in pages]
        estimated = intrinsics is None
        camera, uncertainty = (
            self._focal_length.update(spots, sizes)
            if estimated
            else Estimate(Intrinsics.parse(intrinsics), 0)
        )
        used: dict[str, Any] = {"intrinsics": list(camera), "estimated": estimated}
        used |= {"focal_uncertainty": round(uncertainty, 4)} if estimated else {}
        poses = []
        for spot, page, size in zip(spots, pages, sizes, strict=True):
            scale = {"unit": "mm" if page.mm else "page height", "page_size": [round(x, 4) for x in size]}
            found = pose(spot, size, camera)
            poses.append(found and found | scale | used)
        return poses
