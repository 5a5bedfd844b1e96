"""Boxes on sorted axes: their statistics, and the re-sorting of entities between them.

Everything costs time in proportion to the listed cells, the entities and a bounded grid.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import Self

import numpy as np
from scipy import sparse

from arrayon.arrays import Cells, Floats, Ints, Rng
from arrayon.models.blocks.tally import CellStatistics

_BATCH_SCORES = 4_000_000


@dataclass(frozen=True, eq=False)
class SortedBoxes:
    orders: tuple[Ints, ...]
    boxes: Ints
    """`(blocks, 2, ndim)`: where each starts and stops in the orders."""
    tied: tuple[int, ...] = ()
    """The axes of an undirected pair. They have one order, and a pair has its earlier entity first."""

    @cached_property
    def walls(self) -> list[Ints]:
        """For each axis, the ranks at which some box starts or stops."""
        return [np.unique(self.boxes[:, :, self.twins(axis)]) for axis in range(len(self.orders))]

    @cached_property
    def owners(self) -> Ints:
        """The block at each place of the grid that the walls draw."""
        owners = np.empty([len(walls) - 1 for walls in self.walls], np.intp)
        for block, box in enumerate(self.on_grid(self.walls)):
            owners[tuple(map(slice, *box, strict=True))] = block
        return owners

    def twins(self, axis: int) -> tuple[int, ...]:
        return self.tied if axis in self.tied else (axis,)

    def on_grid(self, marks: Sequence[Ints]) -> Ints:
        """The boxes as spans of the intervals between `marks`, which include the walls."""
        return np.stack([own.searchsorted(self.boxes[:, :, axis]) for axis, own in enumerate(marks)], axis=2)

    def with_spans(self, marks: Sequence[Ints], spans: Ints) -> Self:
        boxes = np.stack([own[spans[:, :, axis]] for axis, own in enumerate(marks)], axis=2)
        return replace(self, boxes=boxes[(boxes[:, 0] < boxes[:, 1]).all(axis=1)])

    def locate(self, cells: Cells) -> Ints:
        return self.owners.ravel()[self._places(cells, self.walls)]

    def statistics(self, listed: CellStatistics) -> Floats:
        """The sums of each block."""
        volumes = np.bincount(self.owners.ravel(), self._volumes(self.walls).ravel(), len(self.boxes))
        return listed.tally(self.locate(listed.cells), volumes)

    def grid_sums(self, listed: CellStatistics, marks: Sequence[Ints]) -> Floats:
        """The statistics between any marks, along a last axis."""
        volumes = self._volumes(marks)
        return listed.tally(self._places(listed.cells, marks), volumes).reshape(*volumes.shape, -1)

    def resorted(self, listed: CellStatistics, natural: Floats, axis: int, rng: Rng) -> Self:
        """Move each entity of an axis to its best interval, given each block's natural parameters.

        Entities that end up together keep their order. Tied entities change one another's cells, so a random
        half stay where they are.
        """
        order, current = self.orders[axis], self._intervals(axis, self.walls[axis])
        chosen = self._best_intervals(listed, natural, axis)
        if axis in self.tied:
            chosen = np.where(rng.random(len(order)) < 0.5, chosen, current)
        orders, marks = list(self.orders), list(self.walls)
        for twin in self.twins(axis):
            orders[twin] = order[np.argsort(chosen[order], kind="stable")]
            marks[twin] = np.append(0, np.bincount(chosen, minlength=len(self.walls[axis]) - 1).cumsum())
        return replace(self.with_spans(marks, self.on_grid(self.walls)), orders=tuple(orders))

    def _best_intervals(self, listed: CellStatistics, natural: Floats, axis: int) -> Ints:
        sizes = [np.diff(walls).astype(float) for walls in self.walls]
        others = reduce(np.multiply.outer, sizes[:axis] + sizes[axis + 1 :]).ravel()
        weights = natural[np.moveaxis(self._both_ways(), axis, -1).reshape(len(others), -1)]
        # A large interval is the likelier home of an entity with little data.
        common = listed.background * others @ weights[..., 0] + np.log(sizes[axis])
        rows, step = self._entity_sums(listed, axis), max(1, _BATCH_SCORES // len(common))
        weights = weights.transpose(2, 0, 1).reshape(-1, len(common))
        starts = range(0, rows.shape[0], step)
        return np.concatenate(
            [(rows[start : start + step] @ weights + common).argmax(axis=1) for start in starts]
        )

    def _entity_sums(self, listed: CellStatistics, axis: int) -> sparse.csr_array:
        """A row an entity, and a column for each statistic in each place of the other axes' grid."""
        shape = self.owners.shape[:axis] + self.owners.shape[axis + 1 :]
        cell, statistic = np.nonzero(listed.entries)
        size, intervals = math.prod(shape), [self._intervals(*pair) for pair in enumerate(self.walls)]
        entities, columns = [], []
        for end in self.twins(axis):
            source = [axis if other == end else other for other in range(len(intervals)) if other != axis]
            places = np.ravel_multi_index(
                [intervals[other][listed.cells[:, other]] for other in source], shape
            )
            entities.append(listed.cells[cell, end])
            columns.append(statistic * size + places[cell])
        values = np.tile(listed.entries[cell, statistic], len(entities))
        extent = len(self.orders[axis]), size * listed.entries.shape[1]
        return sparse.csr_array((values, (np.concatenate(entities), np.concatenate(columns))), extent)

    def _both_ways(self) -> Ints:
        """`owners`, with the empty side of the diagonal mirrored from the other."""
        if not self.tied:
            return self.owners
        places = np.indices(self.owners.shape, sparse=True)
        return np.where(
            places[min(self.tied)] <= places[max(self.tied)], self.owners, self.owners.swapaxes(*self.tied)
        )

    def _intervals(self, axis: int, marks: Ints) -> Ints:
        intervals = np.empty(len(self.orders[axis]), np.int32)
        intervals[self.orders[axis]] = np.repeat(np.arange(len(marks) - 1), np.diff(marks))
        return intervals

    def _places(self, cells: Cells, marks: Sequence[Ints]) -> Ints:
        places = [self._intervals(axis, own)[cells[:, axis]] for axis, own in enumerate(marks)]
        if self.tied:
            first, second = sorted(self.tied)
            pair = places[first], places[second]
            places[first], places[second] = np.minimum(*pair), np.maximum(*pair)
        return np.ravel_multi_index(places, [len(own) - 1 for own in marks])

    def _volumes(self, marks: Sequence[Ints]) -> Floats:
        """How many cells each place of a grid has. An undirected pair counts once."""
        sizes = np.meshgrid(*(np.diff(own).astype(float) for own in marks), indexing="ij", sparse=True)
        volumes = reduce(np.multiply, sizes)
        if not self.tied:
            return volumes
        places, (first, second) = np.indices(volumes.shape, sparse=True), sorted(self.tied)
        on_diagonal = (places[first] == places[second]) * (sizes[first] + 1) / (2 * sizes[first])
        return volumes * ((places[first] < places[second]) + on_diagonal)
