"""The pages in headless Chromium, with a clip as its camera."""

import numpy as np

from spotter.geometry.warp import Warp
from spotter.live.server.access import Access
from tests.viewer import rig
from tests.viewer.chromium import expect, filming, hear, on_video, until, visit


def test_a_paired_phone_is_a_camera_and_a_tap_reads_the_line(browser, guide, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    access = Access(token="open+sesame=", https=True)
    phone = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True, "locale": "en"}
    with (
        rig.running(guide, access=access) as live,
        visit(browser, access.link(live.url), ignore_https_errors=True, **phone) as page,
    ):
        expect(page.locator("#headline")).to_have_text("Waiting for a camera")
        assert page.evaluate("location.href") == live.url
        page.get_by_role("button", name="Use this camera").tap()
        expect(page.locator("#document")).to_have_text(rig.NAME)
        expect(page.locator("#text")).to_contain_text(f"archipelago, café {rig.MARKUP} too.")
        page.touchscreen.tap(*on_video(page, rig.PUFFIN))
        hear(page, "Puffins nest on the cliffs of the archi-")
        assert page.evaluate("[language, document.documentElement.scrollWidth]") == ["en-US", 360]
        page.get_by_label("Voice and language").select_option("fr-FR")
        page.get_by_role("button", name="Read aloud").tap()
        assert page.evaluate("language") == "fr-FR"
        page.get_by_role("button", name="Stop this camera").tap()
        expect(page.locator("#headline")).to_have_text("Waiting for a camera")


def test_reading_searching_and_notes_by_keyboard_alone(browser, guide):
    with filming(guide) as live, visit(browser, live.url) as page:
        expect(page.locator("#text")).to_contain_text("Puffins")
        for key in ("w", "ArrowRight", "ArrowRight"):
            page.keyboard.press(key)
        expect(page.locator("#enlarged")).to_have_text("nest")
        page.keyboard.press("n")
        page.keyboard.type(rig.MARKUP)
        for key in ("Tab", "Tab", "Enter"):
            page.keyboard.press(key)
        expect(page.locator("#notes span")).to_have_text(rig.MARKUP)
        page.keyboard.press("a")
        hear(page, f"Puffins nest on the cliffs of the archipelago, café {rig.MARKUP} too.")
        page.keyboard.press("Escape")
        page.keyboard.type("/Archipelago, cafe")
        expect(page.locator("#matches")).to_have_text("1 match")
        expect(page.locator("#text mark")).to_have_text(["archi", "pelago,", "café"])

        live.picture = rig.view(3)
        expect(page.locator("#text")).to_contain_text("This page has no text")
        expect(page.locator("#notes span")).to_have_count(0)
        live.picture = np.zeros((90, 160), np.uint8)
        expect(page.locator("#advice")).to_contain_text("too dark")
        live.picture = rig.view()
        page.reload()
        expect(page.locator("#notes span")).to_have_text(rig.MARKUP)


def test_links_and_a_dragged_box_on_the_paper(browser, guide):
    with filming(guide) as live, visit(browser, live.url) as page:
        expect(page.locator("#text")).to_contain_text("Puffins")
        for link in (rig.SITE, rig.SCRIPT, rig.ONWARD):
            page.keyboard.press("Escape")
            page.mouse.click(*on_video(page, link))
        expect(page.locator("#number")).to_contain_text("Page 2 of 3")
        assert page.evaluate("opened") == ["https://example.test/"]
        page.get_by_role("button", name="Back to live").click()
        page.mouse.move(*on_video(page, np.subtract(rig.EMBLEM, (0.06, 0.045))))
        page.mouse.down()
        page.mouse.move(*on_video(page, np.add(rig.EMBLEM, (0.06, 0.045))), steps=3)
        page.mouse.up()
        page.get_by_role("button", name="Find elsewhere").click()
        page.locator("#hits").get_by_role("button", name="page 2").first.click()
        expect(page.locator("#number")).to_contain_text("Page 2 of 3")


def test_present_shows_each_scene_and_freezes_and_turns(browser, guide):
    def is_outline(shown):
        x, y = rig.pixel((0, 0.3)).round().astype(int)
        return (np.abs(shown[y, x - 2 : x + 3] - np.array((165, 214, 18, 255))).sum(axis=1) < 30).any()

    screen = {"width": 960, "height": 540}
    with filming(guide) as live, visit(browser, live.url + "present?show=overlay", viewport=screen) as page:
        assert until(page, is_outline)[270, 480, 3] == 0
        assert page.locator("button, a, input, select").count() == 0
        page.keyboard.press("1")
        until(page, lambda shown: is_outline(shown) and shown[270, 480, 3] == 255)
        page.keyboard.press("Space")
        page.keyboard.press("2")  # The part of the page that is out of view is dimmed.
        until(page, lambda shown: shown[20, 300, 0] > 200 > shown[500, 285, 0] > 50 > shown[270, 100, 0])
        page.keyboard.press("z")
        until(page, lambda shown: shown[270, 100, 0] > 200)
        page.keyboard.press("z")
        live.picture = rig.view(2)
        page.keyboard.press("3")
        page.keyboard.press("r")
        until(page, lambda shown: shown[20, 150, 0] > 150 and shown[270, 100, 0] < 50)
        assert page.url.endswith("?show=page&rotate=90")


def test_sources_are_switched_and_a_lost_one_says_so(browser, guide):
    with rig.running(guide, ("browser", "desk")) as live, visit(browser, live.url) as page:
        page.get_by_label("Source").select_option("desk")
        expect(page.locator("#headline")).to_have_text("Waiting for the first frame…")
        live.sources["desk"].push(rig.view(2))
        live.sources["browser"].push(rig.view(1))
        page.get_by_role("switch", name="Freeze").click()  # Holds the frame, however soon the source stalls.
        expect(page.locator("#number")).to_have_text("Page 2 of 3")
        live.sources["desk"].interrupt("unplugged")
        page.get_by_role("switch", name="Freeze").click()
        expect(page.locator("#headline")).to_have_text("The camera is lost")
        expect(page.locator("#number")).to_have_text("Page 2 of 3 · not in view")


def test_the_browser_maps_bent_paper_as_python_does(browser, guide):
    rng = np.random.default_rng(0)
    pose, points = Warp(rig.homography(), rng.normal(0, 0.01, (5, 4, 2))), rng.uniform(-0.1, 1.1, (50, 2))
    spot = {"homography": pose.homography.tolist(), "bend": pose.displacement.tolist()}
    script = """async ([spot, points]) => {
        const { toFrame, toPage } = await import("/static/geometry.js");
        return points.map((point) => [toFrame(spot, point), toPage(spot, toFrame(spot, point))]);
    }"""
    with rig.running(guide) as live, visit(browser, live.url + "present") as page:
        mapped = np.array(page.evaluate(script, [spot, points.tolist()]))
    assert np.allclose(mapped[:, 0], pose.to_frame(points)) and np.allclose(mapped[:, 1], points, atol=1e-5)
