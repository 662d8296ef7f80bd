"""The camera clip of the sample document that `spotter demo` plays."""

from collections.abc import Generator, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pypdfium2

from spotter.evaluation.camera import Scene, Sheet, Shot, View, Viewpoint
from spotter.evaluation.simulation.aiming import sway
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
_DESK = 3
_PLACES = ((0, 0), -4), ((11, 0.6), 6), ((22, -0.3), -3)
"""Each sheet's centre on the desk, and its angle."""
_PATH = (
    # Seconds, page, the point of it aimed at, dpi, tilt, roll.
    (0.0, 1, (0.45, 0.5), 58, 16, -3),
    (1.0, 1, (0.5, 0.47), 66, 20, 0),
    (2.6, 1, (0.55, 0.42), 160, 26, 12),
    (3.5, 1, (0.5, 0.68), 150, 18, -6),
    (4.9, 2, (0.5, 0.48), 68, 14, -10),
    (6.4, 2, (0.5, 0.28), 145, 30, -22),
    (7.0, 2, (0.55, 0.4), 130, 24, -14),
    (8.4, 3, (0.5, 0.28), 120, 18, 8),
    (10.0, 3, (0.5, 0.52), 58, 16, 4),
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
    times = [key[0] for key in _PATH]
    keys = np.array([(*sheets[page - 1].at(*point), *rest) for _, page, point, *rest in _PATH])

    def viewpoint(time: float) -> Viewpoint:
        key, share = divmod(float(np.interp(time, times, range(len(times)))), 1)
        eased = key + share * share * (3 - 2 * share)
        x, y, dpi, tilt, roll = (float(np.interp(eased, range(len(keys)), column)) for column in keys.T)
        return moved(Viewpoint((x, y), dpi, tilt, 180, roll), time)

    for time in np.arange(times[-1] * FPS) / FPS:
        now = viewpoint(time)
        yield scene.shot(now, smear=scene.smear(now, viewpoint(time + 1 / FPS), 1 / FPS), time=float(time))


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
