"""The normal population that one axis's vectors come from, and its Gibbs step.

The precision is Wishart around a diagonal of `widths`, each of them exponential (after Huang and Wand
2013), so that dimensions can differ widely in size. The mean has the weight of one vector.
"""

from typing import NamedTuple

import numpy as np
from scipy import linalg

from arrayon.arrays import Floats, Rng

_FREEDOM = 30
"""Degrees of freedom beyond the dimension."""


class Population(NamedTuple):
    mean: Floats
    root: Floats
    """A vector is `mean + z @ root`, for standard normal `z`."""
    widths: Floats

    def whiten(self, vectors: Floats) -> Floats:
        return (vectors - self.mean) @ np.linalg.inv(self.root)


def neutral(rank: int, spread: float) -> Population:
    return Population(np.zeros(rank), spread * np.eye(rank), np.full(rank, _FREEDOM * spread**2))


def draw_prior(rank: int, spread: float, rng: Rng) -> Population:
    widths = rng.exponential(_FREEDOM * spread**2, rank)
    root = _inverse_wishart_root(np.diag(widths), rank + _FREEDOM, rng)
    return Population(rng.standard_normal(rank) @ root, root, widths)


def draw_posterior(vectors: Floats, widths: Floats, spread: float, rng: Rng) -> Population:
    count, rank = vectors.shape
    vectors, weight = vectors.astype(np.float64), count + 1
    centre = vectors.sum(axis=0) / weight
    scatter = np.diag(widths) + vectors.T @ vectors - weight * np.outer(centre, centre)
    root = _inverse_wishart_root(scatter, rank + _FREEDOM + count, rng)
    precisions = (np.linalg.inv(root) ** 2).sum(axis=1)
    rates = 1 / (_FREEDOM * spread**2) + precisions / 2
    widths = rng.gamma(1 + (rank + _FREEDOM) / 2, 1 / rates)
    return Population(centre + rng.standard_normal(rank) @ root / weight**0.5, root, widths)


def _inverse_wishart_root(scatter: Floats, freedom: float, rng: Rng) -> Floats:
    """The upper Cholesky factor of a draw, by Bartlett's decomposition."""
    rank = len(scatter)
    bartlett = np.triu(rng.standard_normal((rank, rank)), 1)
    np.fill_diagonal(bartlett, np.sqrt(rng.chisquare(freedom - np.arange(rank)[::-1])))
    return linalg.solve_triangular(bartlett, np.linalg.cholesky(scatter).T, check_finite=False)
