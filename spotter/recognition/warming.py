"""Runs each of recognition's kernels once, on a made-up page, so that it is loaded or compiled."""

from functools import cache

import cv2
import numpy as np

from spotter.features.ink import pack_ink, unpack_ink
from spotter.features.method import Matches, Query
from spotter.features.pyramid import Gray, Pyramid
from spotter.recognition.confirmation import survey
from spotter.recognition.fitting import refit
from spotter.recognition.pages import Pages
from spotter.recognition.pose import determinant
from spotter.recognition.reference import Reference
from spotter.recognition.registration import register
from spotter.recognition.voting import Ballot

_SIDE = 320


def warm_up(pages: Pages) -> None:
    next(iter(pages.index.search(Query(Pyramid(_blots())))), None)
    _confirm_blots()


def _blots() -> Gray:
    noise = np.random.default_rng(0).integers(0, 256, (_SIDE // 8, _SIDE // 8), np.uint8)
    return np.asarray(cv2.resize(noise, (_SIDE, _SIDE), interpolation=cv2.INTER_CUBIC), np.uint8)


@cache
def _confirm_blots() -> None:
    page, frame, ballot = Reference(unpack_ink(pack_ink(_blots()))), Pyramid(_blots()), Ballot()
    Pyramid(np.zeros((2160, 3840), np.uint8)).level(2)
    places = np.random.default_rng(0).random((8, 2), np.float32)
    axes = np.tile(np.eye(2, dtype=np.float32) * _SIDE, (8, 1, 1))
    ballot.add(Matches(np.zeros(8, np.int64), places, places * _SIDE, np.ones(8, np.float32), axes))
    registered = register(ballot.leaders(1)[0], page, frame, None)
    surveyed = registered and survey(page, *registered, frame, None)
    assert surveyed
    bent = surveyed.found.copy()
    bent[:, 3] += 8 * np.sin(6 * bent[:, 0])
    determinant(refit(surveyed.pose, bent, page.size, 0.5).homography)
    surveyed.view.spread(4)
