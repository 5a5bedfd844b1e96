"""Small tools for gamma-distributed quantities and their hyperparameters."""

import math
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
from scipy import special

from arrayon.arrays import Floats, Rng

LEAST_GAMMA = 1e-30
"""A floor for gamma draws, which underflow to zero when their shape is small."""
_SPREADS = np.array([1.0, 1.5])


class RatePrior(NamedTuple):
    """Poisson rates share a gamma distribution. Its shape and mean are log-normal around these values."""

    shape: float
    mean: float

    def draw(self, rng: Rng) -> Floats:
        return np.exp(rng.normal(np.log(self), _SPREADS))

    def update(self, current: Floats, counts: Floats, exposures: Floats, rng: Rng) -> Floats:
        """The shape and mean that follow the `current` ones, with the rates integrated out."""
        levels, repeats = np.unique(counts[counts > 0], return_counts=True)
        centres = np.log(self)

        def log_density(log_shape: float, log_mean: float) -> float:
            shape, log_scale = math.exp(log_shape), log_mean - log_shape
            total = repeats @ (special.gammaln(shape + levels) - math.lgamma(shape) + levels * log_scale)
            total -= (shape + counts) @ np.log1p(exposures * math.exp(log_scale))
            return total - 0.5 * math.hypot(*(([log_shape, log_mean] - centres) / _SPREADS)) ** 2

        return np.exp(metropolis(log_density, np.log(current), rng, finest=0.03))


def draw_log_gamma(shapes: Floats, rng: Rng) -> Floats:
    """Logarithms of gamma draws of rate one. They do not underflow."""
    return np.log(rng.standard_gamma(shapes + 1)) - rng.standard_exponential(shapes.shape) / shapes


def metropolis(
    log_density: Callable[..., float], start: Iterable[float], rng: Rng, finest: float
) -> list[float]:
    """A Metropolis step on each argument. Step sizes are random, from `finest` to 2, so none needs tuning."""
    point = list(start)
    current = log_density(*point)
    for index in range(len(point)):
        moved = point.copy()
        moved[index] += rng.standard_normal() * 2 * (finest / 2) ** rng.random()
        proposed = log_density(*moved)
        if math.log(1 - rng.random()) < proposed - current:
            point, current = moved, proposed
    return point
