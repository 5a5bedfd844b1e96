"""Averages of the past, for a cell and for the cells that it is part of. None reads past its own period."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from arrayon.arrays import Cells, Floats
from arrayon.data.keys import find_keys, keys_of
from arrayon.data.relational import RelationalArray

_MEMORIES = {"latest": 0.02, "recent": 0.5, "whole": 0.95}
"""How much of its weight a value keeps from one period to the next."""
_PRIOR_WEIGHT = 0.01
_MOST_DENSE = 20_000_000
"""Cells, for paths of two steps."""


class History:
    def __init__(self, data: RelationalArray, values: Floats) -> None:
        """`values` has a row for each listed cell, and an unlisted zero is a row of zeros."""
        self.data, self.values, self.time = data, values, data.side.time or 0
        self.rest = [axis for axis in range(data.ndim) if axis != self.time]
        self.steps = np.divide(data.side.times, data.side.period)

    def latest(self, cells: Cells) -> Floats:
        return self._averages(cells, self.rest, _MEMORIES["latest"])[0]

    def features(self, cells: Cells) -> Iterator[tuple[str, Floats]]:
        """Up to each cell's period, with a column for each of the values."""
        data = self.data
        for name, memory in _MEMORIES.items():
            own, weight = self._averages(cells, self.rest, memory)
            yield f"{name} past", own
            yield f"{name} past is known", np.minimum(weight, 1)[:, None]
            if data.shared is not None and not data.undirected:
                yield f"{name} past of the mirror", self._averages(data.mirrored(cells), self.rest, memory)[0]
        for name, memory in list(_MEMORIES.items())[::2]:
            for axis in self.rest if len(self.rest) > 1 else ():
                yield f"{name} past along {axis}", self._averages(cells, [axis], memory)[0]
        if data.shared is not None and data.ndim == 3 and data.volume <= _MOST_DENSE:
            yield "past paths of two", self._paths(cells)

    def _averages(self, cells: Cells, axes: list[int], memory: float) -> tuple[Floats, Floats]:
        """Over the cells that agree on these axes, or if there are none over all; and their weight."""
        sums, weights = self._sums(cells, axes, memory)
        periods = np.zeros((len(self.steps), self.data.ndim), int) + np.arange(len(self.steps))[:, None]
        totals, counts = (own[cells[:, self.time]] for own in self._sums(periods, [], memory))
        prior = _PRIOR_WEIGHT * memory**2
        return (sums + prior * totals / np.maximum(counts, 1e-300)[:, None]) / (weights + prior)[
            :, None
        ], weights

    def _sums(self, cells: Cells, axes: list[int], memory: float) -> tuple[Floats, Floats]:
        data, ones = self.data, np.ones((len(self.values), 1))
        sums = self._decayed(data.cells, np.hstack([self.values, ones]), cells, axes, memory)
        if data.unlisted == "missing":
            return sums[:, :-1], sums[:, -1]
        decays = np.tril(memory ** np.abs(np.subtract.outer(self.steps, self.steps)))
        each = (
            data.n_possible
            * (1 + data.undirected)
            / data.shape[self.time]
            / np.prod([data.shape[axis] for axis in axes])
        )
        holes = self._decayed(data.unobserved, np.ones((len(data.unobserved), 1)), cells, axes, memory)[:, 0]
        return sums[:, :-1], (
            (1 if axes == self.rest else each) * decays.sum(axis=1)[cells[:, self.time]] - holes
        ).clip(0)

    def _decayed(self, listed: Cells, values: Floats, cells: Cells, axes: list[int], memory: float) -> Floats:
        data = self.data
        listed, values = data.both_ways(listed), np.tile(values, (1 + data.undirected, 1))
        keys, rows = np.unique(keys_of(data.shape, listed, axes), return_inverse=True)
        asked = find_keys(keys, keys_of(data.shape, cells, axes)) * len(self.steps) + cells[:, self.time]
        asked, places = np.unique(asked, return_inverse=True)
        series, periods = np.divmod(asked, len(self.steps))
        found = np.empty((len(asked), values.shape[1]))
        for column, own in enumerate(values.T):
            table = sparse.csr_array((own, (rows, listed[:, self.time])), (len(keys) + 1, len(self.steps)))[
                series
            ].tocoo()
            ages = self.steps[periods[table.row]] - self.steps[table.col]
            found[:, column] = np.bincount(
                table.row, table.data * (ages >= 0) * memory ** np.abs(ages), len(asked)
            )
        return found[places]

    def _paths(self, cells: Cells) -> Floats:
        """How strongly the two ends have lately been tied to the same others."""
        data, ends = self.data, list(self.data.shared or ())
        size, found, listed = data.shape[ends[0]], np.zeros((len(cells), 1)), data.both_ways(data.cells)
        values, past = np.tile(self.values[:, 0], 1 + data.undirected), np.zeros((size, size))
        for period in range(cells[:, self.time].max(initial=-1) + 1):
            own, rows = listed[:, self.time] == period, cells[:, self.time] == period
            past *= _MEMORIES["recent"]
            past[tuple(listed[own][:, ends].T)] += values[own] - (
                values[own].mean() if data.unlisted == "missing" and own.any() else 0
            )
            found[rows, 0] = np.arcsinh((past @ past)[tuple(cells[rows][:, ends].T)])
        return found
