"""Tells from a tip's path whether it rests to point. Places are in millimetres of an ordinary page."""

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from spotter.core.arrays import Doubles


class RestThresholds(NamedTuple):
    smoothing: float = 0.04  # Seconds.
    dwell: float = 0.22  # Seconds for which a tip must stay...
    still: float = 1.6  # ...within this range, each way.
    off_line: float = 2.5  # How far it may stray from a line in that time while it reads along it...
    reading: float = 24.0  # ...and how far it may go.
    strokes: int = 4  # Turns back, by more than `still`, that a writing hand makes in a second.
    fewest_frames: int = 12  # Over which they are counted, if a second has fewer.
    pause: float = 2.0  # Seconds for which a hand that was writing is only pausing.


REST = RestThresholds()


class Rest:
    def __init__(self) -> None:
        self.resting = False
        self._path: deque[tuple[float, ...]] = deque()
        self._wrote, self._arrived = -math.inf, math.inf

    def update(self, place: Doubles, time: float) -> Doubles:
        """Gives the place, steadied while the tip is still."""
        self._arrived = min(self._arrived, time)
        if self._arrived < time:  # A tip's estimate is noisier from frame to frame than any hand.
            then, *before = self._path[-1]
            place = place + (before - place) * math.exp((then - time) / REST.smoothing)
        self._path.append((time, *place.tolist()))
        while self._path[0][0] < time - (1 if len(self._path) > REST.fewest_frames else 1 + REST.pause):
            self._path.popleft()
        times, xs, ys = zip(*self._path, strict=True)
        if max(_turns(xs), _turns(ys)) >= REST.strokes:
            self._wrote = time
        start = int(np.searchsorted(times, time - REST.dwell, "right")) - 1
        arrival = int(np.searchsorted(times, self._arrived))
        recent = np.column_stack([xs, ys])[max(start, arrival) :]
        across, along = sorted(np.ptp(recent, axis=0))
        still = start >= arrival and along < REST.still
        reads_on = self.resting and across < REST.off_line and along < REST.reading
        self.resting = bool(still or reads_on) and time > self._wrote + REST.pause
        return np.asarray(recent.mean(axis=0)) if still else place

    def lose(self) -> None:
        """The tip has gone. Its path is kept, since a writing hand often hides its own pen."""
        self.resting, self._arrived = False, math.inf


def _turns(values: tuple[float, ...]) -> int:
    count, way, low, high = -1, 0, values[0], values[0]
    for value in values:
        low, high = min(low, value), max(high, value)
        if way <= 0 and value > low + REST.still:
            count, way, high = count + 1, 1, value
        elif way >= 0 and value < high - REST.still:
            count, way, low = count + 1, -1, value
    return count
