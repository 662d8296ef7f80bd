"""From a query's bytes to a grey picture, within the server's limits."""

from dataclasses import dataclass

from spotter.core.arrays import Gray
from spotter.documents.images import read_image
from spotter.errors import SpotterError
from spotter.live.thin import jbig2
from spotter.live.thin.jbig2_reading import read_jbig2
from spotter.live.thin.wire import QueryError, unwrap

_LONGEST_SIDE = 16384  # A picture one pixel wide costs far more than its pixels say.
_STRETCH = 0.03  # Shapes of frame and picture may differ by this, beyond rounding.


@dataclass(frozen=True)
class Limits:
    bytes: int
    pixels: int

    def check_bytes(self, length: int) -> None:
        if length > self.bytes:
            raise QueryError("too_large", f"the query is longer than the limit of {self.bytes:,} bytes")

    def check_size(self, width: int, height: int) -> None:
        if width * height > self.pixels or max(width, height) > _LONGEST_SIDE:
            limit = f"{self.pixels:,} pixels, and {_LONGEST_SIDE:,} a side"
            raise QueryError("too_large", f"{width}x{height} is larger than the limit of {limit}")


def decode(query: bytes, limits: Limits) -> tuple[Gray, tuple[int, int]]:
    """The picture, and the width and height of the frame that it stands for."""
    data, size = unwrap(query)
    try:
        is_jbig2 = data.startswith(jbig2.MAGIC)
        picture = read_jbig2(data, limits.check_size) if is_jbig2 else read_image(data, limits.pixels)
    except QueryError:
        raise
    except SpotterError as error:
        too_large = "larger than the limit" in str(error)
        raise QueryError("too_large" if too_large else "malformed", str(error)) from None
    height, width = picture.shape
    limits.check_size(width, height)
    across, down = size or (width, height)
    if abs(across * height - down * width) > _STRETCH * across * height + across + down:
        shapes = f"a {width}x{height} picture does not have the shape of a {across}x{down} frame"
        raise QueryError("malformed", shapes)
    return picture, (across, down)
