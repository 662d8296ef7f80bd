"""Read a JBIG2 page of generic regions. Symbol dictionaries, whose cost has no bound, are refused."""

import struct
from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray

from spotter.core.arrays import Gray
from spotter.core.jit import kernel
from spotter.documents.images import read_image
from spotter.live.thin import jbig2
from spotter.live.thin.wire import QueryError

_ENDS = (jbig2.END_OF_PAGE, jbig2.END_OF_FILE)
_PASSED_OVER = (jbig2.END_OF_STRIPE, 52, 62)  # The others are profiles and comments.
_MOST_SEGMENTS = 256
_REACH = 128  # Of a movable pixel.
_STATES = np.array(
    [
        jbig2.CHANCE,
        jbig2.AFTER_LIKELY,
        jbig2.AFTER_UNLIKELY,
        [n in jbig2.SWAPS for n in range(len(jbig2.CHANCE))],
    ]
)
# For each template: its pixels in this row and the two above, the usual places of those that can move,
# and the context in which "the same as the row above" is coded.
_TEMPLATES = (
    (jbig2.TEMPLATE, jbig2.MOVABLE, 0x9B25),
    ((range(-3, 0), range(-2, 4), range(-1, 3)), ((3, -1),), 0x0795),
    ((range(-2, 0), range(-2, 3), range(-1, 2)), ((2, -1),), 0x00E5),
    ((range(-4, 0), range(-3, 3), range(0)), ((2, -1),), 0x0195),
)


def read_jbig2(data: bytes, check_size: Callable[[int, int], None]) -> Gray:
    """`check_size` gets the page's width and height before any pixel is decoded."""
    try:
        segments = [(kind, body) for kind, body in _segments(data) if kind not in _PASSED_OVER]
        if [kind for kind, _ in segments[:1]] != [jbig2.PAGE] or len(segments) == 1:
            raise ValueError("it has no page, or nothing on it")
        width, height, _, _, flags = struct.unpack_from(">IIIIB", segments[0][1])
        check_size(width, height)
        black, room = np.full((height, width), flags & 4 > 0), width * height
        for kind, body in segments[1:]:
            if kind not in (jbig2.GENERIC_REGION, jbig2.LOSSLESS_REGION):
                raise ValueError(f"it has a segment of type {kind}; only generic regions are read")
            columns, rows, x, y, operator = struct.unpack_from(">IIIIB", body)
            room -= rows * columns
            if room < 0 or not (0 < columns <= width - x and 0 < rows <= height - y):
                raise ValueError("its regions do not fit on its page")
            old, new = black[y : y + rows, x : x + columns], _region(body[17:], columns, rows)
            old[:] = (old | new, old & new, old ^ new, old == new, new)[operator & 7]
    except (struct.error, IndexError):
        raise QueryError("malformed", "the JBIG2 file is damaged or cut short") from None
    except ValueError as error:
        raise QueryError("malformed", f"the JBIG2 file cannot be used: {error}") from None
    return (~black).view(np.uint8) * np.uint8(255)


def _segments(data: bytes) -> Iterator[tuple[int, bytes]]:
    flags = data[len(jbig2.MAGIC)]
    if not flags & 1:
        raise ValueError("its organisation is not sequential")
    at = len(jbig2.MAGIC) + (1 if flags & 2 else 5)
    for _ in range(_MOST_SEGMENTS):
        _, flags, referred = struct.unpack_from(">IBB", data, at)
        if referred >> 5:
            raise ValueError("its segments refer to others; only generic regions are read")
        at += 14 if flags & 64 else 11
        (length,) = struct.unpack_from(">I", data, at - 4)
        if flags & 63 in _ENDS:
            return
        yield flags & 63, struct.unpack_from(f"{length}s", data, at)[0]
        at += length
    raise ValueError(f"it has over {_MOST_SEGMENTS} segments")


def _region(body: bytes, width: int, height: int) -> NDArray[np.bool_]:
    if body[0] & 1:
        return read_image(_g4_tiff(body[1:], width, height)) == 0
    if body[0] & 16:
        raise ValueError("it uses the extended template")
    rows, usual, typical = _TEMPLATES[body[0] >> 1 & 3]
    places = [(x, -up) for up, xs in enumerate(rows) for x in reversed(xs)]
    given = struct.iter_unpack("bb", struct.unpack_from(f"{2 * len(usual)}s", body, 1)[0])
    moved = [(places.index(old), *new) for old, new in zip(usual, given, strict=True) if old != new]
    if any((y, x) >= (0, 0) for _, x, y in moved):
        raise ValueError("its template looks at pixels that come later")
    padded = np.zeros((height + _REACH, width + 2 * _REACH), np.uint8)
    coded = np.frombuffer(body[1 + 2 * len(usual) :] + b"\xff\xac", np.uint8)
    shape = np.array([(len(xs), xs.stop - 1) for xs in rows])
    _decode(coded, _STATES, shape, np.array(moved, np.int64).reshape(-1, 3), body[0] & 8 and typical, padded)
    return padded[_REACH:, _REACH:-_REACH] > 0


def _g4_tiff(coded: bytes, width: int, height: int) -> bytes:
    tags = {256: width, 257: height, 259: 4, 262: 0, 273: 86, 279: len(coded)}
    entries = b"".join(struct.pack("<HHII", tag, 4, 1, value) for tag, value in tags.items())
    return struct.pack("<2sHIH", b"II", 42, 8, len(tags)) + entries + bytes(4) + coded


@kernel
def _decode(
    coded: NDArray[np.uint8], table: NDArray[np.int64], shape: NDArray[np.int64], moved: NDArray[np.int64],
    typical: int, out: Gray,
) -> None:  # fmt: skip
    """The MQ decoder. `coded` ends in a marker, which it never reads past."""
    states, likely = np.zeros(1 << 16, np.uint8), np.zeros(1 << 16, np.uint8)
    at, code, spare, span = 0, np.int64(coded[0]) << 8, 8, 1  # The first 15 doublings fill the register.
    bits, bits_above, same = shape[0, 0], shape[1, 0], np.int64(0)
    for y in range(_REACH, len(out)):
        here = above = higher = np.int64(0)
        for x in range(_REACH - 4, out.shape[1] - _REACH):
            above = (above << 1 | out[y - 1, x + shape[1, 1]]) & (1 << bits_above) - 1
            higher = (higher << 1 | out[y - 2, x + shape[2, 1]]) & (1 << shape[2, 0]) - 1
            if x < _REACH - (typical > 0):
                continue
            if same and x >= _REACH:
                out[y, x] = out[y - 1, x]
                continue
            context = (higher << bits_above | above) << bits | here
            for k in range(len(moved)):
                pixel = np.int64(out[y + moved[k, 2], x + moved[k, 1]]) if x >= _REACH else 0
                context = context & ~(1 << moved[k, 0]) | pixel << moved[k, 0]
            context = typical if x < _REACH else context
            while span < 0x8000:
                if not spare:
                    stuffed = coded[at] == 0xFF
                    if stuffed and coded[at + 1] > 0x8F:
                        code, spare = code + 0xFF00, 8
                    else:
                        at += 1
                        code, spare = code + (np.int64(coded[at]) << 8 + stuffed), 8 - stuffed
                span, code, spare = (span << 1, code << 1 & 0xFFFFFFFF, spare - 1)
            state, bit = states[context], np.int64(likely[context])
            chance = table[0, state]
            span -= chance
            if code >> 16 < chance:
                unlikely, span = span >= chance, chance
            else:
                unlikely, code = span < chance, code - (chance << 16)
            if unlikely:
                states[context], likely[context], bit = table[2, state], bit ^ table[3, state], bit ^ 1
            elif span < 0x8000:
                states[context] = table[1, state]
            if x < _REACH:
                same ^= bit
            else:
                out[y, x], here = bit, (here << 1 | bit) & (1 << bits) - 1
