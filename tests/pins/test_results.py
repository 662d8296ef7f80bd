"""Pins and the pointer in results, and their events."""

import asyncio
import json
import random
from collections import Counter
from dataclasses import replace
from functools import partial

import cv2
import numpy as np
import pytest

from spotter import Library, Pin, Result, Spotter
from spotter.live.pins.events import PinEvents
from spotter.live.pins.layers import Layers
from spotter.live.sinks.mqtt import Publisher
from spotter.live.watcher import Watcher
from spotter.pin import PagePins
from spotter.pinning.spots import with_pins
from spotter.reading.extras import enricher
from spotter.results import PageName, Pointer, Spots, Tip
from streams.embedded import embedded_broker
from streams.source import PushSource
from tests.live.fakes import running, soon, spot
from tests.pins.samples import BOX, lend_a_hand
from tools.servers import HOST, Subscriber, until

MM = 1 / 279.4


@pytest.fixture
def top(source_page):
    """The upper half of a page."""
    paper = source_page("manual.pdf", 1, dpi=110)
    return paper[: len(paper) // 2].copy()


def result_of(spots, time=0.0):
    return Result("s", 0, time, (96, 64), 1, tuple(spots))


def test_only_a_page_with_pins_has_them_and_a_pointer_in_its_record(own, top):
    spotter, name = Spotter(own), PageName("manual.pdf", 1)
    [plain] = spotter.update(top, 0)
    assert (plain.pins, plain.pointer) == ((), None) and not {"pins", "pointer"} & plain.record().keys()
    assert enricher(own, "pointer")(result_of([plain]))["spots"][0]["pointer"] is None
    assert not spotter._wants_hands(name) and Spotter(own, pointer=True)._wants_hands(name)
    with Library(own.path) as elsewhere:
        places = {"seen": BOX, "below": [0.2, 0.8, 0.5, 0.9], "all": [0, 0, 1, 1]}
        elsewhere.pin("manual.pdf", [{"id": key, "page": 1, "box": box} for key, box in places.items()])
    until(lambda: spotter._wants_hands(name))
    for [pinned] in (spotter.update(top, 0.1), own.locate(top)):
        assert (pinned.record()["pins"], pinned.record()["pointer"]) == (["seen", "all"], None)
        assert pinned.pinned["below"].box[1] == 0.8


def test_a_camera_goes_on_when_the_pins_are_damaged(own, top, caplog):
    own.pin("manual.pdf", [{"page": 1, "box": BOX}])
    own.close()
    (own.path / "notes.sqlite").write_bytes(b"ruined" * 999)
    assert [each.pins for each in own.locate(top)] == [()] and "damaged" in caplog.text


@pytest.mark.parametrize("seed", range(5))
def test_a_pin_is_in_view_if_it_overlaps_the_region(seed):
    rng = np.random.default_rng(seed)
    boxes = np.sort(rng.random((60, 2, 2)), axis=1).reshape(-1, 4)
    region = cv2.convexHull(rng.random((4, 2), np.float32) / 2 + 0.25)[:, 0]
    quads = boxes[:, [[0, 1], [2, 1], [2, 3], [0, 3]]].astype(np.float32)
    pinned = PagePins([Pin(str(n), "a", 1, tuple(box), "pins") for n, box in enumerate(boxes)])
    overlapping = tuple(
        str(n) for n, quad in enumerate(quads) if cv2.intersectConvexConvex(quad, region)[0] > 0
    )
    assert pinned.within(region.astype(float)) == overlapping


def test_a_tip_points_at_its_word_or_at_the_line_that_it_faces(own):
    words = own.words("manual.pdf", 1).words
    word = next(each for each in words if each.line == 2 and len(each.text) > 6)
    u, bottom = (word.box[0] + word.box[2]) / 2, word.box[3]
    next_top = next(each.box[1] for each in words if each.line == 3)
    own.pin(
        "manual.pdf", [{"id": n, "page": 1, "box": box} for n, box in enumerate([word.box, [0, 0, 1, 0.1]])]
    )

    def pointer(point, hidden=None):
        seen = replace(spot(1, "manual.pdf"), tip=Tip((3.0, 4.0), point, True), hidden=hidden)
        return with_pins(Spots([seen]), own.pinned, own)[0].pointer

    on = (u, bottom - MM)
    expected = {"frame": [3, 4], "page": pytest.approx(on, abs=1e-5), "word": word.text, "pin": "0"}
    assert json.loads(json.dumps(pointer(on).record())) == expected | {
        "resting": True,
        "word_box": [*word.box],
    }
    between = (u, bottom + 0.8 * (next_top - bottom))
    assert (pointer(between).word_box, pointer(between).pin) == (word.box, "0")
    from_above = np.zeros((140, 108), np.uint8)
    from_above[: int(140 * between[1]), int(108 * u) - 3 : int(108 * u) + 4] = 255
    assert pointer(between, from_above).word_box[1] == pytest.approx(next_top)
    assert (pointer((0.02, 0.02)).word, pointer((0.02, 0.02)).pin, pointer((0.02, 0.5)).pin) == (
        None,
        "1",
        None,
    )


def seeing(pins, pointed=None, resting=True, page=1):
    pinned = PagePins([Pin(name, "a.pdf", page, tuple(BOX), "pins") for name in "abc"])
    pointer = pointed and Pointer((0, 0), (0, 0), resting, None, None, pointed)
    return replace(spot(page), pins=tuple(pins), pinned=pinned, pointer=pointer)


def test_a_rest_points_once_and_a_tremble_is_no_news():
    frames = [seeing("a", "a", False)] * 2 + [seeing("a", "a"), seeing(""), seeing("a"), seeing("a", "a")]
    frames += [seeing("a")] * 6 + [seeing("a", "a")] * 9 + [seeing("")] * 6
    events = PinEvents()
    told = [(n, e.type) for n, each in enumerate(frames) for e in events.step(result_of([each], n * 0.11))]
    assert told == [(0, "enter"), (2, "point"), (12, "point"), (24, "leave")] and events.end() == []


@pytest.mark.parametrize("seed", range(5))
def test_every_enter_gets_its_leave_and_points_lie_between(seed):
    rng, events, told, inside = random.Random(seed), PinEvents(), [], Counter()
    for n in range(300):
        spots = [
            seeing(rng.sample("abc", rng.randint(0, 2)), rng.choice([None, *"abc"]), page=rng.randint(1, 2))
            for _ in range(rng.randint(0, 2))
        ]
        told += events.step(result_of(spots, n % 100 / 5))
    for event in told + events.end():
        key = event.pin.page, event.pin.id
        assert inside[key] == (event.type != "enter")
        inside[key] += {"enter": 1, "leave": -1, "point": 0}[event.type]
    assert len(told) > 100 and not +inside


def test_the_topic_has_the_payload_and_a_leave_at_shutdown(own, top, monkeypatch):
    own.pin("manual.pdf", [{"id": "a/#", "page": 1, "box": BOX, "payload": {"lamp": "on"}}])
    lend_a_hand(monkeypatch).point = (0.3, 0.25)

    async def main():
        async with embedded_broker(0) as port:
            with await asyncio.to_thread(Subscriber, port) as heard:
                watcher = Watcher(partial(Spotter, own), [Publisher(f"mqtt://{HOST}:{port}")])
                feed = watcher.add(PushSource("desk"))
                async with running(watcher):
                    await soon(lambda: feed.source.push(top) or len(heard.on("spotter/desk/pins")) == 2)
                await soon(lambda: len(heard.on("spotter/desk/pins")) == 3)
                return list(map(json.loads, heard.on("spotter/desk/pins")))

    events = asyncio.run(main())
    assert [event.pop("type") for event in events] == ["enter", "point", "leave"]
    assert all(event.pop("time") >= 0 for event in events)
    same = {"pin": "a/#", "document": "manual.pdf", "page": 1, "layer": "pins", "source": "desk"}
    assert events == [same | {"payload": {"lamp": "on"}}] * 3


def test_the_first_step_hides_the_answers_and_each_later_one_reveals_one():
    pins = [Pin(name, "a", 1, tuple(BOX), "answers", "answer") for name in "ab"]
    pins.append(Pin("c", "a", 1, tuple(BOX), "hints"))
    layers, shown = Layers(["hints"]), []
    for back in (False, False, False, False, True, True, True, False):
        layers.reveal(pins, back)
        shown.append("".join(pin.id for pin in pins if layers.shows(pin)))
    assert shown == ["", "a", "ab", "ab", "a", "", "", "a"]
    layers.switch("answers", False)
    assert not any(map(layers.shows, pins)) and layers.reveal(pins[2:]) == pins[2]
