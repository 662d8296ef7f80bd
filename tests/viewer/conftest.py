import shutil
from functools import cache, partial

import pytest

from tests.viewer import rig, typeset

QUIET = "gpu quic background-networking component-update sync"


@pytest.fixture(scope="session")
def _libraries(tmp_path_factory):
    return cache(lambda maker: maker.make_library(tmp_path_factory.mktemp("library")))


def _without_pins(library):
    for document in library.documents():
        library.unpin(document.name, *(pin.id for pin in library.pins(document.name)))
    return library


@pytest.fixture
def guide(_libraries):
    return _without_pins(_libraries(rig))


@pytest.fixture
def book(_libraries):
    return _without_pins(_libraries(typeset))


@pytest.fixture
def ask(guide):
    with rig.running(guide) as live:
        yield partial(rig.ask, live)


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    """For a module, since Playwright keeps an event loop running that `asyncio.run` would trip over."""
    playwright = pytest.importorskip("playwright.sync_api", reason="playwright is not installed")
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("chromium is not installed")
    clip = tmp_path_factory.mktemp("camera") / "clip.mjpeg"
    clip.write_bytes(b"".join(rig.encoded(rig.view(1, shift)) for shift in (0, 1, 2, 1)))
    flags = [f"--disable-{name}" for name in QUIET.split()]
    flags += ["--no-first-run", "--use-fake-ui-for-media-stream", "--use-fake-device-for-media-stream"]
    flags += [f"--use-file-for-fake-video-capture={clip}"]
    playwright.expect.set_options(timeout=1000 * rig.WAIT)
    with playwright.sync_playwright() as driver:
        yield (chromium := driver.chromium.launch(executable_path=program, args=flags))
        chromium.close()
