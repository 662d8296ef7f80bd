"""The rule for what an output may replace."""

import os

import pytest

from spotter.core.outputs import Kind, check_outputs
from spotter.errors import SpotterError

GREETING = Kind.starting("greeting", "hello")


def test_only_its_own_kind_or_nothing_is_replaced(tmp_path):
    for content in ("", "hello there"):
        (path := tmp_path / "a").write_text(content)
        check_outputs([(path, GREETING)])
    path.write_text("goodbye")
    with pytest.raises(SpotterError, match="is not a greeting"):
        check_outputs([(path, GREETING)])
    check_outputs([(path, GREETING)], overwrite=True)


@pytest.mark.skipif(os.name != "posix", reason="needs links")
def test_no_flag_lets_an_output_be_an_input_or_another_output(tmp_path):
    (video := tmp_path / "a.mp4").touch()
    (tmp_path / "soft.mp4").symlink_to(video)
    (tmp_path / "hard.mp4").hardlink_to(video)
    for name in ("a.mp4", "soft.mp4", "hard.mp4"):
        with pytest.raises(SpotterError, match="is an input"):
            check_outputs([(tmp_path / name, GREETING)], [video], overwrite=True)
    with pytest.raises(SpotterError, match="two outputs"):
        check_outputs([(tmp_path / "new.mp4", GREETING)] * 2, overwrite=True)
