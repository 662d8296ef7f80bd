"""Adding, changing and removing documents."""

import os
import random
import shutil
import sys
import threading

import numpy as np
import pytest
from reportlab.pdfgen.canvas import Canvas

from spotter import Library, SpotterError
from spotter.errors import Missing
from spotter.features.default import Cells
from spotter.features.method import MAX_TABLE_PAGES
from spotter.indexing import preparing
from spotter.store import compaction as merging
from spotter.store import writer
from tests import pages
from tests.store.samples import answer, names, python, scan, write_book, write_scan


@pytest.fixture
def fresh(tmp_path):
    with Library(tmp_path / "library") as library:
        yield library


def test_an_empty_library_answers_nothing(fresh):
    assert (fresh.documents(), answer(fresh, 0), fresh.check()) == ([], [], [])


def test_folders_give_names_and_litter_is_passed_over(tmp_path):
    folder = tmp_path / "my docs"
    for name in ("a.PNG", "deep/b.png", ".hidden.png", ".git/c.png", "__MACOSX/d.png", "notes.txt"):
        write_scan(folder / name, 0)
    if os.name == "posix":
        (folder / "deep" / "loop").symlink_to(folder)
    library = Library(folder / "inside.spotter")
    write_scan(library.cache_folder("pictures") / "e.png", 0)
    assert library.add(f"{folder}/") == ["my docs/a.PNG", "my docs/deep/b.png"]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_a_name_that_is_not_utf8(fresh, tmp_path):
    path = write_book(tmp_path / os.fsdecode(b"caf\xe9.pdf"), [0])
    assert fresh.add(path) == ["caf\\xe9.pdf"]
    assert fresh.add(path) == []
    assert fresh.remove(path.name) == ["caf\\xe9.pdf"]


def test_unchanged_files_are_not_read_again(fresh, tmp_path, monkeypatch):
    path = write_scan(tmp_path / "here" / "a.png", 0)
    fresh.add(path)
    before = fresh.snapshot()
    monkeypatch.setattr(preparing, "Reader", None)
    moved = shutil.move(path, tmp_path)
    assert fresh.add(moved) == []
    assert fresh.documents()[0].source == moved
    monkeypatch.setattr(preparing, "content_hash", None)
    assert fresh.add(moved, moved) == []
    assert fresh.snapshot() is before


def test_a_changed_file_replaces_itself_under_new_ids(fresh, tmp_path):
    path = write_book(tmp_path / "book.pdf", [0, 1])
    fresh.add(path)
    fresh.add(write_book(path, [2, 0]))
    assert [answer(fresh, seed) for seed in range(3)] == [[("book.pdf", 2)], [], [("book.pdf", 1)]]
    assert fresh.snapshot().ids().tolist() == [2, 3]


def test_a_file_that_goes_bad_keeps_its_pages(fresh, tmp_path):
    fresh.add(path := write_book(tmp_path / "book.pdf", [0]))
    path.write_bytes(path.read_bytes()[:200])
    with pytest.raises(SpotterError, match="damaged"):
        fresh.add(path)
    assert answer(fresh, 0) == [("book.pdf", 1)]


def test_a_namesake_never_replaces_silently(fresh, tmp_path):
    one, two = write_scan(tmp_path / "one" / "a.png", 0), write_scan(tmp_path / "two" / "a.png", 1)
    for paths in ([one, two], [two]):
        with pytest.raises(SpotterError, match=r"two.a.png: .*another a.png, from .*one.a.png"):
            fresh.add(*paths)
        assert (answer(fresh, 0), answer(fresh, 1)) == ([("a.png", 1)], [])
    fresh.add(two, replace=True)
    assert (answer(fresh, 0), answer(fresh, 1)) == ([], [("a.png", 1)])


def test_bad_files_are_named_and_cost_nothing(fresh, tmp_path):
    folder = tmp_path / "in"
    good = write_scan(folder / "good.png", 0)
    (folder / "cut.png").write_bytes(good.read_bytes()[:9000])
    (folder / "empty.jpg").touch()
    (folder / "text.pdf").write_text("no PDF")
    canvas = Canvas(str(folder / "locked.pdf"), encrypt="secret")
    canvas.showPage()
    canvas.save()
    with pytest.raises(SpotterError) as raised:
        fresh.add(folder, tmp_path / "absent.pdf")
    for cause in (
        "cut.png: damaged image",
        "empty.jpg: the file is empty",
        "locked.pdf: the PDF is password-protected",
        "text.pdf: not a PDF",
        "absent.pdf: " + "No such file" * (os.name == "posix"),
    ):
        assert cause in str(raised.value)
    assert names(fresh) == ["in/good.png"]


def test_a_failure_midway_leaves_no_page_behind(fresh, tmp_path, monkeypatch):
    def prepare(sheet, method, ocr, original=preparing.prepare_page):
        if not sheet.words:
            raise ValueError("odd page")
        return original(sheet, method, ocr)

    monkeypatch.setattr(preparing, "prepare_page", prepare)
    monkeypatch.setattr(writer, "_BATCH_PAGES", 4)
    bad = pages.write_pdf(tmp_path / "bad.pdf", [pages.prose(101)] * 9 + [pages.blank()] * 9)
    with pytest.raises(SpotterError, match=r"bad.pdf: page 10: ValueError: odd page$"):
        fresh.add(write_book(tmp_path / "a.pdf", [0]), bad, write_book(tmp_path / "z.pdf", [2]))
    assert [answer(fresh, seed) for seed in range(3)] == [[("a.pdf", 1)], [], [("z.pdf", 1)]]
    assert fresh.check() == []


def test_bare_pages_are_listed(library):
    assert library.bare_pages() == [("sheets.pdf", 3)]


def test_removing_is_all_or_nothing_and_frees_the_space(fresh, tmp_path):
    fresh.add(write_scan(tmp_path / "in" / "a.png", 0).parent, write_book(tmp_path / "book.pdf", range(1, 9)))
    before = fresh.size().total
    with pytest.raises(Missing, match=r"did you mean in/a.png"):
        fresh.remove("book.pdf", "a.png")
    assert fresh.remove("book.pdf", tmp_path / "book.pdf") == ["book.pdf"]
    assert (names(fresh), answer(fresh, 1)) == (["in/a.png"], [])
    assert fresh.size().total < before - 8 * 70_000


@pytest.mark.parametrize("seed", range(3))
def test_any_order_of_changes_answers_like_a_fresh_build(fresh, tmp_path, seed, monkeypatch):
    monkeypatch.setattr(merging, "_TINY", 1)
    monkeypatch.setattr(merging, "_STEEP", 1)
    rng, held = random.Random(seed), {}
    for _ in range(14):
        path = tmp_path / f"{rng.randrange(5)}.pdf"
        if path in held and rng.random() < 0.5:
            fresh.remove(path.name)
            del held[path]
        else:
            held[path] = rng.sample(range(8), rng.randint(1, 3))
            fresh.add(write_book(path, held[path]), replace=True)
    rebuilt = Library(tmp_path / "rebuilt")
    rebuilt.add(*held)
    for page in range(8):
        truth = sorted((path.name, seeds.index(page) + 1) for path, seeds in held.items() if page in seeds)
        assert answer(fresh, page) == answer(rebuilt, page) == truth
    assert fresh.check() == []
    assert len(list(fresh.path.glob("*.table"))) == len(fresh.snapshot().segments)


def merged(sizes, final):
    """Merges in place, and gives the pages rewritten."""
    rewritten = 0
    while run := merging.next_merge(sizes, sizes, final):
        sizes[run.start : run.stop] = [sum(sizes[run.start : run.stop])]
        rewritten += sizes[run.start]
    assert max(sizes) <= MAX_TABLE_PAGES
    return rewritten


def test_small_additions_leave_few_segments_and_spare_the_large_one():
    sizes = [10_000]
    for _ in range(500):
        sizes.append(2)
        merged(sizes, final=True)
        assert len(sizes) <= 4
    assert sizes[0] == 10_000


@pytest.mark.parametrize("seed", range(3))
def test_a_long_run_rewrites_each_page_only_a_few_times(seed):
    rng, sizes, rewritten = random.Random(seed), [], 0
    while sum(sizes) < 100_000:
        sizes.append(rng.randint(1, 300))
        rewritten += merged(sizes, final=False)
        assert len(sizes) <= 60
    assert rewritten + merged(sizes, final=True) < 350_000
    assert len(sizes) <= 4


def test_a_snapshot_outlives_another_writers_changes(fresh, tmp_path):
    fresh.add(write_scan(tmp_path / "a.png", 0), write_scan(tmp_path / "b.png", 1))
    old = fresh.snapshot()
    other = Library(fresh.path)
    other.remove("a.png")
    other.add(write_scan(tmp_path / "c.png", 2))
    assert (old.name(1), old.name(2), old.find("c.png", 1)) == (("b.png", 1), None, None)
    assert np.abs(old.ink(1).astype(int) - scan(1)).mean() < 3
    assert old.index is old.index
    with pytest.raises(KeyError):
        old.ink(0)
    threading.Event().wait(0.3)
    assert [answer(fresh, seed) for seed in range(3)] == [[], [("b.png", 1)], [("c.png", 1)]]


def test_notes_survive_and_follow_their_page(fresh, tmp_path):
    fresh.add(path := write_book(tmp_path / "book.pdf", [0, 1]))
    text = "'); DROP TABLE notes; <b>注"
    note = fresh.add_note("book.pdf", 2, (0.1, 0.2, 0.3, 0.4), text)
    mark = fresh.add_note("book.pdf", 1, (0, 0, 1, 0.1), kind="highlight")
    fresh.remove("book.pdf")
    fresh.add(write_book(path, [2, 3, 1]))
    again = Library(fresh.path)
    listed = [[(n.id, n.lost) for n in again.notes("book.pdf", page)] for page in (1, 2, 3)]
    assert listed == [[(mark.id, True)], [], [(note.id, False)]]
    assert (again.notes("book.pdf", 3)[0].text, again.notes("book.pdf", 3)[0].box) == (text, note.box)
    again.edit_note(note.id, "changed")
    again.remove_note(mark.id)
    assert [n.text for page in (1, 3) for n in fresh.notes("book.pdf", page)] == ["changed"]
    assert fresh.add_note("book.pdf", 1, note.box).id > mark.id
    with pytest.raises(Missing):
        fresh.remove_note(mark.id)
    for box in ((0, 0, 2, 1), (0.5, 0, 0.1, 1), (0, 0, float("nan"), 1), (0, 0), None):
        with pytest.raises(SpotterError, match="box"):
            fresh.add_note("book.pdf", 1, box)


def test_never_writes_into_a_folder_that_holds_something_else(tmp_path):
    path = write_scan(tmp_path / "a.png", 0)
    for place, cause in ((tmp_path, "not empty"), (path, "is a file")):
        with pytest.raises(SpotterError, match=cause):
            Library(place)
    with pytest.raises(SpotterError, match="no such library"):
        Library(tmp_path / "absent", create=False)
    assert os.listdir(tmp_path) == ["a.png"]


class Own(Cells):
    def __init__(self, model, radius=1):
        super().__init__(model)


def test_code_is_imported_only_when_the_user_names_it(tmp_path):
    with pytest.raises(SpotterError, match="did you mean radius"):
        Library(tmp_path / "own", method=Own, method_options={"radios": 2})
    Library(tmp_path / "own", method=Own, method_options={"radius": 2}).add(write_scan(tmp_path / "a.png", 0))
    unnamed = Library(tmp_path / "own")
    assert (names(unnamed), unnamed.method_options, unnamed.check()) == (["a.png"], {"radius": 2}, [])
    with pytest.raises(SpotterError, match="name it with --method"):
        answer(unnamed, 0)
    with pytest.raises(SpotterError, match="made with the method"):
        Library(tmp_path / "own", method="cells")
    with pytest.raises(SpotterError, match="radius is 3, but the library was made with radius = 2"):
        Library(tmp_path / "own", method_options={"radius": 3})
    assert answer(Library(tmp_path / "own", method=Own), 0) == [("a.png", 1)]


def test_an_unguarded_script_runs_once_and_quietly(tmp_path):
    write_book(tmp_path / "book.pdf", range(10))
    (tmp_path / "script.py").write_text("import spotter\nprint(spotter.Library('lib').add('book.pdf'))\n")
    run = python("script.py", cwd=tmp_path)
    assert (run.returncode, run.stdout, run.stderr) == (0, "['book.pdf']\n", "")
