"""The thresholds of following pages through a video."""

from typing import NamedTuple


class TrackingThresholds(NamedTuple):
    flat_tiles: int = 40  # Aligned in each frame on flat paper.
    bent_tiles: int = 72  # The same on bent paper.
    coarse_tiles: int = 16  # Searched for after a jolt.
    fewest_tiles: int = 5  # Present tiles that hold a page.
    blank_tiles: int = 12  # Watched in each frame for added print.
    least_share: float = 0.2  # Of the distinct tiles aligned, which must be present.
    verify: float = 0.5  # Seconds between verifications of the whole view while all is well.
    surprise: float = 0.12  # The fall in tiles that are present, or blank, at which one is made at once.
    blurred: float = 0.8  # The clarity below which softer tiles would do better.
    crisp: float = 0.96  # The clarity above which sharper ones would.
    sharpen: float = 1.0  # Seconds between tries of sharper tiles.
    most_zoom: float = 2.08  # Beyond this a finer level fits, with some slack against going to and fro.
    rivals: int = 3  # Compared in one frame, in turn, while none of them is being settled.
    look_around: float = 0.25  # Seconds between searches for further pages while all is well.
    review: float = 2.0  # The most seconds between searches for the page that a similar one stands for.
    same_place: float = 0.5  # The overlap at which one page has taken another's place.
    settle: float = 0.25  # Seconds over which a still warp is averaged.
    moving: float = 0.5  # Pixels of surprise at which the measured warp is taken as it is.
    same_scene: float = 0.1  # A weaker peak of phase correlation means that the whole view has changed.
    noisy: float = 0.045  # Noise over brightness at which single frames begin to fail.
    measure_noise: float = 0.25  # Seconds between measurements of it.
    exposure: float = 0.5  # The share of the votes' half-life over which noisy frames are averaged.
    changed: float = 1.2  # A frame this much less like the average than usual shows something else.


TRACKING = TrackingThresholds()
