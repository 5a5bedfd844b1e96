"""Kernels on an axis: entities that are alike in some known way are alike in their latent variables too.

Their variables get the prior covariance `I + sum(a[g] * K[g])`, with a weight for each kernel and dimension.
A kernel is kept as its leading eigenvectors, so that the regression on them is diagonal.
"""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from arrayon.arrays import Floats, Rng
from arrayon.data.keys import keys_of
from arrayon.data.regressors import traits
from arrayon.data.relational import RelationalArray
from arrayon.models.latent.terms import Arrays
from arrayon.models.spectral import leading_vectors

_MOST_VECTORS, _MOST_NUMBERS = 200, 10_000_000
_MOST_FILLED = 0.4
"""In a fuller array, which cells are observed says little."""
_TYPICAL_WEIGHT = 0.03
"""The scale of a weight's inverse-gamma prior, beside the variables' own variance."""


class Kernels:
    """In a chain's `hyper`, NAME_shifts is what each kernel adds to each entity, and NAME_weights `a`."""

    def __init__(
        self, data: RelationalArray, axis: int, name: str, variance: float, *, pattern: bool, attributes: bool
    ) -> None:
        self.data, self.axis, self.name, self.typical = data, axis, name, _TYPICAL_WEIGHT * variance
        self.pattern, self.attributes = pattern, attributes

    def shift(self, parameters: Arrays) -> Any:
        """A row an entity, or zero."""
        shifts = parameters.get(f"{self.name}_shifts")
        return 0 if shifts is None else shifts.sum(axis=0)

    def draw_prior(self, width: int, rng: Rng) -> Arrays:
        weights = self.typical / rng.standard_exponential((len(self.bases), width))
        shifts = [
            own @ rng.normal(0, root, (own.shape[1], width))
            for own, root in zip(self.bases, weights**0.5, strict=True)
        ]
        return self._hyper(shifts, weights)

    def update(self, parameters: Arrays, centred: Floats, precision: Floats, rng: Rng) -> Arrays:
        """Given the entities' variables less their mean, and the precision of what the kernels leave."""
        shifts = np.zeros((len(self.bases), *centred.shape), np.float32)
        weights = np.full((len(self.bases), centred.shape[1]), 3 * self.typical)
        if len(parameters.get(f"{self.name}_shifts", ())) == len(self.bases) > 0:
            shifts[:], weights[:] = parameters[f"{self.name}_shifts"], parameters[f"{self.name}_weights"]
        rest = (centred - shifts.sum(axis=0)).astype(np.float32)
        for basis, sizes, shift, weight in zip(self.bases, self._sizes, shifts, weights, strict=True):
            rest += shift
            roots = np.sqrt(weight)
            gains, turn = np.linalg.eigh(roots[:, None] * precision * roots)
            precisions = 1 + np.outer(sizes, gains.clip(0))
            pulls = (basis.T @ rest @ precision * roots) @ turn
            drawn = (
                (pulls + np.sqrt(precisions) * rng.standard_normal(pulls.shape)) / precisions @ turn.T * roots
            )
            shift[:] = basis @ drawn.astype(np.float32)
            rest -= shift
            weight[:] = (self.typical + (drawn**2).sum(axis=0) / 2) / rng.standard_gamma(
                1 + len(drawn) / 2, len(weight)
            )
        return self._hyper(shifts, weights)

    @cached_property
    def bases(self) -> list[Floats]:
        """For each kernel, orthogonal columns whose rows have a mean square length of one."""
        data, first, size = self.data, self.data.ends_of(self.axis)[0], self.data.shape[self.axis]
        count, rng = min(_MOST_VECTORS, _MOST_NUMBERS // size), np.random.default_rng(0)
        found = [traits(data, first)] if self.attributes else []
        for own in data.side.similarities:
            if own.axis == first:
                vectors = leading_vectors(own.kernel(size), count, rng)
                found.append(vectors / np.linalg.norm(vectors, axis=0) ** 0.5)
        if self.axis == data.side.time:  # a random walk over the real gaps
            walk = np.tri(size, dtype=np.float32) * np.sqrt(
                np.diff(data.side.times, prepend=data.side.times[0]), dtype=np.float32
            )
            found.append(leading_vectors(walk / (walk.max() or 1), count, rng))
        if (
            self.pattern
            and data.unlisted == "missing"
            and 0 < data.n_observed < _MOST_FILLED * data.n_possible
        ):
            found += _of_pattern(data, self.axis, count, rng)
        return [basis for own in found if (basis := _orthogonal(own)).size]

    @cached_property
    def _sizes(self) -> list[Floats]:
        return [np.square(own, dtype=float).sum(axis=0) for own in self.bases]

    def _hyper(self, shifts: Any, weights: Floats) -> Arrays:
        if not self.bases:
            return {f"{self.name}_shifts": np.zeros((0, 1, 1), np.float32)}
        return {f"{self.name}_shifts": np.array(shifts, np.float32), f"{self.name}_weights": weights}


def _of_pattern(data: RelationalArray, axis: int, count: int, rng: Rng) -> list[Floats]:
    """Who rated what, each row over the root of its count; and the logarithm of that count."""
    entities = data.cells[:, axis]
    others = pd.factorize(keys_of(data.shape, data.cells, [own for own in range(data.ndim) if own != axis]))[
        0
    ]
    counts = np.bincount(entities, minlength=data.shape[axis])
    entries = counts[entities].astype(np.float32) ** -0.5
    pattern = sparse.csr_array((entries, (entities, others)), (len(counts), others.max() + 1))
    return [leading_vectors(pattern, min(count, 1 + len(counts) // 4), rng), np.log1p(counts)[:, None]]


def _orthogonal(vectors: Floats) -> Floats:
    vectors = vectors - vectors.mean(axis=0, dtype=float)
    squares, turn = np.linalg.eigh(vectors.T @ vectors)
    kept = squares > 1e-6 * squares.max(initial=0) + 1e-9
    return (vectors @ turn[:, kept] / np.sqrt(squares[kept].sum() / len(vectors) + 1e-30)).astype(np.float32)
