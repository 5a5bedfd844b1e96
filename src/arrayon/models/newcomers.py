"""Entities that a fit never saw, each described by the known entities that it is like."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from arrayon.arrays import Cells, Floats, Ints, Rng
from arrayon.data.relational import RelationalArray
from arrayon.families.laws import Law

_MOST_DONORS, _MOST_HOLDERS = 200, 300
_MOST_CELLS = 600
"""Of one newcomer's links, and of its zeros."""
_BATCH_CELLS = 500_000


class Blend(NamedTuple):
    """The new entities of one axis, as weighted sums of some known ones."""

    known: Ints
    weights: Any
    """`(new, known)`. Each row sums to one. It may be sparse."""

    @property
    def donors(self) -> Ints:
        """The known entity that each new one is most like."""
        return self.known[self.weights.argmax(axis=1)] if self.weights.shape[0] else self.known[:0]

    def append_to(self, array: Floats, axis: int = 0) -> Floats:
        """An array that has a slice for each known entity, with one more for each new one."""
        known = np.moveaxis(array.take(self.known, axis), axis, 0)
        added = (self.weights @ known.reshape(len(known), -1)).reshape(
            self.weights.shape[0], *known.shape[1:]
        )
        added = np.moveaxis(added, 0, axis)
        return np.concatenate([array, added.astype(array.dtype)], axis)


type Blends = Sequence[Blend]
"""One for each axis."""


class NewCells(NamedTuple):
    known: RelationalArray
    grown: RelationalArray
    """The same with the new entities last on their axes."""
    cells: Cells
    """Canonical, observed cells of `grown` that have a new entity."""
    values: Floats

    def count(self, axis: int) -> int:
        return self.grown.shape[axis] - self.known.shape[axis]


def find_donors(
    law: Callable[[Cells], Law], new_cells: NewCells, tied: Sequence[int], rng: Rng
) -> list[Blend]:
    """For each new entity draw a known one, in proportion to how well it predicts the new one's cells.

    `tied` are axes on which an entity has one set of variables, and so one donor.
    """
    blends: list[Blend] = []
    for axis in range(new_cells.known.ndim):
        ends = tuple(tied) if axis in tied else (axis,)
        if axis != min(ends):
            blends.append(blends[min(ends)])
            continue
        donors: Any = _donors(law, new_cells, ends, rng) if new_cells.count(axis) else []
        known, rows = np.unique([0, *donors], return_inverse=True)
        blends.append(Blend(known, sparse.eye_array(len(known), format="csr")[rows[1:]]))
    return blends


def _donors(law: Callable[[Cells], Law], new_cells: NewCells, ends: tuple[int, ...], rng: Rng) -> Ints:
    data, cells, count = new_cells.known, new_cells.cells, new_cells.count(ends[0])
    are_new = cells >= data.shape
    places = are_new & np.isin(np.arange(data.ndim), ends)
    owners = np.where(places, cells, -1).max(axis=1)
    # A cell with a second newcomer says nothing until that one is placed.
    rows: Ints = np.flatnonzero(
        (owners >= 0) & (~are_new | (places & (cells == owners[:, None]))).all(axis=1)
    )
    owners, linked = owners - data.shape[ends[0]], new_cells.values != data.no_link
    candidates, scores = _candidates(new_cells, ends, owners, rows[linked[rows]], rng)
    rows, weights = _some(rows, 2 * owners + linked, _MOST_CELLS, rng)
    for some in np.array_split(np.arange(len(rows)), 1 + len(rows) * candidates.shape[1] // _BATCH_CELLS):
        own = rows[some]
        asked = np.where(places[own, None], candidates[owners[own], :, None], cells[own, None]).reshape(
            -1, data.ndim
        )
        fits = law(data.canonical(asked)).log_density(new_cells.values[own].repeat(candidates.shape[1]))
        fits = np.maximum(fits, -700).reshape(len(own), candidates.shape[1])
        # In the place of its own partner a candidate would be judged by a self-loop.
        loops = data.are_loops(asked).reshape(fits.shape) & ~data.are_loops(cells[own])[:, None]
        np.add.at(
            scores, owners[own], weights[some, None] * np.where(loops, fits.mean(axis=1, keepdims=True), fits)
        )
    return candidates[np.arange(count), np.argmax(scores + rng.gumbel(size=scores.shape), axis=1)]


def _some(rows: Ints, groups: Ints, most: int, rng: Rng) -> tuple[Ints, Floats]:
    """At most so many rows of each group, and how many each stands for."""
    rows = rows[np.lexsort([rng.random(len(rows)), groups[rows]])]
    own = groups[rows]
    kept = np.arange(len(rows)) - own.searchsorted(own) < most
    return rows[kept], np.maximum(np.bincount(own)[own[kept]] / most, 1)


def _candidates(
    new_cells: NewCells, ends: tuple[int, ...], owners: Ints, links: Ints, rng: Rng
) -> tuple[Ints, Floats]:
    """For each newcomer: all known entities; or if they are many, a sample with plenty that share its links.

    Also returns the log of how many each candidate stands for.
    """
    data, count, size = new_cells.known, new_cells.count(ends[0]), new_cells.known.shape[ends[0]]
    if size <= _MOST_DONORS or not len(links) or not len(data.links):
        chosen = rng.permutation(size)[:_MOST_DONORS]
        return np.tile(chosen, (count, 1)), np.zeros((count, len(chosen)))
    half, listed, asked = (
        _MOST_DONORS // 2,
        data.both_ways(data.links),
        data.both_ways(new_cells.cells[links]),
    )
    whose, shared = np.tile(owners[links], len(asked) // len(links)), sparse.csr_array((count, size))
    for end in ends:
        for other in set(range(data.ndim)) - {end}:
            mine, shape = (
                (asked[:, end] >= size) & (asked[:, other] < data.shape[other]),
                (data.shape[other], size),
            )
            holders = _sample_of_rows(listed[:, other], listed[:, end], shape, rng)
            shared += (
                sparse.csr_array((np.ones(mine.sum()), (whose[mine], asked[mine, other])), (count, shape[0]))
                @ holders
            )
    candidates = rng.integers(size, size=(count, 2 * half))
    scores, pairs = np.full(candidates.shape, np.log(size / half)), shared.tocoo()
    order = np.lexsort([-pairs.data, pairs.row])
    ranks = np.arange(len(order)) - pairs.row[order].searchsorted(pairs.row[order])
    best = pairs.row[order][ranks < half], ranks[ranks < half]
    candidates[best], scores[best] = pairs.col[order][ranks < half], 0.0
    return candidates, scores


def _sample_of_rows(rows: Ints, columns: Ints, shape: tuple[int, int], rng: Rng) -> sparse.csr_array:
    """With at most about `_MOST_HOLDERS` entries in a row, so that a hub costs no more than others."""
    kept = rng.random(len(rows)) * np.bincount(rows)[rows] < _MOST_HOLDERS
    return sparse.csr_array((np.ones(kept.sum()), (rows[kept], columns[kept])), shape)
