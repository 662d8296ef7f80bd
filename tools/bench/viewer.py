"""Measures the viewer's server and page from outside, over loopback, and prints a Markdown table."""

import argparse
import asyncio
import json
import re
import shutil
import struct
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from time import perf_counter
from typing import Any

import aiohttp
import numpy as np

from spotter import Library
from spotter.evaluation.demo import FPS, demo_shots
from spotter.live.viewer.pictures import jpeg
from spotter.sample import SAMPLE
from streams.writer import VideoWriter

# Keeps the milliseconds that the page's script took for each new frame that it drew.
_STOPWATCH = """{
  window.drawn = [];
  const context = CanvasRenderingContext2D.prototype, { drawImage } = context;
  const repaint = requestAnimationFrame;
  let frame, last;
  context.drawImage = function (picture, ...place) {
    if (this.canvas.id === "video" && picture.width === 1280 && picture.height === 720) frame = picture;
    window.playing ||= picture instanceof HTMLVideoElement;
    drawImage.call(this, picture, ...place);
  };
  window.requestAnimationFrame = (draw) => repaint(() => {
    const began = performance.now();
    draw();
    if (frame !== last) drawn.push(performance.now() - began);
    last = frame;
  });
}"""


@contextmanager
def server(library: Path) -> Iterator[str]:
    command = [sys.executable, "-m", "spotter", "watch", str(library), "browser", "--no-open", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield next(found[0] for line in process.stderr or () if (found := re.search(r"http://\S+", line)))
        finally:
            process.terminate()


def row(name: str, values: list[float], unit: str = "ms") -> None:
    median, high = np.percentile(values, (50, 95))
    print(f"| {name} | {median:.1f} {unit} | {high:.1f} {unit} |", flush=True)


async def round_trips(session: aiohttp.ClientSession, frames: list[bytes], query: str) -> list[float]:
    times = []
    async with session.ws_connect(f"/api/track?{query}") as socket:
        for number, frame in enumerate(frames):
            began = perf_counter()
            await socket.send_json({"time": number / FPS})
            await socket.send_bytes(frame)
            await socket.receive_json()
            times.append(1000 * (perf_counter() - began))
    return times


async def play(camera: aiohttp.ClientWebSocketResponse, frames: list[bytes]) -> list[float]:
    """At the clip's own pace. Gives when each frame was sent."""
    sent, began = [], perf_counter()
    for number, frame in enumerate(frames):
        await asyncio.sleep(began + number / FPS - perf_counter())
        sent.append(perf_counter())
        await camera.send_bytes(frame)
        await camera.receive()
    await asyncio.sleep(0.5)
    return sent


async def watch(session: aiohttp.ClientSession, frames: list[bytes], flat: bool) -> None:
    """Play the clip into the source `browser` at its own pace, and watch it as the viewer does."""
    shown: list[tuple[float, dict[str, Any]]] = []
    first = (await (await session.get("/api/status")).json())["sources"][0]
    first = first["frames"] + first["dropped"]
    async with session.ws_connect("/api/camera") as camera, session.ws_connect("/api/view") as viewer:

        async def look() -> None:
            await viewer.send_json({"flat": flat})
            async for message in viewer:
                if message.type == aiohttp.WSMsgType.BINARY:
                    head = json.loads(message.data[4 : 4 + struct.unpack_from(">I", message.data)[0]])
                    if head["frame"] >= first:
                        shown.append((perf_counter(), head))
                    await viewer.send_str("next")

        looking = asyncio.create_task(look())
        sent = await play(camera, frames)
        looking.cancel()
    rate = len(shown) / len(sent) * (len(sent) - 1) / (sent[-1] - sent[0])
    name = (
        f"Camera socket to viewer{', flattened too' * flat} ({rate:.1f} of {FPS} frames a second delivered)"
    )
    row(name, [1000 * (time - sent[head["frame"] - first]) for time, head in shown])
    row("… of which recognition", [head["ms"] for _, head in shown])


async def fetches(session: aiohttp.ClientSession, path: str, count: int) -> list[float]:
    times = []
    for number in range(count):
        began = perf_counter()
        async with session.get(path, params={"document": SAMPLE.name, "page": number % 3 + 1}) as response:
            await response.read()
        times.append(1000 * (perf_counter() - began))
    return times


async def measure(url: str, frames: list[bytes], requests: int) -> None:
    print("| Measure | Median | 95th percentile |\n|---|---|---|")
    async with aiohttp.ClientSession(url, raise_for_status=True) as session:
        row("`/api/track` round trip, JPEG decoding included", await round_trips(session, frames, ""))
        extras = "include=text,millimetres,mesh&intrinsics=1000,1000,640,360"
        row("… with text, size, mesh and pose", await round_trips(session, frames, extras))
        for flat in (False, True):
            await watch(session, frames, flat)
        row("`/api/picture`, 1600 px from the PDF", await fetches(session, "/api/picture", requests))
        row("`/api/page`", await fetches(session, "/api/page", requests))


def pin_many(library: Library, folder: Path, count: int = 200) -> None:
    """A video that plays, and a grid of texts and pictures, on each page."""
    rng = np.random.default_rng(0)
    with VideoWriter(video := folder / "pin.webm", FPS) as writer:
        for shot in islice(demo_shots(), 2 * FPS):
            writer.write(np.ascontiguousarray(shot.image[::2, ::2]))
    entries: list[dict[str, Any]] = []
    for page in range(1, library.document(SAMPLE.name).pages + 1):
        for number in range(count):
            left, top = number % 10 / 10, number // 10 * 10 / count
            picture = jpeg(rng.integers(0, 256, (24, 48, 3), np.uint8))
            content = {"text": f"Pin {number}"} if number % 2 else {"image": picture}
            entries.append({"page": page, "box": [left, top, left + 0.08, top + 7 / count], **content})
        entries.append(
            {"page": page, "box": [0.2, 0.3, 0.8, 0.56], "video": video, "autoplay": True, "loop": True}
        )
    library.pin(SAMPLE.name, entries)


async def browse(url: str, frames: list[bytes], name: str, has_video: bool) -> None:
    """Play the clip twice to the viewer in Chromium, with no graphics card, and measure the second round."""
    from playwright.async_api import async_playwright

    async with (
        async_playwright() as driver,
        await driver.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-gpu"]
        ) as browser,
        aiohttp.ClientSession(url) as session,
        session.ws_connect("/api/camera") as camera,
    ):
        page = await browser.new_page(viewport={"width": 1366, "height": 768})
        await page.add_init_script(_STOPWATCH)
        await page.goto(url)
        for _ in range(2):
            await page.evaluate("drawn.length = 0")
            sent = await play(camera, frames)
        times = await page.evaluate("drawn")
        assert bool(await page.evaluate("window.playing")) == has_video
    rate = len(times) / len(sent) * (len(sent) - 1) / (sent[-1] - sent[0])
    row(f"The viewer's script for a frame, {name} ({rate:.1f} of {FPS} frames a second drawn)", times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frames", type=int, default=300, help="of the demo clip")
    parser.add_argument("--requests", type=int, default=60, help="for each route")
    args = parser.parse_args()
    frames = [jpeg(shot.image, 85) for shot in islice(demo_shots(), args.frames)]
    with tempfile.TemporaryDirectory() as folder:
        library = Library(Path(folder, "sample.spotter"))
        library.add(SAMPLE, jobs=1)
        with server(library.path) as url:
            asyncio.run(measure(url, frames, args.requests))
            asyncio.run(browse(url, frames, "with no pins", has_video=False))
            pin_many(library, Path(folder))
            asyncio.run(browse(url, frames, "with a video pin and 200 others", has_video=True))


if __name__ == "__main__":
    main()
