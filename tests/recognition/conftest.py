"""A library with the look-alikes that recognition must tell apart."""

import pytest

from spotter import Library
from tests import pages
from tests.recognition.scenes import SHELF


@pytest.fixture(scope="session")
def shelf(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shelf")
    library = Library(folder / "shelf.spotter")
    library.add(*(pages.write_pdf(folder / name, content) for name, content in SHELF.items()))
    return library
