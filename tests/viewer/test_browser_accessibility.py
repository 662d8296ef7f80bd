"""Low vision, speech and the keyboard, in Chromium."""

import pytest

from spotter.live.server.access import Access
from tests.pins.samples import BOX, sound
from tests.viewer import rig, typeset
from tests.viewer.chromium import check_wcag, expect, filming, hear, needs_axe, press, visit

# The control that has the focus, if something else is drawn over its middle.
COVERED = """() => {
  const control = document.activeElement, { left, top, right, bottom } = control.getBoundingClientRect();
  const y = (Math.max(top, 0) + Math.min(bottom, innerHeight)) / 2;
  return control.contains(document.elementFromPoint((left + right) / 2, y)) ? null : control.outerHTML;
}"""
LINES = """(text) => {
  const { top, bottom } = text.getBoundingClientRect();
  return (Math.min(bottom, innerHeight) - Math.max(top, 0)) / parseFloat(getComputedStyle(text).lineHeight);
}"""


@pytest.mark.parametrize(
    ("width", "height", "touch"), [(960, 470, False), (640, 360, False), (740, 320, True), (320, 568, True)]
)
def test_a_small_window_gives_the_text_room_and_covers_no_control(browser, book, width, height, touch):
    options = {"viewport": {"width": width, "height": height}, "has_touch": touch}
    with filming(book, typeset.view()) as live, visit(browser, live.url, **options) as page:
        expect(page.locator("#text")).to_contain_text(typeset.FIRST)
        press(page, "p", "ArrowRight")
        expect(page.locator("#enlarged")).to_have_text(typeset.FIRST)
        assert page.locator("#enlarged").evaluate(LINES) >= 6
        expect(page.get_by_role("button", name="Close")).to_be_in_viewport(ratio=0.9)
        assert page.evaluate("document.documentElement.scrollWidth") == width
        page.get_by_label("Source").focus()
        for _ in range(50):
            press(page, "Tab")
            assert page.evaluate(COVERED) is None
            if page.evaluate("document.activeElement.id") == "text":
                return
        pytest.fail("Tab never reached the last panel")


def test_a_laptop_keeps_room_for_the_video_and_the_text_can_fill_its_window(browser, book):
    with (
        filming(book, typeset.view()) as live,
        visit(browser, live.url, viewport={"width": 1366, "height": 650}) as page,
    ):
        expect(page.locator("#text")).to_contain_text(typeset.FIRST)
        assert page.locator("#video").bounding_box()["height"] > 280
        press(page, "ArrowRight", "e", "/")
        page.keyboard.type("shelf")
        press(page, "Enter")
        expect(page.locator("#enlarged")).to_be_focused()  # The search box has made way for it.
        assert page.locator("#enlarged").bounding_box()["height"] > 400


def test_size_colours_and_speed_are_kept_and_the_spoken_word_is_marked(browser, book):
    with filming(book, typeset.view()) as live, visit(browser, live.url, "window.slow = true;") as page:
        page.get_by_label("Text colours").select_option("Yellow on black")
        page.get_by_label("Speed").select_option("1.5")
        page.get_by_role("switch", name="Hints").click()
        press(page, "+", "+")
        page.reload()
        expect(page.locator("#text")).to_contain_text(typeset.FIRST)
        press(page, "a")
        expect(page.locator("#enlarged")).to_have_css("font-size", "60px")
        expect(page.locator("#enlarged")).to_have_css("color", "rgb(255, 255, 0)")
        assert page.evaluate("[saying.text, saying.rate]") == [typeset.FIRST, 1.5]
        for word in ("takes", "where"):
            page.evaluate(
                "(charIndex) => saying.onboundary({ name: 'word', charIndex })", typeset.FIRST.index(word)
            )
            expect(page.locator("#enlarged mark")).to_have_text(word)


def test_the_keys_steer_the_voice(browser, book):
    with filming(book, typeset.view()) as live, visit(browser, live.url, "window.slow = true;") as page:
        page.get_by_role("switch", name="Hints").click()
        expect(page.locator("#text")).to_contain_text(typeset.FIRST)
        press(page, "a", "ArrowRight")  # It skips a paragraph, and reads on.
        assert page.evaluate("saying.text") == typeset.CHINESE
        page.evaluate("saying.onend()")
        assert page.evaluate("saying.text") == typeset.ENTRY
        page.keyboard.type("/shelf")
        press(page, "Escape")
        assert page.evaluate("saying") is None
        expect(page.get_by_role("searchbox")).to_have_value("shelf")

        word = page.get_by_role("radio", name="Word")
        word.click()
        press(page, "ArrowRight", "ArrowRight")
        expect(page.locator("#enlarged")).to_have_text("step")
        expect(word).to_be_checked()
        press(page, "Tab", "Shift+Tab", "ArrowRight")  # Reached by Tab, the choice has its arrows.
        expect(page.get_by_role("radio", name="Line")).to_be_checked()

        page.get_by_role("switch", name="Voice").click()
        page.evaluate("spoken.length = 0")
        page.get_by_role("button", name="Read page").click()
        expect(page.locator("#announcer")).to_contain_text(typeset.ENTRY)
        assert page.evaluate("spoken") == []


def test_framing_hints_are_heard(browser, book):
    size = (1280, 1000)
    views = {
        "Move the camera further away.": typeset.square_on(2, scale=1.3, size=size),
        "Move the camera left.": typeset.square_on(2, at=(-250, 10), size=size),
        "The whole page is in view.": typeset.square_on(2, at=(200, 10), size=size),
        "It is too dark. Add some light.": typeset.square_on(2, size=size) * 0,
    }
    with filming(book, next(iter(views.values()))) as live, visit(browser, live.url) as page:
        for hint, live.picture in views.items():
            hear(page, hint)
        assert page.evaluate("spoken") == list(views)


@needs_axe
@pytest.mark.parametrize(("scheme", "width", "height"), [("light", 1280, 800), ("dark", 320, 568)])
def test_axe_finds_no_fault_of_wcag_22_aa(browser, guide, tmp_path, scheme, width, height):
    guide.add_note(rig.NAME, 1, (0.1, 0.1, 0.2, 0.2), "A note")
    guide.pin(rig.NAME, [{"page": 1, "box": BOX, "text": "A pin", "audio": sound(tmp_path / "a.wav")}])
    options = {"color_scheme": scheme, "viewport": {"width": width, "height": height}, "outages": True}
    with (
        filming(guide, rig.view()[::-1, ::-1].copy(), access=Access(token="open+sesame")) as live,
        visit(browser, live.url, **options) as page,
    ):
        check_wcag(page)  # The form that asks for the token.
        page.get_by_label("Token").fill("open+sesame")
        press(page, "Enter")
        expect(page.get_by_role("button", name="Put it right")).to_be_visible()
        page.get_by_role("tab", name="Links").click()
        check_wcag(page)
        page.get_by_role("tab", name="Pins").click()
        expect(page.get_by_role("switch", name="pins")).to_be_visible()
        check_wcag(page)
        page.get_by_role("tab", name="Notes").click()
        page.locator("#video").focus()
        press(page, "ArrowRight")
        check_wcag(page)
        for key in "nt?":
            press(page, key)
            expect(page.get_by_role("dialog")).to_be_visible()
            check_wcag(page)
            press(page, "Escape")
        page.goto(live.url + "present")
        press(page, "Space")
        check_wcag(page)
