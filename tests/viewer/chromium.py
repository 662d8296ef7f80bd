"""Driving the pages in headless Chromium."""

import threading
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
import pytest

from tests.viewer import rig

expect = pytest.importorskip("playwright.sync_api", reason="playwright is not installed").expect

AXE = Path(__file__).parents[2] / ".tools/axe/node_modules/axe-core/axe.min.js"
WCAG = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"]
needs_axe = pytest.mark.skipif(not AXE.exists(), reason="axe-core is not installed")

# Headless Chromium has no voices, so what it is asked to say is written down instead. With `slow` set,
# an utterance lasts until the test ends it.
LISTEN = """window.spoken = []; window.opened = []; window.open = (url) => opened.push(url);
window.SpeechSynthesisUtterance = class { constructor(text) { this.text = text; } };
speechSynthesis.getVoices = () => [["en-GB", false], ["en-US", true], ["fr-FR", true], ["zh-CN", true]].map(
  ([lang, localService]) => ({ lang, localService, name: "Test", voiceURI: lang }));
speechSynthesis.cancel = () => { window.saying = null; };
speechSynthesis.speak = (said) => {
  spoken.push(said.text);
  window.language = said.lang;
  window.saying = said;
  if (!window.slow) setTimeout(() => said.onend());
};"""
# Keeps what each canvas last wrote, and where.
LETTERING = """{
  const context = CanvasRenderingContext2D.prototype, { clearRect, fillText } = context;
  context.clearRect = function (...box) { this.canvas.labels = []; clearRect.apply(this, box); };
  context.fillText = function (text, x, y) {
    const { width, fontBoundingBoxAscent: up, fontBoundingBoxDescent: down } = this.measureText(text);
    this.canvas.labels.push({ text, box: [x, y - up, x + width, y + down] });
    fillText.call(this, text, x, y);
  };
}"""


@contextmanager
def visit(browser, url, script="", outages=False, **options):
    """Fails on an error in the page, or a request to anywhere else. With `outages`, requests may fail."""

    def heed(message):
        failed = message.text.startswith(("Failed to load resource", "WebSocket connection"))
        if message.type == "error" and not (outages and failed):
            faults.append(message.text)

    with browser.new_context(**{"viewport": {"width": 1280, "height": 800}, **options}) as context:
        context.set_default_timeout(1000 * rig.WAIT)
        page, faults = context.new_page(), []
        page.add_init_script(LISTEN + LETTERING + script)
        page.on("pageerror", faults.append)
        page.on("console", heed)
        home = url[: url.index("/", 8)]
        page.on("request", lambda request: request.url.startswith(home) or faults.append(request.url))
        page.goto(url)
        yield page
        assert not faults


@contextmanager
def filming(library, picture=None, **options):
    """A viewer whose camera shows `live.picture` a few times a second."""
    with rig.running(library, **options) as live:
        live.picture, done = rig.view() if picture is None else picture, threading.Event()

        def film():
            while not done.wait(0.15):
                live.sources["browser"].push(live.picture)

        threading.Thread(target=film, daemon=True).start()
        try:
            yield live
        finally:
            done.set()


def on_screen(page, pixel):
    """Where a pixel of the frame is in the window."""
    box = page.locator("#video").bounding_box()
    room = np.array([box["width"], box["height"]])
    return (
        (box["x"], box["y"]) + room / 2 + (pixel - np.divide(rig.SIZE, 2)) * min(room / rig.SIZE)
    ).tolist()


def on_video(page, point):
    """Where a point of the paper is in the window, in the rig's usual view."""
    return on_screen(page, rig.pixel(point))


def check_wcag(page):
    page.evaluate(f"() => {{ if (!window.axe) {{ {AXE.read_text('utf-8')} }} }}")
    script = "(values) => axe.run({ runOnly: { type: 'tag', values }, preload: false })"
    found = page.evaluate(script, WCAG)["violations"]
    assert [(fault["id"], node["html"]) for fault in found for node in fault["nodes"]] == []


def hear(page, text):
    page.wait_for_function("(text) => spoken.includes(text)", arg=text)


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def labels(page, canvas, count):
    """The text on a canvas, once it has that many."""
    script = (
        "([id, count]) => (({ labels }) => labels?.length === count && labels)(document.getElementById(id))"
    )
    return page.wait_for_function(script, arg=[canvas, count]).json_value()


def until(page, holds, canvas="screen"):
    """A canvas's pixels in BGRA, once they are as wanted."""
    for _ in range(10 * rig.WAIT):
        png = np.frombuffer(page.locator(f"#{canvas}").screenshot(omit_background=True), np.uint8)
        if holds(shown := cv2.cvtColor(cv2.imdecode(png, cv2.IMREAD_UNCHANGED), cv2.COLOR_BGR2BGRA)):
            return shown
        page.wait_for_timeout(100)
    pytest.fail("the scene never appeared")
