"""Pins and the finger, in Chromium."""

import json

import numpy as np
import pytest

from spotter import Library, Spotter
from spotter.geometry.warp import Warp
from spotter.live.pins.layers import Layers
from spotter.live.pins.painter import Painter
from spotter.results import Result, Spot, Spots
from spotter.tracking.manager import TrackManager
from tests.pins.samples import BOX, GREEN, MAGENTA, edge_misses, lend_a_hand, picture, share, sound, video
from tests.viewer import rig
from tests.viewer.chromium import expect, filming, hear, on_screen, on_video, press, until, visit

FRAME_SIZED = {"viewport": dict(zip(("width", "height"), rig.SIZE, strict=True))}
PLAYS = """window.played = [];
{ const { play } = HTMLMediaElement.prototype;
  HTMLMediaElement.prototype.play = function () { played.push(this); return play.call(this); }; }"""


def pin(library, name="a", **content):
    return library.pin(rig.NAME, [{"id": name, "page": 1, "box": BOX, **content}])[0]


def shows(colour, *boxes):
    """For a window of the frame's size: whether the middles of just these boxes have the colour."""

    def holds(shown):
        places = [rig.pixel(np.reshape(box, (2, 2)).mean(axis=0)).astype(int) for box in boxes]
        cover = share(shown, colour) > 0.7
        return all(cover[y, x] for x, y in places) and cover.any() == bool(boxes)

    return holds


def middle(word):
    return tuple(np.reshape(word.box, (2, 2)).mean(axis=0).tolist())


def test_a_pin_lies_within_a_pixel_of_its_place_and_under_the_hand(browser, guide, tmp_path, monkeypatch):
    hand, wide = lend_a_hand(monkeypatch), [0.1, *BOX[1:]]
    with filming(guide) as live, visit(browser, live.url) as page:
        expect(page.locator("#text")).to_contain_text("Puffins")
        with Library(guide.path) as elsewhere:
            pin(elsewhere, box=wide, image=picture(tmp_path / "a.png"))
        shown, canvas = (
            until(page, lambda shown: share(shown, MAGENTA).max() > 0.9, "video"),
            page.locator("#video"),
        )
        corner = np.floor([canvas.bounding_box()[key] for key in "xy"])

        def in_viewer(point):
            return on_screen(page, rig.pixel(point) + 0.5) - corner - 0.5

        assert edge_misses(share(shown, MAGENTA), in_viewer, wide).max() < 1
        page.set_viewport_size(FRAME_SIZED["viewport"])
        for scene in ("camera", "overlay"):
            hand.hidden = None
            page.goto(f"{live.url}present?show={scene}&outline=0")
            assert edge_misses(share(until(page, shows(MAGENTA, wide)), MAGENTA), rig.pixel, wide).max() < 1
            hand.hidden = np.tile(255 * (np.arange(100) < 20), (130, 1)).astype(np.uint8)
            shown = until(page, lambda shown: edge_misses(share(shown, MAGENTA), rig.pixel, BOX).max() < 1)
        assert (shown[..., 3] > 0).sum() < 1.1 * (share(shown, MAGENTA) > 0.5).sum()


def test_a_browser_and_a_recording_look_the_same_on_bent_paper(browser, guide, tmp_path, monkeypatch):
    bend = np.random.default_rng(1).normal(0, 0.008, (7, 7, 2))
    bent = Spot("s", rig.NAME, 1, "tracked", 1, (), Warp(rig.homography(), bend), rig.SIZE)
    monkeypatch.setattr(TrackManager, "update", lambda *_: Spots([bent]))
    pin(guide, image=picture(tmp_path / "a.png"))
    pin(guide, "b", box=[0.55, 0.1, 0.9, 0.2], text="Some words on a plate", audio=sound(tmp_path / "a.wav"))
    pin(guide, "c", box=[0.1, 0.32, 0.9, 0.42], kind="highlight")
    grey = np.full((*rig.SIZE[::-1], 3), 150, np.uint8)
    with filming(guide, grey) as live, visit(browser, live.url + "present?outline=0", **FRAME_SIZED) as page:
        shown = until(page, shows(MAGENTA, BOX))
    result = Result("s", 0, 0, rig.SIZE, 1, tuple(Spotter(guide).update(grey, 0)))
    assert edge_misses(share(shown, MAGENTA), bent.to_frame, BOX).max() < 0.5
    difference = np.abs(shown[..., :3].astype(int) - Painter(guide, Layers())(grey, result))
    assert difference.mean() < 0.5 and (difference > 64).mean() < 1e-3


def test_a_pin_is_made_moved_edited_exported_deleted_and_imported_by_keyboard(browser, guide, tmp_path):
    def activate(name):
        page.get_by_role("button", name=name).first.focus()
        press(page, "Enter")

    with filming(guide) as live, visit(browser, live.url, outages=True) as page:
        page.on("dialog", lambda dialog: dialog.accept())
        expect(page.locator("#text")).to_contain_text("Puffins")
        press(page, "t")
        page.keyboard.type(rig.MARKUP)
        page.get_by_label("Payload").fill("{")
        press(page, "Enter")
        expect(page.locator("#pin-problem")).to_contain_text("not JSON")
        page.get_by_label("Payload").fill('{"a": 1}')
        page.get_by_label("Picture, video or sound").set_input_files(sound(tmp_path / "a.wav"))
        press(page, "Enter")
        expect(page.locator("#pin-list span")).to_have_text(rig.MARKUP)
        expect(page.locator("#announcer")).to_have_text("The pin is saved.")
        [made] = guide.pins()
        page.get_by_role("tab", name="Text in view").focus()
        press(page, "End")
        activate("Move: ")
        press(page, "ArrowRight", "Shift+ArrowDown", "Enter")
        expect(page.locator("#announcer")).to_have_text("The pin is moved.")
        assert guide.pins()[0].box == pytest.approx(np.add(made.box, (0.02, 0, 0.02, 0.02)))
        activate("Edit: ")
        page.get_by_label("Layer", exact=True).fill("mine")
        press(page, "Enter")
        expect(page.locator("#pins")).to_be_focused()
        expect(page.get_by_role("switch", name="mine")).to_be_checked()
        [edited] = guide.pins()
        assert (edited.id, edited.text, edited.payload, edited.audio) == (
            made.id,
            rig.MARKUP,
            {"a": 1},
            made.audio,
        )
        with page.expect_download() as download:
            activate("Export")
        download.value.save_as(tmp_path / "exported.json")
        activate("Delete: ")
        expect(page.locator("#pin-list")).to_contain_text("No pins")
        page.locator("#import-files").set_input_files(tmp_path / "exported.json")
        expect(page.locator("#pins-news")).to_have_text("Imported 1 pin.")
        assert guide.pins() == [edited]
        (listed := tmp_path / "list.json").write_text(
            json.dumps([{"page": 1, "box": BOX, "image": "in/a.png"}])
        )
        page.locator("#import-files").set_input_files(listed)
        expect(page.locator("#problem")).to_contain_text("list.json: entry 1: image 'in/a.png'")
        page.locator("#import-files").set_input_files([listed, picture(tmp_path / "a.png")])
        expect(page.locator("#pin-list li")).to_have_count(2)


def test_a_pin_is_moved_by_a_drag_or_a_click(browser, guide):
    pin(guide, text="Here", box=[0.2, 0.05, 0.4, 0.1])
    with filming(guide) as live, visit(browser, live.url) as page:
        page.get_by_role("tab", name="Pins").click()
        page.get_by_role("button", name="Move: Here").click()
        page.mouse.click(*on_video(page, (0.5, 0.1)))
        page.mouse.move(*on_video(page, (0.45, 0.1)))
        page.mouse.down()
        page.mouse.move(*on_video(page, (0.65, 0.12)), steps=3)
        page.mouse.up()
        page.get_by_role("button", name="Move here").click()
        expect(page.locator("#selection")).to_be_hidden()
    assert guide.pins()[0].box == pytest.approx((0.6, 0.095, 0.8, 0.145), abs=0.005)


def test_a_key_reveals_answers_and_switches_layers_in_every_view(browser, guide, tmp_path):
    second = [0.6, 0.2, 0.8, 0.3]
    for name, box in (("a", BOX), ("b", second)):
        pin(guide, name, box=box, kind="answer", text=f"It is {name}", image=picture(tmp_path / "a.png"))
    with (
        filming(guide) as live,
        visit(browser, live.url) as viewer,
        visit(browser, live.url + "present?show=overlay&outline=0", **FRAME_SIZED) as present,
    ):
        until(present, shows(MAGENTA, BOX, second))
        expect(viewer.locator("#pin-list li")).to_have_count(2)
        press(viewer, "k")
        until(present, shows(MAGENTA))
        press(viewer, "k")
        expect(viewer.locator("#pin-list span")).to_have_text(["It is a", "b"])
        assert not shows(MAGENTA, second)(until(present, shows(MAGENTA, BOX)))
        press(present, "PageDown")
        until(present, shows(MAGENTA, BOX, second))
        press(present, "PageUp", "Shift+K")
        until(present, shows(MAGENTA))
        press(present, "5")
        until(present, shows(MAGENTA, BOX, second))
        viewer.get_by_role("tab", name="Pins").click()
        expect(viewer.get_by_role("switch", name="answers")).to_be_checked()
        viewer.get_by_role("switch", name="answers").click()
        until(present, shows(MAGENTA))


def test_a_video_plays_on_the_paper_when_pointed_at_or_in_view(browser, guide, tmp_path, monkeypatch):
    hand, other = lend_a_hand(monkeypatch), [0.6, 0.2, 0.8, 0.3]
    pin(guide, video=video(tmp_path / "a.webm"), loop=True)
    with filming(guide) as live, visit(browser, live.url + "present?outline=0", PLAYS, **FRAME_SIZED) as page:
        until(page, shows(MAGENTA, BOX))
        assert page.evaluate("played.length") == 0
        hand.point = (0.3, 0.25)
        shown = until(page, shows(GREEN, BOX))
        assert edge_misses(share(shown, GREEN), rig.pixel, BOX).max() < 1
        pin(guide, "b", box=other, video=tmp_path / "a.webm", loop=True, autoplay=True)
        until(page, shows(GREEN, BOX, other))
        live.picture = rig.view(2)
        page.wait_for_function("() => played.every((player) => !player.src)")


def test_a_finger_reads_words_reads_on_and_triggers_pins_and_links(browser, guide, tmp_path, monkeypatch):
    hand, words = lend_a_hand(monkeypatch), guide.words(rig.NAME, 1).words
    pin(guide, box=[0.2, 0.3, 0.4, 0.35], audio=sound(tmp_path / "a.wav"))
    pin(guide, "b", box=[0.6, 0.3, 0.8, 0.35], text="Un macareux")

    def frames(count=3):
        feed = live.watcher.feeds[0]
        wanted = feed.frames + count
        while feed.frames < wanted:
            page.wait_for_timeout(50)

    with filming(guide) as live, visit(browser, live.url, PLAYS + "window.slow = true;") as page:
        expect(page.locator("#text")).to_contain_text("Puffins")
        page.get_by_role("switch", name="Hints").click()
        page.evaluate("spoken.length = 0")
        hand.point, hand.resting = middle(words[0]), False
        frames()
        assert page.evaluate("spoken") == []
        hand.resting = True
        hear(page, "Puffins")
        for number in (1, 3, 2):
            hand.point = middle(words[number])
            frames()
        page.evaluate("saying.onend()")
        hear(page, "nest on the")
        assert page.evaluate("spoken") == ["Puffins", "nest on the"]
        hand.point = (0.3, 0.33)
        page.wait_for_function("() => played.length === 1")
        hand.point = (0.7, 0.33)
        hear(page, "Un macareux")
        hand.point = rig.SITE
        expect(page.get_by_role("link", name="https://example.test/")).to_be_visible()
        frames()
        assert page.evaluate("[opened, played.length]") == [["https://example.test/"], 1]
        hand.point = middle(words[4])
        hear(page, "cliffs")
        page.evaluate("saying.onend()")
        hand.point, live.picture = None, rig.view(2)
        expect(page.locator("#selection")).to_be_hidden()
        live.picture = rig.view()
        page.get_by_role("switch", name="Finger").click()
        said, hand.point = page.evaluate("spoken"), middle(words[0])
        frames()
        assert page.evaluate("spoken") == said
