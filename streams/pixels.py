"""From a decoder's picture to upright arrays, with no copy where the format allows."""

import threading
from dataclasses import dataclass
from functools import partial

import av
import cv2
import numpy as np
from av.video.reformatter import ColorRange, VideoReformatter

from streams.frame import Frame, Pixels

# Formats whose first plane is 8-bit luma.
_PLANAR = {"gray", "nv12", "nv21", "nv16", "yuva420p"} | {
    f"yuv{full}{sampling}p" for full in ("", "j") for sampling in (410, 411, 420, 422, 440, 444)
}
_LAST_PLAIN_MATRIX, _YCGCO, _BT2020 = 7, 8, 9  # FFmpeg's numbers for colour matrices.
_FROM_YCGCO = np.array([[1.0, -1, -1], [1, 1, 0], [1, -1, 1]])


class _Converters(threading.local):
    """Setting a converter up costs more than converting, so each thread keeps its own."""

    def __init__(self) -> None:
        self.by_format = {name: VideoReformatter() for name in ("gray", "bgr24", "yuv444p")}


_converters = _Converters()


@dataclass(frozen=True)
class Display:
    """What a player does to a decoded picture, in this order."""

    stretch: float = 1.0
    """The width of a pixel over its height."""
    transpose: bool = False
    flip_x: bool = False
    flip_y: bool = False

    @classmethod
    def of(cls, picture: av.VideoFrame, stretch: float) -> "Display":
        # `picture.rotation` cannot tell a mirror from a half turn; the matrix can.
        matrix = picture.side_data.get("DISPLAYMATRIX")
        if matrix is None:
            return cls(stretch)
        a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
        if abs(b) > abs(a):
            return cls(stretch, True, c < 0, b < 0)
        return cls(stretch, False, a < 0, d < 0)

    def apply(self, image: np.ndarray) -> Pixels:
        if self.stretch != 1:
            image = cv2.resize(image, (max(1, round(image.shape[1] * self.stretch)), image.shape[0]))
        if self.transpose:
            image = cv2.transpose(image)
        if self.flip_x or self.flip_y:
            image = cv2.flip(image, -1 if self.flip_x and self.flip_y else int(self.flip_x))
        return image


def to_frame(picture: av.VideoFrame, display: Display, index: int, time: float, rate: float) -> Frame:
    colour = partial(_bgr, picture, display, picture.colorspace == _YCGCO)
    planar = picture if picture.format.name in _PLANAR else _convert(picture, "gray")
    plane = planar.planes[0]
    if plane.line_size < 0:  # Stored bottom up.
        luma = planar.to_ndarray(format="gray")
    else:
        luma = np.ndarray((plane.height, plane.width), np.uint8, plane, strides=(plane.line_size, 1))  # type: ignore[arg-type]
    return Frame(index, time, display.apply(luma), colour, rate=rate)


def _bgr(picture: av.VideoFrame, display: Display, ycgco: bool) -> Pixels:
    if ycgco:
        planes = _convert(picture, "yuv444p").to_ndarray(channel_last=True)
        luma, chroma = (1, 1) if picture.color_range == ColorRange.JPEG else (255 / 219, 255 / 224)
        matrix = _FROM_YCGCO * (luma, chroma, chroma)
        offsets = -matrix @ (0 if luma == 1 else 16, 128, 128)
        return display.apply(cv2.transform(planes, np.column_stack([matrix, offsets])))
    return display.apply(_convert(picture, "bgr24").to_ndarray())


def _convert(picture: av.VideoFrame, pixel_format: str) -> av.VideoFrame:
    if picture.colorspace > _LAST_PLAIN_MATRIX:  # FFmpeg converts few of the later ones, and this is nearest.
        picture.colorspace = _BT2020
    return _converters.by_format[pixel_format].reformat(picture, format=pixel_format, threads=1)
