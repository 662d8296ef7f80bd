import shutil

import pytest

from tests.viewer import rig, typeset

QUIET = "gpu quic background-networking component-update sync"


@pytest.fixture(scope="session")
def _guide(tmp_path_factory):
    return rig.make_library(tmp_path_factory.mktemp("guide"))


@pytest.fixture
def guide(_guide):
    """The rig's library, with no notes."""
    yield _guide
    for page in range(1, len(rig.PAGES) + 1):
        for note in _guide.notes(rig.NAME, page):
            _guide.remove_note(note.id)


@pytest.fixture(scope="session")
def _book(tmp_path_factory):
    return typeset.make_library(tmp_path_factory.mktemp("book"))


@pytest.fixture
def book(_book):
    """The library of `typeset`, with no notes."""
    yield _book
    for note in _book.notes(typeset.NAME, 1):
        _book.remove_note(note.id)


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
