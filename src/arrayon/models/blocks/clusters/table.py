"""The blocks of one view with their parameters integrated out, and what it gains to move things among them.

Every collapsed move is made of two steps: *lift* an entity or a whole group, which sums its cells
by side, partner's group and context; then *shift* those sums out of one row of blocks or into another.
"""

import math
from typing import NamedTuple

import numpy as np

from arrayon.arrays import Floats
from arrayon.compiled import kernel
from arrayon.families import conjugate
from arrayon.families.conjugate import BlockPrior
from arrayon.models.blocks.clusters.grid import ALONE, NO_AXIS
from arrayon.models.blocks.clusters.priors import LOG_MASS, MASS, SIZE, GroupPrior, group_sums, log_cohesion
from arrayon.models.blocks.clusters.view import INWARD, OUTWARD, View

CONJUGATE, BINARY, POISSON = range(3)
SPARE_ROWS = 3
JOIN, LEAVE = 1.0, -1.0
# Numba would compile a kernel once more for each literal `True` or `False` that it is called with.
TRIAL, COMMIT = np.False_, np.True_
_LIFTED = -1
_NO_ROW = -1


class Marginal(NamedTuple):
    """How to find a block's marginal likelihood."""

    form: int
    prior: BlockPrior
    """For `CONJUGATE`, and for `BINARY` blocks that are too large to look up."""
    log_rising: Floats
    """Log rising factorials. `BINARY`: of the two concentrations and their sum. `POISSON`: of the shape."""
    shape: float = 1.0
    rate: float = 1.0
    shape_log_rate: float = 0.0


class Table(NamedTuple):
    """An undirected pair of groups has its blocks in the row of the lower one."""

    prior: GroupPrior
    marginal_form: Marginal
    paired: bool
    undirected: bool
    blocks: Floats
    """By row, column, context and statistic. Some rows are empty, ready for new groups."""
    marginals: Floats
    sums: Floats
    """Each row's sums over its members, and last those of what is lifted."""
    lifted: Floats
    """By side, column, context and statistic. `[INWARD, ALONE]` holds the cells within what is lifted."""
    corner: Floats
    scratch: Floats


def log_rising(starts: list[float], length: int) -> Floats:
    """For each start `a`, a row of `log(a (a + 1) ... (a + n - 1))` for `n` from 0."""
    logarithms = np.zeros((len(starts), length))
    np.cumsum(np.log(np.add.outer(starts, np.arange(length - 1))), axis=1, out=logarithms[:, 1:])
    return logarithms


def table_of(view: View, blocks: Floats, prior: GroupPrior, marginal_form: Marginal) -> Table:
    """A table of these blocks, with `SPARE_ROWS` more empty rows."""
    count, paired = len(blocks), view.entities.second != NO_AXIS
    rows = count + SPARE_ROWS
    padded = np.zeros((rows, view.entities.columns(rows), *blocks.shape[2:]))
    padded[:count, : blocks.shape[1] - 1], padded[:count, ALONE] = blocks[:, :-1], blocks[:, ALONE]
    marginals = np.zeros(padded.shape[:-1])
    _fill_marginals(marginal_form, padded.reshape(marginals.size, -1), marginals.ravel())
    work = np.zeros((2, *padded.shape[1:])), np.zeros(padded.shape[2:]), np.zeros(padded.shape[3])
    sums = group_sums(view.groups, view.weights, rows + 1)
    return Table(prior, marginal_form, paired, view.entities.undirected, padded, marginals, sums, *work)


def occupied_blocks(table: Table) -> Floats:
    """The blocks without the empty rows and columns."""
    rows = np.flatnonzero(table.sums[:_LIFTED, SIZE] > 0.5)
    columns = np.append(rows if table.paired else rows[:0], ALONE)
    blocks = table.blocks[np.ix_(rows, columns)]
    np.maximum(blocks[..., 0], 0, out=blocks[..., 0])
    return blocks


@kernel
def occupied(table: Table) -> int:
    count = 0
    for row in range(len(table.blocks)):
        count += table.sums[row, SIZE] > 0.5
    return count


@kernel
def empty_row(table: Table) -> int:
    for row in range(len(table.blocks)):
        if table.sums[row, SIZE] < 0.5:
            return row
    return _NO_ROW


@kernel
def lift_entity(table: Table, view: View, entity: int) -> None:
    lifted, weight = table.lifted, view.weights[entity]
    table.sums[_LIFTED, SIZE], table.sums[_LIFTED, MASS] = 1.0, weight
    table.sums[_LIFTED, LOG_MASS] = math.log(weight)
    _lift_background(table, view, view.groups[entity], weight)
    for at in range(view.starts[entity], view.starts[entity + 1]):
        partner, side, context = view.partners[at], view.sides[at], view.contexts[at]
        column = ALONE if partner == ALONE else view.groups[partner]
        partner_weight = view.alone_weight if partner == ALONE else view.weights[partner]
        lifted[side, column, context, 0] += view.entries[at, 0] * weight * partner_weight
        for statistic in range(1, lifted.shape[3]):
            lifted[side, column, context, statistic] += view.entries[at, statistic]


@kernel
def lift_group(table: Table, row: int) -> None:
    blocks, lifted = table.blocks, table.lifted
    lifted.fill(0.0)
    for term in range(3):
        table.sums[_LIFTED, term] = table.sums[row, term]
    _add(lifted[OUTWARD, ALONE], blocks[row, ALONE])
    for other in range(blocks.shape[1] - 1):
        if other == row:
            _add(lifted[INWARD, ALONE], blocks[row, row])
        else:
            _add(lifted[OUTWARD, other], blocks[row, other])
            _add(lifted[OUTWARD if table.undirected else INWARD, other], blocks[other, row])


@kernel
def shift(table: Table, row: int, sign: float, commit: np.bool_) -> float:
    """Let what is lifted `JOIN` a row or `LEAVE` it.

    Without `commit`, only find the change in log posterior that this would make, `log_opening` aside.
    """
    change = _shift_members(table, row, sign, commit)
    if table.paired:
        _gather_corner(table, row)
    # One flat loop: in a graph a strip is a single block, and a call for each would cost more than its work.
    alone, last = table.lifted.shape[1] - 1, len(table.scratch) - 1
    for side in range(1 + table.paired):
        for column in range(alone + 1):
            if column < alone and (column == row or table.sums[column, SIZE] < 0.5):
                continue
            is_corner = side == INWARD and column == alone
            if side == INWARD and table.undirected and not is_corner:
                continue
            target = _target(row, side, row if is_corner else column, table.undirected)
            moved = table.corner if is_corner else table.lifted[side, column]
            blocks, marginals = table.blocks[target], table.marginals[target]
            for context in range(len(moved)):
                if moved[context, 0] == 0 and moved[context, last] == 0:
                    continue
                cells = blocks[context, 0] + sign * moved[context, 0]
                marginal = _looked_up(
                    table.marginal_form, cells, blocks[context, last] + sign * moved[context, last]
                )
                if commit or math.isnan(marginal):
                    after = blocks[context] if commit else table.scratch
                    for statistic in range(last + 1):
                        after[statistic] = blocks[context, statistic] + sign * moved[context, statistic]
                    if math.isnan(marginal):
                        marginal = conjugate.log_marginal(table.marginal_form.prior, after)
                change += marginal - marginals[context]
                if commit:
                    marginals[context] = marginal
    return change


@kernel
def _target(row: int, side: int, column: int, undirected: bool) -> tuple[int, int]:
    """Where the blocks are that a row's cells on one side share with a column's partners."""
    return (column, row) if side == INWARD or (undirected and column < row) else (row, column)


@kernel
def _gather_corner(table: Table, row: int) -> None:
    """Sum the lifted cells that would have both ends in a row."""
    table.corner.fill(0.0)
    _add(table.corner, table.lifted[OUTWARD, row])
    _add(table.corner, table.lifted[INWARD, row])
    _add(table.corner, table.lifted[INWARD, ALONE])


@kernel
def _lift_background(table: Table, view: View, own: int, weight: float) -> None:
    table.lifted.fill(0.0)
    for context in range(len(view.background)):
        cells = weight * view.background[context]
        table.lifted[view.alone_side, ALONE, context, 0] = cells * view.alone_weight
        for column in range(table.lifted.shape[1] - 1):
            partners = table.sums[column, MASS] - weight * (column == own)
            for side in range(2 - table.undirected):
                table.lifted[side, column, context, 0] = cells * partners


@kernel
def _shift_members(table: Table, row: int, sign: float, commit: np.bool_) -> float:
    own, moved = table.sums[row], table.sums[_LIFTED]
    size = own[SIZE] + sign * moved[SIZE]
    mass, log_mass = own[MASS] + sign * moved[MASS], own[LOG_MASS] + sign * moved[LOG_MASS]
    if commit:
        own[SIZE], own[MASS], own[LOG_MASS] = size, mass * (size > 0.5), log_mass * (size > 0.5)
        return 0.0
    before = log_cohesion(table.prior, own[SIZE], own[MASS], own[LOG_MASS])
    return log_cohesion(table.prior, size, mass, log_mass) - before


@kernel
def _looked_up(marginal_form: Marginal, cells: float, total: float) -> float:
    """The log marginal of a block with two statistics, or NaN where the general formula is needed."""
    rising, n = marginal_form.log_rising, int(total)
    if marginal_form.form == BINARY and cells < rising.shape[1]:
        return rising[0, int(cells) - n] + rising[1, n] - rising[2, int(cells)]
    if marginal_form.form != POISSON:
        return math.nan
    shape, rate = marginal_form.shape, marginal_form.rate
    ways = rising[0, n] if n < rising.shape[1] else math.lgamma(shape + n) - math.lgamma(shape)
    return ways + marginal_form.shape_log_rate - (shape + n) * math.log(rate + max(cells, 0.0))


@kernel
def _fill_marginals(marginal_form: Marginal, statistics: Floats, marginals: Floats) -> None:
    for block in range(len(statistics)):
        marginals[block] = _looked_up(marginal_form, statistics[block, 0], statistics[block, -1])
        if math.isnan(marginals[block]):
            marginals[block] = conjugate.log_marginal(marginal_form.prior, statistics[block])


@kernel
def _add(total: Floats, strip: Floats) -> None:
    for context in range(len(total)):
        for statistic in range(total.shape[1]):
            total[context, statistic] += strip[context, statistic]
