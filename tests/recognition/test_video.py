import json
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from spotter import Library, Settings, Spotter
from spotter.evaluation.camera import VIEWS, Sheet, Viewpoint, clip
from tests import pages
from tests.recognition.scenes import SHELF, follow, names, page, scene

WHOLE = Viewpoint(dpi=90, tilt=8, roll=4)


@pytest.mark.parametrize("view", VIEWS)
def test_a_clip_is_one_sighting(shelf, view):
    shots = list(clip(page("book.pdf", 15, 400), VIEWS[view], np.random.default_rng(21), 30))
    results = follow(shelf, [shot.image for shot in shots])
    seen = [(shot, spots[0]) for shot, spots in zip(shots, results, strict=True) if spots]
    assert len(seen) >= 29 and {(spot.id, spot.page) for _, spot in seen} == {(seen[0][1].id, 15)}
    assert [spot.state for _, spot in seen] == ["found"] + ["tracked"] * (len(seen) - 1)
    assert np.median([shot.error(spot.to_frame) for shot, spot in seen]) <= (2 if view == "curled" else 0.5)


def test_a_fixed_camera_gives_a_steady_outline(shelf):
    shots = list(clip(page("book.pdf", 3), VIEWS["doccam"], np.random.default_rng(22), 45))
    outlines = np.array([spots[0].outline for spots in follow(shelf, [shot.image for shot in shots])])
    assert np.linalg.norm(np.diff(outlines[10:], axis=0), axis=2).mean() <= 0.1


@pytest.mark.parametrize("pixels", [0.3, 4, 25])
def test_a_steady_pan_has_no_lag(shelf, pixels):
    still = scene(page("book.pdf", 4, 300))
    shots = [still.shot(Viewpoint((0, n * pixels / 150 - 2), dpi=150), smear=(0, 0)) for n in range(24)]
    results = follow(shelf, [shot.image for shot in shots])
    errors = [shot.error(spots[0].to_frame) for shot, spots in zip(shots, results, strict=True)]
    assert np.median(errors[8:]) < min(pixels, 0.5) and results[-1][0].id == results[0][0].id


def test_nothing_drifts_in_3000_frames(shelf):
    shots = list(clip(page("book.pdf", 5), VIEWS["handheld"], np.random.default_rng(23), 26))
    shots = (shots + shots[-2:0:-1]) * 60
    results = follow(shelf, [shot.image for shot in shots])
    assert results[-1][0].id == results[0][0].id
    assert shots[-1].error(results[-1][0].to_frame) < shots[49].error(results[49][0].to_frame) + 0.05 < 0.55


@pytest.mark.parametrize(
    ("document", "a", "b"), [("book.pdf", 1, 2), ("letters.pdf", 3, 4), ("versions.pdf", 1, 2)]
)
def test_a_swap_in_the_same_pose(shelf, document, a, b):
    desk = scene(page(document, a), "fullpage")
    swapped = [Sheet(page(document, b))]
    results = follow(shelf, [desk.shot(WHOLE, sheets=swapped if n >= 4 else None).image for n in range(8)])
    assert all(names(spots) == [(document, a)] for spots in results[:4])
    assert not any(spot.page == a and spot.state != "held" for spots in results[4:] for spot in spots)
    assert all(names(spots) == [(document, b)] for spots in results[5:])
    assert results[-1][0].id != results[0][0].id


def test_a_swap_for_a_sibling_that_is_not_indexed(shelf):
    desk, sibling = scene(page("letters.pdf", 3), "fullpage"), [Sheet(pages.render(pages.letter(50, 0.4)))]
    results = follow(shelf, [desk.shot(WHOLE, sheets=sibling if n >= 3 else None).image for n in range(16)])
    assert all(results[:3]) and not any(results[3:])


def test_a_covered_lens_ends_the_sighting_and_one_odd_frame_does_not(shelf):
    image = scene(page("book.pdf", 6)).shot(Viewpoint()).image
    dark = np.random.default_rng(0).integers(0, 12, image.shape, np.uint8)
    results = follow(shelf, [image, image, dark, image] + [dark] * 15)
    assert [spots[0].state for spots in results[:5]] == ["found", "tracked", "held", "tracked", "held"]
    assert len({spot.id for spots in results for spot in spots}) == 1 and results[-1] == []


def test_a_jump_keeps_the_sighting(shelf):
    desk = scene(page("book.pdf", 7))
    shots = [desk.shot(Viewpoint((0, y), dpi=160, roll=roll)) for y, roll in [(-2, 0), (-2, 0), (2, 40)]]
    results = follow(shelf, [shot.image for shot in shots])
    assert results[2][0].id == results[0][0].id and shots[2].error(results[2][0].to_frame) < 1


@pytest.mark.parametrize("number", [1, 8])
def test_once_the_rest_of_a_letter_is_seen_the_sighting_stays_on_it(shelf, number):
    sheet = Sheet(page("letters.pdf", number))
    desk, heights = scene([sheet]), np.linspace(0.2, 0.62, 22)
    views = [Viewpoint(sheet.at(0.5, y), dpi=200) for y in [*heights, *heights[::-1]]]
    images = [desk.shot(view).image for view in views]
    results = follow(shelf, [*images, np.zeros_like(images[0]), np.rot90(images[0], 2)])
    assert len(results[0][0].alternatives) == 11
    for (spot,) in results[:22]:
        assert spot.state == "held" or ("letters.pdf", number) in [*names([spot]), *spot.alternatives]
    assert {(s.id, s.page, s.alternatives) for (s,) in results[22:]} == {(results[22][0].id, number, ())}


def test_a_second_sheet_gets_a_sighting_of_its_own(shelf):
    first, second = Sheet(page("book.pdf", 1), centre=(-4.5, 0)), Sheet(page("book.pdf", 2), centre=(4.5, 0))
    desk = scene([first], "fullpage")
    alone, both = desk.shot(WHOLE).image, desk.shot(WHOLE, sheets=[first, second]).image
    results = follow(shelf, [alone] * 3 + [both] * 12 + [alone] * 12)
    assert sorted(spot.page for spot in results[14]) == [1, 2] and len({s.id for s in results[14]}) == 2
    assert [spot.id for spot in results[-1]] == [results[0][0].id]


def test_voting_recognises_clips_that_single_frames_cannot(shelf):
    murky = replace(VIEWS["handheld"], exposure=(0.07, 0.07), noise=(12, 12), dpi=(120, 140), quality=None)
    single = voted = 0
    for seed in range(3):
        images = [shot.image for shot in clip(page("book.pdf", 9), murky, np.random.default_rng(seed), 24)]
        single += sum(names(shelf.locate(image)) == [("book.pdf", 9)] for image in images[12::3]) * 3
        results = follow(shelf, images)
        assert {name for spots in results for name in names(spots)} <= {("book.pdf", 9)}
        voted += sum(bool(spots) for spots in results[12:])
    assert single <= 12 and voted >= 30


def test_averaging_in_the_dark_does_not_keep_a_swapped_page(shelf):
    murky = replace(VIEWS["doccam"], exposure=(0.08, 0.08), noise=(12, 12), quality=None)
    desk, swapped = scene(page("book.pdf", 1), murky), [Sheet(page("book.pdf", 2))]
    results = follow(
        shelf, [desk.shot(Viewpoint(), sheets=swapped if n >= 15 else None).image for n in range(30)]
    )
    assert names(results[14]) == [("book.pdf", 1)] and names(results[-1]) == [("book.pdf", 2)]
    assert not any(spot.page == 1 and spot.state != "held" for spots in results[15:] for spot in spots)


def test_the_same_frames_give_the_same_answers(shelf):
    images = [shot.image for shot in clip(page("book.pdf", 2), VIEWS["hard"], np.random.default_rng(5), 8)]
    first, second = ([spot.record() for spots in follow(shelf, images) for spot in spots] for _ in range(2))
    assert first and first == second


def test_without_tracking_every_frame_is_searched(shelf):
    image = scene(page("book.pdf", 6)).shot(Viewpoint()).image
    results = follow(shelf, [image] * 3, Settings(track=False))
    assert {(spot.id, spot.state) for (spot,) in results} == {(results[0][0].id, "found")}


def test_a_new_size_or_an_earlier_time_starts_afresh(shelf):
    image, spotter = scene(page("book.pdf", 6)).shot(Viewpoint()).image, Spotter(shelf)
    frames = [(image, 5), (image, 5), (image, 1), (image[:600], 1.1)]
    assert [spotter.update(*frame)[0].state for frame in frames] == ["found", "tracked", "found", "found"]
    with pytest.raises(ValueError, match="seconds"):
        spotter.update(image, float("nan"))


def test_a_removed_page_ends_its_sighting(library_path, source_page, tmp_path):
    library = Library(shutil.copytree(library_path, tmp_path / "copy"))
    image, spotter = scene(source_page("manual.pdf", 1)).shot(Viewpoint()).image, Spotter(library)
    assert spotter.update(image, 0)
    library.remove("manual.pdf")
    assert spotter.update(image, 0.03) == []


def test_a_page_that_is_added_and_fits_better_takes_over(tmp_path):
    library = Library(tmp_path / "library")
    library.add(pages.write_pdf(tmp_path / "draft.pdf", SHELF["versions.pdf"][:1]))
    image, spotter = scene(page("versions.pdf", 2), "fullpage").shot(WHOLE).image, Spotter(library)
    spotter.update(image, 0)
    library.add(pages.write_pdf(tmp_path / "final.pdf", SHELF["versions.pdf"][1:]))
    assert names(spotter.update(image, 0.03)) == [("final.pdf", 1)]


@pytest.mark.parametrize("seed", range(6))
def test_any_frames_in_any_order_give_sound_results(shelf, seed):
    rng = np.random.default_rng(seed)
    size = [(720, 1280), (1, 1), (3, 700), (90, 70), (481, 641), (720, 1280)][seed]
    views = [
        Viewpoint(rng.uniform(-4, 4, 2), rng.uniform(30, 500), *rng.uniform(0, (75, 360, 360)))
        for _ in range(5)
    ]
    images = [scene(page("book.pdf", 1)).shot(view).image[: size[0], : size[1]] for view in views]
    images += [np.zeros(size, np.uint8), rng.integers(0, 256, size, np.uint8), images[0][::-1]]
    spotter, time = Spotter(shelf), 0.0
    for index in rng.integers(len(images), size=30).repeat(2):
        time += rng.choice([0, 1e-9, 0.03, 0.03, 5])
        for spot in spotter.update(images[index], time):
            record = json.loads(json.dumps(spot.record(), allow_nan=False))
            assert (record["document"], record["page"]) == ("book.pdf", 1) and len(record["region"]) >= 3


def test_no_frame_waits_for_a_kernel_after_warming_up(shelf):
    script = f"""
import sys, numba.extending, numpy
from spotter.session import Library, warm_up
from tests.recognition.scenes import follow, page, scene
from spotter.evaluation.camera import VIEWS, clip

def loaded():
    modules = [module for name, module in sys.modules.items() if name.startswith("spotter")]
    kernels = [k for m in modules for k in vars(m).values() if numba.extending.is_jitted(k)]
    return {{(k.__name__, signature) for k in kernels for signature in k.signatures}}

library = Library({str(shelf.path)!r})
warm_up(library)
before = loaded()
for name, view in ("versions.pdf", "fullpage"), ("letters.pdf", "curled"), ("book.pdf", "hard"):
    shots = clip(page(name, 1), VIEWS[view], numpy.random.default_rng(0), 3)
    assert follow(library, [shot.image for shot in shots])[-1][0].record()
assert loaded() == before, loaded() - before
"""
    subprocess.run([sys.executable, "-c", script], check=True, cwd=Path(__file__).parents[2])


def test_a_caller_may_fill_one_buffer_with_every_frame(shelf):
    murky = replace(VIEWS["doccam"], exposure=(0.08, 0.08), noise=(12, 12), quality=None)
    desk = scene(page("book.pdf", 1), murky)
    images = [desk.shot(Viewpoint()).image for _ in range(15)]
    buffer, spotter = np.empty_like(images[0]), Spotter(shelf)
    for n, (image, expected) in enumerate(zip(images, follow(shelf, images), strict=True)):
        buffer[:] = image
        assert [spot.record() for spot in spotter.update(buffer, n / 30)] == [e.record() for e in expected]
    assert expected
