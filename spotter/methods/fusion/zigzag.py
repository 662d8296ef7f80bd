"""The inside of a block of text: the angles along zig-zag paths from word to word down the lines."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from spotter.core.arrays import Doubles, Gray, Points
from spotter.core.jit import kernel
from spotter.methods.multiscale import stands_out

SEGMENTS = 4
_SMEAR = (1.2, 0.5)  # Along and across the lines: joins letters, but neither words nor lines.
_WORD_SHARE, _WORD_WINDOW, _FAINTEST_WORD = 0.33, 24, 12
_NARROWEST, _LOWEST, _TALLEST = 9, 3, 24  # Of a word, in pixels.
_NEXT_LINE = (5.0, 30.0)  # Pixels below a word.
_FLATTEN = 1.5  # Words are wider than lines are apart, which would crowd the angles near the horizontal.
_STEPS = 80  # To a radian.
_LONG_WORD, _AGREEING = 40, 8  # Pixels beyond which a blob has no more say in the direction; degrees.
_ASKEW = math.radians(1)  # Less is not worth resampling for.


def line_direction(ink: Gray) -> float:
    """In radians: the way that most word-like blobs lie. A desk's grain would outvote mere gradients."""
    blobs = stands_out(
        np.asarray(cv2.GaussianBlur(ink, (5, 5), 0.9)), _WORD_SHARE, _WORD_WINDOW, _FAINTEST_WORD
    )
    outlines = cv2.findContours(blobs, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
    boxes = [(*size, angle) for _, size, angle in map(cv2.minAreaRect, outlines)]
    width, height, angle = np.reshape(boxes, (-1, 3)).T
    length, thickness = np.maximum(width, height), np.minimum(width, height)
    wordy = (thickness >= _LOWEST) & (thickness <= _TALLEST / 2) & (length > 2 * thickness)
    tried = np.arange(-90, 90, 2)
    offsets = ((angle + 90 * (height > width))[wordy] - tried[:, None] + 90) % 180 - 90
    votes = np.minimum(length[wordy], _LONG_WORD) * (abs(offsets) < _AGREEING)
    best = votes.sum(1).argmax()
    return math.radians(tried[best] + votes[best] @ offsets[best] / max(votes[best].sum(), 1))


def zigzag_features(ink: Gray, both_ways: bool) -> tuple[Points, NDArray[np.uint16], NDArray[np.int8]]:
    """For each path: its middle word, whether it turns left or right first, and its angles.

    The lines do not tell which way is up, so a frame needs `both_ways`.
    """
    upright, back = _level(ink)
    smeared = np.asarray(cv2.GaussianBlur(upright, (9, 3), _SMEAR[0], sigmaY=_SMEAR[1]), np.uint8)
    words = stands_out(smeared, _WORD_SHARE, _WORD_WINDOW, _FAINTEST_WORD)
    _, _, boxes, centres = cv2.connectedComponentsWithStats(words, connectivity=4)
    left, _, width, height, _ = boxes[1:].T
    kept = (width >= _NARROWEST) & (height >= _LOWEST) & (height <= _TALLEST)
    spans = np.stack([left - 0.5, left + width - 0.5, centres[1:, 1]], axis=1)[kept]
    found = []
    for sign in (1, -1) if both_ways else (1,):
        points, turns, angles = zigzags(spans if sign > 0 else -spans[:, [1, 0, 2]])
        found.append(((sign * points @ back[:, :2].T + back[:, 2]).astype(np.float32), turns, angles))
    points, turns, angles = map(np.concatenate, zip(*found, strict=True))
    return points, turns, angles


def _level(ink: Gray) -> tuple[Gray, Doubles]:
    """The picture turned so that its lines are level, and the map from that back to the picture."""
    angle = line_direction(ink)
    if abs(angle) < _ASKEW:
        return ink, np.eye(2, 3)
    turn = np.array([[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]])
    size = np.ceil(abs(turn) @ ink.shape[::-1]).astype(int)
    back = np.column_stack([turn, (np.array(ink.shape[::-1]) - turn @ size) / 2])
    turned = cv2.warpAffine(ink, back, size.tolist(), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
    return np.asarray(turned), back


def zigzags(words: Doubles) -> tuple[Points, NDArray[np.uint16], NDArray[np.int8]]:
    """`words` are rows of left end, right end and height on the page."""
    points, turns = np.empty((2 * len(words), 2), np.float32), np.empty(2 * len(words), np.uint16)
    angles = np.empty((2 * len(words), 2 * SEGMENTS), np.int8)
    made = _paths(words[np.argsort(words[:, 2], kind="stable")], points, turns, angles)
    return points[:made], turns[:made], angles[:made]


@kernel
def _paths(words: Doubles, points: Points, turns: NDArray[np.uint16], angles: NDArray[np.int8]) -> int:
    below = np.full((len(words), 2), -1)  # The word of the next line that is nearest to each end.
    for i in range(len(words)):
        for end in range(2):
            least = _NEXT_LINE[1]
            for j in range(i + 1, len(words)):
                drop = words[j, 2] - words[i, 2]
                if drop > least:
                    break
                cost = drop + max(words[j, 0] - words[i, end], words[i, end] - words[j, 1], 0) / 2
                if drop >= _NEXT_LINE[0] and cost < least:
                    least, below[i, end] = cost, j
    n = 0
    for first in range(len(words)):
        for turn in range(2):
            i = first
            for segment in range(SEGMENTS):
                j = below[i, turn + segment & 1]
                if j < 0:
                    break
                for end in range(2):
                    slope = (words[j, end] - words[i, end]) / (_FLATTEN * (words[j, 2] - words[i, 2]))
                    angles[n, end * SEGMENTS + segment] = round(_STEPS * math.atan(slope))
                if segment == SEGMENTS // 2:
                    points[n, 0], points[n, 1] = (words[i, 0] + words[i, 1]) / 2, words[i, 2]
                i = j
            else:
                turns[n] = turn
                n += 1
    return n
