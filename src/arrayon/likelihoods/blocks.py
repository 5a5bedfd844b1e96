"""What block models need of each kind of data: cells' statistics, a prior, and predictions."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy import special

from arrayon.arrays import Cells, Floats, Rng
from arrayon.compiled import new
from arrayon.data.relational import Kind, RelationalArray
from arrayon.likelihoods import conjugate, laws
from arrayon.likelihoods.conjugate import COUNT_VALUE, NO_VALUE, REAL_VALUE, BlockPrior
from arrayon.likelihoods.units import Units

# Centre and spread of the normal prior on each hyperparameter, in the order of `conjugate.refresh`.
_CONCENTRATION = (-1.0, 2.0)
_COUNT_HYPERPRIOR = [(0.0, 1.5), (0.0, 1.5), (0.0, 2.0)]
_REAL_HYPERPRIOR = [(0.5, 1.5), (-0.5, 1.5), (-0.5, 1.5), (0.0, 1.0)]


class Ledger(NamedTuple):
    """An array as a background and the cells that differ from it.

    The statistics of any set of cells are the sum of its `entries`, plus `background` for each of its
    cells in the first statistic. An undirected pair is one cell, and the diagonal is among the cells.
    """

    background: float
    cells: Cells
    entries: Floats
    levels: Floats
    """For counts: each distinct (count - 1), and how often it occurs."""


@dataclass(frozen=True)
class BlockLikelihood:
    kind: Kind
    classes: int
    units: Units = Units()  # noqa: RUF009
    concentration: float | None = None
    """The Dirichlet parameter of every class, or None to learn one for each."""

    @classmethod
    def of(cls, data: RelationalArray, concentration: float | None = None) -> Self:
        classes = {"categorical": len(data.categories), "real": 1 + (data.unlisted == "zero")}
        return cls(data.kind, classes.get(data.kind, 2), Units.of(data), concentration)

    @property
    def value(self) -> int:
        return {"count": COUNT_VALUE, "real": REAL_VALUE}.get(self.kind, NO_VALUE)

    @property
    def width(self) -> int:
        """How many statistics a block has."""
        return self.classes + self.value

    def statistics(self, values: Floats) -> Floats:
        """Each cell's statistics, a row a cell."""
        rows = np.zeros((len(values), self.width))
        rows[:, 0] = 1
        if self.value == NO_VALUE:
            rows[np.arange(len(values)), values.astype(np.intp)] = 1
            return rows
        valued = (values != 0) | (self.classes == 1)
        rows[valued, self.classes - 1] = 1
        if self.value == COUNT_VALUE:
            rows[valued, -1] = values[valued] - 1
        else:
            standard = (values[valued] - self.units.centre) / self.units.scale
            rows[valued, -2] = standard
            rows[valued, -1] = standard**2 + self.units.rounding
        return rows

    def ledger(self, data: RelationalArray) -> Ledger:
        excess = data.values[data.values > 0] - 1 if self.value == COUNT_VALUE else np.empty(0)
        levels = np.column_stack(np.unique(excess, return_counts=True)).astype(float)
        entries = self.statistics(data.values)
        if data.unlisted == "missing":
            return Ledger(0.0, data.cells, entries, levels)
        holes = np.concatenate([data.unobserved, _unobserved_diagonal(data)])
        entries = np.concatenate([entries, np.zeros((len(holes), self.width))])
        entries[:, 0] -= 1
        return Ledger(1.0, np.concatenate([data.cells, holes]), entries, levels)

    def prior(self, hyper: Floats | None = None) -> BlockPrior:
        """A prior for the kernels, at these hyperparameters or else at the centre of their own prior."""
        prior = self._central_prior.copy()
        if hyper is not None:
            prior["hyper"][: len(hyper)] = hyper
        conjugate.refresh(prior)
        return prior

    @cached_property
    def _central_prior(self) -> BlockPrior:
        centre, spread = self._hyperprior().T
        prior = new(conjugate.BLOCK_PRIOR)
        prior.classes, prior.value, prior.n_hyper = self.classes, self.value, len(centre)
        prior.hyper_centre[: len(centre)], prior.hyper_spread[: len(centre)] = centre, spread
        prior.hyper[: len(centre)] = centre
        return prior

    def draw_prior(self, rng: Rng) -> BlockPrior:
        """A prior whose hyperparameters are drawn from theirs."""
        return self.prior(np.asarray(rng.normal(*self._hyperprior().T)))

    def means(self, prior: BlockPrior, statistics: Floats) -> Floats:
        """Each block's posterior mean in the data's unit, or its categories' probabilities."""
        means = np.empty((len(statistics), self.classes + 1))
        conjugate.posterior_means(prior, statistics, means)
        if self.kind == "categorical":
            return means[:, :-1]
        if self.kind == "binary":
            return means[:, 1]
        if self.kind == "count":
            return means[:, 1] * (1 + means[:, 2])
        return means[:, -2] * (self.units.centre + self.units.scale * means[:, -1])

    def draw_parameters(self, prior: BlockPrior, statistics: Floats, rng: Rng) -> Floats:
        """One posterior draw for each block: its classes' probabilities, then two numbers for the value."""
        natural = np.empty_like(statistics)
        conjugate.draw_natural(prior, statistics, rng, natural)
        parameters = np.zeros((len(statistics), self.classes + 2))
        if self.value == NO_VALUE:
            parameters[:, 1 : self.classes] = natural[:, 1:]
            parameters[:, :-2] = special.softmax(parameters[:, :-2], axis=1)
            return parameters
        if self.classes == 2:
            parameters[:, 1] = -np.expm1(natural[:, 0])
        if self.value == COUNT_VALUE:
            parameters[:, -2] = prior.dispersion * np.exp(natural[:, -1]) / -np.expm1(natural[:, -1])
            parameters[:, -1] = prior.dispersion
        else:
            variance = -0.5 / natural[:, -1]
            parameters[:, -2] = self.units.centre + self.units.scale * natural[:, -2] * variance
            parameters[:, -1] = self.units.scale * np.sqrt(variance)
        return parameters

    def law(self, parameters: Sequence[Floats]) -> laws.Law:
        """The law of some cells, from the rows of `draw_parameters` for their blocks in each draw."""
        stacked = np.stack(parameters)
        if self.kind == "binary":
            return laws.Bernoulli(stacked[..., 1])
        if self.kind == "categorical":
            return laws.Categorical(stacked[..., :-2])
        first, second = stacked[..., -2], stacked[..., -1]
        beyond = (
            laws.NegativeBinomial(first, second, 1) if self.kind == "count" else laws.Normal(first, second)
        )
        return laws.Hurdle(stacked[..., 1], beyond) if self.classes == 2 else beyond

    def _hyperprior(self) -> Floats:
        fixed = self.concentration is not None or self.classes == 1
        concentration = (np.log(self.concentration or 1.0), 0.0) if fixed else _CONCENTRATION
        value = {COUNT_VALUE: _COUNT_HYPERPRIOR, REAL_VALUE: _REAL_HYPERPRIOR}.get(self.value, [])
        rows = np.array([concentration] * self.classes + value)
        if self.value == COUNT_VALUE:
            rows[self.classes + 1, 0] += np.log(self.units.scale)
        return rows


def _unobserved_diagonal(data: RelationalArray) -> Cells:
    if data.shared is None or data.self_loops:
        return data.cells[:0]
    first, second = data.shared
    shape = [1 if axis == second else size for axis, size in enumerate(data.shape)]
    cells = np.indices(shape, dtype=np.int32).reshape(data.ndim, -1).T
    cells[:, second] = cells[:, first]
    return cells
