import asyncio
import threading
from contextlib import suppress

import cv2
import numpy as np
import pytest

from spotter.geometry.warp import Warp
from spotter.live.thin import QueryError, compact_query
from spotter.live.thin.answers import Answers, answer
from spotter.live.thin.compact import otsu, retinex
from spotter.live.thin.decoding import Limits, decode
from spotter.live.thin.wire import wrap
from spotter.results import Spot, Spots
from tests import pages

LIMITS = Limits(1_000_000, 3_000_000)
BLANK = compact_query(np.full((90, 120), 200, np.uint8))


def test_retinex_lets_one_threshold_serve_light_and_shadow():
    page = pages.render(pages.prose(0), 100)
    shaded = (page * np.linspace(0.25, 1, page.shape[1])).astype(np.uint8)
    even, black = otsu(retinex(page)), otsu(retinex(shaded))
    assert (black & even).sum() > 0.9 * (black | even).sum()
    assert black[page < 60].mean() > 0.99 and black[page > 240].mean() < 0.001


def test_faint_print_outlasts_bold_edges_and_a_dark_desk_costs_nothing():
    frame = np.random.default_rng(0).normal(70, 8, (900, 1400)).astype(np.uint8)
    page = pages.render(pages.prose(0), 100)[:700, :800]
    frame[100:800, 100:900] = 150 + page // 5
    frame[110:790, 110:150] = np.repeat(np.arange(34) % 2 * 180 + 20, 20)[:, None]
    black = otsu(retinex(frame))
    assert black[100:800, 200:900][page[:, 100:] < 60].mean() > 0.95 and black[:, 1000:].mean() < 0.002


def test_bare_paper_is_not_split_in_two():
    assert not otsu(retinex(np.random.default_rng(0).normal(200, 1.5, (300, 400)).astype(np.uint8))).any()


@pytest.mark.parametrize("coding", ["jbig2", "g4"])
@pytest.mark.parametrize("shape", [(1, 1), (3, 900), (700, 500), (500, 700, 3)])
def test_a_compact_query_keeps_to_its_budget_and_gives_the_size_of_the_frame(coding, shape):
    query = compact_query(np.random.default_rng(0).integers(0, 256, shape, np.uint8), coding, 2000)
    assert len(query) <= 2000 and decode(query, LIMITS)[1] == (shape[1], shape[0])


@pytest.mark.parametrize("coding", ["jbig2", "g4"])
@pytest.mark.filterwarnings("ignore::UserWarning:PIL.TiffImagePlugin")
def test_damage_anywhere_gives_a_picture_or_an_error_reply(coding):
    rng, good = np.random.default_rng(0), compact_query(pages.render(pages.prose(0), 30), coding, 600)
    for _ in range(300):
        query = np.frombuffer(good, np.uint8).copy()
        query[rng.integers(-120, 120, 2)] = rng.integers(0, 256, 2)
        with suppress(QueryError):
            assert 0 < decode(query.tobytes(), LIMITS)[0].size <= LIMITS.pixels


def test_the_corners_of_the_picture_become_the_corners_of_the_frame():
    pose = Warp(np.array([[40, 0, -0.5], [0, 30, -0.5], [0, 0, 1.0]]))
    query = wrap(cv2.imencode(".png", np.zeros((30, 40), np.uint8))[1].tobytes(), (400, 301))
    result = answer(lambda _: Spots([Spot("a", "b", 1, "found", 1, (), pose, (40, 30))]), query, "", LIMITS)
    assert result.spots[0].outline[[0, 2]].tolist() == [[-0.5, -0.5], [399.5, 300.5]]


def test_a_full_queue_says_busy_while_the_loop_runs_on():
    release = threading.Event()

    async def scenario():
        answers = Answers(lambda _: Spots() if release.wait(60) else None, LIMITS, workers=1, queue=2)
        taken = [answers.ask(BLANK, "") for _ in range(3)]
        taken.pop(0).cancel()
        await asyncio.sleep(0.05)
        with pytest.raises(QueryError) as caught:
            answers.ask(BLANK, "")
        release.set()
        assert caught.value.code == "busy"
        assert [record["spots"] for record in await asyncio.gather(*taken)] == [[], []]
        assert (await answers.ask(BLANK, ""))["size"] == [120, 90]

    asyncio.run(scenario())


def test_a_fault_in_the_server_is_logged_and_not_told_to_the_client(caplog):
    def broken(_):
        raise OSError("/private/path is gone")

    async def scenario():
        await Answers(broken, LIMITS, 1, 0).ask(BLANK, "")

    with pytest.raises(QueryError) as caught:
        asyncio.run(scenario())
    assert caught.value.code == "failed" and "private" not in str(caught.value) and "private" in caplog.text
