"""Cells of an entity that has none, from its attributes and the cells of those that are like it."""

from dataclasses import dataclass

import numpy as np

from arrayon.arrays import Cells, Floats, Rng
from arrayon.data.relational import RelationalArray
from arrayon.data.zeros import sample_zeros
from arrayon.errors import UnsupportedError
from arrayon.stacking.specialists.features import encoded, known_beside, spread_out
from arrayon.stacking.specialists.neighbours import Neighbours, without_cells
from arrayon.stacking.specialists.specialist import MOST_TAUGHT, Specialist, Table

_LEAST_KNOWN, _MOST_KNOWN = 5, 2000
"""Entities that teach."""


@dataclass(frozen=True)
class Newcomer(Specialist):
    axis: int = 0

    @property
    def name(self) -> str:
        return f"new entities of axis {self.axis}"

    def check(self, data: RelationalArray) -> None:
        described = data.side.describes(data.ends_of(self.axis)[0]) and self.axis not in data.tied[1:]
        if not described or np.sum(~without_cells(data, self.axis)) < _LEAST_KNOWN or not len(data.cells):
            raise UnsupportedError("It needs attributes or similarities, and a few entities with cells.")

    def lesson(self, data: RelationalArray, rng: Rng) -> tuple[Table, Cells, Floats]:
        teaches = np.zeros(data.shape[self.axis], bool)
        teaches[rng.permutation(np.flatnonzero(~without_cells(data, self.axis)))[:_MOST_KNOWN]] = True
        cells, weights = data.cells, np.ones(len(data.cells))
        if data.unlisted == "zero":
            zeros, stands_for = sample_zeros(
                data, data, MOST_TAUGHT * max(1, len(teaches) // _MOST_KNOWN), rng
            )
            cells, weights = np.concatenate([cells, zeros]), np.append(weights, stands_for)
        if self.axis in data.tied:  # either end may be the new one
            cells = np.where(rng.random((len(cells), 1)) < 0.5, cells, data.mirrored(cells))
        rows = np.flatnonzero(teaches[cells[:, self.axis]])
        rows = rng.permutation(rows)[: 2 * MOST_TAUGHT]
        return self._features(data, cells[rows]), cells[rows], weights[rows]

    def features(self, data: RelationalArray, cells: Cells) -> Table:
        if self.axis in data.tied:
            cells = np.where(
                without_cells(data, self.axis)[cells[:, self.axis], None], cells, data.mirrored(cells)
            )
        return self._features(data, cells)

    def _features(self, data: RelationalArray, cells: Cells) -> Table:
        return spread_out(
            data, Neighbours(data, self.axis, encoded(data)).features(cells).items()
        ) | known_beside(data, cells)
