"""Gibbs sampling of gamma-Poisson factors. Unlisted zeros enter only through products of column sums.

A factor is gamma-distributed, with a shape for its axis and component and a mean that is its entity's
activity. The components' rates are a truncated gamma process, which leaves unneeded ones near zero.
"""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy import special

from arrayon.arrays import Cells, Floats, Ints, Rng
from arrayon.data.relational import RelationalArray
from arrayon.families.poisson import hidden_share
from arrayon.mcmc.gamma import LEAST_GAMMA, RatePrior
from arrayon.models.blocks.tally import CellStatistics
from arrayon.models.contract import Draw
from arrayon.models.intensities import degrees, link_of
from arrayon.models.poisson import products
from arrayon.models.sampled import Sampler
from arrayon.models.spectral import spectral_groups

_SHAPE_CENTRE, _SHAPE_SPREAD = -1.5, 1.5
_ACTIVITY_SHAPE = 2.0
"""The inverse of an activity is gamma-distributed, with this shape and mean one."""
_PROCESS_MASS = 3.0
_FIRST_SPILL = 0.1
_NEGLIGIBLE_SHARE = 1e-6


@dataclass(frozen=True)
class State:
    factors: Floats
    """The entities of every axis in turn, a row each; a column a component."""
    activities: Floats
    shapes: Floats
    """By axis and component."""
    rates: Floats
    rate_prior: Floats
    """The shape and mean of the rates' gamma distribution."""
    dispersion: float


def offsets(data: RelationalArray) -> Ints:
    """Where each axis starts among the factors' rows, and where the last one stops."""
    return np.cumsum([0, *data.shape], dtype=np.int32)


def oriented(data: RelationalArray, cells: Cells) -> tuple[Cells, Ints]:
    """The factors' rows for these cells, followed by those for their mirrors; and which cells have one.

    An undirected pair's intensity is the sum over its two directions.
    """
    cells, paired = np.asarray(cells, np.int32), np.empty(0, np.intp)
    if data.undirected:
        paired = np.flatnonzero(~data.are_loops(cells))
        cells = np.concatenate([cells, data.mirrored(cells[paired])])
    return np.ascontiguousarray(cells + offsets(data)[:-1]), paired


def both_ways(directed: Floats, paired: Ints) -> Floats:
    """Each cell's intensity, from those of the rows that `oriented` gives."""
    totals = directed[: len(directed) - len(paired)].copy()
    totals[paired] += directed[len(totals) :]
    return totals


class FactorSampler(Sampler[State]):
    def __init__(self, data: RelationalArray, dim: int, typical_rate: float) -> None:
        self.data, self.dim = data, dim
        self.rate_prior = RatePrior(_PROCESS_MASS / dim, typical_rate / (dim * (1 + data.undirected)))
        self.spans = [slice(*ends) for ends in pairwise(offsets(data))]
        self.link = link_of(data)(data.values[data.values > 0])
        self.nonzero, self.paired = oriented(data, data.cells[data.values > 0])
        listed = CellStatistics.of(data)
        signs = listed.entries[:, 0]
        # The cells that the background leaves out or, if they are holes, wrongly takes in.
        self.exceptions, paired = oriented(data, listed.cells[signs != 0])
        self.background, self.signs = (
            listed.background,
            np.append(signs[signs != 0], signs[signs != 0][paired]),
        )

    def start(self, rng: Rng) -> State:
        smoothed = [degrees(self.data, axis) + 1 for axis in range(self.data.ndim)]
        activities = np.concatenate([own / own.mean() for own in smoothed])
        factors = np.repeat(activities[:, None], self.dim, axis=1)
        axis = int(np.argmax(self.data.shape))
        groups = spectral_groups(self.data, axis, self.dim, rng)
        factors[self.spans[axis]] *= _FIRST_SPILL + self.dim * (groups[:, None] == np.arange(self.dim))
        shapes = np.full((self.data.ndim, self.dim), math.exp(_SHAPE_CENTRE))
        rates = np.full(self.dim, self.rate_prior.mean)
        return State(
            factors, activities, shapes, rates, np.array(self.rate_prior), self.link.initial_dispersion()
        )

    def draw_prior(self, rng: Rng) -> State:
        activities = _ACTIVITY_SHAPE / rng.standard_gamma(_ACTIVITY_SHAPE, sum(self.data.shape))
        shapes = rng.lognormal(_SHAPE_CENTRE, _SHAPE_SPREAD, (self.data.ndim, self.dim))
        each = np.repeat(shapes, self.data.shape, axis=0)
        shape, mean = rate_prior = self.rate_prior.draw(rng)
        factors = _draw_gamma(each, each / activities[:, None], rng)
        rates = _draw_gamma(np.full(self.dim, shape), shape / mean, rng)
        return State(factors, activities, shapes, rates, rate_prior, self.link.prior_dispersion(rng))

    def advance(self, state: State, rng: Rng, warmed: float) -> State:
        dispersion, hidden = self._draw_hidden(state, rng)
        counts = products.allocate(state.factors, state.rates, self.nonzero, hidden, rng)
        factors, activities, shapes = state.factors.copy(), state.activities.copy(), state.shapes.copy()
        for axis, span in enumerate(self.spans):
            exposures = self._exposures(factors, state.rates * hidden_share(dispersion), axis)
            shapes[axis] = _update_shapes(shapes[axis], counts[span], exposures * activities[span, None], rng)
            factors[span] = _draw_gamma(
                shapes[axis] + counts[span], shapes[axis] / activities[span, None] + exposures, rng
            )
            spent = rng.standard_gamma(_ACTIVITY_SHAPE + shapes[axis].sum(), len(exposures))
            activities[span] = (_ACTIVITY_SHAPE + factors[span] @ shapes[axis]) / spent
        totals, exposed = counts[span].sum(axis=0), (exposures * factors[span]).sum(axis=0) / state.rates
        shape, mean = rate_prior = self.rate_prior.update(state.rate_prior, totals, exposed, rng)
        rates = _draw_gamma(shape + totals, shape / mean + exposed, rng)
        return State(factors, activities, shapes, rates, rate_prior, dispersion)

    def record(self, state: State) -> Draw:
        intensities = both_ways(products.intensities(state.factors, state.rates, self.nonzero), self.paired)
        sizes = self._whole_sizes(state)
        order = np.argsort(-sizes)
        kept = order[sizes[order] >= _NEGLIGIBLE_SHARE * sizes.max()]
        return {
            "factors": np.ascontiguousarray(state.factors[:, kept], np.float32),
            "rates": state.rates[kept],
            "dispersion": state.dispersion,
            "components": int(np.count_nonzero(sizes >= 1)),
            "log_likelihood": self.link.log_likelihood(
                intensities, self._observed_total(state), state.dispersion
            ),
        }

    def _draw_hidden(self, state: State, rng: Rng) -> tuple[float, Floats]:
        """The dispersion, and a hidden count for each of the `nonzero` rows."""
        directed = products.intensities(state.factors, state.rates, self.nonzero)
        intensities, dispersion = both_ways(directed, self.paired), state.dispersion
        if dispersion > 0:
            dispersion = self.link.update_dispersion(
                intensities, self._observed_total(state), dispersion, rng
            )
        hidden = self.link.draw_hidden(intensities, dispersion, rng)
        shares = directed[len(hidden) :] / intensities[self.paired]
        mirrored = rng.binomial(hidden[self.paired].astype(np.int64), shares)
        hidden[self.paired] -= mirrored
        return dispersion, np.append(hidden, mirrored)

    def _exposures(self, factors: Floats, rates: Floats, axis: int) -> Floats:
        """What each factor of an axis is multiplied by, summed over its entity's observed cells."""
        others = [factors[span].sum(axis=0) for other, span in enumerate(self.spans) if other != axis]
        exposures = np.empty_like(factors)
        exposures[self.spans[axis]] = self.background * rates * np.prod(others, axis=0)
        products.add_exposures(factors, rates, self.exceptions, self.signs, axis, exposures)
        # Holes are subtracted, which can leave a rounding error below zero.
        return np.maximum(exposures[self.spans[axis]], 0)

    def _whole_sizes(self, state: State) -> Floats:
        """Each component's intensity, summed over all cells."""
        return state.rates * np.prod([state.factors[span].sum(axis=0) for span in self.spans], axis=0)

    def _observed_total(self, state: State) -> float:
        exceptions = self.signs @ products.intensities(state.factors, state.rates, self.exceptions)
        return max(float(self.background * self._whole_sizes(state).sum() + exceptions), 0.0)


def _draw_gamma(shapes: Floats, rates: Floats | float, rng: Rng) -> Floats:
    return np.maximum(rng.standard_gamma(shapes) / rates, LEAST_GAMMA)


def _update_shapes(shapes: Floats, counts: Floats, expected: Floats, rng: Rng) -> Floats:
    """A Metropolis step on each component's shape, with the factors integrated out."""
    where = np.nonzero(counts)
    components, levels = where[1], counts[where]

    def log_density(shapes: Floats) -> Floats:
        logs, each = np.log1p(expected / shapes), shapes[components]
        ways = special.gammaln(each + levels) - levels * (np.log(each) + logs[where])
        total = np.bincount(components, ways - special.gammaln(shapes)[components], len(shapes))
        return (
            total - shapes * logs.sum(axis=0) - 0.5 * ((np.log(shapes) - _SHAPE_CENTRE) / _SHAPE_SPREAD) ** 2
        )

    proposed = shapes * np.exp(rng.standard_normal(len(shapes)) * 1.5 * 0.05 ** rng.random(len(shapes)))
    accepted = -rng.standard_exponential(len(shapes)) < log_density(proposed) - log_density(shapes)
    return np.where(accepted, proposed, shapes)
