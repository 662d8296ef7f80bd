"""Learning over HTTP: what is refused."""

from functools import partial

import pytest

from spotter import Library
from spotter.live.server.access import Access
from tests.desks import photograph
from tests.viewer import rig
from tools.servers import until

FRIEND = "https://friend.test"


@pytest.fixture(scope="module")
def ask(tmp_path_factory):
    library = Library(tmp_path_factory.mktemp("learning") / "library")
    with library, rig.running(library, access=Access(origins=frozenset([FRIEND]))) as live:
        live.sources["browser"].push(photograph(0))
        until(lambda: live.watcher.feeds[0].frames)
        yield partial(rig.ask, live)


def test_an_invited_site_may_not_change_pages_or_start_a_capture(ask):
    assert ask("GET", "api/learnt", headers={"Origin": FRIEND}).status == 200
    for method, route in [
        ("POST", "stills"),
        ("POST", "capture"),
        *((m, "learnt") for m in ("POST", "PATCH", "DELETE")),
    ]:
        assert ask(method, f"api/{route}", headers={"Origin": FRIEND}, json={}).status == 403


def test_bad_requests_are_explained_and_change_nothing(ask):
    assert ask("POST", "api/stills", json={"source": "absent"}).status == 404
    good = ask("POST", "api/stills", json={"source": "browser"}).body | {"document": "book"}
    crossed, far = [[0, 0], [500, 500], [500, 0], [0, 500]], [[0, 0], [1e9, 0], [1e9, 500], [0, 500]]
    faults = [{"pages": pages} for pages in ([], [crossed], [far], [[[1, 1]] * 4], ["x"], [{}], 3)]
    for fault in [*faults, {"document": "a\nb"}, {"ocr": 1}]:
        assert ask("POST", "api/learnt", json=good | fault).status == 400, fault
    assert ask("POST", "api/learnt", json=good | {"still": "old"}).status == 404
    assert ask("POST", "api/learnt", json=good).body == {
        "pages": [{"status": "added", "page": 1, "bare": False}]
    }
    (before,) = ask("GET", "api/learnt").body["documents"]
    place = {"document": "book", "page": 1, "version": before["version"]}
    assert ask("DELETE", "api/learnt", json=place | {"version": before["version"] + 1}).status == 422
    assert ask("DELETE", "api/learnt", json=place | {"page": 2}).status == 404
    assert ask("GET", "api/learnt").body["documents"] == [before]
