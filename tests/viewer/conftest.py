import pytest

from tests.viewer import rig


@pytest.fixture(scope="session")
def _guide(tmp_path_factory):
    return rig.make_library(tmp_path_factory.mktemp("guide"))


@pytest.fixture
def guide(_guide):
    """The rig's library, with no notes."""
    yield _guide
    for page in range(1, len(rig.PAGES) + 1):
        for note in _guide.notes(rig.NAME, page):
            _guide.remove_note(note.id)
