"""index, info, check, locate and remove, as a user meets them."""

import json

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
        f"{tmp_path}/in/bad.pdf: not a PDF, or a damaged one",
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
    assert ("a.pdf: No such file" if command == "index" else "lib: no such library") in error


def test_a_name_cannot_forge_a_line(spotter, tmp_path):
    write_scan(tmp_path / "a\nadded \x1b[2J.png", 0)
    assert spotter("index", "lib", "a\nadded \x1b[2J.png")[1] == "added a\\nadded \\x1b[2J.png (1 page)\n"


def test_indexing_a_pdf_loads_only_what_it_needs(tmp_path):
    script = """
import sys, spotter.cli, spotter.store.processes as processes
spotter.cli.main(sys.argv[1:])
print(*sys.modules)
print(*processes.isolated(eval, "list(__import__('sys').modules)"))
"""
    run = python("-c", script, "index", tmp_path / "lib", write_book(tmp_path / "a.pdf", [0]))
    parent, helper = (set(line.split()) for line in run.stdout.splitlines()[-2:])
    assert not parent & {"pypdfium2", "PIL", "distributed", "rich", "spotter.methods"}
    assert helper & {"pypdfium2", "numba"} == {"pypdfium2"}
