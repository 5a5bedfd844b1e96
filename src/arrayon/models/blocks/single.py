"""The model with no structure: the base rate that every other model is measured against."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from arrayon.arrays import Cells, Floats, Ints, Rng
from arrayon.data.relational import RelationalArray
from arrayon.families import conjugate
from arrayon.families.conjugate import BlockPrior
from arrayon.models.blocks.likelihood import BlockLikelihood
from arrayon.models.blocks.model import BlockModel, record_blocks
from arrayon.models.blocks.tails import Tails, redraw_tails
from arrayon.models.blocks.tally import CellStatistics
from arrayon.models.budget import Budget
from arrayon.models.contract import Draw, Structure
from arrayon.models.sampled import Sampler

_MOST_WEIGHED = 20_000
"""Cells whose weights are drawn. A sample of this size fixes one distribution to within 1%."""


@dataclass(frozen=True)
class SingleBlock(BlockModel):
    """All cells share one distribution."""

    def check(self, data: RelationalArray) -> None:
        """Any array will do."""

    def budget_for(self, data: RelationalArray) -> Budget:
        return Budget(5e8, chains=2, short=250, long=250)

    def iteration_work(self, data: RelationalArray) -> float:
        return 1e6

    def draw_bytes(self, data: RelationalArray) -> int:
        return 16 * BlockLikelihood(data.family).width

    def bind(self, data: RelationalArray) -> SingleBlockSampler:
        return SingleBlockSampler(data, BlockLikelihood(data.family))

    def prior_draw(self, data: RelationalArray, rng: Rng) -> Draw:
        sampler = self.bind(data)
        return sampler.record(State(sampler.likelihood.draw_prior(rng)))

    def locate(self, data: RelationalArray, draw: Draw, cells: Cells) -> Ints:
        return np.zeros(len(cells), np.intp)

    def structure(self, data: RelationalArray, draws: Sequence[Draw]) -> Structure:
        return Structure(tuple(map(np.arange, data.shape)), np.array([[[0] * data.ndim, data.shape]]))


class State(NamedTuple):
    prior: BlockPrior
    tails: Tails = Tails()


class SingleBlockSampler(Sampler[State]):
    def __init__(self, data: RelationalArray, likelihood: BlockLikelihood) -> None:
        listed = CellStatistics.of(data)
        self.likelihood, self.listed, self.size = likelihood, listed, float(data.n_observed)
        self.heavy_tails = conjugate.has_tails(likelihood.prior())
        if self.heavy_tails and len(listed.cells) > _MOST_WEIGHED:
            rows = np.random.default_rng(0).choice(len(listed.cells), _MOST_WEIGHED, replace=False)
            self.listed = listed._replace(cells=listed.cells[rows], entries=listed.entries[rows])
            self.size *= _MOST_WEIGHED / len(listed.cells)
        self.blocks = np.zeros(len(self.listed.cells), np.int32)
        self.unweighted = self._tally(self.listed)

    def start(self, rng: Rng) -> State:
        return State(self.likelihood.prior())

    def advance(self, state: State, rng: Rng, warmed: float) -> State:
        statistics = self._statistics(state)
        conjugate.update_hyperparameters(state.prior, statistics, self.listed.repeats, rng)
        if not self.heavy_tails:
            return state
        return State(state.prior, redraw_tails(state.prior, self.listed, self.blocks, statistics, rng))

    def record(self, state: State) -> Draw:
        return record_blocks(state.prior, self._statistics(state), self.listed.repeats, state.tails.surplus)

    def _statistics(self, state: State) -> Floats:
        return self._tally(state.tails.weigh(self.listed)) if self.heavy_tails else self.unweighted

    def _tally(self, listed: CellStatistics) -> Floats:
        statistics = listed.tally(self.blocks, np.zeros(1))
        statistics[0, 0] = max(self.size, float(statistics[0, 1 : self.likelihood.family.classes].sum()))
        return statistics
