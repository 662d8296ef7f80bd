"""Carries pins into a document's next version, by their words and those around them, or by the picture."""

import json
from bisect import bisect
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from itertools import groupby
from typing import NamedTuple

import numpy as np

from spotter.core.arrays import Box
from spotter.documents.words import Word, around, holds_centre, join
from spotter.imaging.codec import unpack_ink
from spotter.indexing.revision import FEWEST_LETTERS, Text, Version
from spotter.pin import Pin
from spotter.store.pins import Anchor, Pins

_LEAD = 8  # Letters of context, on one side or the other, with which a short quote is searched for.
_QUOTED = 200  # Characters that a lost pin shows of what it was written on.
_SAME_SIZE = 0.004  # Page fractions by which words that were only moved may differ in extent.


@dataclass(frozen=True)
class _Passage:
    """The words that a pin lies on, or failing that the nearest one."""

    letters: str
    """Of the whole page."""
    runs: list[tuple[int, int, int]]
    """For each line: its start and end among the letters, and the letters that a new place must match."""
    box: Box
    covered: bool


class _Occurrence(NamedTuple):
    matched: int
    """Letters of the quote and of the text around it."""
    page: int
    start: int


def anchor_pins(pins: Pins, old: Version) -> None:
    """Keep what a document's pins lie on. Call it before the document's pages go."""
    anchors = {}
    for pin, digest in pins.of(old.document.name):
        if page := old.catalogue.page_with(old.document, digest, pin.page):
            passage, words = _passage(old, page, pin.box), old.texts[page].words
            quote = join(words[n] for n in _under(words, pin.box))[:_QUOTED]
            ink = old.catalogue.page_row("inks", old.document.ids[page - 1])[0]
            anchors[pin.number] = Anchor(quote, json.dumps(passage and asdict(passage)), ink)
    if anchors:
        pins.keep_anchors(anchors)


def relocate_pins(pins: Pins, new: Version) -> int:
    """Give each pin its place in this version of its document. Returns how many have none."""
    lost = 0
    for pin, digest in pins.of(new.document.name):
        anchor = pins.anchor(pin.number)
        if page := new.catalogue.page_with(new.document, digest, pin.page):
            if anchor:
                pins.move(pin.number, pin.document, page, digest, pin.box)
        elif kept := _kept_with(new, digest, pin.page):
            pins.move(pin.number, *kept, digest, pin.box)
        elif place := anchor and _place(pin, anchor, new):
            left, top, right, bottom = np.clip(place[1], 0, 1).round(5).tolist()
            pins.move(pin.number, pin.document, place[0], new.digest(place[0]), (left, top, right, bottom))
        else:
            lost += 1
    return lost


def _kept_with(new: Version, digest: int, near: int) -> tuple[str, int] | None:
    """The page with this ink in a document that was kept under a dated name, the latest first."""
    for kept in new.catalogue.documents("WHERE source = x'' ORDER BY first DESC"):
        if page := new.catalogue.page_with(kept, digest, near):
            return kept.name, page
    return None


def _under(words: Sequence[Word], box: Sequence[float]) -> list[int]:
    """The words that have their centre in a box, or the box's centre in them."""
    return [n for n, word in enumerate(words) if holds_centre(box, word.box) or holds_centre(word.box, box)]


def _lettered(text: Text) -> list[int]:
    return [n for n in range(len(text.words)) if text.starts[n] < text.starts[n + 1]]


def _print_under(text: Text, box: Sequence[float]) -> list[int]:
    """A row of underscores or dots is a blank to be filled in, and no word."""
    return sorted(set(_lettered(text)).intersection(_under(text.words, box)))


def _passage(old: Version, page: int, box: Box) -> _Passage | None:
    text = old.texts[page]
    if len(text.letters) < FEWEST_LETTERS:
        return None
    chosen = _print_under(text, box)
    if not (covered := bool(chosen)):
        chosen = [min(_lettered(text), key=lambda n: np.abs(np.subtract(text.words[n].box, box)).sum())]
    runs = []
    for _, line in groupby(chosen, lambda n: text.words[n].line):
        numbers = list(line)
        start, end = text.starts[numbers[0]], text.starts[numbers[-1] + 1]
        # Where the document repeats these words, only more of their context than any repeat has will do.
        repeats = [o.matched for o in _occurrences(old, text.letters, start, end) if o[1:] != (page, start)]
        runs.append(
            (start, end, min(max(FEWEST_LETTERS, max(repeats, default=0) + _LEAD), len(text.letters)))
        )
    return _Passage(text.letters, runs, around(text.words[n].box for n in chosen), covered)


def _occurrences(version: Version, letters: str, start: int, end: int) -> Iterator[_Occurrence]:
    lead = _LEAD if end - start < FEWEST_LETTERS else 0
    before, after = letters[:start][::-1], letters[start:]
    for page, text in version.texts.items():
        places = set()
        for first, last in {(max(start - lead, 0), end), (start, end + lead)}:
            at = -1
            while (at := text.letters.find(letters[first:last], at + 1)) >= 0:
                places.add(at + start - first)
        for at in places:
            sides = (before, text.letters[:at][::-1]), (after, text.letters[at:])
            yield _Occurrence(sum(_shared_start(*side) for side in sides), page, at)


def _shared_start(one: str, other: str) -> int:
    return bisect(range(1, len(one) + 1), False, key=lambda length: not other.startswith(one[:length]))


def _place(pin: Pin, anchor: Anchor, new: Version) -> tuple[int, Sequence[float]] | None:
    kept = json.loads(anchor.words)
    passage = kept and _Passage(**kept)
    if passage and (place := _by_words(pin, passage, new)):
        return place
    if passage and passage.covered and all(text.words for text in new.texts.values()):
        return None
    ink = unpack_ink(anchor.ink)
    if not (spot := new.recognise(ink)):
        return None
    page = min([spot.page, *(other.page for other in spot.alternatives)], key=lambda n: abs(n - pin.page))
    corners = spot.to_page(np.array(pin.box)[[[0, 1], [2, 1], [2, 3], [0, 3]]] * ink.shape[::-1] - 0.5)
    box = [*corners.min(axis=0), *corners.max(axis=0)]
    return None if passage and _print_under(new.texts[page], box) else (page, box)


def _by_words(pin: Pin, passage: _Passage, new: Version) -> tuple[int, Sequence[float]] | None:
    spans: dict[int, list[range]] = {}
    for start, end, needed in passage.runs:
        found = [o for o in _occurrences(new, passage.letters, start, end) if o.matched >= needed]
        if found:
            best = max(found, key=lambda o: (o.matched, -abs(o.page - pin.page), -abs(o.start - start)))
            spans.setdefault(best.page, []).append(range(best.start, best.start + end - start))
    sizes = {page: sum(map(len, runs)) for page, runs in spans.items()}
    if 2 * sum(sizes.values()) < sum(end - start for start, end, _ in passage.runs):
        return None
    page = max(sizes, key=sizes.__getitem__)
    text = new.texts[page]
    box = around(text.words[n].box for span in spans[page] for n in _words_at(text, span))
    shift = np.subtract(box, passage.box)
    moved = np.add(pin.box, np.tile(shift[:2], 2)).tolist()
    if not passage.covered:
        return None if _print_under(text, moved) else (page, moved)
    keeps_shape = pin.image or pin.video or np.abs(shift[2:] - shift[:2]).max() < _SAME_SIZE
    return page, moved if keeps_shape else box


def _words_at(text: Text, span: range) -> list[int]:
    return [
        n for n in range(len(text.words)) if text.starts[n] < span.stop and text.starts[n + 1] > span.start
    ]
