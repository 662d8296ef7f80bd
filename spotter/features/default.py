"""The default method, `cells`: SSKSRIF cells with an appearance signature, in a hash table."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from spotter.core.arrays import Gray, Records, Singles
from spotter.errors import UsageError
from spotter.features import inverted_file
from spotter.features.cells import describe_cells, find_cells
from spotter.features.codes import MOST_PROBES, Projection
from spotter.features.levels import frame_levels, page_levels
from spotter.features.method import Allocate, Arrays, Matches, Part, Query
from spotter.features.places import match, pack_places
from spotter.imaging.resolution import INK_DPI, INK_PIXELS


class Budgets(NamedTuple):
    page_cells: int = 1520  # Stored for a page of ordinary size, at most.
    sparse: float = 1.3  # A page with fewer cells than this many times its room gets further levels.
    fairness: float = 0.8  # A level claims room by this power of its number of cells.
    patch: int = 48  # Pixels. Cells compete for a place in the table only with others this near.
    probes: int = 9000  # For one level, shared among its cells.
    last_probes: int = 40_000  # The same for a still that the likelier levels have not settled.
    quick_passes: int = 2  # Most frames need no more than these.
    quick_probes: int = 8  # For each cell in those passes.
    shortest_key: int = 18  # Bits. A shorter key finds more, until its buckets are crowded.
    still_cells: int = 4000  # Looked up at one level of a still, at most.
    every_copy: int = 1024  # Hits for each cell, when every copy of a page is wanted.
    video_cells: int = 2000  # The same in a video.


BUDGETS = Budgets()


class Cells:
    dpi, wants_ink = INK_DPI, True

    def __init__(self, model: Arrays | None = None, **options: object) -> None:
        if options:
            raise UsageError(f"the method 'cells' has no options, but was given {', '.join(options)}")
        self._projection, self.options = Projection(model), options

    @property
    def model(self) -> Arrays:
        return self._projection.model

    def describe(self, page: Gray) -> Arrays:
        """`page` is the ink. Keeps the cells that are likeliest to recur, spread over the whole page."""
        room = BUDGETS.page_cells * page.size / INK_PIXELS
        levels = [(find_cells(level), step) for level, step in page_levels(page)]
        if sum(len(mesh.frames) for mesh, _ in levels) < BUDGETS.sparse * room:
            levels += [(find_cells(level), step) for level, step in page_levels(page, between=True)]
        # Coarse levels have few cells, and small or blurred views nothing else: they keep a larger share.
        levels.sort(key=lambda level: len(level[0].frames))
        claims = [len(mesh.frames) ** BUDGETS.fairness for mesh, _ in levels]
        columns = []
        for n, (mesh, step) in enumerate(levels):
            codes = self._projection.encode(describe_cells(mesh.response, mesh.frames))
            survival = np.column_stack([mesh.traits, codes.margins]) @ self._projection.survival
            best = _best_nearby(mesh.frames, survival, room * claims[n] / max(sum(claims[n:]), 1))
            places = pack_places(mesh.frames.take(best), codes.turns[best, 0], step, page.shape)
            columns.append((codes.keys[best, 0].astype(np.uint32), codes.signatures[best, 0], places))
            room -= len(best)
        keys, signatures, places = (np.concatenate(column) for column in zip(*columns, strict=True))
        # A cell that recurs all over its own page says nothing about where the camera is.
        _, which, repeats = np.unique(keys, return_inverse=True, return_counts=True)
        kept = repeats[which] <= 3
        aspects = np.full(kept.sum(), page.shape[0] / page.shape[1], np.float32)
        return {
            "keys": keys[kept],
            "signatures": signatures[kept],
            "places": places[kept],
            "aspects": aspects,
        }

    def pack(self, pages: Sequence[Arrays]) -> Arrays:
        return inverted_file.pack(pages)

    def merge(self, parts: Sequence[Part], allocate: Allocate) -> None:
        inverted_file.merge(parts, allocate)

    def open(self, parts: Sequence[Part]) -> "CellIndex":
        return CellIndex(self._projection, [inverted_file.InvertedFile.of(part) for part in parts])


def _best_nearby(frames: Records, scores: Singles, most: float) -> np.ndarray:
    """About `most` cells, the best of each patch, so that a close-up of faint print still finds some."""
    if most >= len(frames):
        return np.arange(len(frames))
    patches = (frames["centre"] // BUDGETS.patch).astype(np.int64) @ [1, 1 << 12]
    order = np.argsort(patches * 64.0 - scores)
    _, starts, sizes = np.unique(patches[order], return_index=True, return_counts=True)
    return order[np.arange(len(order)) < np.repeat(starts + most / len(frames) * sizes - 0.5, sizes)]


class CellIndex:
    def __init__(self, projection: Projection, tables: list[inverted_file.InvertedFile]) -> None:
        self._projection, self._tables = projection, tables
        # By pages, not stored cells, so that answers do not depend on when removed ones are purged.
        pages = sum(int((t.pages >= 0).sum()) for t in tables)
        self._key_bits = max(inverted_file.bits_for(pages * BUDGETS.page_cells), BUDGETS.shortest_key)

    def search(self, query: Query) -> Iterator[Matches]:
        most = BUDGETS.still_cells if query.sweep is None else BUDGETS.video_cells
        copies = BUDGETS.every_copy if query.every_copy else inverted_file.LOOKUP.most_hits
        for n, (level, step) in enumerate(frame_levels(query.frame, query.sweep)):
            mesh = find_cells(level, query.explained)
            frames = mesh.frames
            if len(frames) > most:
                survival = mesh.traits @ self._projection.survival[:-1]
                frames = frames.take(np.argpartition(-survival, most)[:most])
            budget = (
                BUDGETS.last_probes
                if query.sweep is None and n >= BUDGETS.quick_passes + 2
                else BUDGETS.probes
            )
            quick = n < BUDGETS.quick_passes and not query.sweep
            each = min(max(budget // max(len(frames), 1), 5), BUDGETS.quick_probes if quick else MOST_PROBES)
            probes = self._projection.encode(describe_cells(mesh.response, frames), each, self._key_bits)
            hits = np.empty(len(frames) * copies, inverted_file.HIT)
            counts = np.zeros(len(frames), np.int64)
            used = 0
            for part in self._tables:
                used = part.look_up(probes, self._key_bits, hits, used, counts)
            yield match(hits[:used], probes, frames, step)
