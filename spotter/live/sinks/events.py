"""Turns one source's results into events and a state."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from spotter.live.sink import Record

_MOVED = 0.1  # Page fractions that a side of the spotted region must move to be news.
_QUIET = 1.0  # Seconds between updates that tell only of movement.
_IDENTITY = ("id", "document", "page", "alternatives")


@dataclass(frozen=True)
class _Told:
    spot: Record
    time: float


class Events:
    """Works on records, as they are published."""

    def __init__(self, source: str) -> None:
        self._source = source
        self._open: dict[str, _Told] = {}
        self._time, self._frame = 0.0, 0

    def step(self, record: Record) -> list[Record]:
        """The events of one result. Ends come first, so that a turned page never overlaps the next."""
        self._time, self._frame = record["time"], record["frame"]
        return list(self._changes({spot["id"]: spot for spot in record["spots"]}))

    def end(self) -> list[Record]:
        return list(self._changes({}))

    def state(self) -> dict[str, Any]:
        """In order of appearance: by area, the two pages of an open book would keep changing places."""
        pages = [{key: told.spot[key] for key in _IDENTITY} for told in self._open.values()]
        first = pages[0] if pages else {}
        return {
            "source": self._source,
            "document": first.get("document"),
            "page": first.get("page"),
            "pages": pages,
        }

    def _changes(self, spots: dict[str, Record]) -> Iterator[Record]:
        for gone in [sighting for sighting in self._open if sighting not in spots]:
            yield self._event("end", self._open.pop(gone).spot)
        for sighting, spot in spots.items():
            told = self._open.get(sighting)
            if told is None or self._changed(told, spot):
                self._open[sighting] = _Told(spot, self._time)
                yield self._event("update" if told else "new", spot)

    def _changed(self, told: _Told, spot: Record) -> bool:
        if any(told.spot[key] != spot[key] for key in _IDENTITY):
            return True
        if self._time - told.time < _QUIET:
            return False
        return any(abs(a - b) > _MOVED for a, b in zip(_box(told.spot), _box(spot), strict=True))

    def _event(self, kind: str, spot: Record) -> Record:
        where = {} if kind == "end" else {"confidence": spot["confidence"], "region": spot["region"]}
        names = {key: spot[key] for key in _IDENTITY}
        return {
            "type": kind,
            **names,
            "time": self._time,
            "frame": self._frame,
            "source": self._source,
            **where,
        }


def _box(spot: Record) -> tuple[float, ...]:
    across, down = zip(*spot["region"] or [(0, 0)], strict=True)
    return min(across), min(down), max(across), max(down)
