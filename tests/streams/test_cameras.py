"""Cameras: FFmpeg's own Video4Linux code over a stand-in for the driver, and what other systems are asked."""

import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import av
import pytest

from streams import cameras
from streams.cameras import Camera, Mode
from streams.errors import StreamError
from streams.opening import open_source
from tests.servers import needs
from tests.streams.clips import frames_of, marked, number_of, write

linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Video4Linux")

READER = """
import gc, sys
from streams.source import Gap
from streams import cameras
from streams import source

cameras.STALL = source.STALL = 0.3
cameras.CameraSource._device = lambda _: sys.argv[1]
kept, gaps = {}, 0
for item in cameras.CameraSource("0", cameras.Mode()):
    if isinstance(item, Gap):
        gaps += 1
    elif kept.setdefault(item.index // 20, item) and len(kept) == 3:
        break
gc.collect()
print(gaps >= 2, *(f"{frame.luma.min()}:{frame.bgr.shape}" for frame in kept.values()))
"""


@pytest.fixture(scope="module")
def driver(tmp_path_factory):
    built = tmp_path_factory.mktemp("camera") / "camera.so"
    subprocess.run(["cc", "-shared", "-fPIC", "-o", built, Path(__file__).with_name("camera.c")], check=True)
    return built


@linux
@needs("cc")
@pytest.mark.parametrize("fault", ["unplug", "starve", "hang"])
def test_a_camera_that_fails_is_opened_again_and_its_old_frames_stay_readable(driver, tmp_path, fault):
    (device := tmp_path / "video").write_bytes(b"\x64" * 2**21)
    environment = os.environ | {"LD_PRELOAD": str(driver), "FRAMES": "20", "FAULT": fault}
    command = [sys.executable, "-W", "error", "-c", READER, device]
    run = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=60)
    assert (run.returncode, run.stdout, run.stderr) == (0, "True" + " 100:(256, 320, 3)" * 3 + "\n", "")


@linux
def test_an_absent_camera_is_an_error():
    with pytest.raises(StreamError, match="97: no such camera"):
        list(open_source(97))


def pretend(monkeypatch, platform, devices):
    listed = [SimpleNamespace(name=name, description=title, media_types=["video"]) for name, title in devices]
    monkeypatch.setattr(cameras, "enumerate_input_devices", lambda _: listed)
    monkeypatch.setattr(cameras, "sys", SimpleNamespace(platform=platform))


@pytest.mark.parametrize(
    ("platform", "device", "label", "address", "wishes"),
    [
        ("linux", "/dev/video2", "2", "/dev/video2", [("30", "mjpeg"), ("30", None)]),
        ("win32", "@device_pnp_x", "0", "video=@device_pnp_x", [("30", None), ("29.97", None)]),
        ("darwin", "0", "camera:ipevo", "0:none", [("30", None), ("29.97", None), ("25", None)]),
    ],
)
def test_modes_are_tried_until_one_opens(tmp_path, monkeypatch, platform, device, label, address, wishes):
    video, asked, real = write(tmp_path / "a.mp4", [marked(7)] * 3), [], av.open

    def driver(name, format, container_options, timeout):
        assert (name, container_options["video_size"]) == (address, "1920x1080")
        assert container_options.keys() <= {"video_size", "framerate", "input_format", "fflags"}
        asked.append((container_options["framerate"], container_options.get("input_format")))
        if len(asked) < len(wishes):
            raise av.error.ArgumentError(22, "Invalid argument")
        return real(video)

    pretend(monkeypatch, platform, [(device, "IPEVO V4K")])
    monkeypatch.setattr(av, "open", driver)
    assert cameras.list_cameras() == [Camera(2 if platform == "linux" else 0, device, "IPEVO V4K")]
    assert number_of(frames_of(open_source(label, mode=Mode((1920, 1080))), 1)[0]) == 7
    assert asked[: len(wishes)] == wishes


@pytest.mark.parametrize("label", ["0", "camera:screen"])
def test_a_screen_is_no_camera(monkeypatch, label):
    pretend(monkeypatch, "darwin", [("0", "Capture screen 0")])
    monkeypatch.setattr(cameras.os.path, "exists", lambda _: False)
    with pytest.raises(StreamError, match="no such camera"):
        cameras.CameraSource(label, Mode()).check()
