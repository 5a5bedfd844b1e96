"""Entities that a fit never saw, each described by the known entities that it is like."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy import special

from arrayon.arrays import Bools, Cells, Floats, Ints, Rng
from arrayon.data.relational import RelationalArray
from arrayon.families.laws import Law

_MOST_DONORS = 250
_MOST_PREDICTIONS = 300_000


class Blend(NamedTuple):
    """The new entities of one axis, as weighted sums of some known ones."""

    known: Ints
    weights: Floats
    """`(new, known)`. Each row sums to one."""

    @property
    def donors(self) -> Ints:
        """The known entity that each new one is most like."""
        return self.known[self.weights.argmax(axis=1)]

    def append_to(self, array: Floats, axis: int = 0) -> Floats:
        """An array that has a slice for each known entity, with one more for each new one."""
        added = np.moveaxis(np.tensordot(self.weights, array.take(self.known, axis), (1, axis)), 0, axis)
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
    for axis, size in enumerate(new_cells.known.shape):
        ends = tuple(tied) if axis in tied else (axis,)
        if axis != min(ends):
            blends.append(blends[min(ends)])
            continue
        donors = [_donor(law, new_cells, ends, size + new, rng) for new in range(new_cells.count(axis))]
        known, rows = np.unique([0, *donors], return_inverse=True)
        blends.append(Blend(known, np.eye(len(known))[rows[1:]]))
    return blends


def _donor(
    law: Callable[[Cells], Law], new_cells: NewCells, ends: tuple[int, ...], entity: int, rng: Rng
) -> int:
    data, cells = new_cells.known, new_cells.cells
    own = (cells == entity) & np.isin(np.arange(data.ndim), ends)
    rows: Ints = np.flatnonzero(own.any(axis=1) & (own | (cells < data.shape)).all(axis=1))
    candidates, log_prior = _candidates(
        data, ends, np.where(own, -1, cells)[rows[new_cells.values[rows] != data.no_link]], rng
    )
    rows, weights = _some(rows, new_cells.values != data.no_link, _MOST_PREDICTIONS // len(candidates), rng)
    asked = np.where(own[rows], candidates[:, None, None], cells[rows]).reshape(-1, data.ndim)
    fits = law(data.canonical(asked)).log_density(np.tile(new_cells.values[rows], len(candidates)))
    fits = np.maximum(fits, -700).reshape(len(candidates), -1)
    if data.shared is not None:
        # In the place of its own partner a candidate would be judged by a self-loop.
        loops = data.are_loops(asked).reshape(fits.shape) & ~data.are_loops(cells[rows])
        fits = np.where(loops, fits.mean(axis=0), fits)
    return int(rng.choice(candidates, p=special.softmax(fits @ weights + log_prior)))


def _some(rows: Ints, linked: Bools, most: int, rng: Rng) -> tuple[Ints, Floats]:
    """At most so many rows, with the links kept first, and how many each stands for."""
    links, zeros = rows[linked[rows]], rows[~linked[rows]]
    kept = rng.permutation(links)[: max(most // 2, most - len(zeros))]
    sampled = rng.permutation(zeros)[: most - len(kept)]
    weights = [len(links) / max(len(kept), 1), len(zeros) / max(len(sampled), 1)]
    return np.append(kept, sampled), np.repeat(weights, [len(kept), len(sampled)])


def _candidates(data: RelationalArray, ends: tuple[int, ...], links: Cells, rng: Rng) -> tuple[Ints, Floats]:
    """All known entities; or if they are many, those with most of the same links and a sample of the rest.

    `links` has -1 where the new entity stands. Also returns the log of how many each candidate stands for.
    """
    size = data.shape[ends[0]]
    if size <= _MOST_DONORS:
        return np.arange(size), np.zeros(size)
    listed, shared = data.links, np.zeros(size)
    for end in ends:
        for other in set(range(data.ndim)) - {end}:
            partners = links[:, ends if data.undirected and other in ends else other]
            rows = np.isin(listed[:, other], partners)
            shared += np.bincount(listed[rows, end], minlength=size)
    ranked, half = np.argsort(-shared - rng.random(size)), _MOST_DONORS // 2
    sample = rng.choice(ranked[half:], half, replace=False)
    return np.append(ranked[:half], sample), np.repeat([0, np.log((size - half) / half)], half)
