"""Tells a page's paragraphs from the positions of its lines and from how they begin and end."""

import re
from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from spotter.core.arrays import Doubles, Integers

LEADER = re.compile(r"[.·․‧⋅・．](?: ?[.·․‧⋅・．]){4,}|…(?: ?…){2,}")
"""The dots that lead to a page number. Four may still be an ellipsis and a full stop."""

_PARAGRAPH_STEP = 1.2  # A step this many times the page's usual one, from line to line, parts paragraphs.
_OTHER_SIZE = 1.35  # The ratio of heights at which a line is in another type.
# In line heights:
_WIDEST_STEP = 2.6  # Double spacing is still one paragraph.
_SAME_ROW = 0.5
_INDENT = 0.7
_RAGGED = 2  # Room that a line may leave, beyond what the next word needs, and still count as full.

_SENTENCE_END = re.compile(r"[.!?。！？؟][\"'”’»)\]」』）]*\d{0,2}$")
_BULLET = re.compile(r"[•◦▪■●‣]")
_NUMBER = re.compile(r"\(?(\d{1,3}|[a-z])[.)] |\[\w{1,8}\] |[-–*] ")


class _Row(NamedTuple):
    """A line as it is printed. It runs from `begin` to `end`, and later rows have a greater `level`."""

    text: str
    begin: float
    end: float
    level: float
    height: float
    first_word: float
    """Its width."""


def paragraphs_of(words: Sequence[str], boxes: Doubles, lines: Integers) -> list[int]:
    """Each line's paragraph. The boxes have the same unit across and down."""
    starts = np.flatnonzero(np.diff(lines, prepend=-1))
    if len(starts) < 2:
        return [0]
    boxes = _upright(boxes, starts, lines)
    # A superscript or a wide gap can cut one printed row into several of the text layer's lines.
    pieces = _rows(words, boxes, starts)
    is_new = np.r_[True, np.abs(_steps(pieces)) > _SAME_ROW]
    rows = _rows(words, boxes, starts[is_new])
    opens = [opening for block in _blocks(rows) for opening in _openings(block, rows)]
    return [int(number) for number in (np.cumsum(opens) - 1)[np.cumsum(is_new) - 1]]


def _upright(boxes: Doubles, starts: Integers, lines: Integers) -> Doubles:
    """Turned and mirrored so that words run to the right and lines downwards."""
    low, high = np.minimum.reduceat(boxes[:, :2], starts), np.maximum.reduceat(boxes[:, 2:], starts)
    if np.argmax((high - low).sum(axis=0)):
        boxes = boxes[:, [1, 0, 3, 2]]
    moves, within = np.sign(np.diff(boxes[:, :2] + boxes[:, 2:], axis=0)), np.diff(lines) == 0
    signs = np.where([moves[within, 0].sum() < 0, moves[~within, 1].sum() < 0], -1, 1)
    return np.sort(boxes.reshape(-1, 2, 2) * signs, axis=1).reshape(-1, 4)


def _rows(words: Sequence[str], boxes: Doubles, starts: Integers) -> list[_Row]:
    rows, listed = [], boxes.tolist()
    for start, stop in pairwise([*starts.tolist(), len(words)]):
        own = listed[start:stop]
        _, top, _, bottom = sorted(own, key=lambda box: box[3] - box[1])[len(own) // 2]
        begin, end = min(box[0] for box in own), max(box[2] for box in own)
        text, height = " ".join(words[start:stop]), max(bottom - top, 1e-6)
        rows.append(_Row(text, begin, end, (top + bottom) / 2, height, own[0][2] - own[0][0]))
    return rows


def _steps(rows: Sequence[_Row]) -> Doubles:
    return np.array([(row.level - last.level) / min(row.height, last.height) for last, row in pairwise(rows)])


def _blocks(rows: Sequence[_Row]) -> list[list[_Row]]:
    """Cut at each gap, jump and change of size."""
    steps = _steps(rows)
    forward = steps[steps > _SAME_ROW]
    widest = min(_PARAGRAPH_STEP * np.percentile(forward, 30), _WIDEST_STEP) if len(forward) else 0
    blocks = [[rows[0]]]
    for (last, row), step in zip(pairwise(rows), steps, strict=True):
        if 0 < step <= widest and 1 / _OTHER_SIZE <= row.height / last.height <= _OTHER_SIZE:
            blocks[-1].append(row)
        else:
            blocks.append([row])
    return blocks


def _openings(block: Sequence[_Row], page: Sequence[_Row]) -> list[bool]:
    """Which of some evenly spaced rows begin a paragraph."""
    is_full = partial(_is_full, margin=max(row.end for row in block))
    opens = [True]
    for last, row, after in zip(block, block[1:], [*block[2:], None], strict=False):
        indent, least = row.begin - last.begin, _INDENT * row.height
        ended, short = bool(_SENTENCE_END.search(last.text)), not is_full(last, row)
        # A first line is indented alone: it runs on into a line that is back at the margin.
        first = after is not None and row.begin - after.begin > least and is_full(row, after)
        numbered = _NUMBER.match(row.text) and (ended or short or (indent < -least and not opens[-1]))
        if LEADER.search(last.text) or _BULLET.match(row.text) or numbered or (ended and short):
            opens.append(True)
        elif abs(indent) <= least:  # After a paragraph of one line, the next has the same indent.
            opens.append(first and ended and opens[-1])
        elif abs(indent + row.end - last.end) < least and not (first and ended):  # Centred.
            opens.append(False)
        elif not opens[-1]:  # From its second line on, a paragraph keeps to one margin.
            opens.append(ended or first or (short and after is not None and is_full(row, after)))
        elif short:  # Prose after a term or a line of code, but not more code.
            runs_on = after is not None and abs(after.begin - row.begin) <= least and is_full(row, after)
            opens.append(first or runs_on or bool(_SENTENCE_END.search(row.text)))
        else:  # A second line may hang, as in a list.
            listed = _BULLET.match(last.text) or _NUMBER.match(last.text)
            opens.append(indent > 0 and ended and not listed and (first or _stops_short(last, row, page)))
    return opens


def _stops_short(row: _Row, after: _Row, page: Sequence[_Row]) -> bool:
    """Of its column's margin, which a block of only short rows does not show."""
    ends = [other.end for other in page if abs(other.begin - row.begin) < _RAGGED * row.height]
    return not _is_full(row, after, float(np.percentile(ends, 90)))


def _is_full(row: _Row, after: _Row, margin: float) -> bool:
    """Whether the next row's first word had no room on this one."""
    return margin - row.end < after.first_word + _RAGGED * row.height
