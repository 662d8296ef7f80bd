"""How long to wait before trying again."""

_FIRST = 0.25  # Seconds. A restarted server is usually back at once.
_LONGEST = 4.0  # Seconds. Someone who has plugged the cable back in should not wait longer.
_STEADY = 5.0  # Seconds that an attempt must last to count as having worked.


class Backoff:
    def __init__(self) -> None:
        self._wait = _FIRST

    def after(self, worked: float) -> float:
        """Seconds to wait after an attempt that worked for this many seconds."""
        wait = _FIRST if worked > _STEADY else self._wait
        self._wait = min(2 * wait, _LONGEST)
        return wait
