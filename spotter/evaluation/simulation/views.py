"""The kinds of view that the simulated camera takes."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

Range = tuple[float, float]
"""A value is drawn evenly between the two."""
Cover = Literal["printed", "blank", "receipt", "beside"]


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
    cover: Cover | None = None
    """What lies on the page, or beside it."""
    dark: bool = False
    """The page is shown light on dark."""
    back: bool = False
    """The page lies face down."""
    folds: int = 0
    creases: int = 0
    glare: Range = (0, 0)
    """The share of the frame's short side that a highlight washes out."""
    stripes: Range = (0, 0)
    """The share of the light that flicker or moire takes, at its darkest."""
    period: Range = (25, 160)
    """Of those stripes, in pixels."""
    moire: bool = False
    """The stripes are curved and lie at any angle, and do not follow the sensor's rows."""
    distortion: Range = (0, 0)
    """The share by which the lens pulls the frame's corners in."""
    skew: Range = (0, 0)
    """The share of the frame's height by which a rolling shutter shifts its last row against its first."""
    combing: Range = (0, 0)
    """Pixels between the two fields of an interlaced frame."""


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

_WHOLE = VIEWS["fullpage"]
SITUATIONS: dict[str, View] = {
    "covered": replace(_WHOLE, cover="printed"),
    "hidden": replace(_WHOLE, cover="blank"),
    "receipt": replace(_WHOLE, cover="receipt"),
    "dark": View(dark=True),
    "bands": View(stripes=(0.25, 0.6)),
    "moire": View(stripes=(0.2, 0.45), period=(6, 24), moire=True),
    "twoup": replace(_WHOLE, dpi=(58, 68), cover="beside"),
    "far": View(dpi=(17, 20), tilt=(0, 15), defocus=(0.5, 0.7), smear=(0, 1), whole=True),
    "glare": View(glare=(0.15, 0.4)),
    "wideangle": View(distortion=(0.05, 0.16)),
    "rolling": View(skew=(0.02, 0.08)),
    "interlaced": View(combing=(2, 8)),
    "folded": replace(_WHOLE, folds=2),
    "crumpled": replace(_WHOLE, creases=60),
    "back": replace(_WHOLE, back=True),
}
"""Views in which one thing is amiss."""


def draw(span: Range, rng: np.random.Generator) -> float:
    return float(rng.uniform(*span))


def draw_if_any(span: Range, rng: np.random.Generator) -> float:
    """A condition that a view lacks takes nothing from `rng`, so a seed's frames do not depend on it."""
    return draw(span, rng) if span[1] else 0.0
