"""What the cluster sampler needs to know of a block's cells: with degree correction, and without."""

import math
from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from arrayon.arrays import Floats, Rng
from arrayon.data.relational import RelationalArray
from arrayon.families import conjugate
from arrayon.families.bernoulli import Bernoulli
from arrayon.families.poisson import hidden_share
from arrayon.mcmc.gamma import RatePrior, draw_log_gamma
from arrayon.models.blocks.clusters.grid import Grid
from arrayon.models.blocks.clusters.table import BINARY, CONJUGATE, POISSON, Marginal, log_rising
from arrayon.models.blocks.likelihood import BlockLikelihood, draw_natural
from arrayon.models.blocks.model import record_blocks
from arrayon.models.blocks.tails import Tails, redraw_tails
from arrayon.models.blocks.tally import CellStatistics
from arrayon.models.contract import Draw
from arrayon.models.intensities import link_of

_LOOKUP_LENGTH = 8192


class Settings(NamedTuple):
    """The part of a chain's state that belongs to the emission."""

    hyper: Floats
    hidden: Floats
    """With degree correction: the hidden count of each nonzero cell."""
    tails: Tails = Tails()


class Emission(ABC):
    listed: CellStatistics

    @abstractmethod
    def initial(self) -> Settings: ...

    @abstractmethod
    def prior_settings(self, rng: Rng) -> Settings: ...

    @abstractmethod
    def update(self, settings: Settings, grid: Grid, rng: Rng) -> Settings: ...

    @abstractmethod
    def marginal_form(self, settings: Settings) -> Marginal: ...

    @abstractmethod
    def draw_natural(self, settings: Settings, statistics: Floats, rng: Rng) -> Floats:
        """Parameters whose dot product with a block's statistics is its log-likelihood, a row a block."""

    @abstractmethod
    def record(self, settings: Settings, grid: Grid) -> Draw: ...

    def cell_statistics(self, settings: Settings) -> CellStatistics:
        return settings.tails.weigh(self.listed)


class UniformBlocks(Emission):
    """The cells of a block share one distribution."""

    def __init__(self, data: RelationalArray, likelihood: BlockLikelihood) -> None:
        self.likelihood, self.listed = likelihood, CellStatistics.of(data)
        # The table is made anew in each iteration, which does not pay for the few blocks that are this large.
        self.lookup_length = int(np.clip(data.volume // 16, 256, _LOOKUP_LENGTH))

    def initial(self) -> Settings:
        return _settings_of(self.likelihood.prior())

    def prior_settings(self, rng: Rng) -> Settings:
        return _settings_of(self.likelihood.draw_prior(rng))

    def update(self, settings: Settings, grid: Grid, rng: Rng) -> Settings:
        prior, statistics = self.likelihood.prior(settings.hyper), grid.tally(self.cell_statistics(settings))
        conjugate.update_hyperparameters(prior, statistics, self.listed.repeats, rng)
        if not conjugate.has_tails(prior):
            return _settings_of(prior)
        tails = redraw_tails(prior, self.listed, grid.place(self.listed.cells)[0], statistics, rng)
        return _settings_of(prior)._replace(tails=tails)

    def marginal_form(self, settings: Settings) -> Marginal:
        prior = self.likelihood.prior(settings.hyper)
        if not self.likelihood.family.is_link:
            return Marginal(CONJUGATE, prior, np.empty((0, 0)))
        return Marginal(BINARY, prior, log_rising([*prior.alpha[:2], prior.alpha_sum], self.lookup_length))

    def draw_natural(self, settings: Settings, statistics: Floats, rng: Rng) -> Floats:
        return draw_natural(self.likelihood.prior(settings.hyper), statistics, rng)

    def record(self, settings: Settings, grid: Grid) -> Draw:
        prior, statistics = self.likelihood.prior(settings.hyper), grid.tally(self.cell_statistics(settings))
        return record_blocks(prior, statistics, self.listed.repeats, settings.tails.surplus)


class DegreeBlocks(Emission):
    """A cell's intensity is its block's rate times its entities' activities. Rates share a gamma prior.

    `hyper` holds that prior's shape and mean, and the link's dispersion.
    """

    def __init__(self, data: RelationalArray, typical_rate: float) -> None:
        listed, self.rate_prior = CellStatistics.of(data), RatePrior(1.0, typical_rate)
        # The statistics are cells and hidden counts, which start at 1 where the data is nonzero.
        self.listed = listed._replace(entries=np.ascontiguousarray(listed.entries[:, :2]))
        self.nonzero = np.flatnonzero(data.values)
        self.cells = data.cells[self.nonzero]
        self.link = link_of(data)(data.values[self.nonzero])
        self.lookup_length = min(2 * len(self.nonzero) + 1, _LOOKUP_LENGTH // 8)

    def initial(self) -> Settings:
        hyper = *self.rate_prior, self.link.initial_dispersion()
        return Settings(np.array(hyper), np.ones(len(self.nonzero)))

    def prior_settings(self, rng: Rng) -> Settings:
        hyper = *self.rate_prior.draw(rng), self.link.prior_dispersion(rng)
        return Settings(np.array(hyper), np.ones(len(self.nonzero)))

    def cell_statistics(self, settings: Settings) -> CellStatistics:
        entries = self.listed.entries.copy()
        entries[self.nonzero, 1] = settings.hidden
        return self.listed._replace(entries=entries)

    def update(self, settings: Settings, grid: Grid, rng: Rng) -> Settings:
        statistics, dispersion = grid.tally(self.cell_statistics(settings)), settings.hyper[-1]
        exposures = statistics[:, 0] * hidden_share(dispersion)
        hyper = np.append(
            self.rate_prior.update(settings.hyper[:2], statistics[:, 1], exposures, rng), dispersion
        )
        shapes, scales = rate_posterior(hyper, statistics)
        intensities, total = self._intensities(grid, statistics, rng.gamma(shapes, scales))
        hyper[-1] = self.link.update_dispersion(intensities, total, hyper[-1], rng)
        return Settings(hyper, self.link.draw_hidden(intensities, hyper[-1], rng))

    def marginal_form(self, settings: Settings) -> Marginal:
        shape, mean, dispersion = settings.hyper.tolist()
        rate = shape / (mean * hidden_share(dispersion))
        unused = BlockLikelihood(Bernoulli()).prior()  # so that one compiled signature serves both forms
        return Marginal(
            POISSON, unused, log_rising([shape], self.lookup_length), shape, rate, shape * math.log(rate)
        )

    def draw_natural(self, settings: Settings, statistics: Floats, rng: Rng) -> Floats:
        shapes, scales = rate_posterior(settings.hyper, statistics)
        log_rates = draw_log_gamma(shapes, rng) + np.log(scales * hidden_share(settings.hyper[-1]))
        return np.column_stack([-np.exp(log_rates), log_rates])

    def record(self, settings: Settings, grid: Grid) -> Draw:
        statistics = grid.tally(self.cell_statistics(settings))
        rates = np.multiply(*rate_posterior(settings.hyper, statistics))
        fit = self.link.log_likelihood(*self._intensities(grid, statistics, rates), settings.hyper[-1])
        return {
            "statistics": statistics,
            "hyper": settings.hyper.copy(),
            "activities": np.concatenate([weights for _, weights in grid.clusterings], dtype=np.float32),
            "loop_weight": np.array([max(entities.loop_weight for entities in grid.sets)]),
            "log_likelihood": fit,
        }

    def _intensities(self, grid: Grid, statistics: Floats, rates: Floats) -> tuple[Floats, float]:
        blocks, weights = grid.place(self.cells)
        weights *= rates.take(blocks)
        return weights, float(rates @ statistics[:, 0])


def rate_posterior(hyper: Floats, statistics: Floats) -> tuple[Floats, Floats]:
    """The shape and scale of the gamma posterior of each degree-corrected block's rate."""
    shape, mean, dispersion = hyper
    return shape + statistics[:, 1], 1 / (shape / mean + hidden_share(dispersion) * statistics[:, 0])


def _settings_of(prior: conjugate.BlockPrior) -> Settings:
    return Settings(prior.hyper[: prior.n_hyper].copy(), np.empty(0))
