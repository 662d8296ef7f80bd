"""Training patches for the second network: the places that the first one doubts, aligned as in use."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from spotter.core.arrays import Singles
from spotter.verification.network import CELL, WINDOW, Label, label_window
from spotter.verification.patches import BENT, FLAT, aligned_patch, middle
from tools.training.windows import Example

_CHANGES = Label.REPLACED, Label.ADDED, Label.MISSING
_EACH_WINDOW = 4
_PADDING = 64


def _label(example: Example, row: int, column: int) -> Label | None:
    """None where a change is too slight, or too far from the middle, to be learnt from."""

    def around(cells: np.ndarray, rows: int, columns: int) -> np.ndarray:
        return cells[max(row - rows, 0) : row + rows + 1, max(column - columns, 0) : column + columns + 1]

    counts = [np.count_nonzero(around(example.labels, 1, 2) == label) for label in _CHANGES]
    if sum(counts) > 1:
        return Label.REPLACED if counts[0] > 1 else _CHANGES[int(np.argmax(counts))]
    return None if around(example.edited & (example.labels != Label.HIDDEN), 1, 3).any() else Label.SAME


def mine(example: Example, plain: bool, rng: Generator) -> Iterator[tuple[Singles, Label]]:
    cells = label_window(example.window())
    doubt = cells[..., _CHANGES].sum(axis=-1)
    wanted = np.log(doubt + 0.003) + rng.normal(0, 0.7, doubt.shape) + np.isin(example.labels, _CHANGES)
    wanted += (
        2 * (middle(example.ink, *WINDOW).reshape(len(doubt), CELL, -1, CELL).std(axis=(1, 3)) > 20) * plain
    )
    wanted[[0, -1]] = wanted[:, [0, 1, -2, -1]] = -np.inf
    ink = np.pad(example.ink, _PADDING, constant_values=255)
    frame = np.pad(example.frame, _PADDING, constant_values=-1)
    for _ in range(_EACH_WINDOW):
        row, column = divmod(int(wanted.argmax()), wanted.shape[1])
        wanted[max(row - 1, 0) : row + 2, max(column - 2, 0) : column + 3] = -np.inf
        label, sure = _label(example, row, column), doubt[row, column]
        # What the first network gets plainly right teaches little.
        easy = sure < 0.02 if label == Label.SAME else sure > 0.97
        if label is None or (easy and rng.random() < (0.3 if plain else 0.75)):
            continue
        reach = BENT if rng.random() < (0.7 if example.crumpled else 0.1) else FLAT
        top, left = _PADDING + CELL * np.array([row, column]) + 3 * CELL // 2 - np.array(reach.area) // 2
        area = np.s_[top : top + reach.area[0], left : left + reach.area[1]]
        yield aligned_patch(ink[area].copy(), frame[area].copy(), example.contrast, reach).channels, label
