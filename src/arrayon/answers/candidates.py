"""A search for the best cells of an array that is too large to try every one.

It starts from cells near the listed ones, then breeds the best so far: an entity is swapped for its
neighbour in the fit's order, or for that of another good cell.
"""

from collections.abc import Callable, Iterator

import numpy as np

from arrayon.answers.selection import Region, best_cells, cell_keys
from arrayon.arrays import Bools, Cells, Floats, Rng
from arrayon.data.network import Network
from arrayon.data.relational import RelationalArray
from arrayon.models.fit import Fit

_BROOD = 100_000
_GENERATIONS = 5
_SURPLUS = 4
"""Proposals are cheap beside predictions, and most are links already or have been tried."""


def search_cells(
    fit: Fit, region: Region, are_open: Callable[[Cells], Bools], score: Callable[[Cells], Floats], count: int
) -> Cells:
    data, rng, size, tried = fit.data, np.random.default_rng(0), max(_BROOD, 2 * count), [np.empty(0, int)]

    def select(best: Cells, proposed: list[Cells], most: int | None) -> Cells:
        cells = region.oriented(data.distinct(np.concatenate([region.moved_in(c, rng) for c in proposed]))[0])
        cells = rng.permutation(cells[are_open(cells) & ~np.isin(cell_keys(data, cells), tried[0])])[:most]
        tried[0] = np.append(tried[0], cell_keys(data, cells))
        return best_cells(data, [np.concatenate([best, cells])], score, count)[0]

    best = select(data.cells[:0], list(_near_listed(data, region, size, rng)), None)
    for _ in range(_GENERATIONS if len(best) else 0):
        best = select(best, list(_offspring(fit, best, _SURPLUS * size // 2, rng)), size)
    return best


def _near_listed(data: RelationalArray, region: Region, size: int, rng: Rng) -> Iterator[Cells]:
    yield rng.integers(data.shape, size=(size // 4, data.ndim))
    listed = data.links
    if len(listed) == 0:
        return
    yield np.column_stack([rng.choice(column, size) for column in listed.T])
    listed = np.concatenate([listed, data.mirrored(listed)]) if data.shared else listed
    yield rng.permutation(listed)[: 4 * size]  # mirrors are often links that are missing
    if region.holds(listed).any():
        listed = listed[region.holds(listed)]
    yield _crossed(rng.choice(listed, size), listed, rng)
    if Network.exists(data):
        graph = Network(data)
        for steps in (1, 2):
            yield graph.wander(rng.choice(listed, size), steps * (1 if data.shared else 2), rng)


def _offspring(fit: Fit, best: Cells, size: int, rng: Rng) -> Iterator[Cells]:
    def parents() -> Cells:
        return best[(len(best) * rng.random(size) ** 3).astype(int)]

    yield _crossed(parents(), parents(), rng)
    yield _crossed(best[rng.integers(len(best), size=size)], best, rng)
    moved, axes = parents(), rng.integers(fit.data.ndim, size=size)
    for axis, order in enumerate(fit.structure.orders):
        rows = np.flatnonzero(axes == axis)
        # Steps of every length, with the short ones likeliest.
        steps = np.round(len(order) ** rng.random(len(rows)) ** 2) * rng.choice([-1, 1], len(rows))
        moved[rows, axis] = order[(np.argsort(order)[moved[rows, axis]] + steps.astype(int)) % len(order)]
    yield moved


def _crossed(cells: Cells, others: Cells, rng: Rng) -> Cells:
    """The cells, each with one of its entities taken from one of the others."""
    axes = rng.integers(cells.shape[1], size=len(cells))
    cells[np.arange(len(cells)), axes] = others[rng.integers(len(others), size=len(cells)), axes]
    return cells
