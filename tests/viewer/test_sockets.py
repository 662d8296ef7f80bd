import asyncio
import io
from contextlib import suppress

import aiohttp
import cv2
import numpy as np
import pytest
from PIL import Image

from spotter.evaluation.camera import VIEWS, Scene, Sheet, Viewpoint
from spotter.live.viewer import shots
from spotter.live.viewer.pictures import MAX_BYTES
from tests.viewer import rig


def run(guide, scenario, names=("browser",)):
    async def main(live):
        async with aiohttp.ClientSession(live.url) as session, asyncio.timeout(rig.WAIT):
            await scenario(live, session.ws_connect)

    with rig.running(guide, names) as live:
        asyncio.run(main(live))


async def next_shot(socket, answer=True):
    while (message := await socket.receive()).type == aiohttp.WSMsgType.TEXT:
        pass
    if answer:
        await socket.send_str("next")
    return rig.unpacked(message.data)


async def until_state(socket, state):
    while True:
        message = await socket.receive()
        if message.type == aiohttp.WSMsgType.TEXT and message.json()["sources"][0]["state"] == state:
            return message.json()


async def play(live, picture, name="browser"):
    """Push a frame, and wait until it has been recognised."""
    feed = next(feed for feed in live.watcher.feeds if feed.name == name)
    before = feed.frames
    live.sources[name].push(picture)
    while feed.frames == before:
        await asyncio.sleep(0.002)


async def watching(connect, **wishes):
    socket = await connect("/api/view")
    await socket.send_json(wishes)
    await socket.receive_json()
    return socket


def test_each_picture_comes_with_its_own_result(guide):
    async def scenario(live, connect):
        socket = await watching(connect)
        for shift in (0, 6, 12):
            await play(live, rig.view(1, shift))
            head, picture, flat = await next_shot(socket)
            assert flat is None and cv2.absdiff(picture, rig.view(1, shift)).mean() < 2
            x, y, w = np.array(head["spots"][0]["homography"]) @ (*rig.PUFFIN, 1)
            assert (x / w, y / w) == pytest.approx(rig.pixel(rig.PUFFIN, shift), abs=2)

    run(guide, scenario)


def test_nothing_is_encoded_unwatched_and_a_slow_browser_gets_the_newest(guide, monkeypatch):
    encoded, jpeg = [], shots.jpeg
    monkeypatch.setattr(shots, "jpeg", lambda picture: encoded.append(1) or jpeg(picture))

    async def scenario(live, connect):
        for _ in range(3):
            await play(live, rig.view())
        assert not encoded
        slow, quick = await watching(connect), await watching(connect)
        for frame in range(3, 10):
            await play(live, rig.view())
            while (await next_shot(quick))[0]["frame"] < frame:
                pass
        got = [(await next_shot(slow))[0]["frame"] for _ in range(3)]
        assert got[2] == 9 and len(encoded) <= 9  # Frames 1 or 2 to 9, each once for both browsers.

    run(guide, scenario)


def test_a_frozen_frame_can_be_flattened_with_its_handwriting(guide):
    written = rig.view()
    cv2.circle(written, rig.pixel((0.5, 0.06)).round().astype(int), 8, (255, 0, 0), -1)

    async def scenario(live, connect):
        socket = await watching(connect, frozen=True)
        await play(live, written)
        await next_shot(socket)
        await play(live, rig.view(2))
        await socket.send_json({"frozen": True, "flat": True, "picture": False})
        head, picture, flat = await next_shot(socket)
        assert (head["frame"], picture) == (0, None)
        left, top, right, bottom = head["spots"][0]["flattened"]
        rows, columns = np.nonzero((flat[..., 0] > 200) & (flat[..., 2] < 60))
        u = left + (right - left) * (columns.mean() + 0.5) / flat.shape[1]
        v = top + (bottom - top) * (rows.mean() + 0.5) / flat.shape[0]
        assert (u, v) == pytest.approx((0.5, 0.06), abs=0.003)

    run(guide, scenario)


def test_sources_can_be_switched_and_a_dark_one_gets_a_hint(guide):
    async def scenario(live, connect):
        await play(live, rig.view(2), "desk")
        await play(live, np.full((48, 64), 9, np.uint8), "night")
        socket = await watching(connect)
        head, *_ = await next_shot(socket)
        assert (head["name"], head["spots"][0]["page"], head["hint"]) == ("desk", 2, None)
        await socket.send_json({"source": "night"})
        head, *_ = await next_shot(socket)
        assert (head["name"], head["spots"], head["hint"]) == ("night", [], "dark")

    run(guide, scenario, ("desk", "night"))


def test_a_browsers_camera_is_a_source_until_it_leaves_or_is_replaced(guide):
    async def scenario(live, connect):
        socket, first = await watching(connect), await connect("/api/camera")
        await first.send_bytes(b"no picture")
        assert "not an image" in (await first.receive_json())["error"]
        second = await connect("/api/camera")
        assert (await first.receive()).data == 4000
        await second.send_bytes(rig.encoded(rig.view(2)))
        assert await second.receive_json() == {}
        assert (await next_shot(socket))[0]["spots"][0]["page"] == 2
        await second.close()
        assert (await until_state(socket, "lost"))["broker"] == "off"

    run(guide, scenario)


def test_each_client_has_its_own_tracker_ids_and_extras(guide):
    async def ask(socket, page, **label):
        if label:
            await socket.send_json(label)
        await socket.send_bytes(rig.encoded(rig.view(page)))
        return await socket.receive_json()

    async def scenario(live, connect):
        one, other = await connect("/api/track?include=text,millimetres"), await connect("/api/track")
        first, plain = await ask(one, 1, id="a", time=50), await ask(other, 3)
        second = await ask(one, 1, id=7, time=50.04, include=["mesh"], intrinsics=[900, 900, 480, 270])
        assert [(r["id"], r["frame"]) for r in (first, plain, second)] == [("a", 0), (0, 0), (7, 1)]
        assert second["time"] == pytest.approx(0.04)
        (found,), (drawing,), (tracked,) = first["spots"], plain["spots"], second["spots"]
        assert found["text"].startswith("Puffins nest") and found["millimetres"] == [215.9, 279.4]
        assert drawing["page"] == 3 and "has_text" not in drawing
        assert (tracked["state"], tracked["id"], tracked["pose"]["unit"]) == ("tracked", found["id"], "mm")
        assert "text" not in tracked and tracked["mesh"]["points"][0] == pytest.approx(
            rig.pixel((0, 0)), abs=3
        )

    run(guide, scenario)


def test_each_client_keeps_its_own_estimate_of_the_focal_length(library, source_page):
    scene = Scene([Sheet(source_page("manual.pdf", 1))], VIEWS["handheld"], np.random.default_rng(0))

    async def pose(socket, tilt, **label):
        await socket.send_json(label)
        await socket.send_bytes(rig.encoded(scene.shot(Viewpoint(tilt=tilt)).image))
        return (await socket.receive_json())["spots"][0]["pose"]

    async def scenario(live, connect):
        one, other = await connect("/api/track?include=pose"), await connect("/api/track?include=pose")
        await pose(one, 35, time=0)
        assert not (await pose(one, 35, time=1, intrinsics=[900, 900, 640, 360]))["estimated"]
        kept, fresh = await pose(one, 0, time=2, intrinsics=None), await pose(other, 0)
        assert kept["estimated"] and kept["intrinsics"][0] == pytest.approx(1152, rel=0.02)
        assert fresh["estimated"] and fresh["focal_uncertainty"] > 0.25

    run(library, scenario)


def test_in_a_burst_every_frame_is_answered_and_the_last_is_recognised(guide):
    async def scenario(live, connect):
        socket, picture = await connect("/api/track"), rig.encoded(rig.view())
        for _ in range(30):
            await socket.send_bytes(picture)
        replies = {reply["id"]: reply for reply in [await socket.receive_json() for _ in range(30)]}
        assert sorted(replies) == list(range(30)) and replies[29]["spots"]
        assert all(reply.get("skipped") or reply["spots"] for reply in replies.values())

    run(guide, scenario)


def test_bad_messages_get_an_error_and_disturb_nothing(guide):
    Image.new("1", (9000, 9000)).save(huge := io.BytesIO(), "PNG")

    async def scenario(live, connect):
        socket = await connect("/api/track")
        for text in [
            "[]",
            "{",
            '{"time": NaN}',
            '{"id": {}}',
            '{"frame": 1}',
            '{"include": "colour"}',
            '{"id": 1e999}',
        ]:
            await socket.send_str(text)
            assert (await socket.receive_json())["error"], text
        for picture, cause in [(b"", "not an image"), (huge.getvalue(), "limit")]:
            await socket.send_bytes(picture)
            assert cause in (await socket.receive_json())["error"]
        greedy = await connect("/api/track")
        with suppress(ConnectionError):
            await greedy.send_bytes(bytes(MAX_BYTES + 1))
        assert (await greedy.receive()).type != aiohttp.WSMsgType.TEXT and greedy.closed
        await socket.send_bytes(rig.encoded(rig.view()))
        assert (await socket.receive_json())["spots"]

    run(guide, scenario)


@pytest.mark.parametrize("path", ["/api/view", "/api/camera", "/api/track"])
def test_sockets_refuse_pages_from_other_origins(guide, path):
    async def scenario(live, connect):
        with pytest.raises(aiohttp.WSServerHandshakeError, match="403"):
            await connect(path, origin="http://other.test")

    run(guide, scenario)
