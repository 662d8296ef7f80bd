"""From words as they are printed to words as they are read."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby, pairwise

from spotter.documents.paragraphs import LEADER
from spotter.documents.words import HAN, UNSPACED, Word

_HYPHENS = "-\u00ad\u2010"
_HAN_PAIR = re.compile(f"[{HAN}]{{2}}")
_INNER_HYPHEN = re.compile(r"\w-\w")


def without_leaders(words: Sequence[Word]) -> tuple[Word, ...]:
    """Less the rows of dots in a table of contents, whether each dot is a word or they cling to one."""
    kept: list[Word] = []
    for _, group in groupby(words, lambda word: word.line):
        line = list(group)
        printed = " ".join(word.text for word in line)
        bare = LEADER.sub(lambda dots: " " * len(dots[0]), printed)
        if bare == printed:
            kept += line
            continue
        start = 0
        for word in line:
            part = bare[start : start + len(word.text)]
            start += len(part) + 1
            if part.strip():
                glued = word.glued and " " not in (part[-1], bare[start : start + 1])
                kept.append(replace(word, text=" ".join(part.split()), glued=glued))
    return tuple(kept)


def pieces_of(words: Sequence[Word]) -> list[str]:
    """Each word's text as it runs on into the next: with a space, or without the hyphen at a line's end."""
    spelt = {_bare(word.text) for word in words}
    return [_piece(word, after, spelt) for word, after in pairwise((*words, None)) if word]


def is_cut(piece: str, word: Word, after: Word) -> bool:
    """Chinese shows no end of a word, so there one runs to the next punctuation or other script."""
    if piece.endswith(" "):
        return False
    return _is_hyphenated(word, after) or bool(_HAN_PAIR.match(word.text[-1] + after.text[0]))


def _is_hyphenated(word: Word, after: Word) -> bool:
    return after.line != word.line and word.text[-1] in _HYPHENS and word.text[-2:-1].isalpha()


def _bare(text: str) -> str:
    return text.strip(".,;:!?()“”\"'").casefold()


def _piece(word: Word, after: Word | None, spelt: set[str]) -> str:
    text = word.text
    if word.glued:
        return text
    if after and _is_hyphenated(word, after):
        # The hyphen is the word's own before a capital or a digit, in a compound, or if the page has it so.
        own = not after.text[0].islower() or _bare(text + after.text) in spelt
        return text if own or _INNER_HYPHEN.search(f"{text} {after.text}") else text[:-1]
    wraps = after and after.line != word.line and after.paragraph == word.paragraph
    if after and wraps and UNSPACED.match(text[-1]) and UNSPACED.match(after.text[0]):
        return text
    return text + " "
