"""Kills, full disks, rival writers and damaged files."""

import os
import shutil
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import PureWindowsPath
from types import SimpleNamespace

import psutil
import pytest

from spotter import Library, SpotterError
from spotter.core.paths import sqlite_uri
from spotter.core.processes import isolated
from spotter.documents import reader
from spotter.store import catalogue, checking
from tests.store.samples import answer, names, python, write_book, write_scan

posix = pytest.mark.skipif(os.name != "posix", reason="needs fork and resource limits")


@posix
@pytest.mark.parametrize(
    ("ordeal", "rounds"), [("kills", os.environ.get("SPOTTER_KILLS", 20)), ("damage", 60), ("full", 5)]
)
def test_ordeal(tmp_path, ordeal, rounds):
    run = python("-m", "tests.store.ordeals", ordeal, tmp_path, rounds)
    assert run.returncode == 0, run.stderr
    assert run.stdout.startswith(f"{rounds} ")


def test_a_killed_writer_leaves_no_worker_or_lock(tmp_path):
    book = write_book(tmp_path / "long.pdf", [0] * 300)
    writer = subprocess.Popen([sys.executable, "-m", "spotter", "index", tmp_path / "library", book])
    while not (workers := psutil.Process(writer.pid).children(recursive=True)[os.name == "nt" :]):
        assert writer.poll() is None
        time.sleep(0.02)
    writer.kill()
    writer.wait()
    alive = psutil.wait_procs(workers, timeout=3)[1]
    deadline = time.monotonic() + 60
    while any(worker.is_running() and worker.status() != psutil.STATUS_ZOMBIE for worker in alive):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    assert Library(tmp_path / "library").add(write_scan(tmp_path / "a.png", 0)) == ["a.png"]


def test_a_renderer_crash_loses_only_that_file(tmp_path, monkeypatch):
    def crashing(run, module, function, path, *arguments):
        if path.endswith("bad.pdf") and arguments[:1] == (9,):
            return isolated(os._exit, 139)
        return isolated(run, module, function, path, *arguments)

    monkeypatch.setattr(reader, "isolated", crashing)
    library = Library(tmp_path / "library")
    books = [write_book(tmp_path / name, seeds) for name, seeds in (("bad.pdf", [1] * 12), ("good.pdf", [0]))]
    with pytest.raises(SpotterError, match=r"bad.pdf: page 10: the PDF renderer crashed"):
        library.add(*books)
    assert (names(library), answer(library, 1), library.check()) == (["good.pdf"], [], [])


def test_rival_writers_and_a_reader(tmp_path):
    def write(seed):
        with Library(tmp_path / "library") as library:
            library.add(write_scan(tmp_path / f"{seed}.png", seed))

    with ThreadPoolExecutor(4) as threads:
        writes = [threads.submit(write, seed) for seed in range(8)]
        writes[0].result()
        while not all(write.done() for write in writes):
            with Library(tmp_path / "library", create=False) as reader:
                assert answer(reader, 0) == [("0.png", 1)]
        for write in writes:
            write.result()
    library = Library(tmp_path / "library")
    assert [answer(library, seed) for seed in range(8)] == [[(f"{seed}.png", 1)] for seed in range(8)]
    assert library.check() == []


@pytest.fixture
def copy(tmp_path):
    with Library(tmp_path / "library") as library:
        library.add(write_scan(tmp_path / "a.png", 0))
    return library.path


@pytest.mark.parametrize("pattern", ["*.table", "*.sqlite"])
def test_a_truncated_file_is_named_on_opening(copy, pattern):
    [file] = copy.glob(pattern)
    for size in (file.stat().st_size - 1, file.stat().st_size - 8192, 50, 0):
        os.truncate(file, size)
        with pytest.raises(SpotterError, match=f"{file.name}: damaged or truncated"):
            Library(copy)


def test_a_missing_table_is_named(copy):
    [file] = copy.glob("*.table")
    file.unlink()
    with pytest.raises(SpotterError, match=f"{file.name}: the file is missing"):
        Library(copy)


def test_a_newer_format_is_refused(copy):
    with closing(sqlite3.connect(copy / "spotter.sqlite")) as database:
        database.execute("PRAGMA user_version = 99")
    with pytest.raises(SpotterError, match=r"version 99, which is newer.*upgrade"):
        Library(copy)


def test_check_names_the_damaged_page_and_indexing_it_again_mends_it(copy):
    with closing(sqlite3.connect(copy / "spotter.sqlite")) as database, database:
        database.execute("UPDATE inks SET ink = zeroblob(length(ink))")
    library = Library(copy)
    [fault] = library.check()
    assert "wrong checksum for page 1 of a.png" in fault
    library.remove("a.png")
    library.add(copy.parent / "a.png")
    assert (library.check(), answer(library, 0)) == ([], [("a.png", 1)])


def test_a_library_in_a_read_only_folder_is_searched_without_writing(copy, monkeypatch):
    before = sorted(os.listdir(copy))
    for module in (catalogue, checking):
        monkeypatch.setattr(module, "writable", lambda path: path != copy)
    library = Library(copy, create=False)
    assert (answer(library, 0), library.notes("a.png", 1), library.check()) == ([("a.png", 1)], [], [])
    assert sorted(os.listdir(copy)) == before


def test_a_library_opens_on_a_disk_with_no_room_for_a_log(copy, monkeypatch):
    before = sorted(os.listdir(copy))
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=0))
    library = Library(copy)
    assert (answer(library, 0), sorted(os.listdir(copy))) == ([("a.png", 1)], before)
    library.add(write_scan(copy.parent / "b.png", 1))
    assert answer(library, 1) == [("b.png", 1)]


def test_an_emptied_notes_file_is_damage(copy):
    with Library(copy) as library:
        library.add_note("a.png", 1, (0, 0, 1, 1), "mine")
    os.truncate(copy / "notes.sqlite", 0)
    with Library(copy) as library:
        [fault] = library.check()
        assert "notes.sqlite: damaged or truncated" in fault
        with pytest.raises(SpotterError, match="emptied"):
            library.add_note("a.png", 1, (0, 0, 1, 1), "would hide the loss")


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("mapped", [False, True])
def test_closing_lets_go_of_every_file(copy, mapped):
    with Library(copy, mapped=mapped) as library:
        assert answer(library, 0) == [("a.png", 1)]
    process = psutil.Process()
    assert not [held for held in (*process.memory_maps(), *process.open_files()) if str(copy) in held.path]
    assert answer(library, 0) == [("a.png", 1)]


def test_a_library_that_is_copied_over_a_served_one_takes_its_place(copy, tmp_path, monkeypatch):
    monkeypatch.setattr("spotter.library._LOOK_SECONDS", 0)
    with Library(tmp_path / "other") as other:
        other.add(write_scan(tmp_path / "b.png", 1))
    with Library(copy) as served:
        assert answer(served, 0) == [("a.png", 1)]
        for file in (*other.path.glob("*.table"), other.path / "spotter.sqlite"):
            for content in (b"", file.read_bytes()[:20_000], file.read_bytes()):  # As `cp` goes about it.
                (copy / file.name).write_bytes(content)
                assert answer(served, 0) in ([("a.png", 1)], [])
        assert (answer(served, 0), answer(served, 1), served.check()) == ([], [("b.png", 1)], [])


@pytest.mark.parametrize(
    ("path", "uri"), [(r"\\nas\share\a b", "file:////nas/share/a%20b"), (r"C:\a?", "file:///C:/a%3F")]
)
def test_windows_paths_have_no_host_for_sqlite(path, uri):
    assert sqlite_uri(PureWindowsPath(path)) == uri


def test_a_library_can_be_moved(copy, tmp_path):
    (tmp_path / "a.png").unlink()
    assert answer(
        Library(shutil.move(copy, tmp_path / ("what #1 100%" + "?" * (os.name == "posix")))), 0
    ) == [("a.png", 1)]
