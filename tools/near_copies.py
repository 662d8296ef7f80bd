"""Pages that are nearly the same, and the truth about whether a view shows how they differ."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pypdfium2
from numpy.random import Generator
from reportlab.pdfbase.pdfmetrics import stringWidth
from reportlab.pdfgen.canvas import Canvas

from spotter.core.arrays import Doubles, Flags, Gray
from spotter.documents.words import Word
from spotter.evaluation.camera import Shot
from spotter.evaluation.simulation.scenery import draw_hand
from spotter.evaluation.simulation.stationery import word
from spotter.geometry.warp import Warp

KINDS = ("merge", "line", "invoice", "contents")
"""Letters with other addresses and sums, or one other line; invoices of one template; and dot leaders."""
_FONTS = ("Times-Roman", "Helvetica", "Courier")
_LEGIBLE = 8, 7  # A word's box is at least so many pixels high, and so many sigmas of the blur.


def family(path: Path, kind: str, seed: int, members: Iterable[int]) -> Path:
    """A PDF with a page for each member. The seed settles what they share."""
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        canvas = Canvas(str(path), (612, 792), invariant=True)
        for member in members:
            shared, own = np.random.default_rng(seed), np.random.default_rng([seed, member + 1])
            font, size = _FONTS[seed % 3], shared.uniform(9.5, 12)
            canvas.setFont(font, 1.7 * size)
            canvas.drawString(72, 725, _words(shared, 3).upper())
            canvas.setFont(font, size)
            {"invoice": _invoice, "contents": _contents}.get(kind, _letter)(
                canvas, (font, size), shared, own, kind
            )
            canvas.showPage()
        canvas.save()
    return path


def _words(rng: Generator, count: int) -> str:
    return " ".join(word(rng, 0.03) for _ in range(count))


def _letter(canvas: Canvas, face: tuple[str, float], shared: Generator, own: Generator, kind: str) -> None:
    for row in range(4):
        canvas.drawString(
            72, 690 - 1.3 * face[1] * row, _words(own if kind == "merge" else shared, 2).title()
        )
    changed = shared.integers(3, 22)
    for row, y in enumerate(np.arange(600, 150, -1.4 * face[1])):
        words = _words(shared, 22).split()
        if row == changed:
            words = (
                _words(own, 22).split() if kind == "line" else [*words[:6], f"{own.uniform(100, 999):.2f}"]
            )
        while stringWidth(" ".join(words), *face) > 468:
            words.pop()
        if shared.random() > 0.12 or row == changed:
            canvas.drawString(72, y, " ".join(words))


def _invoice(canvas: Canvas, face: tuple[str, float], shared: Generator, own: Generator, _: str) -> None:
    for row in range(4):
        canvas.drawString(72, 690 - 15 * row, _words(own if row < 2 else shared, 2).title())
        canvas.drawString(
            380, 690 - 15 * row, f"{word(shared, 0).title()}: {(shared if row else own).integers(10**5)}"
        )
    for y in range(580, 300, -22):
        canvas.line(72, y - 7, 540, y - 7)
        canvas.drawString(76, y, _words(shared, 4))
        canvas.drawRightString(440, y, str(own.integers(1, 20)))
        canvas.drawRightString(536, y, f"{own.uniform(5, 999):.2f}")
    for y in range(240, 90, -15):
        canvas.drawString(72, y, _words(shared, 9))


def _contents(canvas: Canvas, face: tuple[str, float], shared: Generator, own: Generator, _: str) -> None:
    leaders = " ." * int(330 / stringWidth(" .", *face))
    for y in np.arange(690, 80, -shared.uniform(1.25, 1.6) * face[1]):
        canvas.drawString(72, y, word(own, 0))
        canvas.drawString(170, y, leaders)
        canvas.drawRightString(540, y, str(own.integers(10, 999)))


def odd_pages(path: Path, folder: Path) -> Path:
    half = folder / path.name
    if not half.exists():
        folder.mkdir(parents=True, exist_ok=True)
        with pypdfium2.PdfDocument(path) as whole, pypdfium2.PdfDocument.new() as odd:
            odd.import_pages(whole, list(range(0, len(whole), 2)))
            odd.save(half)
    return half


def boxes_of(words: Iterable[Word]) -> Doubles:
    return np.array([each.box for each in words]).reshape(-1, 2, 2)


def with_word_changed(page: Gray, words: list[Word], rng: Generator) -> tuple[Gray, Word] | None:
    """One word of five letters gives way to another of the page's, of the same size."""
    fives = [each for each in words if len(each.text) == 5 and each.text.isalpha()]
    boxes = np.rint(boxes_of(fives) * page.shape[::-1]).astype(int)
    sizes = boxes[:, 1] - boxes[:, 0]
    for n in rng.permutation(len(fives)):
        for k in rng.permutation(
            np.flatnonzero((np.abs(sizes - sizes[n]) <= (0.1 * sizes[n, 0], 1)).all(axis=1))
        ):
            if sum(a != b for a, b in zip(fives[n].text, fives[k].text, strict=True)) >= 4:
                old, new = (np.s_[box[0, 1] : box[1, 1], box[0, 0] : box[1, 0]] for box in boxes[[n, k]])
                changed, columns = page.copy(), np.linspace(0, sizes[k, 0] - 1, sizes[n, 0]).astype(int)
                rows = min(sizes[n, 1], sizes[k, 1])
                changed[old][:rows] = page[new][:rows, columns]
                return changed, fives[n]
    return None


def legible(shot: Shot, on_page: Doubles) -> Flags:
    """Which boxes of the filmed page are wholly in view, and large and sharp enough to read."""
    (left, top), (right, bottom) = np.moveaxis(on_page, 0, -1)
    corners = shot.to_frame(
        np.transpose([(left, top), (right, top), (right, bottom), (left, bottom)], (2, 0, 1))
    )
    size = shot.truths[0].size
    shown = ((corners > 0) & (corners < size)).all(axis=(1, 2))
    if shot.hand:
        draw_hand(under := np.zeros(size[::-1], np.uint8), *shot.hand)
        x, y = np.moveaxis(corners.clip(0, np.subtract(size, 1)).astype(int), -1, 0)
        shown &= ~under[y, x].any(axis=1)
    for sheet in shot.truths[1:]:
        shown &= (np.abs(sheet.to_page(corners) - 0.5).max(axis=-1) > 0.5).all(axis=1)
    height = np.linalg.norm(corners[:, 3] - corners[:, 0], axis=-1)
    return np.asarray(shown & (height >= max(_LEGIBLE[0], _LEGIBLE[1] * shot.blur)))


def differing_words(shot: Shot, filmed: list[Word], named: list[Word], warp: Warp) -> int:
    """How many legible words one page has and the other lacks, with the named one placed by `warp`."""
    own = boxes_of(filmed)
    theirs = np.sort(shot.to_page(warp.to_frame(boxes_of(named).reshape(-1, 2))).reshape(-1, 2, 2), axis=1)
    count = 0
    for words, boxes, others, places in ((filmed, own, named, theirs), (named, theirs, filmed, own)):
        texts, centres = np.array([each.text for each in others], str), places.mean(axis=1)
        for n in np.flatnonzero(legible(shot, boxes) & (np.abs(boxes - 0.5) < 0.5).all(axis=(1, 2))):
            near = np.abs(centres[texts == words[n].text] - boxes[n].mean(axis=0)).max(axis=1) < 0.02
            count += any(map(str.isalnum, words[n].text)) and not near.any()
    return count
