"""Libraries written by earlier versions must still open and answer.

`python -m tests.store.test_format` writes the fixture of the present format. Once a format has been
released its fixture never changes: raise `FORMAT` and add another.
"""

import shutil
import tempfile
from pathlib import Path

import cv2
import pytest

from spotter import Library
from spotter.store.catalogue import FORMAT
from tests import pages
from tests.store.samples import answer, photograph, scan, write_book, write_scan

FIXTURES = Path(__file__).parent / "formats"


def write_fixture():
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        with Library(folder / "kept" / "library") as library:
            library.add(write_book(folder / "removed.pdf", [1]))
            library.add(pages.write_pdf(folder / "book.pdf", [pages.blank(), pages.prose(100)]))
            library.remove("removed.pdf")
            library.add_note("book.pdf", 2, (0.1, 0.2, 0.3, 0.4), "A note")
        cv2.imwrite(folder / "kept" / "view.jpg", photograph(scan(0, 200))[0], [cv2.IMWRITE_JPEG_QUALITY, 40])
        FIXTURES.mkdir(exist_ok=True)
        shutil.make_archive(FIXTURES / str(FORMAT), "zip", folder / "kept")


@pytest.mark.parametrize("version", range(1, FORMAT + 1))
def test_an_old_library_opens_answers_and_grows(version, tmp_path):
    shutil.unpack_archive(FIXTURES / f"{version}.zip", tmp_path)
    library = Library(tmp_path / "library", create=False)
    assert (library.check(), library.bare_pages()) == ([], [("book.pdf", 1)])
    assert [note.text for note in library.notes("book.pdf", 2)] == ["A note"]
    assert [(pin.text, pin.kind, pin.layer) for pin in library.pins()] == [("A note", "note", "notes")]
    assert len(library.words("book.pdf", 2).words) > 300
    assert library.page("book.pdf", 2).mm == (215.9, 279.4)
    for _ in range(2):
        [spot] = library.locate(tmp_path / "view.jpg")
        assert (spot.document, spot.page) == ("book.pdf", 2)
        assert spot.to_frame([0.5, 0.42]) == pytest.approx([480, 360], abs=2)
        library.add(write_scan(tmp_path / "new.png", 2))
    assert answer(library, 2) == [("new.png", 1)]


def test_the_notes_of_an_old_library_are_read_without_writing_and_join_new_pins(tmp_path):
    shutil.unpack_archive(FIXTURES / "1.zip", tmp_path)
    notes = tmp_path / "library" / "notes.sqlite"
    before = notes.read_bytes()
    for path in (*notes.parent.iterdir(), notes.parent):
        path.chmod(0o555)
    with Library(notes.parent, create=False) as library:
        [note], [spot] = library.pins(), library.locate(tmp_path / "view.jpg")
        assert (spot.pins, library.layers(), notes.read_bytes()) == ((note.id,), ["notes"], before)
    for path in (notes.parent, *notes.parent.iterdir()):
        path.chmod(0o755)
    [pin] = library.pin("book.pdf", [{"page": 2, "box": [0, 0, 1, 1]}])
    assert (library.pins(), library.layers(), library.check()) == ([note, pin], ["notes", "pins"], [])


if __name__ == "__main__":
    write_fixture()
