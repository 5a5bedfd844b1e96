"""The likelihood of a block of cells with its parameters integrated out, as compiled code.

A cell falls in one of `classes` classes (Dirichlet-categorical). For counts and real values the classes
are zero and nonzero, or there is just one, and a cell of the last class also has a value: one more than
a negative binomial (beta prior), or normal (normal-gamma prior).

A block's statistics are sums over its cells of

    1, an indicator for each class but the first, then (count - 1) or weight * (value, value squared, 1)

where a weight scales a value's precision, which gives heavy tails. A zero adds to the first sum alone,
so zeros need never be listed. Given its `natural` parameters, a block's log-likelihood is their dot product
with the statistics, up to a term that no partition changes.
"""

import math
from typing import Any

import numpy as np

from arrayon.arrays import Floats, Rng
from arrayon.compiled import kernel, struct

MAX_CATEGORIES = 256
NO_VALUE, COUNT_VALUE, REAL_VALUE = 0, 1, 3
"""What a cell has besides its class. Also how many statistics that takes."""

BLOCK_PRIOR = struct(
    classes=np.int64,
    value=np.int64,
    # Hyperparameters on an unbounded scale, each with a normal prior; one with no spread is fixed.
    n_hyper=np.int64,
    hyper=(np.float64, MAX_CATEGORIES),
    hyper_centre=(np.float64, MAX_CATEGORIES),
    hyper_spread=(np.float64, MAX_CATEGORIES),
    # The rest follows from them, by `refresh`.
    alpha=(np.float64, MAX_CATEGORIES),
    lgamma_alpha=(np.float64, MAX_CATEGORIES),
    alpha_sum=np.float64,
    lgamma_alpha_sum=np.float64,
    dispersion=np.float64,  # the negative binomial's size
    location=np.float64,
    strength=np.float64,
    a=np.float64,
    b=np.float64,
    value_constant=np.float64,
)
type BlockPrior = Any


@kernel
def refresh(prior: BlockPrior) -> None:
    """Bring the derived fields up to date with `hyper`."""
    prior.alpha_sum = 0.0
    for k in range(prior.classes):
        prior.alpha[k] = math.exp(prior.hyper[k])
        prior.lgamma_alpha[k] = math.lgamma(prior.alpha[k])
        prior.alpha_sum += prior.alpha[k]
    prior.lgamma_alpha_sum = math.lgamma(prior.alpha_sum)
    if prior.value == NO_VALUE:
        return
    first = prior.classes
    prior.a = 1 + math.exp(prior.hyper[first])  # above 1, so that a block without data has a mean
    typical = math.exp(prior.hyper[first + 1])  # the prior mean of (count - 1), or of the variance
    if prior.value == COUNT_VALUE:
        prior.dispersion = math.exp(prior.hyper[first + 2])
        prior.b = typical * (prior.a - 1) / prior.dispersion
        prior.value_constant = -_log_beta(prior.a, prior.b)
    else:
        prior.strength = math.exp(prior.hyper[first + 2])
        prior.location = prior.hyper[first + 3]
        prior.b = typical * (prior.a - 1)
        prior.value_constant = prior.a * math.log(prior.b) - math.lgamma(prior.a)


@kernel
def log_marginal(prior: BlockPrior, statistics: Floats) -> float:
    if statistics[0] < 0.5:
        return 0.0
    total = 0.0
    if prior.classes > 1:
        total = prior.lgamma_alpha_sum - math.lgamma(prior.alpha_sum + statistics[0])
        for k in range(prior.classes):
            members = _class_size(prior, statistics, k)
            if members > 0.5:
                total += math.lgamma(prior.alpha[k] + members) - prior.lgamma_alpha[k]
    valued = statistics[prior.classes - 1]
    if prior.value == NO_VALUE or valued < 0.5:
        return total
    if prior.value == COUNT_VALUE:
        a, b = _beta_posterior(prior, statistics)
        return total + prior.value_constant + _log_beta(a, b)
    _, strength, a, b = _normal_gamma_posterior(prior, statistics)
    spread = 0.5 * (math.log(prior.strength / strength) - valued * math.log(2 * math.pi))
    return total + prior.value_constant + math.lgamma(a) - a * math.log(b) + spread


@kernel
def is_mixed(prior: BlockPrior, statistics: Floats) -> bool:
    """Whether a block's cells may differ."""
    for k in range(prior.classes):
        if _class_size(prior, statistics, k) > statistics[0] - 0.5:
            return prior.value != NO_VALUE and k == prior.classes - 1 and statistics[0] > 1.5
    return True


@kernel
def draw_natural(prior: BlockPrior, statistics: Floats, rng: Rng, natural: Floats) -> None:
    """Draw each block's natural parameters from their posterior. Both arrays have a row a block."""
    for block in range(len(statistics)):
        _draw_classes(prior, statistics[block], rng, natural[block])
        if prior.value != NO_VALUE:
            _draw_value(prior, statistics[block], rng, natural[block])


@kernel
def posterior_means(prior: BlockPrior, statistics: Floats, means: Floats) -> None:
    """For each block: each class's probability, then the mean of (count - 1) or of the value."""
    for block in range(len(statistics)):
        sums = statistics[block]
        for k in range(prior.classes):
            means[block, k] = (prior.alpha[k] + _class_size(prior, sums, k)) / (prior.alpha_sum + sums[0])
        if prior.value == COUNT_VALUE:
            a, b = _beta_posterior(prior, sums)
            means[block, prior.classes] = prior.dispersion * b / (a - 1)
        elif prior.value == REAL_VALUE:
            means[block, prior.classes] = _normal_gamma_posterior(prior, sums)[0]


@kernel
def log_likelihood(prior: BlockPrior, statistics: Floats, repeats: Floats) -> float:
    """The probability of all the data given its blocks. `repeats` are the family's."""
    total = 0.0
    for block in range(len(statistics)):
        total += log_marginal(prior, statistics[block])
    for level in range(len(repeats) * (prior.value == COUNT_VALUE)):
        excess, times = repeats[level, 0] - 1, repeats[level, 1]
        total -= times * (_log_beta(prior.dispersion, excess + 1) + math.log(prior.dispersion + excess))
    return total


@kernel
def update_hyperparameters(prior: BlockPrior, statistics: Floats, repeats: Floats, rng: Rng) -> None:
    """A Metropolis step for each learned hyperparameter. Step sizes are random, so none needs tuning."""
    current = log_likelihood(prior, statistics, repeats)
    for k in range(prior.n_hyper - has_tails(prior)):
        if prior.hyper_spread[k] == 0:
            continue
        old = prior.hyper[k]
        before = _log_hyperprior(prior, k)
        prior.hyper[k] = old + rng.standard_normal() * 2 * 0.03 ** rng.random()
        refresh(prior)
        proposed = log_likelihood(prior, statistics, repeats)
        if math.log(rng.random()) < proposed - current + _log_hyperprior(prior, k) - before:
            current = proposed
        else:
            prior.hyper[k] = old
    refresh(prior)


@kernel
def has_tails(prior: BlockPrior) -> bool:
    """Whether the last hyperparameter is that of the weights, which a block's statistics do not show."""
    return prior.n_hyper > prior.classes + 4


@kernel
def _log_hyperprior(prior: BlockPrior, k: int) -> float:
    return -0.5 * ((prior.hyper[k] - prior.hyper_centre[k]) / prior.hyper_spread[k]) ** 2


@kernel
def _class_size(prior: BlockPrior, statistics: Floats, k: int) -> float:
    members = statistics[k]
    if k == 0:
        for other in range(1, prior.classes):
            members -= statistics[other]
    return members


@kernel
def _beta_posterior(prior: BlockPrior, statistics: Floats) -> tuple[float, float]:
    return prior.a + prior.dispersion * statistics[prior.classes - 1], prior.b + statistics[prior.classes]


@kernel
def _normal_gamma_posterior(prior: BlockPrior, statistics: Floats) -> tuple[float, float, float, float]:
    valued = statistics[prior.classes - 1]
    strength = prior.strength + max(statistics[prior.classes + 2], 0.0)
    location = (prior.strength * prior.location + statistics[prior.classes]) / strength
    scatter = statistics[prior.classes + 1] + prior.strength * prior.location**2 - strength * location**2
    return location, strength, prior.a + valued / 2, prior.b + max(scatter, 0.0) / 2


@kernel
def _draw_classes(prior: BlockPrior, statistics: Floats, rng: Rng, natural: Floats) -> None:
    first = total = _draw_log_gamma(prior.alpha[0] + _class_size(prior, statistics, 0), rng)
    for k in range(1, prior.classes):
        weight = _draw_log_gamma(prior.alpha[k] + statistics[k], rng)
        natural[k] = weight - first
        total = _log_add(total, weight)
    natural[0] = first - total


@kernel
def _draw_value(prior: BlockPrior, statistics: Floats, rng: Rng, natural: Floats) -> None:
    last = prior.classes - 1
    if prior.value == COUNT_VALUE:
        a, b = _beta_posterior(prior, statistics)
        stop, go_on = _draw_log_gamma(a, rng), _draw_log_gamma(b, rng)
        natural[last] -= prior.dispersion * _log_add(0.0, go_on - stop)
        natural[last + 1] = -_log_add(0.0, stop - go_on)
    else:
        location, strength, a, b = _normal_gamma_posterior(prior, statistics)
        precision = math.exp(_draw_log_gamma(a, rng)) / b
        mean = location + rng.standard_normal() / math.sqrt(strength * precision)
        natural[last] += 0.5 * math.log(precision)
        natural[last + 1] = precision * mean
        natural[last + 2] = -0.5 * precision
        natural[last + 3] = -0.5 * precision * mean**2


@kernel
def _draw_log_gamma(shape: float, rng: Rng) -> float:
    # A gamma draw of small shape underflows; its logarithm, drawn this way, does not.
    if shape < 1:
        return math.log(rng.standard_gamma(shape + 1)) + math.log1p(-rng.random()) / shape
    return math.log(rng.standard_gamma(shape))


@kernel
def _log_add(first: float, second: float) -> float:
    return max(first, second) + math.log1p(math.exp(-abs(first - second)))


@kernel
def _log_beta(a: float, b: float) -> float:
    return math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)
