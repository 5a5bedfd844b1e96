"""The part of an array that a question is about, and the best of its cells."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from arrayon.arrays import Bools, Cells, Floats, Ints, Rng
from arrayon.data.relational import RelationalArray
from arrayon.errors import ArrayonError
from arrayon.reading.labels import text_index

type Where = Mapping[str | int, Any] | None
"""For some axes, a label or a list of labels."""

CHUNK_CELLS = 1_000_000


@dataclass(frozen=True, eq=False)
class Region:
    """The cells that some entities of each axis span. An undirected pair is inside if either order is."""

    data: RelationalArray
    members: tuple[Ints, ...]

    @classmethod
    def of(cls, data: RelationalArray, where: Where = None) -> Self:
        if where is not None and not isinstance(where, Mapping):
            example = {data.axes[0]: data.labels[0][0]}
            raise ArrayonError(f"where must map axes to labels, such as {example}, not {where!r}.")
        members = [np.arange(size) for size in data.shape]
        for name, labels in (where or {}).items():
            several = np.iterable(labels) and not isinstance(labels, str | bytes)
            axis = data.axis(name)
            members[axis] = np.unique(data.positions(axis, text_index(labels if several else [labels])))
        return cls(data, tuple(members))

    @property
    def volume(self) -> int:
        return math.prod(map(len, self.members))

    def chunks(self) -> Iterator[Cells]:
        """Every cell once, the unobservable diagonal included."""
        sizes = [len(entities) for entities in self.members]
        for start in range(0, self.volume, CHUNK_CELLS):
            places = np.unravel_index(np.arange(start, min(start + CHUNK_CELLS, self.volume)), sizes)
            cells = np.stack([own[place] for own, place in zip(self.members, places, strict=True)], axis=1)
            if self.data.undirected:
                cells = cells[(self.oriented(cells) == cells).all(axis=1)]
            yield cells.astype(np.int32)

    def holds(self, cells: Cells) -> Bools:
        return self._spans(self.oriented(cells))

    def oriented(self, cells: Cells) -> Cells:
        """Each undirected pair as it is stored, or turned if only that puts it inside."""
        cells = self.data.canonical(cells)
        return (
            np.where(self._spans(cells)[:, None], cells, self.data.mirrored(cells))
            if self.data.undirected
            else cells
        )

    def moved_in(self, cells: Cells, rng: Rng) -> Cells:
        """The cells, with a random member in the place of each entity that is outside."""
        cells = self.oriented(cells)
        for axis, entities in enumerate(self.members):
            if len(entities) < self.data.shape[axis]:
                outside = ~np.isin(cells[:, axis], entities)
                cells[outside, axis] = rng.choice(entities, outside.sum())
        return cells

    def _spans(self, cells: Cells) -> Bools:
        inside = np.ones(len(cells), bool)
        for axis, entities in enumerate(self.members):
            if len(entities) < self.data.shape[axis]:
                inside &= np.isin(cells[:, axis], entities)
        return inside


def cell_keys(data: RelationalArray, cells: Cells) -> Ints:
    """One number for each cell, the same for both orders of an undirected pair."""
    return np.ravel_multi_index(tuple(data.canonical(cells).T), data.shape)


def best_cells(
    data: RelationalArray, chunks: Iterable[Cells], score: Callable[[Cells], Floats], count: int
) -> tuple[Cells, Floats]:
    """The best cells in order, and their keys. `score` gives two rows of keys, the deciding one last."""
    best, keys = data.cells[:0], np.empty((2, 0))
    for cells in chunks:
        if len(cells):
            best, joined = np.concatenate([best, cells]), np.hstack([keys, score(cells)])
            rows = top_rows(joined, count)
            best, keys = best[rows], joined[:, rows]
    return best, keys


def top_rows(keys: Floats, count: int) -> Ints:
    """Where the `count` highest columns of `keys` stand, highest first. The last key decides first."""
    rows = np.arange(keys.shape[1])
    if len(rows) > count:
        rows = np.flatnonzero(keys[-1] >= np.partition(keys[-1], -count)[-count])
    return rows[np.lexsort(-keys[:, rows])[:count]]
