import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from itertools import islice, takewhile
from types import SimpleNamespace

import av
import cv2
import numpy as np
import pytest

from streams import Frame, Gap, PushSource, StreamError, cameras, open_source, redact
from streams.cameras import Camera, Mode
from tests.servers import needs
from tests.streams.clips import marked, number_of, write
from tools.servers import HOST, Mediamtx, RtspCamera, until


def frames_of(items, count):
    return list(islice((item for item in items if isinstance(item, Frame)), count))


@pytest.mark.parametrize(
    ("given", "shown"),
    [
        ("rtsp://admin:hunter2@cam:554/a", "rtsp://admin@cam:554/a"),
        ("rtsp://admin:hu@nt/er#2@cam/a", "rtsp://admin@cam/a"),
        ("rtsp://admin:key=hunter2@cam/a", "rtsp://admin@cam/a"),
        ("rtsp://me@home.org:hunter2@cam/a", "rtsp://me@home.org@cam/a"),
        ("http://cam:81/v.cgi?user=me&pwd=hun@ter2&rate=5", "http://cam:81/v.cgi?user=me&pwd=***&rate=5"),
        ("rtsp://cam/user=me_password=hunter2_channel=1", "rtsp://cam/user=me_password=***"),
        ("http://[::1]:8080/video", "http://[::1]:8080/video"),
        ("clips/me:you@home key=1.mp4", "clips/me:you@home key=1.mp4"),
    ],
)
def test_redaction(given, shown):
    assert redact(given) == shown


def test_a_slow_consumer_gets_the_newest_frame_and_misses_no_gap():
    source = PushSource()
    items = iter(source)
    for number in range(5):
        source.push(marked(number), time=100 + number, tag=f"f{number}")
    frame = next(items)
    assert (frame.index, frame.time, frame.tag, number_of(frame), source.dropped) == (4, 4, "f4", 4, 4)
    source.interrupt("gone")
    source.push(marked(5), time=0)
    assert next(items) == Gap("gone")
    assert 4 < next(items).time < 100
    source.close()
    assert list(items) == []


def test_silence_is_a_gap(monkeypatch):
    monkeypatch.setattr("streams.source.STALL", 0.05)
    source = PushSource()
    source.push(marked())
    assert [type(item) for item in islice(source, 2)] == [Frame, Gap]


class Webcam(SimpleHTTPRequestHandler):
    """Sends ten JPEGs a connection at 50 a second, then hangs up or falls silent."""

    def do_GET(self):
        if self.path == "/locked":
            return self.send_error(403)
        if self.path not in ("/drops", "/stalls"):
            return super().do_GET()
        self.send_response(200)
        self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
        self.end_headers()
        with suppress(OSError):
            for number in range(10):
                data = cv2.imencode(".jpg", marked(number))[1].tobytes()
                head = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {len(data)}\r\n\r\n"
                self.wfile.write(head.encode() + data + b"\r\n")
                time.sleep(0.02)
            if self.path == "/stalls":
                self.rfile.read(1)

    def log_message(self, *_):
        pass


@contextmanager
def website(folder):
    with ThreadingHTTPServer((HOST, 0), partial(Webcam, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://me:hunter2@{HOST}:{server.server_port}"
        finally:
            server.shutdown()


@pytest.mark.parametrize("path", ["drops", "stalls"])
def test_mjpeg_is_reopened(tmp_path, monkeypatch, path):
    monkeypatch.setattr("streams.network.STALL", 0.5)
    with website(tmp_path) as site:
        items = iter(open_source(f"{site}/{path}"))
        before = list(takewhile(lambda item: isinstance(item, Frame), items))
        (after,) = frames_of(items, 1)
        items.close()
    assert number_of(before[-1]) == 9 and after.index >= 10
    assert after.time - before[0].time == pytest.approx(after.arrived - before[0].arrived)


def test_a_file_behind_a_url_gives_every_frame_once_or_says_why_not(tmp_path):
    images = [marked(number, (320, 240)) for number in range(30)]
    for seed, image in enumerate(images):  # Too big for FFmpeg to hold while it looks for the index.
        image[:160] = np.random.default_rng(seed).integers(0, 255, (160, 320, 3))
    write(tmp_path / "a.mp4", images, muxing={"movflags": "faststart"}, preset="ultrafast")
    write(tmp_path / "index-last.mp4", images, preset="ultrafast")
    with website(tmp_path) as site:
        frames = list(open_source(f"{site}/a.mp4"))
        with pytest.raises(StreamError, match="cannot seek"):
            list(open_source(f"{site}/index-last.mp4"))
    assert [(number_of(frame), frame.arrived) for frame in frames] == [(i, None) for i in range(30)]


@pytest.mark.parametrize(("path", "reason"), [("locked", "403"), ("gone.mp4", "404"), ("", "Invalid data")])
def test_a_hopeless_url_fails_without_its_password(tmp_path, path, reason):
    with website(tmp_path) as site, pytest.raises(StreamError, match=reason) as caught:
        list(open_source(f"{site}/{path}"))
    assert "hunter2" not in str(caught.value) and caught.value.__suppress_context__


def test_a_program_may_end_while_streams_are_still_opening():
    script = """if True:
        import socket, streams, streams.network, threading, time
        streams.network._OPENING = 1
        server = socket.create_server(("127.0.0.1", 0))
        url = f"rtsp://127.0.0.1:{server.getsockname()[1]}/"
        for _ in range(20):
            threading.Thread(target=list, args=[streams.open_source(url)], daemon=True).start()
            time.sleep(0.005)
    """
    assert subprocess.run([sys.executable, "-c", script], timeout=60).returncode == 0


@needs("mediamtx")
def test_rtsp_is_awaited_and_outlasts_a_restart(tmp_path):
    video = write(tmp_path / "a.mp4", [marked(number) for number in range(20)], bf="0")
    with Mediamtx(tmp_path) as server, RtspCamera(video, server.url("desk")):
        source = open_source(server.url("desk").replace("//", "//me:hunter2@"))
        items = iter(source)
        assert next(items) == Gap("Connection refused")
        server.start()
        before = frames_of(items, 5)
        until(lambda: source.dropped > 10)
        (newest,) = frames_of(items, 1)
        assert newest.index > 10
        server.stop()
        assert "hunter2" not in next(item for item in items if isinstance(item, Gap)).reason
        server.start()
        after = frames_of(items, 5)
        items.close()
    assert (np.diff([frame.time for frame in [*before, newest, *after]]) > 0).all()
    assert (number_of(after[-1]) - number_of(after[0])) % 20 == (after[-1].index - after[0].index) % 20


@pytest.mark.parametrize(
    ("platform", "device", "label", "address", "option"),
    [
        ("linux", "/dev/video2", "2", "/dev/video2", "input_format"),
        ("win32", "@device_pnp_x", "0", "video=@device_pnp_x", "vcodec"),
        ("darwin", "0", "camera:ipevo", "0:none", "vcodec"),
    ],
)
def test_a_camera_is_asked_for_mjpeg_first(tmp_path, monkeypatch, platform, device, label, address, option):
    """The driver is a stand-in that refuses MJPEG."""
    video, asked, real = write(tmp_path / "a.mp4", [marked(7)] * 3), [], av.open

    def driver(name, format, container_options):
        asked.append((name, container_options))
        if option in container_options:
            raise av.error.ArgumentError(22, "Invalid argument")
        return real(video)

    listed = [SimpleNamespace(name=device, description="IPEVO V4K", media_types=["video"])]
    monkeypatch.setattr(cameras, "enumerate_input_devices", lambda _: listed)
    monkeypatch.setattr(cameras, "sys", SimpleNamespace(platform=platform))
    monkeypatch.setattr(av, "open", driver)
    assert cameras.list_cameras() == [Camera(2 if platform == "linux" else 0, device, "IPEVO V4K")]
    assert number_of(frames_of(open_source(label, mode=Mode((1920, 1080))), 1)[0]) == 7
    wish = {"video_size": "1920x1080", "framerate": "30"}
    assert asked[:2] == [(address, {**wish, option: "mjpeg"}), (address, wish)]


@pytest.mark.skipif(sys.platform != "linux", reason="needs Video4Linux")
def test_an_absent_camera_is_an_error():
    with pytest.raises(StreamError, match="97: no such camera"):
        list(open_source(97))
