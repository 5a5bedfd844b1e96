"""The array as one set of entities sees it, while the groups of the other sets stand still.

Whatever the number of axes, a cell is then an entity, perhaps a partner from the same set, and a
*context*: the block that the cell's other entities make.
"""

from typing import NamedTuple

import numpy as np

from arrayon.arrays import Cells, Floats, Ints
from arrayon.compiled import kernel
from arrayon.models.blocks.clusters.grid import ALONE, NO_AXIS, Grid, SetAxes
from arrayon.models.blocks.tally import CellStatistics

OUTWARD, INWARD = 0, 1
"""An entity's side of a cell. With no partner, `INWARD` marks a self-loop in the group's own block."""


class Incidence(NamedTuple):
    """the cells' cells, entity by entity. A cell with two entities of the set stands twice."""

    starts: Ints
    rows: Ints
    partners: Ints
    sides: Ints


class View(NamedTuple):
    entities: SetAxes
    groups: Ints
    weights: Floats
    starts: Ints
    partners: Ints
    sides: Ints
    contexts: Ints
    entries: Floats
    """the cells', with the first statistic weighted by the context's entities."""
    background: Floats
    """For each context: the first statistic of its unlisted cells, for entities of weight one."""
    alone_side: int
    alone_weight: float


def incidence(entities: SetAxes, cells: Cells) -> Incidence:
    owners = cells[:, entities.first]
    counts = np.bincount(owners, minlength=entities.size)
    if entities.second != NO_AXIS:
        partners = cells[:, entities.second]
        counts += np.bincount(partners[partners != owners], minlength=entities.size)
    starts = np.append(0, counts.cumsum())
    found = Incidence(starts, *(np.empty(starts[-1], kind) for kind in (np.int32, np.int32, np.int8)))
    _fill(entities, _alone_side(entities), cells, starts.copy(), found)
    return found


def view_from(grid: Grid, index: int, cells: Incidence, listed: CellStatistics) -> View:
    """The view of one of the grid's sets, with copies of its groups and weights for moves to edit."""
    entities, (groups, weights), others = grid.sets[index], grid.clusterings[index], grid.without(index)
    contexts: Ints = np.zeros(len(cells.rows), np.int32)
    entries = listed.entries.take(cells.rows, axis=0)
    if others.sets:
        blocks, block_weights = others.place(listed.cells)
        contexts = blocks.take(cells.rows)
        entries[:, 0] *= block_weights.take(cells.rows)
    return View(
        entities,
        groups.copy(),
        weights.copy(),
        cells.starts,
        cells.partners,
        cells.sides,
        contexts,
        entries,
        listed.background * others.extents(),
        _alone_side(entities),
        entities.loop_weight or 1.0,
    )


def blocks_from(grid: Grid, index: int, statistics: Floats) -> Floats:
    """The grid's statistics by row, column and context."""
    width, rows = statistics.shape[1], grid.counts[index]
    by_set = np.moveaxis(statistics.reshape(*grid.shape, width), index, 0)
    return np.ascontiguousarray(by_set).reshape(rows, grid.sets[index].columns(rows), -1, width)


def _alone_side(entities: SetAxes) -> int:
    return INWARD if entities.second != NO_AXIS and entities.loop_weight == 0 else OUTWARD


@kernel
def _fill(entities: SetAxes, alone_side: int, cells: Cells, cursors: Ints, found: Incidence) -> None:
    for row in range(len(cells)):
        entity = cells[row, entities.first]
        partner = entity if entities.second == NO_AXIS else cells[row, entities.second]
        at = cursors[entity]
        cursors[entity] += 1
        found.rows[at], found.partners[at], found.sides[at] = row, ALONE, alone_side
        if partner != entity:
            found.partners[at], found.sides[at] = partner, OUTWARD
            at = cursors[partner]
            cursors[partner] += 1
            found.rows[at], found.partners[at] = row, entity
            found.sides[at] = OUTWARD if entities.undirected else INWARD
