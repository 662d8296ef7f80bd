"""The picture of a failure: the frame, the true page and the page that was named."""

import base64
from collections.abc import Sequence
from contextlib import suppress

import cv2
import numpy as np

from spotter.core.arrays import Doubles, Image
from spotter.errors import Missing
from spotter.evaluation.scoring import Claim, Expected
from spotter.evaluation.simulation.geometry import project
from spotter.imaging.resize import resized
from spotter.library import Library
from streams.frame import Frame

_HEIGHT = 270
_WIDEST = 2 * _HEIGHT
_TRUE, _SPOTTED = (115, 158, 0), (0, 94, 213)  # Green and vermilion, which the colour-blind tell apart too.
_GAP = np.full((_HEIGHT, 6, 3), 200, np.uint8)


def failure_picture(
    library: Library, frame: Frame, pages: Sequence[Expected], claims: Sequence[Claim]
) -> str:
    """A JPEG in base64, or nothing if there is nothing to show."""
    panels = []
    if any(frame.luma.strides) and frame.luma.size:
        panels.append(panel := _fitted(frame.bgr))
        scale = np.divide(panel.shape[1::-1], frame.size)
        for page in pages:
            if page.homography is not None and page.region is not None:
                _outline(panel, project(page.homography, page.region) * scale, _TRUE)
        for claim in claims:
            if claim.to_frame and claim.region is not None:
                _outline(panel, np.asarray(claim.to_frame(claim.region)) * scale, _SPOTTED)
    for name in dict.fromkeys([page.name for page in pages[:1]] + [claim.name for claim in claims[:1]]):
        with suppress(Missing):  # Another system may name a page that this library lacks.
            panels.append(panel := _fitted(library.picture(*name, side=2 * _HEIGHT)))
            for things, colour in (pages, _TRUE), (claims, _SPOTTED):
                for thing in things:
                    if thing.name == name and thing.region is not None:
                        _outline(panel, thing.region * panel.shape[1::-1], colour)
    if not panels:
        return ""
    strip = np.hstack([part for panel in panels for part in (_GAP, panel)][1:])
    return base64.b64encode(cv2.imencode(".jpg", strip, [cv2.IMWRITE_JPEG_QUALITY, 75])[1].tobytes()).decode()


def _fitted(image: Image) -> Image:
    width = min(max(round(image.shape[1] * _HEIGHT / image.shape[0]), 1), _WIDEST)
    return resized(image, (width, _HEIGHT))


def _outline(panel: Image, corners: Doubles, colour: tuple[int, int, int]) -> None:
    if len(corners):
        line = np.nan_to_num(corners).clip(-1e4, 1e4).round().astype(np.int32)
        cv2.polylines(panel, [line], True, colour, 2, cv2.LINE_AA)
