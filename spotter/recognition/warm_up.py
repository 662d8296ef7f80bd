"""Runs each of recognition's kernels once, on a made-up page, so that it is loaded or compiled."""

from functools import cache

import cv2
import numpy as np

from spotter.core.arrays import Gray
from spotter.core.linalg import determinant
from spotter.features.method import Matches, Query
from spotter.features.pyramid import Pyramid
from spotter.geometry.fitting import refit
from spotter.imaging.codec import pack_ink, unpack_ink
from spotter.recognition.voting import VoteAccumulator
from spotter.verification.change_map import ChangeMap
from spotter.verification.occlusion import occlusion
from spotter.verification.pages import Pages
from spotter.verification.reference import Reference
from spotter.verification.registration import register
from spotter.verification.verify import verify

_SIDE = 320


def warm_up(pages: Pages) -> None:
    next(iter(pages.index.search(Query(Pyramid(_blots())))), None)
    _confirm_blots()


def _blots() -> Gray:
    noise = np.random.default_rng(0).integers(0, 256, (_SIDE // 8, _SIDE // 8), np.uint8)
    return np.asarray(cv2.resize(noise, (_SIDE, _SIDE), interpolation=cv2.INTER_CUBIC), np.uint8)


@cache
def _confirm_blots() -> None:
    page, frame, votes = Reference(unpack_ink(pack_ink(_blots()))), Pyramid(_blots()), VoteAccumulator()
    Pyramid(np.zeros((2160, 3840), np.uint8)).level(2)
    places = np.random.default_rng(0).random((8, 2), np.float32)
    axes = np.tile(np.eye(2, dtype=np.float32) * _SIDE, (8, 1, 1))
    votes.add(Matches(np.zeros(8, np.int64), places, places * _SIDE, np.ones(8, np.float32), axes))
    registered = register(votes.leaders(1)[0], page, frame, None)
    verified = registered and verify(ChangeMap(page, False), *registered, frame, None)
    assert verified
    bent = verified.found.copy()
    bent["in_frame"][:, 1] += 8 * np.sin(6 * bent["on_page"][:, 0])
    determinant(refit(verified.warp, bent, page.size, 0.5).homography)
    verified.view.spread(4)
    changed = _blots()
    changed[96:160, 96:224] = changed[200:264, 96:224]
    verified.changes.update(verified.warp, verified.view, Pyramid(changed), None, whole=False)
    occlusion(page, verified.warp, frame, None)
