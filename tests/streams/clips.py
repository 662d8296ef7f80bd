"""Small videos with known content."""

from fractions import Fraction
from itertools import islice

import av
import numpy as np

from streams.frame import Frame


def marked(number=0, size=(96, 64)):
    """Grey by its number, with a white block at the top left."""
    image = np.full((size[1], size[0], 3), 20 + 6 * (number % 36), np.uint8)
    image[: size[1] // 4, : size[0] // 4] = 255
    return image


def number_of(frame):
    return round((int(frame.bgr[-8, -8, 1]) - 19) / 6)


def frames_of(items, count):
    return list(islice((item for item in items if isinstance(item, Frame)), count))


def write(path, images, times=None, codec="libx264", pixels="yuv420p", prepare=None, muxing=None, **options):
    with av.open(f"file:{path}", "w", container_options=muxing) as container:
        stream = container.add_stream(
            codec, 25, ({"g": "5", "crf": "10"} if codec == "libx264" else {}) | options
        )
        stream.cctx.height, stream.cctx.width = images[0].shape[:2]
        stream.cctx.pix_fmt = pixels
        tick = stream.cctx.time_base = Fraction(1, 1000 if times else 25)
        if prepare:
            prepare(stream)
        for number, image in enumerate(images):
            picture = av.VideoFrame.from_ndarray(image, "bgr24")
            picture.pts, picture.time_base = round(times[number] / tick) if times else number, tick
            container.mux(stream.encode(picture))
        container.mux(stream.encode())
    return path
