"""Walls that pay for themselves.

Entities can be sorted so that even noise shows blocks. So a wall is charged what it takes to say which
entities lie on each side, and stays only if it tells more than that about the cells (Rissanen 1978).
"""

import math

import numpy as np
from scipy import special

from arrayon.answers.bins import class_counts, log_evidence
from arrayon.answers.sorted_boxes import SortedBoxes
from arrayon.arrays import Floats, Ints
from arrayon.models.blocks.tally import CellStatistics

_LOOKAHEAD = 2
"""Two walls across each other may each pay only as long as the other stands."""


def worth(found: SortedBoxes, listed: CellStatistics) -> float:
    """In nats, beside one block for everything."""
    statistics = found.statistics(listed)
    costs = (_naming_cost(np.diff(found.walls[axis])) for axis in found.own_axes)
    return log_evidence(statistics) - log_evidence(statistics.sum(axis=0)) - sum(costs)


def pruned(found: SortedBoxes, listed: CellStatistics, price: float) -> SortedBoxes:
    """With intervals merged as long as that shortens the description. A block costs `price` nats."""
    grid, forced = _Grid(found, listed, price), 0
    best, homes = grid.score, grid.copy_of_homes()
    while forced <= _LOOKAHEAD and (merges := grid.merges()):
        if merges[0][0] <= 0:
            forced += 1
            grid.merge(*merges[0][1:])
        for gain, axis, lost, kept in merges:
            if gain > 0 and grid.sizes[axis][[lost, kept]].all() and grid.gain(axis, lost, kept) > 0:
                grid.merge(axis, lost, kept)
        if grid.score > best:
            best, homes, forced = grid.score, grid.copy_of_homes(), 0
    found = found.regrouped({axis: own[found.intervals(axis)] for axis, own in homes.items()})
    return found if worth(found, listed) > price * (len(found.boxes) - 1) else found.as_one_box()


class _Grid:
    """The sums between the walls, while intervals are merged."""

    def __init__(self, found: SortedBoxes, listed: CellStatistics, price: float) -> None:
        self.found, self.price, self.owners = found, price, found.owners_both_ways
        sums = found.grid_sums(listed, found.walls)
        self.places, self.sums = np.argwhere(sums[..., 0] > 0.5), sums[sums[..., 0] > 0.5]
        self.sizes = {axis: np.diff(found.walls[axis]) for axis in found.own_axes}
        self.homes = {axis: np.arange(len(own)) for axis, own in self.sizes.items()}
        self.statistics, self.score = self._tally(self.places, self.sums), 0.0

    def copy_of_homes(self) -> dict[int, Ints]:
        return {axis: own.copy() for axis, own in self.homes.items()}

    def merges(self) -> list[tuple[float, int, int, int]]:
        """For each interval, the gain if it joins the one that suits its cells best. The best come first."""
        found = [
            (self.gain(axis, lost, kept), axis, lost, kept)
            for axis, sizes in self.sizes.items()
            if np.count_nonzero(sizes) > 1
            for lost, kept in enumerate(self._next_best(axis).tolist())
            if sizes[lost]
        ]
        return sorted(found, reverse=True)

    def gain(self, axis: int, lost: int, kept: int) -> float:
        sizes, after = self.sizes[axis], self._after(axis, lost, kept)[2]
        merged = np.append(np.delete(sizes, [lost, kept]), sizes[lost] + sizes[kept])
        changed = (after != self.statistics).any(axis=1)
        return (
            self._value(after[changed])
            - self._value(self.statistics[changed])
            + _naming_cost(sizes)
            - _naming_cost(merged)
        )

    def merge(self, axis: int, lost: int, kept: int) -> None:
        self.score += self.gain(axis, lost, kept)
        rows, moved, self.statistics = self._after(axis, lost, kept)
        self.places[rows], sizes = moved, self.sizes[axis]
        sizes[kept], sizes[lost] = sizes[kept] + sizes[lost], 0
        self.homes[axis][self.homes[axis] == lost] = kept

    def _after(self, axis: int, lost: int, kept: int) -> tuple[Ints, Ints, Floats]:
        """The rows of `places` that move, where to, and the blocks' statistics then."""
        ends = self.found.twins(axis)
        rows = np.flatnonzero(np.logical_or.reduce([self.places[:, end] == lost for end in ends]))
        moved, sums = self.places[rows], self.sums[rows]
        left = self.statistics - self._tally(moved, sums)
        moved[:, ends] = np.where(moved[:, ends] == lost, kept, moved[:, ends])
        return rows, moved, left + self._tally(moved, sums)

    def _next_best(self, axis: int) -> Ints:
        counts, own = class_counts(self.statistics) + 0.5, np.zeros((*self.owners.shape, self.sums.shape[1]))
        np.add.at(own, tuple(self.places.T), class_counts(self.sums))
        logs, count = np.log(counts / counts.sum(axis=1, keepdims=True))[self.owners], len(self.sizes[axis])
        fits = np.where(np.eye(count, dtype=bool) | (self.sizes[axis] == 0), -np.inf, 0.0)
        for end in self.found.twins(axis):
            fits += (
                np.moveaxis(own, end, 0).reshape(count, -1) @ np.moveaxis(logs, end, 0).reshape(count, -1).T
            )
        return fits.argmax(axis=1)

    def _tally(self, places: Ints, sums: Floats) -> Floats:
        blocks = self.owners[tuple(places.T)]
        return np.column_stack([np.bincount(blocks, own, len(self.found.boxes)) for own in sums.T])

    def _value(self, statistics: Floats) -> float:
        return log_evidence(statistics) - self.price * np.count_nonzero(statistics[:, 0] > 0.5)


def _naming_cost(sizes: Ints) -> float:
    """Of the intervals' sizes, and then of who is in which."""
    total, count = int(sizes.sum()), np.count_nonzero(sizes)
    ways = math.lgamma(total + 1) - float(special.gammaln(sizes + 1).sum())
    return ways + math.log(math.comb(total - 1, count - 1)) - math.lgamma(count + 1)
