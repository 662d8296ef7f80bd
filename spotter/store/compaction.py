"""Which segments to merge. Each one slows every search a little, and each merge rewrites its pages."""

from collections.abc import Iterator, Sequence

from spotter.features.method import MAX_TABLE_PAGES

_STEEP = 8  # At rest, a segment is this many times larger than all later ones together.
_TINY = 64  # Rewriting fewer pages than this costs next to nothing.
_FAN_IN = 12  # During a long run, pages are rewritten only into a segment this many times larger.
_REMOVED_SHARE = 0.2  # Removed pages still take memory and look-ups, until they are this share of a table.


def next_merge(live: Sequence[int], stored: Sequence[int], final: bool) -> range | None:
    """Neighbouring segments to make into one, given their live and stored pages, oldest first."""
    for group in _groups(live):
        for start in group[:-1]:
            sizes = live[start : group.stop]
            if final and (sizes[0] < _STEEP * sum(sizes[1:]) or sizes[0] < _TINY):
                return range(start, group.stop)
            if sum(sizes) >= _FAN_IN * max(sizes) or (
                len(sizes) >= 4 * _FAN_IN and sizes[0] < sum(sizes) / 2
            ):
                return range(start, group.stop)
    for index, count in enumerate(stored):
        if final and count - live[index] > _REMOVED_SHARE * count:
            return range(index, index + 1)
    return None


def _groups(live: Sequence[int]) -> Iterator[range]:
    """Runs of segments that would fit in one table."""
    start = total = 0
    for index, count in enumerate(live):
        if total + count > MAX_TABLE_PAGES:
            yield range(start, index)
            start, total = index, 0
        total += count
    yield range(start, len(live))
