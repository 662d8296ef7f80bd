"""Methods as a user meets them: on the command line, and kept in a library."""

import json
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest

from spotter import Library, Spotter
from spotter.evaluation.camera import VIEWS, clip, shoot
from tests import pages

ROOT = Path(__file__).parents[2]


def spotter(*words):
    """In safe-path mode, which like the installed command leaves the current folder out of `sys.path`."""
    command = [sys.executable, "-P", "-m", "spotter", *map(str, words)]
    return subprocess.run(command, cwd=ROOT / "examples", capture_output=True, text=True, timeout=600)


@pytest.fixture
def manual(tmp_path):
    return pages.write_pdf(tmp_path / "manual.pdf", [pages.prose(0), pages.prose(1)])


def test_the_example_runs_from_its_folder_and_only_when_named(tmp_path, manual):
    library, photo, own = tmp_path / "library", tmp_path / "photo.png", ("--method", "own_method:RootSift")
    cv2.imwrite(photo, shoot(pages.render(pages.prose(1)), VIEWS["doccam"], np.random.default_rng(0)).image)
    assert spotter("index", library, manual, *own).returncode == 0
    assert json.loads(spotter("locate", library, photo, "--json", *own).stdout)["spots"][0]["page"] == 2
    unnamed = spotter("locate", library, photo)
    assert unnamed.returncode == 1 and "--method" in unnamed.stderr


@pytest.mark.parametrize("name", ["psrif", "sift-hash"])
def test_a_library_keeps_its_method_through_changes_and_follows_a_video(tmp_path, manual, name):
    Library(tmp_path / "library", method=name, method_options={"frame_scale": 0.9}).add(manual)
    library = Library(tmp_path / "library")
    library.add(pages.write_pdf(tmp_path / "other.pdf", [pages.blank(), pages.prose(2)]))
    library.remove("manual.pdf")
    assert library.method.options["frame_scale"] == 0.9
    session, rng = Spotter(library), np.random.default_rng(0)
    for shot in clip(pages.render(pages.prose(2)), VIEWS["doccam"], rng, 3):
        [spot] = session.update(shot.image, shot.time)
        assert (spot.document, spot.page) == ("other.pdf", 2) and shot.error(spot.to_frame) < 3
    assert library.locate(shoot(pages.render(pages.prose(0)), VIEWS["doccam"], rng).image) == []
