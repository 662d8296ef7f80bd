"""Holds accuracy at the figures in accuracy.json. After a change that raises them, rewrite the file with
`SPOTTER_RECORD=1 pytest tests/recognition/test_accuracy.py`; it is never lowered that way."""

import json
import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from spotter.evaluation.camera import VIEWS, shoot
from tests import pages
from tests.recognition.scenes import names, page

FILE = Path(__file__).with_name("accuracy.json")
# The ordinary views leave no room to get worse on a small library, so some that do are added.
ALL_VIEWS = {
    **VIEWS,
    "steeper": replace(VIEWS["steep"], tilt=(56, 64)),
    "closer": replace(VIEWS["closeup"], dpi=(550, 700)),
    "blurred": replace(VIEWS["hard"], defocus=(3, 4.5), dpi=(90, 140)),
    "dark": replace(VIEWS["handheld"], exposure=(0.1, 0.15), noise=(8, 12)),
}
FRAMES = 24
# Processors round differently, which can move a frame that is on the edge.
SLACK_FRAMES, SLACK_ERROR = 1, 1.1


@pytest.mark.parametrize("view", ALL_VIEWS)
def test_accuracy_is_no_worse_than_recorded(shelf, view):
    rng, errors = np.random.default_rng(31), []
    for n in range(FRAMES):
        shot = shoot(page("book.pdf", n % 6 + 1, 400), ALL_VIEWS[view], rng)
        if spots := shelf.locate(shot.image):
            assert names(spots) == [("book.pdf", n % 6 + 1)]
            errors.append(shot.error(spots[0].to_frame))
    for n in range(FRAMES // 4):
        assert not shelf.locate(
            shoot(pages.render(pages.prose(900 + n % 2), 250), ALL_VIEWS[view], rng).image
        )
    now = {"right": sum(error < 5 for error in errors), "median_error": round(float(np.median(errors)), 3)}
    recorded = json.loads(FILE.read_text())
    before = recorded.get(view, now)
    assert now["right"] >= before["right"] - SLACK_FRAMES
    assert now["median_error"] <= before["median_error"] * SLACK_ERROR
    if os.environ.get("SPOTTER_RECORD"):
        best = {"right": max(now["right"], before["right"])}
        recorded[view] = {**best, "median_error": min(now["median_error"], before["median_error"])}
        FILE.write_text(json.dumps(recorded, indent=2) + "\n")
