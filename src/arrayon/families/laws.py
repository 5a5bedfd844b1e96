"""Distributions of cells' values given a model's parameters.

Every array is `(draws, cells)`, or broadcasts to it. A prediction is the mixture over the draws.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from arrayon.arrays import Floats, Rng

_LEAST_PROBABILITY = 1e-15


class Law(ABC):
    @abstractmethod
    def mean(self) -> Floats:
        """The expected value. For categories, their probabilities along a last axis."""

    @abstractmethod
    def sample(self, rng: Rng) -> Floats: ...

    @abstractmethod
    def log_density(self, values: Floats) -> Floats: ...

    def cdf(self, values: Floats) -> Floats:
        """For a family that is ordered."""
        raise NotImplementedError


@dataclass(frozen=True)
class Bernoulli(Law):
    probability: Floats

    def mean(self) -> Floats:
        return self.probability

    def sample(self, rng: Rng) -> Floats:
        return (rng.random(self.probability.shape) < self.probability).astype(float)

    def log_density(self, values: Floats) -> Floats:
        return _log(np.where(values == 1, self.probability, 1 - self.probability))


@dataclass(frozen=True)
class Categorical(Law):
    probabilities: Floats

    def mean(self) -> Floats:
        return self.probabilities

    def sample(self, rng: Rng) -> Floats:
        edges = self.probabilities[..., :-1].cumsum(axis=-1)
        return (rng.random((*edges.shape[:-1], 1)) >= edges).sum(axis=-1).astype(float)

    def log_density(self, values: Floats) -> Floats:
        return _log(self.probabilities[..., np.arange(len(values)), values.astype(np.intp)])


def _log(chances: Floats) -> Floats:
    return np.log(np.maximum(chances, _LEAST_PROBABILITY))


@dataclass(frozen=True)
class NegativeBinomial(Law):
    """Counts from `least` up, with variance `excess + excess**2 / size` around the mean `least + excess`."""

    excess: Floats
    size: Floats
    least: int = 0

    def mean(self) -> Floats:
        return self.least + self.excess

    def sample(self, rng: Rng) -> Floats:
        rate = rng.gamma(self.size, self.excess / self.size)
        return self.least + rng.poisson(np.minimum(rate, 2.0**52)).astype(float)

    def log_density(self, values: Floats) -> Floats:
        above = np.maximum(values - self.least, 0)
        ways = -special.betaln(self.size, above + 1) - np.log(above + self.size)
        odds = self.excess / self.size
        density = ways + special.xlogy(above, odds) - (above + self.size) * np.log1p(odds)
        return np.where(values >= self.least, density, -np.inf)

    def cdf(self, values: Floats) -> Floats:
        above = np.floor(values) - self.least
        below = special.betainc(self.size, np.maximum(above, 0) + 1, self.size / (self.size + self.excess))
        return np.where(above >= 0, below, 0.0)


@dataclass(frozen=True)
class Normal(Law):
    centre: Floats
    deviation: Floats

    def mean(self) -> Floats:
        return self.centre

    def sample(self, rng: Rng) -> Floats:
        return rng.normal(self.centre, self.deviation)

    def log_density(self, values: Floats) -> Floats:
        gap = (values - self.centre) / self.deviation
        return -0.5 * (gap**2 + np.log(2 * np.pi)) - np.log(self.deviation)

    def cdf(self, values: Floats) -> Floats:
        return special.ndtr((values - self.centre) / self.deviation)


@dataclass(frozen=True)
class Hurdle(Law):
    """Zero, or with probability `nonzero` a value from a law that never gives zero."""

    nonzero: Floats
    beyond: Law

    def mean(self) -> Floats:
        return self.nonzero * self.beyond.mean()

    def sample(self, rng: Rng) -> Floats:
        return Bernoulli(self.nonzero).sample(rng) * self.beyond.sample(rng)

    def log_density(self, values: Floats) -> Floats:
        with np.errstate(divide="ignore"):
            cleared = np.log(self.nonzero) + self.beyond.log_density(values)
            return np.where(values == 0, np.log1p(-self.nonzero), cleared)

    def cdf(self, values: Floats) -> Floats:
        return (1 - self.nonzero) * (values >= 0) + self.nonzero * self.beyond.cdf(values)


@dataclass(frozen=True)
class Stacked(Law):
    """The draws of several laws, one after another."""

    parts: Sequence[Law]

    def mean(self) -> Floats:
        return np.concatenate([part.mean() for part in self.parts])

    def sample(self, rng: Rng) -> Floats:
        return np.concatenate([part.sample(rng) for part in self.parts])

    def log_density(self, values: Floats) -> Floats:
        return np.concatenate([part.log_density(values) for part in self.parts])

    def cdf(self, values: Floats) -> Floats:
        return np.concatenate([part.cdf(values) for part in self.parts])
