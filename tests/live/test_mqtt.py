import asyncio
import gc
import json
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import msgpack
import numpy as np
import pytest

from spotter.live.sinks.events import Events
from spotter.live.sinks.mqtt import Publisher
from streams.broker import BrokerAddress
from streams.embedded import embedded_broker
from streams.outbox import Outbox
from streams.source import PushSource
from tests.live.fakes import PLACE, clip, running, showing, soon, spot, watching
from tests.servers import needs
from tools.servers import HOST, Mosquitto, Subscriber, program, until


@pytest.fixture
def mosquitto(tmp_path):
    with Mosquitto(tmp_path) as server:
        yield server


@pytest.fixture(autouse=True)
def no_stray_errors(caplog):
    yield
    gc.collect()
    records = caplog.get_records("call") + caplog.records
    assert [record.getMessage() for record in records if record.name == "asyncio"] == []


def events(subscriber):
    return [(each["type"], each["page"]) for each in map(json.loads, subscriber.on("+/+/events"))]


def states(subscriber):
    return [json.loads(each)["page"] for each in subscriber.on("+/+/state")]


async def show(watcher, page):
    feed = watcher.feeds[0]
    before = feed.frames
    feed.source.push(showing(page))
    await soon(lambda: feed.frames > before)


@pytest.mark.parametrize("broker", ["embedded", pytest.param("mosquitto", marks=needs("mosquitto"))])
def test_the_whole_topic_table(broker, mosquitto):
    async def watch(port):
        with await asyncio.to_thread(Subscriber, port) as heard:
            await watching(
                [Publisher(f"mqtt://{HOST}:{port}")], clip([0, 3, 3, 4, 4], "a/#my+ clip.mp4")
            ).run()
            await soon(lambda: b"offline" in heard.on("spotter/available") and heard.on("spotter/stats"))
        with await asyncio.to_thread(Subscriber, port) as late:
            await soon(lambda: len({each.topic for each in late.messages}) == 3)
        return heard, late

    async def main():
        if broker == "mosquitto":
            return await watch(mosquitto.start().port)
        async with embedded_broker(0) as port:
            return await watch(port)

    heard, late = asyncio.run(main())
    assert heard.on("spotter/available") == [b"online", b"offline"]
    assert heard.on("spotter/my-clip/available")[-2:] == [b"online", b"offline"]
    assert events(heard) == [("new", 3), ("end", 3), ("new", 4), ("end", 4)]
    assert states(heard) == [None, 3, 4, None]
    assert [msgpack.unpackb(each)["frame"] for each in heard.on("spotter/my-clip/results")][-1] == 4
    assert json.loads(heard.on("spotter/stats")[-1])["sources"]["my-clip"]["frames"] == 5
    assert late.on("#").count(b"offline") >= 2 and set(states(late)) == {None}
    if broker == "mosquitto":
        levels = {(each.topic.split("/")[-1], each.qos) for each in heard.messages}
        assert levels == {("available", 1), ("state", 1), ("events", 1), ("results", 0), ("stats", 0)}


@needs("mosquitto")
def test_prefix_json_and_discovery(mosquitto):
    with Subscriber(mosquitto.start().port) as heard:
        sink = Publisher(f"{mosquitto.url}/school/room 1/", as_json=True, discovery=True)
        asyncio.run(watching([sink], clip([2], "机.mp4")).run())
        until(lambda: b"offline" in heard.on("school/room 1/available"))
    assert json.loads(heard.on("school/room 1/机/results")[0])["spots"][0]["page"] == 2
    configs = [json.loads(each) for each in heard.on("homeassistant/+/+/+/config")]
    assert len({config["unique_id"] for config in configs if config["unique_id"].isascii()}) == 3
    assert all(heard.on(config["state_topic"]) for config in configs)


@needs("mosquitto")
def test_an_absent_then_restarted_broker_gets_state_and_every_end(mosquitto):
    async def main():
        async with running(watching([Publisher(mosquitto.url)], PushSource())) as watcher:
            for page in (1, 2):
                await show(watcher, page)
            with Subscriber(mosquitto.start().port) as heard:
                await soon(lambda: states(heard) == [2])
            mosquitto.stop()
            await soon(lambda: not watcher.broker.connected.is_set())
            await show(watcher, 3)
            # The loop is held until the subscriber is there, so it cannot miss the backlog.
            with Subscriber(mosquitto.start().port) as heard:
                await soon(lambda: states(heard) == [3] and heard.on("spotter/browser/available"))
                watcher.feeds[0].source.interrupt("unplugged")
                await soon(lambda: b"offline" in heard.on("spotter/browser/available"))
        assert events(heard)[-3:] == [("end", 2), ("new", 3), ("end", 3)]
        assert heard.on("spotter/available")[0] == b"online" and states(heard) == [3, None]

    asyncio.run(main())


@needs("mosquitto")
def test_a_frozen_broker_holds_nothing_up(mosquitto, monkeypatch):
    monkeypatch.setattr("streams.broker._TIMEOUT", 0.7)

    async def main(heard):
        async with running(watching([Publisher(mosquitto.url)], PushSource())) as watcher:
            await soon(lambda: states(heard))
            mosquitto.process.send_signal(signal.SIGSTOP)
            for page in range(1, 21):
                await show(watcher, page)
            await soon(lambda: not watcher.broker.connected.is_set())
            await asyncio.sleep(1.3)  # Long enough for a new attempt to time out too.
            mosquitto.process.send_signal(signal.SIGCONT)
            await soon(lambda: states(heard)[-1] == 20 and heard.on("spotter/available")[-1] == b"online")
            mosquitto.process.send_signal(signal.SIGSTOP)
        mosquitto.process.send_signal(signal.SIGCONT)
        await soon(lambda: heard.on("spotter/available")[-1] == b"offline")

    with Subscriber(mosquitto.start().port) as heard:
        asyncio.run(main(heard))
    expected = [(kind, page) for page in range(1, 21) for kind in ("new", "end")]
    # QoS 1 may repeat a message, and the last sighting is ended by the will.
    assert list(dict.fromkeys(events(heard)))[:39] == expected[:39]


@pytest.mark.parametrize("seed", range(3))
def test_a_long_outage_drops_whole_sightings(seed):
    async def main():
        async with embedded_broker(0) as port:
            outbox, rng = (
                Outbox(BrokerAddress(HOST, port), "p/available", kept=30),
                np.random.default_rng(seed),
            )
            outbox.tell("p/a/events", "lasting new", "lasting", "new")
            for story in range(500):
                for phase in ["new", *["update"] * rng.integers(4), "end"]:
                    outbox.tell("p/a/events", f"{story} {phase}", story, phase)
                    outbox.retain("p/a/state", str(story))
                    outbox.offer("p/a/results", b"x")
                    assert outbox.waiting <= 30
            outbox.tell("p/a/events", "lasting end", "lasting", "end")
            outbox.end()
            with await asyncio.to_thread(Subscriber, port) as heard:
                await outbox.run()
                await soon(lambda: b"offline" in heard.on("p/available"))
        return heard, outbox.dropped

    heard, dropped = asyncio.run(main())
    stories = {}
    for story, phase in map(bytes.split, heard.on("p/a/events")):
        stories.setdefault(story, []).append(phase)
    assert {b" ".join(phases) for phases in stories.values()} == {b"new end", b"new update end"}
    assert {b"lasting", b"499"} <= set(stories) and len(stories) + dropped == 501
    assert heard.on("p/a/state") == [b"499"] and not heard.on("p/a/results")


@needs("mosquitto")
@needs("mosquitto_passwd")
@needs("openssl")
def test_tls_and_credentials(tmp_path, monkeypatch, caplog):
    cert, key, users = (str(tmp_path / name) for name in ("cert.pem", "key.pem", "users"))
    request = f"req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:{HOST}".split()
    subprocess.run(
        [program("openssl"), *request, "-out", cert, "-keyout", key], check=True, capture_output=True
    )
    subprocess.run([program("mosquitto_passwd"), "-c", "-b", users, "me", "hun/ter@2"], check=True)
    monkeypatch.setenv("SPOTTER_MQTT_USER", "me")
    monkeypatch.setenv("SPOTTER_MQTT_PASSWORD", "hun/ter@2")

    async def attempt(credentials, ca, done):
        sink = Publisher(f"mqtts://{credentials}{HOST}:{server.port}", ca)
        async with running(watching([sink], PushSource())) as watcher:
            await soon(lambda: done(watcher))

    with Mosquitto(tmp_path, f"certfile {cert}\nkeyfile {key}\npassword_file {users}\n").start() as server:
        for credentials in ("", "me:hun%2Fter%402@"):
            asyncio.run(
                attempt(
                    credentials,
                    cert,
                    lambda watcher: watcher.broker and watcher.stats()["broker"]["connected"],
                )
            )
        asyncio.run(attempt("me:hunter3@", cert, lambda _: "Not authorized" in caplog.text))
        asyncio.run(attempt("", None, lambda _: "certificate verify failed" in caplog.text))
    assert "hun" not in caplog.text


@pytest.mark.parametrize(
    ("url", "address"),
    [
        ("mqtt://host", BrokerAddress("host", 1883, "p")),
        ("MQTTS://[::1]/a/b/", BrokerAddress("::1", 8883, "a/b", tls=True)),
        ("mqtt://me:hun#t/e@r:2@host:1", BrokerAddress("host", 1, "p", "me", "hun#t/e@r:2")),
    ],
)
def test_broker_urls(url, address):
    assert BrokerAddress.parse(url, "p") == address and "hun" not in repr(address) + str(address)


@pytest.mark.parametrize(
    "url",
    [
        "me:hunter2@host",
        "mqtt://me:hunter2",
        "mqtt://me:hunter2@h/#",
        "mqtt://:hunter2@h",
        "mqtt://",
        "mqtt://a..b",
    ],
)
def test_bad_broker_urls_are_refused_without_their_password(url):
    with pytest.raises(ValueError, match=r"^(?!.*hunter2)"):
        BrokerAddress.parse(url)


def test_updates_tell_of_a_new_name_at_once_and_of_movement_once_a_second():
    sightings, kinds = Events("cam"), []
    moved = np.add(PLACE, [[0, 0, 70], [0, 0, 0], [0, 0, 0]])
    for time, seen in [
        (0, spot()),
        (0.1, spot(2)),
        (0.5, spot(2, homography=moved)),
        (1.2, spot(2, homography=moved)),
        (9, spot(2, homography=moved)),
    ]:
        kinds.append(
            [each["type"] for each in sightings.step({"time": time, "frame": 0, "spots": [seen.record()]})]
        )
    assert kinds == [["new"], ["update"], [], ["update"], []]


def test_the_embedded_broker_moves_aside(monkeypatch):
    async def main():
        async with embedded_broker() as port:
            with await asyncio.to_thread(Subscriber, port):
                return port

    with socket.create_server((HOST, 0)) as taken:
        monkeypatch.setattr("streams.embedded._USUAL_PORT", taken.getsockname()[1])
        assert asyncio.run(main()) != taken.getsockname()[1]


@pytest.mark.skipif(sys.platform == "win32", reason="the loop that aiomqtt needs starts no processes there")
def test_the_example_subscriber():
    async def main():
        async with (
            embedded_broker(0) as port,
            running(watching([Publisher(f"mqtt://{HOST}:{port}")], PushSource())) as watcher,
        ):
            script = Path(__file__).parents[2] / "examples/mqtt_subscriber.py"
            example = await asyncio.create_subprocess_exec(
                sys.executable, script, HOST, str(port), stdout=subprocess.PIPE
            )
            try:
                async with asyncio.timeout(60):
                    assert await example.stdout.readline() == b"spotter is online\n"
                    await show(watcher, 7)
                    while (line := await example.stdout.readline()) == b"spotter is online\n":
                        pass
                    assert line == b"browser: new a.pdf, page 7\n"
            finally:
                with suppress(ProcessLookupError):
                    example.kill()
                await example.wait()

    asyncio.run(main())
