"""The right text, notes and Find, in Chromium."""

from itertools import combinations

import cv2
import numpy as np

from spotter.patterns.hit import Hit, iou
from tests.viewer import rig, typeset
from tests.viewer.chromium import expect, filming, hear, labels, on_screen, on_video, press, until, visit


def test_pointing_gives_whole_words_and_no_leaders(browser, book):
    with filming(book, typeset.view()) as live, visit(browser, live.url, locale="en") as page:
        expect(page.locator("#text")).to_contain_text(typeset.CHINESE)
        page.mouse.click(*on_video(page, typeset.ENTRY_LINE))
        hear(page, typeset.ENTRY)
        press(page, "Escape", "w")
        page.mouse.click(*on_video(page, typeset.SPLIT_WORD))
        hear(page, "archipelago,")
        press(page, "ArrowLeft")
        expect(page.locator("#enlarged")).to_have_text("the")
        press(page, "Escape")
        page.get_by_label("Voice and language").select_option("fr-FR")
        page.mouse.click(*on_video(page, typeset.TODAY))
        hear(page, "今天")
        assert page.evaluate("language") == "zh-CN"
        press(page, "Escape")
        page.mouse.click(*on_video(page, typeset.STUDY))
        expect(page.locator("#enlarged")).to_have_text("学习")  # Its second half is on the next line.
        expect(page.locator("#enlarged")).to_have_attribute("lang", "zh")
        page.get_by_role("tab", name="Links").click()
        expect(page.locator("#links button")).to_have_text([typeset.ENTRY])


def test_search_sees_through_hyphens_and_line_ends_but_not_spaces(browser, book):
    found = [
        "off the shelf",
        "off-the-shelf",
        "offthe–shelf",
        "ARCHIPELAGO, where",
        "馆学习中文",
        "学习 中文",
    ]
    with filming(book, typeset.view()) as live, visit(browser, live.url) as page:
        expect(page.locator("#text")).to_contain_text(typeset.FIRST)
        for query in [*found, "nesteptakes", "wh ere it is"]:
            page.get_by_role("searchbox").fill("")
            expect(page.locator("#matches")).to_be_empty()
            page.get_by_role("searchbox").fill(query)
            expect(page.locator("#matches")).to_have_text("1 match" if query in found else "No matches")


def test_other_paper_takes_over_from_a_linked_page(browser, book):
    with filming(book, typeset.view()) as live, visit(browser, live.url) as page:
        page.get_by_role("tab", name="Links").click()
        page.get_by_role("button", name=typeset.ENTRY).click()
        expect(page.locator("#number")).to_have_text("Page 2 of 3 · not in view")
        page.mouse.click(*on_video(page, typeset.SPLIT_WORD))  # So does pointing at the paper in view.
        expect(page.locator("#number")).to_have_text("Page 1 of 3")
        page.get_by_role("button", name=typeset.ENTRY).click()
        expect(page.locator("#number")).to_contain_text("Page 2")
        live.picture = typeset.view(3)
        expect(page.locator("#number")).to_have_text("Page 3 of 3")
        press(page, "w", "ArrowRight")
        expect(page.locator("#enlarged")).to_have_text(book.words(typeset.NAME, 3).words[0].text)


def test_the_main_page_comes_before_a_scrap_of_its_neighbour(browser, book):
    picture = typeset.square_on(2, 3, at=(-490, 0))
    with filming(book, picture) as live, visit(browser, live.url) as page:
        expect(page.locator("#text h3")).to_have_text([f"{typeset.NAME}, page {n} of 3" for n in (3, 2)])


def test_the_arrows_step_on_to_the_other_page_of_an_open_book(browser, book):
    picture = typeset.square_on(2, 3, size=(1500, 700))
    with filming(book, picture) as live, visit(browser, live.url) as page:
        expect(page.locator("#text h3")).to_have_count(2)
        page.locator("#text h3:has-text('page 3') + p").click()
        expect(page.locator("#number")).to_have_text("Page 3 of 3")
        press(page, "w", "ArrowLeft")
        expect(page.locator("#number")).to_have_text("Page 2 of 3")
        expect(page.locator("#enlarged")).to_have_text(book.words(typeset.NAME, 2).words[-1].text)


def test_a_note_is_saved_once_never_blank_and_can_be_edited(browser, book):
    with filming(book, typeset.view()) as live, visit(browser, live.url) as page:
        expect(page.locator("#text")).to_contain_text(typeset.FIRST)
        draft, save = page.get_by_role("textbox"), page.get_by_role("button", name="Save")
        press(page, "w", "ArrowRight")
        for cancel in (page.get_by_role("button", name="Cancel").click, lambda: press(page, "Escape"), None):
            page.get_by_role("button", name="Add note").click()
            expect(draft).to_have_value("")
            draft.fill("A draft" if cancel else " \n ")
            (cancel or save.click)()
        expect(page.locator("#note-problem")).to_contain_text("Type the note")
        draft.fill("First")
        save.evaluate("(button) => { button.click(); button.click(); }")
        expect(page.locator("#selection")).to_be_hidden()
        page.get_by_role("tab", name="Notes").click()
        page.get_by_role("button", name="Edit: First").click()
        expect(draft).to_have_value("First")
        draft.fill("Second")
        save.click()
        expect(page.locator("#notes span")).to_have_text(["Second"])
    assert [note.text for note in book.notes(typeset.NAME, 1)] == ["Second"]


def test_a_highlight_that_wraps_marks_its_own_words_and_labels_keep_apart(browser, book):
    words = book.words(typeset.NAME, 1).words
    for word in words[:3]:
        book.add_note(typeset.NAME, 1, word.box, f"A long note on {word.text}")
    with filming(book, typeset.view()) as live, visit(browser, live.url) as page:
        assert not any(iou(a["box"], b["box"]) for a, b in combinations(labels(page, "video", 4), 2))
        for note in book.notes(typeset.NAME, 1):
            book.remove_note(note.id)
        page.get_by_role("searchbox").fill("the archipelago")
        press(page, "Enter")
        page.get_by_role("button", name="Highlight").click()
        expect(page.locator("#notes span")).to_have_text(["the archipelago,"])
        page.goto(live.url + "present?outline=0")
        page.set_viewport_size(dict(zip(("width", "height"), rig.SIZE, strict=True)))

        def marked(shown):
            places = [rig.pixel(np.reshape(word.box, (2, 2)).mean(axis=0)).astype(int) for word in words[:12]]
            tint = shown[..., 2].astype(int) - shown[..., 0]
            yellow = [tint[y - 3 : y + 4, x - 3 : x + 4].max() > 60 for x, y in places]
            return [word.text for word, is_yellow in zip(words, yellow, strict=False) if is_yellow]

        until(page, lambda shown: marked(shown) == ["the", "archi-", "pelago,"])


def test_a_box_on_a_turned_page_finds_the_emblem_elsewhere(browser, guide):
    middle = rig.pixel(rig.EMBLEM)
    turn = cv2.getRotationMatrix2D(middle, -40, 1) + np.c_[np.zeros((2, 2)), (-20, 90)]
    middle += (-20, 90)
    with filming(guide, cv2.warpAffine(rig.view(), turn, rig.SIZE)) as live, visit(browser, live.url) as page:
        expect(page.locator("#number")).to_have_text("Page 1 of 3")
        for dragging in (True, False):
            if not dragging:
                page.get_by_role("button", name="Select box").click()
            page.mouse.move(*on_screen(page, middle - 55))
            page.mouse.down()
            if not dragging:
                page.mouse.up()
            page.mouse.move(*on_screen(page, middle + 55), steps=2)
            if not dragging:
                page.mouse.down()
            page.mouse.up()
            with page.expect_response("**/api/find") as answer:
                page.get_by_role("button", name="Find elsewhere").click()
            assert [hit["page"] for hit in answer.value.json()["hits"]] == [2]
            expect(page.locator("#hits p")).to_have_text("Found in 1 other place.")


def test_find_counts_more_places_than_it_lists(browser, guide, monkeypatch):
    hits = [Hit(rig.NAME, 2, 0.9, (0.1, 0.1, 0.2, 0.2), 0)] * 1025
    monkeypatch.setattr(guide, "find", lambda pattern: hits)
    with filming(guide) as live, visit(browser, live.url) as page:
        expect(page.locator("#text")).to_contain_text("Puffins")
        press(page, "b", "g")
        expect(page.locator("#hits p")).to_have_text(
            "Found in 1025 other places, best first. The best 1000 are listed."
        )
