"""A family's conjugate prior on a block, and the predictions that follow from a block's statistics."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from arrayon.arrays import Floats, Rng
from arrayon.compiled import new
from arrayon.families import conjugate
from arrayon.families.conjugate import BlockPrior
from arrayon.families.family import Family
from arrayon.families.laws import Law

_CONCENTRATION = (-1.0, 2.0)
"""The centre and spread of the normal prior on the log of each class's Dirichlet parameter."""


@dataclass(frozen=True)
class BlockLikelihood:
    family: Family
    concentration: float | None = None
    """The Dirichlet parameter of every class, or None to learn one for each."""

    @property
    def width(self) -> int:
        """How many statistics a block has."""
        return self.family.classes + self.family.value

    def prior(self, hyper: Floats | None = None) -> BlockPrior:
        """A prior for the kernels, at these hyperparameters or else at the centre of their own prior."""
        prior = self._central_prior.copy()
        if hyper is not None:
            prior["hyper"][: len(hyper)] = hyper
        conjugate.refresh(prior)
        return prior

    def draw_prior(self, rng: Rng) -> BlockPrior:
        """A prior whose hyperparameters are drawn from theirs."""
        return self.prior(np.asarray(rng.normal(*self._hyperprior.T)))

    def means(self, prior: BlockPrior, statistics: Floats, rng: Rng) -> Floats:
        """Each block's posterior mean, or where that has no closed form a draw of its mean."""
        if not self.family.has_block_means:
            return self.law([self.draw_parameters(prior, statistics, rng)]).mean()[0]
        means = np.empty((len(statistics), self.family.classes + 1))
        conjugate.posterior_means(prior, statistics, means)
        return self.family.block_means(means[:, :-1], means[:, -1])

    def draw_parameters(self, prior: BlockPrior, statistics: Floats, rng: Rng) -> Floats:
        """One posterior draw for each block: its classes' chances, then the parameters of the value."""
        natural = draw_natural(prior, statistics, rng)
        logits = natural[:, : self.family.classes].copy()
        logits[:, 0] = 0
        chances = special.softmax(logits, axis=1)
        if self.family.value and self.family.classes > 1:
            # The last class's logit also holds the value's normaliser.
            chances[:, :-1] = np.exp(natural[:, :1] + logits[:, :-1])
            chances[:, -1] = (-np.expm1(natural[:, 0]) - chances[:, 1:-1].sum(axis=1)).clip(0)
        return np.hstack([chances, self.family.value_parameters(natural, prior)])

    def law(self, parameters: Sequence[Floats]) -> Law:
        """The law of some cells, from the rows of `draw_parameters` for their blocks in each draw."""
        return self.family.block_law(*np.split(np.stack(parameters), [self.family.classes], axis=-1))

    @cached_property
    def _central_prior(self) -> BlockPrior:
        (centre, spread), prior = self._hyperprior.T, new(conjugate.BLOCK_PRIOR)
        prior.classes, prior.value, prior.n_hyper = self.family.classes, self.family.value, len(centre)
        prior.hyper_centre[: len(centre)], prior.hyper_spread[: len(centre)] = centre, spread
        prior.hyper[: len(centre)] = centre
        return prior

    @cached_property
    def _hyperprior(self) -> Floats:
        fixed = self.concentration is not None or self.family.classes == 1
        concentration = (np.log(self.concentration or 1.0), 0.0) if fixed else _CONCENTRATION
        return np.array([concentration] * self.family.classes + self.family.value_hyperprior())


def draw_natural(prior: BlockPrior, statistics: Floats, rng: Rng) -> Floats:
    """Parameters whose dot product with a block's statistics is its log-likelihood, a row a block."""
    natural = np.empty_like(statistics)
    conjugate.draw_natural(prior, statistics, rng, natural)
    return natural
