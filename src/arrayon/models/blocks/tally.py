"""The sufficient statistics of an array's cells, and their sums over blocks."""

from typing import NamedTuple, Self

import numpy as np

from arrayon.arrays import Cells, Floats, Ints
from arrayon.compiled import kernel
from arrayon.data.relational import RelationalArray
from arrayon.families.family import Family

_MANY_ENTITIES = 1000
"""The diagonal is then at most a thousandth of the cells."""
_NO_REPEATS = np.empty((0, 2))


class CellStatistics(NamedTuple):
    """An array as a background and the cells that differ from it.

    The statistics of any set of cells are the sum of its `entries`, plus `background` for each of its
    cells in the first statistic. An undirected pair is one cell, and the diagonal is among the cells.
    """

    background: float
    cells: Cells
    entries: Floats
    repeats: Floats

    @classmethod
    def of(cls, data: RelationalArray) -> Self:
        return cls.given(data, statistics_of(data.family, data.values), data.family.repeats(data.values))

    @classmethod
    def given(cls, data: RelationalArray, entries: Floats, repeats: Floats = _NO_REPEATS) -> Self:
        """From a row for each listed cell, which starts with a one."""
        if data.unlisted == "missing":
            return cls(0.0, data.cells, entries, repeats)
        holes = np.concatenate([data.unobserved, _unobserved_diagonal(data)])
        entries = np.concatenate([entries, np.zeros((len(holes), entries.shape[1]))])
        entries[:, 0] -= 1
        return cls(1.0, np.concatenate([data.cells, holes]), entries, repeats)

    def tally(self, blocks: Ints, volumes: Floats, weights: Floats | None = None) -> Floats:
        """A row a block, given each cell's block and each block's size. `weights` scale the cells' sizes."""
        sums = np.zeros((volumes.size, self.entries.shape[1]))
        sums[:, 0] = self.background * volumes.ravel()
        sizes = self.entries[:, 0] * (1 if weights is None else weights)
        _add_entries(self.entries, blocks.astype(np.int32, copy=False), sizes, sums)
        return sums


def statistics_of(family: Family, values: Floats) -> Floats:
    """A row a value."""
    rows, classes = np.zeros((len(values), family.classes + family.value)), family.class_of(values)
    rows[:, 0] = rows[np.arange(len(values)), classes] = 1
    valued = classes == family.classes - 1
    rows[valued, family.classes :] = family.value_statistics(values[valued])
    return rows


def _is_vast(data: RelationalArray, entities: int) -> bool:
    """Whether the diagonal is too long to list as unobserved, and so slight a part that zeros will do."""
    return entities >= _MANY_ENTITIES and data.volume // entities > max(len(data.cells), entities)


def _unobserved_diagonal(data: RelationalArray) -> Cells:
    if data.shared is None or data.self_loops or _is_vast(data, data.shape[data.shared[0]]):
        return data.cells[:0]
    return diagonal(data)


def diagonal(data: RelationalArray) -> Cells:
    first, second = data.link_ends
    shape = [1 if axis == second else size for axis, size in enumerate(data.shape)]
    cells = np.indices(shape, dtype=np.int32).reshape(data.ndim, -1).T
    cells[:, second] = cells[:, first]
    return cells


@kernel
def _add_entries(entries: Floats, blocks: Ints, sizes: Floats, sums: Floats) -> None:
    for cell in range(len(entries)):
        sums[blocks[cell], 0] += sizes[cell]
        for statistic in range(1, entries.shape[1]):
            sums[blocks[cell], statistic] += entries[cell, statistic]
