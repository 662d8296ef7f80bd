"""Pins in the frames of a recording."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from spotter import Result
from spotter.cli import main
from spotter.live.pins.layers import Layers
from spotter.live.pins.painter import Painter
from spotter.live.pins.sheet import Sheet
from spotter.live.pins.typesetting import typeset
from spotter.pinning.spots import with_pins
from spotter.results import Spots, Tip
from streams.files import read_frames
from streams.writer import VideoWriter
from tests.live.fakes import spot
from tests.pins.samples import BOX, GREEN, MAGENTA, edge_misses, picture, share, video
from tests.viewer import rig

SQUARE_ON = [[900, 0, 20], [0, 1100, -30], [0, 0, 1]]


def painted(painter, library, seen, time=0.0):
    spots = with_pins(Spots([seen]), library.pinned, library)
    return painter(np.full((540, 960, 3), 200, np.uint8), Result("s", 0, time, rig.SIZE, 1, tuple(spots)))


def page(homography=SQUARE_ON, **options):
    return spot(1, "manual.pdf", homography, rig.SIZE, **options)


def test_a_recording_has_a_pin_within_a_pixel_of_its_place_unless_its_layer_is_hidden(tmp_path):
    library = rig.make_library(tmp_path)
    margin = [0.03, 0.2, 0.1, 0.35]
    library.pin(rig.NAME, [{"page": 1, "box": margin, "image": picture(tmp_path / "a.png")}])
    with VideoWriter(tmp_path / "clip.mp4", 30, 10) as writer:
        for _ in range(4):
            writer.write(rig.view())

    def recorded(*flags):
        command = ["watch", library.path, tmp_path / "clip.mp4", "--record", tmp_path / "out.mp4", *flags]
        assert main(list(map(str, command))) == 0
        return list(read_frames(tmp_path / "out.mp4"))[-1].bgr

    darkness = (255 - cv2.cvtColor(recorded(), cv2.COLOR_BGR2GRAY)) / 150  # A video has colour at half size.
    assert edge_misses(darkness, rig.pixel, margin).max() < 1
    assert share(recorded("--hide-layer", "pins"), MAGENTA).max() < 0.5


@pytest.mark.parametrize("seed", range(6))
def test_a_pin_follows_any_perspective_mirror_and_bend(own, tmp_path, seed):
    own.pin("manual.pdf", [{"page": 1, "box": BOX, "image": picture(tmp_path / "a.png")}])
    rng = np.random.default_rng(seed)
    target = np.array([(480, 270)]) + rng.uniform(0.4, 1.4) * (
        np.array([(-200, -90), (200, -90), (200, 90), (-200, 90)]) * (-1 if seed % 2 else 1, 1)
        + rng.uniform(-30, 30, (4, 2))
    )
    homography = cv2.getPerspectiveTransform(
        np.float32(BOX)[[[0, 1], [2, 1], [2, 3], [0, 3]]], np.float32(target)
    )
    homography *= np.sign(homography[2] @ (0.35, 0.25, 1))
    seen = page(homography, bend=rng.normal(0, 0.005, (7, 7, 2)) if seed > 2 else None)
    assert (
        edge_misses(share(painted(Painter(own, Layers()), own, seen), MAGENTA), seen.to_frame, BOX).max()
        < 0.4
    )


def test_a_pin_lies_under_the_hand(own, tmp_path):
    own.pin("manual.pdf", [{"page": 1, "box": [0.1, 0.2, 0.5, 0.3], "image": picture(tmp_path / "a.png")}])
    hidden = np.zeros((130, 100), np.uint8)
    hidden[:, :20] = 255
    seen = replace(page(), hidden=hidden)
    assert (
        edge_misses(share(painted(Painter(own, Layers()), own, seen), MAGENTA), seen.to_frame, BOX).max()
        < 0.5
    )


@pytest.mark.parametrize(
    ("options", "expected"),
    [({}, "...+.."), ({"autoplay": True}, ".+.+.."), ({"autoplay": True, "loop": True}, ".+++++")],
)
def test_a_video_plays_when_it_is_pointed_at_or_comes_into_view(own, tmp_path, options, expected):
    own.pin("manual.pdf", [{"page": 1, "box": BOX, "video": video(tmp_path / "a.mp4"), **options}])
    painter, pointed = Painter(own, Layers()), replace(page(), tip=Tip((0, 0), (0.3, 0.25), True))
    frames = [
        (page(), 0),
        (page(), 0.5),
        (page(), 1.2),
        (pointed, 1.3),
        (pointed, 1.5),
        (page(), 2.5),
        (page(), 2.6),
    ]
    green = [share(painted(painter, own, *frame), GREEN)[245, 300] > 0.8 for frame in frames]
    assert "".join(".+"[int(each)] for each in green[:3] + green[4:]) == expected


def test_a_hidden_video_begins_when_it_is_revealed(own, tmp_path):
    own.pin("manual.pdf", [{"page": 1, "box": BOX, "video": video(tmp_path / "a.mp4"), "autoplay": True}])
    painter = Painter(own, layers := Layers(["pins"]))
    assert (painted(painter, own, page()) == 200).all()
    layers.switch("pins", True)
    for time, colour in ((5, MAGENTA), (5.5, GREEN)):
        assert share(painted(painter, own, page(), time), colour)[245, 300] > 0.8


def test_a_translation_covers_the_print_and_a_missing_picture_leaves_the_text(own, tmp_path, caplog):
    entries = [{"page": 1, "box": BOX, "text": "Bonjour", "replace": True}]
    entries.append(
        {"page": 1, "box": [0.2, 0.6, 0.5, 0.7], "text": "A cow", "image": picture(tmp_path / "a.png")}
    )
    pins = own.pin("manual.pdf", entries)
    pins[1].image.unlink()
    sheet = Sheet(own, "manual.pdf", 1, pins).pixels
    height, width = sheet.shape[:2]
    first, second = (
        sheet[
            int(top * height) + 2 : int(bottom * height) - 2, int(left * width) + 2 : int(right * width) - 2
        ]
        for left, top, right, bottom in (pin.box for pin in pins)
    )
    assert (first[..., 3] == 255).all() and np.median(first) > 245 and first.min() < 50
    assert second[..., 3].min() > 200 and "spotter check" in caplog.text


@pytest.mark.parametrize("seed", range(8))
def test_any_text_is_set_in_any_box(seed):
    rng = np.random.default_rng(seed)
    text = "Word " + "".join(rng.choice(list("aaabbé  Ж日本、ع\n\t"), rng.integers(1, 400)))
    width, height = rng.integers(10, 500, 2).tolist()
    cover = typeset(text, width, height, 90, centred=seed % 2)
    assert cover.shape == (height, width) and cover.any()
    assert typeset(text, 1, 1, 90, centred=True).shape == (1, 1)
