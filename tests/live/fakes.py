"""A recogniser that reads the page off a frame's brightness, so that tests can script what is seen."""

import asyncio
from contextlib import asynccontextmanager
from itertools import count

import numpy as np

from spotter.geometry.warp import Warp
from spotter.live.watcher import Watcher
from spotter.results import Spot, Spots
from streams.frame import Frame
from streams.recording import Recording

PLACE = np.array([[40.0, 0, 10], [0, 50, 5], [0, 0, 1]])


def showing(page):
    return np.full((64, 96), page, np.uint8)


def spot(page=1, document="a.pdf", homography=PLACE, size=(96, 64), sighting="s", bend=None):
    return Spot(sighting, document, page, "tracked", 1.0, (), Warp(np.array(homography, float), bend), size)


class Scripted:
    def __init__(self):
        self.page, self.ids = 0, count()

    def update(self, frame, time, colour):
        if frame[0, 0] != self.page:
            self.page, self.id = int(frame[0, 0]), f"s{next(self.ids)}"
        return Spots([spot(self.page, sighting=self.id)] if self.page else [])

    def reset(self):
        self.page = 0


def clip(pages, label="clip.mp4", **options):
    return Recording(
        label, lambda: (Frame.of(showing(page), i, i / 30) for i, page in enumerate(pages)), **options
    )


def watching(sinks, *sources):
    watcher = Watcher(Scripted, sinks)
    for source in sources:
        watcher.add(source)
    return watcher


@asynccontextmanager
async def running(watcher):
    task = asyncio.create_task(watcher.run())
    try:
        yield watcher
    finally:
        watcher.stop()
        await asyncio.wait_for(task, 30)


async def soon(condition):
    async with asyncio.timeout(60):
        while not condition():
            await asyncio.sleep(0.005)
