"""Binary and count data as functions of hidden Poisson counts, which are zero wherever the data is.

A model gives each cell a positive `intensity`. A binary cell says whether a Poisson count with that
mean is positive (Zhou 2015). A count has that mean, and `1 + dispersion` times that variance: it is
negative binomial, the sum of a Poisson number of clumps of logarithmic size (Zhou and Carin 2015).
"""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
from scipy import special

from arrayon.arrays import Floats, Ints, Rng
from arrayon.compiled import kernel
from arrayon.families import laws
from arrayon.mcmc.gamma import metropolis

_DISPERSION_SPREAD = 3.0
_EXACT_ITEMS = 128
"""Among a count's later items, the number that start a clump is drawn from a matching binomial."""
_SURELY_POSITIVE = 30.0
_LEAST_INTENSITY = 1e-100


def hidden_share(dispersion: float) -> float:
    """The mean hidden count of a cell of intensity one."""
    return math.log1p(dispersion) / dispersion if dispersion > 0 else 1.0


@dataclass(frozen=True, eq=False)
class PoissonLink(ABC):
    """The data's nonzero cells. Methods take their `intensities`, and the `total` of all observed cells."""

    values: Floats

    @staticmethod
    @abstractmethod
    def law(intensities: Floats, dispersions: Floats) -> laws.Law:
        """`intensities` has a row for each of the `dispersions`."""

    @staticmethod
    @abstractmethod
    def expect(shapes: Floats, scales: Floats) -> Floats:
        """The mean of cells whose intensities are gamma-distributed."""

    @abstractmethod
    def log_likelihood(self, intensities: Floats, total: float, dispersion: float) -> float: ...

    @abstractmethod
    def draw_hidden(self, intensities: Floats, dispersion: float, rng: Rng) -> Floats: ...

    def initial_dispersion(self) -> float:
        return 0.0

    def prior_dispersion(self, rng: Rng) -> float:
        return 0.0

    def update_dispersion(self, intensities: Floats, total: float, dispersion: float, rng: Rng) -> float:
        """The hidden counts are integrated out here, so they must be drawn next."""
        return dispersion


class Thresholded(PoissonLink):
    @staticmethod
    def law(intensities: Floats, dispersions: Floats) -> laws.Law:
        return laws.Bernoulli(-np.expm1(-intensities))

    @staticmethod
    def expect(shapes: Floats, scales: Floats) -> Floats:
        return -np.expm1(-shapes * np.log1p(scales))

    def log_likelihood(self, intensities: Floats, total: float, dispersion: float) -> float:
        intensities = np.maximum(intensities, _LEAST_INTENSITY)
        return float(np.sum(intensities + np.log(-np.expm1(-intensities))) - total)

    def draw_hidden(self, intensities: Floats, dispersion: float, rng: Rng) -> Floats:
        hidden, large = np.empty(len(self.values)), intensities > _SURELY_POSITIVE
        _draw_positive(intensities, rng, hidden)
        hidden[large] = np.maximum(rng.poisson(intensities[large]), 1)
        return hidden


class Clumped(PoissonLink):
    @staticmethod
    def law(intensities: Floats, dispersions: Floats) -> laws.Law:
        means = np.maximum(intensities, _LEAST_INTENSITY)
        return laws.NegativeBinomial(means, means / dispersions[:, None])

    @staticmethod
    def expect(shapes: Floats, scales: Floats) -> Floats:
        return shapes * scales

    def initial_dispersion(self) -> float:
        """Wide, as suits a fit that has explained nothing yet."""
        return float(self.values.sum() + 1) / (len(self.values) + 1)

    def prior_dispersion(self, rng: Rng) -> float:
        return math.exp(rng.normal(0, _DISPERSION_SPREAD))

    def log_likelihood(self, intensities: Floats, total: float, dispersion: float) -> float:
        intensities = np.maximum(intensities, _LEAST_INTENSITY)
        ways = -special.betaln(self.values, intensities / dispersion) - np.log(self.values)
        return float(
            ways.sum() - self.values.sum() * math.log1p(1 / dispersion) - total * hidden_share(dispersion)
        )

    def update_dispersion(self, intensities: Floats, total: float, dispersion: float, rng: Rng) -> float:
        def log_density(logarithm: float) -> float:
            prior = -0.5 * (logarithm / _DISPERSION_SPREAD) ** 2
            return prior + self.log_likelihood(intensities, total, math.exp(logarithm))

        return math.exp(
            metropolis(log_density, [math.log(dispersion)], rng, (len(self.values) + 1) ** -0.5)[0]
        )

    def draw_hidden(self, intensities: Floats, dispersion: float, rng: Rng) -> Floats:
        hidden, sizes = np.empty(len(self.values)), np.maximum(intensities, _LEAST_INTENSITY) / dispersion
        _draw_first_clumps(self.values, sizes, rng, hidden)
        large = self.values > _EXACT_ITEMS
        hidden[large] += _draw_later_clumps(self.values[large], sizes[large], rng)
        return hidden


@kernel
def _draw_positive(means: Floats, rng: Rng, counts: Floats) -> None:
    """Poisson counts, given that each is at least one. Large means are left to the caller."""
    for cell, mean in enumerate(means):
        point, count = rng.random(), 1
        # The chance of one is at least `1 - mean / 2`, which settles most cells.
        if point > 1 - mean / 2 and mean <= _SURELY_POSITIVE:
            chance = mean / math.expm1(mean)
            while point > chance > 0:
                point -= chance
                count += 1
                chance *= mean / count
        counts[cell] = count


@kernel
def _draw_first_clumps(values: Floats, sizes: Floats, rng: Rng, clumps: Floats) -> None:
    """The item after `n` others starts a clump with chance `size / (size + n)`."""
    for cell, size in enumerate(sizes):
        clumps[cell] = 1
        for earlier in range(1, int(min(values[cell], _EXACT_ITEMS))):
            clumps[cell] += rng.random() * (size + earlier) < size


def _draw_later_clumps(values: Floats, sizes: Floats, rng: Rng) -> Ints:
    items, offset = values - _EXACT_ITEMS, sizes + _EXACT_ITEMS - 0.5
    # The sums of the items' chances and of their squares, as integrals.
    mean = sizes * np.log1p(items / offset)
    squares = (sizes / offset) * (sizes / (offset + items)) * items
    trials = np.clip(np.ceil(mean**2 / squares), 1, items)
    return rng.binomial(trials.astype(np.int64), np.minimum(mean / trials, 1))
