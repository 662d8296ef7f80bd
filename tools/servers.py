"""Real servers on loopback, for tests and benchmarks: mosquitto, mediamtx, a camera and a subscriber."""

import getpass
import os
import shutil
import socket
import subprocess
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import cycle
from pathlib import Path
from typing import Any, NamedTuple, Self, TypeVar

import av
import paho.mqtt.client as paho
from paho.mqtt.enums import CallbackAPIVersion

T = TypeVar("T")
HOST = "127.0.0.1"
_PLACES = [os.environ.get("PATH", ""), str(Path(__file__).parents[1] / ".tools/bin"), "/usr/sbin"]


def program(name: str) -> str | None:
    return shutil.which(name, path=os.pathsep.join(_PLACES))


def free_port() -> int:
    with socket.create_server((HOST, 0)) as probe:
        return int(probe.getsockname()[1])


def until(condition: Callable[[], T], timeout: float = 60) -> T:
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError("the condition never came true")
        time.sleep(0.01)
    return value


class Server:
    """Keeps its port over restarts."""

    name: str

    def __init__(self, folder: Path, more: str = "") -> None:
        self.port = free_port()
        self._config = folder / f"{self.name}-{self.port}.conf"
        self._more = more
        self.process: subprocess.Popen[bytes] | None = None

    def _settings(self) -> tuple[str, list[str]]:
        """The configuration's text, and the words that go before its path."""
        raise NotImplementedError

    def start(self) -> Self:
        text, words = self._settings()
        self._config.write_text(text + self._more)
        command = [program(self.name) or self.name, *words, str(self._config)]
        quiet = subprocess.DEVNULL
        self.process = subprocess.Popen(command, stdout=quiet, stderr=quiet, cwd=self._config.parent)
        until(self._listening)
        return self

    def stop(self) -> None:
        if self.process:
            self.process.kill()
            self.process.wait()

    def _listening(self) -> bool:
        if self.process and self.process.poll() is not None:
            raise RuntimeError(f"{self.name} did not start")
        with socket.socket() as probe:
            return probe.connect_ex((HOST, self.port)) == 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()


class Mosquitto(Server):
    name = "mosquitto"

    @property
    def url(self) -> str:
        return f"mqtt://{HOST}:{self.port}"

    def _settings(self) -> tuple[str, list[str]]:
        anonymous = "" if "password_file" in self._more else "allow_anonymous true\n"
        return f"user {getpass.getuser()}\nset_tcp_nodelay true\nlistener {self.port} {HOST}\n{anonymous}", [
            "-c"
        ]


class Mediamtx(Server):
    """Serves RTSP, and on `other_port` the scheme `also`: for TLS with `server.crt` and `server.key`."""

    name = "mediamtx"

    def __init__(self, folder: Path, also: str = "") -> None:
        super().__init__(folder)
        self.other_port, self._also = free_port(), also

    def url(self, path: str) -> str:
        return f"rtsp://{HOST}:{self.port}/{path}"

    def _settings(self) -> tuple[str, list[str]]:
        other = f"{HOST}:{self.other_port}"
        hls = {"hls": "true", "hlsAddress": other, "hlsVariant": "mpegts"}
        settings = dict.fromkeys(("rtmp", "hls", "webrtc", "srt"), "false") | {
            "rtmp": {"rtmp": "true", "rtmpAddress": other},
            "rtmps": {"rtmp": "true", "rtmpEncryption": "strict", "rtmpsAddress": other},
            "rtsps": {"rtspEncryption": "optional", "rtspsAddress": other},
            "http": hls,
            "https": hls | {"hlsEncryption": "true"},
        }.get(self._also, {})
        settings |= {"rtspAddress": f"{HOST}:{self.port}", "rtspTransports": "[tcp]"}
        return "".join(f"{key}: {value}\n" for key, value in settings.items()) + "paths:\n  all_others:\n", []


class RtspCamera:
    """Publishes an H.264 file with no B-frames in a loop at its own pace, and outlasts server restarts."""

    def __init__(self, video: Path, url: str) -> None:
        self._video, self._url = video, url
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        self._thread.join(5)

    def _run(self) -> None:
        while not self._stop.wait(0.05):
            with suppress(av.FFmpegError):
                self._publish()

    def _publish(self) -> None:
        with av.open(self._url, "w", "rtsp", {"rtsp_transport": "tcp"}) as out:
            began = time.monotonic()
            for packet in looped(self._video, out):
                if self._stop.wait(began + (packet.pts or 0) * (packet.time_base or 0) - time.monotonic()):
                    return
                out.mux(packet)


def looped(video: Path, out: av.container.OutputContainer) -> Iterator[av.Packet]:
    """The packets of a video with no B-frames, over and over, for a new stream of `out`."""
    with av.open(video) as film:
        source = film.streams.video[0]
        stream, step = out.add_stream_from_template(source), 1 / Fraction(str(source.guessed_rate or 30))
        packets = [(bytes(each), each.is_keyframe) for each in film.demux(source) if each.size]
    for number, (data, key) in enumerate(cycle(packets)):
        packet = av.Packet(data)
        packet.stream, packet.time_base, packet.is_keyframe = stream, step, key
        packet.pts, packet.dts, packet.duration = number, number, 1
        yield packet


class Message(NamedTuple):
    topic: str
    payload: bytes
    qos: int
    retain: bool
    arrived: float


class Subscriber:
    """Collects messages on a thread of its own."""

    def __init__(
        self, port: int, topics: Sequence[str] = ("#",), prepare: Callable[[paho.Client], Any] = id
    ) -> None:
        self.messages: list[Message] = []
        subscribed = threading.Event()
        self._client = client = paho.Client(CallbackAPIVersion.VERSION2)
        client.on_connect = lambda *_: client.subscribe([(topic, 1) for topic in topics]) and None
        client.on_subscribe = lambda *_: subscribed.set()
        client.on_message = lambda _, __, got: self.messages.append(
            Message(got.topic, bytes(got.payload), got.qos, got.retain, time.perf_counter())
        )
        prepare(client)
        client.connect(HOST, port)
        client.loop_start()
        until(subscribed.is_set)

    def on(self, topic: str) -> list[bytes]:
        return [
            message.payload for message in self.messages[:] if paho.topic_matches_sub(topic, message.topic)
        ]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._client.disconnect()
        self._client.loop_stop()
