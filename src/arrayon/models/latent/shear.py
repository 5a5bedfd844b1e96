"""A move of the slopes in which the entities' and pairs' terms take up what they can of the change.

A sender's trait and the senders' own terms explain the same cells, so neither moves far while the other
stands still. Along these directions the cells hardly notice, and a short path crosses the posterior.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy import linalg

from arrayon.arrays import Floats, Ints, Rng
from arrayon.mcmc import hamiltonian
from arrayon.models.latent.dyads import Dyads
from arrayon.models.latent.margins import entity_scale, leaning_of
from arrayon.models.latent.slopes import Slopes
from arrayon.models.latent.target import Target
from arrayon.models.latent.terms import Arrays

_BACKFITS = 4
_LEAPFROG, _STEPS = 4, (0.25, 0.55)
_MOST_PAIR_NUMBERS = 2_000_000


class _Direction(NamedTuple):
    """By regressor: what the pairs' terms take up, and what is left for the cells."""

    pairs: Floats | None
    left: Floats
    gram: Floats


class Shear:
    def __init__(self, target: Target, slopes: Slopes, dyads: Dyads | None) -> None:
        layout, support = slopes.layout, target.support
        self.target, self.dyads = target, dyads
        self.seen = ~np.isnan(target.observations.targets).all(axis=0)
        standard = dict(zip(("centres", "units"), slopes.standard, strict=True))
        left = slopes.design(standard, support)[0].copy()
        ends = layout.locate(support.cells)[[2, 1]]
        self.rows: Floats = np.zeros((len(left), layout.rows), np.float32)
        self.columns: Floats = np.zeros((len(left), layout.columns), np.float32)
        for _ in range(_BACKFITS):
            if layout.undirected:
                means: Any = self._means(left, ends, layout.rows) / 2
                self.rows, left = self.rows + means, left - means[:, ends[0]] - means[:, ends[1]]
                continue
            for total, own in zip((self.rows, self.columns), ends, strict=True):
                total += (means := self._means(left, own[None], total.shape[1]))
                left -= means[:, own]
        self.directions = [self._direction(None, left)]
        if (
            dyads is not None
            and 0 < (count := int(np.prod(dyads.shapes["dyad_terms"][1:]))) * len(left) <= _MOST_PAIR_NUMBERS
        ):
            places = dyads.places(support, dyads.shapes["dyad_terms"])
            means = self._means(left, places[None], count + 1)
            means[:, -1] = 0
            self.directions.append(self._direction(means[:, :-1], left - means[:, places]))

    def information(self, parameters: Arrays) -> float:
        """The likelihood's mean curvature in a latent value."""
        found = self.target.observations.curvatures(
            self.target.latent(parameters), self.target.family_parameters(parameters)
        )
        return float(found.sum() / max(1, len(found) * int(self.seen.sum())))

    def move(self, parameters: Arrays, information: float, rng: Rng) -> None:
        latent = self.target.latent(parameters)
        for direction in self.directions:
            blocks = list(self._blocks(parameters, direction))
            change = self._draw(parameters, latent, blocks, direction, information, rng)
            latent += change @ direction.left
            for whitened, jacobian in blocks:
                whitened += change @ jacobian

    def _draw(
        self,
        parameters: Arrays,
        latent: Floats,
        blocks: list[tuple[Floats, Floats]],
        direction: _Direction,
        information: float,
        rng: Rng,
    ) -> Floats:
        """The change of the whitened slopes."""
        precision = sum(own.astype(float) @ own.T for _, own in blocks)
        pull, family = (
            -sum(whitened @ own.T for whitened, own in blocks),
            self.target.family_parameters(parameters),
        )
        root = np.linalg.cholesky(precision + information * direction.gram)
        unwhiten, shape = (
            linalg.solve_triangular(root, np.eye(len(root)), lower=True, check_finite=False),
            parameters["slopes"].shape,
        )

        def likelihood(position: Floats, summed: bool) -> tuple[float, Floats]:
            """With the prior that `transition` assumes taken out, and the true one put in."""
            change = position.reshape(shape) @ unwhiten
            moved = latent + change.astype(np.float32) @ direction.left
            total, slope = self.target.observations.score(moved, family, summed)[0], pull - change @ precision
            gradient = (moved @ direction.left.T + slope) @ unwhiten.T
            total += np.vdot(change, pull + slope) / 2 + position @ position / 2
            return float(total), (gradient.ravel() + position).astype(np.float32)

        start = np.zeros(parameters["slopes"].size, np.float32)
        moved = hamiltonian.transition(
            likelihood, start, np.full(len(start), rng.uniform(*_STEPS)), _LEAPFROG, rng
        )
        return (moved.position.reshape(shape) @ unwhiten).astype(np.float32)

    def _blocks(self, parameters: Arrays, direction: _Direction) -> Iterator[tuple[Floats, Floats]]:
        """Whitened parameters by channel, and how they change with each slope."""
        yield parameters["slopes"], np.eye(len(self.rows), dtype=np.float32)
        yield parameters["row_terms"], -self.rows / entity_scale(parameters, 0)
        if parameters["column_terms"].size:
            leaned = leaning_of(parameters) * self.rows if parameters["term_leaning"].size else 0
            yield parameters["column_terms"], (leaned - self.columns) / entity_scale(parameters, 1)
        if direction.pairs is not None and self.dyads is not None:
            terms = parameters["dyad_terms"]
            yield (
                terms.reshape(len(terms), -1),
                -direction.pairs / self.dyads.scale.at(parameters["dyad_scales"][0]),
            )

    def _means(self, left: Floats, groups: Ints, count: int) -> Floats:
        """Over the observed cells, each of which is in a group for each row of `groups`."""
        own = groups[:, self.seen].ravel()
        sums = [np.bincount(own, np.tile(row[self.seen], len(groups)), count) for row in left]
        return (np.array(sums) / np.bincount(own, minlength=count).clip(1)).astype(np.float32)

    def _direction(self, pairs: Floats | None, left: Floats) -> _Direction:
        return _Direction(pairs, left, ((left * self.seen) @ left.T).astype(float))
