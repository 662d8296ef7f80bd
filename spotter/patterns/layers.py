"""Lifting running text off a page, to bare the marks that it was printed over."""

import cv2
import numpy as np

from spotter.core.arrays import Gray, frozen
from spotter.core.jit import kernel

_STROKE = 7  # Half the height, in pixels of ink, of a straight stroke that is too tall for a letter.
_LONGEST = 10  # Half the length beyond which a curve would no longer pass for straight.
_COLUMN = 8  # Lines of text are found in columns this wide.
LINE = 104
"""The shortest line of running text, in pixels: 25 mm, so that a logo's own name stays."""
_TEXT_INK = 12  # The mean darkness of the palest line of text.
_LETTER = 40  # Shades by which lifting lightens a letter.
_MARK = 0.3  # With less than this share of its ink left, a piece is all text, and the text is what is sought.


def _shards() -> list[Gray]:
    """Line shards in all directions but that of the text, whose serifs join up."""
    shards = []
    for angle in np.radians(np.linspace(30, 150, 9)):
        shard = np.zeros((2 * _LONGEST + 1,) * 2, np.uint8)
        steps = np.linspace(-1, 1, 6) * min(_STROKE / np.sin(angle), _LONGEST)
        shard[tuple(_LONGEST + np.rint(steps * f(angle)).astype(int) for f in (np.sin, np.cos))] = 1
        shards.append(shard)
    return shards


_SEGMENTS = _shards()


def without_text(ink: Gray) -> Gray:
    """The page with only long strokes and solid areas left wherever there is a line of small print."""
    ink = frozen(ink)
    strokes = np.asarray(cv2.morphologyEx(ink, cv2.MORPH_CLOSE, _SEGMENTS[0]), np.uint8)
    for shard in _SEGMENTS[1:]:
        cv2.min(strokes, cv2.morphologyEx(ink, cv2.MORPH_CLOSE, shard), dst=strokes)
    lines = cv2.blur(_small_print(ink, strokes), (3, 3))
    lines = cv2.morphologyEx(lines, cv2.MORPH_CLOSE, np.ones((1, 3), np.uint8))
    lines = cv2.morphologyEx(lines, cv2.MORPH_OPEN, np.ones((1, LINE // _COLUMN), np.uint8))
    _restore(ink, np.asarray(cv2.dilate(lines, np.ones((5, 3), np.uint8)), np.uint8), strokes)
    return strokes


def cut_out(ink: Gray, left: int, top: int, right: int, bottom: int) -> Gray:
    """A piece of a page. If it holds a mark with lines of text running across and beyond, the mark alone."""
    piece, bared = ink[top:bottom, left:right].copy(), without_text(ink)[top:bottom]
    text = bared.astype(int) - ink[top:bottom] > _LETTER
    beyond = np.c_[text[:, max(left - _COLUMN, 0) : left], text[:, right : right + _COLUMN]]
    if not piece.size or np.count_nonzero(beyond.any(axis=1)) < _STROKE:
        return piece
    mark, paper = bared[:, left:right], np.quantile(piece, 0.9)
    middle = (paper + np.quantile(piece, 0.02)) / 2
    if np.count_nonzero(mark < middle) < _MARK * np.count_nonzero(piece < middle):
        return piece
    # Lifted text leaves a grey shadow, which goes too unless it is beside something dark.
    shadow = cv2.dilate(text[:, left:right].astype(np.uint8), np.ones((5, 5), np.uint8)) > 0
    dark = cv2.dilate((mark < middle).astype(np.uint8), np.ones((3, 3), np.uint8)) > 0
    return np.where(shadow & ~dark, paper, mark).astype(np.uint8)


@kernel
def _small_print(ink: Gray, strokes: Gray) -> Gray:
    """The mean darkness, in each column, of the ink that is no long stroke."""
    out = np.zeros((ink.shape[0], ink.shape[1] // _COLUMN + 1), np.uint8)
    for y in range(ink.shape[0]):
        light, dark = strokes[y], ink[y]
        for column in range(ink.shape[1] // _COLUMN):
            total = 0
            for x in range(_COLUMN):
                at = np.uint64(column * _COLUMN + x)
                total += max(light[at], dark[at]) - dark[at]
            out[y, column] = total // _COLUMN
    return out


@kernel
def _restore(ink: Gray, lines: Gray, strokes: Gray) -> None:
    """Put all the ink back wherever there is no line of text."""
    for y in range(ink.shape[0]):
        out, whole, line = strokes[y], ink[y], lines[y]
        for x in range(ink.shape[1]):
            out[x] = out[x] if line[x // _COLUMN] > _TEXT_INK else whole[x]
