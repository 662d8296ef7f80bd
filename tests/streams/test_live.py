import ssl
import subprocess
import sys
import threading
import time
from contextlib import closing, contextmanager, suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from itertools import islice, takewhile

import av
import cv2
import numpy as np
import pytest

from streams.errors import StreamError
from streams.frame import Frame
from streams.opening import open_source
from streams.source import Gap, PushSource
from streams.urls import redact
from tests.servers import needs
from tests.streams.clips import frames_of, marked, number_of, write
from tools.servers import HOST, Mediamtx, RtspCamera, free_port, looped, until


@pytest.mark.parametrize(
    ("given", "shown"),
    [
        ("rtsp://admin:hunter2@cam:554/a", "rtsp://cam:554/a"),
        ("rtsp://admin:hu@nt/er#2@cam/a", "rtsp://cam/a"),
        ("rtsp://admin:key=hun?ter2@cam/a", "rtsp://cam/a"),
        ("rtsp://me@home.org:hunter2@cam/a", "rtsp://cam/a"),
        ("rtsp://admin:p/w@cam/a?x=a@b", "rtsp://***"),
        ("http://TOKEN@host/", "http://host/"),
        ("http://cam:81/v.cgi?u=me&p=hun@ter2&rate=5", "http://cam:81/v.cgi?***"),
        ("http://me:pw@cam/v?u=me@home.org", "http://cam/v?***"),
        ("http://cam?dG9rZW4=", "http://cam?***"),
        ("https://cam/a.m3u8#jwt", "https://cam/a.m3u8#***"),
        ("rtsp://cam/user=me_password=hunter2_channel=1", "rtsp://cam/user=***"),
        ("rtmp://host/live/KEY", "rtmp://host/live/***"),
        ("rtmps://host/KEY", "rtmps://host/***"),
        ("rtmp://host/live playpath=KEY", "rtmp://host/***"),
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
def website(folder, certificate=None):
    with ThreadingHTTPServer((HOST, 0), partial(Webcam, directory=folder)) as server:
        if certificate:
            (tls := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)).load_cert_chain(*certificate)
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http{'s' * bool(certificate)}://me:hunter2@{HOST}:{server.server_port}"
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
        import socket, streams.network, streams.opening, threading, time
        streams.network._OPENING = 1
        server = socket.create_server(("127.0.0.1", 0))
        url = f"rtsp://127.0.0.1:{server.getsockname()[1]}/"
        for _ in range(20):
            threading.Thread(target=list, args=[streams.opening.open_source(url)], daemon=True).start()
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


def publish(video, url, muxer, stop):
    """Sends a video round and round at its own pace, to a server that may not be up yet."""
    while not stop.wait(0.05):
        with suppress(av.FFmpegError), av.open(url, "w", muxer, timeout=2) as out:
            for packet in looped(video, out):
                if stop.wait(0.04):
                    return
                out.mux(packet)


@contextmanager
def publishing(folder, url, muxer):
    video = write(folder / "sent.mp4", [marked(number) for number in range(20)], bf="0")
    sender = threading.Thread(
        target=publish, args=(video, url, muxer, stop := threading.Event()), daemon=True
    )
    sender.start()
    try:
        yield
    finally:
        stop.set()
        sender.join(5)


def assert_plays(url):
    with closing(iter(open_source(url))) as items:
        frames = frames_of(items, 10)
    assert len({number_of(frame) for frame in frames}) > 2
    assert (number_of(frames[-1]) - number_of(frames[-2])) % 20 == (frames[-1].index - frames[-2].index) % 20


@pytest.mark.parametrize(
    ("scheme", "muxer", "query"),
    [("udp", "mpegts", ""), ("rtp", "rtp_mpegts", ""), ("tcp", "mpegts", "?listen")],
)
def test_plain_protocols_play(tmp_path, scheme, muxer, query):
    url = f"{scheme}://{HOST}:{free_port() & ~1}"
    with publishing(tmp_path, url + query, muxer):
        assert_plays(url)


@pytest.fixture
def certificate(tmp_path, monkeypatch):
    """Made as people make one, and trusted."""
    if sys.platform == "win32":
        pytest.skip("needs openssl's configuration")
    key, certificate = tmp_path / "server.key", tmp_path / "server.crt"
    command = (
        f"openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -addext subjectAltName=IP:{HOST}"
    )
    subprocess.run([*command.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    return certificate, key


@needs("mediamtx")
@needs("openssl")
@pytest.mark.parametrize("scheme", ["rtmp", "rtmps", "rtsps", "http", "https"])
def test_served_protocols_play(tmp_path, certificate, scheme):
    server = Mediamtx(tmp_path, also=scheme)
    with server.start(), publishing(tmp_path, server.url("live/desk"), "rtsp"):
        url = f"{scheme}://{HOST}:{server.other_port}/live/desk"
        with closing(iter(open_source(server.url("live/desk")))) as items:
            frames_of(items, 1)
        assert_plays(url + "/index.m3u8" * scheme.startswith("http"))


@needs("openssl")
def test_a_live_playlist_over_https_comes_at_its_own_pace(tmp_path, certificate):
    options = {"hls_time": "0.4", "hls_list_size": "0", "hls_flags": "omit_endlist"}
    write(tmp_path / "a.m3u8", [marked(number) for number in range(30)], muxing=options, bf="0")
    with website(tmp_path, certificate) as site, closing(iter(open_source(f"{site}/a.m3u8"))) as items:
        first, last = frames_of(items, 10)[::9]
    assert last.arrived - first.arrived > 0.8 * (last.time - first.time) > 0.2


@needs("openssl")
def test_https_checks_the_certificate_and_keeps_a_playlist_off_the_disk(tmp_path, certificate, monkeypatch):
    write(tmp_path / "a.ts", [marked(number) for number in range(10)])
    (tmp_path / "a.m3u8").write_text(
        f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{(tmp_path / 'a.ts').as_uri()}\n#EXT-X-ENDLIST\n"
    )
    with website(tmp_path, certificate) as site:
        assert [number_of(frame) for frame in open_source(f"{site}/a.ts")] == list(range(10))
        assert len(frames_of(open_source(f"{site}/drops"), 12)) == 12
        for path in ("a.m3u8", "gone.mp4"):
            with pytest.raises(StreamError):
                list(open_source(f"{site}/{path}"))
        monkeypatch.delenv("SSL_CERT_FILE")
        assert "SSL_CERT_FILE" in next(iter(open_source(f"{site}/a.ts"))).reason


def test_a_protocol_that_the_build_lacks_is_not_offered():
    with pytest.raises(StreamError, match="must start with one of") as caught:
        open_source(f"srt://{HOST}:9").check()
    assert "srt," not in str(caught.value)
