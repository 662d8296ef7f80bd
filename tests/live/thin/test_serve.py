"""`spotter serve` as its clients see it."""

import json
import struct
import subprocess
import sys
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import Request, urlopen

import cv2
import numpy as np
import pytest
from paho.mqtt import publish

from spotter.evaluation.camera import VIEWS, shoot
from spotter.evaluation.simulation.geometry import project
from spotter.live.thin import Client, QueryError, compact_query, jbig2
from spotter.live.thin.wire import wrap
from tests.servers import needs
from tools.bench.thin import serving
from tools.servers import HOST, Mosquitto, Subscriber, free_port, until

TOKEN = "a-token-for-tests"
LIMITS = "--max-bytes", "1000000", "--max-pixels", "3000000"
BLANK = compact_query(np.full((90, 120), 200, np.uint8))


@pytest.fixture(scope="module")
def urls(library_path):
    with serving(library_path, "--mqtt", "embedded:0", "--token", TOKEN, *LIMITS) as addresses:
        yield addresses


@pytest.fixture(scope="module", params=["http", "mqtt"])
def client(urls, request):
    with Client(urls[request.param == "mqtt"], token=TOKEN, timeout=120) as opened:
        yield opened


@pytest.fixture(scope="module")
def shot(source_page):
    return shoot(source_page("manual.pdf", 3), VIEWS["handheld"], np.random.default_rng(1))


def png(picture):
    return cv2.imencode(".png", picture)[1].tobytes()


def assert_right(result, shot, enlarged=1):
    (spot,) = result["spots"]
    assert result["size"] == [1280 * enlarged, 720 * enlarged]
    assert (spot["document"], spot["page"]) == ("manual.pdf", 3)
    assert (
        shot.error(lambda points: (project(np.array(spot["homography"]), points) + 0.5) / enlarged - 0.5) < 3
    )


@pytest.mark.parametrize("form", ["image", "jbig2", "g4"])
def test_every_form_is_located_in_the_pixels_of_the_frame(client, shot, form):
    assert_right(client.locate(shot.image, form), shot)


def test_a_file_and_a_picture_shrunk_by_the_client(client, shot, tmp_path):
    (tmp_path / "photo.png").write_bytes(png(shot.image))
    assert_right(client.locate(tmp_path / "photo.png", "image"), shot)
    assert_right(client.locate(str(tmp_path / "photo.png")), shot)
    assert_right(client.send(wrap(png(shot.image), (3840, 2160))), shot, enlarged=3)


def test_bad_queries_get_errors_and_disturb_nothing(client, shot):
    good = compact_query(shot.image)
    malformed = [
        b"",
        b"not a picture",
        good[:6],
        good[:3000],
        compact_query(shot.image, "g4")[:3000],
        png(shot.image)[:9000],
        b"SPQ1\0\0\0\0" + good[8:],
        wrap(good[8:], (720, 1280)),
    ]
    too_large = [
        bytes(1_000_001),
        png(np.zeros((2000, 2000), np.uint8)),
        jbig2.page_file(60000, 60000, b"\0"),
    ]
    for code, queries in {"malformed": malformed, "too_large": too_large}.items():
        for query in queries:
            with pytest.raises(QueryError) as caught:
                client.send(query)
            assert caught.value.code == code, query[:20]
    assert client.send(BLANK)["spots"] == []
    assert_right(client.send(good), shot)


def test_http_needs_the_token_and_limits_a_body_of_unknown_length(urls):
    with Client(urls[0]) as stranger, pytest.raises(QueryError, match="401"):
        stranger.send(BLANK)
    with Client(f"{urls[0]}?token={TOKEN}") as invited:
        assert invited.send(BLANK)["size"] == [120, 90]
    with pytest.raises(HTTPError) as caught:
        urlopen(Request(f"{urls[0]}locate?token={TOKEN}", iter([bytes(100_000)] * 11)))
    with caught.value as reply:
        assert (reply.status, json.load(reply)["error"]) == (413, "too_large")


def test_a_header_written_by_hand_works(urls):
    query = b"SPQ1" + struct.pack(">HH", 400, 300) + png(np.zeros((30, 40), np.uint8))
    with urlopen(f"{urls[0]}locate?token={TOKEN}", query) as reply:
        assert json.load(reply)["size"] == [400, 300]


@needs("mosquitto")
def test_replies_stay_in_their_topics_and_outlast_a_broker_restart(library_path, tmp_path):
    with Mosquitto(tmp_path).start() as broker:
        publish.single("lab/query/old/1", BLANK, 1, True, HOST, broker.port)
        with serving(library_path, "--mqtt", f"{broker.url}/lab"), Client(f"{broker.url}/lab") as client:
            with Subscriber(broker.port) as heard:
                odd = ["a", "a/b/c", "/1", "a/", "a b/1", "$SYS/1", "a/" + "x" * 65]
                queries = [(f"lab/query/{levels}", BLANK, 1) for levels in [*odd, "cam/7"]]
                publish.multiple(queries, HOST, broker.port)
                assert json.loads(until(lambda: heard.on("lab/reply/cam/7"))[0])["source"] == "cam"
                client.send(BLANK)
                sent = {m.topic for m in heard.messages if not m.topic.startswith("lab/query/")}
                assert {topic for topic in sent if not topic.endswith("/0")} == {
                    "lab/reply/cam/7",
                    "lab/serve/status",
                }
            broker.stop()
            with Subscriber(broker.start().port) as heard:
                until(lambda: b"online" in heard.on("lab/serve/status"))
            assert client.send(BLANK)["spots"] == []
        with Subscriber(broker.port) as heard:
            until(lambda: b"offline" in heard.on("lab/serve/status"))


def test_the_client_says_when_nobody_answers(urls):
    for scheme in ("http", "mqtt"):
        with Client(f"{scheme}://{HOST}:{free_port()}") as client, pytest.raises(QueryError) as caught:
            client.send(BLANK)
        assert caught.value.code == "unreachable"
    with Client(f"mqtt://{HOST}:{urlsplit(urls[1]).port}/other", timeout=0.3) as client:
        with pytest.raises(QueryError) as caught:
            client.send(BLANK)
        assert caught.value.code == "timeout"


def test_the_client_is_light_to_import():
    code = "import sys, spotter.live.thin as t; t.Client('mqtt://127.0.0.1'); print(*sys.modules)"
    assert not {"numba", "av", "aiohttp", "pypdfium2"} & set(
        subprocess.check_output([sys.executable, "-c", code], text=True).split()
    )
