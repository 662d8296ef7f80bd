"""index, info, check, locate and remove, as a user meets them."""

import json
import os
import re
import shutil

import cv2
import pytest

from spotter.cli import main
from tests import pages
from tests.store.samples import photograph, python, scan, write_book, write_scan


@pytest.fixture
def spotter(capsys, caplog, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*words):
        caplog.clear()
        status = main(list(map(str, words)))
        out, errors = capsys.readouterr()
        return status, out, [m for m in caplog.messages if "compiling" not in m] + errors.splitlines()

    return run


def test_the_life_of_a_library(spotter, tmp_path):
    write_book(tmp_path / "in" / "book.pdf", [0, 1])
    pages.write_pdf(tmp_path / "in" / "blank.pdf", [pages.blank()] * 2)
    (tmp_path / "in" / "bad.pdf").write_text("no PDF")
    status, out, errors = spotter("index", "lib", "in")
    assert (status, out) == (1, "added in/blank.pdf (2 pages)\nadded in/book.pdf (2 pages)\n")
    assert errors == [
        f"{tmp_path / 'in' / 'bad.pdf'}: not a PDF, or a damaged one",
        "in/blank.pdf: too bare to be recognised: pages 1-2",
        "2 added, 1 failed; lib has 4 pages",
    ]
    (tmp_path / "in" / "bad.pdf").unlink()
    assert spotter("index", "lib", "in") == (0, "", ["2 unchanged; lib has 4 pages"])
    info = json.loads(spotter("info", "lib", "--json")[1])
    assert (info["pages"], info["method"], len(info["documents"])) == (4, "cells", 2)
    assert info["bare_pages"] == [{"document": "in/blank.pdf", "page": page} for page in (1, 2)]
    assert info["bytes"] == sum(file.stat().st_size for file in (tmp_path / "lib").iterdir())
    assert "in/blank.pdf: pages 1-2" in spotter("info", "lib")[1]
    assert spotter("remove", "lib", "in/blank.pdf") == (0, "removed in/blank.pdf\n", [])
    assert spotter("check", "lib") == (0, "lib: 2 pages, all checksums right\n", [])
    [table] = (tmp_path / "lib").glob("*.table")
    table.write_bytes(table.read_bytes()[:-1] + b"\xaa")
    assert spotter("check", "lib") == (1, "", [f"{table}: damaged (wrong checksum)"])


def test_locate_answers_in_order_past_a_bad_image(spotter, library_path, source_page):
    cv2.imwrite("known.jpg", photograph(source_page("manual.pdf", 3))[0])
    cv2.imwrite("other.jpg", photograph(scan(0))[0])
    status, out, errors = spotter("locate", library_path, "other.jpg", "absent.jpg", "known.jpg", "--json")
    other, known = map(json.loads, out.splitlines())
    assert (status, errors) == (1, ["absent.jpg: No such file or directory"])
    assert (other["source"], other["spots"], known["size"]) == ("other.jpg", [], [960, 720])
    assert [(spot["document"], spot["page"]) for spot in known["spots"]] == [("manual.pdf", 3)]
    status, out, _ = spotter("locate", library_path, "known.jpg", "other.jpg")
    assert status == 0
    assert out.startswith("known.jpg: manual.pdf page 3 (")
    assert out.endswith("\nother.jpg: no page\n")


@pytest.mark.parametrize("words", ["info", "check", "remove a.pdf", "locate a.jpg", "index a.pdf"])
def test_a_slip_gets_one_line_and_makes_no_library(spotter, tmp_path, words):
    command, *rest = words.split()
    status, out, [error] = spotter(command, "lib", *rest)
    assert (status, out, list(tmp_path.iterdir())) == (1, "", [])
    assert re.search(
        "a.pdf: .*(No such file|not found|cannot find)" if command == "index" else "lib: no such library",
        error,
    )


@pytest.mark.skipif(os.name != "posix", reason="Windows has no such names")
def test_a_name_cannot_forge_a_line(spotter, tmp_path):
    write_scan(tmp_path / "a\nadded \x1b[2J.png", 0)
    assert spotter("index", "lib", "a\nadded \x1b[2J.png")[1] == "added a\\nadded \\x1b[2J.png (1 page)\n"


def test_no_message_can_forge_a_line_and_pipes_carry_any_script(library_path, tmp_path):
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    for words in (["watch", library_path], ["remove", library_path], ["index", tmp_path / "lib"]):
        run = python("-m", "spotter", *words, "写\n\x1b[2J", env=environment)
        [line] = [line for line in run.stderr.splitlines() if "compiling" not in line]
        assert run.returncode == 1 and "写\\n\\x1b[2J" in line


def test_a_first_run_that_fails_leaves_nothing(spotter, tmp_path):
    (tmp_path / "talk.mp4").write_bytes(b"\0\0\0 ftypisom")
    (tmp_path / "empty").mkdir()
    status, _, [error] = spotter("index", "lib", "talk.mp4")
    assert status == 1 and "a video, not a document" in error
    assert spotter("index", "empty", "talk.mp4", "--ocr", "no-such")[0] != 0
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["empty", "talk.mp4"]


def test_office_files_are_counted_with_a_way_to_convert_them(spotter, tmp_path):
    write_scan(tmp_path / "in" / "a.png", 0)
    for name in ("a.docx", "b.DOCX", "c.pptx", "d.epub", "~$a.docx"):
        (tmp_path / "in" / name).write_bytes(b"PK")
    status, _, [office, books, _] = spotter("index", "lib", "in")
    assert status == 0 and "2 .docx, 1 .pptx" in office and "soffice" in office and "1 .epub" in books
    assert "soffice --convert-to pdf" in spotter("index", "lib", "in/a.docx")[2][0]


def test_folders_of_one_name_are_told_apart_by_their_parents(spotter, tmp_path):
    for seed in (3, 4):
        write_scan(tmp_path / f"202{seed}" / "scans" / "1.png", seed)
    both = "2023/scans", "2024/scans"
    assert spotter("index", "lib", *both)[1].split()[1::4] == ["2023/scans/1.png", "2024/scans/1.png"]
    assert spotter("index", "lib", both[1]) == (0, "", ["1 unchanged; lib has 2 pages"])
    spotter("index", "other", both[0])
    assert "index both folders in one command" in spotter("index", "other", both[1])[2][0]
    assert spotter("index", "other", *both)[:2] == (0, "added 2024/scans/1.png (1 page)\n")


@pytest.mark.parametrize("move", [shutil.move, shutil.copytree])
def test_a_project_that_moves_with_its_library_takes_its_own_edits(spotter, tmp_path, move):
    write_book(tmp_path / "old" / "docs" / "a.pdf", [0])
    spotter("index", "old/lib", "old/docs")
    move(tmp_path / "old", tmp_path / "new")
    write_book(tmp_path / "new" / "docs" / "a.pdf", [0, 1])
    assert spotter("index", "new/lib", "new/docs")[:2] == (0, "updated docs/a.pdf (2 pages)\n")


def test_remove_refuses_a_word_that_means_two_documents(spotter, tmp_path, monkeypatch):
    spotter(
        "index", "lib", write_book(tmp_path / "a.pdf", [0]), write_book(tmp_path / "in/a.pdf", [1]).parent
    )
    monkeypatch.chdir("in")
    status, out, [error] = spotter("remove", "../lib", "a.pdf")
    assert (status, out) == (1, "") and "could mean a.pdf (from" in error and "or in/a.pdf (from" in error
    assert spotter("remove", "../lib", "../a.pdf")[1] == "removed a.pdf\n"


def test_a_removal_that_has_happened_is_no_error(spotter, tmp_path):
    spotter("index", "lib", write_book(tmp_path / "a.pdf", [0]), write_book(tmp_path / "b.pdf", [1]))
    [table] = (tmp_path / "lib").glob("*.table")
    table.write_bytes(table.read_bytes()[:-1] + b"\xaa")
    status, out, [warning] = spotter("remove", "lib", "a.pdf")
    assert (status, out) == (0, "removed a.pdf\n") and "wrong checksum" in warning


def test_indexing_a_pdf_loads_only_what_it_needs(tmp_path):
    script = """
import sys, spotter.cli, spotter.core.processes as processes
spotter.cli.main(sys.argv[1:])
print(*sys.modules)
print(*processes.isolated(eval, "list(__import__('sys').modules)"))
"""
    run = python("-c", script, "index", tmp_path / "lib", write_book(tmp_path / "a.pdf", [0]))
    parent, helper = (set(line.split()) for line in run.stdout.splitlines()[-2:])
    assert not parent & {"pypdfium2", "PIL", "distributed", "rich", "spotter.methods"}
    assert helper & {"pypdfium2", "numba"} == {"pypdfium2"}
