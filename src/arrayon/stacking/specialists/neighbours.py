"""What the cells of like entities say of an entity's own, by each kernel. None is its own neighbour."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist

from arrayon.arrays import Bools, Cells, Floats, Ints
from arrayon.data.keys import find_keys, keys_of
from arrayon.data.regressors import traits
from arrayon.data.relational import RelationalArray, possible_cells

MOST_SOLVED = 3000
"""Entities. Past this there is no kernel ridge, and only the nearest neighbours count."""
_COUNTS = (1, 5, 20)
_SHARPNESSES = (1, 3)
_RIDGE = 1.0
_BATCH_NUMBERS = 4_000_000
_PRIOR_WEIGHT = 0.05


class Likeness:
    """Between the entities of one set, by each of its kernels, from 0 to 1."""

    def __init__(self, data: RelationalArray, axis: int) -> None:
        first, self.size = data.ends_of(axis)[0], data.shape[axis]
        self.kernels = [own.kernel(self.size) for own in data.side.similarities if own.axis == first]
        self.traits = traits(data, first)
        self.width = max(1, sum(own.axes[0] == first for own in data.side.attributes))

    def __len__(self) -> int:
        return len(self.kernels) + bool(self.traits.size)

    def rows(self, kernel: int, entities: Ints) -> Floats:
        if kernel < len(self.kernels):
            return self.kernels[kernel][entities]
        return np.exp(
            -cdist(self.traits[entities], self.traits, "sqeuclidean") / self.width, dtype=np.float32
        )


class Neighbours:
    def __init__(self, data: RelationalArray, axis: int, values: Floats) -> None:
        """`values` has a row for each listed cell, and an unlisted zero is a row of zeros."""
        self.data, self.axis, self.likeness = data, axis, Likeness(data, axis)
        self.others, both = [own for own in range(data.ndim) if own != axis], 1 + (axis in data.tied)
        listed, holes = (data.both_ways(own) if both > 1 else own for own in (data.cells, data.unobserved))
        self.known = ~without_cells(data, axis)
        holes = holes[self.known[holes[:, axis]]]
        self.keys = np.unique(keys_of(data.shape, np.concatenate([listed, holes]), self.others))
        self.values = [self._matrix(listed, np.tile(own, both)) for own in values.T]
        # Where zeros are unlisted, every known entity has each cell but for its holes.
        self.everywhere = float(data.unlisted == "zero")
        self.seen = (
            -self._matrix(holes, np.ones(len(holes)))
            if self.everywhere
            else self._matrix(listed, np.ones(len(listed)))
        )

    def nearest(self, cells: Cells, count: int) -> Floats:
        """The plain mean of so many, by all kernels together."""
        found, usual = np.zeros((len(cells), len(self.values))), self._usual(cells)
        for rows, entities, places in self._batches(cells):
            likeness = sum(self._likeness(kernel, entities) for kernel in range(len(self.likeness)))
            found[rows] = self._mean((_top(likeness, count) > 0) * 1.0, places, cells[rows], usual[rows])
        return found

    def features(self, cells: Cells) -> dict[str, Floats]:
        """Each has a column for each of the values."""
        usual = self._usual(cells)
        found = {"usual value": usual}
        for rows, entities, places in self._batches(cells):
            for name, feature in self._of_batch(entities, places, cells[rows], usual[rows]):
                found.setdefault(name, np.zeros((len(cells), feature.shape[1])))[rows] = feature
        return found

    def _of_batch(
        self, entities: Ints, places: Ints, cells: Cells, usual: Floats
    ) -> Iterator[tuple[str, Floats]]:
        for kernel in range(len(self.likeness)):
            likeness = self._likeness(kernel, entities)
            yield f"kernel {kernel}, likeness of the nearest", likeness.max(axis=1)[places, None]
            for count in _COUNTS:
                weights = _top(likeness, count)
                yield f"kernel {kernel}, {count} nearest", self._mean(weights, places, cells, usual)
            yield (
                f"kernel {kernel}, the near ones' level",
                (weights @ self._levels / (weights.sum(axis=1)[:, None] + 1e-9))[places],
            )
            for power in (4, 12):
                yield (
                    f"kernel {kernel}, likest with a value, {power}",
                    _root(self._sums(weights**power, places, cells)[0], power),
                )
            if self.likeness.size <= MOST_SOLVED:
                for sharpness, solved in zip(_SHARPNESSES, self._ridges[kernel], strict=True):
                    sums, weight = self._sums(solved[entities], places, cells)
                    yield f"kernel {kernel}, ridge {sharpness}", usual + sums - weight[:, None] * usual
                    for other, smoother in enumerate(self._smoothers):
                        yield (
                            f"kernel {kernel}, ridge {sharpness}, smoothed {other}",
                            self._sums(solved[entities], places, cells, smoother)[0],
                        )

    def _likeness(self, kernel: int, entities: Ints) -> Floats:
        likeness = self.likeness.rows(kernel, entities) * self.known
        likeness[np.arange(len(entities)), entities] = 0
        return likeness

    def _mean(self, weights: Any, places: Ints, cells: Cells, usual: Floats) -> Floats:
        sums, weight = self._sums(weights, places, cells)
        prior = _PRIOR_WEIGHT * np.asarray(weights.sum(axis=1))[places, None] / _COUNTS[-1] + 1e-30
        return (sums + prior * usual) / (weight.clip(0)[:, None] + prior)

    def _sums(self, weights: Any, places: Ints, cells: Cells, smoother: Any = None) -> tuple[Floats, Floats]:
        """Of the values in each cell's context, and of the weights of the entities that have one there."""
        contexts, columns = np.unique(self._contexts(cells), return_inverse=True)
        tables = [
            own[:, contexts] if smoother is None else own @ smoother[:, contexts] for own in self.values
        ]
        *sums, seen = ((weights @ own)[places, columns] for own in (*tables, self.seen[:, contexts]))
        return np.column_stack(sums), seen + self.everywhere * np.asarray(weights.sum(axis=1))[places]

    def _usual(self, cells: Cells) -> Floats:
        """The mean of the context's other cells."""
        own, contexts = cells[:, self.axis], self._contexts(cells)
        sums = np.column_stack([table.sum(axis=0)[contexts] - table[own, contexts] for table in self.values])
        counts = (
            self.seen.sum(axis=0)[contexts]
            - self.seen[own, contexts]
            + self.everywhere * (self.known.sum() - self.known[own])
        )
        return (sums + self._overall) / (counts[:, None] + 1)

    @cached_property
    def _overall(self) -> Floats:
        return np.array([own.sum() for own in self.values]) / (
            max(self.data.n_observed, 1) * (1 + (self.axis in self.data.tied))
        )

    @cached_property
    def _levels(self) -> Floats:
        counts = self.seen.sum(axis=1) + self.everywhere * self.data.volume / len(self.known)
        return (np.column_stack([own.sum(axis=1) for own in self.values]) + self._overall) / (
            counts[:, None] + 1
        )

    @cached_property
    def _ridges(self) -> list[list[Floats]]:
        """By kernel and sharpness: kernel ridge regression's weights, with each known entity left out."""
        everyone, known = np.arange(self.likeness.size), np.flatnonzero(self.known)
        found: list[list[Floats]] = [[] for _ in range(len(self.likeness))]
        for number, own in enumerate(found):
            for kernel in (self.likeness.rows(number, everyone) ** power for power in _SHARPNESSES):
                squares, vectors = np.linalg.eigh(kernel[np.ix_(known, known)])
                inverse = vectors / (squares.clip(0) + _RIDGE) @ vectors.T
                own.append(weights := np.zeros_like(kernel))
                weights[:, known] = kernel[:, known] @ inverse
                weights[np.ix_(known, known)] = np.eye(len(known)) - inverse / inverse.diagonal()[:, None]
        return found

    @cached_property
    def _smoothers(self) -> list[Any]:
        """In a matrix: for each kernel of the other axis, each context's weights for its nearest."""
        if (
            self.data.ndim > 2
            or self.data.shared is not None
            or (likeness := Likeness(self.data, self.others[0])).size > MOST_SOLVED
        ):
            return []
        found = []
        for kernel in range(len(likeness)):
            near = likeness.rows(kernel, self.keys)[:, self.keys] ** _SHARPNESSES[-1]
            np.fill_diagonal(near, 0)
            found.append(np.pad((near / (near.sum(axis=1, keepdims=True) + 0.1)).T, (0, 1)))
        return found

    def _batches(self, cells: Cells) -> Iterator[tuple[Ints, Ints, Ints]]:
        """Rows of the cells, their distinct entities, and each one's place among those."""
        entities, places = np.unique(cells[:, self.axis], return_inverse=True)
        order, step = np.argsort(places, kind="stable"), max(1, _BATCH_NUMBERS // self.likeness.size // 4)
        for first in range(0, len(entities), step):
            rows = order[slice(*places[order].searchsorted([first, first + step]))]
            yield rows, entities[first : first + step], places[rows] - first

    def _contexts(self, cells: Cells) -> Ints:
        return find_keys(self.keys, keys_of(self.data.shape, cells, self.others))

    def _matrix(self, cells: Cells, values: Floats) -> sparse.csc_array:
        """The last column is empty, for contexts without cells."""
        return sparse.csc_array(
            (values, (cells[:, self.axis], self._contexts(cells))), (len(self.known), len(self.keys) + 1)
        )


def without_cells(data: RelationalArray, axis: int) -> Bools:
    """Which entities have no observed cell on any of their axes."""
    ends, size = data.ends_of(axis), data.shape[axis]
    counted = data.cells if data.unlisted == "missing" else data.unobserved
    once = np.where(data.are_loops(counted)[:, None] & (np.arange(len(ends)) > 0), size, counted[:, ends])
    counts = np.bincount(once.ravel(), minlength=size + 1)[:size]
    if data.unlisted == "missing":
        return counts == 0
    fewer = tuple(own - (place in ends) for place, own in enumerate(data.shape))
    return counts == (
        data.n_possible - possible_cells(fewer, data.shared, data.undirected, data.self_loops)
        if size > 1
        else data.n_possible
    )


def _top(likeness: Any, count: int) -> sparse.csr_array:
    columns = np.argpartition(-likeness, min(count, likeness.shape[1] - 1), axis=1)[:, :count]
    starts = np.arange(0, columns.size + 1, columns.shape[1])
    return sparse.csr_array(
        (np.take_along_axis(likeness, columns, 1).ravel().astype(float), columns.ravel(), starts),
        likeness.shape,
    )


def _root(values: Floats, power: int) -> Floats:
    return np.sign(values) * np.abs(values) ** (1 / power)
