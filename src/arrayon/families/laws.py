"""Distributions of cells' values given a model's parameters.

Every array is `(draws, cells)`, or broadcasts to it. A prediction is the mixture over the draws.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import special

from arrayon.arrays import Bools, Floats, Rng

LEAST_PROBABILITY = 1e-15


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

    @abstractmethod
    def shifted(self, shifts: Floats) -> Law:
        """Moved, by a row of `shifts` for each logit and then one for the value. See `Family.shift_basis`."""


@dataclass(frozen=True)
class Bernoulli(Law):
    probability: Floats

    def mean(self) -> Floats:
        return self.probability

    def sample(self, rng: Rng) -> Floats:
        return (rng.random(self.probability.shape) < self.probability).astype(float)

    def log_density(self, values: Floats) -> Floats:
        return _log(np.where(values == 1, self.probability, 1 - self.probability))

    def shifted(self, shifts: Floats) -> Bernoulli:
        return Bernoulli(special.expit(special.logit(self.probability) + shifts[0]))


@dataclass(frozen=True)
class Categorical(Law):
    probabilities: Floats
    levels: Floats
    """The value of each class."""

    def mean(self) -> Floats:
        return self.probabilities

    def sample(self, rng: Rng) -> Floats:
        edges = self.probabilities[..., :-1].cumsum(axis=-1)
        return self.levels[(rng.random((*edges.shape[:-1], 1)) >= edges).sum(axis=-1)]

    def log_density(self, values: Floats) -> Floats:
        return _log((self.probabilities * (self.levels == values[:, None])).sum(axis=-1))

    def cdf(self, values: Floats) -> Floats:
        return (self.probabilities * (self.levels <= values[:, None])).sum(axis=-1)

    def shifted(self, shifts: Floats) -> Law:
        tilted = self.probabilities * special.softmax(shifts.T, axis=-1) + 1e-300
        return replace(self, probabilities=tilted / tilted.sum(axis=-1, keepdims=True))


def mixed(log_densities: Floats) -> Floats:
    """The log density of the mixture over the draws."""
    top = log_densities.max(axis=0).clip(-1e300)
    with np.errstate(divide="ignore"):
        return top + np.log(np.exp(log_densities - top).mean(axis=0))


def _log(chances: Floats) -> Floats:
    return np.log(np.maximum(chances, LEAST_PROBABILITY))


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

    def shifted(self, shifts: Floats) -> Law:
        return replace(self, excess=self.excess * np.exp(shifts[0]))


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

    def shifted(self, shifts: Floats) -> Law:
        return replace(self, centre=self.centre + shifts[0])


@dataclass(frozen=True)
class Student(Law):
    centre: Floats
    width: Floats
    freedom: Floats
    """Degrees of freedom, above 1."""

    def mean(self) -> Floats:
        return self.centre

    def sample(self, rng: Rng) -> Floats:
        return self.centre + self.width * rng.standard_t(self.freedom, self.centre.shape)

    def log_density(self, values: Floats) -> Floats:
        constant = special.betaln(self.freedom / 2, 0.5) + np.log(self.width * np.sqrt(self.freedom))
        return -(self.freedom + 1) / 2 * self._log_spread(values) - constant

    def cdf(self, values: Floats) -> Floats:
        """By Hill's (1970) quick expansion: within 0.0003 from two degrees of freedom, and 0.014 at one."""
        a = self.freedom - 0.5
        b, y = 48 * a**2, a * self._log_spread(values)
        bounded = np.minimum(y, 40 * a)  # past its turning point the series would fall again
        series = (((-0.4 * bounded - 3.3) * bounded - 24) * bounded - 85.5) / (0.8 * bounded**2 + 100 + b)
        return special.ndtr(np.copysign(((series + bounded + 3) / b + 1) * np.sqrt(y), values - self.centre))

    def shifted(self, shifts: Floats) -> Student:
        return replace(self, centre=self.centre + shifts[0])

    def _log_spread(self, values: Floats) -> Floats:
        return np.log1p(((values - self.centre) / self.width).clip(-1e150, 1e150) ** 2 / self.freedom)


@dataclass(frozen=True)
class Hurdle(Law):
    """The `atom`, or with probability `cleared` a value from a law that never gives it."""

    cleared: Floats
    beyond: Law
    atom: float = 0.0

    def mean(self) -> Floats:
        return self.atom + self.cleared * (self.beyond.mean() - self.atom)

    def sample(self, rng: Rng) -> Floats:
        return np.where(Bernoulli(self.cleared).sample(rng), self.beyond.sample(rng), self.atom)

    def log_density(self, values: Floats) -> Floats:
        beyond = _log(self.cleared) + self.beyond.log_density(values)
        return np.where(values == self.atom, _log(1 - self.cleared), beyond)

    def cdf(self, values: Floats) -> Floats:
        return (1 - self.cleared) * (values >= self.atom) + self.cleared * self.beyond.cdf(values)

    def shifted(self, shifts: Floats) -> Law:
        return Hurdle(
            Bernoulli(self.cleared).shifted(shifts).probability,
            self.beyond.shifted(shifts[1:] if len(shifts) > 1 else shifts),
            self.atom,
        )


@dataclass(frozen=True)
class Pinned(Law):
    """A law in which some cells are sure of one value."""

    others: Law
    where: Bools
    value: float
    expected: Any
    """What `mean` is for such a cell."""

    def mean(self) -> Floats:
        means = self.others.mean().copy()
        means[:, self.where] = self.expected
        return means

    def sample(self, rng: Rng) -> Floats:
        return np.where(self.where, self.value, self.others.sample(rng))

    def log_density(self, values: Floats) -> Floats:
        return np.where(self.where, _log((values == self.value) * 1.0), self.others.log_density(values))

    def cdf(self, values: Floats) -> Floats:
        return np.where(self.where, values >= self.value, self.others.cdf(values))

    def shifted(self, shifts: Floats) -> Law:
        return replace(self, others=self.others.shifted(shifts))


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

    def shifted(self, shifts: Floats) -> Law:
        return Stacked([part.shifted(shifts) for part in self.parts])
