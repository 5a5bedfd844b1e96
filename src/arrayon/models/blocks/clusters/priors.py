"""The prior on a set's groups, and on its entities' activities within a group.

Groups follow a Chinese restaurant process, or a symmetric Dirichlet over a fixed number of classes.
An activity is gamma-distributed. Each group has its own shape, one of `SHAPES`, and its own mean,
whose inverse is gamma-distributed around 1.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import special

from arrayon.arrays import Floats, Ints, Rng
from arrayon.compiled import kernel
from arrayon.mcmc.gamma import LEAST_GAMMA, metropolis
from arrayon.models.blocks.clusters.grid import Clustering, renumbered

SHAPES = np.array([0.5, 1.0, 2.0, 4.0, 8.0, 16.0, 64.0, 256.0])
_MEAN_SHAPE = 2.0
_CONCENTRATION_CENTRE, _CONCENTRATION_SPREAD = 0.5, 1.0

SIZE, MASS, LOG_MASS = range(3)
"""A group's sums over its members: of 1, of the activity, and of its logarithm."""


class GroupPrior(NamedTuple):
    concentration: float
    classes: float
    """Infinite for the Chinese restaurant process."""
    most: int
    """The prior is cut off at this many groups, to bound the memory that blocks take."""
    degrees: bool


def initial_concentration() -> float:
    return math.exp(_CONCENTRATION_CENTRE)


def draw_concentration(rng: Rng) -> float:
    return math.exp(rng.normal(_CONCENTRATION_CENTRE, _CONCENTRATION_SPREAD))


def update_concentration(prior: GroupPrior, groups: Ints, rng: Rng) -> float:
    sizes = np.bincount(groups)

    def log_density(logarithm: float) -> float:
        alpha = math.exp(logarithm)
        share = alpha / prior.classes
        seated = special.gammaln(sizes + share).sum() - len(sizes) * math.lgamma(1 + share)
        total = len(sizes) * logarithm + seated + math.lgamma(alpha) - math.lgamma(alpha + len(groups))
        return total - 0.5 * ((logarithm - _CONCENTRATION_CENTRE) / _CONCENTRATION_SPREAD) ** 2

    return math.exp(metropolis(log_density, [math.log(prior.concentration)], rng, finest=0.1)[0])


def draw_clustering(prior: GroupPrior, size: int, rng: Rng) -> Clustering:
    groups = renumbered(rng.choice(prior.most, size, p=_draw_shares(prior, rng)))
    if not prior.degrees:
        return Clustering(groups, np.ones(size))
    shapes, rates = draw_activity_laws(np.zeros((groups.max() + 1, 3)), rng)
    return Clustering(groups, np.maximum(rng.gamma(SHAPES[shapes][groups]) / rates[groups], LEAST_GAMMA))


def first_activities(groups: Ints, degrees: Floats, rng: Rng) -> Floats:
    """Activities that vary within a group only as far as its degrees vary more than Poisson counts would.

    A large group keeps the shape that its first activities suggest; from a wrong one it escapes by splitting.
    """
    sizes = np.bincount(groups)
    means = (np.bincount(groups, degrees) + 1) / sizes
    excess = np.bincount(groups, (degrees - means[groups]) ** 2) / sizes - means
    shapes = np.clip(means**2 / np.maximum(excess, 1e-9), 1, SHAPES[-1])[groups]
    activities = rng.gamma(shapes + degrees) / (shapes / means[groups] + 1)
    return activities / activities.mean()


def group_sums(groups: Ints, weights: Floats, length: int) -> Floats:
    terms = None, weights, np.log(weights)
    return np.column_stack([np.bincount(groups, term, length) for term in terms]).astype(float)


def draw_activity_laws(sums: Floats, rng: Rng) -> tuple[Ints, Floats]:
    """For each group, given its members' activities: its place in `SHAPES`, and its gamma rate."""
    scores = rng.gumbel(size=(len(sums), len(SHAPES)))
    _add_shape_scores(sums, scores)
    places = scores.argmax(axis=1)
    shapes = SHAPES[places]
    return places, rng.gamma(_MEAN_SHAPE + sums[:, SIZE] * shapes) / (_MEAN_SHAPE / shapes + sums[:, MASS])


@kernel
def log_opening(prior: GroupPrior, count: int) -> float:
    """The prior's factor for one more group, when there are `count`."""
    if count >= prior.most:
        return -math.inf
    return math.log(prior.concentration * (1 - count / prior.classes))


@kernel
def log_cohesion(prior: GroupPrior, size: float, mass: float, log_mass: float) -> float:
    """The prior's factor for a group with these sums."""
    if size < 0.5:
        return 0.0
    share = prior.concentration / prior.classes
    seated = math.lgamma(size + share) - math.lgamma(1 + share)
    if not prior.degrees:
        return seated
    total = -math.inf
    for shape in SHAPES:
        total = np.logaddexp(total, _log_activities(shape, size, mass, log_mass))
    return seated + total - math.log(len(SHAPES))


@kernel
def _add_shape_scores(sums: Floats, scores: Floats) -> None:
    for row, group in enumerate(sums):
        for place, shape in enumerate(SHAPES):
            scores[row, place] += _log_activities(shape, group[SIZE], group[MASS], group[LOG_MASS])


@kernel
def _log_activities(shape: float, size: float, mass: float, log_mass: float) -> float:
    """The density of a group's activities given its shape, with its mean integrated out."""
    rate, after = _MEAN_SHAPE / shape, _MEAN_SHAPE + size * shape
    before = _MEAN_SHAPE * math.log(rate) - math.lgamma(_MEAN_SHAPE)
    members = (shape - 1) * log_mass - size * math.lgamma(shape)
    return before + members + math.lgamma(after) - after * math.log(rate + mass)


def _draw_shares(prior: GroupPrior, rng: Rng) -> Floats:
    if math.isfinite(prior.classes):
        return rng.dirichlet(np.full(int(prior.classes), prior.concentration / prior.classes))
    breaks = np.append(rng.beta(1, prior.concentration, prior.most - 1), 1.0)
    return breaks * np.append(1.0, np.cumprod(1 - breaks[:-1]))
