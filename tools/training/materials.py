"""What training windows are made of: pages with their words' boxes, handwriting and pictures."""

import subprocess
import zipfile
from functools import cache
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw, ImageFont

from spotter.core.arrays import Gray, Integers
from spotter.documents.page import Resolution
from spotter.documents.pdf.rendering import read_page
from spotter.documents.words import unpack_words
from spotter.evaluation.simulation.stationery import word
from tools import corpus

TYPEFACES = (
    "fonts-liberation fonts-urw-base35 fonts-freefont-ttf fonts-open-sans "
    "fonts-crosextra-carlito fonts-dejavu-core"
)
SCRIPTS = (
    "fonts-dancingscript fonts-kristi fonts-breip fonts-femkeklaver fonts-humor-sans fonts-dkg-handwriting "
    "fonts-ecolier-court fonts-rufscript fonts-sjfonts fonts-kaushanscript"
)
PICTURES = "mate-backgrounds"
"""Debian's packages, which must be installed."""


class Page(NamedTuple):
    image: Gray
    boxes: Integers
    """Of its words, in pixels."""


@cache
def installed(packages: str, *suffixes: str) -> list[str]:
    listing = subprocess.run(["dpkg", "-L", *packages.split()], capture_output=True, text=True, check=True)
    files = [line for line in listing.stdout.splitlines() if line.endswith(suffixes)]
    return [file for file in files if not any(odd in file for odd in ("D05", "Symbol", "Z003", "Light"))]


def font(packages: str, size: float, rng: Generator) -> ImageFont.FreeTypeFont:
    files = installed(packages, ".ttf", ".otf")
    file = rng.choice(files)
    if rng.random() < 0.7 and any(style in file for style in ("Bold", "Italic", "Oblique")):
        file = rng.choice(files)  # Most print is upright and of ordinary weight.
    return ImageFont.truetype(str(file), max(round(size), 6), layout_engine=ImageFont.Layout.BASIC)


def real_page(rng: Generator, dpi: float) -> Page:
    """From documents that no benchmark indexes or films."""
    documents = corpus.for_training()
    path = documents[rng.integers(len(documents))]
    page = read_page(str(path), int(rng.integers(corpus.page_counts()[path])), Resolution(dpi, 1, 2 * 10**7))
    boxes = np.array([each.box for each in unpack_words(page.words, 1).words]).reshape(-1, 4)
    return Page(page.gray, np.rint(boxes * np.tile(page.gray.shape[::-1], 2)).astype(np.int64))


def typeset_page(rng: Generator, dpi: float) -> Page:
    """Prose, or a table or form with rules, in any typeface."""
    size = dpi / 72 * rng.uniform(7.5, 13)
    face, side, is_table = font(TYPEFACES, size, rng), int(max(34 * size, 520)), rng.random() < 0.45
    pen, boxes = ImageDraw.Draw(image := Image.new("L", (side, side), 255)), []
    step, digits, rule = (
        size * rng.uniform(1.12, 2.6 if is_table else 1.6),
        rng.random() ** 3,
        rng.integers(4),
    )
    vocabulary = [word(rng, max(digits, 0.4 * is_table)) for _ in range(70)]
    for y in np.arange(size, side - 2 * size, step):
        x, end = size, side * (rng.uniform(0.3, 1) if rng.random() < 0.3 else 1)
        while (
            rng.random() < 0.98 and x + (width := face.getlength(text := vocabulary[rng.integers(70)])) < end
        ):
            pen.text((x, y + size), text, 0, face, "ls")
            boxes.append((x, y + 0.1 * size, x + width + 1, y + 1.24 * size))
            x += width + size * (rng.uniform(1, 8) if is_table and rng.random() < 0.5 else 0.3)
        if is_table and rule:
            for x in np.arange(0, side, size / 3) if rule == 1 else [0]:
                line = x, y + 1.3 * size, x + (size / 12 if rule == 1 else side), y + 1.3 * size
                pen.line(line, 60, max(round(size / 18), 1))
    for x in rng.uniform(0, side, 4 * (is_table and rule == 3)):
        pen.line((x, 0, x, side), 40, max(round(size / 18), 1))
    return Page(np.array(image), np.rint(np.reshape(boxes, (-1, 4))).astype(np.int64))


@cache
def _pictures() -> list[Gray]:
    read = (cv2.imread(file, cv2.IMREAD_GRAYSCALE) for file in installed(PICTURES, ".jpg"))
    return [
        np.asarray(cv2.resize(image, (1200, 800), interpolation=cv2.INTER_AREA))
        for image in read
        if image is not None
    ]


def picture(shape: tuple[int, ...], rng: Generator) -> Gray:
    whole, zoom = _pictures()[rng.integers(len(_pictures()))], rng.uniform(0.7, 3.5)
    height, width = int(shape[0] * zoom), int(shape[1] * zoom)
    height, width = min(height, 799), min(width, 1199)
    y, x = rng.integers(800 - height), rng.integers(1200 - width)
    part = cv2.resize(whole[y : y + height, x : x + width], shape[::-1])
    return np.asarray(cv2.normalize(part, part, rng.uniform(0, 90), rng.uniform(120, 255), cv2.NORM_MINMAX))


@cache
def pen_strokes(archive: Path) -> list[list[np.ndarray]]:
    """Omniglot's characters (Lake, Salakhutdinov and Tenenbaum), each as strokes within a unit square."""
    characters = []
    with zipfile.ZipFile(archive) as files:
        for name in files.namelist():
            if name.endswith(".txt") and "__MACOSX" not in name:
                parts = files.read(name).decode().replace("START", "").split("BREAK")
                rows = [[line.split(",")[:2] for line in part.split()] for part in parts if part.strip()]
                strokes = [np.array(stroke, float) * (1, -1) for stroke in rows]
                points = np.concatenate(strokes)
                characters.append(
                    [(s - points.min(axis=0)) / max(np.ptp(points, axis=0).max(), 1) for s in strokes]
                )
    return characters
