from dataclasses import replace

import numpy as np
import pytest

from spotter.evaluation.camera import shoot
from spotter.evaluation.simulation.views import View
from spotter.live.viewer.hints import hint
from tests import pages

GOOD = View(smear=(0, 2))
FAULTS = [
    (GOOD, None),
    (replace(GOOD, exposure=(0.08, 0.2)), "dark"),
    (replace(GOOD, defocus=(4, 9)), "blurred"),
    (replace(GOOD, dpi=(14, 25), whole=True), "far"),
]


@pytest.mark.parametrize(("view", "expected"), FAULTS)
@pytest.mark.parametrize("seed", range(3))
def test_the_fault_of_a_view_is_named(view, expected, seed):
    shot = shoot(pages.render(pages.prose(seed), 120), view, np.random.default_rng(seed))
    assert hint(shot.image) == expected


@pytest.mark.parametrize("shape", [(1, 1), (2, 3000), (720, 1280)])
def test_bare_frames_of_any_shape(shape):
    assert [hint(np.full(shape, level, np.uint8)) for level in (0, 128, 255)] == ["dark", None, "bright"]
