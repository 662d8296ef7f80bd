"""The camera clip of the sample document that `spotter demo` plays."""

from collections.abc import Generator, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pypdfium2

from spotter.evaluation.camera import Scene, Sheet, Shot, View, Viewpoint
from spotter.evaluation.simulation import gestures
from spotter.evaluation.simulation.aiming import sway
from spotter.evaluation.simulation.hands import Hand, PlacedHand, skin
from spotter.sample import SAMPLE
from streams.files import read_frames
from streams.frame import Frame
from streams.recording import Recording
from streams.source import Source
from streams.writer import VideoWriter

FPS = 30
_DPI = 170  # Of the pages: as close as the camera comes.
_VIEW = View(
    defocus=(0.5, 0.5), smear=(0, 4), exposure=(0.97, 0.97), shadow=(0.1, 0.1), noise=(2, 2), quality=None
)
_DESK, _HAND = 3, 5
_PLACES = ((0, 0), -4), ((11, 0.6), 6), ((22, -0.3), -3)
"""Each sheet's centre on the desk, and its angle."""
_PATH = (
    # Seconds, page, the point of it aimed at, dpi, tilt, roll.
    (0.0, 1, (0.45, 0.5), 58, 16, -3),
    (0.4, 1, (0.48, 0.47), 62, 18, -1),
    (1.4, 1, (0.5, 0.35), 122, 20, 4),
    (3.4, 1, (0.52, 0.37), 128, 22, 7),
    (5.0, 1, (0.55, 0.5), 120, 18, -4),
    (6.2, 2, (0.5, 0.42), 72, 14, -10),
    (7.5, 2, (0.5, 0.28), 145, 30, -22),
    (8.7, 3, (0.5, 0.28), 120, 18, 8),
    (10.0, 3, (0.5, 0.52), 58, 16, 4),
)
_FINGER = (
    # Seconds, and the point of the first page that it is on: a word, along its line, and a label.
    (0.6, 0.55, 1.4),
    (1.5, 0.18, 0.21),
    (2.0, 0.18, 0.21),
    (3.3, 0.405, 0.21),
    (3.7, 0.405, 0.21),
    (4.1, 0.78, 0.505),
    (4.8, 0.78, 0.505),
    (5.4, 0.8, 1.4),
)


def demo_shots() -> Iterator[Shot]:
    """Ten seconds in colour at 720p, made as they are asked for. `truths` are in the order of the pages.

    The pages are drawn by this call, so the frames may be taken on any thread.
    """
    with pypdfium2.PdfDocument(SAMPLE) as document:
        pages = [page.render(_DPI / 72).to_numpy().copy() for page in document]
    return _film([Sheet(page, 11, *place) for page, place in zip(pages, _PLACES, strict=True)])


def _film(sheets: list[Sheet]) -> Iterator[Shot]:
    rng = np.random.default_rng(3)
    scene, moved = Scene(sheets, _VIEW, rng, desk=_DESK), sway(replace(_VIEW, dpi=(1, _DPI)), rng)
    keys = [(time, *sheets[page - 1].at(*point), *rest) for time, page, point, *rest in _PATH]
    hand = PlacedHand(Hand.draw("finger", skin(0.45), np.random.default_rng(_HAND), _DPI), (0, 0), -22)

    def viewpoint(time: float) -> Viewpoint:
        x, y, dpi, tilt, roll = gestures.along(keys, time).tolist()
        return moved(Viewpoint((x, y), dpi, tilt, 180, roll), time)

    for time in np.arange(_PATH[-1][0] * FPS) / FPS:
        now = viewpoint(time)
        tip, smear = (
            sheets[0].at(*gestures.along(_FINGER, time)),
            scene.smear(now, viewpoint(time + 1 / FPS), 1 / FPS),
        )
        hands = [replace(hand, tip=tip)] if _FINGER[0][0] < time < _FINGER[-1][0] else []
        yield scene.shot(now, smear=smear, time=float(time), hands=hands)


_QUALITY = 20  # x264's rate factor for the replay: small print stays readable.


def demo_source(folder: Path, pace: bool, loop: bool) -> Source:
    """Filming costs far more than decoding, so a loop keeps its first round in `folder` and replays that."""
    shots, kept = demo_shots(), folder / "demo.mp4"

    def film() -> Generator[Frame, None, None]:
        with VideoWriter(kept, FPS, _QUALITY) as writer:
            for index, shot in enumerate(shots):
                if loop:
                    writer.write(shot.image)
                yield Frame.of(shot.image, index, shot.time, rate=FPS)

    return Recording("demo", lambda: read_frames(kept) if kept.exists() else film(), pace, loop)
