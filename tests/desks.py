"""Whole pages under a small camera on a stand."""

from dataclasses import replace
from functools import cache

import cv2
import numpy as np

from spotter.evaluation.camera import VIEWS, Scene, Sheet, Viewpoint
from tests import pages

STAND = replace(VIEWS["fullpage"], size=(960, 768), fixed=True, smear=(0, 0), defocus=(0.5, 0.7))


def colour(page, dpi=100):
    return cv2.cvtColor(pages.render(page, dpi), cv2.COLOR_GRAY2BGR)


def shot(sheets, seed=0, inches=14, roll=4, view=STAND):
    rng = np.random.default_rng(seed)
    viewpoint = Viewpoint((0, 0), view.size[1] / inches, rng.uniform(3, 15), rng.uniform(0, 360), roll)
    return Scene(sheets, view, rng).shot(viewpoint)


@cache
def photograph(number):
    """Of `pages.prose(number)`, always on the same desk."""
    return shot([Sheet(colour(pages.prose(number)))]).image


@cache
def bare_desk():
    return shot([Sheet(colour(pages.blank()), centre=(40, 0))]).image
