"""Local evidence about a binary cell: what the cells next to it say, which latent variables cannot see.

No feature depends on the cell's own value. Saved fits hold coefficients by feature name, so a feature's
meaning must never change; give a new one a new name.
"""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from arrayon.arrays import Cells, Floats, Ints
from arrayon.data import network
from arrayon.data.coverage import Coverage
from arrayon.data.keys import find_keys, keys_of
from arrayon.data.network import Network
from arrayon.data.relational import RelationalArray
from arrayon.evaluation.associations import Associations

_MOST_RULE_LAYERS = 2000
_FLOOR = 1e-4
_LEAST_COVERAGE, _TRUSTED_COVERAGE = 0.1, 0.55

Features = Iterator[tuple[str, Floats]]


class Evidence:
    """Counts are scaled up for entities that have more unobserved cells than the rest."""

    def __init__(self, data: RelationalArray, expected: Floats | None, associations: bool = False) -> None:
        """`expected` is the chance of a one in each of `data.unobserved`. Without it there are no rivals."""
        self.data, self.ones = data, data.cells[data.values == 1]
        self.network = Network(data) if Network.exists(data) else None
        self.fibre_ones = [
            _FibreSums(data, axis, self.ones, np.ones(len(self.ones))) for axis in range(data.ndim)
        ]
        self.coverage, self.fibre_hopes = Coverage(data), []
        if expected is not None:
            self.fibre_hopes = [
                _FibreSums(data, axis, data.unobserved, expected) for axis in range(data.ndim)
            ]
        layers = data.volume // data.shape[data.shared[0]] ** 2 if data.shared else 0
        self.rules = _Rules(data, self.ones, layers) if 1 < layers <= _MOST_RULE_LAYERS else None
        self.associations = (
            Associations(data, data.shared, self.ones) if associations and data.shared else None
        )

    def trust(self, cells: Cells) -> Floats:
        """From 1 down to 0 as a cell's entities become blank: then a lack of ones says nothing."""
        return np.minimum(self.coverage.at(cells).min(axis=1) / _TRUSTED_COVERAGE, 1)

    def features(self, cells: Cells, pooled: Floats) -> dict[str, Floats]:
        """For canonical cells, given the members' pooled chance of a one in each."""
        values, seen = self.data.values_at(cells), self.coverage.at(cells).clip(_LEAST_COVERAGE)
        features = dict(self._mirror(cells))
        if self.data.ndim > 2 or not self.data.undirected:
            features |= self._fibres(cells, values, pooled, seen)
        if self.network is not None:
            features |= _paths(self.network.paths(cells), seen[:, self.network.axes])
        if self.rules is not None:
            features |= self.rules.features(cells, values == 1)
        if self.associations is not None:
            features |= self.associations.features(cells)
        return features

    def _fibres(self, cells: Cells, values: Floats, pooled: Floats, seen: Floats) -> Features:
        """Along each axis: how many other ones, whether none, and if so how few places are left for one."""
        for axis in range(self.data.ndim):
            ones = self.fibre_ones[axis].at(cells) - (values == 1)
            none = ones < 0.5
            yield f"ones along {axis}", np.log1p(ones / np.delete(seen, axis, axis=1).prod(axis=1))
            yield f"none along {axis}", none * 1.0
            yield f"none along {axis}, times the pool", none * np.log(pooled + _FLOOR)
            if self.fibre_hopes:
                rivals = self.fibre_hopes[axis].at(cells) - np.isnan(values) * pooled
                yield f"none along {axis}, times rivals", none * np.log(np.maximum(rivals, 0) + _FLOOR)

    def _mirror(self, cells: Cells) -> Features:
        if self.data.shared is not None and not self.data.undirected:
            mirrored = self.data.mirrored(cells)
            values = np.where((mirrored != cells).any(axis=1), self.data.values_at(mirrored), np.nan)
            yield "mirror is one", (values == 1) * 1.0
            yield "mirror is zero", (values == 0) * 1.0


def _paths(paths: Floats, seen: Floats) -> Features:
    paths[:, [network.FIRST_DEGREE, network.SECOND_DEGREE]] /= seen
    paths[:, [network.SHARED_NEIGHBOURS, network.RESOURCES, network.THREE_STEPS]] /= seen.prod(axis=1)[
        :, None
    ]
    first, second = np.log1p(paths[:, network.FIRST_DEGREE]), np.log1p(paths[:, network.SECOND_DEGREE])
    yield "degree sum", first + second
    yield "degree gap", np.abs(first - second)
    yield "no other link", (np.minimum(first, second) == 0) * 1.0
    yield "shared neighbours", np.log1p(paths[:, network.SHARED_NEIGHBOURS])
    yield "any shared neighbour", (paths[:, network.SHARED_NEIGHBOURS] > 0) * 1.0
    yield "resource allocation", np.log1p(10 * paths[:, network.RESOURCES])
    yield "paths of three", np.log1p(10 * paths[:, network.THREE_STEPS])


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


class _Rules:
    """How surely a pair's ones in other layers, in either direction, imply a one in this layer."""

    def __init__(self, data: RelationalArray, ones: Cells, layers: int) -> None:
        self.data, self.layers = data, layers
        pairs, premises = self._pair(ones), self._layer(ones)
        if not data.undirected:
            mirrored = data.mirrored(ones)
            mirrored = mirrored[(mirrored != ones).any(axis=1)]
            pairs, premises = (
                np.append(pairs, self._pair(mirrored)),
                np.append(premises, layers + self._layer(mirrored)),
            )
        self.keys, rows = np.unique(pairs, return_inverse=True)
        # The last row is empty, for pairs that have no ones.
        self.holds = sparse.csr_array(
            (np.ones(len(rows)), (rows, premises)), (len(self.keys) + 1, 2 * layers)
        )
        self.together = (self.holds.T @ self.holds[:, :layers]).toarray()
        self.support = self.holds.sum(axis=0)

    def features(self, cells: Cells, is_one: np.ndarray) -> Features:
        held = self.holds[find_keys(self.keys, self._pair(cells))].tocoo()
        row, premise = held.coords
        layer, own = self._layer(cells)[row], is_one[row]
        symmetric = own & (premise == self.layers + layer)  # then the cell is also a premise, of its mirror
        confidence = (self.together[premise, layer] - own - symmetric) / (
            self.support[premise] - symmetric + 2
        )
        for name, used in [("same pair", premise < self.layers), ("mirrored pair", premise >= self.layers)]:
            used &= premise != layer
            best = np.zeros(len(cells))
            np.maximum.at(best, row[used], confidence[used])
            yield f"rule on the {name}", best
            yield f"weak rule on the {name}", np.log1p(100 * best)

    def _pair(self, cells: Cells) -> Ints:
        return keys_of(self.data.shape, cells, list(self.data.shared or ()))

    def _layer(self, cells: Cells) -> Ints:
        others = [axis for axis in range(self.data.ndim) if axis not in (self.data.shared or ())]
        return keys_of(self.data.shape, cells, others)
