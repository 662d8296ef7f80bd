import cv2
import numpy as np
import pytest

from spotter.errors import SpotterError, UsageError
from spotter.evaluation.patterns.marks import KINDS
from spotter.evaluation.patterns.wear import scanned, turned
from spotter.patterns.finder import Finder, crop
from tests.patterns.scenes import Inks, mark, overlaps, prose, put, worn_pages


@pytest.fixture(scope="module")
def find():
    finder, snapshot = Finder(None), Inks(worn_pages()[0])
    return lambda pattern, **options: finder.find(snapshot, pattern, **options)


@pytest.mark.parametrize("kind", KINDS)
def test_finds_worn_overprinted_copies_from_half_to_double_size(find, kind):
    hits, truth = find(mark(kind)), worn_pages()[1][kind]
    right = sum(overlap > 0.9 for overlap in overlaps(hits, truth))
    # A known limit: at 15 mm these two are pale hairlines, and are lost under the darker text.
    assert len(hits) == right >= (2 if kind in ("round stamp", "figure") else 3)
    assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)
    for hit in hits:
        assert abs((hit.angle - truth[hit.page - 1][2] + 180) % 360 - 180) < 3


@pytest.mark.parametrize("kind", KINDS)
def test_another_mark_of_the_same_kind_gives_no_hits(find, kind):
    assert find(mark(kind, seed=1)) == []


def _cut_from_a_scan(picture):
    loose = np.pad(turned(picture, 0.5, 0), ((60, 25), (10, 90)), constant_values=255)
    loose[:14] = prose(0)[300:314, 100 : 100 + loose.shape[1]]  # The crop caught a line of text.
    noise = np.random.default_rng(0).normal(0, 4, loose.shape)
    loose[-8:-5, -30:-27] = 0
    return np.clip(cv2.GaussianBlur(loose, (5, 5), 0.8) * 0.65 + 45 + noise, 0, 255).astype(np.uint8)


FORMS = {
    "tight": lambda picture: turned(picture, 1, 0),
    "loose": lambda picture: np.pad(picture, ((900, 20), (50, 1400)), constant_values=255),
    "tiny": lambda picture: turned(picture, 0.16, 0),
    "huge": lambda picture: cv2.resize(picture, None, fx=7, fy=7),
    "pale": lambda picture: 215 + picture // 7,
    "turned": lambda picture: turned(picture, 1, 130),
    "scan": _cut_from_a_scan,
    "strided": lambda picture: np.repeat(picture, 2, axis=1)[:, ::2],
}


@pytest.mark.parametrize("form", FORMS)
def test_the_form_of_the_picture_does_not_move_the_boxes(find, form):
    for kind in "emblem", "signature", "logotype", "box stamp":
        assert min(overlaps(find(FORMS[form](mark(kind))), worn_pages()[1][kind])) > 0.85


def test_a_part_that_touches_the_edge_of_a_loose_crop_is_kept(find):
    picture = np.pad(turned(mark("logotype"), 1, 0), ((30, 30), (0, 30)), constant_values=255)
    picture[:, 115:135] = 255  # Parts the device from the name.
    assert min(overlaps(find(picture), worn_pages()[1]["logotype"])) > 0.9


def test_limit_keeps_the_best_and_answers_repeat(find):
    assert find(mark("emblem"), limit=2) == find(mark("emblem"))[:2]
    with pytest.raises(UsageError, match="limit"):
        find(mark("emblem"), limit=0)


def test_lists_every_copy_on_a_sheet_of_labels():
    page, picture = np.full((1200, 860), 255, np.uint8), turned(mark("logotype"), 0.3, 0)
    step = picture.shape[0] + 8
    truth = [(1, put(page, picture, 20 + 160 * i, 20 + step * j)) for i in range(5) for j in range(12)]
    hits = Finder(None).find(Inks([page]), mark("logotype"))
    assert len(hits) == 60
    assert min(overlaps(hits, truth)) > 0.9


def test_lists_every_page_of_a_letterhead():
    inks, picture = [], turned(mark("emblem"), 0.15, 0)
    for number in range(600):  # More than any patch has neighbours.
        inks.append(np.full((160, 120), 255, np.uint8))
        put(inks[-1], picture, 20, 10)
        inks[-1][150 + number // 100, number % 100] = 0
    hits = Finder(None).find(Inks([*inks, inks[0]]), mark("emblem"))
    assert sorted(hit.page for hit in hits) == list(range(1, 602))


def test_finds_a_copy_with_a_band_rubbed_out():
    inks, truth = [], []
    for number, kind in enumerate(("solid logo", "round stamp")):
        picture = turned(mark(kind), 0.6, 50)
        picture[100:140] = 255
        page = prose(number)
        page[280 : 620 - 250 * number] = 255
        truth.append((number + 1, put(page, picture, 200, 300)))
        inks.append(scanned(page, np.random.default_rng(number)))
    finder, snapshot = Finder(None), Inks(inks)
    hits = finder.find(snapshot, mark("solid logo")) + finder.find(snapshot, mark("round stamp"))
    assert min(overlaps(hits, truth)) > 0.9


@pytest.mark.parametrize("box", [(0.2, 0.3, 0.4, 0.35), (0.5, 0.5, 0.3, 0.3), (0.1, 0.2, 0.9, 0.8)])
def test_a_box_of_running_text_finds_itself_first(box):
    snapshot = Inks([prose(0), prose(1), prose(2)])
    hits = Finder(None).find(snapshot, crop(snapshot, "doc", 2, box))
    upright = min(box[::2]), min(box[1::2]), max(box[::2]), max(box[1::2])
    assert overlaps(hits[:1], [(2, upright)])[0] > 0.7


@pytest.mark.parametrize("kind", ["box stamp", "logotype"])
def test_a_box_around_an_overprinted_copy_finds_others(find, kind):
    inks, truth = worn_pages()
    page, box, _ = sorted(truth[kind], key=lambda each: each[1][2] - each[1][0])[1]
    hits = find(crop(Inks(inks), "doc", page, box))
    assert len(hits) == sum(overlap > 0.5 for overlap in overlaps(hits, truth[kind])) >= 2


def _framed():
    return turned(mark("box stamp"), 1, 0)[2:-2, 2:-2]


def _badge():
    return 255 - turned(mark("logotype"), 1, 0) // 5 * 4 - 10


def _yellow_disc():
    picture = np.full((400, 400), 255, np.uint8)
    cv2.circle(picture, (200, 200), 190, 226, -1)
    put(picture, turned(mark("emblem"), 0.4, 0), 110, 110)
    return picture


def _hairlines():
    picture = np.full((2000, 2000), 255, np.uint8)
    corners = np.random.default_rng(1).integers(100, 1900, (9, 2)).astype(np.int32)
    return cv2.polylines(picture, [corners], True, 0, 6)


@pytest.mark.parametrize("draw", [_framed, _badge, _yellow_disc, _hairlines])
def test_boxes_cover_all_the_ink_of_awkward_designs(draw):
    picture, page = draw(), prose(0)
    page[250:560] = 255
    box = put(page, turned(picture, 200 / max(picture.shape), 25), 200, 280)
    assert overlaps(Finder(None).find(Inks([page]), picture, limit=1), [(1, box)])[0] > 0.9


def test_a_piece_of_a_photograph_is_taken_whole():
    rng = np.random.default_rng(0)
    photograph = cv2.resize(
        rng.integers(0, 200, (40, 40), np.uint8), (500, 500), interpolation=cv2.INTER_CUBIC
    )
    page = prose(0)
    page[100:600, 100:600] = photograph
    [hit] = Finder(None).find(Inks([page]), cv2.resize(photograph[200:350, 100:300], None, fx=1.7, fy=1.7))
    assert np.allclose(np.multiply(hit.box, page.shape[::-1] * 2), (200, 300, 400, 450), atol=2)


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [
        (np.full((90, 90), 255, np.uint8), "blank"),
        (np.zeros((90, 90), np.uint8), "blank"),
        (np.zeros((0, 0), np.uint8), "too small"),
        (np.pad(np.zeros((3, 3), np.uint8), 50, constant_values=255), "too small"),
    ],
)
def test_refuses_a_pattern_with_nothing_in_it(find, pattern, cause):
    with pytest.raises(SpotterError, match=cause):
        find(pattern)


def test_odd_shapes_of_pattern_and_page_give_sound_hits_or_a_message():
    rng = np.random.default_rng(0)
    shapes = (1, 1), (3, 900), (900, 5), (15, 15), (40, 3000), (200, 200)
    snapshot = Inks(rng.choice(np.uint8([0, 255, 255]), shape) for shape in shapes)
    finder, answered = Finder(None), 0
    assert finder.find(Inks([]), mark("emblem")) == []
    for shape in (*shapes, (6, 9000), (12, 12), (2000, 7)):
        for blocks in (2, 9):
            coarse = rng.choice(np.uint8([0, 255]), (blocks, blocks))
            try:
                hits = finder.find(snapshot, cv2.resize(coarse, shape[::-1], interpolation=cv2.INTER_NEAREST))
            except SpotterError:
                continue
            answered += 1
            assert all(0 <= value <= 1 for hit in hits for value in (hit.score, *hit.box))
    assert answered >= 6
