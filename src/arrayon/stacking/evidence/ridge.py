"""Each entity's cells, regressed on those of the others along its axis, by one ridge inverse (Steck 2019).

With `K` the inverse of `X X' + penalty`, and `M = K X`, the regression that leaves out both a cell and its
column gives `X - M / ((1 - x' K x) K[e, e] + M^2)`, where `x` is that column.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse
from scipy.linalg import lapack

from arrayon.arrays import Cells, Floats, Ints
from arrayon.data.keys import find_keys, keys_of
from arrayon.data.relational import RelationalArray
from arrayon.stacking.evidence.source import Features, Pool, Query, Source, fact, with_entity

_PENALTIES = {"mild": 0.3, "strong": 3.0}
"""As multiples of an entity's mean sum of squares."""
_SIZE_FACTOR = 70
"""The busiest entities take part, as many as this times the cube root of the cells: the cost follows them."""
_MOST_ENTITIES = 4000
_LEAST_COVERED = 0.6
"""Of the cells. An axis on which those entities have fewer is left out."""
_DENSE_SHARE = 0.03
"""A fuller matrix multiplies faster as a dense one."""
_MOST_FILLED = 2_000_000
_BATCH_VALUES = 8_000_000


class Ridge(Source):
    title, marker = "ridge regression", "ridge along"

    @staticmethod
    def axes(data: RelationalArray) -> list[int]:
        """One for each set of entities. A matrix gives the same along either, so its shorter one will do."""
        if data.ndim == 2:
            return [int(np.argmin(data.shape))]
        return [axes[0] for axes in data.axes_by_set if axes[0] in data.link_ends]

    def __init__(self, data: RelationalArray, pool: Pool) -> None:
        self.data = data
        cells, values = data.cells, data.family.stabilised(data.values)
        if data.unlisted == "missing":
            values = values - values.mean()
        elif 0 < len(gaps := data.unobserved) <= _MOST_FILLED:
            # An unobserved cell counts as what a first pass makes of it, and not as a zero.
            first = [
                own
                for axis in self.axes(data)
                for _, own in _Unfolding(data, axis, cells, values).predict(gaps, ["mild"])
            ]
            cells = np.concatenate([cells, gaps])
            values = np.append(
                values, np.mean(first, axis=0).clip(values.min(initial=0), values.max(initial=0))
            )
        self.unfoldings = [_Unfolding(data, axis, cells, values) for axis in self.axes(data)]

    @classmethod
    def suits(cls, data: RelationalArray) -> bool:
        if data.family.n_chances and not data.family.ordered:
            return False
        return any(_covered(data, axis) >= _LEAST_COVERED for axis in cls.axes(data))

    def features(self, query: Query) -> Features:
        for unfolding in self.unfoldings:
            for name, predicted in unfolding.predict(query.cells, list(_PENALTIES)):
                yield f"{self.marker} {name}", predicted
                yield (
                    f"weak {self.marker} {name}",
                    np.arcsinh(100 * predicted) * (self.data.unlisted == "zero"),
                )

    def reason(self, cell: Ints) -> str:
        if not (found := [own for unfolding in self.unfoldings for own in unfolding.neighbours(cell)]):
            return ""
        _, axis, entity = max(found)
        other, labels = with_entity(cell, axis, entity), self.data.labels[axis]
        if np.isnan(value := self.data.values_at(other[None]))[0]:
            return ""
        shown = self.data.family.shown(value)[0]
        return f"{labels[entity]} is like {labels[cell[axis]]}, and {fact(self.data, other)} is {shown}"


class LayerRidge(Ridge):
    marker = "ridge across"

    @staticmethod
    def axes(data: RelationalArray) -> list[int]:
        return [axis for axis in range(data.ndim) if axis not in data.link_ends]


def _busiest(data: RelationalArray, axis: int) -> tuple[Ints, Ints]:
    degrees = np.bincount(data.cells[:, data.ends_of(axis)].ravel(), minlength=data.shape[axis])
    most = min(int(_SIZE_FACTOR * len(data.cells) ** (1 / 3)) + 1, _MOST_ENTITIES)
    return np.sort(np.argsort(-degrees, kind="stable")[:most]), degrees


def _covered(data: RelationalArray, axis: int) -> float:
    chosen, degrees = _busiest(data, axis)
    return float(degrees[chosen].sum() / max(int(degrees.sum()), 1))


class _Unfolding:
    """A row for each context, and a column for each entity of one set.

    On a shared axis, a context is also a direction. On another, a directed pair's mirror adds columns.
    """

    def __init__(self, data: RelationalArray, axis: int, cells: Cells, values: Floats) -> None:
        self.data, self.ends, chosen = data, data.ends_of(axis), _busiest(data, axis)[0]
        self.columns = np.full(data.shape[axis], -1)
        self.columns[chosen] = np.arange(len(chosen))
        places = [self._place(cells, end) for end in self.ends]
        if data.shared and not data.undirected and axis not in data.shared:
            keys, columns = self._place(data.mirrored(cells), axis)
            places.append((keys, np.where((columns < 0) | data.are_loops(cells), -1, columns + len(chosen))))
        elif len(places) > 1 and data.undirected:
            places[1][1][data.are_loops(cells)] = -1
        keys, columns = map(np.concatenate, zip(*places, strict=True))
        kept = columns >= 0
        self.keys, rows = np.unique(keys[kept], return_inverse=True)
        # The last row is empty, for contexts without cells.
        shape = len(self.keys) + 1, len(chosen) * (len(places) // len(self.ends))
        entries = np.tile(values.astype(np.float32), len(places))[kept]
        self.matrix: Any = sparse.csr_array((entries, (rows, columns[kept])), shape)
        if len(entries) > _DENSE_SHARE * shape[0] * shape[1]:
            self.matrix = self.matrix.toarray()
        gram = self.matrix.T @ self.matrix
        self.gram, self.inverses = gram.toarray() if sparse.issparse(gram) else gram, {}  # type: ignore[var-annotated]

    def predict(self, cells: Cells, strengths: list[str]) -> Iterator[tuple[str, Floats]]:
        for end in self.ends:
            keys, columns = self._place(cells, end)
            rows = find_keys(self.keys, keys)
            asked = np.flatnonzero((columns >= 0) & (rows < len(self.keys)))
            asked = asked[np.argsort(rows[asked], kind="stable")]
            for strength in strengths:
                predicted = np.zeros(len(cells), np.float32)
                predicted[asked] = self._left_out(rows[asked], columns[asked], self._inverse(strength))
                yield f"{end}, {strength}", predicted

    def neighbours(self, cell: Ints) -> Iterator[tuple[float, int, int]]:
        """For each end: the largest term of its regression that is from a like entity, the axis, and who."""
        entities, inverse = np.flatnonzero(self.columns >= 0), self._inverse("strong")
        for end in self.ends:
            keys, (column,) = self._place(cell[None], end)
            if column >= 0:
                context = sparse.csr_array(self.matrix[find_keys(self.keys, keys)]).toarray()[0]
                terms = (np.abs(context) * -inverse[column] / inverse[column, column])[: len(entities)]
                if terms.max() > 0:
                    yield float(terms.max()), end, int(entities[terms.argmax()])

    def _left_out(self, rows: Ints, columns: Ints, inverse: Floats) -> Floats:
        """For rows in rising order."""
        distinct, starts, rows = np.unique(rows, return_index=True, return_inverse=True)
        found, starts, step = (
            np.empty(len(rows)),
            np.append(starts, len(rows)),
            1 + _BATCH_VALUES // len(inverse),
        )
        for first in range(0, len(distinct), step):
            contexts, span = (
                self.matrix[distinct[first : first + step]],
                slice(*starts[[first, min(first + step, len(distinct))]]),
            )
            solved, at = contexts @ inverse, (rows[span] - first, columns[span])
            unexplained = (1 - (contexts * solved).sum(axis=1)).clip(1e-4)
            found[span] = contexts[at] - solved[at] / (
                unexplained[at[0]] * inverse.diagonal()[at[1]] + solved[at] ** 2
            )
        return found

    def _inverse(self, strength: str) -> Floats:
        if strength not in self.inverses:
            shifted = self.gram.copy()
            shifted.flat[:: len(shifted) + 1] += _PENALTIES[strength] * self.gram.diagonal().mean() + 1e-6
            half = lapack.spotri(lapack.spotrf(shifted.T, overwrite_a=True)[0], overwrite_c=True)[0]
            self.inverses[strength] = np.add(half, half.T, order="C")
            self.inverses[strength].flat[:: len(half) + 1] /= 2
        return self.inverses[strength]

    def _place(self, cells: Cells, end: int) -> tuple[Ints, Ints]:
        """Each cell's context, and its entity's column or -1."""
        data = self.data
        others = [axis for axis in self.ends if axis != end] + [
            axis for axis in range(data.ndim) if axis not in self.ends
        ]
        side = self.ends.index(end) * (not data.undirected)
        return 2 * keys_of(data.shape, cells, others) + side, self.columns[cells[:, end]]
