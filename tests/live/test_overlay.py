import numpy as np
import pytest

from spotter.errors import SpotterError
from spotter.live.sinks.lettering import _font_for, lettering
from spotter.live.sinks.overlay import Overlay
from tests.live.fakes import spot

SIZE = (1280, 720)


def white(document, page, side):
    return np.full((side, side * 3 // 4, 3), 255, np.uint8)


def drawn(spots, size=SIZE, picture=white):
    frame = np.full((size[1], size[0], 3), 90, np.uint8)
    canvas = Overlay(picture)(frame, spots)
    assert (frame == 90).all()
    return canvas.astype(int)


def green(pixel):
    return pixel[1] > 180 and pixel[2] < 60


def test_the_outline_follows_bent_paper():
    bend = np.zeros((3, 3, 2))
    bend[2, 1] = 0, 0.1
    canvas = drawn([spot(homography=[[400, 0, 200], [0, 500, 100], [0, 0, 1]], size=SIZE, bend=bend)])
    assert green(canvas[650, 400]) and green(canvas[300, 200])
    assert (canvas[600, 400] == 90).all()


def test_the_thumbnail_lights_up_what_is_in_view():
    canvas = drawn([spot(homography=[[1000, 0, 0], [0, 1440, 0], [0, 0, 1]], size=SIZE)])
    assert (canvas[500, 1160] == 255).all() and 100 < canvas[650, 1160, 0] < 180


def test_a_page_removed_meanwhile_keeps_its_outline():
    def gone(*_):
        raise SpotterError("gone")

    canvas = drawn([spot(homography=[[400, 0, 200], [0, 500, 100], [0, 0, 1]], size=SIZE)], picture=gone)
    assert green(canvas[300, 200]) and (canvas[650, 1160] == 90).all()


@pytest.mark.parametrize("seed", range(12))
def test_any_pose_name_and_size_is_drawn(seed):
    rng = np.random.default_rng(seed)
    size = tuple(rng.integers(9, 900, 2).tolist())
    poses = [np.vstack([rng.normal(0, 900, (2, 3)), [*rng.normal(0, 1, 2), 1]]) for _ in range(1 + seed % 4)]
    name = "".join(rng.choice(list("aΩЖ日本ع😀\n/\udcff"), rng.integers(1, 300)))
    canvas = drawn([spot(i, name, pose, size) for i, pose in enumerate(poses)], size)
    assert canvas.shape == (size[1], size[0], 3) and (canvas != 90).any()


@pytest.mark.parametrize("pair", ["ΩΨ", "ЖЩ", "日本", "عب"])
def test_other_scripts_get_their_own_letters(pair):
    first, second = (lettering(f"a/{letter}.pdf", 24, 500) for letter in pair)
    if not _font_for(pair[0]):
        pytest.skip(f"no installed font has {pair[0]}")
    assert not np.array_equal(first, second)


def test_a_long_name_keeps_its_end():
    one, other = (lettering("folder/" * 40 + end, 20, 300) for end in ("1.pdf", "7.pdf"))
    assert 250 < one.shape[1] <= 301 and not np.array_equal(one, other)
