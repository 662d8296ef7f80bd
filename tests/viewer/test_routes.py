import re

import cv2
import numpy as np
import pytest

from tests.viewer import rig

FIRST = {"document": rig.NAME, "page": 1}
BOX = [0.1, 0.1, 0.3, 0.2]


def test_the_pages_load_only_what_is_served_here(ask):
    wanted, served = ["", "present"], set()
    while wanted:
        response = ask("GET", path := wanted.pop())
        assert response.status == 200, path
        assert response.headers["Content-Security-Policy"].startswith("default-src 'self';")
        served.add(path)
        text = response.body.decode()
        assert "innerHTML" not in text
        wanted += {f"static/{name}" for name in re.findall(r'"(?:\.|/static)/([\w.]+)"', text)} - served
    assert {"static/viewer.js", "static/stage.js", "static/present.css"} < served
    assert ask("GET", "static/viewer.js").content_type == "text/javascript"


def test_a_page_has_its_size_words_and_only_safe_links(ask):
    page = ask("GET", "api/page", params=FIRST).body
    assert (page["pages"], page["millimetres"], page["has_text"]) == (3, [215.9, 279.4], True)
    assert page["text"].startswith(f"Puffins nest on the cliffs of the archipelago, café {rig.MARKUP} too.\n")
    left, top, right, bottom = page["words"][0]["box"]
    assert left < rig.PUFFIN[0] < right and top < rig.PUFFIN[1] < bottom
    assert [(link["url"], link["page"]) for link in page["links"]] == [
        ("https://example.test/", None),
        (None, 2),
    ]


def test_a_page_with_no_text_says_so(ask):
    page = ask("GET", "api/page", params={**FIRST, "page": 3}).body
    assert (page["has_text"], page["text"], page["words"]) == (False, "", [])


def test_the_picture_is_drawn_sharp_at_the_size_asked(ask, guide):
    body = ask("GET", "api/picture", params={**FIRST, "side": 2200}).body
    picture = cv2.imdecode(np.frombuffer(body, np.uint8), cv2.IMREAD_COLOR)
    assert picture.shape == (2200, 1700, 3)
    from_ink = guide.picture(rig.NAME, 1, 2200)
    assert cv2.Laplacian(picture, cv2.CV_32F).std() > 2 * cv2.Laplacian(from_ink, cv2.CV_32F).std()


@pytest.mark.parametrize("route", ["page", "picture", "notes"])
def test_a_wrong_page_is_explained_in_plain_text(ask, route):
    for query, status in [
        ({"document": "<i>other.pdf", "page": 1}, 404),
        ({**FIRST, "page": 4}, 404),
        ({**FIRST, "page": "one"}, 400),
        ({**FIRST, "page": "9" * 30}, 400),
        ({"page": 1}, 400),
    ]:
        response = ask("GET", f"api/{route}", params=query)
        assert (response.status, response.content_type) == (status, "text/plain"), query
    assert ask("GET", "api/picture", params={**FIRST, "side": 50000}).status == 400


def test_notes_are_stored_listed_and_removed(ask, guide):
    note = ask("POST", "api/notes", json={**FIRST, "box": BOX, "text": rig.MARKUP}).body
    assert [(one.text, list(one.box)) for one in guide.notes(rig.NAME, 1)] == [(rig.MARKUP, BOX)]
    assert ask("GET", "api/notes", params=FIRST).body == {"notes": [note]}
    assert [ask("DELETE", f"api/notes/{note['id']}").status for _ in range(2)] == [204, 404]
    assert guide.notes(rig.NAME, 1) == []


def test_a_note_is_edited_and_keeps_its_phrase(ask, guide):
    note = ask("POST", "api/notes", json={**FIRST, "box": BOX, "text": "old", "phrase": "the cliffs"}).body
    changes = [(note["id"], "new"), (note["id"], None), (note["id"], "x" * 10_001), (note["id"] + 1, "new")]
    statuses = [ask("PATCH", f"api/notes/{number}", json={"text": text}).status for number, text in changes]
    assert statuses == [204, 400, 400, 404]
    assert [(one.text, one.phrase) for one in guide.notes(rig.NAME, 1)] == [("new", "the cliffs")]
    assert guide.check() == []


def test_find_keeps_to_an_outline_a_limit_and_other_places(ask):
    u, v = rig.EMBLEM
    diamond = [[u - 0.08, v], [u, v - 0.06], [u + 0.08, v], [u, v + 0.06]]
    asked = {**FIRST, "box": [0.4, 0, 1, 0.4], "outline": diamond}
    found = ask("POST", "api/find", json=asked | {"limit": 1}).body
    assert (len(found["hits"]), found["total"]) == (1, 2)
    found = ask("POST", "api/find", json=asked | {"elsewhere": True}).body
    assert ([hit["page"] for hit in found["hits"]], found["total"]) == ([2], 1)
    for change in [{"limit": 0}, {"outline": diamond[:2]}, {"outline": [[1e99, 0]] * 3}, {"outline": "abc"}]:
        assert ask("POST", "api/find", json=asked | change).status == 400, change


def test_bad_notes_are_refused_and_store_nothing(ask, guide):
    good = {**FIRST, "box": BOX, "text": "hello"}
    for change in [
        {"box": [0.5, 0, 0.1, 1]},
        {"box": "0011"},
        {"text": 5},
        {"phrase": 5},
        {"kind": []},
        {"page": None},
    ]:
        assert ask("POST", "api/notes", json=good | change).status == 400, change
    assert ask("POST", "api/notes", data="[" * 9000).status == 400
    assert ask("POST", "api/notes", json=good | {"text": "x" * 300_000}).status == 413
    assert ask("POST", "api/notes", json=good, headers={"Origin": "http://other.test"}).status == 403
    assert guide.notes(rig.NAME, 1) == []


def test_a_box_is_found_on_the_other_page_that_has_it(ask):
    u, v = rig.EMBLEM
    hits = ask("POST", "api/find", json={**FIRST, "box": [u - 0.06, v - 0.045, u + 0.06, v + 0.045]}).body[
        "hits"
    ]
    assert sorted(hit["page"] for hit in hits[:2]) == [1, 2]
    blank = ask("POST", "api/find", json={**FIRST, "box": [0, 0, 0.05, 0.05]})
    assert blank.status in (400, 422) and blank.body
