"""Refit the default method's projection from simulated pairs: `python -m tools.training.projection`.

The pages are corpus documents that the benchmark never indexes, and the seeds are this tool's own.
"""

import argparse
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import eigh
from scipy.spatial import cKDTree

from spotter.core.arrays import Gray, Singles
from spotter.evaluation.camera import VIEWS, Shot, shoot
from spotter.features import codes
from spotter.features.cells import FAMILIES, TRAITS, VALUES, Mesh, describe_cells, find_cells
from spotter.features.levels import frame_levels, page_levels
from spotter.features.method import Arrays
from spotter.features.pyramid import Pyramid
from spotter.imaging.resolution import fit_ink
from tools import corpus

SEED = 7001
CLUMPING = 12
"""The strongest components mostly tell which way the lines of text run. In the key they would crowd a few
buckets, so they go to the signature."""
_SAME_CENTRE, _SAME_AXES = 1.2, 3.0  # Pixels of the page's level within which two cells are the same.


class Pairs(NamedTuple):
    on_page: Singles
    in_frame: Singles
    """The descriptions of the same cells, turned the same way."""
    traits: Singles
    recurred: NDArray[np.bool_]
    """For each of the page's cells in view."""


def true_pairs(ink: Gray, shot: Shot) -> Iterator[Pairs]:
    """One set for each two levels, of the page and the frame, that are of like scale."""
    pages = [(find_cells(level), np.divide(step, ink.shape[::-1])) for level, step in page_levels(ink)]
    centre = shot.to_page(np.array(shot.image.shape[::-1]) / 2)
    for level, step in islice(frame_levels(Pyramid(shot.image), None), 6):
        seen = find_cells(level)
        for page, unit in pages:
            around = shot.to_frame(centre + np.array([[0, 0], [1, 0], [0, 1]]) * unit) / step
            alike = 0.5 < abs(np.linalg.det(around[1:] - around[0])) < 2
            if alike and min(len(page.frames), len(seen.frames)) >= 20:
                yield _pair(page, unit, seen, step, shot)


def _pair(page: Mesh, unit: NDArray[Any], seen: Mesh, step: tuple[float, float], shot: Shot) -> Pairs:
    centres, u, v = seen.frames["centre"], seen.frames["u"], seen.frames["v"]
    ends = np.stack([centres, centres + u / 2, centres + v / 2], axis=1)
    mapped = np.nan_to_num(shot.to_page((ends + 0.5) * step - 0.5) / unit - 0.5, posinf=0, neginf=0)
    distance, nearest = cKDTree(page.frames["centre"]).query(mapped[:, 0])
    axes, own = (
        2 * (mapped[:, 1:] - mapped[:, :1]),
        np.stack([page.frames["u"], page.frames["v"]], axis=1)[nearest],
    )
    turn = np.sign((axes * own).sum(axis=(1, 2)))
    same = (distance < _SAME_CENTRE) & (abs(axes * turn[:, None, None] - own).max(axis=(1, 2)) < _SAME_AXES)
    in_frame = describe_cells(seen.response, seen.frames[same])
    in_frame[1:3] *= turn[same, None]
    where = shot.to_frame((page.frames["centre"] + 0.5) * unit)
    visible = ((where > 0) & (where < shot.image.shape[::-1])).all(axis=1)
    recurred = np.isin(np.arange(len(page.frames)), nearest[same])
    on_page = describe_cells(page.response, page.frames[nearest[same]])
    return Pairs(on_page, in_frame, page.traits[visible], recurred[visible])


def fit(sets: Sequence[Pairs]) -> Arrays:
    """Components of most variance between cells against that within a pair, in units of the latter."""
    on_page = np.concatenate([pairs.on_page for pairs in sets], axis=1)
    in_frame = np.concatenate([pairs.in_frame for pairs in sets], axis=1)
    weights = np.zeros((FAMILIES, VALUES, codes.COMPONENTS), np.float32)
    worth = np.zeros((FAMILIES, codes.COMPONENTS))
    for family in range(FAMILIES):
        # The first family ends in a constant, which carries its offset. The others are centred by symmetry.
        used = VALUES - (family == 0)
        a, b = on_page[family, :, :used].astype(float), in_frame[family, :, :used]
        centred = a - a.mean(axis=0) * (family == 0)
        values, vectors = eigh(centred.T @ centred, (a - b).T @ (a - b))
        worth[family] = values[::-1][: codes.COMPONENTS]
        weights[family, :used] = vectors[:, ::-1][:, : codes.COMPONENTS] * np.sqrt(len(a))
    weights[0, -1] = -np.median(on_page[0] @ weights[0], axis=0)
    orienting = [codes.COMPONENTS, 2 * codes.COMPONENTS]
    ranked = [place for place in np.argsort(-worth, axis=None).tolist() if place not in orienting]
    key = ranked[CLUMPING : CLUMPING + codes.KEY_BITS]
    signature = [place for place in ranked if place not in key][: codes.SIGNATURE_BITS]
    model = {"weights": weights, "chosen": np.array(orienting + key + signature)}

    # A cell is worth storing if it is likely to recur, and then likely to be found.
    projection = codes.Projection({**model, "survival": np.zeros(TRAITS + 1)})
    stored = projection.encode(on_page)
    found = (stored.keys == projection.encode(in_frame, 8).keys).any(axis=1)
    recurred = np.concatenate([pairs.recurred for pairs in sets])
    traits = np.concatenate([pairs.traits for pairs in sets])
    print(f"{len(found)} pairs. {recurred.mean():.0%} recur, and {found.mean():.0%} of those match.")
    return {**model, "survival": np.r_[_slopes(traits, recurred), _slopes(stored.margins[:, None], found)]}


def _slopes(measures: Singles, outcomes: NDArray[np.bool_]) -> NDArray[Any]:
    """The relative change in the chance of the outcome for each unit of each measure."""
    centred = measures - measures.mean(axis=0, dtype=float)
    return np.linalg.lstsq(centred, outcomes / outcomes.mean(), rcond=None)[0]


def collect(pages: int) -> list[Pairs]:
    rng, counts, documents = np.random.default_rng(SEED), corpus.page_counts(), corpus.held_out(4000)
    shares = np.sqrt([counts[path] for path in documents])  # Long manuals would crowd out other typefaces.
    sets: list[Pairs] = []
    for index in rng.choice(len(documents), pages, p=shares / shares.sum()):
        page = corpus.render(documents[index], int(rng.integers(counts[documents[index]])) + 1, 250)
        ink = fit_ink(page)
        for view in rng.choice(list(VIEWS), 3, replace=False):
            sets += true_pairs(ink, shoot(page, VIEWS[view], rng))
    return sets


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=250)
    parser.add_argument("--output", type=Path, default=Path(codes.__file__).with_name("projection.npz"))
    args = parser.parse_args()
    np.savez(args.output, allow_pickle=False, **fit(collect(args.pages)))


if __name__ == "__main__":
    main()
