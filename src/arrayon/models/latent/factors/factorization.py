"""Probabilistic matrix factorisation (Salakhutdinov and Mnih 2008), and on more axes the CP decomposition."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from arrayon.arrays import Floats, Rng
from arrayon.data.relational import RelationalArray
from arrayon.errors import check_whole
from arrayon.models.budget import Budget
from arrayon.models.latent.factors import population
from arrayon.models.latent.factors.sweeps import SweepSampler
from arrayon.models.latent.function import Function
from arrayon.models.latent.kernels import Kernels
from arrayon.models.latent.layout import Layout
from arrayon.models.latent.loadings import load
from arrayon.models.latent.model import MAX_DIM, LatentModel
from arrayon.models.latent.sampler import HamiltonianSampler
from arrayon.models.latent.target import Target
from arrayon.models.latent.terms import Arrays, Shapes, Vjp

_MATRIX_RANK = 16
_TENSOR_RANKS = (30, 50)
_START_WIDENING = 3.0
_SWEEPS_BUDGET = Budget(15e9, chains=4, short=200, long=250, least=60, pilot=20)
_SWEEPS_WORTH = (2.5, 1.0)
"""In paths: for a matrix, and for more axes."""
_LIVE_SHARE = 0.1
"""A dimension counts in the trace `dimensions` if it has this share of the largest one's spread."""


@dataclass(frozen=True)
class Factorization(LatentModel):
    """`W[i, j, ...] = sum(U[i] * V[j] * ...)`, with a learned mean and covariance for each axis's vectors.

    Args:
        dim: The length of the vectors. It is an upper bound, since surplus dimensions shrink away.
            By default it follows from the array's shape.
    """

    dim: int | None = None

    blends_entities = True
    uses = (*LatentModel.uses, "time")
    budget = Budget(48e9, chains=4, short=250, long=250, least=100)

    def __post_init__(self) -> None:
        check_whole("dim", self.dim, 1, MAX_DIM, optional=True)

    def function(self, layout: Layout) -> Factors:
        return Factors(layout, self.dim or _default_rank(layout))

    def sweeps(self, data: RelationalArray) -> bool:
        """Whether entities move one by one. That needs fewer iterations than paths, above all in a matrix."""
        if data.shared is not None:
            return False
        lists = super().lists_cells(data)
        return lists or self._sweep_work(data) < _SWEEPS_WORTH[data.ndim > 2] * self.path_work(data, lists)

    def budget_for(self, data: RelationalArray) -> Budget:
        return _SWEEPS_BUDGET if self.sweeps(data) else super().budget_for(data)

    def iteration_work(self, data: RelationalArray) -> float:
        return self._sweep_work(data) if self.sweeps(data) else super().iteration_work(data)

    def lists_cells(self, data: RelationalArray) -> bool:
        return self.sweeps(data) or super().lists_cells(data)

    def chain_sampler(self, data: RelationalArray, target: Target, guide: Arrays) -> HamiltonianSampler:
        if self.sweeps(data):
            return SweepSampler(target)
        return super().chain_sampler(data, target, guide)

    def bytes_needed(self, data: RelationalArray) -> float:
        width = self.function(Layout.of(data)).rank + data.family.channels
        return super().bytes_needed(data) + self.sweeps(data) * 8 * max(data.shape) * width**2

    def _sweep_work(self, data: RelationalArray) -> float:
        rank = self.function(layout := Layout.of(data)).rank
        a_value, a_loading, an_entity = 30 + 7 * rank + rank**2 / 20, 5 * rank, 700 + rank**3 / 4
        an_axis = (
            2.5e6 + layout.channels * data.n_observed * a_value + layout.slices * layout.columns * a_loading
        )
        return data.ndim * an_axis + sum(data.shape) * an_entity


def _default_rank(layout: Layout) -> int:
    wanted = int(np.clip(layout.rows, *_TENSOR_RANKS)) if layout.layers > 1 else _MATRIX_RANK
    # No array has a higher rank than its number of fibres along the longest axis.
    return min(wanted, layout.channels * layout.volume // max(layout.sizes))


class Factors(Function):
    """A factor for each axis, one for the channels if there are several, and a weight for each dimension.

    On shared axes, each dimension of a node's column vector leans on its row vector by a learned amount.
    """

    mirrored = uses_pattern = True

    def __init__(self, layout: Layout, rank: int) -> None:
        self.sizes = layout.sizes + (layout.channels,) * (layout.channels > 1)
        self.names = [f"factor_{k}" for k in range(len(self.sizes))]
        shapes: Shapes = {name: (size, rank) for name, size in zip(self.names, self.sizes, strict=True)}
        super().__init__(layout, rank, shapes | {"scales": (rank,), "leanings": (rank * layout.tied,)})
        self.spread = (layout.amplitude / rank**0.5) ** (1 / len(self.sizes))
        self.kernels = [
            Kernels(layout.data, axis, name, self.spread**2, pattern=True, attributes=True)
            for axis, name in zip(layout.axes, self.names, strict=False)
        ]
        # In the order in which they number the slices.
        self.slicing = [*range(len(layout.sizes), len(self.sizes)), *range(2, len(layout.sizes))]

    def parts(self, parameters: Arrays) -> tuple[Arrays, Vjp]:
        factors, leanings = self.factors(parameters), parameters["leanings"]
        core, core_vjp = _khatri_rao([*(factors[k] for k in self.slicing), parameters["scales"][None]])

        def vjp(gradient: Arrays) -> Arrays:
            *for_slicing, for_scales = core_vjp(gradient["core"])
            for_rows, for_columns, for_leanings = gradient["rows"], gradient["columns"], leanings
            if self.layout.tied:
                for_rows, for_leanings = (
                    for_rows + leanings * for_columns,
                    (factors[0] * for_columns).sum(axis=0),
                )
            found = zip([0, 1, *self.slicing], [for_rows, for_columns, *for_slicing], strict=True)
            whitened = {self.names[k]: np.dot(part, parameters["roots"][k].T) for k, part in found}
            return whitened | {"scales": for_scales, "leanings": for_leanings}

        return {"rows": factors[0], "columns": self._columns(factors, leanings), "core": core}, vjp

    def start(self, parameters: Arrays, guide: Arrays, rng: Rng) -> Arrays:
        for name in self.names:
            parameters[name] *= _START_WIDENING
        parameters["scales"][:] = 1
        return self._hyper([population.neutral(self.rank, self.spread) for _ in self.sizes])

    def draw_hyper(self, rng: Rng) -> Arrays:
        hyper = self._hyper([population.draw_prior(self.rank, self.spread, rng) for _ in self.sizes])
        return hyper | {
            name: own for kernels in self.kernels for name, own in kernels.draw_prior(self.rank, rng).items()
        }

    def update_hyper(self, parameters: Arrays, rng: Rng) -> Arrays:
        drawn, hyper = [], dict[str, Any]()
        for k, (name, factor) in enumerate(zip(self.names, self.factors(parameters), strict=True)):
            drawn.append(
                own := population.draw_posterior(
                    factor - self._shift(parameters, k), parameters["widths"][k], self.spread, rng
                )
            )
            if k < len(self.kernels):
                hyper |= self.kernels[k].update(
                    parameters, factor - own.mean, np.linalg.inv(own.root.T @ own.root), rng
                )
            parameters[name][:] = own.whiten(factor - self._shift(hyper, k))
        return self._hyper(drawn) | hyper

    def describe(self, parameters: Arrays) -> Arrays:
        """Positions, strongest dimension first, with each dimension's size shared evenly by the axes."""
        factors = self.factors(parameters)
        factors[1] = self._columns(factors, parameters["leanings"])
        sizes = np.array([np.sqrt(np.mean(factor**2, axis=0)) for factor in factors])
        strengths = sizes.prod(axis=0) * np.abs(parameters["scales"])
        order, shares = np.argsort(-strengths), strengths ** (1 / len(factors)) / sizes
        found = {f"positions_{k}": (factors[k] * shares[k])[:, order] for k in range(len(self.layout.axes))}
        return found | {"dimensions": int(np.sum(strengths > _LIVE_SHARE * strengths.max()))}

    def extra_work(self) -> float:
        return 2.0 * sum(self.sizes) * self.rank**2

    def factors(self, parameters: Arrays) -> list[Floats]:
        means, roots = parameters["means"], parameters["roots"]
        return [
            np.dot(parameters[name], roots[k]) + (means[k] + self._shift(parameters, k))
            for k, name in enumerate(self.names)
        ]

    def _shift(self, parameters: Arrays, k: int) -> Any:
        return self.kernels[k].shift(parameters) if k < len(self.kernels) else 0

    def _columns(self, factors: list[Floats], leanings: Floats) -> Floats:
        return factors[1] + leanings * factors[0] if self.layout.tied else factors[1]

    def _hyper(self, populations: list[population.Population]) -> Arrays:
        means, roots, widths = map(np.array, zip(*populations, strict=True))
        return {"means": means.astype(np.float32), "roots": roots.astype(np.float32), "widths": widths}


def _khatri_rao(factors: list[Floats]) -> tuple[Floats, Callable[[Floats], list[Floats]]]:
    """The elementwise product of every choice of one row from each factor."""
    if len(factors) == 1:
        return factors[0], lambda gradient: [gradient]
    rest, rest_vjp = _khatri_rao(factors[1:])
    product, product_vjp = load(rest, factors[0])

    def vjp(gradient: Floats) -> list[Floats]:
        for_rest, for_first = product_vjp(gradient.reshape(product.shape))
        return [for_first, *rest_vjp(for_rest)]

    return product.reshape(-1, rest.shape[1]), vjp
