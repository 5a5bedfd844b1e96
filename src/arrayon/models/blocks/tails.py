"""Student's t in a block: each cell has a gamma weight on its precision, given which the block is normal."""

import math
from typing import NamedTuple

import numpy as np
from scipy import special

from arrayon.arrays import Floats, Ints, Rng
from arrayon.families.conjugate import REAL_VALUE, BlockPrior
from arrayon.mcmc.gamma import metropolis
from arrayon.models.blocks.likelihood import draw_natural
from arrayon.models.blocks.tally import CellStatistics


class Tails(NamedTuple):
    weights: Floats = np.empty(0)
    """For each listed cell; none while all are one."""
    surplus: float = 0.0
    """What the log-likelihood gains when the weights are integrated out."""

    def weigh(self, listed: CellStatistics) -> CellStatistics:
        if not len(self.weights):
            return listed
        entries = listed.entries.copy()
        entries[:, -REAL_VALUE:] *= self.weights[:, None]
        return listed._replace(entries=entries)


def redraw_tails(
    prior: BlockPrior, listed: CellStatistics, blocks: Ints, statistics: Floats, rng: Rng
) -> Tails:
    """New degrees of freedom in `prior`, and then weights. Only the blocks' `statistics` are weighted."""
    valued, last = np.flatnonzero(listed.entries[:, -1]), prior.n_hyper - 1
    natural = draw_natural(prior, statistics, rng)[:, -REAL_VALUE:][blocks[valued]]
    squares = (-2 * np.einsum("cs,cs->c", natural, listed.entries[valued, -REAL_VALUE:])).clip(0)

    def log_likelihood(freedom: float) -> float:
        constant = special.betaln(freedom / 2, 0.5) + math.log(freedom / (2 * math.pi)) / 2
        return float(-(freedom + 1) / 2 * np.log1p(squares / freedom).sum() - len(squares) * constant)

    def log_density(hyper: float) -> float:
        gap = (hyper - prior.hyper_centre[last]) / prior.hyper_spread[last]
        return log_likelihood(1 + math.exp(hyper)) - gap**2 / 2

    prior.hyper[last] = metropolis(log_density, [prior.hyper[last]], rng, 4 / (len(squares) + 4) ** 0.5)[0]
    freedom, weights = 1 + math.exp(prior.hyper[last]), np.ones(len(listed.cells))
    weights[valued] = 2 * rng.standard_gamma((freedom + 1) / 2, len(valued)) / (freedom + squares)
    return Tails(weights, log_likelihood(freedom) + float(weights[valued] @ squares) / 2)
