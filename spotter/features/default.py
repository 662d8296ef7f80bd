"""The default method, `cells`: SSKSRIF cells with an appearance signature, in a hash table."""

from collections.abc import Iterator, Sequence

import numpy as np

from spotter.errors import UsageError
from spotter.features import table
from spotter.features.cells import describe_cells, find_cells
from spotter.features.codes import MOST_PROBES, Projection
from spotter.features.keypoints import Singles
from spotter.features.levels import frame_levels, page_levels
from spotter.features.limits import INK_PIXELS
from spotter.features.method import Allocate, Arrays, Matches, Part, Query
from spotter.features.places import match, pack_places
from spotter.features.pyramid import Gray

PAGE_CELLS = 1520
"""Stored for a page of ordinary size, at most."""
_SPARSE = 1.3  # A page with fewer cells than this many times its room is described at further levels.
_FAIRNESS = 0.8  # A level claims room by this power of its number of cells.
_PROBES = 9000  # For one level, shared among its cells.
_LAST_PROBES = 40_000  # The same for a still that the likelier levels have not settled.
_QUICK_PASSES, _QUICK_PROBES = 2, 8  # Most frames need no more than this, so more would only slow them.
_SHORTEST_KEY = 18  # A shorter key finds more, until its buckets are crowded.
_STILL_CELLS, _VIDEO_CELLS = 4000, 2000  # Looked up at one level, at most.
_PATCH = 48  # Pixels. Cells compete for a place in the table only with others this near.


class Cells:
    name = "cells"
    wants_ink = True

    def __init__(self, model: Arrays | None = None, **options: object) -> None:
        if options:
            raise UsageError(f"the method 'cells' has no options, but was given {', '.join(options)}")
        self._projection = Projection(model)

    @property
    def model(self) -> Arrays:
        return self._projection.model

    def describe(self, page: Gray) -> Arrays:
        """`page` is the ink. Keeps the cells that are likeliest to recur, spread over the whole page."""
        room = PAGE_CELLS * page.size / INK_PIXELS
        levels = [(find_cells(level), step) for level, step in page_levels(page)]
        if sum(len(mesh.frames) for mesh, _ in levels) < _SPARSE * room:
            levels += [(find_cells(level), step) for level, step in page_levels(page, between=True)]
        # Coarse levels have few cells, and small or blurred views nothing else: they keep a larger share.
        levels.sort(key=lambda level: len(level[0].frames))
        claims = [len(mesh.frames) ** _FAIRNESS for mesh, _ in levels]
        columns = []
        for n, (mesh, step) in enumerate(levels):
            codes = self._projection.encode(describe_cells(mesh.response, mesh.frames))
            survival = np.column_stack([mesh.traits, codes.margins]) @ self._projection.survival
            best = _best_nearby(mesh.frames, survival, room * claims[n] / max(sum(claims[n:]), 1))
            places = pack_places(mesh.frames[best], codes.turns[best, 0], step, page.shape)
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
        return table.pack(pages)

    def merge(self, parts: Sequence[Part], allocate: Allocate) -> None:
        table.merge(parts, allocate)

    def open(self, parts: Sequence[Part]) -> "CellIndex":
        return CellIndex(self._projection, [table.Table.of(part) for part in parts])


def _best_nearby(frames: Singles, scores: Singles, most: float) -> np.ndarray:
    """About `most` cells, the best of each patch, so that a close-up of faint print still finds some."""
    if most >= len(frames):
        return np.arange(len(frames))
    patches = (frames[:, :2] // _PATCH).astype(np.int64) @ [1, 1 << 12]
    order = np.argsort(patches * 64.0 - scores)
    _, starts, sizes = np.unique(patches[order], return_index=True, return_counts=True)
    return order[np.arange(len(order)) < np.repeat(starts + most / len(frames) * sizes - 0.5, sizes)]


class CellIndex:
    def __init__(self, projection: Projection, tables: list[table.Table]) -> None:
        self._projection, self._tables = projection, tables
        # By pages, not stored cells, so that answers do not depend on when removed ones are purged.
        pages = sum(int((t.pages >= 0).sum()) for t in tables)
        self._key_bits = max(table.bits_for(pages * PAGE_CELLS), _SHORTEST_KEY)

    def search(self, query: Query) -> Iterator[Matches]:
        most = _STILL_CELLS if query.sweep is None else _VIDEO_CELLS
        for n, (level, step) in enumerate(frame_levels(query.frame, query.sweep)):
            mesh = find_cells(level, query.explained)
            frames = mesh.frames
            if len(frames) > most:
                frames = frames[np.argpartition(-(mesh.traits @ self._projection.survival[:-1]), most)[:most]]
            budget = _LAST_PROBES if query.sweep is None and n >= _QUICK_PASSES + 2 else _PROBES
            quick = n < _QUICK_PASSES and not query.sweep
            each = min(max(budget // max(len(frames), 1), 5), _QUICK_PROBES if quick else MOST_PROBES)
            probes = self._projection.encode(describe_cells(mesh.response, frames), each, self._key_bits)
            hits, counts = (
                np.empty((len(frames) * table.MOST_HITS, 5), np.int64),
                np.zeros(len(frames), np.int64),
            )
            used = 0
            for part in self._tables:
                used = part.look_up(probes, self._key_bits, hits, used, counts)
            yield match(hits[:used], probes, frames, step)
