"""The model with no structure: the base rate that every other model is measured against."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from arrayon.arrays import Cells, Ints, Rng
from arrayon.data.relational import RelationalArray
from arrayon.families import conjugate
from arrayon.families.conjugate import BlockPrior
from arrayon.models.blocks.likelihood import BlockLikelihood
from arrayon.models.blocks.model import BlockModel, record_blocks
from arrayon.models.blocks.tally import CellStatistics
from arrayon.models.budget import Schedule
from arrayon.models.contract import Draw, Structure
from arrayon.models.sampled import Sampler


@dataclass(frozen=True)
class SingleBlock(BlockModel):
    """All cells share one distribution."""

    def check(self, data: RelationalArray) -> None:
        """Any array will do."""

    def schedule(self, data: RelationalArray) -> Schedule:
        return Schedule(chains=1, warmup=300, draws=50, thin=4)

    def draw_bytes(self, data: RelationalArray) -> int:
        return 16 * BlockLikelihood(data.family).width

    def bind(self, data: RelationalArray) -> SingleBlockSampler:
        return SingleBlockSampler(data, BlockLikelihood(data.family))

    def prior_draw(self, data: RelationalArray, rng: Rng) -> Draw:
        sampler = self.bind(data)
        return sampler.record(sampler.likelihood.draw_prior(rng))

    def locate(self, data: RelationalArray, draw: Draw, cells: Cells) -> Ints:
        return np.zeros(len(cells), np.intp)

    def structure(self, data: RelationalArray, draws: Sequence[Draw]) -> Structure:
        return Structure(tuple(map(np.arange, data.shape)), np.array([[[0] * data.ndim, data.shape]]))


class SingleBlockSampler(Sampler[BlockPrior]):
    def __init__(self, data: RelationalArray, likelihood: BlockLikelihood) -> None:
        listed = CellStatistics.of(data)
        self.likelihood, self.repeats = likelihood, listed.repeats
        self.statistics = listed.tally(np.zeros(len(listed.cells), int), np.zeros(1))
        self.statistics[0, 0] = data.n_observed

    def start(self, rng: Rng) -> BlockPrior:
        return self.likelihood.prior()

    def advance(self, state: BlockPrior, rng: Rng, warmed: float) -> BlockPrior:
        conjugate.update_hyperparameters(state, self.statistics, self.repeats, rng)
        return state

    def record(self, state: BlockPrior) -> Draw:
        return record_blocks(state, self.statistics, self.repeats)
