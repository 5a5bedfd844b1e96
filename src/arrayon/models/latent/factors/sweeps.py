"""A factorisation's chain where no two axes share entities: given the other axes, each entity moves alone.

Its proposal is a Newton step with noise, under the likelihood's usual curvature at each cell. For normal
values that is a Gibbs step, and for any family a Metropolis test makes it exact.
"""

from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple, cast

import numpy as np
from scipy import linalg

from arrayon.arrays import Floats, Ints, Rng
from arrayon.compiled import vector_kernel
from arrayon.mcmc import hamiltonian
from arrayon.mcmc.hamiltonian import Tuning
from arrayon.models.latent.margins import ENTITY_TERMS, entity_scale
from arrayon.models.latent.sampler import Chain, HamiltonianSampler
from arrayon.models.latent.target import Target
from arrayon.models.latent.terms import Arrays

if TYPE_CHECKING:
    from arrayon.models.latent.factors.factorization import Factors

_FIRST_SIZES = (1.5, 0.003), (4.0, 0.1)
"""Of the first and last dimension at the start, beside the prior's: in a matrix, and on more axes."""
_STEPS = (0.6, 1.1)
"""Of a Newton step."""
_COMMON_LEAPFROG, _COMMON_SHARE = 4, 0.25
"""What belongs to no entity moves along a short Hamiltonian path, in this share of the iterations."""
_COMMON_STEPS = (0.05, 0.8)
"""Those paths are too few to tune a step, so it is drawn from a wide range."""
_SCORING_UNTIL, _LONGEST_SCORING = 0.5, 0.15
_CURVATURE_MEMORY = 0.8
_CHUNK = 64
"""Cells whose products are summed at once."""


class _Point(NamedTuple):
    whitened: Floats
    fits: Floats
    """Each entity's log-likelihood."""
    pull: Floats
    """The gradient of each one's log density, in the units of its metric."""
    log_likelihood: float
    slopes: Floats


class SweepSampler(HamiltonianSampler):
    function: Factors

    def __init__(self, target: Target) -> None:
        super().__init__(target, {}, _COMMON_LEAPFROG)
        layout, cells = self.function.layout, target.support.cells
        self.entities = np.ascontiguousarray(cells.T[list(layout.axes)])
        self.orders = [np.argsort(own, kind="stable") for own in self.entities]
        rows = self.entities.T + np.cumsum([0, *layout.sizes[:-1]], dtype=np.int32)
        self.others = [np.delete(rows[order], axis, axis=1) for axis, order in enumerate(self.orders)]
        self.starts = [
            np.append(0, np.bincount(own, minlength=size).cumsum())
            for own, size in zip(self.entities, layout.sizes, strict=True)
        ]
        swept, places = (
            {*self.function.names[: len(layout.axes)], *ENTITY_TERMS},
            target.unpack(cast(Floats, np.arange(target.size))),
        )
        self.common = np.concatenate([own for name, own in places.items() if name not in swept], axis=None)

    def start(self, rng: Rng) -> Chain:
        state = super().start(rng)
        # A dimension that the data needs soon grows, but a surplus one shrinks only by a random walk.
        count, names = len(self.entities), self.function.names
        fading = np.geomspace(*_FIRST_SIZES[count > 2], self.function.rank) ** (1 / count)
        state.hyper["roots"][:count] *= fading.astype(np.float32)
        state.hyper["widths"][:count] *= fading**2
        for name in names[count:]:  # the channels' factor, which moves too seldom to grow from nothing
            self.parameters(state)[name][:] = rng.standard_normal(self.function.shapes[name])
        return self.adopt(state)

    def adopt(self, state: Chain) -> Chain:
        if len(state.tuning.mass) != len(self.common):
            state.tuning = Tuning.guess(self._mass(state, np.random.default_rng(0)))
        return replace(state, curvatures=None, ascent=None)

    def from_prior(self, rng: Rng) -> Chain:
        return replace(super().from_prior(rng), tuning=Tuning.guess(np.ones(len(self.common), np.float32)))

    def move(self, state: Chain, rng: Rng, warmed: float) -> None:
        target, parameters = self.target, self.parameters(state)
        if warmed < 1:
            found = target.observations.curvatures(
                target.latent(parameters), target.family_parameters(parameters)
            )
            usual = found if state.curvatures is None else state.curvatures
            state.curvatures = found + _CURVATURE_MEMORY * (usual - found)
        curvatures = np.ones(1) if state.curvatures is None else state.curvatures
        curvatures = np.broadcast_to(curvatures, (self.function.layout.channels, self.entities.shape[1]))
        for axis in range(len(self.entities)):
            state.log_likelihood, slopes = self._sweep(parameters, axis, curvatures, rng, warmed)
        if warmed < _SCORING_UNTIL:
            # The noise may start hundreds of deviations away, too far for short paths.
            information = state.tuning.mass[-len(slopes) :]
            parameters["family"] += np.clip(slopes / information / 2, -_LONGEST_SCORING, _LONGEST_SCORING)
        state.hyper |= target.predictor.update_hyper(parameters, rng)
        if rng.random() < _COMMON_SHARE:
            self._move_common(state, rng, warmed)

    def _sweep(
        self, parameters: Arrays, axis: int, curvatures: Floats, rng: Rng, warmed: float
    ) -> tuple[float, Floats]:
        """Returns the log-likelihood, and its gradient for the family."""
        views, (inverse, roots) = self._views(parameters, axis), self._metric(parameters, axis, curvatures)
        old, step = self._evaluate(parameters, axis, inverse, roots), rng.uniform(*_STEPS)
        noise, spread = rng.standard_normal(old.pull.shape, np.float32), (step * (2 - step)) ** 0.5
        moves = step * old.pull + spread * noise
        _solve_transposed(roots, shifts := moves.copy())
        _assign(views, old.whitened + shifts @ inverse)
        new = self._evaluate(parameters, axis, inverse, roots)
        way_back, gains = (moves + step * new.pull) / spread, new.fits - old.fits
        rises, odds = (
            gains + (old.whitened**2 - new.whitened**2).sum(axis=1) / 2,
            (noise**2 - way_back**2).sum(axis=1) / 2,
        )
        accepted = rises + odds > -rng.exponential(size=len(gains))
        accepted |= (rises > 0) & (warmed < _SCORING_UNTIL)  # far from its mode, no way back is likely
        _assign(views, np.where(accepted[:, None], new.whitened, old.whitened))
        return old.log_likelihood + float(gains[accepted].sum()), old.slopes

    def _views(self, named: Arrays, axis: int) -> list[Floats]:
        """A row an entity."""
        return [named[self.function.names[axis]], *(named[name].T for name in ENTITY_TERMS[axis : axis + 1])]

    def _metric(self, parameters: Arrays, axis: int, curvatures: Floats) -> tuple[Floats, Floats]:
        """The map that whitens an entity's vector and terms, and each one's Cholesky factor of precision."""
        factors, count = self.function.factors(parameters), len(self.entities)
        scales = [entity_scale(parameters, axis)] * len(curvatures) if axis < len(ENTITY_TERMS) else []
        inverse = np.linalg.inv(linalg.block_diag(parameters["roots"][axis].astype(float), *scales))
        roots = np.tile((inverse @ inverse.T).astype(np.float32), (len(factors[axis]), 1, 1))
        by_channel = np.atleast_2d(parameters["scales"] * (factors[count] if len(factors) > count else 1))
        weights = np.sqrt(curvatures[:, self.orders[axis]], dtype=np.float32, order="C")
        design = np.zeros((len(inverse), _CHUNK), np.float32)
        _add_products(
            self.starts[axis], self.others[axis], np.concatenate(factors), by_channel, weights, design, roots
        )
        _factorise(roots)
        return inverse.astype(np.float32), roots

    def _evaluate(self, parameters: Arrays, axis: int, inverse: Floats, roots: Floats) -> _Point:
        terms, own = np.zeros(self.entities.shape[1], np.float32), np.hstack(self._views(parameters, axis))
        total, slopes, for_latent, vjp = self.target.forward(parameters, True, terms)
        pull = (np.hstack(self._views(self.target.unpack(vjp(for_latent, slopes)), axis)) - own) @ inverse.T
        _solve(roots, pull)
        return _Point(own, np.bincount(self.entities[axis], terms, len(own)), pull, total, slopes)

    def _move_common(self, state: Chain, rng: Rng, warmed: float) -> None:
        whole, position = self.target.likelihood(state.hyper), state.position.copy()

        def likelihood(common: Floats, summed: bool) -> tuple[float, Floats]:
            position[self.common] = common
            total, gradient = whole(position, summed)
            return total, gradient[self.common]

        if warmed < 1:
            state.tuning.mass = self._mass(state, rng)
        steps = np.exp(rng.uniform(*np.log(_COMMON_STEPS))) / np.sqrt(state.tuning.mass)
        move = hamiltonian.transition(likelihood, position[self.common], steps, self.n_leapfrog, rng)
        state.position[self.common], state.log_likelihood, state.acceptance = move[:3]

    def _mass(self, state: Chain, rng: Rng) -> Floats:
        return self.target.curvature(self.parameters(state), rng)[self.common]


def _assign(views: list[Floats], rows: Floats) -> None:
    for view, part in zip(views, np.split(rows, [views[0].shape[1]], axis=1), strict=False):
        view[:] = part


@vector_kernel
def _add_products(
    starts: Ints,
    others: Ints,
    factors: Floats,
    by_channel: Floats,
    weights: Floats,
    design: Floats,
    sums: Floats,
) -> None:
    """To each entity's lower triangle, add the weighted outer products of what multiplies its vector."""
    rank, width = factors.shape[1], len(design)
    for entity in range(len(sums)):
        filled, total = 0, sums[entity]
        for channel in range(len(weights)):
            for cell in range(starts[entity], starts[entity + 1]):
                weight = weights[channel, cell]
                if weight > 0:
                    first = factors[np.uintp(others[cell, 0])]
                    for k in range(rank):
                        design[k, np.uintp(filled)] = weight * by_channel[channel, k] * first[k]
                    for other in others[cell, 1:]:
                        for k in range(rank):
                            design[k, np.uintp(filled)] *= factors[np.uintp(other), k]
                    for k in range(rank, width):
                        design[k, filled] = weight * (k - rank == channel)
                    filled += 1
                if filled == _CHUNK:
                    _add_chunk(design, total)
                    filled = 0
        if filled:
            for k in range(width):
                for place in range(filled, _CHUNK):
                    design[k, place] = 0
            _add_chunk(design, total)


@vector_kernel
def _add_chunk(design: Floats, total: Floats) -> None:
    for row in range(len(design)):
        for column in range(row + 1):
            product = np.float32(0)
            for place in range(design.shape[1]):
                product += design[row, place] * design[column, place]
            total[row, column] += product


@vector_kernel
def _factorise(matrices: Floats) -> None:
    """Each lower triangle becomes its Cholesky factor, with the diagonal inverted."""
    for matrix in matrices:
        for row in range(len(matrix)):
            for column in range(row + 1):
                left = matrix[row, column]
                for k in range(column):
                    left -= matrix[row, k] * matrix[column, k]
                # Any factor gives an exact chain, so one that rounding has spoilt need only stay finite.
                floor = np.float32(1e-5) * matrix[row, column]
                matrix[row, column] = (
                    left * matrix[column, column] if column < row else 1 / np.sqrt(max(left, floor))
                )


@vector_kernel
def _solve(roots: Floats, vectors: Floats) -> None:
    for entity in range(len(roots)):
        root, vector = roots[entity], vectors[entity]
        for row in range(len(vector)):
            left = vector[row]
            for k in range(row):
                left -= root[row, k] * vector[k]
            vector[row] = left * root[row, row]


@vector_kernel
def _solve_transposed(roots: Floats, vectors: Floats) -> None:
    for entity in range(len(roots)):
        root, vector = roots[entity], vectors[entity]
        for row in range(len(vector) - 1, -1, -1):
            vector[row] *= root[row, row]
            for k in range(row):
                vector[k] -= root[row, k] * vector[row]
