"""Ordinary files give the same answer as clean ones, as pages and as queries."""

import cv2
import numpy as np
import pytest
from PIL import Image

from spotter import Library, SpotterError
from spotter.documents.images import read_colour, read_image
from spotter.documents.pictures import as_gray
from spotter.imaging.convert import stretch_contrast
from tests.store.samples import assert_found, photograph, scan


def oriented(gray, path, orientation=6):
    stored = {3: np.rot90(gray, 2), 5: gray.T, 6: np.rot90(gray), 8: np.rot90(gray, -1)}[orientation]
    exif = Image.Exif()
    exif[0x0112] = orientation
    Image.fromarray(stored).save(path, exif=exif)


def transparent(gray, path):
    Image.fromarray(np.dstack([gray * 0] * 3 + [~gray])).save(path)


def yellowed(gray, path):
    grain = np.random.default_rng(0).normal(0, 2, (*gray.shape, 1))
    Image.fromarray((gray[..., None] / 255 * (90, 85, 60) + (130, 115, 90) + grain).astype(np.uint8)).save(
        path
    )


def fax(gray, path):
    squat = cv2.resize(gray, None, fx=1, fy=98 / 204, interpolation=cv2.INTER_AREA)
    Image.fromarray(squat > 150).save(path, compression="group4", dpi=(204, 98))


def saved(mode="L", **options):
    return lambda gray, path: Image.fromarray(gray).convert(mode).save(path, **options)


FORMS = {
    "exif.jpg": (120, oriented),
    "exif.tif": (120, lambda gray, path: oriented(gray, path, 8)),
    "exif mirrored.png": (120, lambda gray, path: oriented(gray, path, 5)),
    "exif.webp": (100, lambda gray, path: oriented(gray, path, 3)),
    "16 bits.png": (120, lambda gray, path: Image.fromarray(gray * np.uint16(257)).save(path)),
    "12 bits in 16.tif": (120, lambda gray, path: Image.fromarray(gray * np.uint16(16)).save(path)),
    "16-bit colour.tif": (120, lambda gray, path: cv2.imwrite(path, np.dstack([gray * np.uint16(257)] * 3))),
    "transparent.png": (120, transparent),
    "cmyk.jpg": (120, saved("CMYK")),
    "cmyk.tif": (120, saved("CMYK")),
    "wavelets.jp2": (100, saved()),
    "web.avif": (100, saved(speed=10)),
    "palette.gif": (120, saved("P")),
    "fine fax.tif": (200, lambda gray, path: Image.fromarray(gray > 150).save(path, compression="group4")),
    "coarse fax.tif": (204, fax),
    "phone.heic": (100, saved("RGB", enc_params={"preset": "ultrafast"})),
    "pale.png": (120, lambda gray, path: saved()(190 + gray // 4, path)),
    "yellowed.jpg": (120, yellowed),
    "100 dpi tagged 600.jpg": (100, saved(dpi=(600, 600))),
    "600 dpi tagged 72.jpg": (600, saved(dpi=(72, 72))),
    "300 dpi untagged.jpg": (300, saved()),
    "SHOUTED.JPG": (120, saved()),
    "سند 文書 ü.png": (120, saved()),
    "png really.jpg": (120, saved(format="PNG")),
    "scan.pdf": (200, saved(resolution=200)),
    "scan tagged 72.pdf": (200, saved()),
}


@pytest.fixture(scope="module")
def forms(tmp_path_factory):
    folder = tmp_path_factory.mktemp("forms") / "in"
    folder.mkdir()
    read_image(cv2.imencode(".png", scan(0))[1].tobytes())  # Teaches Pillow to write HEIC.
    for seed, (name, (dpi, write)) in enumerate(FORMS.items()):
        write(scan(seed, dpi), folder / name)
    library = Library(folder.parent / "library")
    library.add(folder)
    return folder, library


@pytest.mark.parametrize(("seed", "name"), list(enumerate(FORMS)))
def test_each_form_is_a_page_like_the_clean_one(forms, seed, name):
    _, library = forms
    assert_found(library, scan(seed, 150), f"in/{name}")
    info = library.page(f"in/{name}", 1)
    assert info.aspect == pytest.approx(8.5 / 11, abs=0.003)
    assert np.prod(info.size) < 1.5e6


@pytest.mark.parametrize("name", [name for name in FORMS if not name.endswith(".pdf") and "dpi" not in name])
def test_each_form_is_a_query_like_the_clean_one(library, source_page, tmp_path, name):
    view, truth = photograph(source_page("manual.pdf", 2), span=0.6)
    FORMS[name][1](view, tmp_path / name)
    [spot] = library.locate(tmp_path / name)
    assert (spot.document, spot.page, spot.mirrored) == ("manual.pdf", 2, False)
    assert np.abs(spot.to_frame([0.5, 0.4]) - truth @ [0.5, 0.4, 1]).max() < 2


def test_white_on_black(tmp_path):
    saved()(~scan(0), tmp_path / "board.png")
    library = Library(tmp_path / "library")
    library.add(tmp_path / "board.png")
    assert_found(library, ~scan(0, 150), "board.png")
    assert library.picture("board.png", 1).mean() < 60


def test_every_page_of_a_tiff_but_no_frame_of_an_animation(tmp_path):
    first, *rest = (Image.fromarray(scan(seed)) for seed in range(3))
    first.save(tmp_path / "fax.tiff", save_all=True, append_images=rest, dpi=(110, 110))
    Image.fromarray(scan(3)).save(tmp_path / "moving.gif", save_all=True, append_images=rest)
    library = Library(tmp_path / "library")
    library.add(tmp_path / "fax.tiff", tmp_path / "moving.gif")
    assert [document.pages for document in library.documents()] == [3, 1]
    assert_found(library, scan(2), "fax.tiff", 3)
    assert library.page("fax.tiff", 3).mm == pytest.approx((215.9, 279.4), abs=0.5)
    assert library.page("moving.gif", 1).mm is None


def test_a_newspaper_is_found_from_a_small_part(tmp_path):
    sheet = np.block([[scan(4 * row + column) for column in range(4)] for row in range(3)])
    cv2.imwrite(tmp_path / "news.pgm", sheet)
    library = Library(tmp_path / "library")
    library.add(tmp_path / "news.pgm")
    assert_found(library, sheet, "news.pgm", centre=(0.62, 0.8), span=0.17)


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
def test_too_many_pixels_are_refused_from_the_header(tmp_path):
    (tmp_path / "vast.pgm").write_bytes(b"P5 20000 20000 255 ")
    (tmp_path / "vaster.pgm").write_bytes(b"P5 90000 90000 255 ")
    for name in ("vast.pgm", "vaster.pgm"):
        with pytest.raises(SpotterError, match=f"{name}: .*limit of 300,000,000 pixels"):
            read_image(tmp_path / name)
    with pytest.raises(SpotterError, match="limit of 100 pixels"):
        read_image(b"P5 11 10 255 " + bytes(110), max_pixels=100)


def test_colours_are_blue_green_red(tmp_path):
    Image.new("RGB", (4, 2), (200, 100, 0)).save(tmp_path / "orange.png")
    assert read_colour(tmp_path / "orange.png")[0, 0].tolist() == [0, 100, 200]


def test_arrays_of_any_usual_kind_are_the_same_grey():
    gray = scan(0)[100:200, 100:200]
    ink_on_nothing = np.dstack([gray * 0] * 3 + [~gray])
    for array in (gray[..., None], np.dstack([gray] * 3), gray / 255, gray * np.uint16(257), ink_on_nothing):
        assert np.array_equal(as_gray(array), gray)
    for wrong in (None, np.zeros(5), np.zeros((5, 5, 2)), np.zeros((0, 5))):
        with pytest.raises(SpotterError):
            as_gray(wrong)


def test_stretching_spares_clean_and_blank_pages():
    grain = np.random.default_rng(0).normal(230, 2, (500, 400)).astype(np.uint8)
    for page in (scan(0), ~scan(0), grain):
        assert np.array_equal(stretch_contrast(page), page)
    assert np.abs(stretch_contrast(170 + scan(0) // 4).astype(int) - scan(0)).mean() < 2


@pytest.mark.parametrize("progressive", [False, True])
def test_a_jpeg_may_lack_its_end_marker_but_no_more(tmp_path, progressive):
    Image.fromarray(scan(0)[100:500]).save(tmp_path / "a.jpg", progressive=progressive)
    data = (tmp_path / "a.jpg").read_bytes()
    for cut in (1, 2):
        assert np.array_equal(read_image(data[:-cut]), read_image(data))
    for cut in (300, len(data) // 2):
        with pytest.raises(SpotterError, match="damaged"):
            read_image(data[:-cut])


@pytest.mark.parametrize("turns", [0, 1])
def test_any_part_of_a_very_long_screenshot_is_found(tmp_path, turns):
    parts = [scan(seed, 160)[150:1650, 140:1220] for seed in range(16)]
    Image.fromarray(np.rot90(np.vstack(parts), turns)).save(tmp_path / "long.png", compress_level=1)
    with Library(tmp_path / "library") as library:
        library.add(tmp_path / "long.png")
        assert min(library.page("long.png", 1).size) > 700
        for part in (0, 7, 15):
            [spot] = library.locate(photograph(parts[part], span=1)[0])
            assert spot.to_page((480, 360))[1 - turns] == pytest.approx((part + 0.42) / 16, abs=1e-3)
