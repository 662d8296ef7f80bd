"""The protocol of Dang's thesis (2018, sections 5.2 and 5.3): its camera, its rotations and its rules."""

from collections.abc import Iterator
from dataclasses import replace

import cv2
import numpy as np

from spotter.core.arrays import Doubles, Image
from spotter.evaluation.camera import VIEWS, Scene, Sheet, Shot
from spotter.evaluation.regions import box, overlap
from spotter.evaluation.simulation.aiming import aim
from spotter.evaluation.simulation.geometry import project

FRAMES = 15
ROTATIONS = (0, 30, 60, 90, 180)
MIN_OVERLAP = 0.6
_UPRIGHT = replace(VIEWS["doccam"], roll=(-3, 3))
_BLANK = 0.004  # The share of ink below which a part of a page is not filmed: two or three lines of text.
_ROUNDING = 1e-9  # Exactly 60% is not over 60%, however the arithmetic falls.


def region_is_right(spotted: Doubles, true: Doubles) -> bool:
    return overlap(spotted, true) > MIN_OVERLAP + _ROUNDING


def clip_is_right(right_frames: int, frames: int) -> bool:
    return 2 * right_frames > frames


def rotate(frame: Image, degrees: float) -> tuple[Image, Doubles]:
    """A grey frame turned anticlockwise with none of it lost, and the matrix back to the original pixels.

    Take the spotted region from `back @ homography` and the original size: the new corners show nothing.
    """
    if degrees % 360 == 0:
        return frame, np.eye(3)
    height, width = frame.shape
    turn = np.vstack([cv2.getRotationMatrix2D((0, 0), degrees, 1), (0, 0, 1)])
    corners = project(turn, box(0, 0, width - 1, height - 1)).round(6)
    turn[:2, 2] = -corners.min(0)
    size = np.ceil(np.ptp(corners, axis=0)).astype(int) + 1
    paper = float(np.median(frame[::8, ::8]))
    turned = cv2.warpAffine(frame, turn[:2], size.tolist(), borderValue=paper)
    return np.asarray(turned), np.asarray(np.linalg.inv(turn), float)


def has_ink(page: Image, part: Doubles) -> bool:
    (left, top), (right, bottom) = (part[[0, 2]] * page.shape[1::-1]).astype(int)
    pixels = page[top:bottom:2, left:right:2]
    return pixels.size > 0 and bool(np.mean(np.abs(pixels - np.median(pixels)) > 64) > _BLANK)


def film_part(
    page: Image, part: Doubles, rng: np.random.Generator, frames: int = FRAMES, fps: float = 30
) -> Iterator[Shot]:
    """A document camera, fixed upright over one of `QUARTERS` or `SIXTHS`."""
    sheet = Sheet(page)
    viewpoint = replace(aim(sheet, _UPRIGHT, rng), aim=sheet.at(*part.mean(0) + rng.uniform(-0.02, 0.02, 2)))
    scene = Scene([sheet], _UPRIGHT, rng)
    return (scene.shot(viewpoint, time=frame / fps) for frame in range(frames))
