"""The types of arrays, and what numpy does slowly for those with named fields."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Image = NDArray[np.uint8]
"""Grey or BGR."""
Gray = Image
Colour = Image
"""Rows, columns, and blue, green, red."""
LazyColour = Callable[[], Colour] | None
"""Makes a frame's colours, which takes time. None for a grey one."""
Singles = NDArray[np.float32]
Doubles = NDArray[np.float64]
Integers = NDArray[np.int64]
Int32s = NDArray[np.int32]
Bits = NDArray[np.uint64]
Flags = NDArray[np.bool_]
Points = Singles
"""(n, 2) pixels."""
Records = NDArray[Any]
"""An array with named fields. The module that makes them defines their dtype."""
Box = tuple[float, float, float, float]
"""Left, top, right and bottom, in page fractions."""


def frozen(array: NDArray[Any]) -> NDArray[Any]:
    """A contiguous read-only view. Decoders and memory maps give such arrays, and kernels compile once."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view


def joined(*parts: Records) -> Records:
    """`np.concatenate`, which would copy field by field."""
    return np.concatenate([np.ascontiguousarray(part).view(np.uint8) for part in parts]).view(parts[0].dtype)
