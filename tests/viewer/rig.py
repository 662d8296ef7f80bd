"""A small library with known words and links, views of its pages, and a running viewer."""

import asyncio
import json
import os
import struct
import threading
from contextlib import contextmanager
from functools import cache, partial
from types import SimpleNamespace

import aiohttp
import cv2
import numpy as np

from spotter import Library, Settings, Spotter
from spotter.live.server.access import Access
from spotter.live.sinks.capture import Capture
from spotter.live.viewer.sink import Viewer
from spotter.live.watcher import Watcher
from spotter.session import warm_up
from streams.source import PushSource
from tests import pages

NAME = "<b>" * (os.name == "posix") + "guide & more #1.pdf"
MARKUP = "<img src=x onerror=alert(1)>"
SIZE = (960, 540)
WAIT = 60

# In page fractions.
PUFFIN, SITE, SCRIPT, ONWARD, EMBLEM = (0.14, 0.125), (0.17, 0.2), (0.42, 0.2), (0.67, 0.2), (0.78, 0.13)


def _emblem(canvas, x, y):
    canvas.setLineWidth(2)
    canvas.circle(x, y, 30)
    canvas.rect(x - 18, y - 6, 14, 22, fill=1)
    canvas.lines([(x - 24, y - 14, x + 22, y + 18), (x + 4, y - 26, x + 24, y - 2), (x, y + 28, x + 9, y)])
    canvas.setFont("Helvetica-Bold", 15)
    canvas.drawString(x - 6, y - 19, "Q7")


def _first(canvas):
    canvas.setFont("Helvetica", 12)
    for y, line in [(690, "Puffins nest on the cliffs of the archi-"), (675, f"pelago, café {MARKUP} too.")]:
        canvas.drawString(72, y, line)
    for x, text, url in [
        (72, "Our website", "https://example.test/"),
        (225, "A bad link", "javascript:alert(1)"),
    ]:
        canvas.drawString(x, 630, text)
        canvas.linkURL(url, (x, 626, x + 70, 642))
    canvas.drawString(378, 630, "Next chapter")
    canvas.linkAbsolute("", "second", (378, 626, 448, 642))
    _emblem(canvas, EMBLEM[0] * pages.WIDTH, (1 - EMBLEM[1]) * pages.HEIGHT)
    canvas.translate(0, -130)
    pages.prose(40)(canvas)


def _second(canvas):
    canvas.bookmarkPage("second")
    pages.prose(41)(canvas)
    _emblem(canvas, 300, 40)


PAGES = [_first, _second, pages.drawing(42)]


def make_library(folder):
    library = Library(folder / "guide.spotter")
    library.add(pages.write_pdf(folder / NAME, PAGES), jobs=1)
    warm_up(library)
    return library


def homography(shift=0):
    """Of a tilted view of the top of a page."""
    corners = np.float32([(0, 0), (1, 0), (1, 0.45), (0, 0.45)])
    seen = np.float32([(70, 10), (900, 40), (930, 560), (20, 530)]) + np.float32((shift, 0))
    return cv2.getPerspectiveTransform(corners, seen)


def pixel(point, shift=0):
    return cv2.perspectiveTransform(np.array([[point]], float), homography(shift))[0, 0]


@cache
def _rendered(page):
    import pypdfium2

    with pypdfium2.PdfDocument(pages.pdf_bytes(PAGES)) as document:
        return np.array(document[page - 1].render(110 / 72).to_pil().convert("RGB"))


def view(page=1, shift=0):
    paper = _rendered(page)
    height, width = paper.shape[:2]
    to_fractions = np.array([[1 / width, 0, 0.5 / width], [0, 1 / height, 0.5 / height], [0, 0, 1]])
    return cv2.warpPerspective(paper, homography(shift) @ to_fractions, SIZE, borderValue=(60, 80, 110))


def encoded(picture):
    return cv2.imencode(".jpg", picture)[1].tobytes()


def unpacked(message):
    """A message of the viewer's feed: its JSON, frame and flattened view."""
    (length,) = struct.unpack_from(">I", message)
    head, rest = json.loads(message[4 : 4 + length]), np.frombuffer(message[4 + length :], np.uint8)
    parts = np.split(rest, [head["lengths"][0]])
    return head, *(cv2.imdecode(part, cv2.IMREAD_COLOR) if len(part) else None for part in parts)


def ask(live, method, path, **options):
    async def send():
        async with aiohttp.request(method, live.url + path, **options) as response:
            is_json = response.content_type == "application/json"
            response.body = await (response.json() if is_json else response.read())
            return response

    return asyncio.run(send())


@contextmanager
def running(library, names=("browser",), access=None, others=()):
    """A watch of sources that the test feeds, on a thread of its own. Only the `others` may fail."""
    capture = Capture(library)
    viewer = Viewer(library, Settings(), access or Access(), capture=capture)
    watcher = Watcher(partial(Spotter, library), [capture, viewer])
    sources = {name: watcher.add(PushSource(name)).source for name in names}
    for source in others:
        watcher.add(source)
    loop = asyncio.new_event_loop()
    thread = threading.Thread(target=loop.run_until_complete, args=[watcher.run()], daemon=True)
    thread.start()
    try:
        while not viewer.url:
            thread.join(0.01)
            assert thread.is_alive()
        yield SimpleNamespace(url=viewer.url, sources=sources, watcher=watcher)
    finally:
        loop.call_soon_threadsafe(watcher.stop)
        thread.join(WAIT)
        assert not thread.is_alive() and len(watcher.errors) <= len(others)
        loop.close()
