"""Training crops for the occlusion network: colour pages under hands, pens, other things and shadows.

They are made at twice the network's resolution, in floats from 0 for black to 1 for white.
"""

from collections.abc import Iterator
from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from spotter.core.arrays import Singles
from spotter.evaluation.simulation.hands import POSES, Hand, PlacedHand, skin
from spotter.imaging.resolution import INK_DPI
from spotter.verification.occlusion import LEVEL, prepare
from tools.training.materials import picture, real_page, typeset_page

_SIDE = 96
_FINE = 2 * _SIDE
_DPI = 2 * INK_DPI / 2**LEVEL
_YS, _XS = np.mgrid[:_FINE, :_FINE].astype(np.float32)
_POSES = *POSES, *POSES[:2], "pen"
_TO_CROP = np.diag([_DPI, _DPI, 1])
_EACH_PAGE = 16


def _noise(rng: Generator, cells: int) -> Singles:
    return np.asarray(
        cv2.resize(rng.standard_normal((cells, cells), np.float32), _XS.shape, interpolation=cv2.INTER_CUBIC)
    )


def _side(rng: Generator, angle: float | None = None) -> Singles:
    """The signed distance from a random line through the crop."""
    angle = rng.uniform(0, 2 * np.pi) if angle is None else angle
    x, y = rng.uniform(0, _FINE, 2).tolist()
    return (_XS - x) * np.float32(np.cos(angle)) + (_YS - y) * np.float32(np.sin(angle))


def _box(rng: Generator, least: float, most: float) -> tuple[slice, slice]:
    size, centre = rng.uniform(least, most, 2), rng.uniform(0, _FINE, 2)
    (top, left), (bottom, right) = np.array([centre - size / 2, centre + size / 2]).clip(0).astype(int)
    return np.s_[top:bottom, left:right]


def _colour(rng: Generator) -> Singles:
    return np.asarray(skin(rng.random()) / 255 if rng.random() < 0.25 else rng.random(3) ** 0.7, np.float32)


def _photograph(rng: Generator) -> Singles:
    grey = picture(_XS.shape, rng)[..., None] / np.float32(255)
    mixed = (
        0.5 + _noise(rng, int(rng.integers(3, 9)))[..., None] * 0.5 + (grey - 0.5) * rng.normal(0, 2)
    ).clip(0, 1)
    tint = mixed * _colour(rng) + (1 - mixed) * _colour(rng)
    return np.asarray((grey * tint / (tint.mean(axis=2, keepdims=True) + 0.15) * 1.2).clip(0, 1), np.float32)


def _place(hand: Hand, rng: Generator) -> PlacedHand:
    angle, spot = rng.uniform(0, 360), rng.uniform(0.1, 0.9, 2) * _FINE / _DPI
    hand = replace(hand, size=hand.size * (scale := np.exp(rng.normal(0.1, 0.28))), tips=hand.tips * scale)
    placed = PlacedHand(
        hand,
        tuple(spot),
        angle,
        rng.uniform(0, 0.6),
        tuple(rng.normal(0, 0.3, 2)),
        0.02 + 0.3 * rng.random() ** 2,
    )
    behind = (rng.random() < 0.35) * np.array([rng.normal(0, 1), rng.uniform(0, 8)])
    return replace(placed, tip=tuple(spot - placed.turn @ behind))


def _design(text: Singles, hands: list[Hand], rng: Generator) -> Singles:
    """The page in colour. Its illustrations have shapes like fingers, and hands."""
    page = np.ones((_FINE, _FINE, 3), np.float32)
    for _ in range(rng.choice([0, 1, 2, 5], p=[0.45, 0.25, 0.2, 0.1])):
        area, kind = _box(rng, 20, 420), rng.random()
        if kind < 0.8:
            page[area] = _photograph(rng)[area] if kind < 0.5 else _colour(rng)
            text[area] = text[area] if rng.random() < 0.25 else 1
        else:
            for ends in rng.integers(-40, _FINE + 40, (rng.integers(1, 8), 2, 2)).tolist():
                cv2.line(page, *ends, _colour(rng).tolist(), int(rng.integers(3, 60)))  # type: ignore[call-overload]
    if rng.random() < 0.06:
        drawn = _place(hands[rng.integers(len(hands))], rng).layers(_TO_CROP, _XS.shape)[0] / np.float32(255)
        page += drawn[..., 3:] * (drawn[..., :3] - page)
    letters = _colour(rng) * (rng.random() < 0.15)
    return np.asarray(page + (1 - text[..., None]) * (letters - page), np.float32)


def _marked(paper: Singles, rng: Generator) -> Singles:
    """With handwriting and highlighter, which hide nothing."""
    marks = np.full(paper.shape, 255, np.uint8)
    for _ in range(rng.integers(1, 12) if rng.random() < 0.25 else 0):
        steps = rng.normal((1.5, 0), rng.uniform(2, 8), (rng.integers(4, 50), 2))
        line = (rng.uniform(0, _FINE, 2) + steps * 1.5 + steps.cumsum(axis=0) * (1, 0.2)).astype(np.int32)
        cv2.polylines(marks, [line], False, (170 * rng.random(3)).tolist(), int(rng.integers(1, 3)))
    for _ in range(rng.integers(1, 4) if rng.random() < 0.1 else 0):
        x, y = rng.integers(_FINE, size=2).tolist()
        tint = rng.permutation([255, rng.uniform(170, 255), rng.uniform(80, 200)]).tolist()
        cv2.line(marks, (x, y), (x + int(rng.normal(0, 120)), y), tint, int(rng.integers(5, 12)))
    return np.asarray(paper * marks / np.float32(255), np.float32)


def _light(rng: Generator) -> Singles:
    light = np.exp(rng.normal(-0.08, 0.15) + rng.uniform(0, 0.1) * _noise(rng, 3)).astype(np.float32)
    for _ in range(rng.choice([0, 1, 4], p=[0.6, 0.3, 0.1])):
        edge = np.tanh((_side(rng) + rng.uniform(0, 20) * _noise(rng, 4)) / rng.uniform(1, 30))
        light *= 1 - rng.uniform(0, 0.5) ** 2 * (1 + edge)
    if rng.random() < 0.05:
        light *= 1 + rng.uniform(0, 0.25) * np.sin(_side(rng) / rng.uniform(1.5, 15))
    for _ in range(rng.integers(2, 16) if rng.random() < 0.2 else 0):  # Creases, and the facets between them.
        across = _side(rng) + rng.uniform(0, 5) * _noise(rng, 6)
        ridge = np.tanh(across / rng.uniform(0.5, 3)) * np.exp(-np.abs(across) / rng.uniform(4, 60))
        light *= 1 + rng.uniform(0.03, 0.25) * ridge * (_side(rng) / rng.uniform(3, 30) + 1).clip(0, 1)
    # A lamp and a window have different colours.
    warmth = (rng.random() < 0.4) * rng.uniform(0, 0.07) * _noise(rng, int(rng.integers(2, 5)))[..., None]
    tint = 1 + warmth * np.array([-1, rng.normal(0, 0.4), 1], np.float32)
    return np.asarray(light[..., None] ** rng.normal(1, 0.12, 3).astype(np.float32) * tint)


def _shrunk(image: np.ndarray, side: int, blur: float = 0) -> np.ndarray:
    return cv2.resize(
        cv2.GaussianBlur(image, (0, 0), blur) if blur else image, (side, side), interpolation=cv2.INTER_AREA
    )


def _example(text: np.ndarray, hands: list[Hand], rng: Generator) -> tuple[Singles, np.ndarray]:
    page = _design(text, hands, rng)
    ink = _shrunk(cv2.cvtColor(page, cv2.COLOR_BGR2GRAY), _SIDE, rng.uniform(0.7, 1.3)) ** np.exp(
        rng.normal(0, 0.15)
    )
    paper: np.ndarray
    error, black = 2.5 * rng.random() ** 3, 0.45 * rng.random() ** 2
    paper = cv2.remap(
        page,
        _XS + error * _noise(rng, 3),
        _YS + error * _noise(rng, 3),
        cv2.INTER_LINEAR,
        None,
        cv2.BORDER_REPLICATE,
    )
    paper = black + (1 - black) * _marked(
        paper.clip(0) ** np.exp(rng.normal(0, 0.2) + rng.normal(0, 0.1, 3)).astype(np.float32), rng
    )
    hidden, tips, seen = np.zeros_like(_XS), np.zeros_like(_XS), np.ones(_XS.shape, bool)
    for _ in range(rng.choice([0, 1, 2], p=[0.55, 0.35, 0.1])):  # The frame's edge, or the page's.
        beyond = _side(rng, np.pi / 2 * rng.integers(4) if (is_page := rng.random() < 0.6) else None) - 30
        seen &= beyond < 0
        if is_page and rng.random() < 0.5:
            paper[beyond + _noise(rng, 3) > -rng.uniform(0, 5)] = _colour(rng) * rng.random()
    if rng.random() < 0.08:  # A sleeve, a phone, a note, or anything else.
        hidden = np.minimum(_side(rng), _side(rng) + rng.uniform(0, 20) * _noise(rng, 4)).clip(0, 1)
        paper += hidden[..., None] * (
            (_photograph(rng) if rng.random() < 0.5 else 0.8 * _colour(rng)) - paper
        )
    for _ in range(rng.choice([0, 1, 2], p=[0.15, 0.72, 0.13])):
        placed = replace(_place(hands[rng.integers(len(hands))], rng), seen=rng.random() < 0.8)
        layer, shadow = (each / np.float32(255) for each in placed.layers(_TO_CROP, _XS.shape))
        paper *= 1 - shadow[..., None] * (placed.shadow * rng.normal(1, 0.07, 3)).astype(np.float32)
        if rng.random() < 0.3:  # Skin throws its own colour on the paper.
            paper += (
                cv2.blur(layer[..., 3], (31, 31))[..., None]
                * np.array([-1, 0, 1.5], np.float32)
                * rng.uniform(0, 0.08)
            )
        paper += layer[..., 3:] * (layer[..., :3] * np.float32(np.exp(rng.normal(0.05, 0.2))) - paper)
        hidden, tips = np.maximum(hidden, layer[..., 3]), tips * (1 - layer[..., 3])
        for x, y in ((placed.tip + placed.hand.tips @ placed.turn.T) * _DPI).tolist() if placed.seen else []:
            tips = np.maximum(tips, np.exp(-((_XS - x) ** 2 + (_YS - y) ** 2) / (2 * 4.5**2)))
    paper *= _light(rng)
    if rng.random() < 0.16:  # Glare, which on a glossy cover has a ragged edge.
        glare = np.exp(-((_side(rng) / rng.uniform(8, 70)) ** 2) - (_side(rng) / 70) ** 2) * rng.uniform(
            0.3, 1.3
        )
        if rng.random() < 0.5:
            glare = (glare * (1 + 0.3 * _noise(rng, int(rng.integers(4, 24)))) - 0.4) * rng.uniform(3, 12)
        paper += glare.clip(0, 1)[..., None] * (rng.uniform(1, 2) - paper)
    white = (rng.uniform(90, 250) * np.exp(rng.normal(0, 0.04, 3))).astype(np.float32)
    frame, blur = (paper * white).clip(0, 255), 0.3 + 2.2 * rng.random() ** 3
    grey = _shrunk(cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY), _SIDE, blur + 0.3)
    grey += rng.uniform(0, 2) * rng.standard_normal(grey.shape, np.float32)
    bgr, vivid = _shrunk(frame, _SIDE, blur + rng.uniform(0, 1.5)), rng.uniform(0.5, 1.3)
    bgr += rng.uniform(0, 3) * rng.standard_normal(bgr.shape, np.float32)
    bgr = vivid * bgr + (1 - vivid) * bgr.mean(axis=2, keepdims=True)
    white = (
        white.mean() * np.exp(rng.normal(0, 0.015 if rng.random() < 0.8 else 0.12, 3))
        + vivid * (white - white.mean())
    ).astype(np.float32)
    if rng.random() < 0.18:  # A camera without colour.
        bgr, white = cv2.cvtColor(grey, cv2.COLOR_GRAY2BGR), np.full(3, white.mean(), np.float32)
    channels = np.zeros((_SIDE, _SIDE, 4), np.float32)
    ink, grey, bgr = (each.clip(0, 255).astype(np.uint8) for each in (255 * ink, grey, bgr))
    prepare(ink, grey, bgr, seen[::2, ::2].astype(np.uint8), white, channels)
    return channels, np.rint(
        [255 * _shrunk((each * seen).astype(np.float32), _SIDE // 2) for each in (hidden, tips)]
    )


def examples(rng: Generator) -> Iterator[tuple[Singles, np.ndarray]]:
    """The network's input, and its two pictures from 0 to 255."""
    hands: list[Hand] = []
    while True:
        complexion = skin(rng.random()) if rng.random() < 0.85 else rng.uniform(20, 240, 3)
        hands = [*hands[-15:], Hand.draw(rng.choice(_POSES), complexion, rng, _DPI)]
        dpi = _DPI * rng.choice([1, rng.uniform(0.6, 3)])
        page = (real_page if rng.random() < 0.7 else typeset_page)(rng, 2 * dpi).image
        page = np.pad(
            cv2.resize(page, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA),
            _FINE // 8,
            constant_values=255,
        )
        page = np.pad(page, [(0, max(_FINE - side, 0)) for side in page.shape], "wrap")
        for _ in range(_EACH_PAGE):
            top, left = rng.integers(np.subtract(page.shape, _FINE - 1))
            yield _example(page[top : top + _FINE, left : left + _FINE] / np.float32(255), hands, rng)
