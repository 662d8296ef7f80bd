"""Media for pins, and a hand for spots."""

import wave
from dataclasses import replace
from types import SimpleNamespace

import cv2
import numpy as np

from spotter.results import Spots, Tip
from spotter.tracking.manager import TrackManager
from streams.writer import VideoWriter

BOX = [0.2, 0.2, 0.5, 0.3]
MAGENTA, GREEN = (255, 0, 255), (0, 255, 0)


def picture(path, colour=MAGENTA):
    cv2.imwrite(path, np.full((30, 40, 3), colour, np.uint8))
    return path


def video(path, frames=30):
    """Its first frame is magenta, and the rest are green."""
    with VideoWriter(path, 30) as writer:
        for number in range(frames):
            writer.write(np.full((48, 64, 3), GREEN if number else MAGENTA, np.uint8))
    return path


def sound(path):
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, 8000, 0, "NONE", ""))
        file.writeframes((3000 * np.sin(np.arange(8000))).astype("<i2").tobytes())
    return path


def share(shown, colour):
    """How far each pixel has turned from grey to magenta or to green, from 0 to 1."""
    excess = shown[..., [0, 2]].mean(axis=2) - shown[..., 1]
    alpha = shown[..., 3] / 255 if shown.shape[2] == 4 else 1
    return (excess if colour == MAGENTA else -excess).clip(0) / 255 * alpha


def edge_misses(cover, to_frame, box):
    """Pixels by which the edges of a pin's `cover` miss those of its box, at three places on each side."""
    cover, misses = cover.astype(np.float32), []
    corners = np.array(box)[[[0, 1], [2, 1], [2, 3], [0, 3]]]
    for start, end in zip(corners, np.roll(corners, -1, axis=0), strict=True):
        for along in (0.2, 0.5, 0.8):
            at, on = (to_frame(start + part * (end - start)) for part in (along, along + 0.01))
            across = (on - at)[::-1] * (1, -1) / np.hypot(*(on - at))
            line = (at + np.linspace(-6, 6, 121)[:, None] * across).astype(np.float32)
            profile = cv2.remap(cover, line[None], None, cv2.INTER_LINEAR)
            misses.append(abs(12 * profile.mean() / max(profile.max(), 0.5) - 6))
    return np.array(misses)


def lend_a_hand(monkeypatch):
    """Every spot gets the `hidden` that is set on the result, and a tip at its `point` of the page."""
    hand, update = SimpleNamespace(hidden=None, point=None, resting=True), TrackManager.update

    def with_hand(spot):
        point = hand.point
        tip = point and Tip(tuple(spot.to_frame(point).tolist()), tuple(point), hand.resting)
        return replace(spot, hidden=hand.hidden, tip=tip)

    monkeypatch.setattr(TrackManager, "update", lambda *given: Spots(map(with_hand, update(*given))))
    return hand
