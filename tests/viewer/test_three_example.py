"""examples/three, in Chromium, against a real `spotter watch`."""

import base64
import re
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest

from spotter.evaluation.camera import VIEWS, Scene, Sheet, Viewpoint
from spotter.evaluation.simulation.geometry import project
from tests.viewer import rig
from tests.viewer.chromium import expect, until, visit

EXAMPLE = Path(__file__).parents[2] / "examples/three"
pytestmark = pytest.mark.skipif(
    not (EXAMPLE / "node_modules/three").exists(), reason="three.js is not installed"
)

# A camera that shows whatever `film` was last given.
CAMERA = """{
  const canvas = Object.assign(document.createElement("canvas"), { width: 1280, height: 720 });
  const picture = new Image();
  window.film = (jpeg) => { picture.src = `data:image/jpeg;base64,${jpeg}`; };
  setInterval(() => {
    canvas.getContext("2d").fillRect(0, 0, 1280, 720);
    if (picture.naturalWidth) canvas.getContext("2d").drawImage(picture, 0, 0);
  }, 100);
  navigator.mediaDevices.getUserMedia = async () => canvas.captureStream();
}"""


@contextmanager
def serving(*words):
    """Runs Python with these arguments, and gives the port that it prints."""
    command = [sys.executable, "-u", "-m", *words]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
        try:
            addresses = (re.search(r"http://127.0.0.1:(\d+)", line) for line in process.stdout)
            yield next(filter(None, addresses))[1]
        finally:
            process.kill()


@pytest.fixture(scope="module")
def site():
    with serving("http.server", "0", "--bind", "127.0.0.1", "--directory", EXAMPLE) as port:
        yield f"http://127.0.0.1:{port}"


@pytest.fixture(scope="module")
def port(site, library_path):
    flags = "--view", "--no-open", "--port", "0", "--allow-origin", site
    with serving("spotter", "watch", library_path, "browser", *flags) as port:
        yield port


def film(page, picture):
    page.evaluate("(jpeg) => film(jpeg)", base64.b64encode(rig.encoded(picture)).decode())


def pixels_of(shown, channel):
    """The x and y of those that are strongly blue (0) or green (1). The paper and the desk are grey."""
    colours = shown[..., :3].astype(int)
    return np.argwhere(colours[..., channel] - np.delete(colours, channel, 2).max(2) > 30)[:, ::-1]


@pytest.mark.parametrize("mirrored", [False, True])
def test_the_model_stands_upright_on_the_page_and_leaves_with_it(browser, site, port, source_page, mirrored):
    scene = Scene([Sheet(source_page("manual.pdf", 2))], VIEWS["handheld"], np.random.default_rng(1))
    viewpoint = Viewpoint((0.3, 0.2), dpi=110, tilt=-45, azimuth=15, roll=-10)
    shot = scene.shot(viewpoint)
    # The roof is 0.2 page heights above the middle of the part in view. Desk coordinates are inches.
    foot = scene.sheets[0].at(*shot.truths[0].region.mean(axis=0))
    matrix = viewpoint.matrix((1280, 720))
    base, tip = (
        project(np.column_stack([matrix[:, :2], matrix[:, 3] - up * matrix[:, 2]]), foot) for up in (0, 2.2)
    )
    flip = slice(None, None, -1 if mirrored else 1)
    with visit(browser, f"{site}/?port={port}", CAMERA, viewport={"width": 1280, "height": 720}) as page:
        expect(page.locator("#status")).to_contain_text("Show the camera a page")
        film(page, shot.image[:, flip])
        expect(page.locator("#status")).to_contain_text("manual.pdf, page 2. The focal length is about 11")
        shown = until(page, lambda shown: len(pixels_of(shown, 0)), "models")[:, flip]
        roof, lawn = pixels_of(shown, 0), pixels_of(shown, 1)
        up = (tip - base) / np.linalg.norm(tip - base)
        assert (roof @ up).max() == pytest.approx(tip @ up, abs=4)
        assert (lawn.min(axis=0) + lawn.max(axis=0))[0] / 2 == pytest.approx(base[0], abs=4)
        film(page, np.zeros_like(shot.image))
        until(page, lambda shown: not len(pixels_of(shown, 0)), "models")


def test_a_refused_connection_says_what_to_run(browser, site, port):
    other = site.replace("127.0.0.1", "localhost")  # An origin that spotter was not told to allow.
    with visit(browser, f"{other}/?port={port}", CAMERA, outages=True) as page:
        expect(page.locator("#status")).to_contain_text(f"--allow-origin {other}")
