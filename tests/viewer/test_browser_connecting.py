"""Restarts, tokens, refused cameras and failed sources, in Chromium."""

from contextlib import ExitStack

import cv2
from yarl import URL

from spotter.live.server.access import Access
from spotter.stills import STILLS
from streams.opening import open_source
from tests.viewer import rig
from tests.viewer.chromium import expect, filming, press, until, visit

REFUSE_ONCE = """{
  const devices = navigator.mediaDevices;
  devices.getUserMedia = async () => {
    delete devices.getUserMedia;
    throw new DOMException("Permission denied", "NotAllowedError");
  };
}"""


def same_port(live, **options):
    return Access(port=URL(live.url).port, **options)


def test_a_frozen_picture_says_so_and_outlasts_a_restart(browser, guide):
    def shows(number):
        return lambda shown: cv2.absdiff(shown[100:400, :, :3], rig.view(number)[100:400]).mean() < 5

    screen = {"width": 960, "height": 540}
    with ExitStack() as first:
        live = first.enter_context(filming(guide, rig.view(2)))
        with visit(browser, live.url + "present", outages=True, viewport=screen) as page:
            until(page, shows(2))
            press(page, "Space")
            expect(page.locator("#frozen")).to_be_visible()
            first.close()
            expect(page.locator("#message")).to_have_text("spotter has stopped")
            with filming(guide, rig.view(3), access=same_port(live)):
                # By two reports of a running source, the new server has had frames to send.
                socket = page.wait_for_event("websocket")
                for _ in range(2):
                    socket.wait_for_event("framereceived", lambda data: '"running"' in str(data[:200]))
                expect(page.locator("#message")).to_be_empty()
                until(page, shows(2))
                press(page, "Space")
                until(page, shows(3))
                expect(page.locator("#frozen")).to_be_hidden()


def test_a_refused_camera_gets_advice_and_a_working_one_outlasts_a_restart(browser, guide):
    with ExitStack() as first:
        live = first.enter_context(rig.running(guide))
        with visit(browser, live.url, REFUSE_ONCE, outages=True) as page:
            page.get_by_role("button", name="Use this camera").click()
            expect(page.locator("#problem")).to_contain_text("Allow it in the site settings")
            page.get_by_role("button", name="Use this camera").click()
            expect(page.locator("#number")).to_have_text("Page 1 of 3")
            assert not page.locator("#trouble").is_visible()
            with page.expect_websocket(lambda socket: socket.url.endswith("camera")):
                first.close()  # The camera tries again while there is no server.
            expect(page.locator("#headline")).to_have_text("spotter has stopped")
            with rig.running(guide, access=same_port(live)):
                expect(page.locator("#rate")).to_contain_text("fps")
                assert page.get_by_role("button", name="Stop this camera").is_visible()
                assert not page.locator("#trouble").is_visible()


def test_a_token_is_typed_and_a_new_one_is_asked_for(browser, guide):
    with ExitStack() as first:
        live = first.enter_context(rig.running(guide, access=Access(token="open+sesame")))
        with visit(browser, live.url + "?token=open+sesame&source=browser", outages=True) as page:
            expect(page.locator("#headline")).to_have_text("Waiting for a camera")
            first.close()
            with rig.running(guide, access=same_port(live, token="another+one=")):
                expect(page.locator("#headline")).to_have_text("A new token is needed")
                page.reload()
                for token, heading in (
                    ("wrong", "That token is not the right one"),
                    ("another+one=", "spotter"),
                ):
                    page.get_by_label("Token").fill(token)
                    press(page, "Enter")
                    expect(page.get_by_role("heading", level=1)).to_have_text(heading)
                expect(page.locator("#headline")).to_have_text("Waiting for a camera")
                assert page.evaluate("location.search") == "?source=browser"


def test_a_missing_file_is_named(browser, guide, tmp_path):
    missing = open_source(str(tmp_path / "lecture.mp4"), STILLS)
    with rig.running(guide, others=[missing]) as live, visit(browser, live.url + "?source=lecture") as page:
        expect(page.locator("#headline")).to_have_text("This source has failed")
        expect(page.locator("#advice")).to_contain_text("lecture.mp4: no such file", ignore_case=True)
        expect(page.locator("#source option")).to_have_text(["browser (waiting)", "lecture (failed)"])
