"""Tells each spot which of its page's pins are in view, and what its tip points at."""

from dataclasses import replace

import numpy as np

from spotter.core.arrays import Doubles
from spotter.pin import PagePins
from spotter.pinning.lookup import Lookup
from spotter.reading.text import PageText, Passage, TextSource, page_text
from spotter.results import Pointer, Spot, Spots, Tip
from spotter.store.pages import likely_mm

_REACH = 3.0  # Millimetres from a word within which a tip still means it.
_FINGER = 15.0  # Millimetres round the tip, in which what is hidden tells the way that it points.
_UP = np.array([0.0, -1.0])


def with_pins(spots: Spots, lookup: Lookup, texts: TextSource) -> Spots:
    for place, spot in enumerate(spots):
        if (pinned := lookup.on(spot.document, spot.page)) or spot.tip:
            pointer = spot.tip and _pointer(
                spot, spot.tip, pinned, page_text(texts, spot.document, spot.page)
            )
            spots[place] = replace(spot, pinned=pinned, pins=pinned.within(spot.region), pointer=pointer)
    return spots


def _pointer(spot: Spot, tip: Tip, pinned: PagePins, text: PageText) -> Pointer:
    size = np.array(likely_mm(text.mm, text.aspect))
    place = size * tip.page
    word = _word_at(text, place, _direction(spot, place, size), size)
    # A finger below a pinned word points at the pin as it does at the word.
    pin = pinned.at(tip.page) or (pinned.at(np.clip(tip.page, word.box[:2], word.box[2:])) if word else None)
    return Pointer(
        tip.frame, tip.page, tip.resting, word.text if word else None, word.box if word else None, pin
    )


def _direction(spot: Spot, tip: Doubles, size: Doubles) -> Doubles:
    """Away from the finger, or up the page if that is not known."""
    if spot.hidden is None:
        return _UP
    cell = size / spot.hidden.shape[::-1]
    left, top, right, bottom = (
        np.concatenate([(tip - _FINGER) / cell, (tip + _FINGER) / cell]).clip(0).astype(int)
    )
    hidden = np.argwhere(spot.hidden[top:bottom, left:right] > 127)[:, ::-1]
    away = tip - (hidden.mean(axis=0) + np.array([left, top]) + 0.5) * cell if len(hidden) else _UP
    return away / length if (length := np.hypot(*away)) >= 1 else _UP


def _word_at(text: PageText, tip: Doubles, direction: Doubles, size: Doubles) -> Passage | None:
    """The word under the tip, or else the nearest. One that lies back under the finger comes last."""
    offsets = np.clip(tip, text.boxes[:, :2] * size, text.boxes[:, 2:] * size) - tip
    distances = np.hypot(*offsets.T)
    if not len(near := np.flatnonzero(distances <= _REACH)):
        return None
    behind = offsets[near] @ direction < -distances[near] / 2
    return text.passage(text.whole_word(int(near[(distances[near] + _REACH * behind).argmin()])))
