"""Patterns that are alike rather than identical, after chapter 3 of Wiggers's thesis (2019).

Each candidate region goes through a pretrained network and then through a linear map that was learnt from
simulated pairs (tools/training/patterns.py). The score is the cosine between the short vectors that come out.
"""

import zlib
from collections.abc import Callable, Sequence
from pathlib import Path

import cv2
import numpy as np

from spotter.core.arrays import Gray
from spotter.patterns.deep.network import SIDE, Network
from spotter.patterns.deep.regions import regions
from spotter.patterns.feature_cache import Columns, Shard
from spotter.patterns.hit import Place, iou
from spotter.patterns.layers import without_text
from spotter.patterns.pattern import Pattern

MODEL = Path(__file__).with_name("model.npz")
TURN = 15
"""Degrees between the pattern's rotations. The metric has learnt to overlook what is left."""
LEAST_SCORE = 0.5

_REVISION = 1  # Raise it with any change to what is stored for a page.
_SAME_REGION = 0.3


class Deep:
    order = None

    def __init__(self) -> None:
        self._network = Network()
        self.version = f"{zlib.crc32(MODEL.read_bytes(), _REVISION):08x}"
        with np.load(MODEL) as arrays:
            self._mean, self._metric = (arrays[name].astype(np.float32) for name in ("mean", "metric"))

    def describe(self, ink: Gray) -> Columns:
        bared = without_text(ink)
        boxes = regions(bared)
        vectors = self._vectors([bared[top:bottom, left:right] for left, top, right, bottom in boxes])
        return {"boxes": (boxes / (ink.shape[::-1] * 2)).astype(np.float32), "vectors": vectors}

    def search(self, pattern: Pattern, shards: Sequence[Shard], ink: Callable[[int], Gray]) -> list[Place]:
        angles = range(TURN - 180, 181, TURN)
        sought = self._vectors([_turned(pattern, angle) for angle in angles])
        places: list[Place] = []
        for shard in shards:
            cosines = shard.columns["vectors"] @ sought.T
            scores = cosines.max(axis=1) * shard.live[shard.pages]
            rows = np.flatnonzero(scores >= LEAST_SCORE)
            pages: dict[int, list[Place]] = {}
            for row in rows[np.argsort(-scores[rows], kind="stable")]:
                digest = int(shard.digests[shard.pages[row]])
                box = tuple(shard.columns["boxes"][row].tolist())
                if all(iou(box, better.box) < _SAME_REGION for better in pages.setdefault(digest, [])):
                    pages[digest].append(
                        Place(digest, min(float(scores[row]), 1), box, angles[cosines[row].argmax()])
                    )
            places += [place for own in pages.values() for place in own]
        return places

    def _vectors(self, pictures: Sequence[Gray]) -> np.ndarray:
        vectors = (
            self._network.features(np.array([square(each) for each in pictures])) - self._mean
        ) @ self._metric
        return np.asarray(vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9), np.float32)


def square(picture: Gray) -> Gray:
    """The network's input: at full contrast, in the middle of a white square."""
    size = np.maximum(np.rint(np.array(picture.shape) * (SIDE - 4) / max(picture.shape)).astype(int), 1)
    small = cv2.resize(picture, size[::-1].tolist(), interpolation=cv2.INTER_AREA)
    darkest, paper = np.quantile(small, (0.01, 0.95))
    small = np.clip((small - darkest) * 255 / max(paper - darkest, 20), 0, 255).astype(np.uint8)
    before = (SIDE - size) // 2
    return np.pad(small, np.c_[before, SIDE - size - before], constant_values=255)


def _turned(pattern: Pattern, degrees: float) -> Gray:
    """Turned clockwise and cut to its outline."""
    size = 2 * SIDE
    image, centre = pattern.drawn(size, 0)
    turn = np.exp(1j * np.radians(degrees))
    hull = size * turn * pattern.hull
    shift = -turn * centre - complex(hull.real.min(), hull.imag.min())
    matrix = np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]])
    shape = round(np.ptp(hull.real)) + 1, round(np.ptp(hull.imag)) + 1
    return np.asarray(cv2.warpAffine(image, matrix, shape, borderValue=255), np.uint8)
