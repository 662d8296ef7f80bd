"""The kinds of view that the simulated camera takes."""

from dataclasses import dataclass

import numpy as np

Range = tuple[float, float]
"""A value is drawn evenly between the two."""


@dataclass(frozen=True)
class View:
    """A camera and its conditions. The defaults are a hand-held phone or webcam."""

    size: tuple[int, int] = (1280, 720)
    dpi: Range = (90, 220)
    """Frame pixels to an inch of paper, at the centre of the frame and across the tilt."""
    tilt: Range = (0, 35)
    """Degrees between the optical axis and the page's normal."""
    roll: Range = (-180, 180)
    defocus: Range = (0.5, 1.1)
    """Gaussian sigma, in pixels."""
    smear: Range = (0, 5)
    """Length of the motion blur, in pixels."""
    exposure: Range = (0.78, 0.96)
    """How near to full white the best-lit paper is."""
    shadow: Range = (0.05, 0.35)
    """The share of the light that the darkest part loses."""
    noise: Range = (1.5, 4)
    """Sigma, in grey levels."""
    quality: Range | None = (65, 90)
    """JPEG quality, or None for no compression."""
    curl: Range = (0, 0)
    """Degrees by which the paper has turned down where it meets the spine."""
    hand: bool = False
    whole: bool = False
    """Keep the whole page in the frame."""
    fixed: bool = False
    """On a stand: a clip does not move."""


VIEWS: dict[str, View] = {
    "doccam": View((1024, 768), (170, 210), tilt=(0, 8), smear=(0, 0), shadow=(0.05, 0.2), fixed=True),
    "fullpage": View((1920, 1080), (85, 100), tilt=(0, 12), smear=(0, 2), whole=True),
    "handheld": View(),
    "closeup": View(dpi=(330, 450), tilt=(0, 20), defocus=(0.7, 1.5)),
    "steep": View(tilt=(40, 55), smear=(0, 3)),
    "hard": View(
        defocus=(1.2, 2), smear=(2, 8), shadow=(0.5, 0.7), noise=(3, 6), quality=(50, 75), hand=True
    ),
    "curled": View(tilt=(0, 20), smear=(0, 3), curl=(35, 60)),
}


def draw(span: Range, rng: np.random.Generator) -> float:
    return float(rng.uniform(*span))
