"""Fixtures that every package's tests share."""

import asyncio
import sys

import pytest

from tests import pages

if sys.platform == "win32":  # As the commands do, since aiomqtt needs it.
    asyncio.set_event_loop_policy(asyncio.WindowsSelectorEventLoopPolicy())

DOCUMENTS = {
    "manual.pdf": [pages.prose(seed) for seed in range(6)],
    "letters.pdf": [pages.letter(seed) for seed in range(3)],
    "sheets.pdf": [pages.form(0), pages.drawing(0), pages.blank()],
}


@pytest.fixture(scope="session")
def documents(tmp_path_factory):
    """The folder of the library's PDFs."""
    folder = tmp_path_factory.mktemp("documents")
    for name, content in DOCUMENTS.items():
        pages.write_pdf(folder / name, content)
    return folder


@pytest.fixture(scope="session")
def library_path(documents, tmp_path_factory):
    """A library of DOCUMENTS, under those names. It is shared: copy the folder to change it."""
    from spotter import Library

    path = tmp_path_factory.mktemp("library") / "shared.spotter"
    Library(path).add(*(documents / name for name in DOCUMENTS))
    return path


@pytest.fixture(scope="session")
def library(library_path):
    from spotter import Library

    return Library(library_path, create=False)


@pytest.fixture(scope="session")
def source_page():
    """`source_page("manual.pdf", 2, dpi=200)` is the grey picture of a page of the library."""
    return lambda document, page, dpi=200: pages.render(DOCUMENTS[document][page - 1], dpi)
