"""Refit the default method's projection from simulated pairs: `python -m tools.fit_projection`.

The pages are corpus documents that the benchmark never indexes, and the seeds are this tool's own.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import eigh
from scipy.spatial import cKDTree

from spotter.evaluation.camera import VIEWS, Shot, shoot
from spotter.features import codes
from spotter.features.cells import FAMILIES, VALUES, Mesh, describe_cells, find_cells
from spotter.features.ink import fit_ink
from spotter.features.levels import frame_levels, page_levels
from spotter.features.method import Arrays
from spotter.features.pyramid import Gray, Pyramid
from tools import corpus

Floats = NDArray[np.float64]

SEED = 7001
CLUMPING = 12
"""The strongest components mostly tell which way the lines of text run. In the key they would crowd a few
buckets, so they go to the signature."""
_SAME_CENTRE, _SAME_AXES = 1.2, 3.0  # Pixels of the page's level within which two cells are the same.


def true_pairs(ink: Gray, shot: Shot) -> Iterator[tuple[Floats, Floats, Floats, NDArray[np.bool_]]]:
    """For levels of like scale: the same cells in page and frame, turned the same way, and for each of the
    page's cells in view its traits and whether it recurred."""
    pages = [(find_cells(level), step / np.array(ink.shape[::-1])) for level, step in page_levels(ink)]
    for level, step in frame_levels(Pyramid(shot.image), 0):
        seen: Mesh | None = None
        for page, unit in pages:
            centre = shot.to_page(np.array(shot.image.shape[::-1]) / 2)
            around = shot.to_frame(centre + np.array([[0, 0], [1, 0], [0, 1]]) * unit) / step
            if not 0.5 < abs(np.linalg.det(around[1:] - around[0])) < 2 or len(page.frames) < 20:
                continue
            seen = seen or find_cells(level)
            if not len(seen.frames):
                continue
            ends = seen.frames[:, None, :2] + 0.5 * np.stack(
                [0 * seen.frames[:, :2], seen.frames[:, 2:4], seen.frames[:, 4:6]], 1
            )
            mapped = np.nan_to_num(shot.to_page((ends + 0.5) * step - 0.5) / unit - 0.5, posinf=0, neginf=0)
            distance, nearest = cKDTree(page.frames[:, :2]).query(mapped[:, 0])
            axes, own = 2 * (mapped[:, 1:] - mapped[:, :1]), page.frames[nearest, 2:6].reshape(-1, 2, 2)
            turn = np.sign((axes * own).sum(axis=(1, 2)))
            same = (distance < _SAME_CENTRE) & (
                np.abs(axes * turn[:, None, None] - own).max(axis=(1, 2)) < _SAME_AXES
            )
            in_frame = describe_cells(seen.response, seen.frames[same])
            in_frame[1:3] *= turn[same, None]
            where = shot.to_frame((page.frames[:, :2] + 0.5) * unit)
            visible = ((where > 0) & (where < shot.image.shape[::-1])).all(axis=1)
            recurred = np.isin(np.arange(len(page.frames)), nearest[same])
            on_page = describe_cells(page.response, page.frames[nearest[same]])
            yield (
                on_page.astype(float),
                in_frame.astype(float),
                page.traits[visible].astype(float),
                recurred[visible],
            )


def fit(on_page: Floats, in_frame: Floats, traits: Floats, recurred: NDArray[np.bool_]) -> Arrays:
    """Components of most variance between cells against that within a pair, in units of the latter."""
    weights, worth = np.zeros((FAMILIES, VALUES, codes.COMPONENTS)), np.zeros((FAMILIES, codes.COMPONENTS))
    for family in range(FAMILIES):
        # The first family ends in a constant, which carries its offset. The others are centred by symmetry.
        used = VALUES - (family == 0)
        a, b = on_page[family, :, :used], in_frame[family, :, :used]
        centred = a - a.mean(axis=0) * (family == 0)
        values, vectors = eigh(centred.T @ centred, (a - b).T @ (a - b))
        worth[family] = values[::-1][: codes.COMPONENTS]
        weights[family, :used] = vectors[:, ::-1][:, : codes.COMPONENTS] * np.sqrt(len(a))
    weights[0, -1] = -np.median(on_page[0] @ weights[0], axis=0)
    orienting = [codes.COMPONENTS, 2 * codes.COMPONENTS]
    ranked = [place for place in np.argsort(-worth, axis=None).tolist() if place not in orienting]
    key = ranked[CLUMPING : CLUMPING + codes.KEY_BITS]
    signature = [place for place in ranked if place not in key][: codes.SIGNATURE_BITS]
    survival = np.linalg.lstsq(traits - traits.mean(axis=0), recurred.astype(float), rcond=None)[0]
    print(f"{on_page.shape[1]} pairs; {recurred.mean():.0%} of cells recur")
    return {
        "weights": weights.astype(np.float32),
        "chosen": np.array(orienting + key + signature),
        "survival": survival,
    }


def collect(pages: int) -> list[NDArray]:
    rng, counts, found = np.random.default_rng(SEED), corpus.page_counts(), []
    documents = corpus.held_out(4000)
    for _ in range(pages):
        path = documents[
            rng.choice(len(documents), p=(p := np.sqrt([counts[d] for d in documents])) / p.sum())
        ]
        page = corpus.render(path, int(rng.integers(counts[path])) + 1, 250)
        for view in rng.choice(list(VIEWS), 3, replace=False):
            found += true_pairs(fit_ink(page), shoot(page, VIEWS[view], rng))
    return [
        np.concatenate(column, axis)
        for column, axis in zip(zip(*found, strict=True), (1, 1, 0, 0), strict=True)
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=200)
    parser.add_argument("--output", type=Path, default=Path(codes.__file__).with_name("projection.npz"))
    args = parser.parse_args()
    np.savez(args.output, allow_pickle=False, **fit(*collect(args.pages)))


if __name__ == "__main__":
    main()
