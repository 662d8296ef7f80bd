"""Pins over HTTP and the sockets."""

import base64

import cv2
import numpy as np

from tests.pins.samples import BOX, lend_a_hand, picture, video
from tests.viewer import rig
from tests.viewer.test_sockets import next_shot, play, run

DOCUMENT = {"document": rig.NAME}
FIRST = {**DOCUMENT, "page": 1}


def test_media_is_served_by_its_content_and_in_ranges_and_is_exported(ask, guide, tmp_path):
    content = video(tmp_path / "a.webm").read_bytes()
    entry = {"id": "a/b", "page": 1, "box": BOX}
    entry["video"] = f"data:text/html;base64,{base64.b64encode(content).decode()}"
    [pin] = ask("POST", "api/pins", params=DOCUMENT, json=[entry]).body["pins"]
    part = ask("GET", pin["video"][1:], headers={"Range": "bytes=10-19"})
    assert (part.status, part.content_type, part.body) == (206, "video/webm", content[10:20])
    assert part.headers["X-Content-Type-Options"] == "nosniff"
    assert ask("POST", "api/pins", params=DOCUMENT, json=[pin]).body == {"pins": [pin]}
    assert ask("GET", "api/pins", params=FIRST).body["pins"] == [pin]
    exported = ask("GET", "api/pins/export", params=DOCUMENT).body
    assert [ask("DELETE", "api/pins", params=DOCUMENT | {"id": "a/b"}).status for _ in range(2)] == [204, 404]
    assert ask("GET", pin["video"][1:]).status == ask("GET", "api/media/..%2Fnotes.sqlite").status == 404
    assert guide.pin(rig.NAME, exported)[0].video.read_bytes() == content


def test_a_client_cannot_name_a_file_and_wrong_requests_change_nothing(ask, guide, tmp_path):
    entry = {"page": 1, "box": BOX, "image": str(picture(tmp_path / "private.png"))}
    refused = ask("POST", "api/pins", params=DOCUMENT, json=[entry])
    assert refused.status == 400 and b"entry 1" in refused.body and b"not sent" in refused.body
    assert ask("POST", "api/pins", params={"document": "other.pdf"}, json=[]).status == 404
    assert ask("DELETE", "api/pins", params=DOCUMENT).status == 400
    assert ask("PATCH", "api/layers", json={"layer": "none", "shown": False}).status == 404
    assert ask("POST", "api/reveal", json={"pages": [3]}).status == 400
    assert guide.pins() == []


def test_the_sheet_has_the_layers_that_are_on(ask, guide):
    guide.pin(rig.NAME, [{"page": 1, "box": BOX, "text": "a", "layer": "one"}])

    def drawn(**more):
        png = ask("GET", "api/pins/sheet", params=FIRST | more).body
        return cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_UNCHANGED).any()

    assert drawn() and not drawn(hide="one")
    ask("PATCH", "api/layers", json={"layer": "one", "shown": False})
    assert ask("GET", "api/layers").body == {"layers": [{"name": "one", "shown": False}]} and not drawn()
    assert ask("POST", "api/reveal", json={"pages": [FIRST]}).body["pin"]["text"] == "a" and drawn()


def test_the_pointer_is_sought_while_a_client_or_a_browser_asks(guide, monkeypatch):
    lend_a_hand(monkeypatch).point = rig.PUFFIN

    async def scenario(live, connect):
        async with connect("/api/track?include=pointer") as client:
            await client.send_bytes(rig.encoded(rig.view()))
            assert (await client.receive_json())["spots"][0]["pointer"]["word"] == "Puffins"
        [feed] = live.watcher.feeds
        async with connect("/api/view") as browser:
            await browser.send_json({"pointer": True})
            await play(live, rig.view())
            assert (await next_shot(browser))[0]["spots"][0]["pointer"]["resting"]
            while not feed.pointer_askers:
                await play(live, rig.view())
        while feed.pointer_askers:
            await play(live, rig.view())

    run(guide, scenario)
