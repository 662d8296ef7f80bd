"""Turning, open books, freezing and snapshots, in Chromium."""

import cv2
import numpy as np
import pytest

from tests.viewer import typeset
from tests.viewer.chromium import expect, filming, labels, press, until, visit

SCREEN = {"width": 960, "height": 540}
WHOLE = typeset.square_on(2, scale=0.75, at=(290, 20), size=(1280, 960))


def corner_of(shown):
    """Where the black square of `typeset` is on the one page that stands there, such as "top left"."""
    grey = shown[..., 1]
    x, y, width, height = cv2.boundingRect(
        cv2.erode(np.uint8(shown[..., :3].min(axis=2) > 240), np.ones((9, 9)))
    )
    if not 100 < width < height:
        return None
    inset = round(min(width, height) * 0.06)
    rows, columns = (
        {"top": y + inset, "bottom": y + height - inset},
        {"left": x + inset, "right": x + width - inset},
    )
    dark = [f"{row} {column}" for row in rows for column in columns if grey[rows[row], columns[column]] < 80]
    return dark[0] if len(dark) == 1 else None


def showing(page, corner, canvas="screen"):
    return until(page, lambda shown: corner_of(shown) == corner, canvas)


def is_marked(shown):
    return (np.abs(shown[..., :3] - np.array((165, 214, 18))).sum(axis=2) < 30).any()


def test_a_camera_that_is_turned_upright_leaves_the_pages_upright(browser, book):
    with filming(book, WHOLE[::-1, ::-1].copy()) as live:
        with visit(browser, live.url + "present", viewport=SCREEN) as page:
            showing(page, "bottom right")
            press(page, "r", "r")
            for key, scene in (("1", "camera"), ("f", "flat"), ("3", "page")):
                press(page, key)
                expect(page.locator("body")).to_have_attribute("data-show", scene)
                until(page, lambda shown, scene=scene: shown[270, 200, :3].any() == (scene == "camera"))
                showing(page, "top left")
            assert page.url.endswith("?show=page&rotate-camera=180")
            page.reload()
            press(page, "1")
            showing(page, "top left")
        with visit(browser, live.url) as page:
            showing(page, "bottom right", "video")
            press(page, "r", "r", "f")
            until(page, lambda shown: corner_of(shown) == "top left" and shown[200, 130, 2] < 30, "video")


@pytest.mark.parametrize(
    ("picture", "fault"),
    [(WHOLE[:, ::-1], "mirrored"), (WHOLE[::-1, ::-1], "upside down"), (WHOLE.swapaxes(0, 1), "mirrored")],
    ids=["mirrored", "upside down", "mirrored and on its side"],
)
def test_a_wrong_camera_is_noticed_and_put_right(browser, book, picture, fault):
    with filming(book, picture.copy()) as live, visit(browser, live.url) as page:
        expect(page.locator("#fault")).to_have_text(f"The picture is {fault}.")
        page.get_by_role("button", name="Put it right").click()
        showing(page, "top left", "video")
        page.goto(live.url + "present")
        expect(page.locator("#message")).to_have_text(f"The picture is {fault}. Press U to put it right.")
        press(page, "u")
        showing(page, "top left")
        expect(page.locator("#message")).to_be_empty()


def test_an_open_book_has_a_name_on_each_page_and_both_in_every_view(browser, book):
    def has_two_pages(shown):
        return all(shown[30, x, :3].max() < 80 for x in (85, 510)) and shown[10, [200, 800], :3].min() > 200

    picture = typeset.square_on(2, 3, scale=0.75, at=(98, 20), size=(1600, 900 + 40))
    with filming(book, picture) as live, visit(browser, live.url + "present", viewport=SCREEN) as page:
        left, right = sorted(labels(page, "screen", 2), key=lambda label: label["text"])
        assert "page 2" in left["text"] and left["box"][2] < 480 < right["box"][0]
        for key in "23":
            press(page, key, "o")
            until(page, lambda shown, key=key: has_two_pages(shown) and is_marked(shown) == (key == "3"))


def test_the_outline_hides_zoom_is_off_at_zero_and_a_snapshot_is_saved(browser, book):
    with (
        filming(book, typeset.view(2)) as live,
        visit(browser, live.url + "present?show=page&zoom=0", viewport=SCREEN) as page,
    ):
        assert not until(page, is_marked)[270, 100, :3].any()
        press(page, "1", "o")
        until(page, lambda shown: shown[270, 100, :3].any() and not is_marked(shown))
        with page.expect_download() as download:
            press(page, "c")
        assert download.value.suggested_filename.startswith(f"{typeset.NAME} page 2 ")
        assert cv2.absdiff(cv2.imread(str(download.value.path())), live.picture).mean() < 3


def test_a_source_with_no_page_does_not_keep_the_last_one(browser, book):
    with (
        filming(book, WHOLE, names=("browser", "desk")) as live,
        visit(browser, live.url + "?source=browser") as page,
    ):
        expect(page.locator("#document")).to_have_text(typeset.NAME)
        press(page, "ArrowRight", "s")
        expect(page.locator("#document")).to_have_text("No page yet")
        expect(page.locator("#selection")).to_be_hidden()
        page.goto(live.url + "present?show=page&source=browser")
        showing(page, "top left")
        press(page, "s")
        until(page, lambda shown: not shown[:600, :, :3].any())
