"""A page whose print differs, in Chromium."""

import numpy as np

from tests.viewer import typeset
from tests.viewer.chromium import expect, filming, until, visit


def is_marked(shown):
    return (np.abs(shown[..., :3].astype(int) - (21, 0, 215)).sum(axis=2) < 30).any()


def test_differences_are_marked_and_the_page_can_be_used_anyway(browser, book):
    paper = typeset.square_on(2, scale=1, at=(170, -100), size=(1280, 960))
    paper[400:460, 400:700] = typeset.square_on(3, scale=1, at=(170, -100), size=(1280, 960))[
        400:460, 400:700
    ]
    with filming(book, paper) as live, visit(browser, live.url) as page:
        expect(page.locator("#differs")).to_contain_text(f"This is like {typeset.NAME}, page 2, but")
        expect(page.locator("#document")).to_have_text("No page yet")
        until(page, is_marked, "video")
        page.get_by_role("button", name="Use that page anyway").click()
        expect(page.locator("#document")).to_have_text(typeset.NAME)
        expect(page.locator("#similar")).to_be_hidden()
