"""Collapsed Gibbs sampling of one entity at a time, and split-merge moves of whole groups.

A split allocates the group's members one by one (Dahl and Newcomb 2022, sequentially allocated
merge-split). Those still waiting stay in their old row, where they are partners like any others.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from arrayon.arrays import Floats, Ints, Rng
from arrayon.compiled import kernel
from arrayon.models.blocks.clusters.priors import SIZE, log_opening
from arrayon.models.blocks.clusters.table import (
    COMMIT,
    JOIN,
    LEAVE,
    TRIAL,
    Table,
    empty_row,
    lift_entity,
    lift_group,
    occupied,
    shift,
    table_of,
)
from arrayon.models.blocks.clusters.view import View

_SPLIT_SHARE = 0.1
"""Most merges are turned down at a glance, whereas a split must visit every member."""
_NEGLIGIBLE = -40.0
SPLITS, MERGES = range(2)


class Proposals(NamedTuple):
    accepted: Ints
    """How many `SPLITS` and `MERGES`."""
    members: Ints
    """Room for the entities of the groups in question."""
    origins: Ints
    """Room for the row that each entity came from."""


def gibbs(table: Table, view: View, entities: Ints, rng: Rng) -> Table:
    """Redraw the groups of these entities, in turn."""
    return _with_room(
        table,
        view,
        len(entities),
        lambda table, done: _gibbs(table, view, entities[done:], _scores(table), rng),
    )


def split_and_merge(table: Table, view: View, tries: int, accepted: Ints, rng: Rng) -> Table:
    """Propose splits and merges, and add to the counts of those `accepted`."""
    proposals = Proposals(accepted, np.empty(len(view.groups), np.intp), np.empty_like(view.groups))
    return _with_room(
        table, view, tries, lambda table, done: _propose(table, view, tries - done, proposals, rng)
    )


def merge_greedily(table: Table, view: View) -> None:
    """Merge each group into its best partner, if that raises the posterior density. For warm-up only.

    A sampler is slow to undo a split that fits noise, because it would so seldom propose that very split.
    """
    targets = np.arange(len(table.blocks))
    _merge_greedily(table, targets)
    view.groups[:] = targets[view.groups]


@kernel
def draw_row(scores: Floats, rng: Rng) -> int:
    """A position, with chances in proportion to the scores' exponentials. It overwrites the scores."""
    best, total = -math.inf, 0.0
    for score in scores:
        best = max(best, score)
    for row in range(len(scores)):
        if scores[row] - best > _NEGLIGIBLE:
            total += math.exp(scores[row] - best)
        scores[row] = total
    point, row = rng.random() * total, 0
    while row < len(scores) - 1 and scores[row] <= point:
        row += 1
    return row


def _scores(table: Table) -> Floats:
    return np.empty(len(table.blocks))


def _with_room(table: Table, view: View, steps: int, run: Callable[[Table, int], int]) -> Table:
    """Kernels stop when they run short of empty rows, and say how many steps they took."""
    done = run(table, 0)
    while done < steps:
        table = table_of(view, table.blocks, table.prior, table.marginal_form)
        done += run(table, done)
    return table


@kernel
def _gibbs(table: Table, view: View, entities: Ints, scores: Floats, rng: Rng) -> int:
    for step, entity in enumerate(entities):
        if occupied(table) == len(scores):
            return step
        _take_out(table, view, entity)
        fresh = empty_row(table)
        for row in range(len(scores)):
            open_to_it = row == fresh or table.sums[row, SIZE] > 0.5
            scores[row] = shift(table, row, JOIN, TRIAL) if open_to_it else -math.inf
        scores[fresh] += log_opening(table.prior, occupied(table))
        _put_in(table, view, entity, draw_row(scores, rng))
    return len(entities)


@kernel
def _propose(table: Table, view: View, tries: int, proposals: Proposals, rng: Rng) -> int:
    for step in range(tries):
        count = occupied(table)
        if count + 2 > len(table.blocks):
            return step
        first = _any_row(table, count, rng)
        second = first if rng.random() < _SPLIT_SHARE else _any_row(table, count, rng)
        threshold = math.log(1 - rng.random())
        if first != second:
            proposals.accepted[MERGES] += _try_merge(table, view, first, second, threshold, proposals, rng)
        elif table.sums[first, SIZE] > 1.5 and count < table.prior.most:
            proposals.accepted[SPLITS] += _try_split(table, view, first, threshold, proposals, rng)
    return tries


@kernel
def _merge_greedily(table: Table, targets: Ints) -> None:
    for row in range(len(targets)):
        if table.sums[row, SIZE] < 0.5 or occupied(table) == 1:
            continue
        lift_group(table, row)
        best, most = row, log_opening(table.prior, occupied(table) - 1) - shift(table, row, LEAVE, TRIAL)
        for other in range(len(targets)):
            if other != row and table.sums[other, SIZE] > 0.5:
                gain = shift(table, other, JOIN, TRIAL)
                if gain > most:
                    best, most = other, gain
        if best != row:
            _merge(table, best, row)
            for old in range(len(targets)):
                targets[old] = best if targets[old] == row else targets[old]


@kernel
def _try_split(table: Table, view: View, row: int, threshold: float, proposals: Proposals, rng: Rng) -> bool:
    members = proposals.members[: _line_up(view, row, row, proposals, rng)]
    first, second, log_chance = _allocate(table, view, members, proposals.origins, rng)
    if threshold < -_log_merge_odds(table, first, second) - log_chance:
        return True
    _unite(table, view, members, first, second)
    return False


@kernel
def _try_merge(
    table: Table, view: View, first: int, second: int, threshold: float, proposals: Proposals, rng: Rng
) -> bool:
    odds = _log_merge_odds(table, first, second)
    if threshold > odds:  # the chance of the reverse split can only lower the odds
        return False
    members = proposals.members[: _line_up(view, first, second, proposals, rng)]
    _unite(table, view, members, first, second)
    first, second, log_chance = _allocate(table, view, members, proposals.origins, rng)
    if threshold > odds + log_chance:
        return False
    _unite(table, view, members, first, second)
    return True


@kernel
def _log_merge_odds(table: Table, first: int, second: int) -> float:
    """The acceptance ratio of a merge, but for the chance that an allocation gives these two groups."""
    count, one, other = occupied(table), table.sums[first, SIZE], table.sums[second, SIZE]
    lift_group(table, second)
    gain = shift(table, second, LEAVE, TRIAL) + shift(table, first, JOIN, TRIAL)
    # The chances of picking the rows, and then the two members that found the halves.
    splitting = (_SPLIT_SHARE + (1 - _SPLIT_SHARE) / (count - 1)) / (
        (count - 1) * (one + other) * (one + other - 1)
    )
    merging = (1 - _SPLIT_SHARE) / (count * count * one * other)
    return gain - log_opening(table.prior, count - 1) + math.log(splitting / merging)


@kernel
def _line_up(view: View, first: int, second: int, proposals: Proposals, rng: Rng) -> int:
    """List the members of two rows, or of one, in random order after a founder from each; count them."""
    members, count, in_first = proposals.members, 0, 0
    for entity, row in enumerate(view.groups):
        if row == first or row == second:  # noqa: SIM109
            members[count], proposals.origins[entity] = entity, row
            if row == first:
                members[count], members[in_first] = members[in_first], members[count]
                in_first += 1
            count += 1
    for place in range(count):
        low = in_first if place == 1 and first != second else place
        pick = low + int(rng.random() * ((in_first if place == 0 else count) - low))
        members[place], members[pick] = members[pick], members[place]
    return count


@kernel
def _allocate(table: Table, view: View, members: Ints, origins: Ints, rng: Rng) -> tuple[int, int, float]:
    """Divide a row between two new ones: as it was if its founders' origins differ, or else at random.

    Returns the two rows, and the log chance that a random allocation gives them.
    """
    first = second = 0
    log_chance, retracing = 0.0, origins[members[0]] != origins[members[1]]
    for place, entity in enumerate(members):
        if place < 2:
            first, second = second, empty_row(table)
        _take_out(table, view, entity)
        row = second
        if place >= 2:
            lead = shift(table, first, JOIN, TRIAL) - shift(table, second, JOIN, TRIAL)
            drawn = rng.random() * (1 + math.exp(-lead)) < 1
            row = first if (origins[entity] == origins[members[0]] if retracing else drawn) else second
            log_chance -= np.logaddexp(0.0, -lead if row == first else lead)
        _put_in(table, view, entity, row)
    return first, second, log_chance


@kernel
def _merge(table: Table, first: int, second: int) -> None:
    lift_group(table, second)
    shift(table, second, LEAVE, COMMIT)
    shift(table, first, JOIN, COMMIT)


@kernel
def _unite(table: Table, view: View, members: Ints, first: int, second: int) -> None:
    _merge(table, first, second)
    for entity in members:
        view.groups[entity] = first


@kernel
def _take_out(table: Table, view: View, entity: int) -> None:
    lift_entity(table, view, entity)
    shift(table, view.groups[entity], LEAVE, COMMIT)


@kernel
def _put_in(table: Table, view: View, entity: int, row: int) -> None:
    shift(table, row, JOIN, COMMIT)
    view.groups[entity] = row


@kernel
def _any_row(table: Table, count: int, rng: Rng) -> int:
    """One of the `count` rows that have members."""
    row, skipped = -1, int(rng.random() * count)
    while skipped >= 0:
        row += 1
        skipped -= table.sums[row, SIZE] > 0.5
    return row
