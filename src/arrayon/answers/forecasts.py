"""Predictions for cells of any period. One past the last stands so many places past the end of its axis."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from arrayon.answers.population import Population
from arrayon.arrays import Cells, Floats
from arrayon.data.relational import RelationalArray
from arrayon.families import laws
from arrayon.models.blocks.single import SingleBlock
from arrayon.models.fit import Fit, Predictor, Route, Routed, SampledFit
from arrayon.sampling.runner import run_chains

_USUAL_MEMORY, _MEMORIES = 0.8, (0.5, 0.97)
_LEAST_TRUST = 0.1
_LEAST_LAWS = 32


@dataclass(frozen=True, eq=False)
class Outlook(Routed):
    fit: Fit

    @classmethod
    def of(cls, fit: Fit) -> Outlook:
        return cls(fit.model, fit.data, fit)

    def routes(self, cells: Cells) -> Iterator[Route]:
        side, time = self.data.side, self.data.side.time or 0
        last = self.data.shape[time] - 1
        periods = np.maximum(cells[:, time], last) if side.time is not None else np.full(len(cells), last)
        yield (
            np.flatnonzero(periods == last),
            Population(self.model, self.data, self.fit),
            cells[periods == last],
        )
        for period in np.unique(periods[periods > last]).tolist():
            rows, fit = np.flatnonzero(periods == period), self.fit.with_side(side.until(period, last))
            known = any(own.timed and (own.cells[:, -1] == period).any() for own in side.variables)
            some, next_one = cells[rows], Population(self.model, fit.data, fit.forecaster(known))
            some[:, time], trust = last, max(self._memory ** (period - last - 1), _LEAST_TRUST)
            yield (
                rows,
                next_one if trust == 1 else _Faded(self.model, self.data, next_one.fit, self._climate, trust),
                some,
            )

    @cached_property
    def _climate(self) -> SampledFit:
        return base_rate(self.data)

    @cached_property
    def _memory(self) -> float:
        """How much of a cell's likeness to its past is left after one more period."""
        data, time = self.data.for_sampling, self.data.side.time or 0
        if data.shape[time] < 3:
            return _USUAL_MEMORY
        first, second = (_covariance(data, time, lag) for lag in (1, 2))
        return float(np.clip(second / first, *_MEMORIES)) if first > 0 else _MEMORIES[0]


def base_rate(train: RelationalArray) -> SampledFit:
    """The fit that gives every cell the same prediction."""
    model = SingleBlock()
    return SampledFit(
        model, train, run_chains(model, train.for_sampling, model.schedule(train), seed=0, jobs=1)
    )


@dataclass(frozen=True, eq=False)
class _Faded(Predictor):
    """With the chance `trust` the next period's forecast still holds, and otherwise the cell is like any."""

    near: Fit
    climate: SampledFit
    trust: float

    def mean(self, cells: Cells) -> Floats:
        near = Population(self.model, self.data, self.near).mean(cells)
        return self.trust * near + (1 - self.trust) * self.climate.mean(self._known(cells))

    def law(self, cells: Cells) -> laws.Law:
        near, copies = self.near.law(self._known(cells)), self._copies
        return laws.Stacked(
            [
                *[near] * copies,
                self.climate.resampled(self.n_laws - copies * self.near.n_laws).law(self._known(cells)),
            ]
        )

    @property
    def n_laws(self) -> int:
        return int(self._copies * self.near.n_laws / self.trust) + 1

    @property
    def _copies(self) -> int:
        return -(-_LEAST_LAWS // self.near.n_laws)

    def _known(self, cells: Cells) -> Cells:
        """With some entity in the place of a label that the fit never saw."""
        return np.where(cells < 0, np.arange(self.data.ndim) % self.data.shape, cells)


def _covariance(data: RelationalArray, time: int, lag: int) -> float:
    values = data.family.profile(data.values)
    later = data.cells[:, time] >= lag
    rows = data.rows_of(data.cells[later] - lag * (np.arange(data.ndim) == time))
    products = float(np.vdot(values[later][rows >= 0], values[rows[rows >= 0]]))
    count = data.n_observed * (1 - lag / data.shape[time]) if data.unlisted == "zero" else np.sum(rows >= 0)
    return products / max(float(count), 1) - float(np.square(values.sum(axis=0) / data.n_observed).sum())
