"""Along each axis: how many other ones, whether none, and if so how few places are left for one."""

import numpy as np

from arrayon.arrays import Cells, Floats, Ints
from arrayon.data.keys import find_keys, keys_of
from arrayon.data.relational import RelationalArray
from arrayon.stacking.evidence.source import Features, Pool, Query, Source, has_pattern

_FLOOR = 1e-4
"""Under a logarithm, a chance below this counts as none."""
_MOST_UNOBSERVED = 2_000_000
"""Rivals need a prediction for each unobserved cell, and this many take about as long as a fit."""


class Fibres(Source):
    title, marker = "counts along the axes", "ones along"

    def __init__(self, data: RelationalArray, pool: Pool) -> None:
        self.is_link = data.family.is_link
        self.ones = [FibreSums(data, axis, data.links, np.ones(len(data.links))) for axis in range(data.ndim)]

    @staticmethod
    def suits(data: RelationalArray) -> bool:
        return has_pattern(data) and (data.ndim > 2 or not data.undirected)

    def features(self, query: Query) -> Features:
        for axis, sums in enumerate(self.ones):
            ones = sums.at(query.cells) - query.linked
            yield f"ones along {axis}", np.log1p(ones / np.delete(query.seen, axis, axis=1).prod(axis=1))
            yield f"none along {axis}", (ones < 0.5).astype(float)
            if query.pooled is not None and self.is_link:
                yield f"none along {axis}, times the pool", np.log(query.pooled + _FLOOR) * (ones < 0.5)


class Rivals(Fibres):
    marker, needs_pool = "rivals", True

    def __init__(self, data: RelationalArray, pool: Pool) -> None:
        super().__init__(data, pool)
        chances = pool.pooled_mean(unobserved := data.unobserved_cells())
        self.expected_ones = [FibreSums(data, axis, unobserved, chances) for axis in range(data.ndim)]

    @staticmethod
    def suits(data: RelationalArray) -> bool:
        return (
            data.family.is_link
            and data.ndim > 2
            and 0 < data.n_possible - data.n_observed <= _MOST_UNOBSERVED
        )

    def features(self, query: Query) -> Features:
        for axis, expected in enumerate(self.expected_ones):
            none = self.ones[axis].at(query.cells) - query.linked < 0.5
            rivals = expected.at(query.cells) - np.isnan(query.values) * np.asarray(query.pooled)
            yield f"none along {axis}, times rivals", none * np.log(np.maximum(rivals, 0) + _FLOOR)


class FibreSums:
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
