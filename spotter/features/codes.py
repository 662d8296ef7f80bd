"""Turns a cell's description into a hash key and a signature, by a fitted projection and its signs."""

from dataclasses import dataclass
from importlib import resources

import numpy as np
from numpy.typing import NDArray

from spotter.core.arrays import Bits, Integers, Singles
from spotter.core.jit import int64, kernel
from spotter.features.cells import FAMILIES, TRAITS, VALUES
from spotter.features.method import Arrays

KEY_BITS = 24
SIGNATURE_BITS = 48
COMPONENTS = 24
"""Of the projection, in each family."""
CHOSEN = 2 + KEY_BITS + SIGNATURE_BITS
"""The components in use. The first two orient the cell: u and v are negated until both are positive."""


# Which of the six least certain decisions each probe reverses, likeliest first: the nth costs about n + 1.
_PROBES = np.array(sorted(range(64), key=lambda mask: sum(n + 1.1 for n in range(6) if mask >> n & 1)))
MOST_PROBES = len(_PROBES)


@dataclass(frozen=True)
class Probes:
    """(n, probes) codes to look up; the first of each row is the cell's own."""

    keys: Integers
    signatures: Bits
    turns: NDArray[np.uint8]
    """Bit 0 says that u was negated, bit 1 that v was."""
    margins: Singles
    """(n,) how far the cell's least certain decisions are from going the other way."""


class Projection:
    """`weights` has a matrix for each family, and `chosen` picks components. `survival` weighs a cell's
    traits, then its margin, into how likely it is to be found from another view."""

    def __init__(self, model: Arrays | None = None) -> None:
        if model is None:
            with resources.files(__package__).joinpath("projection.npz").open("rb") as file:
                model = dict(np.load(file))
        self.weights = np.array(model["weights"], np.float32).reshape(FAMILIES, VALUES, COMPONENTS)
        self.chosen = np.array(model["chosen"], np.int64).reshape(CHOSEN)
        self.survival = np.array(model["survival"], np.float32).reshape(TRAITS + 1)
        if self.chosen.min() < 0 or self.chosen.max() >= FAMILIES * COMPONENTS:
            raise ValueError("the projection is damaged")
        # What negating u, or v, does to the key and to the signature.
        families = (self.chosen[2:] // COMPONENTS).tolist()
        flips = [
            sum((family >> axis & 1) << bit for bit, family in enumerate(families[::-1])) for axis in (0, 1)
        ]
        self._flips = np.array([divmod(flip, 1 << SIGNATURE_BITS) for flip in flips], np.int64)

    @property
    def model(self) -> Arrays:
        return {"weights": self.weights, "chosen": self.chosen, "survival": self.survival}

    def encode(self, values: Singles, probes: int = 1, key_bits: int = KEY_BITS) -> Probes:
        """Only the first `key_bits` of the key are ever reversed, since a look-up ignores the others."""
        n = values.shape[1]
        shape = (n, probes)
        out = Probes(
            np.empty(shape, np.int64),
            np.empty(shape, np.uint64),
            np.empty(shape, np.uint8),
            np.empty(n, np.float32),
        )
        places = self.chosen // COMPONENTS * (n * COMPONENTS) + self.chosen % COMPONENTS
        projected = np.matmul(values, self.weights).reshape(-1)
        results = out.keys, out.signatures, out.turns, out.margins
        _encode(projected, places, self._flips, _PROBES, key_bits, *results)
        return out


@kernel
def _encode(
    projected: Singles, places: Integers, flips: Integers, reversals: Integers, key_bits: int, keys: Integers,
    signatures: Bits, turns: NDArray[np.uint8], margins: Singles,
) -> None:  # fmt: skip
    parts, sizes = np.empty(CHOSEN, np.float32), np.empty(CHOSEN, np.float32)
    as_integers = sizes.view(np.int32)
    for i in range(len(keys)):
        for k in range(CHOSEN):
            parts[k] = projected[np.uint64(places[k] + i * COMPONENTS)]
        key = signature = 0
        for k in range(KEY_BITS):
            key |= int64(parts[2 + k] > 0) << KEY_BITS - 1 - k
        for k in range(SIGNATURE_BITS):
            signature |= int64(parts[2 + KEY_BITS + k] > 0) << SIGNATURE_BITS - 1 - k
        for k in range(2 + KEY_BITS):
            sizes[k] = abs(parts[k])
        # The smallest sizes in order, without branches. Each carries, in its lowest bits, the
        # place of its decision in a word that holds the turns of u and v above the key.
        d0 = d1 = d2 = d3 = d4 = d5 = 1 << 40
        for k in range(2 + key_bits):
            rest = int64(as_integers[k]) & ~31 | KEY_BITS + 1 - k
            d0, rest = min(d0, rest), max(d0, rest)
            d1, rest = min(d1, rest), max(d1, rest)
            d2, rest = min(d2, rest), max(d2, rest)
            d3, rest = min(d3, rest), max(d3, rest)
            d4, rest = min(d4, rest), max(d4, rest)
            d5 = min(d5, rest)
        margins[i] = sizes[KEY_BITS + 1 - (d0 & 31)] + sizes[KEY_BITS + 1 - (d2 & 31)]
        b0, b1, b2 = 1 << (d0 & 31), 1 << (d1 & 31), 1 << (d2 & 31)
        b3, b4, b5 = 1 << (d3 & 31), 1 << (d4 & 31), 1 << (d5 & 31)
        own_turn = int64(parts[0] < 0) | int64(parts[1] < 0) << 1
        for probe in range(keys.shape[1]):
            r = reversals[probe]
            changed = b0 * (r & 1) | b1 * (r >> 1 & 1) | b2 * (r >> 2 & 1)
            changed |= b3 * (r >> 3 & 1) | b4 * (r >> 4 & 1) | b5 * (r >> 5 & 1)
            turn = own_turn ^ (changed >> KEY_BITS + 1 | changed >> KEY_BITS - 1 & 2)
            u, v = -(turn & 1), -(turn >> 1)
            keys[i, probe] = key ^ changed & (1 << KEY_BITS) - 1 ^ flips[0, 0] & u ^ flips[1, 0] & v
            signatures[i, probe] = signature ^ flips[0, 1] & u ^ flips[1, 1] & v
            turns[i, probe] = turn
