"""The search for a few boxes that say as much as possible of an array's cells."""

import math

import numpy as np

from arrayon.answers.bins import class_counts, prior_for
from arrayon.answers.pruning import pruned
from arrayon.answers.sorted_boxes import SortedBoxes
from arrayon.answers.tiling import anneal
from arrayon.arrays import Floats, Ints, Rng
from arrayon.models.blocks.tally import CellStatistics

_TABLE_NUMBERS = 600_000
_ROUND_CELLS = 6_000_000
_LEAST_ROUNDS, _MOST_ROUNDS = 5, 30
_STEPS, _STEPS_A_BLOCK = 200_000, 10_000
_FIRST_HEAT, _LAST_HEAT = 0.4, 0.02
_SETTLING_ROUNDS = 3
"""In which walls may only go."""


def search_boxes(found: SortedBoxes, listed: CellStatistics, cells: int, most: int, rng: Rng) -> SortedBoxes:
    """Anneal the boxes and re-sort the entities in turn, and then drop the walls that do not pay."""
    items, price = len(listed.cells) + sum(map(len, found.orders)), 0.5 * math.log(cells + 1)
    rounds = int(np.clip(_ROUND_CELLS // items, _LEAST_ROUNDS, _MOST_ROUNDS))
    steps, prices, prior = (
        (_STEPS + _STEPS_A_BLOCK * min(most, 200)) // rounds,
        np.full(2, price),
        prior_for(listed),
    )

    def annealed(found: SortedBoxes, marks: list[Ints], heat: float) -> SortedBoxes:
        table = _summed_area(found.grid_sums(listed, marks))
        return found.with_spans(
            marks, anneal(table, found.on_grid(marks), prior, most, prices, heat, steps, rng)
        )

    for heat in np.geomspace(_FIRST_HEAT, _LAST_HEAT, rounds):
        found = resorted(annealed(found, _marks(found, listed, rng), heat), listed, rng)
    for number in range(_SETTLING_ROUNDS, 0, -1):
        found = pruned(found, listed, price)
        found = annealed(found, found.walls, _LAST_HEAT * (number > 1))
        found = resorted(found, listed, rng) if number > 1 else found
    return found


def resorted(found: SortedBoxes, listed: CellStatistics, rng: Rng | None = None) -> SortedBoxes:
    for axis in found.own_axes:
        if len(found.walls[axis]) > 2:
            counts = class_counts(found.statistics(listed)) + 0.5
            natural = np.log(counts / counts.sum(axis=1, keepdims=True))
            natural[:, 1:] -= natural[:, :1]
            found = found.resorted(listed, natural, axis, rng)
    return found


def _marks(found: SortedBoxes, listed: CellStatistics, rng: Rng) -> list[Ints]:
    """Where walls may stand in this round: anywhere on a short axis, at random places on a long one."""
    marks: list[Ints] = []
    sizes = [len(order) for order in found.orders]
    limit = _longest_side(sizes, _TABLE_NUMBERS // listed.entries.shape[1])
    for axis, (order, walls) in enumerate(zip(found.orders, found.walls, strict=True)):
        if len(order) <= limit:
            marks.append(np.arange(len(order) + 1))
        elif axis != min(found.twins(axis)):
            marks.append(marks[min(found.twins(axis))])
        else:
            # Half go where the listed cells are, so that a few hubs can have a block.
            spare = max(limit + 1 - len(walls), 0)
            busy = rng.choice(listed.cells[:, axis], spare // 2 if len(listed.cells) else 0)
            anywhere = rng.integers(len(order), size=spare - len(busy))
            marks.append(np.unique(np.concatenate([walls, np.flatnonzero(np.isin(order, busy)), anywhere])))
    return marks


def _longest_side(sizes: list[int], places: int) -> int:
    """The most intervals an axis can have in a grid of about this many places."""
    for done, size in enumerate(sorted(sizes)):
        side = int(places ** (1 / (len(sizes) - done)))
        if size > side:
            return max(side, 2)
        places //= size
    return max(sizes)


def _summed_area(sums: Floats) -> Floats:
    table = np.pad(sums, [(1, 0)] * (sums.ndim - 1) + [(0, 0)])
    for axis in range(sums.ndim - 1):
        np.cumsum(table, axis=axis, out=table)
    return table
