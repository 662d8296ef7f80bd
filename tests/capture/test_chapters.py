"""Which page was shown when."""

from itertools import pairwise

import numpy as np
import pytest

from spotter.capture.chapters import Chapter, Chapters, webvtt
from spotter.geometry.warp import Warp
from spotter.results import PageName, Spot


def chapters_of(*stretches):
    """Each is seconds, and the pages in view."""
    chapters, frame = Chapters(), 0
    for seconds, *numbers in stretches:
        spots = [Spot("", "a", n, "tracked", 1, (), Warp(np.diag([50.0, 50, 1])), (99, 99)) for n in numbers]
        for _ in range(round(10 * seconds)):
            chapters.update(spots, frame / 10, (frame := frame + 1) / 10)
    return [(each.start, each.end, *sorted(name.page for name in each.pages)) for each in chapters.chapters]


def test_a_hand_or_a_glimpse_splits_nothing_but_a_return_is_a_new_chapter():
    shown = (2, 1), (1.5,), (2, 1), (0.2, 7), (1, 1), (0.5,), (3, 2), (2, 1), (8,), (1, 1)
    assert chapters_of(*shown) == [(0, 6.7, 1), (7.2, 10.2, 2), (10.2, 12.2, 1), (20.2, 21.2, 1)]


def test_a_spread_is_one_chapter_however_its_pages_come_and_go():
    shown = (0.6, 2), (3, 2, 3), (2, 3), (1, 2, 3), (0.6, 2, 5), (0.2, 5), (3, 4, 5)
    assert chapters_of(*shown) == [(0, 6.6, 2, 3), (6.6, 10.4, 4, 5)]


@pytest.mark.parametrize("seed", range(20))
def test_chapters_are_in_order_never_overlap_and_miss_no_long_showing(seed):
    rng = np.random.default_rng(seed)
    shown = [(rng.integers(1, 40) / 10, *rng.choice(5, rng.integers(3), False).tolist()) for _ in range(12)]
    found = chapters_of(*shown)
    assert all(start < end for start, end, *_ in found) and all(a[1] <= b[0] for a, b in pairwise(found))
    for end, (seconds, *numbers) in zip(np.cumsum([each[0] for each in shown]), shown, strict=True):
        if seconds > 2 and numbers:
            assert any(start < end - 0.05 < stop and set(numbers) <= set(own) for start, stop, *own in found)


def test_a_name_stays_text_in_webvtt():
    text = webvtt([Chapter(3599.9996, 3725.5, {PageName("<b>A & B\n\n--> c", 2)})]).decode()
    assert text.splitlines()[2:] == [
        "1",
        "01:00:00.000 --> 01:02:05.500",
        "&lt;b&gt;A &amp; B --&gt; c, page 2",
    ]
