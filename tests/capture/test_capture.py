"""`--capture` and `--chapters`."""

import io
import os
import shutil
import signal
import subprocess
import sys
import tracemalloc
from dataclasses import replace

import av
import cv2
import numpy as np
import pypdfium2
import pytest

from spotter import Library, Spotter
from spotter.capture.lesson import Lesson
from spotter.capture.pdf import Page, image_object, write_pdf
from spotter.cli import main
from spotter.documents.words import Word
from spotter.evaluation.camera import Sheet
from spotter.evaluation.simulation.lessons import PENS, Stroke, lesson, score, written
from streams.writer import VideoWriter
from tests import pages
from tests.desks import STAND, bare_desk, colour, shot
from tools.servers import until

VIEW = replace(STAND, size=(880, 1080))
FORM = colour(pages.form(0), 200)


def scribbles(seed, rows, pen=PENS[0]):
    """A few loops in each of these rows of the form."""
    rng, turns = np.random.default_rng(seed), np.linspace(0, 1, 60)[:, None]
    starts = [(x + rng.uniform(0, 0.05), 0.15 + row * 40 / 792) for row in rows for x in (0.15, 0.35, 0.55)]
    loops = (0.006 * np.sin(turns * rng.uniform(15, 30, 2) + rng.uniform(0, 6, 2)) for _ in starts)
    return [Stroke(start + turns * (0.1, 0) + loop, pen) for start, loop in zip(starts, loops, strict=True)]


def filmed(strokes, page=FORM):
    return shot([Sheet(written(page, strokes))], inches=12.5, roll=2, view=VIEW).image


def opened(pdf):
    """Each page's picture and text."""
    with pypdfium2.PdfDocument(pdf) as document:
        drawn = [
            (page.render(200 / 72).to_numpy()[..., :3].copy(), page.get_textpage().get_text_range())
            for page in document
        ]
    return [(cv2.resize(picture, FORM.shape[1::-1]), text) for picture, text in drawn]


def captured(library, frames):
    spotter, kept = Spotter(library, pointer=True), Lesson(library)
    for number, frame in enumerate(frames):
        kept.update(frame, spotter.update(frame, number / 5), number / 5)
    kept.write(file := io.BytesIO())
    kept.close()
    return [picture for picture, _ in opened(file.getvalue())]


def test_a_lesson_keeps_its_strokes_in_colour_and_loses_the_hand_and_what_was_rubbed_out(tmp_path):
    with Library(tmp_path / "library") as library:
        library.add(original := pages.write_pdf(tmp_path / "form.pdf", [pages.form(0)]))
    original.unlink()
    strokes, mistake = scribbles(0, (2, 5)) + scribbles(1, (9,), PENS[1]), scribbles(2, (0,))[:1]
    with VideoWriter(tmp_path / "lesson.mp4", 5, crf=18) as writer:
        for frame in lesson(FORM, strokes, VIEW, np.random.default_rng(0), rubbed_out=mistake, frames=14):
            writer.write(frame)
    pdf, vtt, film = (tmp_path / f"out.{kind}" for kind in ("pdf", "vtt", "mp4"))
    words = "watch", library.path, writer.path, "--capture", pdf, "--chapters", vtt, "--record", film
    assert main(list(map(str, words))) == 0
    ((picture, text),) = opened(pdf)
    found, stray = score(picture, FORM, strokes)
    assert all(found) and stray < 0.001 and not any(score(picture, FORM, mistake).found)
    for stroke, channel in (strokes[0], 0), (strokes[-1], 2):
        assert (
            picture[tuple((stroke.points * FORM.shape[1::-1]).astype(int).T[::-1])].mean(axis=0).argmax()
            == channel
        )
    assert text.split() == opened(pages.pdf_bytes([pages.form(0)]))[0][1].split()
    assert vtt.read_text().endswith("1\n00:00:00.000 --> 00:00:03.400\nform.pdf, page 1\n")
    with av.open(film) as video:
        assert [each["metadata"]["title"] for each in video.chapters()] == ["form.pdf, page 1"]


def test_two_copies_are_two_pages_and_one_that_returns_is_not_a_third(library):
    first, second, more = scribbles(0, (1, 3)), scribbles(1, (1, 3)), scribbles(2, (7,))
    away = [cv2.resize(bare_desk(), VIEW.size)] * 3
    one, other = captured(
        library, [filmed(first)] * 3 + [filmed(second)] * 3 + away + [filmed(first + more)] * 3
    )
    for picture, strokes in (one, first + more), (other, second):
        found, stray = score(picture, FORM, strokes)
        assert all(found) and stray < 0.0002


def test_a_highlighter_is_kept_but_not_a_pen_that_lies_there_and_glare_rubs_nothing_out(library):
    marker = Stroke(np.linspace((0.2, 0.95), (0.6, 0.95), 20), (90, 250, 255), 0.2)
    pen = Stroke(np.linspace((0.3, 0.04), (0.8, 0.04), 20), (40, 40, 40), 0.35)
    strokes = [*scribbles(0, (4,)), marker]
    frame = filmed([*strokes, pen])
    glare = cv2.blur(cv2.circle(np.zeros_like(frame), (330, 400), 110, (255,) * 3, -1), (61, 61))
    dazzled = cv2.add(frame, cv2.multiply(~frame, glare, scale=1 / 255))
    (picture,) = captured(library, [frame] * 2 + [dazzled] * 4)
    found, stray = score(picture, FORM, strokes)
    assert all(found) and stray < 0.0002
    assert picture[2090, 680, 0] < 150 < 230 < picture[2090, 680, 2]


def test_memory_does_not_grow_with_the_number_of_copies(library):
    frames = [filmed(scribbles(seed, (1, 3))) for seed in range(5)]
    spots, kept, held = library.locate(frames[0]), Lesson(library), []
    tracemalloc.start()
    for number, frame in enumerate(frames):
        kept.update(frame, spots, number, is_photograph=True)
        held.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert kept.write(io.BytesIO()) == 5 and held[-1] - held[1] < 50_000
    kept.close()


def test_photographs_give_their_pages_in_the_order_given(library_path, tmp_path):
    prose, strokes = colour(pages.prose(1), 200), scribbles(0, (2,))
    for name, picture in {"a": filmed(strokes), "b": filmed([], prose)}.items():
        cv2.imwrite(str(tmp_path / f"{name}.jpg"), picture)
    words = "watch", library_path, tmp_path / "b.jpg", tmp_path / "a.jpg", "--capture", tmp_path / "out.pdf"
    assert main(list(map(str, words))) == 0
    (first, _), (second, _) = opened(tmp_path / "out.pdf")
    assert score(first, prose, []).stray < 0.0002 and all(score(second, FORM, strokes).found)


def test_any_script_is_searchable_where_it_stands():
    texts = ["naïve)\\(", "Привет", "שלום", "".join(map(chr, range(0x4E00, 0x4E70)))]
    words = [Word(text, (0.1, n / 10, 0.9, n / 10 + 0.02), n, n) for n, text in enumerate(texts, 1)]
    write_pdf(file := io.BytesIO(), [Page(">> (x", (600, 800), image_object(FORM[:9, :9]), words, None)])
    with pypdfium2.PdfDocument(file.getvalue()) as document:
        page = document[0].get_textpage()
        assert page.get_text_range().split() == texts
        assert page.get_text_bounded(0, 615, 600, 645).strip() == "Привет"
        assert [mark.get_title() for mark in document.get_toc()] == [">> (x"]


@pytest.mark.parametrize("flag", ["--capture", "--chapters"])
def test_another_file_is_not_overwritten(library_path, documents, tmp_path, flag, capsys):
    path = shutil.copy(documents / "manual.pdf", tmp_path)
    assert main(["watch", str(library_path), "clip.mp4", flag, path]) == 1
    assert "exists, and is not a" in capsys.readouterr().err


@pytest.mark.skipif(os.name != "posix", reason="signals are POSIX's")
@pytest.mark.parametrize(("number", "seconds"), [(signal.SIGINT, 600), (9, 0.2)])
def test_the_pdf_survives_ctrl_c_and_a_kill(library_path, tmp_path, number, seconds):
    strokes, pdf, results = scribbles(0, (2,)), tmp_path / "out.pdf", tmp_path / "results"
    cv2.imwrite(str(tmp_path / "a.jpg"), filmed(strokes))
    code = "import spotter.cli as cli, spotter.live.sinks.capture as sink\n"
    code += f"sink._SAVE_SECONDS = {seconds}; exit(cli.main())"
    words = "watch", library_path, tmp_path / "a.jpg", "--loop", "--capture", pdf, "--jsonl", results
    with subprocess.Popen(
        [sys.executable, "-c", code, *map(str, words)], stderr=subprocess.DEVNULL
    ) as process:
        try:
            until(lambda: pdf.exists() or (number != 9 and results.exists() and results.stat().st_size))
        finally:
            process.send_signal(number)
    assert process.returncode == (-9 if number == 9 else 0)
    ((picture, _),) = opened(pdf)
    assert all(score(picture, FORM, strokes).found)
