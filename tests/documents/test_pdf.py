"""PDFs of every shape, and their words, links, labels and pictures."""

import shutil

import cv2
import numpy as np
import pypdfium2
import pytest
from PIL import Image
from reportlab.lib.colors import Color
from reportlab.pdfbase import cidfonts, pdfmetrics
from reportlab.pdfgen.canvas import Canvas

from spotter import Library, SpotterError
from spotter.documents.words import join
from tests import pages
from tests.store.samples import assert_found, scan, write_book

PARAGRAPHS = [
    "The first paragraph runs over a hyphen- ated word and on to its third line.",
    "Another follows.",
]


def draw_article(canvas):
    lines = {
        700: "The first paragraph runs over a hyphen-",
        686: "ated word and on",
        672: "to its third line.",
    }
    for y, line in (
        lines | {640: PARAGRAPHS[1], 400: "Linked", 300: "See www.example.org/a.", 20: "Foot"}
    ).items():
        canvas.drawString(100, y, line)
    canvas.linkURL("https://example.com/?q=1", (100, 396, 140, 412))
    canvas.linkAbsolute("", "end", (100, 636, 200, 652))
    canvas.addPageLabel(0, "ROMAN_LOWER", 4)
    canvas.showPage()
    canvas.bookmarkPage("end")
    canvas.setFillColorRGB(0.1, 0.5, 0.2)
    canvas.rect(0, 0, 612, 792, fill=1)
    canvas.setFillColorRGB(0.8, 0, 0)
    canvas.rect(0, 0, 306, 200, fill=1)


def reshaped(source, path, changes):
    with pypdfium2.PdfDocument(source) as document:
        for page, (rotation, crop) in zip(document, changes, strict=False):
            page.set_rotation(rotation)
            if crop:
                page.set_cropbox(*crop)
        document.save(path)
    return path


def shown(path, page, dpi=150):
    with pypdfium2.PdfDocument(path) as document:
        return np.array(document[page - 1].render(dpi / 72, grayscale=True).to_pil())


def indexed(path, **options):
    library = Library(path.parent / "library")
    library.add(path, **options)
    return library


@pytest.fixture
def article(tmp_path):
    return pages.write_pdf(tmp_path / "article.pdf", [draw_article])


def test_rotated_and_cropped_pages_are_placed_as_displayed(tmp_path):
    changes = [(90, None), (180, (40, 200, 560, 740)), (270, (60, 60, 600, 700)), (0, (100, 300, 500, 700))]
    path = reshaped(write_book(tmp_path / "plain.pdf", range(4)), tmp_path / "book.pdf", changes)
    library = indexed(path)
    for page in range(1, 5):
        assert_found(library, shown(path, page), "book.pdf", page)
    assert library.page("book.pdf", 1).mm == (279.4, 215.9)
    assert library.page("book.pdf", 4).mm == (141.11, 141.11)


def test_mixed_sizes_slides_and_a_poster(tmp_path):
    canvas = Canvas(str(tmp_path / "mixed.pdf"))
    for seed, (size, scale) in enumerate([((306, 396), 0.5), ((960, 540), 1.6)]):
        canvas.setPageSize(size)
        canvas.scale(scale, scale)
        pages.prose(seed)(canvas)
        canvas.showPage()
    canvas.setPageSize((2384, 3370))
    for tile in range(16):
        canvas.saveState()
        canvas.translate(tile % 4 * 590, tile // 4 * 830)
        pages.prose(10 + tile)(canvas)
        canvas.restoreState()
    canvas.save()
    library = indexed(tmp_path / "mixed.pdf")
    assert_found(library, shown(tmp_path / "mixed.pdf", 1, 300), "mixed.pdf", 1)
    assert_found(library, shown(tmp_path / "mixed.pdf", 2), "mixed.pdf", 2)
    assert_found(
        library, shown(tmp_path / "mixed.pdf", 3, 110), "mixed.pdf", 3, centre=(0.37, 0.65), span=0.17
    )


def test_a_scan_past_the_pixel_limit_is_refused(tmp_path):
    Image.new("L", (12345, 1235)).save(path := tmp_path / "vast.pdf")
    path.write_bytes(path.read_bytes().replace(b"Height 1235\n", b"Height 99999"))
    with pytest.raises(SpotterError, match=r"vast\.pdf: 12345x99999 is larger than the limit"):
        indexed(path)


def test_words_lines_paragraphs_links_and_labels(article):
    library = indexed(article)
    found = library.words("article.pdf", 1)
    assert [join(w for w in found.words if w.paragraph == n) for n in (0, 1)] == PARAGRAPHS
    assert [word.text for word in found.words if word.line == 1] == ["ated", "word", "and", "on"]
    assert [(link.url, link.page) for link in found.links] == [
        ("https://example.com/?q=1", None),
        (None, 2),
        ("https://www.example.org/a", None),
    ]
    assert found.links[0].box == pytest.approx((100 / 612, 380 / 792, 140 / 612, 396 / 792), abs=1e-4)
    assert [library.page("article.pdf", page).label for page in (1, 2)] == ["iv", "v"]
    assert library.words("article.pdf", 2).words == ()


@pytest.mark.parametrize("rotation", [0, 90, 180, 270])
def test_word_boxes_hold_the_ink_on_rotated_and_cropped_pages(article, rotation):
    library = indexed(reshaped(article, article.with_name("turned.pdf"), [(rotation, (60, 250, 400, 750))]))
    found = library.words("turned.pdf", 1)
    ink = library.picture("turned.pdf", 1)[..., 0] < 128
    covered = np.zeros_like(ink)
    for word in found.words:
        left, top, right, bottom = np.rint(np.multiply(word.box, ink.shape[::-1] * 2)).astype(int)
        assert ink[top:bottom, left:right].mean() > 0.05
        covered[top - 1 : bottom + 1, left - 1 : right + 1] = True
    assert not (ink & ~covered).any()
    assert join(found.words) == " ".join([*PARAGRAPHS, "Linked See www.example.org/a."])
    assert [word.paragraph for word in found.words] == [0] * 15 + [1, 1, 2, 3, 3]


@pytest.mark.parametrize("rotation", [0, 90, 270])
@pytest.mark.parametrize("angle", [90, 270])
def test_text_drawn_sideways_is_read_in_order(tmp_path, angle, rotation):
    def draw(canvas):
        canvas.translate(300, 400)
        canvas.rotate(angle)
        for line, text in enumerate(["one two", "three four", "five six"]):
            canvas.drawString(0, -14 * line, text)

    path = reshaped(pages.write_pdf(tmp_path / "drawn.pdf", [draw]), tmp_path / "a.pdf", [(rotation, None)])
    words = indexed(path).words("a.pdf", 1).words
    assert (join(words), [word.line for word in words]) == ("one two three four five six", [0, 0, 1, 1, 2, 2])


def test_japanese_is_split_into_words_and_joined_without_spaces(tmp_path):
    def draw(canvas):
        pdfmetrics.registerFont(cidfonts.UnicodeCIDFont("HeiseiMin-W3"))
        canvas.setFont("HeiseiMin-W3", 14)
        canvas.drawString(100, 700, "本を読み、カメラで探す。")

    words = indexed(pages.write_pdf(tmp_path / "本.pdf", [draw])).words("本.pdf", 1).words
    assert [word.text for word in words] == ["本を", "読み、", "カメラ", "で", "探す。"]
    assert join(words) == "本を読み、カメラで探す。"


def test_a_filled_field_is_drawn_as_it_prints(tmp_path):
    def draw(canvas):
        white, black = Color(1, 1, 1), Color(0, 0, 0)
        canvas.acroForm.textfield(
            value="FILLED", x=99, y=600, borderWidth=0, fillColor=white, textColor=black
        )

    picture = indexed(pages.write_pdf(tmp_path / "form.pdf", [draw])).picture("form.pdf", 1, sharp=True)
    assert 200 < (picture[..., 0] < 250).sum() < 4000
    assert np.ptp(picture, axis=2).mean() < 0.05


def test_pictures_keep_their_colours_and_need_no_original(article):
    library = indexed(article)
    sharp = library.picture("article.pdf", 1, side=2000, sharp=True)
    stored = library.picture("article.pdf", 1, side=2000)
    assert sharp.shape == stored.shape == (2000, 1545, 3)
    assert cv2.Laplacian(sharp, cv2.CV_32F).std() > 1.5 * cv2.Laplacian(stored, cv2.CV_32F).std()
    write_book(article, [0])
    assert np.array_equal(library.picture("article.pdf", 1, side=2000, sharp=True), stored)
    article.unlink()
    cover = library.picture("article.pdf", 2, side=400, sharp=True)
    assert cover[100, 200].tolist() == pytest.approx([51, 127, 25], abs=14)
    assert cover[370, 50].tolist() == pytest.approx([0, 0, 204], abs=14)


@pytest.mark.skipif(not shutil.which("tesseract"), reason="needs Tesseract")
def test_ocr_gives_a_scan_the_words_of_its_original(tmp_path):
    library = indexed(write_book(tmp_path / "original.pdf", [0]))
    Image.fromarray(scan(0, 200)[:700]).save(tmp_path / "scan.pdf", resolution=200)
    library.add(tmp_path / "scan.pdf")
    assert library.words("scan.pdf", 1).words == ()
    assert library.add(tmp_path / "scan.pdf", ocr="eng") == ["scan.pdf"]
    assert library.add(tmp_path / "scan.pdf", ocr="eng") == library.add(tmp_path / "scan.pdf") == []
    true, read = library.words("original.pdf", 1).words, library.words("scan.pdf", 1).words
    scale = [1, 700 / 2200] * 2
    right = [
        any(t.text == r.text and np.allclose(np.multiply(r.box, scale), t.box, atol=0.008) for t in true)
        for r in read
    ]
    assert len(read) > 50
    assert np.mean(right) > 0.8
    with pytest.raises(SpotterError, match=r"only these languages: .*eng"):
        library.add(tmp_path / "scan.pdf", ocr="klingon")


@pytest.mark.skipif(not shutil.which("tesseract"), reason="needs Tesseract")
@pytest.mark.parametrize("turns", [0, 1, 2])
def test_ocr_reads_a_scan_any_way_up_and_keeps_its_paragraphs(tmp_path, turns):
    sentence = "The quick brown fox jumps over the lazy dog while the farmer sleeps in his chair"

    def draw(canvas):
        canvas.setFont("Times-Roman", 12)
        for paragraph in range(3):
            for line in range(5):
                canvas.drawString(
                    72, 720 - 100 * paragraph - 14 * line, sentence if line < 4 else "until noon."
                )

    Image.fromarray(np.rot90(pages.render(draw, 200)[:1100], turns)).save(tmp_path / "scan.png")
    with Library(tmp_path / "library") as library:
        library.add(tmp_path / "scan.png", ocr="eng")
        words = library.words("scan.png", 1).words
    assert join(words).count(sentence) >= 10
    assert (words[-1].line, words[-1].paragraph) == (14, 2)


def test_a_page_with_a_unit_of_its_own_has_its_true_size(tmp_path):
    data = pages.pdf_bytes([pages.prose(100), pages.prose(101)])
    before, _, after = data.rpartition(b"/Rotate 0 /Trans <<\n\n>>")
    (tmp_path / "plan.pdf").write_bytes(before + b"/UserUnit 2.5".ljust(23) + after)
    library = indexed(tmp_path / "plan.pdf")
    assert [library.page("plan.pdf", page).mm for page in (1, 2)] == [(215.9, 279.4), (539.75, 698.5)]


def test_a_page_is_kept_as_it_prints(tmp_path):
    canvas = Canvas(str(tmp_path / "marked.pdf"), pagesize=(400, 100))
    for place, flags in enumerate(("", "print noview", "print")):
        options = {"fillColor": Color(0, 0, 0), "annotationFlags": flags, "width": 80, "height": 80}
        canvas.acroForm.textfield(x=10 + 100 * place, y=10, **options)
    canvas.showPage()
    canvas.save()
    picture = indexed(tmp_path / "marked.pdf").picture("marked.pdf", 1, 400)
    assert (picture[50, 50::100, 0] < 128).tolist() == [False, True, True, False]
