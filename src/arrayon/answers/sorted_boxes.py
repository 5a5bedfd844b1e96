"""Boxes on sorted axes: their statistics, and the re-sorting of entities between them.

Everything costs time in proportion to the listed cells, the entities and a bounded grid.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import Self

import numpy as np
from scipy import sparse

from arrayon.arrays import Cells, Floats, Ints, Rng
from arrayon.data.relational import RelationalArray
from arrayon.models.blocks.model import grid_boxes
from arrayon.models.blocks.tally import CellStatistics

_BATCH_SCORES = 4_000_000


@dataclass(frozen=True, eq=False)
class SortedBoxes:
    orders: tuple[Ints, ...]
    boxes: Ints
    """`(blocks, 2, ndim)`: where each starts and stops in the orders."""
    shared: tuple[int, ...] = ()
    """Two axes that name the same entities. They have one order."""
    undirected: bool = False
    """Then a pair has its earlier entity first."""

    @classmethod
    def one_box(cls, data: RelationalArray, orders: Sequence[Ints]) -> Self:
        own = tuple(orders[min(data.ends_of(axis))] for axis in range(data.ndim))
        return cls(own, np.empty(0, int), data.shared or (), data.undirected).as_one_box()

    @classmethod
    def grid(cls, data: RelationalArray, orders: Sequence[Ints], groups: Sequence[Ints]) -> Self:
        """Of each axis's groups, which stand where their members do on average in the orders."""
        whole, edges, sorted_orders = cls.one_box(data, orders), [], []
        for order, own in zip(whole.orders, groups, strict=True):
            sizes = np.bincount(own)
            places = np.argsort(np.argsort(np.bincount(own[order], np.arange(len(order))) / sizes))
            sorted_orders.append(order[np.argsort(places[own[order]], kind="stable")])
            edges.append(np.append(0, sizes[np.argsort(places)].cumsum()))
        return replace(whole, orders=tuple(sorted_orders), boxes=grid_boxes(edges))

    def as_one_box(self) -> Self:
        return replace(self, boxes=np.array([[[0] * len(self.orders), list(map(len, self.orders))]]))

    @property
    def tied(self) -> tuple[int, ...]:
        return self.shared if self.undirected else ()

    @property
    def own_axes(self) -> list[int]:
        """One for each set of entities."""
        return [axis for axis in range(len(self.orders)) if axis == min(self.twins(axis))]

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
        return self.shared if axis in self.shared else (axis,)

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

    def intervals(self, axis: int) -> Ints:
        """Each entity's, between the walls."""
        return self._intervals(axis, self.walls[axis])

    def resorted(self, listed: CellStatistics, natural: Floats, axis: int, rng: Rng | None = None) -> Self:
        """Move each entity of an axis to its best interval, given each block's natural parameters.

        Shared entities change one another's cells, so with `rng` a random half of them stay where they are.
        """
        chosen = self._best_intervals(listed, natural, axis)
        if axis in self.shared and rng is not None:
            chosen = np.where(rng.random(len(chosen)) < 0.5, chosen, self.intervals(axis))
        return self.regrouped({axis: chosen})

    def regrouped(self, intervals: Mapping[int, Ints]) -> Self:
        """With some axes' entities in other intervals. Those that end up together keep their order."""
        orders, marks = list(self.orders), list(self.walls)
        for axis, chosen in intervals.items():
            for twin in self.twins(axis):
                orders[twin] = self.orders[axis][np.argsort(chosen[self.orders[axis]], kind="stable")]
                marks[twin] = np.append(0, np.bincount(chosen, minlength=len(self.walls[axis]) - 1).cumsum())
        return replace(self.with_spans(marks, self.on_grid(self.walls)), orders=tuple(orders))

    def _best_intervals(self, listed: CellStatistics, natural: Floats, axis: int) -> Ints:
        sizes, parts = [np.diff(walls).astype(float) for walls in self.walls], []
        common = np.log(sizes[axis])  # a large interval is the likelier home of an entity with little data
        for end in self.twins(axis):
            others = reduce(np.multiply.outer, sizes[:end] + sizes[end + 1 :]).ravel()
            weights = natural[np.moveaxis(self.owners_both_ways, end, -1).reshape(len(others), -1)]
            seen_twice = end in self.tied  # an undirected pair, once from each end
            common = common + listed.background * others @ weights[..., 0] / (1 + seen_twice)
            parts.append(
                (self._entity_sums(listed, end), weights.transpose(2, 0, 1).reshape(-1, len(common)))
            )
        step = max(1, _BATCH_SCORES // len(common))
        batches = (slice(start, start + step) for start in range(0, len(self.orders[axis]), step))
        return np.concatenate(
            [sum((sums[rows] @ own for sums, own in parts), common).argmax(axis=1) for rows in batches]
        )

    def _entity_sums(self, listed: CellStatistics, axis: int) -> sparse.csr_array:
        """A row an entity, and a column for each statistic in each place of the other axes' grid."""
        others, shape = [own for own in range(len(self.orders)) if own != axis], self.owners.shape
        sizes, (cell, statistic) = [shape[other] for other in others], np.nonzero(listed.entries)
        places = np.ravel_multi_index(
            [self.intervals(other)[listed.cells[:, other]] for other in others], sizes
        )
        where = listed.cells[cell, axis], (statistic * math.prod(sizes) + places[cell]).astype(np.int32)
        extent = len(self.orders[axis]), math.prod(sizes) * listed.entries.shape[1]
        return sparse.csr_array((listed.entries[cell, statistic], where), extent)

    @cached_property
    def owners_both_ways(self) -> Ints:
        """`owners`, with the empty side of an undirected array's diagonal mirrored from the other."""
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
