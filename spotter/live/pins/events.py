"""Turns one source's results into the events of its pins."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from typing import Literal, NamedTuple

from spotter.live.sink import Record
from spotter.pin import Pin
from spotter.results import Result

_LINGER = 0.4  # Seconds. A shaking camera or finger crosses an edge many times, and that is no news.

Key = tuple[str, int, str]


class PinEvent(NamedTuple):
    type: Literal["enter", "leave", "point"]
    pin: Pin
    time: float
    serial: int
    """Shared by an `enter` and its `leave`, and by nothing else."""

    def record(self) -> Record:
        pin = self.pin
        where = {"pin": pin.id, "document": pin.document, "page": pin.page, "layer": pin.layer}
        return {"type": self.type, **where, "time": round(self.time, 6), "payload": pin.payload}


@dataclass
class _Visit:
    pin: Pin
    serial: int
    seen: float
    pointed: float | None = None
    """When a tip was last on it, since one came to rest there."""


class PinEvents:
    def __init__(self) -> None:
        self._visits: dict[Key, _Visit] = {}
        self._serials, self._time = count(), 0.0

    def step(self, result: Result) -> list[PinEvent]:
        """Those that leave come first."""
        self._time = result.time
        if not self._visits and not any(spot.pins for spot in result.spots):
            return []
        seen = {
            (spot.document, spot.page, pin): spot.pinned[pin] for spot in result.spots for pin in spot.pins
        }
        pages = {(spot.document, spot.page) for spot in result.spots}
        gone = [
            key
            for key, visit in self._visits.items()
            if key not in seen and (key[:2] not in pages or abs(self._time - visit.seen) > _LINGER)
        ]
        return [*map(self._leave, gone), *self._enter(seen), *self._point(result)]

    def end(self) -> list[PinEvent]:
        return [self._leave(key) for key in list(self._visits)]

    def _leave(self, key: Key) -> PinEvent:
        visit = self._visits.pop(key)
        return PinEvent("leave", visit.pin, self._time, visit.serial)

    def _enter(self, seen: dict[Key, Pin]) -> Iterator[PinEvent]:
        for key, pin in seen.items():
            if visit := self._visits.get(key):
                visit.pin, visit.seen = pin, self._time
            else:
                self._visits[key] = visit = _Visit(pin, next(self._serials), self._time)
                yield PinEvent("enter", pin, self._time, visit.serial)

    def _point(self, result: Result) -> Iterator[PinEvent]:
        for spot in result.spots:
            if (tip := spot.pointer) and (
                visit := self._visits.get((spot.document, spot.page, tip.pin or ""))
            ):
                stays = visit.pointed is not None and abs(self._time - visit.pointed) <= _LINGER
                if tip.resting and not stays:
                    yield PinEvent("point", visit.pin, self._time, next(self._serials))
                visit.pointed = self._time if tip.resting or stays else None
