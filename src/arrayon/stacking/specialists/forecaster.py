"""The next period's cells, from the past. Each period is a lesson for the ones before it."""

from dataclasses import dataclass

import numpy as np

from arrayon.arrays import Cells, Floats, Rng
from arrayon.data.relational import RelationalArray
from arrayon.data.splits import sample_periods
from arrayon.errors import UnsupportedError
from arrayon.stacking.specialists.features import encoded, known_beside, spread_out
from arrayon.stacking.specialists.history import History
from arrayon.stacking.specialists.specialist import MOST_TAUGHT, Specialist, Table

_MOST_PERIODS = 30
"""The latest, which teach."""


@dataclass(frozen=True)
class Forecaster(Specialist):
    covariates_known: bool = False
    """Whether it is told those of the period that it forecasts, and not only the last known ones."""

    @property
    def name(self) -> str:
        return "forecasts" + " from given covariates" * self.covariates_known

    def check(self, data: RelationalArray) -> None:
        if (time := data.side.time) is None or not (data.cells[:, time] > 0).any():
            raise UnsupportedError("It needs cells in two periods.")
        if self.covariates_known and not any(own.timed for own in data.side.variables):
            raise UnsupportedError("No covariate changes with time.")

    def lesson(self, data: RelationalArray, rng: Rng) -> tuple[Table, Cells, Floats]:
        time = data.side.time or 0
        # After one period the averages of the past are all the same, which is unlike any later forecast.
        first = max(1 + (data.shape[time] > 3), data.shape[time] - _MOST_PERIODS)
        first = min(first, int(data.cells[:, time].max()))
        if data.unlisted == "zero" and data.n_observed > 2 * MOST_TAUGHT:
            cells, weights = sample_periods(data, first, (MOST_TAUGHT // 2, MOST_TAUGHT), rng)
        else:
            cells = data.observed_cells()
            cells = rng.permutation(cells[cells[:, time] >= first])[: 2 * MOST_TAUGHT]
            weights = np.ones(len(cells))
        before = cells - (np.arange(data.ndim) == time)
        return (
            self._past(data, before) | known_beside(data, cells if self.covariates_known else before),
            cells,
            weights,
        )

    def features(self, data: RelationalArray, cells: Cells) -> Table:
        return self._past(data, cells) | known_beside(data, cells)

    def _past(self, data: RelationalArray, cells: Cells) -> Table:
        return spread_out(data, History(data, encoded(data)).features(cells))
