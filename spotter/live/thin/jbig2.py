"""Write a bilevel picture as a JBIG2 file: one page with one arithmetically coded generic region (T.88)."""

import struct

import numpy as np
from numpy.typing import NDArray

MAGIC = b"\x97JB2\r\n\x1a\n"
GENERIC_REGION, LOSSLESS_REGION, PAGE, END_OF_PAGE, END_OF_STRIPE, END_OF_FILE = 38, 39, 48, 49, 50, 51

TEMPLATE = (range(-4, 0), range(-3, 4), range(-2, 3))
"""Template 0: the pixels of this row and the two above from which a pixel is predicted."""
MOVABLE = ((3, -1), (-3, -1), (2, -2), (-2, -2))
"""The usual places of those four of them that a file may move."""

# The coder's states: the chance of the unlikely symbol, and the state after the likely and the unlikely.
# fmt: off
CHANCE = (
    0x5601, 0x3401, 0x1801, 0x0AC1, 0x0521, 0x0221, 0x5601, 0x5401, 0x4801, 0x3801, 0x3001, 0x2401,
    0x1C01, 0x1601, 0x5601, 0x5401, 0x5101, 0x4801, 0x3801, 0x3401, 0x3001, 0x2801, 0x2401, 0x2201,
    0x1C01, 0x1801, 0x1601, 0x1401, 0x1201, 0x1101, 0x0AC1, 0x09C1, 0x08A1, 0x0521, 0x0441, 0x02A1,
    0x0221, 0x0141, 0x0111, 0x0085, 0x0049, 0x0025, 0x0015, 0x0009, 0x0005, 0x0001,
)
AFTER_LIKELY = (1, 2, 3, 4, 5, 38, *range(7, 14), 29, *range(15, 46), 45)
AFTER_UNLIKELY = (1, 6, 9, 12, 29, 33, 6, 14, 14, 14, 17, 18, 20, 21, 14, *range(14, 20), *range(19, 44))
# fmt: on
SWAPS = (0, 6, 14)


def write_jbig2(black: NDArray[np.bool_]) -> bytes:
    height, width = black.shape
    return page_file(width, height, struct.pack("B8b", 0, *sum(MOVABLE, ())) + _code(_runs(black)))


def page_file(width: int, height: int, region: bytes) -> bytes:
    """The file around one generic region, given from its flags on, that fills the page."""
    return (
        MAGIC
        + struct.pack(">BI", 1, 1)
        + _segment(0, PAGE, struct.pack(">IIIIBH", width, height, 0, 0, 1, 0))
        + _segment(1, GENERIC_REGION, struct.pack(">IIIIB", width, height, 0, 0, 0) + region)
        + _segment(2, END_OF_PAGE, b"")
    )


def _segment(number: int, kind: int, data: bytes) -> bytes:
    return struct.pack(">IBBBI", number, kind, 0, 1, len(data)) + data


def _runs(black: NDArray[np.bool_]) -> list[tuple[int, int, int]]:
    """Context, colour and length of each run of like pixels: blank paper then costs Python nothing."""
    height, width = black.shape
    padded = np.pad(black, ((2, 0), (4, 4))).astype(np.int32)
    symbols = black.astype(np.int32)
    for bit, (x, up) in enumerate([(x, up) for up, xs in enumerate(TEMPLATE) for x in xs], 1):
        symbols |= padded[2 - up : 2 - up + height, 4 + x : 4 + x + width] << bit
    starts = np.flatnonzero(np.diff(symbols.ravel(), prepend=-1))
    firsts, lengths = symbols.ravel()[starts], np.diff(starts, append=symbols.size)
    return list(zip((firsts >> 1).tolist(), (firsts & 1).tolist(), lengths.tolist(), strict=True))


def _code(runs: list[tuple[int, int, int]]) -> bytes:
    """The MQ coder."""
    states, likely = bytearray(1 << 16), bytearray(1 << 16)
    out = bytearray(1)  # A byte before the first, for a carry to land on.
    span, low, room = 0x8000, 0, 12
    for context, colour, left in runs:
        while left:
            state = states[context]
            chance = CHANCE[state]
            if colour == likely[context]:
                steps = min(left, (span - 0x8000) // chance + 1)
                left, span, low = left - steps, span - steps * chance, low + steps * chance
                if span >= 0x8000:
                    break
                if span < chance:
                    span, low = chance, low - chance
                states[context] = AFTER_LIKELY[state]
            else:
                left, span = left - 1, span - chance
                if span < chance:
                    low += chance
                else:
                    span = chance
                likely[context] ^= state in SWAPS
                states[context] = AFTER_UNLIKELY[state]
            while span < 0x8000:
                span, low, room = span << 1, low << 1, room - 1
                if not room:
                    low, room = _emit(out, low)
    low = (low | 0xFFFF) - (0x8000 if low | 0xFFFF >= low + span else 0)
    for _ in range(2):
        low, room = _emit(out, low << room)
    return bytes(out[1:]).removesuffix(b"\xff") + b"\xff\xac"


def _emit(out: bytearray, low: int) -> tuple[int, int]:
    """Move a byte out of the register. The one after 0xFF has seven bits, so that a carry stops there."""
    if out[-1] != 0xFF and low >= 1 << 27:
        out[-1] += 1
        low -= 1 << 27
    shift = 20 if out[-1] == 0xFF else 19
    out.append(low >> shift)
    return low & ((1 << shift) - 1), 27 - shift
