"""How much work the cluster models spend: on an iteration, and on a fit.

A collapsed update of one entity scores every block. Small data can afford one for each entity in each
iteration. On large data a sample of entities has one, and all are swept given drawn block parameters.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from arrayon.arrays import Ints
from arrayon.data.relational import RelationalArray
from arrayon.models.blocks.clusters.grid import Grid, set_axes
from arrayon.models.budget import Budget

_FIRST_GROUPS = 48
"""The most that a chain starts with. Splits find any more."""
_FEW_BLOCKS = 10_000
"""So many cost a start little, however few the cells."""
_SMALL_SET = 400
"""Entities, each of which can have a collapsed update in every iteration."""
_MOST_SCORES = 12_000_000
"""Of blocks, in one iteration on small data: about a tenth of a second."""
_WORK_A_CALL = 2e6
_SMALL_DATA = Budget(14e9, chains=8, short=50, long=150)
_LARGE_DATA = Budget(14e9, chains=4, short=100, long=600)
_LARGE_DATA_WITH_DEGREES = _LARGE_DATA._replace(work=32e9, long=300)


class Workload(NamedTuple):
    """Each has a number for each set of entities."""

    visits: Ints
    """How many entities have a collapsed update in an iteration."""
    tries: Ints
    """How many splits and merges are proposed."""


def workload_for(data: RelationalArray, grid: Grid) -> Workload:
    sizes, counts = np.array([entities.size for entities in grid.sets]), np.array(grid.counts)
    scores = _MOST_SCORES if _is_small(data) else len(data.cells) + len(data.unobserved) + 10 * sizes.sum()
    visits = np.clip(scores // math.prod(grid.shape), 1, np.minimum(sizes, _SMALL_SET))
    return Workload(visits, np.clip(visits * counts**2 // sizes, counts // 2 + 1, 2 * counts + 2))


def most_first_groups(data: RelationalArray) -> int:
    """On many axes, fewer: a start with far more blocks than cells takes long to merge."""
    affordable = max(_FEW_BLOCKS, 4 * len(data.cells))
    return next(
        most for most in range(_FIRST_GROUPS, 0, -1) if most == 1 or count_blocks(data, most) <= affordable
    )


def count_blocks(data: RelationalArray, most: int | Sequence[int]) -> int:
    """How many blocks there are if each set has as many groups as it can, up to `most`."""
    sets = set_axes(data)
    counts = np.minimum(most, [entities.size for entities in sets]).tolist()
    return math.prod(count * entities.columns(count) for entities, count in zip(sets, counts, strict=True))


def likely_blocks(data: RelationalArray, most: int) -> int:
    """A generous guess at how many blocks a fit will have."""
    return count_blocks(data, [min(most, 100, 4 * math.isqrt(each.size)) for each in set_axes(data)])


def budget_for(data: RelationalArray, degrees: bool) -> Budget:
    return _SMALL_DATA if _is_small(data) else _LARGE_DATA_WITH_DEGREES if degrees else _LARGE_DATA


def iteration_work(data: RelationalArray, most: int, degrees: bool) -> float:
    cells, blocks = len(data.cells) + len(data.unobserved), likely_blocks(data, most)
    entities = sum(each.size for each in set_axes(data))
    if not _is_small(data):
        return _WORK_A_CALL + 200 * (cells + blocks) + 5000 * entities
    per_score = 10 if degrees else 6 if data.family.is_link else 15 + 5 * data.family.n_chances
    return _WORK_A_CALL + per_score * min(entities * blocks, _MOST_SCORES / 2) + 200 * cells


def _is_small(data: RelationalArray) -> bool:
    return max(data.shape) <= _SMALL_SET
