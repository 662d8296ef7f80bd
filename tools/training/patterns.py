"""Fit the models of `spotter find` on simulated pairs: invented marks, clean and worn on held-out pages."""

import argparse
from collections.abc import Iterator

import cv2
import numpy as np

from spotter.core.arrays import Gray, Singles
from spotter.evaluation.patterns.marks import KINDS, draw_mark
from spotter.evaluation.patterns.wear import scanned, stamp, turned
from spotter.features.pyramid import Pyramid
from spotter.patterns.deep import method as deep
from spotter.patterns.deep.network import Network
from spotter.patterns.deep.regions import regions
from spotter.patterns.exact import codes
from spotter.patterns.exact.patches import Edges
from spotter.patterns.layers import without_text
from tools import corpus

SEED = 77  # No benchmark uses it.
DPI = 105
DIMENSIONS = 40  # Of a patch.
DEEP_DIMENSIONS = 96


def metric(first: Singles, second: Singles, dimensions: int, floor: float) -> Singles:
    """The linear map, shared by both sides, under which true pairs are close and all else is spread out.

    It is the Siamese objective solved in closed form: whiten the differences within pairs, then keep the
    directions that vary most. `floor` is added to their variance, as a share of its mean.
    """
    within = np.cov((first - second).T)
    values, vectors = np.linalg.eigh(within + floor * np.trace(within) / len(within) * np.eye(len(within)))
    whiten = vectors / np.sqrt(values)
    spread, directions = np.linalg.eigh(np.cov((np.concatenate([first, second]) @ whiten).T))
    # Full weight would let the few coarsest directions decide every distance.
    weighted = whiten @ directions * np.maximum(spread, 1e-9) ** -0.25
    return np.asarray(weighted[:, ::-1][:, :dimensions], np.float32)


def _pages(count: int, rng: np.random.Generator) -> list[Gray]:
    every = [(path, n + 1) for path in corpus.held_out() for n in range(corpus.page_counts()[path])]
    chosen = [every[at] for at in rng.choice(len(every), count, replace=False).tolist()]
    return [corpus.render(path, number, DPI) for path, number in chosen]


def _pairs(count: int, pages: list[Gray], rng: np.random.Generator) -> Iterator[tuple[Gray, Gray]]:
    """A mark on white, and the same pixels worn on a piece of a page."""
    for n in range(count):
        mark = turned(
            draw_mark(list(KINDS)[n % len(KINDS)], rng), 2 ** rng.uniform(-3.2, -1), rng.uniform(0, 360)
        )
        clean, page = np.pad(mark, 32, constant_values=255), pages[n % len(pages)]
        y, x = rng.integers(0, np.maximum(np.subtract(page.shape, clean.shape), 1))
        worn = page[y : y + clean.shape[0], x : x + clean.shape[1]].copy()
        if worn.shape == clean.shape:
            stamp(worn, mark, 32, 32, rng)
            yield clean, without_text(scanned(worn, rng))


def fit_exact(rng: np.random.Generator) -> None:
    pages, firsts, seconds = _pages(60, rng), [], []
    for clean, worn in _pairs(700, pages, rng):
        for level in range(3):
            size = 2 ** rng.uniform(-1 / 8, 1 / 8)  # The error left by the nearest size of the pattern.
            page = Edges(Pyramid(worn).level(level))
            pattern = Edges(cv2.resize(clean, None, None, size / 2**level, size / 2**level, cv2.INTER_AREA))  # type: ignore[arg-type]
            seen, offered = page.strongest(150), pattern.all(1500, 1500)
            if not len(seen) or not len(offered):
                continue
            shift = np.linalg.norm((seen[:, None, :2] + 0.5) * size - 0.5 - offered[:, :2], axis=2)
            error = shift + 8 * (1 - np.cos(seen[:, None, 2] - offered[:, 2]))
            near = error.min(axis=1) < 1.6
            firsts.append(page.patches(seen[near]))
            seconds.append(pattern.patches(offered[error.argmin(axis=1)[near]]))
    first, second = np.concatenate(firsts), np.concatenate(seconds)
    projection = metric(first, second, DIMENSIONS, 0.3)
    others = np.concatenate([own for page in pages for _, _, own in codes.page_patches(scanned(page, rng))])
    vectors = np.concatenate([rng.permutation(part)[:50_000] for part in (first, others)]) @ projection
    centres = rng.permutation(vectors)[: codes.BUCKETS]
    for _ in range(10):  # Spherical k-means.
        centres /= np.linalg.norm(centres, axis=1, keepdims=True)
        nearest = np.concatenate([(part @ centres.T).argmax(axis=1) for part in np.array_split(vectors, 200)])
        np.add.at(centres, nearest, vectors / np.linalg.norm(vectors, axis=1, keepdims=True))
    centres /= np.linalg.norm(centres, axis=1, keepdims=True)
    turns = [
        np.linalg.qr(rng.standard_normal((DIMENSIONS,) * 2))[0]
        for _ in range(64 * codes.WORDS // DIMENSIONS + 1)
    ]
    fitted = codes.Model(projection, centres.T, np.hstack(turns)[:, : 64 * codes.WORDS])
    np.savez_compressed(
        codes.MODEL,
        allow_pickle=False,
        **{name: np.ascontiguousarray(array, np.float16) for name, array in fitted._asdict().items()},
    )
    print(f"{codes.MODEL}: {len(first)} pairs")


def _varied(mark: Gray, rng: np.random.Generator) -> Gray:
    """Alike, not identical: stretched, bent, and bolder or lighter."""
    y, x = np.indices(mark.shape, np.float32)
    bends = (
        cv2.resize(
            rng.normal(0, 7, (4, 4)).astype(np.float32), mark.shape[::-1], interpolation=cv2.INTER_CUBIC
        )
        for _ in "xy"
    )
    bent = cv2.remap(mark, x + next(bends), y + next(bends), cv2.INTER_LINEAR, borderValue=255)
    weighted = (cv2.erode, cv2.erode, cv2.dilate)[rng.integers(3)](
        bent, np.ones((rng.integers(1, 4),) * 2, np.uint8)
    )
    return np.asarray(cv2.resize(weighted, None, fx=rng.uniform(0.88, 1.12), fy=1), np.uint8)


def fit_deep(rng: np.random.Generator) -> None:
    pages, pairs = _pages(120, rng), []
    # Pieces of real pages keep the metric from knowing only the invented kinds.
    bared = [without_text(page) for page in pages]
    marks = [page[top:bottom, left:right] for page in bared for left, top, right, bottom in regions(page)[:8]]
    marks = [
        np.pad(cv2.resize(mark, None, fx=(scale := 300 / max(mark.shape)), fy=scale), 20, constant_values=255)
        for mark in marks
    ]
    marks += [draw_mark(kind, rng) for kind in KINDS for _ in range(300)]
    for mark in marks * 2:
        angle, page = rng.choice([0, rng.uniform(0, 360)]), pages[rng.integers(len(pages))]
        other = turned(_varied(mark, rng), rng.uniform(0.12, 0.4), angle + rng.uniform(-0.5, 0.5) * deep.TURN)
        y, x = rng.integers(0, np.maximum(np.subtract(page.shape, other.shape) - 64, 1))
        worn = page[y : y + other.shape[0] + 64, x : x + other.shape[1] + 64].copy()
        if min(other.shape) < 8 or worn.shape != (other.shape[0] + 64, other.shape[1] + 64):
            continue
        stamp(worn, other, 32, 32, rng)
        left, top, right, bottom = 32 - rng.integers(-1, 5, 4)  # Candidate regions are not exact.
        pairs += [
            deep.square(turned(mark, 0.3, angle)),
            deep.square(without_text(scanned(worn, rng))[top:-bottom, left:-right]),
        ]
    network = Network()
    features = np.concatenate([network.features(part) for part in np.array_split(np.array(pairs), 200)])
    fitted = metric(features[::2], features[1::2], DEEP_DIMENSIONS, 1.0)
    np.savez_compressed(deep.MODEL, mean=features.mean(axis=0), metric=fitted.astype(np.float16))
    print(f"{deep.MODEL}: {len(features) // 2} pairs")


def main() -> None:
    fits = {"exact": fit_exact, "deep": fit_deep}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("method", choices=fits)
    fits[parser.parse_args().method](np.random.default_rng(SEED))


if __name__ == "__main__":
    main()
