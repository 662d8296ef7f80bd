"""Which pins are shown. The viewer, /present and the recording of one watch share this."""

from collections.abc import Iterable, Sequence

from spotter.pin import Pin


class Layers:
    """Changed on the event loop. Each set is replaced whole, so any thread may read."""

    def __init__(self, hidden: Iterable[str] = ()) -> None:
        self.hidden = frozenset(hidden)
        self.changes = 0
        self._revealed: frozenset[tuple[str, str, str]] = frozenset()

    def shows(self, pin: Pin) -> bool:
        return pin.layer not in self.hidden or _key(pin) in self._revealed

    def switch(self, layer: str, shown: bool) -> None:
        self.hidden = self.hidden - {layer} if shown else self.hidden | {layer}
        self._revealed = frozenset(key for key in self._revealed if key[0] != layer)
        self.changes += 1

    def reveal(self, pins: Sequence[Pin], back: bool = False) -> Pin | None:
        """Show the next of these pins whose layer is off, or go `back` and hide the last. Gives that pin.

        Where there are answers, only they count, and the first step switches their layers off.
        """
        answers = [pin for pin in pins if pin.kind == "answer"]
        if answers and all(pin.layer not in self.hidden for pin in answers):
            for layer in {pin.layer for pin in answers}:
                self.switch(layer, False)
            return None
        steps = [pin for pin in answers or pins if pin.layer in self.hidden and self.shows(pin) == back]
        if not steps:
            return None
        self._revealed ^= {_key(pin := steps[-1 if back else 0])}
        self.changes += 1
        return pin


def _key(pin: Pin) -> tuple[str, str, str]:
    return pin.layer, pin.document, pin.id
