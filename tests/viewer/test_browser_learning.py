"""Learning and capturing, in Chromium."""

import re

import pypdfium2

from spotter import Library
from tests.desks import photograph
from tests.viewer import rig
from tests.viewer.chromium import AXE, check_wcag, expect, filming, press, visit
from tools.servers import until


def test_a_page_is_learnt_captured_turned_and_dropped(browser, tmp_path):
    def button(name):
        return page.get_by_role("button", name=name)

    def check():
        if AXE.exists():
            check_wcag(page)

    options = {"color_scheme": "dark", "viewport": {"width": 320, "height": 568}, "outages": True}
    with (
        Library(tmp_path / "library") as library,
        filming(library, photograph(0)) as live,
        visit(browser, live.url, **options) as page,
    ):
        button("Capture").click()
        button("Learn this page").click()
        expect(page.locator("#learn-found")).to_have_text("One page was found.")
        check()
        corner, still = button("Bottom right corner"), page.locator("#still")
        corner.drag_to(
            still,
            target_position={
                k: 0.75 * still.bounding_box()[side] for k, side in (("x", "width"), ("y", "height"))
            },
        )
        expect(corner).to_have_accessible_name(re.compile(r"7[45]\.\d% across and 7[45]\.\d% down"))
        press(page, *["Shift+ArrowDown"] * 4)
        expect(corner).to_have_accessible_name(re.compile(r"8[45]\.\d% down"))
        page.get_by_role("combobox", name="Document").fill(rig.MARKUP)
        press(page, "Enter")
        expect(page.locator("#learnt-news")).to_have_text("Page 1 is kept.")
        check()
        press(page, "Escape")
        expect(page.locator("#document")).to_have_text(rig.MARKUP)
        frames = live.watcher.feeds[0].frames
        until(lambda: live.watcher.feeds[0].frames > frames + 2)
        with page.expect_download() as download:
            button("Save PDF").click()
        with pypdfium2.PdfDocument(download.value.path()) as document:
            assert len(document) == 1

        button("Learnt pages").click()
        button("Turn page 1").click()
        expect(page.locator("#learnt-news")).to_have_text("Page 1 is turned.")
        expect(button("Turn page 1")).to_be_focused()
        assert library.page(rig.MARKUP, 1).aspect > 1
        page.on("dialog", lambda dialog: dialog.accept())
        button("Drop page 1").click()
        expect(page.locator("#learnt-news")).to_have_text("Page 1 is dropped.")
        assert not library.documents()
        press(page, "Escape")
        expect(button("Learn this page")).to_be_visible()
    (kept,) = tmp_path.glob("lesson *.pdf")
    with pypdfium2.PdfDocument(kept) as document:
        assert len(document) >= 1
