"""The two numbers that the thesis keeps in place of a vector (equations 4.3 to 4.5)."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from spotter.core.arrays import Singles


def summarise(vectors: NDArray[Any]) -> Singles:
    """Each vector's norm and mean."""
    norms = np.sqrt(np.einsum("ij,ij->i", vectors, vectors, dtype=np.float32, casting="same_kind"))
    return np.column_stack([norms, vectors.mean(axis=1, dtype=np.float32)])


def gap(ours: NDArray[Any], theirs: NDArray[Any]) -> Singles:
    """How unlike two vectors are, going by their summaries."""
    return np.abs(ours - theirs).prod(axis=-1)
