"""MSER regions as oriented, enlarged keypoints (section 5.5)."""

import cv2
import numpy as np

from spotter.core.arrays import Gray

_AREAS = 12, 4000  # Pixels at about 100 dpi: from a small letter to a word in a heading.
_SAME_PLACE, _SAME_SIZE = 3.0, 1.5  # MSER finds a letter at many thresholds: pixels, and a ratio of sizes.


def regions(image: Gray, enlarge: float) -> list[cv2.KeyPoint]:
    """Each dark region's centre, `enlarge` times its diameter, and its long axis towards its longer tail."""
    if min(image.shape) < 3:
        return []
    detector = cv2.MSER.create(5, *_AREAS, min_diversity=0)  # OpenCV 5.0 finds nothing with its default.
    detector.setPass2Only(True)
    found = detector.detectRegions(cv2.bitwise_not(image))[0]
    if not len(found):
        return []
    areas = np.array([len(region) for region in found])
    starts = areas.cumsum() - areas
    pixels = np.concatenate(found).astype(np.float32).view(np.complex64)[:, 0]
    centres = np.add.reduceat(pixels, starts) / areas
    offsets = pixels - np.repeat(centres, areas)
    axes = np.exp(0.5j * np.angle(np.add.reduceat(offsets**2, starts)))
    along = (offsets * np.repeat(axes.conj(), areas)).real
    axes[np.add.reduceat(along * along * along, starts) < 0] *= -1
    sizes = enlarge * 4 * np.sqrt(np.add.reduceat(along**2, starts) / areas)  # The ellipse's long diameter.
    rows = np.column_stack([centres.real, centres.imag, sizes, np.angle(axes, deg=True) % 360])
    cells = np.column_stack([rows[:, :2] / _SAME_PLACE, np.log(sizes) / np.log(_SAME_SIZE)]).astype(int)
    distinct = np.unique(cells, axis=0, return_index=True)[1]
    return [cv2.KeyPoint(*row) for row in rows[distinct].tolist()]
