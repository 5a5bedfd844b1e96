"""What the cluster sampler needs to know of a block's cells: with degree correction, and without."""

import math
from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from arrayon.arrays import Floats, Rng
from arrayon.data.relational import RelationalArray
from arrayon.likelihoods import conjugate
from arrayon.likelihoods.blocks import BlockLikelihood, Ledger
from arrayon.models.blockwise import record_blocks
from arrayon.models.clusters.grid import Grid
from arrayon.models.clusters.table import BINARY, CONJUGATE, POISSON, Evidence, log_rising
from arrayon.models.contract import Draw
from arrayon.models.poisson import link
from arrayon.models.poisson.gamma import RatePrior, draw_log_gamma

_LOOKUP_LENGTH = 8192


class Settings(NamedTuple):
    """The part of a chain's state that belongs to the family."""

    hyper: Floats
    hidden: Floats
    """With degree correction: the hidden count of each nonzero cell."""


class Family(ABC):
    ledger: Ledger

    @abstractmethod
    def initial(self) -> Settings: ...

    @abstractmethod
    def prior_settings(self, rng: Rng) -> Settings: ...

    @abstractmethod
    def update(self, settings: Settings, grid: Grid, rng: Rng) -> Settings: ...

    @abstractmethod
    def evidence(self, settings: Settings) -> Evidence: ...

    @abstractmethod
    def draw_natural(self, settings: Settings, statistics: Floats, rng: Rng) -> Floats:
        """Parameters whose dot product with a block's statistics is its log-likelihood, a row a block."""

    @abstractmethod
    def record(self, settings: Settings, grid: Grid) -> Draw: ...

    def ledger_of(self, settings: Settings) -> Ledger:
        return self.ledger


class UniformBlocks(Family):
    """The cells of a block share one distribution."""

    def __init__(self, data: RelationalArray, likelihood: BlockLikelihood) -> None:
        self.likelihood, self.ledger = likelihood, likelihood.ledger(data)
        # The table is made anew in each iteration, which does not pay for the few blocks that are this large.
        self.lookup_length = int(np.clip(data.volume // 16, 256, _LOOKUP_LENGTH))

    def initial(self) -> Settings:
        return _settings_of(self.likelihood.prior())

    def prior_settings(self, rng: Rng) -> Settings:
        return _settings_of(self.likelihood.draw_prior(rng))

    def update(self, settings: Settings, grid: Grid, rng: Rng) -> Settings:
        prior = self.likelihood.prior(settings.hyper)
        conjugate.update_hyperparameters(prior, grid.tally(self.ledger), self.ledger.levels, rng)
        return _settings_of(prior)

    def evidence(self, settings: Settings) -> Evidence:
        prior = self.likelihood.prior(settings.hyper)
        if self.likelihood.kind != "binary":
            return Evidence(CONJUGATE, prior, np.empty((0, 0)))
        return Evidence(BINARY, prior, log_rising([*prior.alpha[:2], prior.alpha_sum], self.lookup_length))

    def draw_natural(self, settings: Settings, statistics: Floats, rng: Rng) -> Floats:
        natural = np.empty_like(statistics)
        conjugate.draw_natural(self.likelihood.prior(settings.hyper), statistics, rng, natural)
        return natural

    def record(self, settings: Settings, grid: Grid) -> Draw:
        return record_blocks(
            self.likelihood.prior(settings.hyper), grid.tally(self.ledger), self.ledger.levels
        )


class DegreeBlocks(Family):
    """A cell's intensity is its block's rate times its entities' activities. Rates share a gamma prior.

    `hyper` holds that prior's shape and mean, and the link's dispersion.
    """

    def __init__(self, data: RelationalArray, typical_rate: float) -> None:
        self.ledger, self.rate_prior = link.hidden_ledger(data), RatePrior(1.0, typical_rate)
        self.nonzero = np.flatnonzero(data.values)
        self.cells = data.cells[self.nonzero]
        self.link = link.Link(data.kind == "binary", data.values[self.nonzero])
        self.lookup_length = min(2 * len(self.nonzero) + 1, _LOOKUP_LENGTH // 8)

    def initial(self) -> Settings:
        hyper = *self.rate_prior, self.link.initial_dispersion()
        return Settings(np.array(hyper), np.ones(len(self.nonzero)))

    def prior_settings(self, rng: Rng) -> Settings:
        hyper = *self.rate_prior.draw(rng), self.link.prior_dispersion(rng)
        return Settings(np.array(hyper), np.ones(len(self.nonzero)))

    def ledger_of(self, settings: Settings) -> Ledger:
        entries = self.ledger.entries.copy()
        entries[self.nonzero, 1] = settings.hidden
        return self.ledger._replace(entries=entries)

    def update(self, settings: Settings, grid: Grid, rng: Rng) -> Settings:
        statistics, dispersion = grid.tally(self.ledger_of(settings)), settings.hyper[-1]
        exposures = statistics[:, 0] * link.hidden_share(dispersion)
        hyper = np.append(
            self.rate_prior.update(settings.hyper[:2], statistics[:, 1], exposures, rng), dispersion
        )
        shapes, scales = rate_posterior(hyper, statistics)
        intensities, total = self._intensities(grid, statistics, rng.gamma(shapes, scales))
        hyper[-1] = self.link.update_dispersion(intensities, total, hyper[-1], rng)
        return Settings(hyper, self.link.draw_hidden(intensities, hyper[-1], rng))

    def evidence(self, settings: Settings) -> Evidence:
        shape, mean, dispersion = settings.hyper.tolist()
        rate = shape / (mean * link.hidden_share(dispersion))
        unused = BlockLikelihood("binary", 2).prior()  # so that one compiled signature serves both families
        return Evidence(
            POISSON, unused, log_rising([shape], self.lookup_length), shape, rate, shape * math.log(rate)
        )

    def draw_natural(self, settings: Settings, statistics: Floats, rng: Rng) -> Floats:
        shapes, scales = rate_posterior(settings.hyper, statistics)
        log_rates = draw_log_gamma(shapes, rng) + np.log(scales * link.hidden_share(settings.hyper[-1]))
        return np.column_stack([-np.exp(log_rates), log_rates])

    def record(self, settings: Settings, grid: Grid) -> Draw:
        statistics = grid.tally(self.ledger_of(settings))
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
    return shape + statistics[:, 1], 1 / (shape / mean + link.hidden_share(dispersion) * statistics[:, 0])


def _settings_of(prior: conjugate.BlockPrior) -> Settings:
    return Settings(prior.hyper[: prior.n_hyper].copy(), np.empty(0))
