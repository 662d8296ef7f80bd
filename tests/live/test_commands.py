"""`watch`, `demo` and `cameras`, run as users run them."""

import asyncio
import json
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import aclosing, contextmanager
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import spotter
from spotter.cli import main
from spotter.evaluation import camera
from streams.files import read_frames
from streams.source import PushSource
from streams.writer import CONTAINERS, VideoWriter
from tests.servers import needs
from tools.servers import HOST, Mediamtx, Mosquitto, RtspCamera, Subscriber, until


@pytest.fixture(scope="module")
def shots(source_page):
    page = source_page("manual.pdf", 2, 200)
    return list(camera.clip(page, camera.VIEWS["handheld"], np.random.default_rng(1), 8))


@pytest.fixture(scope="module")
def video(shots, tmp_path_factory):
    with VideoWriter(tmp_path_factory.mktemp("watch") / "clip.mp4", crf=18) as writer:
        for shot in shots:
            writer.write(shot.image)
    return writer.path


@pytest.fixture
def watch(library_path, capfd, caplog):
    def run(*words):
        status = main(["watch", str(library_path), *map(str, words)])
        out, err = capfd.readouterr()
        return status, [json.loads(line) for line in out.splitlines()], err.splitlines() + caplog.messages

    return run


@contextmanager
def started(*words, **options):
    command = [sys.executable, "-m", "spotter", *map(str, words)]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def pages(record):
    return [(spot["document"], spot["page"]) for spot in record["spots"]]


def answers(records):
    """Ids are never used twice."""
    return [[{**spot, "id": None} for spot in each["spots"]] for each in records]


def test_a_file_gives_the_same_right_result_for_every_frame(watch, video, shots, tmp_path):
    status, records, _ = watch(video)
    assert status == 0 and [(each["source"], each["frame"]) for each in records] == [
        (video, i) for i in range(8)
    ]
    assert pages(records[-1]) == [("manual.pdf", 2)]
    middle = np.mean(records[-1]["spots"][0]["region"], axis=0)
    x, y, w = records[-1]["spots"][0]["homography"] @ np.array([*middle, 1])
    assert (x / w, y / w) == pytest.approx(shots[-1].to_frame(middle), abs=2)

    _, again, _ = watch(video, "--jsonl", "-", "--record", tmp_path / "out.mp4")
    assert answers(again) == answers(records)
    recorded = list(read_frames(tmp_path / "out.mp4"))
    assert len(recorded) == 8 and (np.ptp(recorded[-1].bgr, axis=2) > 120).sum() > 1000


def test_a_folder_of_frames_is_turned_by_exif(watch, shots, tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    for number, shot in enumerate(shots[:3], 9):
        Image.fromarray(np.rot90(shot.image)).save(tmp_path / f"{number}.jpg", exif=exif, quality=95)
    status, records, _ = watch(tmp_path, "--fps", 10, "--jsonl", "-", "--record", tmp_path / "out.mp4")
    assert (status, [each["time"] for each in records]) == (0, [0, 0.1, 0.2])
    assert records[-1]["size"] == [1280, 720] and pages(records[-1]) == [("manual.pdf", 2)]
    assert next(read_frames(tmp_path / "out.mp4")).size == (1280, 720)


@pytest.mark.parametrize("name", ["gone.mp4", "manual.pdf", "."])
def test_a_bad_source_gets_one_line_and_costs_no_output(watch, documents, tmp_path, name):
    (out := tmp_path / "out.jsonl").write_text("kept")
    status, _, said = watch(documents / name, "--jsonl", out, "--overwrite", "--mqtt", "embedded:0")
    assert (status, len(said), out.read_text()) == (1, 1, "kept") and str(documents / name) in said[0]


def test_a_bad_source_stops_no_other(watch, video):
    status, records, said = watch("gone.mp4", video)
    assert (status, len(records), said) == (1, 8, ["gone.mp4: No such file or directory"])


def test_a_folder_that_is_no_library(tmp_path, video, capfd):
    assert main(["watch", str(tmp_path), video]) == 1
    assert len(capfd.readouterr().err.splitlines()) == 1 and not list(tmp_path.iterdir())


def test_no_input_is_overwritten(watch, video, library_path, tmp_path):
    Image.new("L", (64, 64)).save(frame := tmp_path / "1.png")
    for words, cause in (
        ([video, "--record", video], "is an input"),
        ([tmp_path, "--jsonl", frame], "is an input"),
        ([video, "--jsonl", library_path / "spotter.sqlite"], "is a file of a library"),
    ):
        status, _, said = watch(*words, "--overwrite")
        assert status == 1 and cause in said[0]


@pytest.mark.parametrize("output", ["--jsonl", *(f"--record {suffix}" for suffix in CONTAINERS)])
def test_an_output_replaces_only_an_earlier_one_of_its_kind(watch, video, tmp_path, output):
    flag, _, suffix = output.partition(" ")
    path = Path(shutil.copy(video, tmp_path / f"a{suffix or '.mp4'}"))
    status, _, said = watch(flag, path, video)
    assert (status, path.read_bytes()) == (1, Path(video).read_bytes()) and "--overwrite" in said[0]
    assert [watch(flag, path, video, *more)[0] for more in (["--overwrite"], [])] == [0, 0]
    if suffix:
        assert watch("--jsonl", path, video)[0] == 1


@pytest.mark.parametrize(
    "words", [[""], ["--record", "out.gif"], ["--mqtt", "me:hunter2@host"], ["--name", "a", "--name", "b"]]
)
def test_wrong_usage(watch, video, words):
    status, _, said = watch(video, *words)
    assert (status, len(said)) == (2, 1) and "hunter2" not in said[0]


def test_a_misspelt_flag_shows_no_password(capfd):
    with pytest.raises(SystemExit):
        main(["watch", "books", "0", "--mqt_t=mqtt://me:hunter2@host"])
    assert "=mqtt://host" in capfd.readouterr().err


def test_a_closed_pipe_ends_it_quietly_and_a_file_needs_no_network_code(library_path, video, monkeypatch):
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    with started("watch", library_path, video, "--loop") as process:
        process.stdout.close()
        said = process.stderr.read().splitlines()
        assert process.wait(120) == 0
    assert [line for line in said if not line.startswith("import time:") and "compil" not in line] == []
    assert not {line.split()[-1] for line in said} & {"aiohttp", "aiomqtt", "amqtt", "spotter.methods"}


@needs("mosquitto")
@needs("mediamtx")
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_sightings_and_recordings(library_path, video, tmp_path, number):
    with (
        Mosquitto(tmp_path).start() as broker,
        Mediamtx(tmp_path).start() as server,
        Subscriber(broker.port) as heard,
        RtspCamera(video, server.url("desk")),
        socket.create_server((HOST, 0)) as silent,
    ):
        sources = [
            server.url("desk").replace("//", "//me:hunter2@"),
            f"rtsp://{HOST}:{silent.getsockname()[1]}/",
        ]
        outputs = ["--mqtt", broker.url, "--mqtt-json", "--record", tmp_path / "out.mp4"]
        with started("watch", library_path, *sources, "--name", "desk", *outputs) as process:
            until(lambda: heard.on("spotter/desk/events"), 120)
            process.send_signal(number)
            said = process.communicate(timeout=8)[1]  # Sooner than the silent source would time out.
        until(lambda: b"offline" in heard.on("spotter/available"))
    assert process.returncode == 0 and "Traceback" not in said
    kinds = [json.loads(each)["type"] for each in heard.on("spotter/desk/events")]
    assert kinds.count("new") == kinds.count("end") > 0
    assert "age" in json.loads(heard.on("spotter/desk/results")[0])
    assert "hunter2" not in said + repr(heard.messages)
    assert list(read_frames(tmp_path / "out-desk.mp4"))


def test_async_for_over_a_file(library, video):
    async def collect(source):
        return [result async for result in spotter.watch(library, source)]

    results = asyncio.run(collect(video))
    assert [result.frame for result in results] == list(range(8)) and results[-1].spots[0].page == 2
    with pytest.raises(spotter.SpotterError, match="No such file"):
        asyncio.run(collect("gone.mp4"))


def test_async_for_gives_a_slow_caller_the_newest_frame(library, shots):
    async def follow():
        source, seen = PushSource(), []
        source.push(shots[0].image)
        async with aclosing(spotter.watch(library, source)) as results:
            async for result in results:
                seen.append(result.frame)
                if len(seen) == 3:
                    return seen, source.dropped
                for shot in shots[:5]:
                    source.push(shot.image)
                    await asyncio.sleep(0.01)

    assert asyncio.run(follow()) == ([0, 5, 10], 8)


def test_the_demo_finds_its_three_pages(tmp_path):
    with started("demo", "--headless", "--jsonl", "-", "--mqtt", "embedded:0", cwd=tmp_path) as process:
        out, said = process.communicate(timeout=300)
    records = [json.loads(line) for line in out.splitlines()]
    assert process.returncode == 0 and f"mqtt://{HOST}:" in said and not list(tmp_path.iterdir())
    assert {page for record in records for page in pages(record)} == {("sample.pdf", i) for i in (1, 2, 3)}
    assert sum(bool(record["spots"]) for record in records) >= 0.9 * len(records) == 270
    rests = [
        s["pointer"] for r in records for s in r["spots"] if s.get("pointer") and s["pointer"]["resting"]
    ]
    assert {"printed", "page", "needs", "barcode,"} <= {rest["word"] for rest in rests}
    assert {rest["pin"] for rest in rests} == {None, "cell"}


def test_cameras_lists_them(monkeypatch, capfd):
    from streams.cameras import Camera

    monkeypatch.setattr("streams.cameras.list_cameras", lambda: [Camera(2, "/dev/video2", "IPEVO")])
    assert main(["cameras"]) == 0 and capfd.readouterr().out == "2\tIPEVO\t/dev/video2\n"
