"""The grid of blocks that a clustering of every set of entities makes, and the sums of its cells."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from arrayon.arrays import Cells, Floats, Ints
from arrayon.compiled import kernel
from arrayon.data.relational import RelationalArray
from arrayon.models.blocks.tally import CellStatistics

GROUP = np.int16
"""Narrow, so that the groups of a million partners stay in the processor's cache."""
NO_AXIS = -1
ALONE = -1
"""The last column of a set's blocks. It holds the cells that involve just one entity of the set."""


class SetAxes(NamedTuple):
    """The entities of one axis, or of two axes that share them."""

    size: int
    first: int
    second: int = NO_AXIS
    undirected: bool = False
    loop_weight: float = 0.0
    """If positive, self-loops have blocks of their own, and this weight stands in for the partner's."""

    def columns(self, groups: int) -> int:
        """A set's blocks have a row a group. Shared axes give them a column a group, besides `ALONE`."""
        return 1 if self.second == NO_AXIS else groups + 1


class Clustering(NamedTuple):
    groups: Ints
    """Each entity's group. They are numbered from 0, and none is empty."""
    weights: Floats
    """Each entity's activity, which multiplies the size of its cells. All ones without degree correction."""

    @property
    def n_groups(self) -> int:
        return int(self.groups.max()) + 1


def set_axes(data: RelationalArray, loop_weight: float = 0.0) -> tuple[SetAxes, ...]:
    return tuple(
        SetAxes(data.shape[first], first, second[0], bool(data.undirected), loop_weight)
        if second
        else SetAxes(data.shape[first], first)
        for first, *second in data.axes_by_set
    )


def renumbered(groups: Ints) -> Ints:
    """The same groups, numbered without gaps."""
    return (np.cumsum(np.bincount(groups) > 0) - 1).astype(GROUP)[groups]


class Grid:
    """Blocks are numbered in C order over the sets, and within a set by row and column."""

    def __init__(self, sets: Sequence[SetAxes], clusterings: Sequence[Clustering]) -> None:
        self.sets, self.clusterings = sets, clusterings
        self.counts = [clustering.n_groups for clustering in clusterings]
        self.shape = [n * entities.columns(n) for entities, n in zip(sets, self.counts, strict=True)]

    def without(self, index: int) -> Grid:
        others = [other for other in range(len(self.sets)) if other != index]
        return Grid([self.sets[other] for other in others], [self.clusterings[other] for other in others])

    def place(self, cells: Cells) -> tuple[Ints, Floats]:
        """Each cell's block, and the product of its entities' weights."""
        cells = np.ascontiguousarray(cells, np.int32)
        blocks, weights = np.zeros(len(cells), np.int32), np.ones(len(cells))
        for entities, clustering, count in zip(self.sets, self.clusterings, self.counts, strict=True):
            _place(entities, clustering, count, cells, blocks, weights)
        return blocks, weights

    def extents(self) -> Floats:
        """The weight of all the cells of each block, observed or not."""
        total = np.ones(1)
        for entities, clustering in zip(self.sets, self.clusterings, strict=True):
            total = (total[:, None] * _extents(entities, clustering).ravel()).ravel()
        return total

    def tally(self, listed: CellStatistics) -> Floats:
        """The statistics of each block, a row a block."""
        blocks, weights = self.place(listed.cells)
        statistics = listed.tally(blocks, self.extents(), weights)
        # Weights that are added and taken away again can leave a rounding error.
        np.maximum(statistics[:, 0], 0, out=statistics[:, 0])
        return statistics


def _extents(entities: SetAxes, clustering: Clustering) -> Floats:
    mass = np.bincount(*clustering).astype(float)
    if entities.second == NO_AXIS:
        return mass
    within = mass**2 - np.bincount(clustering.groups, clustering.weights**2)
    pairs = mass[:, None] * np.append(mass, entities.loop_weight)
    if entities.undirected:
        pairs, within = np.triu(pairs), within / 2
    np.fill_diagonal(pairs, within + mass * (entities.loop_weight == 0))
    return pairs


@kernel
def _place(
    entities: SetAxes, clustering: Clustering, count: int, cells: Cells, blocks: Ints, weights: Floats
) -> None:
    for cell in range(len(cells)):
        entity = cells[cell, entities.first]
        row = clustering.groups[entity]
        weights[cell] *= clustering.weights[entity]
        if entities.second == NO_AXIS:
            blocks[cell] = blocks[cell] * count + row
            continue
        partner = cells[cell, entities.second]
        column = clustering.groups[partner]
        if partner != entity:
            weights[cell] *= clustering.weights[partner]
        elif entities.loop_weight > 0:
            weights[cell] *= entities.loop_weight
            column = count
        if entities.undirected:
            row, column = min(row, column), max(row, column)
        blocks[cell] = (blocks[cell] * count + row) * (count + 1) + column
