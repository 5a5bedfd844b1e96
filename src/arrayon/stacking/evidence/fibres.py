"""Along each axis: how many other ones, whether none, and if so how few places are left for one."""

from collections.abc import Callable

import numpy as np

from arrayon.arrays import Cells, Floats, Ints
from arrayon.data.keys import find_keys, keys_of
from arrayon.data.relational import RelationalArray
from arrayon.stacking.evidence.source import Features, Query, Source

_FLOOR = 1e-4
"""Under a logarithm, a chance below this counts as none."""
_MOST_UNOBSERVED = 2_000_000
"""Rivals need a prediction for each unobserved cell, and this many take about as long as a fit."""


class Fibres(Source):
    marker = "ones along"

    def __init__(self, data: RelationalArray, pool: Callable[[Cells], Floats]) -> None:
        self.ones = [
            _FibreSums(data, axis, data.links, np.ones(len(data.links))) for axis in range(data.ndim)
        ]

    @staticmethod
    def suits(data: RelationalArray) -> bool:
        return data.ndim > 2 or not data.undirected

    def features(self, query: Query) -> Features:
        for axis, sums in enumerate(self.ones):
            ones = sums.at(query.cells) - (query.values == 1)
            yield f"ones along {axis}", np.log1p(ones / np.delete(query.seen, axis, axis=1).prod(axis=1))
            yield f"none along {axis}", (ones < 0.5) * 1.0
            yield f"none along {axis}, times the pool", (ones < 0.5) * np.log(query.pooled + _FLOOR)


class Rivals(Fibres):
    marker = "rivals"

    def __init__(self, data: RelationalArray, pool: Callable[[Cells], Floats]) -> None:
        super().__init__(data, pool)
        chances = pool(unobserved := data.unobserved_cells())
        self.expected_ones = [_FibreSums(data, axis, unobserved, chances) for axis in range(data.ndim)]

    @staticmethod
    def suits(data: RelationalArray) -> bool:
        return data.ndim > 2 and 0 < data.n_possible - data.n_observed <= _MOST_UNOBSERVED

    def features(self, query: Query) -> Features:
        for axis, expected in enumerate(self.expected_ones):
            none = self.ones[axis].at(query.cells) - (query.values == 1) < 0.5
            rivals = expected.at(query.cells) - np.isnan(query.values) * query.pooled
            yield f"none along {axis}, times rivals", none * np.log(np.maximum(rivals, 0) + _FLOOR)


class _FibreSums:
    """Sums over the cells that differ from a given one only on one axis."""

    def __init__(self, data: RelationalArray, axis: int, cells: Cells, weights: Floats) -> None:
        self.shape, self.axis = data.shape, axis
        if data.undirected and data.shared and axis in data.shared:
            mirrored = data.mirrored(cells)
            pairs = (mirrored != cells).any(axis=1)
            cells, weights = np.concatenate([cells, mirrored[pairs]]), np.append(weights, weights[pairs])
        self.keys, fibre = np.unique(self._keys(cells), return_inverse=True)
        self.sums = np.append(np.bincount(fibre, weights), 0.0)

    def at(self, cells: Cells) -> Floats:
        return self.sums[find_keys(self.keys, self._keys(cells))]

    def _keys(self, cells: Cells) -> Ints:
        return keys_of(self.shape, cells, [axis for axis in range(len(self.shape)) if axis != self.axis])
