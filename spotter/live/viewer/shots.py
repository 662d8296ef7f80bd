"""A frame and its result as one message for browsers, so that an overlay can never be on the wrong frame.

A message is a big-endian uint32, that many bytes of JSON, and the pictures whose `lengths` the JSON gives:
the frame; each spot's flattened view, which shows the box that the spot has as `flattened`; and for each spot
a mask over its page, which is opaque where a hand hides its pins.
"""

import json
import struct
import threading
from dataclasses import dataclass
from typing import Any

from spotter.live.sink import Seen
from spotter.live.viewer.hints import Hint, hint
from spotter.live.viewer.pictures import flatten, jpeg, mask_png, shrunk
from spotter.results import PageName

_SIDES = 320, 3840
_HINT_SECONDS = 0.5  # A hint costs more than tracking does, and nobody reads faster.


@dataclass(frozen=True)
class Wishes:
    """What one browser wants to be sent."""

    source: str | None = None
    picture: bool = True
    flat: bool = False
    side: int = 1280
    frozen: bool = False
    hidden: bool = False
    pointer: bool = False

    @classmethod
    def parse(cls, sent: dict[str, Any]) -> "Wishes":
        source, side = sent.get("source"), sent.get("side")
        return cls(
            source=source if isinstance(source, str) else None,
            picture=bool(sent.get("picture", True)),
            flat=bool(sent.get("flat")),
            side=min(max(side, _SIDES[0]), _SIDES[1]) if isinstance(side, int) else cls.side,
            frozen=bool(sent.get("frozen")),
            hidden=bool(sent.get("hidden")),
            pointer=bool(sent.get("pointer")),
        )


class Hints:
    """One source's hint, worked out now and then."""

    def __init__(self) -> None:
        self._time = float("-inf")
        self._hint: Hint | None = None

    def of(self, seen: Seen) -> Hint | None:
        if seen.result.spots or seen.result.similar:
            return None
        if abs(seen.frame.time - self._time) >= _HINT_SECONDS:
            self._time = seen.frame.time
            self._hint = hint(seen.frame.luma)
        return self._hint


class Shot:
    """Costs nothing until a browser asks for it; then all browsers share its encoded picture."""

    def __init__(self, seen: Seen, hints: Hints) -> None:
        self.seen, self._hints = seen, hints
        self._pictures: dict[int, bytes] = {}
        self._encoding = threading.Lock()

    def _picture(self, side: int) -> bytes:
        halvings = (max(self.seen.frame.size) // (2 * side)).bit_length()
        with self._encoding:
            if halvings not in self._pictures:
                self._pictures[halvings] = jpeg(shrunk(self.seen.frame.bgr, side))
            return self._pictures[halvings]

    def accept(self, wanted: object) -> None:
        """Have the source report one of this frame's similar pages as a spot."""
        for each in self.seen.result.similar:
            if wanted == {"document": each.document, "page": each.page}:
                self.seen.feed.accepted.append(PageName(each.document, each.page))

    def message(self, wishes: Wishes) -> bytes:
        """For a worker thread."""
        seen, spots = self.seen, self.seen.result.spots
        head = {**seen.record, "name": seen.feed.name, "hint": self._hints.of(seen)}
        for key, pages in ("spots", spots), ("similar", seen.result.similar):
            bends = (page.warp.displacement for page in pages)
            head[key] = [
                {**record, "bend": None if bend is None else bend.round(5).tolist()}
                for record, bend in zip(seen.record[key], bends, strict=True)
            ]
        pictures = [self._picture(wishes.side) if wishes.picture else b""]
        for record, spot in zip(head["spots"], spots, strict=True):
            flattened = flatten(seen.frame.bgr, spot, wishes.side) if wishes.flat else None
            record["flattened"] = flattened and flattened[1]
            pictures.append(jpeg(flattened[0]) if flattened else b"")
            record["pointer"] = spot.pointer and spot.pointer.record()
        pictures += [
            mask_png(spot.hidden) if spot.pins and spot.hidden is not None else b"" for spot in spots
        ]
        text = json.dumps({**head, "lengths": list(map(len, pictures))}).encode()
        return b"".join([struct.pack(">I", len(text)), text, *pictures])
