import shutil

import pytest

from spotter import Library


@pytest.fixture
def own(library_path, tmp_path):
    """A copy of the shared library."""
    with Library(shutil.copytree(library_path, tmp_path / "own.spotter"), create=False) as library:
        yield library
