"""Binary and count data as functions of hidden Poisson counts, which are zero wherever the data is.

A model gives each cell a positive `intensity`. A binary cell says whether a Poisson count with that
mean is positive (Zhou 2015). A count has that mean, and `1 + dispersion` times that variance: it is
negative binomial, the sum of a Poisson number of clumps of logarithmic size (Zhou and Carin 2015).
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from arrayon.arrays import Floats, Ints, Rng
from arrayon.compiled import kernel
from arrayon.data.relational import RelationalArray
from arrayon.errors import UnsupportedError
from arrayon.likelihoods import laws
from arrayon.likelihoods.blocks import BlockLikelihood, Ledger
from arrayon.models.poisson.gamma import metropolis

_DISPERSION_SPREAD = 3.0
_EXACT_ITEMS = 128
"""Among a count's later items, the number that start a clump is drawn from a matching binomial."""
_SURELY_POSITIVE = 30.0
_LEAST_INTENSITY = 1e-100


def check_kind(data: RelationalArray) -> None:
    if data.kind not in ("binary", "count"):
        raise UnsupportedError(f"It takes binary or count data, and this is {data.kind}.")


def hidden_ledger(data: RelationalArray) -> Ledger:
    """A ledger whose statistics are cells and hidden counts, which start at 1 where the data is nonzero."""
    ledger = BlockLikelihood.of(data).ledger(data)
    return ledger._replace(entries=np.ascontiguousarray(ledger.entries[:, :2]))


def mean_value(data: RelationalArray) -> float:
    """The mean of the observed cells, kept above zero."""
    return (float(data.values.sum()) + 1) / (data.n_observed + 1)


def degrees(data: RelationalArray, axis: int) -> Floats:
    """Each entity's sum of values. Shared axes count together."""
    totals = np.zeros(data.shape[axis])
    for end in data.ends_of(axis):
        totals += np.bincount(data.cells[:, end], data.values, len(totals))
    return totals


def relative_degrees(data: RelationalArray, axis: int) -> Floats:
    """The degrees, smoothed, as multiples of their mean."""
    smoothed = degrees(data, axis) + 1
    return smoothed / smoothed.mean()


def law(kind: str, intensities: Floats, dispersions: Floats) -> laws.Law:
    """`intensities` has a row for each of the `dispersions`."""
    if kind == "binary":
        return laws.Bernoulli(-np.expm1(-intensities))
    means = np.maximum(intensities, _LEAST_INTENSITY)
    return laws.NegativeBinomial(means, means / dispersions[:, None])


def hidden_share(dispersion: float) -> float:
    """The mean hidden count of a cell of intensity one."""
    return math.log1p(dispersion) / dispersion if dispersion > 0 else 1.0


@dataclass(frozen=True, eq=False)
class Link:
    """The data's nonzero cells. Methods take their `intensities`, and the `total` of all observed cells."""

    binary: bool
    values: Floats

    def initial_dispersion(self) -> float:
        """Wide, as suits a fit that has explained nothing yet. Binary data has none."""
        return 0.0 if self.binary else float(self.values.sum() + 1) / (len(self.values) + 1)

    def prior_dispersion(self, rng: Rng) -> float:
        return 0.0 if self.binary else math.exp(rng.normal(0, _DISPERSION_SPREAD))

    def log_likelihood(self, intensities: Floats, total: float, dispersion: float) -> float:
        intensities = np.maximum(intensities, _LEAST_INTENSITY)
        if self.binary:
            return float(np.sum(intensities + np.log(-np.expm1(-intensities))) - total)
        ways = -special.betaln(self.values, intensities / dispersion) - np.log(self.values)
        return float(
            ways.sum() - self.values.sum() * math.log1p(1 / dispersion) - total * hidden_share(dispersion)
        )

    def update_dispersion(self, intensities: Floats, total: float, dispersion: float, rng: Rng) -> float:
        """The hidden counts are integrated out here, so they must be drawn next."""
        if self.binary:
            return dispersion

        def log_density(logarithm: float) -> float:
            prior = -0.5 * (logarithm / _DISPERSION_SPREAD) ** 2
            return prior + self.log_likelihood(intensities, total, math.exp(logarithm))

        return math.exp(
            metropolis(log_density, [math.log(dispersion)], rng, (len(self.values) + 1) ** -0.5)[0]
        )

    def draw_hidden(self, intensities: Floats, dispersion: float, rng: Rng) -> Floats:
        hidden = np.empty(len(self.values))
        if self.binary:
            _draw_positive(intensities, rng, hidden)
            large = intensities > _SURELY_POSITIVE
            hidden[large] = np.maximum(rng.poisson(intensities[large]), 1)
            return hidden
        sizes = np.maximum(intensities, _LEAST_INTENSITY) / dispersion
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
